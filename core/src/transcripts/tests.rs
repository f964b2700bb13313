use std::cell::Cell;
use std::io::Read;
use std::rc::Rc;

use proptest::prelude::*;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use super::read::{Extent, read};
use super::*;
use crate::Result;
use crate::document::sha256;
use crate::host::{Entry, Files, Git, Host, Lock, MemoryFiles, Stat};
use crate::testing::{self, NOW_MS};

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn read_bytes(file: &str, bytes: &[u8]) -> read::Transcript {
    let files = MemoryFiles::default();
    files.write(file, bytes).unwrap();
    read(&files, file, Extent::Whole).unwrap().unwrap()
}

fn read_records(file: &str, records: &[Value]) -> (Header, String, usize) {
    let transcript = read_bytes(file, lines(records).as_bytes());
    (transcript.header, trace::render(&transcript.turns), transcript.unknown_records)
}

fn plain(header: Value, topic: &str) -> String {
    lines(&[header, json!({"role": "user", "text": topic}), json!({"role": "user", "text": "and then stop"})])
}

fn from(folder: &str) -> TranscriptFilter {
    TranscriptFilter { from: vec![folder.to_owned()], ..Default::default() }
}

fn runs(host: &Host, filter: &TranscriptFilter) -> (Vec<Run>, TranscriptCounts) {
    let mut found = discover(host, filter).unwrap();
    (read_runs(host, &mut found).unwrap(), found.counts)
}

const MAKE: &str = "[1] user: fix it\n[2] assistant: Building.\n[3] tool: sh(make) -> error: no rule\n";

#[test]
fn reads_claude_code() {
    let user =
        |uuid: &str, content: Value| json!({"type": "user", "uuid": uuid, "message": {"content": content}});
    let (header, trace, unknown) = read_records(
        "p/s1.jsonl",
        &[
            json!({"type": "permission-mode", "sessionId": "s1"}),
            json!({"type": "user", "isMeta": true, "isSidechain": false, "cwd": "/r", "message": {"content": "rules"}}),
            user("u0", json!("<command-name>/clear</command-name>")),
            user("u1", json!([{"type": "text", "text": "<system-reminder>rules</system-reminder>fix it"}])),
            json!({"type": "assistant", "uuid": "u2", "message": {"content": [
            {"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Building."},
            {"type": "tool_use", "id": "t1", "name": "sh", "input": {"command": "make"}}]}}),
            user(
                "u3",
                json!([{"type": "tool_result", "tool_use_id": "t1", "content": "no rule", "is_error": true}]),
            ),
            user("u1", json!("fix it")),
            json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "use just"}}),
            json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "x", "origin": {"kind": "peer"}}}),
            json!({"type": "user", "isSidechain": true, "message": {"content": "a subagent's task"}}),
            json!({"type": "hologram"}),
        ],
    );
    assert_eq!((header.identity().as_str(), header.cwd.as_deref()), ("claude:s1", Some("/r")));
    assert_eq!((trace, unknown), (format!("{MAKE}[4] user: use just\n"), 1));
}

#[test]
fn claude_forks_and_subagents_name_their_parent() {
    let opening = json!({"type": "mode", "sessionId": "s1"});
    let task =
        json!({"type": "user", "sessionId": "s1", "isSidechain": true, "message": {"content": "look"}});
    let (header, trace, _) = read_records("s1/subagents/agent-7.jsonl", &[opening, task]);
    assert_eq!(
        (header.id.as_str(), header.automated, trace.as_str()),
        ("s1/agent-7", true, "[1] user: look\n")
    );
    assert_eq!(header.parents, ["s1"]);
    let copied = json!({"type": "user", "sessionId": "s2", "forkedFrom": {"sessionId": "s1"}, "message": {}});
    assert_eq!(read_records("s2.jsonl", &[copied]).0.parents, ["s1"]);
}

fn codex(id: &str, meta: Value) -> Vec<Value> {
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    let mut header = json!({"id": id, "cwd": "/r"});
    header.as_object_mut().unwrap().extend(meta.as_object().cloned().unwrap_or_default());
    vec![
        json!({"type": "session_meta", "timestamp": "2026-06-20T08:00:00Z", "payload": header}),
        item(json!({"type": "message", "role": "developer", "content": [{"text": "policy"}]})),
        item(json!({"type": "message", "role": "user", "content": [
            {"text": "# AGENTS.md instructions for /r\n<INSTRUCTIONS>rules</INSTRUCTIONS>"}, {"text": "fix it"}]})),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "fix it"}}),
        item(json!({"type": "reasoning", "summary": [{"text": "hm"}]})),
        item(json!({"type": "message", "role": "assistant", "content": [{"text": "Building."}]})),
        item(
            json!({"type": "function_call", "name": "sh", "arguments": "{\"cmd\":\"make\"}", "call_id": "c1"}),
        ),
        item(
            json!({"type": "function_call_output", "call_id": "c1", "output": "Exit code: 2\nWall time: 1 seconds\nOutput:\nno rule"}),
        ),
    ]
}

#[test]
fn reads_codex_plain_or_compressed() {
    let meta = json!({"originator": "codex_exec", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}});
    let records = codex("a", meta);
    let (header, trace, unknown) = read_records("r.jsonl", &records);
    assert_eq!((header.id.as_str(), header.automated, header.parents), ("a", true, vec!["p".to_owned()]));
    assert_eq!((trace.as_str(), unknown), (MAKE, 0));

    let frame = |records: &[Value]| compress_to_vec(lines(records).as_bytes(), CompressionLevel::Fastest);
    let compressed = [frame(&records[..6]), frame(&records[6..])].concat();
    assert_eq!(trace::render(&read_bytes("r.jsonl.zst", &compressed).turns), MAKE);
    let cut = read_bytes("r.jsonl.zst", &compressed[..compressed.len() - 20]);
    assert_eq!((cut.turns.len(), cut.fault.is_some()), (2, true));
}

#[test]
fn reads_gemini_logs_and_older_documents() {
    let prompt = json!({"id": "m1", "type": "user", "content": [{"text": "fix it"}]});
    let reply = json!({"id": "m2", "type": "gemini", "content": "Building.", "toolCalls": [{"id": "t", "name": "sh",
        "args": {"command": "make"}, "status": "error", "result": [{"functionResponse": {"response": {"error": "no rule"}}}]}]});
    let (header, trace, _) = read_records(
        "chats/parent/s.jsonl",
        &[
            json!({"sessionId": "s", "projectHash": "9f", "kind": "subagent"}),
            json!({"id": "m0", "type": "user", "content": "replaced by the next record"}),
            json!({"$set": {"messages": [prompt]}}),
            json!({"id": "m2", "type": "gemini", "content": "Build"}),
            json!({"id": "m3", "type": "user", "content": "/stats"}),
            json!({"id": "m4", "type": "user", "content": "taken back"}),
            reply.clone(),
            json!({"$rewindTo": "m3"}),
        ],
    );
    assert_eq!((trace.as_str(), header.parents), (MAKE, vec!["parent".to_owned()]));
    let document =
        format!("{:#}", json!({"sessionId": "s", "projectHash": "9f", "messages": [prompt, reply]}));
    assert_eq!(trace::render(&read_bytes("s.json", document.as_bytes()).turns), MAKE);
}

#[test]
fn reads_pi() {
    let entry = |message: Value| json!({"type": "message", "id": "a", "message": message});
    let (header, trace, _) = read_records(
        "s.jsonl",
        &[
            json!({"type": "session", "version": 3, "id": "s", "cwd": "/r", "parentSession": "/x/2026-01-01T00-00_p.jsonl"}),
            entry(json!({"role": "user", "content": "fix it"})),
            entry(json!({"role": "custom", "content": "injected"})),
            entry(json!({"role": "assistant", "content": [{"type": "text", "text": "Building."},
            {"type": "toolCall", "id": "t", "name": "sh", "arguments": {"command": "make"}}]})),
            entry(
                json!({"role": "toolResult", "toolCallId": "t", "isError": true, "content": [{"text": "no rule"}]}),
            ),
        ],
    );
    assert_eq!((trace.as_str(), header.parents), (MAKE, vec!["p".to_owned()]));
}

#[test]
fn reads_both_versions_of_opencode() {
    let info = json!({"id": "ses", "directory": "/r", "parentID": "p", "time": {"created": 5}});
    let said = json!({"type": "text", "text": "Building."});
    let (header, trace, _) = read_records(
        "s.json",
        &[json!({"info": info, "messages": [
        {"info": {"role": "user"}, "parts": [{"type": "text", "text": "fix it"}, {"type": "text", "text": "x", "synthetic": true}]},
        {"info": {"role": "assistant"}, "parts": [{"type": "reasoning", "text": "hm"}, said,
            {"type": "tool", "tool": "sh", "state": {"status": "error", "input": {"command": "make"}, "error": "no rule"}}]}]})],
    );
    assert_eq!((trace.as_str(), header.automated, header.started_ms), (MAKE, true, Some(5)));
    let (_, trace, _) = read_records(
        "s.jsonl",
        &[
            json!({"info": info}),
            json!({"type": "user", "text": "fix it"}),
            json!({"type": "synthetic", "text": "x"}),
            json!({"type": "assistant", "content": [said, {"type": "tool", "name": "sh",
            "state": {"status": "error", "input": {"command": "make"}, "error": {"message": "no rule"}}}]}),
        ],
    );
    assert_eq!(trace, MAKE);
}

#[test]
fn reads_the_plain_format_however_it_was_saved() {
    let records = [
        json!({"role": "user", "text": "fix it"}),
        json!({"role": "Assistant ", "content": "Building."}),
        json!({"tool": "sh", "input": "make", "result": "no rule", "status": "error"}),
    ];
    let text = lines(&records);
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (windows, array) =
        (format!("\u{feff}{}", text.replace('\n', "\r\n")), format!("{:#}", json!(records)));
    for bytes in [text.as_bytes(), windows.as_bytes(), array.as_bytes(), &utf16] {
        assert_eq!(trace::render(&read_bytes("a.jsonl", bytes).turns), MAKE);
    }
    let host = testing::host(&[("a.jsonl", "{\"transcript\":\"2.0\"}")]);
    assert_eq!(read(&*host.files, "a.jsonl", Extent::Head).err().unwrap().code, "newer-format");
}

#[test]
fn a_plain_message_with_no_text_is_counted() {
    let records = [json!({"role": "user", "text": "fix it"}), json!({"role": "user", "message": "misnamed"})];
    assert_eq!(read_records("a.jsonl", &records).2, 1);
}

#[test]
fn a_lone_surrogate_is_kept_and_a_torn_line_is_counted() {
    let text = "{\"role\":\"user\",\"text\":\"a \\ud83d \\ud83d\\ude00 \\\\ud83d\"}\n{\"role\":\"user\",\"te";
    let transcript = read_bytes("a.jsonl", text.as_bytes());
    assert_eq!(trace::render(&transcript.turns), "[1] user: a \u{fffd} 😀 \\ud83d\n");
    assert_eq!(transcript.torn_lines, 1);
}

#[test]
fn long_messages_and_long_runs_keep_both_ends() {
    let message = |text: String| json!({"role": "user", "text": text});
    let (_, trace, _) =
        read_records("a.jsonl", &[message(format!("{}{}", "é".repeat(6000), "z".repeat(1000)))]);
    assert_eq!(
        trace,
        format!("[1] user: {} [1200 characters left out] {}\n", "é".repeat(4800), "z".repeat(1000))
    );

    let records: Vec<_> =
        (1..=3000).map(|turn| message(format!("turn {turn} {}", "x".repeat(300)))).collect();
    let transcript = read_bytes("a.jsonl", lines(&records).as_bytes());
    let trace = trace::render(&transcript.turns);
    assert!(transcript.turns.len() < 1500 && (42_000..48_000).contains(&trace.len()));
    assert!(trace.starts_with("[1] user: turn 1 ") && trace.contains("[3000] user: turn 3000 "));
    assert!(trace.contains(" left out]\n"));
}

#[test]
fn secrets_in_tool_arguments_are_masked() {
    let input =
        json!({"command": "login", "password": "two \"quoted\" words", "env": {"API_KEY": "Q7z".repeat(4)}});
    let (_, trace, _) = read_records("a.jsonl", &[json!({"tool": "sh", "input": input})]);
    assert_eq!(trace, "[1] tool: sh(login password=[redacted] env=API_KEY=[redacted])\n");
}

#[test]
fn a_family_shares_a_name_and_its_copied_history_is_read_once() {
    let say = |text: &str| json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": text}});
    let parent = [codex("a", Value::Null), vec![say("go on")]].concat();
    let fork =
        [&codex("b", json!({"forked_from_id": "a"}))[..1], &parent, &[say("other way"), say("thanks")]]
            .concat();
    let host = testing::host(&[("t/a.jsonl", &lines(&parent)), ("t/0.jsonl", &lines(&fork))]);
    let (runs, _) = runs(&host, &from("t"));
    assert_eq!([&runs[0].family, &runs[1].family], ["codex:a", "codex:a"]);
    assert_eq!(runs[1].trace, "[5] user: other way\n[6] user: thanks\n");
}

#[test]
fn shared_record_ids_make_a_family_but_counters_do_not() {
    for (id, families) in [("5d0c7a1e-91b2", 1), ("functions.bash:0", 2), ("u1", 2)] {
        let file = |session: &str| {
            let say = |uuid: &str, text: &str| json!({"type": "user", "sessionId": session, "uuid": uuid, "message": {"content": text}});
            lines(&[say(id, "fix it"), say("x", session), say("y", "go on")])
        };
        let (runs, _) =
            runs(&testing::host(&[("t/a.jsonl", &file("a")), ("t/b.jsonl", &file("b"))]), &from("t"));
        assert_eq!(1 + usize::from(runs[0].family != runs[1].family), families, "{id}");
    }
}

#[test]
fn a_copied_file_without_an_id_is_read_once() {
    let text = plain(json!({"transcript": 1}), "fix it");
    assert_eq!(runs(&testing::host(&[("t/a.jsonl", &text), ("t/copy.jsonl", &text)]), &from("t")).0.len(), 1);
}

/// Files with ages (`old` in the name), faults (`locked`) and a count of the bytes read.
#[derive(Default)]
struct Disk(MemoryFiles, Rc<Cell<usize>>);

struct Counted(Box<dyn Read>, Rc<Cell<usize>>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|length| self.1.set(self.1.get() + length))
    }
}

impl Files for Disk {
    fn open(&self, path: &str) -> Result<Box<dyn Read>> {
        if path.contains("locked") {
            return Err(crate::Error::storage("denied", "Permission denied."));
        }
        Ok(Box::new(Counted(self.0.open(path)?, self.1.clone())))
    }
    fn stat(&self, path: &str) -> Result<Option<Stat>> {
        let modified_ms = NOW_MS - if path.contains("old") { 31 * DAY_MS } else { DAY_MS };
        Ok(self.0.stat(path)?.map(|stat| Stat { modified_ms, ..stat }))
    }
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.0.read(path)
    }
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.0.write(path, bytes)
    }
    fn append(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.0.append(path, bytes)
    }
    fn remove(&self, path: &str) -> Result<()> {
        self.0.remove(path)
    }
    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        self.0.list(folder)
    }
    fn resolve(&self, path: &str) -> Result<String> {
        self.0.resolve(path)
    }
    fn lock(&self, path: &str) -> Result<Lock> {
        self.0.lock(path)
    }
}

struct Clones;

impl Git for Clones {
    fn run(&self, args: &[&str]) -> Result<Option<Vec<u8>>> {
        Ok(match args {
            ["worktree", ..] => Some("worktree /src/shop\n\nworktree /trees/fix\n".into()),
            ["-C", ".", "config", ..] => Some("remote.origin.url git@example.com:team/shop.git\n".into()),
            ["-C", "/clone", "config", ..] => Some("remote.up.url https://example.com/Team/shop\n".into()),
            _ => None,
        })
    }
}

fn machine(files: &[(String, String)]) -> (Host, Rc<Cell<usize>>, TranscriptFilter) {
    let disk = Disk::default();
    files.iter().for_each(|(path, text)| disk.write(path, text.as_bytes()).unwrap());
    let bytes_read = disk.1.clone();
    let environment = TranscriptEnvironment {
        project: Some("/src/shop".into()),
        home: Some("/h".into()),
        ..Default::default()
    };
    let host = Host { files: Rc::new(disk), git: Rc::new(Clones), ..testing::host(&[]) };
    (host, bytes_read, TranscriptFilter { environment, ..Default::default() })
}

#[test]
fn ties_runs_to_the_repository() {
    let remote = json!({"repository_url": "ssh://git@example.com:22/team/shop"});
    let runs = [
        ("a", json!({"cwd": "/src/shop/api"})),
        ("b", json!({"cwd": "/trees/fix"})),
        ("c", json!({"cwd": "/clone"})),
        ("d", json!({"cwd": "/gone/x", "git": remote})),
        ("e", json!({"cwd": "C:\\work\\shop"})),
        ("f", json!({"cwd": "/src/shop-two"})),
        ("g", json!({"cwd": "/other/shop"})),
    ];
    let mut files =
        runs.map(|(id, meta)| (format!("/h/.codex/sessions/{id}.jsonl"), lines(&codex(id, meta)))).to_vec();
    let gemini = |id: &str, hash: &str| json!({"sessionId": id, "projectHash": hash}).to_string();
    files.extend([
        ("/clone/x".into(), String::new()),
        ("/other/shop/x".into(), String::new()),
        ("/h/.gemini/tmp/1/chats/h.jsonl".into(), gemini("h", &sha256("/src/shop"))),
        ("/h/.gemini/tmp/2/chats/i.jsonl".into(), gemini("i", "0")),
        ("/h/.gemini/tmp/2/.project_root".into(), "/src/shop\n".into()),
        ("/h/.gemini/tmp/3/chats/j.jsonl".into(), gemini("j", "0")),
        ("/h/.gemini/projects.json".into(), json!({"projects": {"/trees/fix": "3"}}).to_string()),
    ]);
    let (host, _, filter) = machine(&files);
    let ties = |filter: TranscriptFilter| {
        let listed = discover(&host, &filter).unwrap().listed;
        listed.iter().map(|run| format!("{}:{}", run.header.id, run.tie.name())).collect::<Vec<_>>().join(" ")
    };
    let (certain, by_gemini) = ("a:worktree b:worktree c:clone d:remote", "h:worktree i:worktree j:worktree");
    assert_eq!(ties(filter.clone()), format!("{certain} e:guess {by_gemini}"));
    assert_eq!(ties(TranscriptFilter { strict: true, ..filter.clone() }), format!("{certain} {by_gemini}"));
    assert_eq!(
        ties(TranscriptFilter { from: vec!["/h/.codex".into()], ..filter }),
        format!("{certain} e:guess f:unknown")
    );
}

#[test]
fn counts_what_it_skips_and_loses_nothing_else() {
    let run = |id: &str, topic: &str| plain(json!({"transcript": 1, "id": id}), topic);
    let files = [
        ("t/good.jsonl", run("a", "fix it") + "{\"novel\":1}\n{\"ro"),
        ("t/archived_sessions/good.jsonl", run("a", "stale copy")),
        ("t/old.jsonl", run("b", "x")),
        ("t/locked.jsonl", run("c", "x")),
        ("t/own.jsonl", run("d", "[loadbearing:analyst] Read this")),
        ("t/short.jsonl", lines(&[json!({"role": "user", "text": "hi"})])),
        ("t/package.json", "{}".into()),
    ];
    let (host, _, _) = machine(&files.map(|(path, text)| (path.to_owned(), text)));
    let (runs, counts) = runs(&host, &from("t"));
    assert!(runs.len() == 1 && runs[0].trace.contains("fix it"));
    assert_eq!(
        counts.skipped().join(", "),
        "1 too old (--since), 1 made by loadbearing itself, 1 duplicated, 1 in no known format, 1 unreadable, \
         1 too short, 1 torn line, 1 unknown record"
    );
}

#[test]
fn listing_reads_no_bodies() {
    let text = plain(json!({"transcript": 1, "id": "a"}), "fix it").repeat(10_000);
    let (host, bytes_read, _) = machine(&[("t/a.jsonl".into(), text)]);
    assert_eq!(discover(&host, &from("t")).unwrap().listed.len(), 1);
    assert!(bytes_read.get() <= 16 << 10);
}

#[test]
fn the_sample_is_stable_recent_and_mixed() {
    let sampled = |salt: &str, now_ms: i64| {
        let run = |index: i64| Listed {
            file: String::new(),
            header: Header { id: index.to_string(), automated: index >= 970, ..Header::default() },
            tie: RepositoryTie::Worktree,
            folder: String::new(),
            active_ms: Some(NOW_MS - index % 2 * 28 * DAY_MS),
            sampled: false,
        };
        let mut listed: Vec<_> = (0..1000).map(run).collect();
        sample::sample(&mut listed, 100, salt, now_ms);
        (0..1000).filter(|index| listed[*index].sampled).collect::<Vec<_>>()
    };
    let first = sampled("", NOW_MS);
    assert_eq!((first.len(), first.iter().filter(|index| **index >= 970).count()), (100, 20));
    assert!(first.iter().filter(|index| *index % 2 == 0).count() > 65);
    assert_eq!(first, sampled("", NOW_MS + DAY_MS));
    assert_ne!(first, sampled("salt", NOW_MS));
}

/// A run of each client that reads as [`MAKE`], and a further record that says "the end".
fn samples() -> Vec<(TranscriptClient, Vec<Value>, Value)> {
    let (said, input) = (json!({"type": "text", "text": "Building."}), json!({"command": "make"}));
    let claude = |kind: &str, content: Value| json!({"type": kind, "message": {"content": content}});
    let pi = |message: Value| json!({"type": "message", "id": "a", "message": message});
    vec![
        (
            TranscriptClient::Claude,
            vec![
                json!({"type": "permission-mode", "sessionId": "s"}),
                claude("user", json!("fix it")),
                claude(
                    "assistant",
                    json!([said, {"type": "tool_use", "id": "t", "name": "sh", "input": input}]),
                ),
                claude(
                    "user",
                    json!([{"type": "tool_result", "tool_use_id": "t", "content": "no rule", "is_error": true}]),
                ),
            ],
            claude("user", json!("the end")),
        ),
        (
            TranscriptClient::Codex,
            codex("a", Value::Null),
            json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": "the end"}}),
        ),
        (
            TranscriptClient::Gemini,
            vec![
                json!({"sessionId": "s", "projectHash": "9f"}),
                json!({"$set": {"messages": [{"id": "m1", "type": "user", "content": [{"text": "fix it"}]}]}}),
                json!({"id": "m2", "type": "gemini", "content": "Building.", "toolCalls": [{"id": "t", "name": "sh",
                    "args": input, "status": "error", "result": [{"functionResponse": {"response": {"error": "no rule"}}}]}]}),
                json!({"id": "m3", "type": "user", "content": "taken back"}),
                json!({"$rewindTo": "m3"}),
            ],
            json!({"id": "last", "type": "user", "content": "the end"}),
        ),
        (
            TranscriptClient::Pi,
            vec![
                json!({"type": "session", "id": "s", "cwd": "/r", "parentSession": "/x/2026-01-01T00-00_p.jsonl"}),
                pi(json!({"role": "user", "content": "fix it"})),
                pi(
                    json!({"role": "assistant", "content": [said, {"type": "toolCall", "id": "t", "name": "sh", "arguments": input}]}),
                ),
                pi(
                    json!({"role": "toolResult", "toolCallId": "t", "isError": true, "content": [{"text": "no rule"}]}),
                ),
            ],
            pi(json!({"role": "user", "content": "the end"})),
        ),
        (
            TranscriptClient::Opencode,
            vec![
                json!({"info": {"id": "s", "directory": "/r", "parentID": "p", "time": {"created": 5}}}),
                json!({"type": "user", "text": "fix it"}),
                json!({"type": "assistant", "content": [said, {"type": "tool", "name": "sh",
                    "state": {"status": "error", "input": input, "error": {"message": "no rule"}}}]}),
            ],
            json!({"type": "user", "text": "the end"}),
        ),
        (
            TranscriptClient::Plain,
            vec![
                json!({"transcript": 1, "id": "s", "cwd": "/r", "started_at": "2026-06-20T08:00:00Z"}),
                json!({"role": "user", "text": "fix it"}),
                json!({"role": "assistant", "text": "Building."}),
                json!({"tool": "sh", "input": "make", "result": "no rule", "status": "error"}),
            ],
            json!({"role": "user", "text": "the end"}),
        ),
    ]
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("type|text|id|content|role", inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// The JSON pointer of everything inside `value`.
fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let below = |(name, child): (String, &Value)| {
        pointers(child).into_iter().chain([String::new()]).map(move |rest| format!("/{name}{rest}"))
    };
    children.into_iter().flat_map(below).collect()
}

proptest! {
    #![proptest_config(testing::seeded(200))]
    #[test]
    fn junk_between_records_loses_none(junk in proptest::collection::vec(any::<u8>(), 0..200), at: prop::sample::Index) {
        for (client, records, _) in samples() {
            let at = at.index(records.len()) + 1;
            let bytes = [lines(&records[..at]).as_bytes(), &junk, b"\n", lines(&records[at..]).as_bytes()].concat();
            let transcript = read_bytes("a.jsonl", &bytes);
            prop_assert_eq!((transcript.header.client, trace::render(&transcript.turns)), (client, MAKE.to_owned()));
        }
    }

    #[test]
    fn mutated_records_stop_no_reader(changes in prop::collection::vec((any::<prop::sample::Index>(), any_json()), 1..4)) {
        for (client, records, last) in samples() {
            let mut mutated = json!(records);
            for (place, value) in &changes {
                let pointer = place.get(&pointers(&mutated)).clone();
                *mutated.pointer_mut(&pointer).unwrap() = value.clone();
            }
            // The first record comes intact as well, so that the rest reach this client's reader.
            let text = lines(&[&records[..1], mutated.as_array().unwrap(), &[last]].concat());
            match read(&*testing::host(&[("a.jsonl", &text)]).files, "a.jsonl", Extent::Whole) {
                Ok(transcript) => {
                    let transcript = transcript.unwrap();
                    prop_assert_eq!(transcript.header.client, client);
                    prop_assert!(trace::render(&transcript.turns).ends_with("user: the end\n"));
                }
                Err(error) => prop_assert_eq!((client, error.code.as_str()), (TranscriptClient::Plain, "newer-format")),
            }
        }
    }

    #[test]
    fn arbitrary_bytes_are_counted_as_a_skipped_file(
        opening in prop::sample::select(vec![&b""[..], b"{\n", b"\xFF\xFE", b"\x28\xB5\x2F\xFD"]),
        junk in proptest::collection::vec(any::<u8>(), 0..200),
    ) {
        let host = testing::host(&[]);
        host.files.write("t/a.jsonl", &[opening, &junk].concat()).unwrap();
        let (_, counts) = runs(&host, &from("t"));
        prop_assert_eq!(counts.not_transcripts + counts.unreadable, 1);
    }
}
