//! Gemini CLI: a log of changes to a list of messages, or (older) the list as one object.

use serde_json::Value;

use super::{Reading, filled, items, joined, text, typed};
use crate::host::path;
use crate::transcripts::event::{Event, Speaker};
use crate::transcripts::log::Log;

const INJECTED: &[&str] = &["/", "?", "<session_context>", "<hook_context>"];

pub fn take(reading: &mut Reading, record: &Value) -> bool {
    if let Some(id) = record["$rewindTo"].as_str() {
        reading.log.rewind(id);
    } else if record["$set"].is_object() {
        take_messages(reading, &record["$set"]["messages"]);
    } else if record["id"].is_string() {
        return take_message(reading, record);
    } else if record["sessionId"].is_string() {
        note_header(reading, record);
        take_messages(reading, &record["messages"]);
    } else {
        // A patch trims what the model is shown later. The records before it say what happened.
        return record["$patch"].is_object();
    }
    true
}

fn note_header(reading: &mut Reading, record: &Value) {
    reading.place(&Value::Null, &record["startTime"]);
    let header = &mut reading.header;
    header.id = text(&record["sessionId"]).to_owned();
    header.project_hash = filled(&record["projectHash"]).map(str::to_owned);
    if record["kind"] == "subagent" {
        header.automated = true;
        header.link(
            Some(path::file_name(path::parent(reading.file))).filter(|name| !matches!(*name, "" | "chats")),
        );
    }
}

fn take_messages(reading: &mut Reading, messages: &Value) {
    if messages.is_array() {
        reading.log = Log::default();
    }
    for message in items(messages) {
        take_message(reading, message);
    }
}

fn take_message(reading: &mut Reading, message: &Value) -> bool {
    let (id, content) = (text(&message["id"]), &message["content"]);
    let mut events = Vec::new();
    match text(&message["type"]) {
        "user" => events.extend(Event::message(Speaker::User, id, &typed(content, INJECTED))),
        "gemini" => {
            events.extend(Event::message(Speaker::Assistant, id, &joined(content)));
            events.extend(items(&message["toolCalls"]).iter().map(tool_call));
        }
        "info" | "error" | "warning" => {}
        _ => return false,
    }
    reading.log.put(id, events);
    true
}

fn tool_call(call: &Value) -> Event {
    let result = &call["result"];
    let responses = items(result).iter().chain([result]).map(|part| &part["functionResponse"]["response"]);
    let outputs: Vec<_> = responses.filter_map(|it| filled(&it["output"]).or(filled(&it["error"]))).collect();
    let output = if outputs.is_empty() { joined(result) } else { outputs.join("\n") };
    let failed = matches!(text(&call["status"]), "error" | "cancelled");
    Event::tool(text(&call["id"]), text(&call["name"]), &call["args"]).finished(&output, failed)
}
