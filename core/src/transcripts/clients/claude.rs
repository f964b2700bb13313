//! Claude Code: one record for each message or block, in a file named after the run.

use serde_json::Value;

use super::{Reading, filled, items, joined, opens_with, parts, text};
use crate::host::path;
use crate::transcripts::event::{Event, Speaker};

const INJECTED: &[&str] = &[
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<session-start-hook>",
    "<tick>",
    "<goal>",
    "<task-notification>",
    "[Request interrupted by user",
];
/// Inserted around or inside what the person typed.
const EMBEDDED: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];
const NOT_A_TURN: &[&str] = &["isMeta", "isCompactSummary", "isApiErrorMessage"];

pub fn is_bookkeeping(kind: &str) -> bool {
    matches!(
        kind,
        "summary"
            | "system"
            | "progress"
            | "attachment"
            | "file-history-snapshot"
            | "queue-operation"
            | "permission-mode"
            | "custom-title"
            | "ai-title"
            | "last-prompt"
            | "tag"
            | "mode"
            | "agent-name"
            | "content-replacement"
    )
}

pub fn take(reading: &mut Reading, record: &Value) -> bool {
    note_header(reading, record);
    let (uuid, kind) = (text(&record["uuid"]), text(&record["type"]));
    // A fork gives copied records new ids, and keeps the old one here.
    let origin = filled(&record["forkedFrom"]["messageUuid"]).unwrap_or(uuid);
    let (content, attachment) = (&record["message"]["content"], &record["attachment"]);
    // Older releases wrote a subagent's records among those of its parent.
    let is_aside = record["isSidechain"] == true && reading.sidechain == Some(false);
    let mut events = Vec::new();
    match kind {
        "user" | "assistant" | "attachment" if reading.log.has(uuid) || is_aside || !is_turn(record) => {
            return true;
        }
        "user" => {
            for block in blocks(content, "tool_result") {
                let output = without_insertions(&joined(&block["content"]));
                reading.log.finish_call(text(&block["tool_use_id"]), &output, block["is_error"] == true);
            }
            events.extend(prompt(origin, content));
        }
        "assistant" => {
            events.extend(Event::message(Speaker::Assistant, origin, &joined(content)));
            let call = |block: &Value| Event::tool(text(&block["id"]), text(&block["name"]), &block["input"]);
            events.extend(blocks(content, "tool_use").map(call));
        }
        "attachment" if is_queued_prompt(attachment) => events.extend(prompt(origin, &attachment["prompt"])),
        other => return is_bookkeeping(other),
    }
    reading.log.put(uuid, events);
    true
}

fn note_header(reading: &mut Reading, record: &Value) {
    reading.place(&record["cwd"], &record["timestamp"]);
    reading.sidechain = reading.sidechain.or(record["isSidechain"].as_bool());
    let Some(session) = filled(&record["sessionId"]) else { return };
    let (header, stem) = (&mut reading.header, path::stem(reading.file));
    if header.id.is_empty() {
        // A subagent's file, and a resumed one, open with the id of the run that they came from.
        let is_own_name = stem == session || (stem.len() == 36 && stem.matches('-').count() == 4);
        header.id = if is_own_name { stem.to_owned() } else { format!("{session}/{stem}") };
    }
    header.automated |= reading.sidechain == Some(true) || text(&record["entrypoint"]).starts_with("sdk");
    header.link(Some(session));
    header.link(filled(&record["forkedFrom"]["sessionId"]));
}

fn is_turn(record: &Value) -> bool {
    NOT_A_TURN.iter().all(|flag| record[*flag] != true) && filled(&record["teamName"]).is_none()
}

/// Typed while a tool was running.
fn is_queued_prompt(attachment: &Value) -> bool {
    attachment["type"] == "queued_command"
        && is_turn(attachment)
        && matches!(text(&attachment["origin"]["kind"]), "" | "human")
}

fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(content).iter().filter(move |block| block["type"] == kind)
}

fn prompt(id: &str, content: &Value) -> Option<Event> {
    let typed: Vec<_> =
        parts(content).map(without_insertions).filter(|part| !opens_with(part, INJECTED)).collect();
    Event::message(Speaker::User, id, &typed.join("\n"))
}

fn without_insertions(text: &str) -> String {
    EMBEDDED.iter().fold(text.to_owned(), |text, tag| {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        let mut pieces = text.split(&open);
        let before = pieces.next().unwrap_or_default();
        let after = pieces.map(|piece| piece.split_once(&close).map_or("", |(_, after)| after));
        std::iter::once(before).chain(after).collect()
    })
}
