//! `clarify`: rewrites that name the action, kept only if behaviour holds and directness rises.

mod accept;
mod draft;
mod gate;
mod targets;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::BTreeMap;

use futures_util::future::join;

use crate::check::Pattern;
use crate::document::{Document, text, tokens_estimate};
use crate::guard::Guard;
use crate::harness::{Baseline, DocumentVersion, Gated, Harness, Loader, OnDemandFile, WorstCase};
use crate::model::Models;
use crate::report::{AuthorQuestion, ClientView, EditFate, Report, ReportMode, ReportVerdict, RunBudget};
use crate::{Error, Result};
use gate::Gate;
use targets::Target;

/// The first trial, and two more after reverts.
const ROUNDS: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// What the vague words on each line mean.
    pub answers: BTreeMap<usize, String>,
    /// Files that the document points at and that are not on disk yet.
    pub on_demand: Vec<OnDemandFile>,
}

/// What only the author can settle. A later [`clarify`] replays these calls from the journal.
pub async fn questions(
    models: &Models,
    loader: Loader<'_>,
    document: &Document,
) -> Result<Vec<AuthorQuestion>> {
    let guard = Guard::new(loader.files, loader.path, document)?;
    let mut targets = targets::find(document, &guard.protected());
    targets.retain(|target| target.vague.is_some());
    let calls = draft::batches(&targets).len();
    if calls > 0 {
        models.announce(calls, calls * writer_tokens(document));
    }
    Ok(draft::write(models, document, &guard, &targets).await?.questions)
}

/// The report, and the proof if a candidate passed.
pub async fn clarify(
    harness: &Harness<'_>,
    loader: Loader<'_>,
    document: &Document,
    options: Options,
) -> Result<(Report, Option<Gated>)> {
    let mut original = loader.load(document);
    if !options.on_demand.is_empty() {
        original.on_demand = options.on_demand;
    }
    let guard = Guard::new(loader.files, loader.path, document)?;
    let mut targets = targets::find(document, &guard.protected());
    attach_answers(&mut targets, &options.answers)?;
    if targets.is_empty() {
        return Ok((nothing_released(harness, document, original), None));
    }
    let cases = harness.set.cases().len();
    let estimated = WorstCase::of(cases, ROUNDS, tokens_estimate(original.loaded_text()), harness.rigor)
        .plus(2 * draft::batches(&targets).len(), writer_tokens(document));
    harness.models.announce(estimated.calls, estimated.tokens);
    // Neither needs the other, and each is two calls deep.
    let (baseline, drafts) =
        join(harness.baseline(document, &original), draft::write(harness.models, document, &guard, &targets))
            .await;
    let (baseline, drafts) = (baseline?, drafts?);

    let report = Report::new(ReportMode::Clarify, harness, document, original, baseline);
    let mut gate = Gate { harness, loader, document, guard: &guard, report, rewrites: drafts.rewrites };
    let gated = gate.run(ROUNDS).await?;
    let Gate { mut report, rewrites, .. } = gate;
    report.edits =
        rewrites.iter().zip(1..).map(|(rewrite, number)| rewrite.describe(document, number)).collect();
    report.questions = drafts.questions;
    report.coverage = report.baseline.coverage(document, harness.set.set());
    report.client = ClientView::of(loader, document, gated.as_ref().map(Gated::candidate));
    report.budget = RunBudget::used(harness, estimated, cases * (1 + report.rounds.len()));
    if let Some(why) = report.baseline.inconclusive() {
        (report.verdict, report.conclusion) = (ReportVerdict::Inconclusive, why.to_owned());
    } else if report.rounds.is_empty() {
        (report.verdict, report.conclusion) = (ReportVerdict::NoGain, nothing_tried(&report));
    }
    Ok((report, gated))
}

/// A pointer to `clarify`, for a file in which it would have many prohibitions to work on.
pub fn suggestion(document: &Document) -> Option<String> {
    const FEWEST: usize = 3;
    const TOKENS_EACH: usize = 300;
    let targets = targets::find(document, &[]);
    let bans = targets.iter().filter(|target| target.has(Pattern::BareNegation)).count();
    (bans >= FEWEST && bans * TOKENS_EACH >= document.size().tokens_estimate).then(|| {
        format!(
            "The file has {bans} plain prohibitions. `loadbearing clarify` can make them name the action."
        )
    })
}

fn writer_tokens(document: &Document) -> usize {
    tokens_estimate(document.text()) + 4_000
}

fn attach_answers(targets: &mut [Target], answers: &BTreeMap<usize, String>) -> Result<()> {
    for (line, answer) in answers.iter().filter(|(_, answer)| !answer.trim().is_empty()) {
        let mut asked =
            targets.iter_mut().filter(|target| target.line == *line && target.vague.is_some()).peekable();
        if asked.peek().is_none() {
            let message = format!(
                "Line {line} has no vague pointer that can be rewritten. Use a line that a question names."
            );
            return Err(Error::usage("no-such-question", message));
        }
        asked.for_each(|target| target.answer = Some(answer.clone()));
    }
    Ok(())
}

/// With nothing to rewrite, not even a baseline is paid for.
fn nothing_released(harness: &Harness, document: &Document, original: DocumentVersion) -> Report {
    let set = harness.set.set();
    let baseline = Baseline {
        document_hash: original.sha256.clone(),
        transfer_set_hash: set.hash(),
        captured_at: harness.host.timestamp(),
        cases: Vec::new(),
    };
    Report {
        verdict: ReportVerdict::NoGain,
        conclusion: "No gain: `check` releases no sentence for rewriting, so no model was called.".to_owned(),
        coverage: set.coverage.clone(),
        ..Report::new(ReportMode::Clarify, harness, document, original, baseline)
    }
}

fn nothing_tried(report: &Report) -> String {
    match report.edits.iter().filter(|edit| edit.fate == EditFate::Untested).count() {
        0 => "No gain: the writer had no rewrite that passes the checks, so the original stands.".to_owned(),
        offered => format!(
            "No gain was measured: no case exercises a rewritten sentence. You can review {} as untested.",
            text::count(offered, "suggestion")
        ),
    }
}
