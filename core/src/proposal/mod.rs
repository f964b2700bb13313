//! A change to instruction files that waits for a person: storing, reviewing, applying, undoing.
//!
//! A workflow fills a [`Draft`] and saves it. Only [`apply`] and [`undo`] touch the user's files.

mod apply;
mod conditions;
mod decisions;
mod deliver;
mod draft;
mod lineage;
mod paths;
mod plan;
mod stored;
#[cfg(test)]
mod tests;
mod view;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::document::Document;
pub use apply::{Applied, AppliedFile, Consent, applied, applied_record, apply, undo};
pub use conditions::{Condition, is_protective};
pub use decisions::{Choice, Decision, Decisions, Rejection, Selection, rejections};
pub use deliver::deliver;
pub use draft::{Draft, Gate, Passed};
pub use lineage::BlockMove;
pub(crate) use paths::{is_instruction_file, writable};
pub use plan::{ARCHIVE, FileChange};
pub use stored::{attachment, folder, list, load};
pub use view::{FileView, ItemView, ProposalStatus, ProposalSummary, ProposalView};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Proposal {
    pub version: u32,
    pub id: String,
    /// The command that made it, such as `distill`.
    pub workflow: String,
    pub title: String,
    pub created_at: String,
    /// The hash of everything but the id and the times. Equal inputs give equal fingerprints.
    pub fingerprint: String,
    pub evidence: ProposalEvidence,
    /// The text of each existing file that an item edits or archives, by path.
    pub bases: BTreeMap<String, String>,
    pub items: Vec<Item>,
    pub conditions: Vec<Condition>,
    /// Names of files in the proposal's folder.
    pub attachments: Vec<String>,
}

/// What a gate found for the items labelled [`ItemLabel::Tested`], taken together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum ProposalEvidence {
    /// No behaviour was lost on the confirmed cases.
    Equivalence {
        cases: usize,
        model: String,
        rigor: String,
    },
    /// Held-out cases passed, before and after.
    Holdout {
        baseline: usize,
        candidate: usize,
        total: usize,
    },
    /// Every condition of the old text is kept or ruled on. `behavior` is the A/B result, or `unmeasured`.
    Retention {
        attestor: String,
        behavior: String,
    },
    None,
}

impl ProposalEvidence {
    pub fn is_gated(&self) -> bool {
        *self != Self::None
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Equivalence { cases, model, rigor } => {
                format!("equivalence: no loss on {cases} cases with {model}, at {rigor} rigor")
            }
            Self::Holdout { baseline, candidate, total } => {
                format!("holdout: {candidate} of {total} cases pass, up from {baseline}")
            }
            Self::Retention { attestor, behavior } => {
                format!("retention: attested by {attestor}; behaviour {behavior}")
            }
            Self::None => "none: no gate has run, so judge each edit yourself".to_owned(),
        }
    }
}

/// One edit as a person sees it. Its changes are applied together or not at all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ProposalItem"))]
pub struct Item {
    /// What `--accept` and `--reject` name. Left empty, it becomes `e1`, `e2` and so on.
    pub id: String,
    /// The workflow's word for it, such as `tighten` or `retire`.
    pub kind: String,
    pub title: String,
    pub reason: String,
    pub quotes: Vec<ItemQuote>,
    pub label: ItemLabel,
    /// May be empty: applying then only records the item.
    pub changes: Vec<Change>,
    /// The change in estimated tokens of the files that exist already. Saving measures it.
    pub tokens: i32,
    /// What the workflow wants back from a rejection or an applied record, such as a block id.
    pub facts: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ItemLabel {
    /// Part of the candidate that passed the gate.
    Tested,
    /// Applied only if a person accepts it.
    #[default]
    Untested,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ItemQuote {
    pub text: String,
    /// Where it was said, such as a transcript or a case.
    pub source: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ProposalChange"))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Change {
    /// Replaces bytes `start..end` of the base's text.
    Edit { path: String, start: usize, end: usize, text: String },
    /// A file that must not exist yet.
    Create { path: String, text: String },
    /// Adds to whatever the file holds at apply, and creates it if need be.
    Append { path: String, text: String },
    /// Moves a base, with its edits, to the same path under [`ARCHIVE`].
    Archive { path: String },
}

impl Change {
    /// The edits that turn a base into `text`. Lines that stay keep their own endings.
    pub fn between(path: &str, base: &Document, text: &str) -> Vec<Self> {
        let edit = |edit: crate::document::Edit| Self::edit(path, edit);
        crate::diff::line_edits(base.text(), text).into_iter().map(edit).collect()
    }

    pub fn edit(path: &str, edit: crate::document::Edit) -> Self {
        Self::Edit { path: path.to_owned(), start: edit.span.start, end: edit.span.end, text: edit.text }
    }

    pub fn path(&self) -> &str {
        match self {
            Self::Edit { path, .. }
            | Self::Create { path, .. }
            | Self::Append { path, .. }
            | Self::Archive { path } => path,
        }
    }
}
