//! Trying the rewrites together, and reverting those at fault until the rest pass.

use super::draft::Rewrite;
use super::targets::overlap;
use crate::cases::section_named;
use crate::document::text::{self, Quotable};
use crate::document::{Document, SizeDelta, Span};
use crate::guard::Guard;
use crate::harness::{CaseTrial, Directness, DocumentVersion, Gated, Harness, Loader, Trial, TrialPlan};
use crate::host::ProgressEvent;
use crate::report::{EditFate, Report, ReportVerdict, Round, RoundAction};
use crate::{Error, Result};

pub(super) struct Gate<'a> {
    pub harness: &'a Harness<'a>,
    pub loader: Loader<'a>,
    pub document: &'a Document,
    pub guard: &'a Guard<'a>,
    /// Holds the baseline, and takes each round's results.
    pub report: Report,
    pub rewrites: Vec<Rewrite>,
}

impl Gate<'_> {
    pub async fn run(&mut self, rounds: usize) -> Result<Option<Gated>> {
        self.offer_unexercised();
        let mut reverted = Vec::new();
        while self.live().next().is_some() && self.report.rounds.len() < rounds {
            let tried = self.live().count();
            if let Some(gated) = self.round(std::mem::take(&mut reverted)).await? {
                return Ok(Some(gated));
            }
            reverted = self.revert_at_fault(self.live().count() < tried);
        }
        for rewrite in self.rewrites.iter_mut().filter(|rewrite| rewrite.is_live()) {
            rewrite.set_aside(EditFate::Reverted, "The rounds ran out before a candidate with it passed.");
        }
        Ok(None)
    }

    fn live(&self) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().filter(|rewrite| rewrite.is_live())
    }

    /// A rewrite that no case exercises is only a suggestion. Returns how many there were.
    fn offer_unexercised(&mut self) -> usize {
        let tested = self.report.baseline.tested_spans(self.document);
        let is_untested = |rewrite: &&mut Rewrite| {
            rewrite.is_live() && !tested.iter().any(|span| overlap(span, &rewrite.target.span))
        };
        let untested = self.rewrites.iter_mut().filter(is_untested);
        untested
            .map(|rewrite| rewrite.set_aside(EditFate::Untested, "No case exercises this sentence."))
            .count()
    }

    async fn round(&mut self, add_backs: Vec<String>) -> Result<Option<Gated>> {
        let (harness, round) = (self.harness, self.report.rounds.len() + 1);
        let edits: Vec<_> = self.live().map(Rewrite::edit).collect();
        let rewrites = text::count(edits.len(), "rewrite");
        harness.host.stage(format!("Round {round}: testing {rewrites}"));
        let candidate = self.guard.check(&edits).map_err(|breach| {
            Error::model(
                "rewrites-clash",
                format!("The rewrites cannot stand together ({breach}). Run again with --fresh."),
            )
        })?;
        let Report { baseline, original, .. } = &mut self.report;
        let version =
            DocumentVersion { on_demand: original.on_demand.clone(), ..self.loader.load(&candidate) };
        let trial = harness.trial(baseline, original, &version, TrialPlan::round(round)).await?;
        let (mut gated, mut confirmation) = (None, None);
        if Directness::of(baseline, &trial, harness.rigor).is_gain() {
            (gated, confirmation) = harness.certify(baseline, original, &version, &trial, round).await?;
        }
        let deciding = confirmation.as_ref().unwrap_or(&trial);
        let directness = Directness::of(baseline, deciding, harness.rigor);
        let truncated = baseline.cases.iter().filter(|case| case.gate_truncated);
        let gate_truncated_cases = truncated.map(|case| case.case_id.clone()).collect();
        // A recheck can show that a sentence was not tested after all.
        let is_steady = self.offer_unexercised() == 0;
        let gated = gated.filter(|_| is_steady && directness.is_gain());

        let losses: Vec<String> =
            deciding.regressed().map(|case| format!("{}: {}", case.case_id, case.behaviour_delta)).collect();
        let outcome = match (&gated, losses.is_empty(), is_steady) {
            (Some(_), ..) => format!("passed; {directness}"),
            (None, false, _) => format!("regressed in {}", losses.join(" ")),
            (None, true, false) => "no loss, but it rewrites text whose test proved unstable".to_owned(),
            (None, true, true) => format!("no gain; {directness}"),
        };
        let (size, pass) = (candidate.size(), gated.is_some());
        let message = format!("Round {round}: {}", text::clip(&outcome, 300));
        harness.host.progress.emit(ProgressEvent::Round {
            round,
            characters: size.characters,
            pass,
            message,
        });
        self.report.rounds.push(Round {
            round,
            candidate_size: size,
            ab_result: deciding.summary,
            action: match (pass, round) {
                (true, _) => RoundAction::Converge,
                (false, 1) => RoundAction::Rewrite,
                (false, _) => RoundAction::AddBack,
            },
            add_backs,
            gate_truncated_cases,
            coverage_notes: String::new(),
            hypothesis: format!("{rewrites}: more direct, with the same behaviour"),
            outcome,
        });
        let report = &mut self.report;
        (report.verdict, report.conclusion) = if pass {
            (report.candidate_size, report.delta) = (size, SizeDelta::between(report.original_size, size));
            (
                ReportVerdict::Pass,
                format!("With {rewrites} no behaviour was lost on these cases, and {directness}."),
            )
        } else if losses.is_empty() && is_steady {
            (
                ReportVerdict::Fail,
                format!("No gain: no behaviour was lost, but {directness}. The original stands."),
            )
        } else {
            (
                ReportVerdict::Fail,
                format!("No candidate passed in {}, so the original stands.", text::count(round, "round")),
            )
        };
        (report.candidate, report.trial, report.confirmation) = (Some(version), Some(trial), confirmation);

        Ok(gated)
    }

    /// Reverts the rewrites behind the last round's losses or, with no loss, behind its lack of gain.
    /// If some were withdrawn as untested, the rest first get a trial of their own.
    fn revert_at_fault(&mut self, some_withdrawn: bool) -> Vec<String> {
        let Some(trial) = self.report.confirmation.as_ref().or(self.report.trial.as_ref()) else {
            return Vec::new();
        };
        let quotable = Quotable::new(self.document.text());
        let mut blamed: Vec<(usize, String)> =
            trial.regressed().flat_map(|case| self.behind_loss(case, &quotable)).collect();
        if trial.regressed().next().is_none() && !some_withdrawn {
            blamed = self.behind_no_gain(trial, &quotable);
        }
        let mut notes = Vec::new();
        for (index, why) in blamed {
            let rewrite = &mut self.rewrites[index];
            if rewrite.is_live() {
                notes.push(format!("Reverted the rewrite of line {}. {why}", rewrite.target.line));
                rewrite.set_aside(EditFate::Reverted, why);
            }
        }
        notes
    }

    fn live_where(&self, test: &dyn Fn(&Rewrite) -> bool) -> Vec<usize> {
        (0..self.rewrites.len())
            .filter(|&at| self.rewrites[at].is_live() && test(&self.rewrites[at]))
            .collect()
    }

    fn touching(&self, spans: &[Span]) -> Vec<usize> {
        self.live_where(&|rewrite| spans.iter().any(|span| overlap(span, &rewrite.target.span)))
    }

    /// The rewrites of the sentences that a case's disciplines quote.
    fn exercised_by(&self, case_id: &str, quotable: &Quotable) -> Vec<usize> {
        let disciplines = self.report.baseline.case(case_id).into_iter().flat_map(|case| case.testing());
        self.touching(&disciplines.flat_map(|held| held.spans(self.document, quotable)).collect::<Vec<_>>())
    }

    /// The nearest suspects: of the lost rule's own sentence, else of what the case exercises, else all.
    fn behind_loss(&self, case: &CaseTrial, quotable: &Quotable) -> Vec<(usize, String)> {
        let lost = case.lost.iter().filter_map(|id| self.report.baseline.discipline(id));
        let quoted: Vec<Span> = lost.flat_map(|lost| lost.spans(self.document, quotable)).collect();
        let named = self.harness.set.cases().iter().filter(|known| known.id == case.case_id);
        let sections = named
            .flat_map(|known| &known.exercises_sections)
            .filter_map(|name| section_named(self.document, name));
        let sections: Vec<Span> =
            sections.map(|section| self.document.sections()[section].span.clone()).collect();
        let circles = [
            self.touching(&quoted),
            self.exercised_by(&case.case_id, quotable),
            self.touching(&sections),
            self.live_where(&|_| true),
        ];
        let why = format!("Case {}: {}", case.case_id, case.behaviour_delta);
        let suspects = circles.into_iter().find(|circle| !circle.is_empty()).unwrap_or_default();
        suspects.into_iter().map(|index| (index, why.clone())).collect()
    }

    /// Those whose cases became less direct. If there are none, no subset is likelier to gain.
    fn behind_no_gain(&self, trial: &Trial, quotable: &Quotable) -> Vec<(usize, String)> {
        let mut gains = vec![0; self.rewrites.len()];
        for case in &trial.cases {
            let signal = &case.efficiency_signal;
            for index in self.exercised_by(&case.case_id, quotable) {
                gains[index] +=
                    i32::from(signal.candidate_directness) - i32::from(signal.original_directness);
            }
        }
        let live = self.live_where(&|_| true);
        let has_both = live.iter().any(|&at| gains[at] < 0) && live.iter().any(|&at| gains[at] > 0);
        let why = |at: usize| match gains[at] {
            ..0 => "The cases that exercise it became less direct.",
            _ => "The candidate that held it was no more direct than the original.",
        };
        live.into_iter().filter(|&at| !has_both || gains[at] < 0).map(|at| (at, why(at).to_owned())).collect()
    }
}
