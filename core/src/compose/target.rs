//! One consumer of one surface: its settings, and where its state is.

use serde::{Deserialize, Serialize};

use super::behavior::Behavior;
use super::retention::{Rewrite, text_hash};
use super::settings::{self, Setpoint, Settings};
use crate::corpus::{Corpus, Rendering};
use crate::document::Document;
use crate::host::{Files, path};
use crate::{Error, Result, store};

pub const PROVENANCE_VERSION: u32 = 1;

pub struct Target {
    pub surface: String,
    pub consumer: String,
    pub setpoint: Setpoint,
    pub max_bytes: Option<usize>,
    /// The file that a commit's proposal changes.
    pub output: String,
    pub corpus: Corpus,
    pub full: Rendering,
    /// The config's new text, if the caller's settings differ from it.
    pub new_config: Option<String>,
}

/// Who committed a rendition, and from which corpus.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "RenditionProvenance"))]
pub struct Provenance {
    pub version: u32,
    pub corpus_fingerprint: String,
    pub corpus_entry_count: usize,
    pub rendition_fingerprint: String,
    /// Of the output file as the commit found it. Any third text there is a hand edit.
    pub output_fingerprint: Option<String>,
    pub committed_ts: String,
    pub attestor: String,
    pub attestation_text: String,
    pub behavior: Behavior,
    /// Why the behaviour test was waived.
    pub waiver: Option<String>,
}

/// The real path of a surface or an output, which must be a file of the project's own.
pub fn project_path(files: &dyn Files, named: &str) -> Result<String> {
    if named.trim().is_empty() {
        return Err(Error::usage("no-surface", "Name an instruction file, such as AGENTS.md."));
    }
    let real = files.resolve(named)?;
    let is_state = real.split('/').next().is_some_and(|first| first.eq_ignore_ascii_case(store::DIR));
    if !path::is_inside(named) || !store::is_ordinary_path(&real) || is_state {
        let message = format!(
            "{named} is outside the project, or belongs to git or loadbearing. Name one of the project's files."
        );
        return Err(Error::input("path-outside-project", message));
    }
    Ok(real)
}

impl Target {
    pub fn open(files: &dyn Files, surface: &str, consumer: &str) -> Result<Self> {
        Self::with_settings(files, surface, consumer, Settings::default())
    }

    /// `given` takes the place of what the config declares.
    pub fn with_settings(files: &dyn Files, surface: &str, consumer: &str, given: Settings) -> Result<Self> {
        if consumer.is_empty()
            || !consumer.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        {
            let message = format!(
                "{consumer:?} cannot name a consumer. Use lower-case letters, digits and hyphens, as in --consumer claude."
            );
            return Err(Error::input("bad-consumer", message));
        }
        let surface = project_path(files, surface)?;
        let corpus = Corpus::require(files, &surface)?;
        let declared = settings::declared(files, &surface)?.remove(consumer).unwrap_or_default();
        let settings = given.or(declared.clone());
        let setpoint = settings.setpoint.ok_or_else(|| {
            let message = format!(
                "{surface} has no setpoint for {consumer}. Declare one by running compose with --setpoint lite, medium or heavy."
            );
            Error::input("undeclared-setpoint", message)
        })?;
        Ok(Self {
            output: project_path(files, settings.output.as_deref().unwrap_or(&surface))?,
            new_config: (settings != declared)
                .then(|| settings::declare(files, &surface, consumer, &settings))
                .transpose()?,
            max_bytes: settings.max_bytes,
            consumer: consumer.to_owned(),
            full: corpus.full()?,
            surface,
            setpoint,
            corpus,
        })
    }

    fn state(&self, suffix: &str) -> String {
        format!("{}/renditions/{}/{}{suffix}", store::DIR, self.surface, self.consumer)
    }

    pub fn candidate_path(&self) -> String {
        self.state(".candidate.md")
    }

    /// The map that marking saves, and that a commit uses unless it is given another.
    pub fn candidate_map_path(&self) -> String {
        self.state(".candidate.retention.json")
    }

    pub fn rendition_path(&self) -> String {
        self.state(".md")
    }

    pub fn provenance_path(&self) -> String {
        self.state(".corpus.json")
    }

    pub fn map_path(&self) -> String {
        self.state(".retention.json")
    }

    pub fn tests_path(&self) -> String {
        self.state(".tests.jsonl")
    }

    pub fn provenance(&self, files: &dyn Files) -> Result<Option<Provenance>> {
        store::read_json(files, &self.provenance_path(), PROVENANCE_VERSION)
    }

    /// The staged candidate, against the text that it would replace.
    pub fn rewrite(&self, files: &dyn Files) -> Result<Rewrite> {
        let candidate = read_if_present(files, &self.candidate_path())?;
        let new = candidate.filter(|candidate| !candidate.text().trim().is_empty()).ok_or_else(|| {
            let message = format!(
                "No candidate of {} is staged for {}. Run `loadbearing compose` first.",
                self.surface, self.consumer
            );
            Error::input("no-candidate", message)
        })?;
        self.against(files, new)
    }

    pub fn against(&self, files: &dyn Files, new: Document) -> Result<Rewrite> {
        Ok(Rewrite {
            old: self.old(files)?,
            new,
            target: Some((self.surface.clone(), self.consumer.clone())),
        })
    }

    /// The committed rendition; the output file if there is none or it has hand edits; failing
    /// both, the full rendering.
    pub fn old(&self, files: &dyn Files) -> Result<Document> {
        let found_at_commit = self.provenance(files)?.and_then(|provenance| provenance.output_fingerprint);
        Ok(match (read_if_present(files, &self.rendition_path())?, read_if_present(files, &self.output)?) {
            (Some(rendition), Some(output)) if found_at_commit == Some(text_hash(&output)) => rendition,
            (_, Some(output)) => output,
            (Some(rendition), None) => rendition,
            (None, None) => self.full.document.clone(),
        })
    }
}

pub fn read_if_present(files: &dyn Files, path: &str) -> Result<Option<Document>> {
    files.stat(path)?.map(|_| store::read_document(files, path)).transpose()
}
