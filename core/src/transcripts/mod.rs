//! Readers of agent logs. Text is masked as it is read, so nothing above this module sees a secret.

mod clients;
mod discover;
mod event;
mod family;
mod locations;
mod log;
mod read;
mod records;
mod redact;
mod repository;
mod sample;
#[cfg(test)]
mod tests;
mod trace;

use serde::{Deserialize, Serialize};

pub use discover::{Discovery, Listed, TranscriptCounts, TranscriptFilter, discover};
pub use family::{Run, read_runs};
pub use locations::TranscriptEnvironment;
pub use redact::redact;
pub use repository::RepositoryTie;

pub const DAY_MS: i64 = 86_400_000;

/// The program that wrote a transcript.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum TranscriptClient {
    Claude,
    Codex,
    Gemini,
    Pi,
    Opencode,
    #[default]
    Plain,
}

impl TranscriptClient {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Pi => "pi",
            Self::Opencode => "opencode",
            Self::Plain => "plain",
        }
    }
}

/// What the first records of a transcript say about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    pub client: TranscriptClient,
    /// The client's own id for the run.
    pub id: String,
    /// Ids of the runs that this one forks, resumes or works for.
    pub parents: Vec<String>,
    pub cwd: Option<String>,
    pub remote: Option<String>,
    /// SHA-256 of the project's path, which is all that Gemini CLI records of it.
    pub project_hash: Option<String>,
    pub started_ms: Option<i64>,
    pub automated: bool,
    /// The run is one of loadbearing's own prompts, sent through the client.
    pub own_call: bool,
}

impl Header {
    pub fn identity(&self) -> String {
        self.qualify(&self.id)
    }

    fn qualify(&self, id: &str) -> String {
        format!("{}:{id}", self.client.name())
    }

    fn link(&mut self, parent: Option<&str>) {
        if let Some(parent) = parent.filter(|id| *id != self.id && !self.parents.iter().any(|old| old == id))
        {
            self.parents.push(parent.to_owned());
        }
    }
}
