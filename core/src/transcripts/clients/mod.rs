//! One reader for each client. Formats drift, so records are probed rather than deserialised: a
//! missing or retyped field loses that field alone.

mod claude;
mod codex;
mod gemini;
mod opencode;
mod pi;
mod plain;

use serde_json::Value;

use super::event::Speaker;
use super::log::Log;
use super::{Header, TranscriptClient};
use crate::host::time;

/// A file part-way read.
pub struct Reading<'a> {
    file: &'a str,
    pub header: Header,
    pub log: Log,
    /// Whether a Claude Code file is a subagent's, once a record has said.
    sidechain: Option<bool>,
    /// The version of a plain transcript that this release cannot read.
    pub newer_version: Option<u64>,
}

impl<'a> Reading<'a> {
    pub fn new(file: &'a str) -> Self {
        Self { file, header: Header::default(), log: Log::default(), sidechain: None, newer_version: None }
    }

    /// Whether the record is of a known kind.
    pub fn take(&mut self, client: TranscriptClient, record: &Value) -> bool {
        match client {
            TranscriptClient::Claude => claude::take(self, record),
            TranscriptClient::Codex => codex::take(self, record),
            TranscriptClient::Gemini => gemini::take(self, record),
            TranscriptClient::Pi => pi::take(self, record),
            TranscriptClient::Opencode => opencode::take(self, record),
            TranscriptClient::Plain => plain::take(self, record),
        }
    }

    /// Keeps the first folder and the first time that any record gives.
    fn place(&mut self, cwd: &Value, time: &Value) {
        if self.header.cwd.is_none() {
            self.header.cwd = filled(cwd).map(str::to_owned);
        }
        if self.header.started_ms.is_none() {
            self.header.started_ms = time.as_i64().or_else(|| time::parse(time.as_str()?));
        }
    }
}

/// Body records count too, so that a torn header loses only itself.
pub fn detect(record: &Value) -> Option<TranscriptClient> {
    let has = |field: &str| !record[field].is_null();
    Some(match text(&record["type"]) {
        "session_meta" | "response_item" | "event_msg" | "turn_context" if has("payload") => {
            TranscriptClient::Codex
        }
        "session" if has("id") => TranscriptClient::Pi,
        "message" if has("message") => TranscriptClient::Pi,
        "user" | "assistant" if has("message") => TranscriptClient::Claude,
        "user" | "gemini" if has("id") && has("content") => TranscriptClient::Gemini,
        "" if has("sessionId") && (has("projectHash") || has("messages")) => TranscriptClient::Gemini,
        "" if record["info"]["id"].is_string() => TranscriptClient::Opencode,
        kind if claude::is_bookkeeping(kind) && (has("sessionId") || has("leafUuid") || has("messageId")) => {
            TranscriptClient::Claude
        }
        _ if plain::recognises(record) => TranscriptClient::Plain,
        _ => return None,
    })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn speaker(role: &Value) -> Option<Speaker> {
    match text(role) {
        "user" => Some(Speaker::User),
        "assistant" => Some(Speaker::Assistant),
        _ => None,
    }
}

/// The texts of content that is a string, a part or a list of either. Reasoning is left out.
fn parts(content: &Value) -> impl Iterator<Item = &str> {
    let list = if content.is_array() { items(content) } else { std::slice::from_ref(content) };
    let spoken =
        |part: &&Value| part["thought"] != true && !matches!(text(&part["type"]), "reasoning" | "thinking");
    list.iter().filter(spoken).filter_map(|part| part.as_str().or(part["text"].as_str()))
}

fn joined(content: &Value) -> String {
    parts(content).collect::<Vec<_>>().join("\n")
}

/// What a person typed: the parts that do not open as one of the client's own insertions does.
fn typed(content: &Value, injected: &[&str]) -> String {
    parts(content).filter(|part| !opens_with(part, injected)).collect::<Vec<_>>().join("\n")
}

fn opens_with(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.trim_start().starts_with(opening))
}
