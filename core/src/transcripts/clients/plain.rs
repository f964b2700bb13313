//! The plain format of `docs/transcripts.md`, for any other agent.

use serde_json::Value;

use super::{Reading, filled, joined, speaker, text};
use crate::transcripts::event::Event;

const VERSION: u64 = 1;

pub fn recognises(record: &Value) -> bool {
    let has_text = !record["text"].is_null() || !record["content"].is_null();
    version(record).is_some()
        || (record["role"].is_string() && has_text)
        || (record["tool"].is_string() && !record["input"].is_null())
}

/// People write this format by hand, so `1`, `1.0` and `"1"` are all version 1.
fn version(header: &Value) -> Option<u64> {
    let version = &header["transcript"];
    version.as_f64().or_else(|| text(version).trim().parse().ok()).map(|number| number as u64)
}

/// A keyword, whatever its case and spacing.
fn keyword(value: &Value) -> Value {
    text(value).trim().to_ascii_lowercase().into()
}

pub fn take(reading: &mut Reading, record: &Value) -> bool {
    if let Some(version) = version(record) {
        reading.newer_version = (version > VERSION).then_some(version);
        note_header(reading, record);
    } else if let Some(name) = filled(&record["tool"]) {
        let call = Event::tool("", name, &record["input"]);
        let failed = keyword(&record["status"]) == "error";
        reading.log.push([match &record["result"] {
            Value::Null if !failed => call,
            Value::Null | Value::String(_) => call.finished(text(&record["result"]), failed),
            other => call.finished(&other.to_string(), failed),
        }]);
    } else if let Some(speaker) = speaker(&keyword(&record["role"])) {
        let content = if record["text"].is_null() { &record["content"] } else { &record["text"] };
        if content.is_null() {
            return false;
        }
        reading.log.push(Event::message(speaker, "", &joined(content)));
    } else {
        return matches!(text(&keyword(&record["role"])), "system" | "developer");
    }
    true
}

fn note_header(reading: &mut Reading, record: &Value) {
    reading.place(&record["cwd"], &record["started_at"]);
    let id =
        |value: &Value| value.as_u64().map_or_else(|| text(value).to_owned(), |number| number.to_string());
    let header = &mut reading.header;
    header.id = id(&record["id"]);
    header.remote = filled(&record["remote"]).map(str::to_owned);
    header.automated = record["interactive"] == false;
    header.link(Some(id(&record["parent"]).as_str()).filter(|parent| !parent.is_empty()));
}
