//! What comes back from one attempt, and how the answer is found in it.

use serde_json::{Deserializer, Value};

use crate::Error;
use crate::document::text::clip;

pub(super) const MAX_REPLY_BYTES: usize = 8 << 20;
/// Bounds the work on a reply that is mostly braces.
const MAX_STARTS: usize = 64;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Reply {
    pub text: String,
    pub cut_off: bool,
    /// The version that the endpoint named.
    pub model: Option<String>,
    pub input_tokens: Option<usize>,
    pub output_tokens: Option<usize>,
}

/// Why an attempt gave no reply, and what may be done about it.
#[derive(Debug)]
pub(super) enum Fault {
    /// May pass. Worth at most `retries` more attempts.
    Transient { error: Error, retries: u32, wait_ms: Option<u32>, slows_all: bool },
    /// The request has been changed to suit the endpoint, and can go again at once.
    Adapted,
    /// This call cannot succeed. Others may.
    Call(Error),
    /// No call can succeed.
    Run(Error),
}

impl Fault {
    pub fn transient(error: Error, retries: u32) -> Self {
        Self::Transient { error, retries, wait_ms: None, slows_all: false }
    }

    pub fn too_large() -> Self {
        let message =
            "The model's reply is over the limit of 8 MiB. Check that the endpoint or command is a model.";
        Self::Call(Error::model("reply-too-large", message))
    }

    pub fn timed_out(who: &str, timeout_ms: u32) -> Self {
        let message = format!(
            "{who} timed out: no complete reply came within {} s. Raise --timeout, or lower --concurrency if \
             it serves one call at a time.",
            Value::from(f64::from(timeout_ms) / 1000.0).to_string().trim_end_matches(".0"),
        );
        Self::transient(Error::model("timeout", message), 1)
    }
}

/// The JSON object that answers `schema`, as compact text; or the fault, in words for the model.
///
/// Models put thoughts, fences and chat around it, and sometimes a draft or the schema before it.
pub(super) fn extract(text: &str, schema: &Value) -> Result<String, String> {
    let mut rest = without_thoughts(text);
    if rest.is_empty() {
        return Err("it is empty".to_owned());
    }
    let answers = |object: &Value| match schema["properties"].as_object().filter(|keys| !keys.is_empty()) {
        Some(keys) => keys.keys().any(|key| object.get(key).is_some()),
        None => true,
    };
    let (mut found, mut fault) = (None, None);
    for _ in 0..MAX_STARTS {
        let Some(start) = rest.find('{') else { break };
        rest = &rest[start..];
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        match values.next() {
            Some(Ok(object)) => {
                rest = &rest[values.byte_offset()..];
                if answers(&object) {
                    found = Some(object);
                } else {
                    fault.get_or_insert_with(|| "its JSON has none of the keys of the schema".to_owned());
                }
            }
            // What follows lies inside the unfinished object, and must not pass for the whole.
            Some(Err(error)) if error.is_eof() && rest.contains('"') => {
                return Err("its JSON is cut off before the end".to_owned());
            }
            Some(Err(error)) if rest[1..].trim_start().starts_with('"') && found.is_none() => {
                fault = Some(format!("its JSON is not valid ({error})"));
                rest = after_braces(rest);
            }
            _ => rest = &rest[1..],
        }
    }
    found
        .map(|object| object.to_string())
        .ok_or_else(|| fault.unwrap_or("it holds no JSON object".to_owned()))
}

/// What follows the brace that closes the one at the start.
fn after_braces(text: &str) -> &str {
    let mut depth = 0;
    let close = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    close.map_or("", |close| &text[close + 1..])
}

fn without_thoughts(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    // Some templates put the opening tag in the prompt. An answer can also quote the closing one.
    match text.split_once("</think>") {
        Some((_, answer)) if !text.starts_with(['{', '`']) => answer.trim(),
        None if text.starts_with("<think>") => "",
        _ => text,
    }
}

/// Outside text made fit for a message: one short line with no control characters.
pub(super) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 300;
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    clip(&words.take(LONGEST).collect::<Vec<_>>().join(" "), LONGEST)
}
