//! A hash for each part of a report, so that a changed byte is caught and its part named.
//!
//! Seals are taken over the JSON itself, not over our types, so they outlive changes to those.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use super::Report;
use crate::document::sha256;

/// The seal of the Markdown twin, which cannot carry the data itself.
pub(super) const MARKDOWN: &str = "markdown";

/// JSON pointers, innermost first, with `*` for each index. Each part is hashed without those before it.
const PARTS: [(&str, &str); 21] = [
    ("/original", "the original document"),
    ("/candidate", "the candidate document"),
    ("/transfer_set/cases/*", "the text"),
    ("/baseline/cases/*/self_report", "the original's reply"),
    ("/baseline/cases/*/disciplines_enforced", "the list of disciplines"),
    ("/baseline/cases/*", "the controls"),
    ("/trial/cases/*/attempts/*/run", "the candidate's reply"),
    ("/trial/cases/*/attempts/*/judgement", "the judge's reply"),
    ("/trial/cases/*", "the verdict"),
    ("/confirmation/cases/*/attempts", "a reply in the confirmation"),
    ("/confirmation/cases/*", "the confirmation's verdict"),
    ("/map/probes/*", "a reply with blocks removed"),
    ("/map", "the labels of the map"),
    ("/comparison", "the list of changes"),
    ("/verdict", "the verdict of the run"),
    ("/edits", "the list of edits"),
    ("/rounds", "the round log"),
    ("/budget", "the account of calls and tokens"),
    ("/coverage", "the coverage"),
    ("/models", "the names of the models"),
    ("", "the header, sizes or notes"),
];

pub(super) struct Seal {
    pub hash: String,
    /// The part, as a reader would name it.
    pub name: String,
}

/// By JSON pointer.
pub(super) fn seals(mut report: Value) -> BTreeMap<String, Seal> {
    report.as_object_mut().map(|fields| fields.remove("seals"));
    let mut seals = BTreeMap::new();
    for (pattern, name) in PARTS {
        for (pointer, case) in expand(&report, pattern) {
            let Some(part) = report.pointer_mut(&pointer).map(Value::take) else { continue };
            let mut text = String::new();
            canonical(&part, &mut text);
            let name = case.map_or(name.to_owned(), |case| format!("{name} for case {case}"));
            seals.insert(pointer, Seal { hash: short_hash(&text), name });
        }
    }
    seals
}

pub(super) fn short_hash(text: &str) -> String {
    sha256(text)[..16].to_owned()
}

/// Each pointer that fits the pattern, with the id of the case it lies in.
fn expand(report: &Value, pattern: &str) -> Vec<(String, Option<String>)> {
    let Some((list, rest)) = pattern.split_once("/*") else { return vec![(pattern.to_owned(), None)] };
    let mut found = Vec::new();
    for (index, item) in report.pointer(list).and_then(Value::as_array).into_iter().flatten().enumerate() {
        let case = item.get("case_id").or(item.get("id")).and_then(Value::as_str).map(str::to_owned);
        let below = expand(item, rest).into_iter();
        found.extend(below.map(|(pointer, _)| (format!("{list}/{index}{pointer}"), case.clone())));
    }
    found
}

/// One spelling for equal values, whichever tool has rewritten the file: keys sorted, and 1.0 as 1.
fn canonical(value: &Value, text: &mut String) {
    match value {
        Value::Object(fields) => {
            text.push('{');
            for (name, value) in fields.iter().collect::<BTreeMap<_, _>>() {
                let _ = write!(text, "{}:", Value::from(name.as_str()));
                canonical(value, text);
            }
            text.push('}');
        }
        Value::Array(items) => {
            text.push('[');
            items.iter().for_each(|item| canonical(item, text));
            text.push(']');
        }
        Value::Number(number) => *text += &number.as_f64().unwrap_or_default().to_string(),
        other => *text += &other.to_string(),
    }
    text.push(',');
}

impl Report {
    /// The finished report. Any later change to it fails `verify`.
    pub fn sealed(mut self) -> Self {
        let value = serde_json::from_str(&self.json()).expect("it was just written");
        self.seals = seals(value).into_iter().map(|(pointer, seal)| (pointer, seal.hash)).collect();
        self.seals.insert(MARKDOWN.to_owned(), short_hash(&self.markdown()));
        self
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("reports have string keys") + "\n"
    }
}
