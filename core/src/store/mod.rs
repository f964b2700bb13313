//! Versioned files under `.loadbearing/`, and reading the user's documents.

mod transaction;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::document::{self, Document};
use crate::host::{Files, path};
use crate::{Error, Result};
pub use transaction::{Transaction, is_ordinary_path, recover};

pub const DIR: &str = ".loadbearing";

/// `private/` is for anything drawn from transcripts. Proposals quote them too.
const GITIGNORE: &str = "/journal/\n/private/\n/proposals/\n/backups/\n/pending.json\n*.lock\n";

pub fn read_bytes(files: &dyn Files, path: &str) -> Result<Vec<u8>> {
    let missing = || Error::input("file-missing", format!("{path} does not exist. Check the path."));
    if files.stat(path)?.ok_or_else(missing)?.is_dir {
        return Err(Error::input("not-a-file", format!("{path} is a folder. Name a file in it.")));
    }
    files.read(path)?.ok_or_else(missing)
}

pub fn read_document(files: &dyn Files, path: &str) -> Result<Document> {
    let size = files.stat(path)?.map_or(0, |stat| stat.bytes);
    document::check_size(size).map_err(|error| error.in_file(path))?;
    Document::decode(&read_bytes(files, path)?).map_err(|error| error.in_file(path))
}

/// Reads JSON whose `version` is at most `version`. `None` if there is no such file.
pub fn read_json<T: DeserializeOwned>(files: &dyn Files, path: &str, version: u32) -> Result<Option<T>> {
    files.read(path)?.map(|bytes| parse_json(&bytes, path, version)).transpose()
}

/// As [`read_json`], in whichever encoding an editor saved it. `name` is for messages.
pub fn parse_json<T: DeserializeOwned>(bytes: &[u8], name: &str, version: u32) -> Result<T> {
    let text = document::decode_text(bytes).map_err(|error| error.in_file(name))?;
    if let Some(newer) = newer_version(&text, version) {
        return Err(newer_format(name, newer, version));
    }
    serde_json::from_str(&text).map_err(|fault| {
        Error::input(
            "bad-json",
            format!("{name} is not valid: {fault}. Correct it, or restore an earlier copy."),
        )
    })
}

fn newer_version(json: &str, supported: u32) -> Option<u64> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let Versioned { version } = serde_json::from_str(json).ok()?;
    (version > u64::from(supported)).then_some(version)
}

fn newer_format(name: &str, version: u64, supported: u32) -> Error {
    let message = format!(
        "{name} has format version {version}, and this release reads up to {supported}. Upgrade loadbearing."
    );
    Error::input("newer-format", message)
}

/// Indented, with a final newline, so that it diffs well.
pub fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut json = serde_json::to_string_pretty(value).expect("stored values have string keys");
    json.push('\n');
    json.into_bytes()
}

/// `value` has a `version` field.
pub fn write_json(files: &dyn Files, path: &str, value: &impl Serialize) -> Result<()> {
    write(files, path, &to_json(value))
}

pub fn write(files: &dyn Files, path: &str, bytes: &[u8]) -> Result<()> {
    prepare(files, path)?;
    files.write(path, bytes)
}

/// One record as a line of JSON.
pub fn to_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values have string keys") + "\n"
}

/// Appends one record. Safe beside other processes that append to the same file.
pub fn append_line(files: &dyn Files, path: &str, value: &impl Serialize) -> Result<()> {
    prepare(files, path)?;
    files.append(path, to_line(value).as_bytes())
}

pub struct Lines<T> {
    /// With their line numbers.
    pub records: Vec<(usize, T)>,
    /// The number and fault of each line that could not be read.
    pub malformed: Vec<(usize, String)>,
}

/// Reads JSON Lines; a missing file has none. A line with a newer `version` is an error.
pub fn read_lines<T: DeserializeOwned>(files: &dyn Files, path: &str, version: u32) -> Result<Lines<T>> {
    parse_lines(files, path, version, |newer| Err(newer_format(path, newer, version)))
}

/// As [`read_lines`], for a file that other tools write too. A newer line is listed as malformed.
pub fn read_shared_lines<T: DeserializeOwned>(
    files: &dyn Files,
    path: &str,
    version: u32,
) -> Result<Lines<T>> {
    parse_lines(files, path, version, |newer| {
        Ok(format!("format version {newer} needs a newer release of loadbearing"))
    })
}

fn parse_lines<T: DeserializeOwned>(
    files: &dyn Files,
    path: &str,
    version: u32,
    newer_fault: impl Fn(u64) -> Result<String>,
) -> Result<Lines<T>> {
    let bytes = files.read(path)?.unwrap_or_default();
    // A torn write can split a character, which must not make the whole file read as another encoding.
    let text = match bytes.as_slice() {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            document::decode_text(&bytes).map_err(|error| error.in_file(path))?.into()
        }
        _ => String::from_utf8_lossy(&bytes),
    };
    let mut lines = Lines { records: Vec::new(), malformed: Vec::new() };
    let text = text.trim_start_matches('\u{feff}');
    if is_one_document(text) {
        let fault = "the file is one JSON document, where one object on each line is expected";
        lines.malformed.push((1, fault.to_owned()));
        return Ok(lines);
    }
    for (line, number) in text.lines().zip(1..) {
        if line.trim().is_empty() {
            continue;
        }
        if let Some(newer) = newer_version(line, version) {
            lines.malformed.push((number, newer_fault(newer)?));
            continue;
        }
        match parse_line(line) {
            Ok(record) => lines.records.push((number, record)),
            Err(fault) => lines.malformed.push((number, fault)),
        }
    }
    Ok(lines)
}

/// An array, or an indented object such as `jq` prints.
fn is_one_document(text: &str) -> bool {
    let first = text.trim_start().lines().next().unwrap_or_default().trim_end();
    (first == "{" || first.starts_with('[')) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn parse_line<T: DeserializeOwned>(line: &str) -> std::result::Result<T, String> {
    // Serde would read an array as the record's fields in order.
    if !line.trim_start().starts_with('{') {
        return Err("it is not a JSON object".to_owned());
    }
    // Serde sees one line, so its own line number is always 1.
    serde_json::from_str(line).map_err(|fault| fault.to_string().replace(" at line 1 column ", " at column "))
}

/// Call before writing state. A cloned repository can hold symlinks, and none may redirect state
/// onto another file.
pub fn prepare(files: &dyn Files, path: &str) -> Result<()> {
    let path = path::normalise(path);
    if !path.starts_with(&format!("{DIR}/")) {
        return Ok(());
    }
    let ignore = format!("{DIR}/.gitignore");
    for path in [&path, &ignore] {
        if files.resolve(path)? != *path {
            let message = format!(
                "{path} leads through a symlink, and state is never written through one. Remove the link."
            );
            return Err(Error::storage("linked-state", message));
        }
    }
    if files.stat(&ignore)?.is_none() {
        files.write(&ignore, GITIGNORE.as_bytes())?;
    }
    Ok(())
}

/// A document's path as a relative path for state that belongs to it. Distinct paths stay distinct.
pub fn key(document_path: &str) -> String {
    let normal = path::normalise(document_path);
    if path::is_inside(&normal) {
        return normal;
    }
    format!("outside-{}/{}", &document::sha256(&normal)[..8], path::file_name(&normal))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::host;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Row {
        version: u32,
    }

    #[test]
    fn a_newer_format_is_refused_and_a_bom_is_not() {
        let host = host(&[("new.json", r#"{"version": 2}"#), ("bom.json", "\u{feff}{\"version\": 1}")]);
        assert_eq!(read_json::<Row>(&*host.files, "new.json", 1).unwrap_err().code, "newer-format");
        assert_eq!(read_json(&*host.files, "bom.json", 1).unwrap(), Some(Row { version: 1 }));
    }

    #[test]
    fn a_bad_line_loses_no_other() {
        let host = host(&[("a.jsonl", "{\"version\":1}\r\n{\"vers\n\n{\"version\":1}")]);
        let lines = read_lines::<Row>(&*host.files, "a.jsonl", 1).unwrap();
        assert_eq!((lines.records.len(), lines.malformed[0].0), (2, 2));
    }

    #[test]
    fn a_fault_names_its_own_line_and_cause() {
        let faults =
            |text| read_lines::<Row>(&*host(&[("a.jsonl", text)]).files, "a.jsonl", 1).unwrap().malformed;
        assert_eq!(
            faults("{\"version\":1}\n[1]\n{}"),
            [(2, "it is not a JSON object".into()), (3, "missing field `version` at column 2".into())]
        );
        for document in ["[\n{\"version\":1}\n]", "{\n  \"version\": 1\n}\n"] {
            assert!(matches!(&faults(document)[..], [(1, fault)] if fault.contains("one JSON document")));
        }
    }

    #[test]
    fn state_comes_with_its_gitignore() {
        let host = host(&[]);
        write_json(&*host.files, ".loadbearing/a.json", &Row { version: 1 }).unwrap();
        assert_eq!(host.files.read(".loadbearing/.gitignore").unwrap().unwrap(), GITIGNORE.as_bytes());
    }
}
