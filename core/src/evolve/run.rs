//! Both passes. Targets go one at a time, and each proposal is saved as soon as it is earned.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::candidate::{self, Candidate};
use super::gate::{self, Bench, GateResult};
use super::proposals::{EmittedProposal, Emitter};
use super::{
    Evidence, Kind, Limits, Pass, Settings, Skip, Target, TargetView, gate_text, guards, select, writer,
};
use crate::cases::{ConfirmedSet, Split};
use crate::document::text::{count, excerpt};
use crate::evidence::Unscored;
use crate::host::Host;
use crate::model::{ModelSettings, Spent};
use crate::{Error, ErrorKind, Result};

const HOLDOUT: &[Split] = &[Split::Holdout];
const WRITER_TOKENS: usize = 5_000;
/// Failures that one target's prompts can cause. Any other failure of a model is an outage.
const OF_ONE_TARGET: &[&str] =
    &["timeout", "malformed-reply", "cut-off", "declined", "context-overflow", "reply-too-large"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolveOutcome"))]
pub struct Passes {
    /// `None` for a pass that was not asked for.
    pub rewrite: Option<PassResults>,
    pub score: Option<PassResults>,
    pub scores_read: usize,
    pub unscored: Vec<Unscored>,
    pub spent: Spent,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionPassResults"))]
pub struct PassResults {
    pub targets: Vec<TargetView>,
    pub accepted: Vec<EmittedProposal>,
    pub not_accepted: Vec<NotAccepted>,
    pub gate_ineligible: Vec<Skip>,
    pub skipped: Vec<Skip>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionNotAccepted"))]
pub struct NotAccepted {
    pub principle_id: String,
    pub target_path: String,
    pub title: String,
    /// The wording that was tried. Empty for a retire.
    pub candidate: String,
    pub result: GateResult,
    /// The result in words.
    pub message: String,
}

/// How a target is to be tested.
enum Plan {
    Gated(ConfirmedSet),
    /// A reinforcement changes nothing, and untrusted text is never run.
    Ungated,
    Skipped(Skip),
}

enum Fate {
    Proposed(EmittedProposal),
    NotAccepted(NotAccepted),
    Skipped(Skip),
}

pub async fn run(
    host: &Host,
    evidence: &Evidence,
    limits: &Limits<'_>,
    model: &ModelSettings,
) -> Result<Passes> {
    let settings = Settings::load(&*host.files)?;
    let selection = select(host, evidence, &settings, limits)?;
    let bench = Bench::new(host, &settings, model, limits.cases);
    let targets = selection.rewrites.iter().chain(&selection.nominations);
    let plans = targets.map(|target| Ok((target, plan(&bench, target)?))).collect::<Result<Vec<_>>>()?;
    announce(&bench, &plans)?;

    let mut emitter = Emitter::new(host, limits)?;
    let (skipped, score_skips) =
        selection.skipped.iter().cloned().partition(|skip| skip.proposal_kind == Kind::Rewrite);
    let mut rewrite =
        PassResults { gate_ineligible: selection.gate_ineligible.clone(), skipped, ..PassResults::default() };
    let mut score = PassResults { skipped: score_skips, ..PassResults::default() };
    let mut rewritten = BTreeSet::new();
    let (mut outage, mut reached) = (None, false);
    for (target, plan) in plans {
        let results = if target.kind == Kind::Rewrite { &mut rewrite } else { &mut score };
        if rewritten.contains(&target.instruction.id) {
            results.skipped.push(target.skip("superseded", None));
            continue;
        }
        results.targets.push(target.view());
        let calls = bench.spent().calls;
        let fate = attempt(&bench, &mut emitter, target, plan).await;
        match &fate {
            Err(error) if is_outage(error) => outage = Some(error.clone()),
            _ => reached |= bench.spent().calls > calls,
        }
        match tolerate(host, target, fate)? {
            Fate::Proposed(proposal) => {
                rewritten.insert(&target.instruction.id);
                results.accepted.push(proposal);
            }
            Fate::NotAccepted(rejected) => results.not_accepted.push(rejected),
            Fate::Skipped(skip) => results.skipped.push(skip),
        }
    }
    if let Some(cause) = outage.filter(|_| !reached) {
        return Err(with_saved(cause, rewrite.accepted.iter().chain(&score.accepted)));
    }
    Ok(Passes {
        rewrite: limits.runs(Pass::Rewrite).then_some(rewrite),
        score: limits.runs(Pass::Score).then_some(score),
        scores_read: selection.scores.len(),
        unscored: selection.unscored,
        spent: bench.spent(),
    })
}

fn is_outage(error: &Error) -> bool {
    error.kind == ErrorKind::Model && !OF_ONE_TARGET.contains(&error.code.as_str())
}

fn with_saved<'a>(mut error: Error, proposals: impl Iterator<Item = &'a EmittedProposal>) -> Error {
    let ids: Vec<&str> = proposals.map(|proposal| proposal.id.as_str()).collect();
    if !ids.is_empty() {
        error.message += &format!("\nProposed without a call: {}.", ids.join(", "));
    }
    error
}

/// Settled before any call, so that no rewrite is drafted that could not be tested.
fn plan(bench: &Bench, target: &Target) -> Result<Plan> {
    if target.kind == Kind::Reinforce {
        return Ok(Plan::Ungated);
    }
    if bench.is_untrusted(&target.instruction)? {
        return Ok(if target.kind == Kind::Rewrite {
            Plan::Ungated
        } else {
            Plan::Skipped(target.skip("not_gate_eligible", None))
        });
    }
    match bench.cases(target.instruction.path(), HOLDOUT) {
        Ok(Ok(set)) => Ok(Plan::Gated(set)),
        Ok(Err(rejection)) => Ok(Plan::Skipped(target.skip(&rejection.reason, Some(rejection.message)))),
        Err(error) if matches!(error.code.as_str(), "cases-unconfirmed" | "cases-changed") => {
            Ok(Plan::Skipped(target.skip("cases_unconfirmed", Some(error.message))))
        }
        Err(error) => Err(error),
    }
}

fn announce(bench: &Bench, plans: &[(&Target, Plan)]) -> Result<()> {
    let (mut calls, mut tokens) = (0, 0_usize);
    for (target, plan) in plans.iter().filter(|(_, plan)| !matches!(plan, Plan::Skipped(_))) {
        let document = candidate::document(&target.instruction)?;
        let drafts = usize::from(target.kind == Kind::Rewrite);
        let gate =
            if let Plan::Gated(set) = plan { gate::worst_case(set, HOLDOUT, document) } else { (0, 0) };
        calls += drafts + gate.0;
        tokens = tokens
            .saturating_add(gate.1)
            .saturating_add(drafts * (document.size().tokens_estimate + WRITER_TOKENS));
    }
    if calls > 0 {
        bench.models()?.announce(calls, tokens);
    }
    Ok(())
}

/// A model's failure costs its target alone, and never counts as a result.
fn tolerate(host: &Host, target: &Target, fate: Result<Fate>) -> Result<Fate> {
    let Err(error) = fate else { return fate };
    let reason = match error.kind {
        ErrorKind::Model | ErrorKind::Input => "evaluation_failed",
        ErrorKind::SpendCap => "spend_cap",
        _ => return Err(error),
    };
    host.warn(format!("Skipped {}. {error}", target.instruction.id));
    Ok(Fate::Skipped(target.skip(reason, Some(error.message))))
}

async fn attempt(
    bench: &Bench<'_>,
    emitter: &mut Emitter<'_>,
    target: &Target<'_>,
    plan: Plan,
) -> Result<Fate> {
    let set = match plan {
        Plan::Skipped(skip) => return Ok(Fate::Skipped(skip)),
        Plan::Ungated => None,
        Plan::Gated(set) => Some(set),
    };
    let (host, instruction) = (bench.host, &target.instruction);
    let subject = excerpt(instruction.block.map_or(instruction.path(), |_| instruction.text()));
    let candidate = match target.kind {
        Kind::Reinforce => return emitter.emit(target, None, None).map(Fate::Proposed),
        Kind::Retire => {
            candidate::retire(instruction, &retire_reason(target), bench.settings.archive_in_place)?
        }
        Kind::Rewrite => {
            host.stage(format!("Drafting a rewrite of \"{subject}\""));
            writer::draft(bench.models()?, target, set.as_ref().map_or(&[], ConfirmedSet::cases)).await?
        }
    };
    if let Some(rejection) =
        guards::check(host, bench.settings, instruction, &candidate.document, candidate.kind)?
    {
        let result = gate::rejected_by(rejection, candidate::document(instruction)?, &candidate.document);
        return Ok(not_accepted(target, candidate, result));
    }
    let Some(set) = set else { return emitter.emit(target, Some(&candidate), None).map(Fate::Proposed) };
    host.stage(format!("Holdout gate: {} \"{subject}\"", target.kind.as_str()));
    let verdict = bench.gate(instruction, &candidate.document, candidate.kind, &set, HOLDOUT).await?;
    match verdict.result() {
        result if result.accepted => {
            emitter.emit(target, Some(&candidate), Some(&verdict)).map(Fate::Proposed)
        }
        result => Ok(not_accepted(target, candidate, result.clone())),
    }
}

fn retire_reason(target: &Target) -> String {
    let net = target.score.as_ref().map_or(0.0, |score| score.net_score);
    format!(
        "Its net score was {net:.2} over {}, and more holdout cases passed without it.",
        count(target.builds, "build")
    )
}

fn not_accepted(target: &Target, candidate: Candidate, result: GateResult) -> Fate {
    let (principle_id, target_path) = (target.instruction.id.clone(), target.instruction.path().to_owned());
    Fate::NotAccepted(NotAccepted {
        principle_id,
        target_path,
        title: target.title(),
        candidate: candidate.text,
        message: gate_text(&result),
        result,
    })
}
