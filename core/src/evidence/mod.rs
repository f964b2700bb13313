//! What happened to instructions in real builds, and the scores that follow from it.

mod attribute;
mod learned;
mod score;
#[cfg(test)]
pub(crate) mod tests;

use serde::{Deserialize, Serialize};

use crate::host::{Files, time};
use crate::{Error, Result, store};
pub use attribute::{Artifact, Attributed, Attribution, Instruction, Moves, Unscored, UnscoredReason};
pub use learned::{Analysed, Finding, feed};
pub use score::{BuildWeight, Contribution, InstructionScore, TierBreakdown, contributions, net_at, score};

/// Open to any CI job or review tool.
pub const OUTCOMES: &str = ".loadbearing/outcomes.jsonl";
/// What `learn` found. It quotes transcripts, so it is git-ignored.
pub const LEARNED: &str = ".loadbearing/private/outcomes.jsonl";
pub const VERSION: u32 = 1;
/// How far ahead of the present an outcome may be, since clocks and time zones differ.
pub const CLOCK_SKEW_MS: i64 = 86_400_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "OutcomeSignal"))]
#[serde(rename_all = "lowercase")]
pub enum Signal {
    #[default]
    #[serde(alias = "honoured")]
    Honored,
    Violation,
    /// An agent ended without its output.
    Stall,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "OutcomeSeverity"))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Blocking,
    #[default]
    Warning,
    Info,
}

/// One line of an outcomes file. Other tools write these too, so unknown fields are allowed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "OutcomeLine", optional_fields))]
pub struct Observation {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    #[serde(deserialize_with = "text_or_number")]
    #[cfg_attr(feature = "ts", ts(type = "string"))]
    pub build: String,
    pub at: String,
    pub path: String,
    #[serde(deserialize_with = "keyword")]
    pub signal: Signal,
    /// A block's id, or an excerpt that only one block holds. Left out, the whole file is meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// SHA-256 of the block or the file as the build saw it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "keyword")]
    pub severity: Option<Severity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "optional_text_or_number")]
    #[cfg_attr(feature = "ts", ts(as = "Option<String>", optional))]
    pub step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adversarial: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external: Option<bool>,
    /// The agent passed over the rule. That is a reason to reword it, and none to retire it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// A model read it out of a transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learned: Option<bool>,
}

/// Other tools have their own habits of case and spacing.
fn keyword<'de, D: serde::Deserializer<'de>, T: serde::de::DeserializeOwned>(
    from: D,
) -> std::result::Result<T, D::Error> {
    let word = Option::<String>::deserialize(from)?.map(|word| word.trim().to_ascii_lowercase());
    serde_json::from_value(word.into()).map_err(serde::de::Error::custom)
}

/// CI systems number their builds and steps.
fn optional_text_or_number<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> std::result::Result<Option<String>, D::Error> {
    match serde_json::Value::deserialize(from)? {
        serde_json::Value::Null => Ok(None),
        serde_json::Value::String(text) => Ok(Some(text)),
        serde_json::Value::Number(number) => Ok(Some(number.to_string())),
        _ => Err(serde::de::Error::custom("a build or a step is a string or a number")),
    }
}

fn text_or_number<'de, D: serde::Deserializer<'de>>(from: D) -> std::result::Result<String, D::Error> {
    optional_text_or_number(from).map(Option::unwrap_or_default)
}

impl Observation {
    pub fn is_negative(&self) -> bool {
        self.signal != Signal::Honored
    }

    /// Its time in milliseconds, or what makes the line unusable.
    pub fn validate(&self) -> std::result::Result<i64, &'static str> {
        if self.build.trim().is_empty() || self.path.trim().is_empty() {
            return Err("`build` and `path` may not be empty");
        }
        time::parse(&self.at).ok_or("`at` is not a time such as 2026-06-26T12:00:00Z")
    }
}

/// A usable line, and where it stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub file: &'static str,
    pub line: usize,
    pub at_ms: i64,
    pub observation: Observation,
}

#[derive(Debug, Default)]
pub struct Log {
    pub records: Vec<Record>,
    pub malformed: Vec<Unscored>,
}

impl Log {
    /// Both outcome files. A bad line is listed, and costs no other.
    pub fn read(files: &dyn Files, present_ms: i64) -> Result<Self> {
        let mut log = Self::default();
        for file in [OUTCOMES, LEARNED] {
            let store::Lines { records, mut malformed } =
                store::read_shared_lines::<Observation>(files, file, VERSION)?;
            for (line, observation) in records {
                match observation.validate() {
                    // Ages are taken from the newest outcome, so this one would decay all the others.
                    Ok(at_ms) if at_ms > present_ms + CLOCK_SKEW_MS => {
                        malformed.push((
                            line,
                            format!("`at` is {}, over a day in the future", time::format(at_ms)),
                        ));
                    }
                    Ok(at_ms) => log.records.push(Record { file, line, at_ms, observation }),
                    Err(fault) => malformed.push((line, fault.to_owned())),
                }
            }
            malformed.sort();
            log.malformed.extend(malformed.into_iter().map(|(line, detail)| Unscored {
                file: file.to_owned(),
                line,
                reason: UnscoredReason::Malformed,
                detail,
            }));
        }
        Ok(log)
    }

    pub fn newest_ms(&self) -> Option<i64> {
        self.records.iter().map(|record| record.at_ms).max()
    }
}

/// Adds a line to [`OUTCOMES`]. Safe beside other processes that do the same.
pub fn append(files: &dyn Files, observation: &Observation) -> Result<()> {
    store::prepare(files, OUTCOMES)?;
    let stored = files.read(OUTCOMES)?.unwrap_or_default();
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = stored[..] {
        let message =
            format!("{OUTCOMES} is UTF-16, and a line in UTF-8 would damage it. Save it as UTF-8 first.");
        return Err(Error::input("outcomes-not-utf8", message));
    }
    // Another tool may have left its last line unfinished, and ours must not be joined to it.
    let unfinished = stored.last().is_some_and(|&last| last != b'\n');
    let line = format!("{}{}", if unfinished { "\n" } else { "" }, store::to_line(observation));
    files.append(OUTCOMES, line.as_bytes())
}
