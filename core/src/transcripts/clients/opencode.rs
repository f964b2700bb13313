//! opencode, as `opencode export` writes it: `{info, messages}`. The command line presents each run
//! of a database the same way, with one message to a line.

use serde_json::Value;

use super::{Reading, filled, items, joined, speaker, text};
use crate::transcripts::event::{Event, Speaker};

pub fn take(reading: &mut Reading, record: &Value) -> bool {
    let info = &record["info"];
    if !info["id"].is_string() || record["parts"].is_array() {
        return take_message(reading, record);
    }
    let directory =
        if info["directory"].is_string() { &info["directory"] } else { &info["location"]["directory"] };
    reading.place(directory, &info["time"]["created"]);
    let (header, parent) = (&mut reading.header, filled(&info["parentID"]));
    header.id = text(&info["id"]).to_owned();
    header.automated = parent.is_some();
    header.link(parent);
    header.link(filled(&info["fork"]["sessionID"]));
    for message in items(&record["messages"]) {
        take_message(reading, message);
    }
    true
}

fn take_message(reading: &mut Reading, message: &Value) -> bool {
    let (id, info) = (text(&message["id"]), &message["info"]);
    match (speaker(&info["role"]), text(&message["type"])) {
        // 1.x. A summary is written by the client when it compacts the context.
        (Some(_), _) if info["summary"] == true => {}
        (Some(speaker), _) => take_parts(reading, speaker, text(&info["id"]), &message["parts"]),
        // 2.x
        (None, "user") => reading.log.push(Event::message(Speaker::User, id, text(&message["text"]))),
        (None, "assistant") => take_parts(reading, Speaker::Assistant, id, &message["content"]),
        (None, "synthetic" | "system" | "skill" | "shell" | "compaction") => {}
        (None, other) => return other.ends_with("-switched"),
    }
    true
}

fn take_parts(reading: &mut Reading, speaker: Speaker, id: &str, parts: &Value) {
    reading.log.push(items(parts).iter().filter_map(|part| match text(&part["type"]) {
        "text" if part["synthetic"] != true && part["ignored"] != true => {
            Event::message(speaker, id, text(&part["text"]))
        }
        "tool" => Some(tool_call(part)),
        _ => None,
    }));
}

fn tool_call(part: &Value) -> Event {
    let state = &part["state"];
    let id = filled(&part["callID"]).unwrap_or(text(&part["id"]));
    let call = Event::tool(id, filled(&part["tool"]).unwrap_or(text(&part["name"])), &state["input"]);
    let stated = [&state["output"], &state["error"], &state["error"]["message"]].into_iter().find_map(filled);
    let output = stated.map_or_else(|| joined(&state["content"]), str::to_owned);
    let failed =
        state["status"] == "error" || state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
    if matches!(text(&state["status"]), "completed" | "error") {
        call.finished(&output, failed)
    } else {
        call
    }
}
