//! The loop: shrink, test, add back the least, and keep the smallest candidate that passed.

use std::collections::BTreeMap;

use super::Options;
use super::add_back::{self, Remedy};
use super::blame::{self, Charge};
use super::candidate::{Builder, Candidate};
use super::change::Change;
use super::writer::{self, Writer};
use crate::Result;
use crate::document::{Document, text};
use crate::guard::{Breach, Guard, Passages};
use crate::harness::{Baseline, DocumentVersion, Gated, Harness, Loader, Trial, TrialPlan};
use crate::host::ProgressEvent;
use crate::report::{EditFate, Round, RoundAction};

/// Once a candidate has passed, a round costs too much to spend on less than this percentage.
const WORTH_A_ROUND: usize = 2;

pub(super) struct Tried {
    pub round: usize,
    pub candidate: Candidate,
    pub version: DocumentVersion,
    pub trial: Trial,
    pub confirmation: Option<Trial>,
    pub gated: Option<Gated>,
}

/// What the next round tests, and why.
struct Step {
    candidate: Candidate,
    action: RoundAction,
    add_backs: Vec<String>,
}

pub(super) struct Search<'a> {
    harness: &'a Harness<'a>,
    pub loader: Loader<'a>,
    pub builder: Builder<'a>,
    original: &'a DocumentVersion,
    pub options: Options,
    pub baseline: Baseline,
    pub rounds: Vec<Round>,
    pub best: Option<Tried>,
    pub last_failed: Option<Tried>,
    /// Edits that are in no later candidate, and why.
    pub set_aside: Vec<(Change, EditFate, String)>,
    /// Edits that were reverted together on suspicion. Each may get a round of its own.
    bystanders: Vec<Change>,
    /// The best candidate, with edits to untested text on top.
    pub with_untested: Option<Candidate>,
    pub out_of_rounds: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        harness: &'a Harness<'a>,
        loader: Loader<'a>,
        document: &'a Document,
        guard: &'a Guard<'a>,
        original: &'a DocumentVersion,
        baseline: Baseline,
        options: Options,
    ) -> Self {
        let builder = Builder { files: loader.files, path: loader.path, original: document, guard };
        let (rounds, set_aside) = (Vec::new(), Vec::new());
        let (best, last_failed, with_untested) = (None, None, None);
        Self {
            harness,
            loader,
            builder,
            original,
            options,
            baseline,
            rounds,
            best,
            last_failed,
            set_aside,
            bystanders: Vec::new(),
            with_untested,
            out_of_rounds: false,
        }
    }

    /// By what the baseline knows now. A recheck can show that a sentence was not tested after all.
    pub fn passages(&self) -> Passages<'a> {
        Passages::new(self.builder.guard, &self.baseline.tested_spans(self.builder.original))
    }

    pub fn target_met(&self) -> bool {
        let met = |target: u32| {
            self.best.as_ref().is_some_and(|best| self.percent_cut(&best.candidate) >= target as usize)
        };
        self.options.target.is_some_and(met)
    }

    pub async fn run(&mut self) -> Result<()> {
        let mut failed = false;
        while !self.target_met() && self.baseline.inconclusive().is_none() {
            if self.rounds.len() == self.options.rounds {
                self.out_of_rounds = true;
                break;
            }
            let Some(step) = self.next_step(failed).await? else { break };
            failed = !self.test(step).await?;
        }
        if self.options.offer_untested {
            self.offer_untested().await?;
        }
        Ok(())
    }

    async fn next_step(&mut self, failed: bool) -> Result<Option<Step>> {
        if failed {
            let step = self.add_back().await?;
            return Ok(if self.is_worth_a_round(&step.candidate) { Some(step) } else { self.retry() });
        }
        if let Some(step) = self.retry() {
            return Ok(Some(step));
        }
        Ok(Some(self.shrink().await?).filter(|step| self.is_worth_a_round(&step.candidate)))
    }

    fn is_worth_a_round(&self, candidate: &Candidate) -> bool {
        let original = self.builder.original.size().characters;
        let bar = self.best.as_ref().map_or(original, |best| {
            best.candidate.characters().saturating_sub(original * WORTH_A_ROUND / 100)
        });
        candidate.characters() < bar
    }

    /// What has passed, plus the bystander that saves most.
    fn retry(&mut self) -> Option<Step> {
        let (passages, kept) = (self.passages(), self.passed_changes());
        let with = |change: &Change| {
            self.builder.admit(&passages, [&kept[..], std::slice::from_ref(change)].concat()).0
        };
        let tries = self.bystanders.iter().map(with).enumerate();
        let (index, candidate) = tries
            .filter(|(_, candidate)| self.is_worth_a_round(candidate))
            .min_by_key(|(_, candidate)| candidate.characters())?;
        self.bystanders.remove(index);
        Some(Step { candidate, action: RoundAction::Shrink, add_backs: Vec::new() })
    }

    async fn test(&mut self, step: Step) -> Result<bool> {
        let Step { candidate, action, add_backs } = step;
        let round = self.rounds.len() + 1;
        self.harness
            .host
            .stage(format!("Round {round}: testing a candidate {}% smaller", self.percent_cut(&candidate)));
        let on_demand = [self.original.on_demand.clone(), candidate.on_demand()].concat();
        let version = DocumentVersion { on_demand, ..self.loader.load(&candidate.document) };
        let trial =
            self.harness.trial(&mut self.baseline, self.original, &version, TrialPlan::round(round)).await?;
        let (mut gated, mut confirmation) = (None, None);
        if self.unsupported(&candidate).is_empty() {
            (gated, confirmation) =
                self.harness.certify(&mut self.baseline, self.original, &version, &trial, round).await?;
        }
        let gated = gated.filter(|_| self.unsupported(&candidate).is_empty());

        // This round's rechecks can show that an earlier winner edited text that is not tested after all.
        if self.best.as_ref().is_some_and(|best| !self.unsupported(&best.candidate).is_empty()) {
            self.best = None;
        }

        let deciding = confirmation.as_ref().unwrap_or(&trial);
        let losses: Vec<String> =
            deciding.regressed().map(|case| format!("{}: {}", case.case_id, case.behaviour_delta)).collect();
        let outcome = match (&gated, losses.is_empty()) {
            (Some(_), _) => "passed".to_owned(),
            (None, true) => "no loss, but it edits text whose test proved unstable".to_owned(),
            (None, false) => format!("regressed in {}", losses.join(" ")),
        };
        let truncated = self.baseline.cases.iter().filter(|case| case.gate_truncated);
        let gate_truncated_cases: Vec<String> = truncated.map(|case| case.case_id.clone()).collect();
        let coverage_notes = match gate_truncated_cases.join(", ") {
            none if none.is_empty() => none,
            ids => format!("{ids} stopped at a gate; nothing past it was measured."),
        };
        let (size, pass) = (candidate.document.size(), gated.is_some());
        let message = format!("Round {round}: {}", text::clip(&outcome, 300));
        self.harness.host.progress.emit(ProgressEvent::Round {
            round,
            characters: size.characters,
            pass,
            message,
        });
        self.rounds.push(Round {
            round,
            candidate_size: size,
            ab_result: deciding.summary,
            action,
            add_backs,
            gate_truncated_cases,
            coverage_notes,
            hypothesis: format!(
                "{} cut {}% and change no behaviour",
                text::count(candidate.changes.len(), "edit"),
                self.percent_cut(&candidate)
            ),
            outcome,
        });
        let slot = if pass { &mut self.best } else { &mut self.last_failed };
        *slot = Some(Tried { round, candidate, version, trial, confirmation, gated });
        Ok(pass)
    }

    /// The candidate's edits that the guard would no longer admit.
    fn unsupported(&self, candidate: &Candidate) -> Vec<(Change, Breach)> {
        self.builder.admit(&self.passages(), candidate.changes.clone()).1
    }

    async fn shrink(&mut self) -> Result<Step> {
        self.harness.host.stage("Writing edits");
        let (passages, kept) = (self.passages(), self.passed_changes());
        let mut task = match self.options.target {
            Some(target) => {
                format!("Make the file at least {target}% smaller, or as near to that as the rules allow.")
            }
            None => "Make the file as small as the rules allow.".to_owned(),
        };
        let failed: Vec<Change> = self
            .set_aside
            .iter()
            .filter(|edit| edit.1 == EditFate::Reverted)
            .map(|edit| edit.0.clone())
            .collect();
        let settled = [kept.clone(), failed].concat();
        task += &settled_blocks(&settled);
        let mut written = self.writer().ask(&passages, task).await?;
        written.retain(|change| !settled.iter().any(|other| other.overlaps(change)));
        let (mut candidate, mut rejected) = self.builder.admit(&passages, [kept, written].concat());

        // Mending an edit costs one call here, and a whole round later.
        rejected.retain(|(_, breach)| breach.rule != "not-shorter");
        if !rejected.is_empty() {
            let breaches: Vec<String> =
                rejected.iter().map(|(_, breach)| format!("Thrown out by {breach}")).collect();
            let listing = writer::listing(
                "edits",
                rejected.iter().map(|edit| &edit.0).zip(breaches.iter().map(String::as_str)),
            );
            let task = format!(
                "These edits of yours broke a rule. Give a corrected edit for each that can still save something, and no others.\n{listing}"
            );
            let mut mended = self.writer().ask(&passages, task).await?;
            mended.retain(|change| rejected.iter().any(|(other, _)| other.overlaps(change)));
            let again;
            (candidate, again) = self.builder.admit(&passages, [candidate.changes, mended].concat());
            rejected.extend(again);
        }
        self.reject(rejected);
        Ok(Step { candidate, action: RoundAction::Shrink, add_backs: Vec::new() })
    }

    async fn add_back(&mut self) -> Result<Step> {
        let failed = self.last_failed.as_ref().expect("a round has failed");
        let changes = failed.candidate.changes.clone();
        let trial = failed.confirmation.as_ref().unwrap_or(&failed.trial);
        let cases = self.harness.set.cases();
        let mut suspects =
            blame::suspects(self.builder.original, cases, &self.baseline, trial, &failed.candidate);
        // An edit that has passed is at fault only if no newer one can be.
        let passed = self.passed_changes();
        if suspects.keys().any(|&index| !passed.contains(&changes[index])) {
            suspects.retain(|&index, _| !passed.contains(&changes[index]));
        }
        // The last round has no other to fall back on, so it takes the surest step.
        let is_last = self.rounds.len() + 1 == self.options.rounds;
        let repairs = if is_last { Vec::new() } else { self.repairs(&changes, &suspects).await? };

        let (mut next, mut add_backs, mut bystanders) = (Vec::new(), Vec::new(), Vec::new());
        for (index, change) in changes.into_iter().enumerate() {
            let Some(charge) = suspects.get(&index) else {
                next.push(change);
                continue;
            };
            let remedy = if is_last { Remedy::Reverted } else { add_back::remedy(&change, charge, &repairs) };
            let (how, instead) = match remedy {
                Remedy::Spared(change) => {
                    next.push(change);
                    continue;
                }
                Remedy::Repaired(repairs) => ("Repaired", repairs),
                Remedy::Held(change) => ("Narrowed", vec![change]),
                Remedy::Reverted => ("Reverted", Vec::new()),
            };
            if instead.is_empty() && !charge.direct {
                bystanders.push(change.clone());
            }
            next.extend(instead);
            let section = self.builder.describe(&change, EditFate::Reverted, String::new()).section;
            let loss = charge.text();
            add_backs.push(format!("{how} an edit in \"{section}\". {loss}"));
            self.set_aside.push((change, EditFate::Reverted, format!("{how}. {loss}")));
        }
        // An edit that alone was blamed has had its own round.
        if add_backs.len() > 1 {
            self.bystanders.extend(bystanders);
        }
        next.dedup();
        let (candidate, rejected) = self.builder.admit(&self.passages(), next);
        add_backs.extend(rejected.iter().map(|(_, breach)| format!("Reverted an edit: {breach}")));
        self.reject(rejected);
        Ok(Step { candidate, action: RoundAction::AddBack, add_backs })
    }

    /// The writer's smallest repairs.
    async fn repairs(&self, changes: &[Change], suspects: &BTreeMap<usize, Charge>) -> Result<Vec<Change>> {
        let open: Vec<(&Change, String)> = suspects
            .iter()
            .filter(|(index, charge)| add_back::wants_repair(&changes[**index], charge))
            .map(|(&index, charge)| (&changes[index], charge.text()))
            .collect();
        if open.is_empty() {
            return Ok(Vec::new());
        }
        self.harness.host.stage("Adding back what was lost");
        let task = format!(
            "With these edits an agent lost behaviour that it had before. Give each edit again, with the least added \
             back that restores the behaviour. Give it unchanged if it cannot be at fault, and leave it out if only \
             the original text will do.\n{}",
            writer::listing("edits", open.iter().map(|(change, loss)| (*change, loss.as_str())))
        );
        let mut repairs = self.writer().ask(&self.passages(), task).await?;
        repairs.retain(|repair| open.iter().any(|(change, _)| change.overlaps(repair)));
        Ok(repairs)
    }

    async fn offer_untested(&mut self) -> Result<()> {
        self.harness.host.stage("Writing edits to untested text");
        let (passages, kept) = (self.passages().assuming_tested(), self.passed_changes());
        let settled: Vec<Change> = kept
            .iter()
            .chain(self.set_aside.iter().filter(|e| e.1 == EditFate::Reverted).map(|e| &e.0))
            .cloned()
            .collect();
        let task = format!("Make the file as small as the rules allow.{}", settled_blocks(&settled));
        let mut written = Writer { may_extract: false, ..self.writer() }.ask(&passages, task).await?;
        // Two removals side by side share a gap, and the gated one must keep the bytes that were tested.
        let adjoins = |a: &Change, b: &Change| {
            a.text.is_empty()
                && b.text.is_empty()
                && (a.blocks.end == b.blocks.start || b.blocks.end == a.blocks.start)
        };
        let actual = self.passages();
        written.retain(|change| {
            !settled.iter().any(|other| other.overlaps(change) || adjoins(other, change))
                && actual.is_untested_edit(&change.blocks, &change.text)
        });
        let (candidate, rejected) = self.builder.admit(&passages, [kept, written].concat());
        self.reject(rejected);
        self.with_untested = Some(candidate);
        Ok(())
    }

    fn writer(&self) -> Writer<'a> {
        Writer {
            models: self.harness.models,
            document: self.builder.original,
            may_extract: self.options.extract,
        }
    }

    pub fn passed_changes(&self) -> Vec<Change> {
        self.best.as_ref().map(|best| best.candidate.changes.clone()).unwrap_or_default()
    }

    fn reject(&mut self, rejected: Vec<(Change, Breach)>) {
        self.set_aside.extend(
            rejected.into_iter().map(|(change, breach)| (change, EditFate::Rejected, breach.to_string())),
        );
    }

    pub fn percent_cut(&self, candidate: &Candidate) -> usize {
        let original = self.builder.original.size().characters;
        original.saturating_sub(candidate.characters()) * 100 / original.max(1)
    }
}

fn settled_blocks(settled: &[Change]) -> String {
    let mut runs: Vec<_> = settled.iter().map(|change| &change.blocks).collect();
    runs.sort_by_key(|blocks| (blocks.start, blocks.end));
    runs.dedup();
    match runs.into_iter().map(writer::block_names).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => none,
        names => format!(" These blocks are settled, so edit only others: {names}."),
    }
}
