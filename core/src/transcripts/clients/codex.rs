//! Codex CLI rollouts. Turns come from `response_item` alone, since `event_msg` repeats them.

use serde_json::Value;

use super::{Reading, filled, joined, speaker, text, typed};
use crate::transcripts::event::{Event, Speaker};

const INJECTED: &[&str] = &[
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<skill>",
    "<user_shell_command>",
    "<turn_aborted>",
    "<subagent_notification>",
];

pub fn take(reading: &mut Reading, record: &Value) -> bool {
    let payload = &record["payload"];
    match text(&record["type"]) {
        "session_meta" => note_header(reading, record),
        "turn_context" => reading.place(&payload["cwd"], &record["timestamp"]),
        "response_item" => return take_item(reading, payload),
        "event_msg" | "compacted" => {}
        _ => return false,
    }
    true
}

fn note_header(reading: &mut Reading, record: &Value) {
    let meta = &record["payload"];
    reading.place(&meta["cwd"], &record["timestamp"]);
    let (header, subagent) = (&mut reading.header, &meta["source"]["subagent"]);
    if header.id.is_empty() {
        header.id = text(&meta["id"]).to_owned();
        header.remote = filled(&meta["git"]["repository_url"]).map(str::to_owned);
        header.automated =
            meta["originator"] == "codex_exec" || meta["source"] == "exec" || !subagent.is_null();
    }
    // A fork replays its parent's header, so a later `id` names an ancestor too.
    for field in ["id", "session_id", "forked_from_id", "parent_thread_id"] {
        header.link(filled(&meta[field]));
    }
    header.link(filled(&subagent["thread_spawn"]["parent_thread_id"]));
}

fn take_item(reading: &mut Reading, item: &Value) -> bool {
    let (call, name) = (text(&item["call_id"]), text(&item["name"]));
    let event = match text(&item["type"]) {
        "message" => speaker(&item["role"]).and_then(|speaker| {
            let injected = if speaker == Speaker::User { INJECTED } else { &[] };
            Event::message(speaker, "", &typed(&item["content"], injected))
        }),
        "function_call" => {
            let arguments = serde_json::from_str(text(&item["arguments"])).ok();
            Some(Event::tool(call, name, arguments.as_ref().unwrap_or(&item["arguments"])))
        }
        "custom_tool_call" => Some(Event::tool(call, name, &item["input"])),
        "local_shell_call" => Some(Event::tool(call, "shell", &item["action"]["command"])),
        "web_search_call" => Some(Event::tool(call, "web_search", &item["action"]["query"])),
        kind if kind.ends_with("_output") => {
            let (output, failed) = unwrap_output(joined(&item["output"]));
            reading.log.finish_call(call, &output, failed);
            None
        }
        "reasoning" | "compaction" | "ghost_snapshot" => None,
        _ => return false,
    };
    reading.log.push(event);
    true
}

/// Shell output comes inside JSON, or after lines of timing that would use up the room it gets.
fn unwrap_output(raw: String) -> (String, bool) {
    if let Ok(wrapped) = serde_json::from_str::<Value>(&raw)
        && let Some(output) = wrapped["output"].as_str()
    {
        return (output.to_owned(), wrapped["metadata"]["exit_code"].as_i64().is_some_and(|code| code != 0));
    }
    let Some((preamble, output)) = raw.split_once("\nOutput:\n") else { return (raw, false) };
    let mut lines = preamble.lines().take(6);
    match lines
        .find_map(|line| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code ")))
    {
        Some(code) => (output.to_owned(), code.trim() != "0"),
        None => (raw, false),
    }
}
