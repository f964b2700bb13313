//! Valid replies, kept so that no question is paid for twice.
//!
//! Each reply is a file of its own, written whole. So two runs need no lock, a lookup reads one
//! small file, and a damaged file costs one call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Role;
use crate::host::Files;
use crate::{Error, Result, store};

const FOLDER: &str = ".loadbearing/journal";
pub(super) const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub version: u32,
    /// The hash of role, prompt, arm and sample.
    pub prompt: String,
    pub role: Role,
    /// The version that the endpoint named, or else the name it was asked for.
    pub model: String,
    pub input_tokens: usize,
    pub output_tokens: usize,
    pub counted_by_endpoint: bool,
    /// A JSON object.
    pub reply: Value,
}

pub(super) fn read(files: &dyn Files, key: &str) -> Result<Option<Entry>> {
    let path = format!("{FOLDER}/{key}.json");
    let Ok(Some(bytes)) = files.read(&path) else { return Ok(None) };
    let text = String::from_utf8(bytes).unwrap_or_default();
    check_version(&text, &path)?;
    Ok(serde_json::from_str(&text).ok())
}

pub(super) fn write(files: &dyn Files, key: &str, entry: &Entry) -> Result<()> {
    store::write(files, &format!("{FOLDER}/{key}.json"), entry.line().as_bytes())
}

impl Entry {
    fn line(&self) -> String {
        store::to_line(self)
    }
}

/// The replies of one run, by prompt alone: a line that names the models, then one line a reply.
#[derive(Default)]
pub(super) struct Recording {
    pub models: BTreeMap<Role, String>,
    pub entries: BTreeMap<String, Entry>,
}

impl Recording {
    pub fn parse(text: &str) -> Result<Self> {
        let damaged = || Error::input("bad-recording", "The recording is damaged. Record it again.");
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        let header = lines.next().ok_or_else(damaged)?;
        check_version(header, "The recording")?;
        let header: Value = serde_json::from_str(header).map_err(|_| damaged())?;
        let model = |role: Role| Some((role, header["models"][role.as_str()].as_str()?.to_owned()));
        let mut recording =
            Self { models: Role::ALL.into_iter().filter_map(model).collect(), ..Self::default() };
        for line in lines {
            let entry: Entry = serde_json::from_str(line).map_err(|_| damaged())?;
            recording.entries.insert(entry.prompt.clone(), entry);
        }
        Ok(recording)
    }

    pub fn text(&self) -> String {
        let header = format!("{}\n", json!({ "version": VERSION, "models": self.models }));
        self.entries.values().fold(header, |text, entry| text + &entry.line())
    }
}

fn check_version(json: &str, what: &str) -> Result<()> {
    match serde_json::from_str::<Value>(json).ok().and_then(|value| value["version"].as_u64()) {
        Some(version) if version > u64::from(VERSION) => Err(Error::input(
            "newer-format",
            format!("{what} has version {version}, and this release reads {VERSION}. Upgrade loadbearing."),
        )),
        _ => Ok(()),
    }
}
