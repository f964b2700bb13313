//! What is sent, and how each kind of response is read.

use proptest::prelude::*;

use super::*;
use crate::host::{Process, ProcessOutput, ProcessRequest};
use crate::testing::seeded;

fn events(events: &[Value], ending: &str) -> Vec<u8> {
    let events: String = events.iter().map(|event| format!("event: e\ndata: {event}\n\n")).collect();
    format!(": hello\n\n{events}").replace('\n', ending).into_bytes()
}

fn openai_stream() -> Vec<Value> {
    vec![
        json!({"model": "m-1", "choices": [{"delta": {"content": null, "reasoning_content": "{\"word\": \"no\"}"}}]}),
        json!({"choices": [{"delta": {"content": "{\"word\": \"né"}}], "error": null}),
        json!({"choices": [{"delta": {"content": [{"type": "text", "text": "日本\"}"}]}, "finish_reason": "stop"}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 70, "completion_tokens": 9}}),
    ]
}

fn anthropic_stream() -> Vec<Value> {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 20});
    vec![
        json!({"type": "message_start", "message": {"model": "m-1", "content": [], "usage": usage}}),
        json!({"type": "content_block_delta", "delta": {"thinking": "{\"word\": \"no\"}"}}),
        json!({"type": "content_block_delta", "delta": {"text": "{\"word\": \"né日本\"}"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 10, "output_tokens": 9}}),
        json!({"type": "message_stop"}),
    ]
}

#[test]
fn streams_are_read_however_they_are_split() {
    for stream in [openai_stream(), anthropic_stream()] {
        for (ending, size) in [("\n", 1), ("\r\n", 1), ("\r", 3), ("\r\n", 7), ("\n", 9999)] {
            let bytes = events(&stream, ending);
            let rig = Rig::new(move |_, _| Served::Chunked(bytes.clone(), size));
            let models = rig.models(json!({}));
            let answer = rig.run(ask(&models, 0)).unwrap();
            assert_eq!(
                (answer.value.word.as_str(), answer.input_tokens, answer.model.as_str()),
                ("né日本", Some(70), "m-1")
            );
            assert_eq!((models.spent().output_tokens, models.spent().counted_by_endpoint), (9, true));
        }
    }
}

#[test]
fn a_stream_with_no_stop_reason_has_failed_even_if_its_text_parses() {
    let rig = Rig::new(|_, _| Served::Chunked(events(&anthropic_stream()[..3], "\n"), 50));
    assert_eq!(rig.ask(json!({"retries": 1})).unwrap_err().code, "interrupted");
    assert_eq!((rig.starts().len(), rig.journal().len()), (2, 0));
}

#[test]
fn each_format_sends_its_own_fields_and_only_the_headers_it_needs() {
    let rig = Rig::new(|_, _| fine());
    rig.server.in_browser.set(true);
    rig.ask(json!({})).unwrap();
    rig.ask(json!({"api": "anthropic"})).unwrap();
    let seen = rig.server.seen.borrow();
    let names =
        |call: usize| seen[call].headers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ");
    assert_eq!(names(0), "content-type authorization");
    assert_eq!(
        names(1),
        "content-type anthropic-version anthropic-dangerous-direct-browser-access x-api-key"
    );
    assert!(seen[0].body["messages"][0]["content"].as_str().unwrap().starts_with("[loadbearing:judge]\n"));
    assert_eq!(seen[0].body["response_format"]["json_schema"]["strict"], true);
    assert_eq!(seen[1].body["system"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(seen[1].body["output_config"]["format"]["schema"]["required"], json!(["word"]));
    assert_eq!(rig.sent("/temperature"), [Value::Null, Value::Null]);
}

#[test]
fn structured_output_steps_down_and_is_remembered() {
    let rig = Rig::new(|_, body| match body.get("response_format") {
        Some(_) => status(422, "This response_format type is unavailable"),
        None => fine(),
    });
    let models = rig.models(json!({"retries": 0, "concurrency": 2}));
    rig.ask_all(&models, 3).unwrap();
    let formats = json!(["json_schema", "json_schema", "json_object", "json_object", null, null, null]);
    assert_eq!(json!(rig.sent("/response_format/type")), formats);
}

#[test]
fn the_cap_changes_field_and_then_size_to_suit_the_model() {
    let rig = Rig::new(|_, body| match body["max_completion_tokens"].as_u64() {
        None => status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        Some(4097..) => status(400, "max_completion_tokens is too large"),
        Some(_) => fine(),
    });
    rig.ask(json!({})).unwrap();
    assert_eq!(json!(rig.sent("/max_completion_tokens")), json!([null, 8192, 4096]));
}

#[test]
fn each_failure_gets_its_code_and_its_number_of_tries() {
    type Row = (fn() -> Served, &'static str, usize);
    let rows: [Row; 17] = [
        (|| status(401, "no"), "unauthorized", 1),
        (|| status(402, "no"), "quota", 1),
        (|| status(404, "no"), "not-found", 1),
        (|| status(307, ""), "redirected", 1),
        (|| status(400, "upstream says no"), "rejected", 1),
        (|| status(400, "prompt is too long: 9 > 8"), "context-overflow", 1),
        (|| status(429, "insufficient_quota"), "quota", 1),
        (|| status(429, "slow down"), "rate-limited", 6),
        (|| Served::Body(429, vec![("retry-after", "86400")], String::new()), "rate-limited", 1),
        (|| Served::Body(502, vec![], "<html>".into()), "server-error", 6),
        (|| Served::Body(500, vec![("x-should-retry", "false")], String::new()), "server-error", 1),
        (|| ok(json!({"error": {"code": 401, "message": "no"}})), "unauthorized", 1),
        (|| ok("<!doctype html>"), "not-a-model", 2),
        (|| ok(completion("", "content_filter")), "declined", 1),
        (|| says(&"x".repeat(8 << 20)), "reply-too-large", 1),
        (|| Served::Hang, "timeout", 2),
        (|| Served::Down, "unreachable", 3),
    ];
    for (served, code, tries) in rows {
        let rig = Rig::new(move |_, _| served());
        let error = rig.ask(json!({})).unwrap_err();
        assert_eq!((error.code.as_str(), rig.starts().len(), error.exit_code()), (code, tries, 1), "{error}");
    }
}

#[test]
fn retries_wait_as_long_as_the_server_asks() {
    for (header, wait) in [
        (("retry-after-ms", "250"), 250),
        (("retry-after", "2"), 2000),
        (("retry-after", "Fri, 26 Jun 2026 12:00:05 GMT"), 5000 - LATENCY_MS),
    ] {
        let rig = Rig::new(
            move |call, _| if call == 0 { Served::Body(503, vec![header], String::new()) } else { fine() },
        );
        rig.ask(json!({})).unwrap();
        assert_eq!(rig.starts(), [0, LATENCY_MS + wait]);
    }
}

#[test]
fn a_page_is_told_about_cors() {
    let rig = Rig::new(|_, _| Served::Down);
    assert!(!rig.ask(json!({})).unwrap_err().message.contains("CORS"));
    rig.server.in_browser.set(true);
    assert!(rig.ask(json!({})).unwrap_err().message.contains("OLLAMA_ORIGINS"));
    assert!(rig.ask(json!({"base_url": "https://a.test"})).unwrap_err().message.contains("wrong key"));
}

#[test]
fn a_key_that_is_echoed_reaches_neither_an_error_nor_the_journal() {
    let rig = Rig::new(|call, _| match call {
        0 => status(401, &format!("{} {KEY} \u{1b}[2J in-the-query", "x".repeat(280))),
        _ => says(&json!({"word": KEY}).to_string()),
    });
    let message = rig.ask(json!({"base_url": "http://localhost:1?key=in-the-query"})).unwrap_err().message;
    assert!(!["sk-test", "in-the", "\u{1b}"].iter().any(|leak| message.contains(leak)), "{message}");
    assert_eq!(rig.ask(json!({})).unwrap().value.word, "[key]");
}

#[test]
fn the_answer_is_found_among_thoughts_fences_and_chat() {
    let shape = prompt("", 0).schema;
    for text in [
        "```json\n{\"word\": \"a\"}\n```",
        "<think>{\"word\": \"b\"} {</think>{\"word\": \"a\"}",
        "no opening tag {\"word\"</think>\n{\"word\": \"a\"}",
        "Use {braces}. Schema: {\"type\": \"object\"}. Answer: {\"word\": \"a\"} Done {",
        "Draft: {\"word\": \"b\"} Final: {\"word\": \"a\"}",
    ] {
        assert_eq!(reply::extract(text, &shape).as_deref(), Ok(r#"{"word":"a"}"#), "{text}");
    }
    assert_eq!(reply::extract(r#"{"word":"</think>"}"#, &shape).as_deref(), Ok(r#"{"word":"</think>"}"#));
    for text in [
        "",
        "Sure!",
        "{}",
        "<think>{\"word\": \"b\"}",
        "{\"x\": [{\"word\": \"b\"}",
        "{\"x\": oops, \"y\": {\"word\": \"b\"}}",
    ] {
        assert!(reply::extract(text, &shape).is_err(), "{text}");
    }
}

#[test]
fn a_malformed_reply_is_asked_for_again_with_its_fault() {
    let rig = Rig::new(|call, _| says(["Sure!", r#"{"word": ""}"#, r#"{"word": "yes"}"#][call]));
    assert_eq!(rig.ask(json!({})).unwrap().value.word, "yes");
    let asked = rig.sent("/messages/1/content");
    assert!(
        asked[1].to_string().contains("no JSON object") && asked[2].to_string().contains("the word is empty")
    );
    assert!(rig.ask(json!({})).unwrap().replayed);

    let rig = Rig::new(|_, _| says("Sure!"));
    assert!(rig.ask(json!({})).unwrap_err().message.contains("too weak"));
    assert_eq!((rig.starts().len(), rig.journal().len()), (3, 0));
}

#[test]
fn a_cut_off_reply_gets_one_more_try_with_more_room() {
    let rig = Rig::new(|_, _| ok(completion(r#"{"word": "whole, by luck"}"#, "length")));
    assert_eq!(rig.ask(json!({})).unwrap_err().code, "cut-off");
    assert_eq!(rig.sent("/max_tokens"), [8192, 24576]);
}

struct Program(ProcessOutput);

impl Process for Program {
    fn run(&self, request: ProcessRequest) -> Task<'_, Result<ProcessOutput>> {
        assert!(request.stdin.starts_with("[loadbearing:judge]") && request.stdin.contains("question 0"));
        Box::pin(async { Ok(self.0.clone()) })
    }
}

#[test]
fn a_command_may_wrap_its_reply_as_coding_clients_do() {
    let run = |status, stdout: Value| {
        let mut rig = Rig::new(|_, _| Served::Down);
        let output = ProcessOutput { status: Some(status), stdout: stdout.to_string(), ..Default::default() };
        rig.host.process = Rc::new(Program(output));
        let answer =
            rig.ask(json!({"base_url": null, "model": null, "command": "TOKEN=secret /bin/llm -k secret"}));
        answer.map(|answer| (answer.value.word, answer.model)).map_err(|error| error.code)
    };
    let word = json!({"word": "a"});
    for stdout in
        [word.clone(), json!({"result": word.to_string()}), json!({"result": "", "structured_output": word})]
    {
        assert_eq!(run(0, stdout), Ok(("a".into(), "command (llm)".into())));
    }
    assert_eq!(run(1, word), Err("command-failed".into()));
    assert_eq!(run(0, json!({"is_error": true, "result": "Log in"})), Err("command-failed".into()));
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn arbitrary_bytes_are_never_an_answer(start in "(data: |data: \\{|\\{|)", bytes: Vec<u8>, size in 1..9usize) {
        let rig = Rig::new(move |_, _| Served::Chunked([start.as_bytes(), &bytes].concat(), size));
        let settings = json!({"retries": 0});
        prop_assert!(rig.ask(settings).is_err());
    }

    #[test]
    fn a_fence_holds_any_text_and_any_reply_is_read(text in "[{}\"a-c:,<>é\\\\\n ]{0,40}") {
        let inner = fence("data", &text);
        let outer = fence("data", &inner);
        prop_assert!(outer.contains(&text) && !inner.contains(outer.lines().last().unwrap()));
        prop_assert!(reply::extract(&text, &prompt("", 0).schema).is_err());
    }

    #[test]
    fn any_string_gives_a_fault_or_an_object_that_answers(
        pieces in prop::collection::vec(
            prop_oneof![any::<String>(), r#"\{"word": ?|\{"word":"é"\}|</?think>|```|[{}\[\]",:\\\n\x00\u{feff}]"#],
            0..12,
        ),
    ) {
        if let Ok(answer) = reply::extract(&pieces.concat(), &prompt("", 0).schema) {
            prop_assert!(serde_json::from_str::<Value>(&answer).unwrap().get("word").is_some());
        }
    }

    #[test]
    fn any_answer_is_found_amid_any_chat(word: String, before in "[^{<]{0,40}", after in "[^{<]{0,40}") {
        let answer = json!({"word": word}).to_string();
        prop_assert_eq!(reply::extract(&format!("{before}{answer}{after}"), &prompt("", 0).schema), Ok(answer));
    }
}
