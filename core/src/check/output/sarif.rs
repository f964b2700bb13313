//! SARIF 2.1.0.

use serde_json::{Value, json};

use super::{Diagnostic, Emphasis, Level, diagnostics};
use crate::check::{CheckedFile, explain};
use crate::host::path;

/// `unreadable` holds a message for each file that could not be checked.
pub fn render(files: &[CheckedFile], unreadable: &[&str], emphasis: &Emphasis) -> String {
    let rules: Vec<Value> = explain::all()
        .map(|page| {
            json!({
                "id": page.code,
                "shortDescription": { "text": page.summary },
                "help": { "text": page.body, "markdown": page.body },
            })
        })
        .collect();
    let results: Vec<Value> = files
        .iter()
        .flat_map(|file| diagnostics(file, emphasis).into_iter().map(|found| result(&file.path, found)))
        .collect();
    let failures: Vec<Value> = unreadable
        .iter()
        .map(|message| json!({ "level": "error", "message": { "text": message } }))
        .collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "loadbearing", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": unreadable.is_empty(), "toolExecutionNotifications": failures }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    format!("{log:#}")
}

fn result(file: &str, found: Diagnostic) -> Value {
    let level = match found.level {
        Level::Note => "note",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    let region = found.finding.map_or(json!({ "startLine": found.line }), |at| {
        json!({ "startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column })
    });
    json!({
        "ruleId": found.code,
        "level": level,
        "message": { "text": found.message },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(file) }, "region": region } }],
    })
}

fn uri(file: &str) -> String {
    let is_absolute = path::is_absolute(file);
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() || byte == b':' && is_absolute => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = file.trim_start_matches('/').bytes().map(encode).collect();
    if is_absolute { format!("file:///{encoded}") } else { encoded }
}
