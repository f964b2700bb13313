//! A proposal as a reviewer sees it, in a terminal or on the page.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::{Choice, Decision, Decisions, FileChange, Item, ItemLabel, Proposal, applied_record, stored};
use crate::Result;
use crate::diff::{self, DiffPiece};
use crate::document::Document;
use crate::host::Host;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ProposalStatus {
    Open,
    /// A file has changed since, so it can no longer be applied.
    Stale,
    /// Every item is rejected.
    Rejected,
    Applied,
    /// Taken back, and can be applied again.
    Undone,
}

impl ProposalStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Stale => "stale",
            Self::Rejected => "rejected",
            Self::Applied => "applied",
            Self::Undone => "undone",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ProposalSummary {
    pub id: String,
    pub workflow: String,
    pub title: String,
    pub created_at: String,
    pub status: ProposalStatus,
    pub gated: bool,
    /// The evidence, in a sentence.
    pub evidence: String,
    pub edits: usize,
    pub paths: Vec<String>,
}

impl ProposalSummary {
    pub fn of(host: &Host, proposal: &Proposal, decisions: &Decisions) -> Result<Self> {
        let changes = proposal.items.iter().flat_map(|item| &item.changes);
        let mut paths: Vec<String> = changes.map(|change| change.path().to_owned()).collect();
        paths.sort();
        paths.dedup();
        Ok(Self {
            id: proposal.id.clone(),
            workflow: proposal.workflow.clone(),
            title: proposal.title.clone(),
            created_at: proposal.created_at.clone(),
            status: status(host, proposal, decisions)?,
            gated: proposal.evidence.is_gated(),
            evidence: proposal.evidence.describe(),
            edits: proposal.items.len(),
            paths,
        })
    }
}

fn status(host: &Host, proposal: &Proposal, decisions: &Decisions) -> Result<ProposalStatus> {
    let record = applied_record(host, &proposal.id)?;
    let rejected = |item: &Item| decisions.items.get(&item.id).is_some_and(|d| d.choice == Choice::Rejected);
    let changed = |(path, base): (&String, &String)| {
        !crate::store::read_document(&*host.files, path).is_ok_and(|now: Document| now.text() == base)
    };
    Ok(match record {
        Some(record) if record.undone_at.is_none() => ProposalStatus::Applied,
        _ if proposal.items.iter().all(rejected) => ProposalStatus::Rejected,
        _ if proposal.bases.iter().any(changed) => ProposalStatus::Stale,
        Some(_) => ProposalStatus::Undone,
        None => ProposalStatus::Open,
    })
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ProposalItemView"))]
pub struct ItemView {
    pub item: Item,
    pub decision: Option<Decision>,
    /// Whether `apply` would include it now.
    pub selected: bool,
    /// A unified diff of this item alone.
    pub diff: String,
    /// The text that it replaces against the text it puts there, word by word.
    pub words: Vec<DiffPiece>,
    /// All of the above as a terminal shows it.
    pub text: String,
}

/// A file as the selected items would leave it. `after` is `None` if they archive it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ProposalFileView"))]
pub struct FileView {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ProposalView {
    pub summary: ProposalSummary,
    /// Whether items can be accepted and rejected one by one.
    pub divisible: bool,
    pub items: Vec<ItemView>,
    pub files: Vec<FileView>,
    /// Whether the selected items are exactly what passed a gate.
    pub tested: bool,
    /// Whether a tested item is left out, so that `apply` needs `untested`.
    pub needs_untested: bool,
    /// What applying would mean now, in a sentence.
    pub standing: String,
    /// Paths of the report and other attachments.
    pub attachments: Vec<String>,
}

impl ProposalView {
    pub fn of(host: &Host, proposal: &Proposal, decisions: &Decisions) -> Result<Self> {
        let selection = decisions.select(proposal)?;
        let view = |item: &Item| {
            let selected = selection.items.iter().any(|chosen| chosen.id == item.id);
            item_view(proposal, item, decisions.items.get(&item.id).cloned(), selected)
        };
        let file = |FileChange { path, before, after }| FileView { path, before, after };
        let (chosen, all) = (selection.items.len(), proposal.items.len());
        let claim = match () {
            () if chosen == 0 => "There is nothing to apply.",
            () if selection.is_tested() => "Together they are what passed the gate.",
            () if !selection.left_out.is_empty() => "A tested edit is left out, so the result is untested.",
            () if proposal.evidence.is_gated() => "The evidence does not cover the untested ones.",
            () => "They are untested.",
        };
        Ok(Self {
            summary: ProposalSummary::of(host, proposal, decisions)?,
            divisible: proposal.is_divisible(),
            items: proposal.items.iter().map(view).collect::<Result<_>>()?,
            files: proposal.changes(&selection.items)?.into_iter().map(file).collect(),
            tested: selection.is_tested(),
            needs_untested: !selection.left_out.is_empty(),
            standing: format!("{chosen} of {all} edits selected. {claim}"),
            attachments: proposal
                .attachments
                .iter()
                .map(|name| format!("{}/{name}", stored::folder(&proposal.id)))
                .collect(),
        })
    }
}

fn item_view(
    proposal: &Proposal,
    item: &Item,
    decision: Option<Decision>,
    selected: bool,
) -> Result<ItemView> {
    let changes = proposal.changes(&[item])?;
    let unified =
        |file: &FileChange| diff::unified(&file.path, file.before.as_deref(), file.after.as_deref());
    let diff: String = changes.iter().map(unified).collect();

    let label = if item.label == ItemLabel::Tested { "tested" } else { "untested" };
    let choice = decision.as_ref().map_or("", |decision| match decision.choice {
        Choice::Accepted => ", accepted",
        Choice::Rejected => ", rejected",
    });
    let mut text =
        format!("[{}] {} ({}, {label}, {:+} tokens{choice})\n", item.id, item.title, item.kind, item.tokens);
    if !item.reason.is_empty() {
        let _ = writeln!(text, "Why: {}", diff::excerpt(&item.reason, 2000));
    }
    for quote in &item.quotes {
        let _ = writeln!(text, "  \"{}\" ({})", diff::excerpt(&quote.text, 400), quote.source);
    }
    text += if diff.is_empty() { "No text changes.\n" } else { &diff };
    Ok(ItemView {
        item: item.clone(),
        decision,
        selected,
        words: word_diff(proposal, item),
        diff,
        text: diff::printable(&text),
    })
}

fn word_diff(proposal: &Proposal, item: &Item) -> Vec<DiffPiece> {
    use super::Change::{Append, Archive, Create, Edit};
    let mut pieces = Vec::new();
    for change in &item.changes {
        let base = proposal.bases.get(change.path()).map_or("", String::as_str);
        let (old, new) = match change {
            Edit { start, end, text, .. } => (base.get(*start..*end).unwrap_or_default(), text.as_str()),
            Create { text, .. } | Append { text, .. } => ("", text.as_str()),
            Archive { .. } => (base, ""),
        };
        if !pieces.is_empty() {
            pieces.push(DiffPiece { side: diff::DiffSide::Same, text: "\n⋯\n".to_owned() });
        }
        pieces.extend(diff::words(
            old.replace("\r\n", "\n").trim_matches('\n'),
            new.replace("\r\n", "\n").trim_matches('\n'),
        ));
    }
    pieces
}
