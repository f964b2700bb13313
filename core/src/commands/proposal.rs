//! `review`, `apply` and `undo`.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::diff::{excerpt, printable};
use crate::host::Host;
use crate::proposal::{self, Applied, Consent, Decisions, ProposalStatus, ProposalSummary, ProposalView};
use crate::{Error, Result};

super::commands! {
    "review" => review(ReviewRequest) -> ReviewOutcome,
    "apply" => apply(ApplyRequest) -> ApplyOutcome,
    "undo" => undo(UndoRequest) -> ApplyOutcome,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ReviewRequest {
    /// Without it, every proposal is listed.
    pub id: Option<String>,
    /// Item ids, or `all`.
    pub accept: Vec<String>,
    pub reject: Vec<String>,
    /// Recorded with the rejections.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ReviewOutcome {
    /// Oldest first. Empty when one proposal was asked for.
    pub proposals: Vec<ProposalSummary>,
    pub proposal: Option<ProposalView>,
}

/// Lists proposals, or shows one and records decisions on its items. It changes no user's file.
pub async fn review(host: &Host, request: ReviewRequest) -> Result<ReviewOutcome> {
    let deciding = !request.accept.is_empty() || !request.reject.is_empty();
    let Some(id) = &request.id else {
        if deciding {
            return Err(Error::usage(
                "proposal-unnamed",
                "Name the proposal that these decisions are about.",
            ));
        }
        let summary = |proposal| ProposalSummary::of(host, proposal, &Decisions::load(host, proposal)?);
        let proposals = proposal::list(host)?.iter().map(summary).collect::<Result<_>>()?;
        return Ok(ReviewOutcome { proposals, proposal: None });
    };
    let proposal = proposal::load(host, id)?;
    let mut decisions = Decisions::load(host, &proposal)?;
    decisions.decide(host, &proposal, &request.accept, &request.reject, request.reason.as_deref())?;
    let view = ProposalView::of(host, &proposal, &decisions)?;
    if deciding {
        if view.summary.status == ProposalStatus::Applied {
            let message = format!("{0} is applied. Run `loadbearing undo {0}` to decide again.", proposal.id);
            return Err(Error::input("already-applied", message));
        }
        decisions.save(host, &proposal)?;
    }
    Ok(ReviewOutcome { proposals: Vec::new(), proposal: Some(view) })
}

impl Outcome for ReviewOutcome {
    fn text(&self) -> String {
        printable(&self.proposal.as_ref().map_or_else(|| list_text(&self.proposals), view_text))
    }
}

fn list_text(proposals: &[ProposalSummary]) -> String {
    let Some(width) = proposals.iter().map(|proposal| proposal.id.chars().count()).max() else {
        return "There are no proposals. `loadbearing distill FILE` makes one.".to_owned();
    };
    let mut text = String::new();
    for ProposalSummary { id, status, gated, title, .. } in proposals {
        let evidence = if *gated { "tested" } else { "untested" };
        let _ = writeln!(text, "{id:width$}  {:8}  {evidence:8}  {}", status.name(), excerpt(title, 100));
    }
    text + "\n`loadbearing review ID` shows one."
}

fn view_text(view: &ProposalView) -> String {
    let ProposalSummary { id, title, status, evidence, workflow, .. } = &view.summary;
    let mut text = format!("{title}\n{id} ({})\nEvidence: {evidence}\n", status.name());
    for path in &view.attachments {
        let _ = writeln!(text, "See {path}");
    }
    for item in &view.items {
        let _ = write!(text, "\n{}", item.text);
    }
    let next = match status {
        ProposalStatus::Applied => format!("`loadbearing undo {id}` takes it back."),
        ProposalStatus::Stale => format!("A file has changed since. Run `loadbearing {workflow}` again."),
        _ if view.items.iter().all(|item| !item.selected) => {
            format!("Choose with `loadbearing review {id} --accept EDIT --reject EDIT`.")
        }
        _ => format!("Next: loadbearing apply {id}{}", if view.needs_untested { " --untested" } else { "" }),
    };
    format!("{text}\n{}\n{next}", view.standing)
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ApplyRequest {
    pub id: String,
    /// Item ids, or `all`, on top of the decisions made in review.
    pub accept: Vec<String>,
    pub reject: Vec<String>,
    pub reason: Option<String>,
    /// Paths that may be written though they are outside the project or not instruction files.
    pub allow: Vec<String>,
    /// Apply even though a tested item is left out.
    pub untested: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ApplyOutcome {
    pub record: Applied,
    pub message: String,
}

pub async fn apply(host: &Host, request: ApplyRequest) -> Result<ApplyOutcome> {
    let proposal = proposal::load(host, &request.id)?;
    let mut decisions = Decisions::load(host, &proposal)?;
    decisions.decide(host, &proposal, &request.accept, &request.reject, request.reason.as_deref())?;
    let consent = Consent { paths: &request.allow, untested: request.untested };
    let record = proposal::apply(host, &proposal, &decisions, consent)?;
    let (id, applied, all) = (&proposal.id, record.items.len(), proposal.items.len());
    let claim = if record.tested { "as tested" } else { "untested" };
    let mut message = format!("Applied {applied} of {all} edits of {id}, {claim}.\n");
    for file in &record.files {
        let _ = writeln!(message, "  {} {}", verb(&file.before_hash, &file.after_hash), file.path);
    }
    let _ = write!(message, "`loadbearing undo {id}` takes it back.");
    Ok(ApplyOutcome { record, message })
}

fn verb(from: &Option<String>, to: &Option<String>) -> &'static str {
    match (from, to) {
        (None, _) => "created",
        (_, None) => "removed",
        _ => "changed",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct UndoRequest {
    pub id: String,
    pub allow: Vec<String>,
}

pub async fn undo(host: &Host, request: UndoRequest) -> Result<ApplyOutcome> {
    let proposal = proposal::load(host, &request.id)?;
    let record = proposal::undo(host, &proposal, Consent { paths: &request.allow, untested: false })?;
    let mut message = format!("Undid {}.", proposal.id);
    for file in &record.files {
        let _ = write!(
            message,
            "\n  {} {}",
            if file.before_hash.is_some() { "restored" } else { "removed" },
            file.path
        );
    }
    Ok(ApplyOutcome { record, message })
}

impl Outcome for ApplyOutcome {
    fn text(&self) -> String {
        printable(&self.message)
    }
}
