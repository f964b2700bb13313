//! Where clients keep transcripts, and which files there are transcripts.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::TranscriptClient;
use crate::Error;
use crate::host::{Files, path};

const MAX_DEPTH: usize = 12;

/// The folders of this machine. All are absolute; what is left out is not searched.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct TranscriptEnvironment {
    /// The project's root.
    pub project: Option<String>,
    pub home: Option<String>,
    pub claude_config_dir: Option<String>,
    pub codex_home: Option<String>,
    pub gemini_cli_home: Option<String>,
    pub pi_coding_agent_dir: Option<String>,
    pub xdg_data_home: Option<String>,
}

impl TranscriptEnvironment {
    /// The client's own folder: where its variable points, or its place in the home folder.
    pub fn client_home(&self, client: TranscriptClient) -> Option<String> {
        let (variable, in_home, below) = match client {
            TranscriptClient::Claude => (&self.claude_config_dir, ".claude", ""),
            TranscriptClient::Codex => (&self.codex_home, ".codex", ""),
            TranscriptClient::Gemini => (&self.gemini_cli_home, "", ".gemini"),
            TranscriptClient::Pi => (&self.pi_coding_agent_dir, ".pi/agent", ""),
            TranscriptClient::Opencode => (&self.xdg_data_home, ".local/share", "opencode"),
            TranscriptClient::Plain => return None,
        };
        let base = variable.clone().or_else(|| Some(path::join(self.home.as_ref()?, in_home)))?;
        Some(path::join(&base, below))
    }

    /// The folders to walk for one client, the preferred copy of a run first.
    pub(super) fn folders(&self, files: &dyn Files, client: TranscriptClient) -> Vec<String> {
        let Some(home) = self.client_home(client) else { return Vec::new() };
        let below = |name: &str| path::join(&home, name);
        let names = |folder: &str| files.list(folder).unwrap_or_default().into_iter().map(|entry| entry.name);
        match client {
            TranscriptClient::Claude => {
                let other = self.home.iter().filter(|_| self.claude_config_dir.is_none());
                let other = other.map(|home| path::join(home, ".config/claude/projects"));
                std::iter::once(below("projects")).chain(other).collect()
            }
            TranscriptClient::Codex => vec![below("sessions"), below("archived_sessions")],
            TranscriptClient::Gemini => {
                names(&below("tmp")).map(|name| below(&format!("tmp/{name}/chats"))).collect()
            }
            TranscriptClient::Pi => vec![below("sessions")],
            _ => names(&home).filter(|name| is_database(name)).map(|name| below(&name)).collect(),
        }
    }
}

/// An opencode database. The command line presents one as a folder of runs.
pub fn is_database(name: &str) -> bool {
    name.starts_with("opencode") && name.ends_with(".db")
}

/// Collects transcript files below folders, each once however many links lead to it.
#[derive(Default)]
pub struct Walk {
    pub found: Vec<String>,
    pub faults: Vec<Error>,
    visited: BTreeSet<String>,
}

impl Walk {
    pub fn folder(&mut self, files: &dyn Files, folder: &str, extensions: &[&str], depth: usize) {
        let real = files.resolve(folder).unwrap_or_else(|_| folder.to_owned());
        if depth > MAX_DEPTH || !self.visited.insert(real) {
            return;
        }
        let entries = match files.list(folder) {
            Ok(entries) => entries,
            Err(fault) => return self.faults.push(fault),
        };
        for entry in entries {
            let (name, file) = (entry.name.to_lowercase(), path::join(folder, &entry.name));
            if entry.is_dir || is_database(&name) {
                if !matches!(name.as_str(), ".git" | ".loadbearing" | "node_modules") {
                    self.folder(files, &file, extensions, depth + 1);
                }
            } else if extensions.iter().any(|extension| name.ends_with(extension)) {
                self.found.push(file);
            }
        }
    }
}

/// Gemini CLI stores no working folder in a transcript, but names it beside the `chats` folder.
pub fn gemini_project(files: &dyn Files, file: &str) -> Option<String> {
    let (folder, _) = file.rsplit_once("/chats/")?;
    let read = |file: String| String::from_utf8(files.read(&file).ok()??).ok();
    if let Some(root) = read(path::join(folder, ".project_root")) {
        return Some(root.trim().to_owned());
    }
    let registry: Value = serde_json::from_str(&read(path::join(folder, "../../projects.json"))?).ok()?;
    let mut projects = registry["projects"].as_object()?.iter();
    projects.find(|(_, name)| *name == path::file_name(folder)).map(|(root, _)| root.clone())
}
