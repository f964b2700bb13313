//! A report read back from its JSON, its HTML or a link, with what verification found.

use serde_json::Value;

use super::html::{DATA_END, DATA_START};
use super::{Report, VERSION, link, seal};
use crate::document::text::count;
use crate::document::{Document, decode_text, sha256};
use crate::harness::rules;
use crate::host::Files;
use crate::{Error, Result, store};

pub struct Opened {
    pub report: Report,
    /// Each part that was changed and each conclusion that does not follow. Empty if it verifies.
    pub faults: Vec<String>,
    /// As it was read. Passing this on, and never a new seal, keeps a fault visible to the next reader.
    pub json: String,
}

impl Opened {
    pub fn from_link(link: &str) -> Result<Self> {
        Self::from_json(&link::decode(link)?, "The link")
    }

    /// Reads any of a report's three files. The Markdown needs its JSON twin beside it.
    pub fn from_file(files: &dyn Files, path: &str) -> Result<Self> {
        let bytes = store::read_bytes(files, path)?;
        let text = decode_text(&bytes).map_err(|error| error.in_file(path))?.replace("\r\n", "\n");
        let (mut opened, intact) = match (text.rsplit_once(DATA_START), path.strip_suffix(".md")) {
            (_, Some(stem)) => {
                let twin = format!("{stem}.json");
                let message = format!(
                    "The data of {path} is in {twin}, which is missing. Verify the report's JSON or HTML file."
                );
                let opened = Self::from_json(
                    &files.read(&twin)?.ok_or_else(|| Error::input("not-a-report", message))?,
                    &twin,
                )?;
                let intact = opened.report.seals.get(seal::MARKDOWN)
                    == Some(&seal::short_hash(&(text.trim_end().to_owned() + "\n")));
                (opened, intact)
            }
            (Some((page, data)), _) if text.starts_with('<') => {
                let (hash, rest) = data.split_once(' ').unwrap_or_default();
                let (packed, end) = rest.split_at(rest.find('<').unwrap_or(rest.len()));
                let damaged = |_| {
                    Error::input(
                        "not-a-report",
                        format!("The data in {path} is damaged. Ask for the file again."),
                    )
                };
                let intact = hash == sha256(page) && end.trim_end() == DATA_END.trim_end();
                (Self::from_json(&link::decode(packed).map_err(damaged)?, path)?, intact)
            }
            _ => (Self::from_json(&bytes, path)?, true),
        };
        if !intact {
            opened.faults.push(format!("Changed since the run: the text of {path}."));
        }
        Ok(opened)
    }

    fn from_json(bytes: &[u8], name: &str) -> Result<Self> {
        let value = innermost(store::parse_json(bytes, name, VERSION)?);
        if value.get("rules_version").is_none() {
            let message =
                format!("{name} is not a loadbearing report. Name a report's .json, .html or .md file.");
            return Err(Error::input("not-a-report", message));
        }
        let json = value.to_string();
        let report: Report = store::parse_json(json.as_bytes(), name, VERSION)?;
        if report.rules_version > rules::VERSION {
            let message = format!(
                "{name} was judged by rules of version {}, which this release lacks. Upgrade loadbearing.",
                report.rules_version
            );
            return Err(Error::input("newer-format", message));
        }
        let mut faults = broken_seals(&report, value);
        faults.extend(report.inconsistencies());
        Ok(Self { report, faults, json })
    }

    /// With a warning at the top if it does not verify.
    pub fn html(&self) -> String {
        self.report.html_with(&self.faults, &self.json)
    }

    /// Which of the report's documents this is, whatever its encoding and line endings.
    pub fn side_of(&self, document: &Document) -> Option<&'static str> {
        let sides =
            [("candidate", self.report.candidate.as_ref()), ("original", Some(&self.report.original))];
        let text = document.text().replace("\r\n", "\n");
        sides
            .into_iter()
            .find(|(_, side)| side.is_some_and(|side| side.text.replace("\r\n", "\n") == text))
            .map(|(name, _)| name)
    }

    /// What someone who is given the link or the file can read.
    pub fn contents(&self) -> String {
        let report = &self.report;
        let versions = if report.candidate.is_some() { "both versions of" } else { "all of" };
        let imports = if report.original.loaded.is_some() || !report.original.on_demand.is_empty() {
            " with the files it loads"
        } else {
            ""
        };
        let replies = if report.executed { "your agent's output and diffs" } else { "the model's replies" };
        format!(
            "It contains {versions} {}{imports}, the {}, {replies}, and the names of the models. It holds no key or \
            endpoint from your settings. Anyone who has it can read all of this.",
            report.original.path,
            count(report.transfer_set.cases.len(), "case"),
        )
    }
}

/// The report inside what `--json` printed, or the value itself.
fn innermost(mut value: Value) -> Value {
    while let Some(inner) = value.get_mut("report").filter(|inner| inner.is_object()).map(Value::take) {
        value = inner;
    }
    value
}

fn broken_seals(report: &Report, value: Value) -> Vec<String> {
    if report.seals.is_empty() {
        return vec!["The report's seals were removed, so a change to it could go unseen.".to_owned()];
    }
    let found = seal::seals(value);
    let changed = found.iter().filter(|(pointer, seal)| report.seals.get(*pointer) != Some(&seal.hash));
    let mut faults: Vec<String> =
        changed.map(|(_, seal)| format!("Changed since the run: {}.", seal.name)).collect();
    let gone =
        report.seals.keys().filter(|pointer| *pointer != seal::MARKDOWN && !found.contains_key(*pointer));
    faults.extend(gone.map(|pointer| format!("Removed since the run: {pointer}.")));
    faults
}
