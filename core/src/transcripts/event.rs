//! One step of a run, masked and then shortened. In that order: a cut key is no longer recognisable.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::redact::{MASK, MIN_VALUE, is_secret_name, redact};
use super::trace::{clip_line, head};

const MESSAGE_CHARS: usize = 6000;
const MESSAGE_HEAD: usize = 4800;
const MESSAGE_TAIL: usize = 1000;
const INPUT_CHARS: usize = 160;
const OUTPUT_CHARS: usize = 200;
/// Arguments that say what a call did, and so go first.
const MAIN_ARGUMENTS: &[&str] = &["command", "cmd", "file_path", "filePath", "path", "pattern"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Speaker {
    User,
    Assistant,
    Tool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub speaker: Speaker,
    /// A message, or a tool's name and input.
    pub text: String,
    /// A tool's status and output, once known.
    pub result: Option<String>,
    /// Pairs a tool call with its result.
    pub call: u64,
    /// Equal in two transcripts only if one copied the event from the other.
    pub mark: Option<u64>,
}

impl Event {
    /// `None` for a blank message.
    pub fn message(speaker: Speaker, id: &str, text: &str) -> Option<Self> {
        let text = shorten(redact(text).trim());
        (!text.is_empty()).then(|| Self { speaker, mark: mark(id, &text), text, result: None, call: 0 })
    }

    pub fn tool(id: &str, name: &str, input: &Value) -> Self {
        let input = clip_line(&redact(&describe(input)), INPUT_CHARS);
        let text = format!("{}({input})", clip_line(&redact(name), 60));
        Self { speaker: Speaker::Tool, mark: mark(id, &text), text, result: None, call: fingerprint(id) }
    }

    pub fn finish(&mut self, output: &str, failed: bool) {
        let status = if failed { "error" } else { "ok" };
        self.result = Some(format!("{status}: {}", clip_line(&redact(output), OUTPUT_CHARS)));
    }

    pub fn finished(mut self, output: &str, failed: bool) -> Self {
        self.finish(output, failed);
        self
    }
}

/// For tables in memory only: it may differ between builds.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Ids such as `t1` or `functions.bash:0` are counters that unrelated runs share, and mark nothing.
fn mark(id: &str, text: &str) -> Option<u64> {
    let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_counter = id.len() - stem.len() <= 3 && stem.ends_with([':', '_', '-']);
    (id.len() >= 8 && !is_counter).then(|| fingerprint((id, text)))
}

fn shorten(text: &str) -> String {
    let length = text.chars().count();
    if length <= MESSAGE_CHARS {
        return text.to_owned();
    }
    let tail = text.char_indices().nth_back(MESSAGE_TAIL - 1).map_or(0, |(at, _)| at);
    let left_out = length - MESSAGE_HEAD - MESSAGE_TAIL;
    format!("{} [{left_out} characters left out] {}", head(text, MESSAGE_HEAD), &text[tail..])
}

/// A tool's input without JSON escapes, so that a command can be quoted as it was typed.
fn describe(input: &Value) -> String {
    match input {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(describe).collect::<Vec<_>>().join(" "),
        Value::Object(fields) => {
            let main = MAIN_ARGUMENTS.iter().filter_map(|name| fields.get(*name)).map(describe);
            let others = fields.iter().filter(|(name, _)| !MAIN_ARGUMENTS.contains(&name.as_str()));
            let others = others.map(|(name, value)| argument(name, value));
            main.chain(others).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

fn argument(name: &str, value: &Value) -> String {
    let value = describe(value);
    if is_secret_name(name.as_bytes()) && value.len() >= MIN_VALUE {
        return format!("{name}={MASK}");
    }
    format!("{name}={value}")
}
