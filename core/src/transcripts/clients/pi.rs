//! pi. Entries form a tree; all branches are read in file order, since an abandoned one is often
//! where the mistake is.

use serde_json::Value;

use super::{Reading, filled, items, joined, speaker, text};
use crate::transcripts::event::Event;

pub fn take(reading: &mut Reading, record: &Value) -> bool {
    match text(&record["type"]) {
        "session" => {
            reading.place(&record["cwd"], &record["timestamp"]);
            reading.header.id = text(&record["id"]).to_owned();
            let parent = filled(&record["parentSession"]).or(filled(&record["branchedFrom"]));
            reading.header.link(parent.map(id_in_path));
        }
        "message" => take_message(reading, text(&record["id"]), &record["message"]),
        "model_change"
        | "thinking_level_change"
        | "compaction"
        | "branch_summary"
        | "custom"
        | "custom_message"
        | "label"
        | "session_info" => {}
        _ => return false,
    }
    true
}

/// Files are named `<time>_<id>.jsonl`.
fn id_in_path(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".jsonl");
    name.split_once('_').map_or(name, |(_, id)| id)
}

fn take_message(reading: &mut Reading, id: &str, message: &Value) {
    let content = &message["content"];
    if message["role"] == "toolResult" {
        reading.log.finish_call(text(&message["toolCallId"]), &joined(content), message["isError"] == true);
    } else if let Some(speaker) = speaker(&message["role"]) {
        let calls = items(content).iter().filter(|block| block["type"] == "toolCall");
        let calls = calls.map(|call| Event::tool(text(&call["id"]), text(&call["name"]), &call["arguments"]));
        reading.log.push(Event::message(speaker, id, &joined(content)).into_iter().chain(calls));
    }
}
