//! Drawing a report's conclusions again from its own data. Seals catch a changed byte; this catches
//! a report that was sealed anew around a conclusion that its replies do not support.

use super::{BlockLabel, BlockMap, EditFate, Report, ReportVerdict};
use crate::document::text::Quotable;
use crate::document::{Document, Edit, Size, SizeDelta};
use crate::harness::{Baseline, Directness, DocumentVersion, Rigor, Trial, rules};

#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn require(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.0.push(fault());
        }
    }
}

impl Report {
    /// Each thing the report states that does not follow from what it holds.
    pub fn inconsistencies(&self) -> Vec<String> {
        let mut faults = Faults::default();
        self.check_documents(&mut faults);
        self.check_cases(&mut faults);
        check_quotes(&self.baseline, &self.original, &mut faults);
        self.trials().for_each(|trial| self.check_trial(trial, &mut faults));
        if let Some(comparison) = &self.comparison {
            if let (Some(baseline), Some(candidate)) = (&comparison.new_baseline, &self.candidate) {
                check_quotes(baseline, candidate, &mut faults);
            }
            let verdict = comparison.decide(self).0;
            faults.require(verdict == self.verdict, || {
                format!("The verdict is {}, but the replies give {}.", self.verdict.name(), verdict.name())
            });
        }
        match &self.map {
            Some(map) => check_map(map, &mut faults),
            None if self.verdict == ReportVerdict::Pass => self.check_pass(&mut faults),
            None => {}
        }
        faults.0
    }

    fn check_documents(&self, faults: &mut Faults) {
        for (name, version) in [("original", Some(&self.original)), ("candidate", self.candidate.as_ref())] {
            let fits =
                version.is_none_or(|version| crate::document::could_hash_to(&version.text, &version.sha256));
            faults.require(fits, || format!("The {name} document does not have its stated hash."));
        }
        faults.require(self.baseline.document_hash == self.original.sha256, || {
            "The baseline is of another document.".to_owned()
        });
        let sizes = [&self.original, self.delivered().unwrap_or(&self.original)]
            .map(|version| Size::of(&version.text));
        let stated = [self.original_size, self.candidate_size] == sizes
            && self.delta == SizeDelta::between(sizes[0], sizes[1]);
        faults.require(stated, || "The sizes are not those of the documents.".to_owned());
    }

    fn check_cases(&self, faults: &mut Faults) {
        let set = &self.transfer_set;
        let signed = set.confirmed().is_ok() && set.hash() == self.baseline.transfer_set_hash;
        faults.require(signed, || "The cases are not the confirmed set that the baseline ran on.".to_owned());
        let complete =
            set.cases.iter().map(|case| &case.id).eq(self.baseline.cases.iter().map(|case| &case.case_id));
        let ran_nothing = self.verdict == ReportVerdict::NoGain && self.baseline.cases.is_empty();
        faults.require(complete || ran_nothing, || {
            "The baseline does not hold exactly the cases of the set.".to_owned()
        });
    }

    fn check_trial(&self, trial: &Trial, faults: &mut Faults) {
        let tried = self.candidate.as_ref().map(DocumentVersion::fingerprint);
        faults.require(tried.as_ref() == Some(&trial.candidate_fingerprint), || {
            "The trial is of another candidate.".to_owned()
        });
        for case in &trial.cases {
            let base = self.baseline.case(&case.case_id).filter(|_| !case.attempts.is_empty());
            let redone = base.map(|base| rules::decide(base, case.attempts.clone(), self.rigor));
            let agrees = redone.as_ref().is_some_and(|redone| {
                (redone.verdict, &redone.lost, &redone.efficiency_signal)
                    == (case.verdict, &case.lost, &case.efficiency_signal)
            });
            faults.require(agrees, || {
                let found = redone.map_or("nothing", |redone| redone.verdict.name());
                format!(
                    "The result of case {} ({}) does not follow from its replies, which give {found}.",
                    case.case_id,
                    case.verdict.name()
                )
            });
        }
        let summary = rules::summarise(&self.baseline, &trial.cases);
        faults.require(summary == trial.summary, || "The summary does not add up from the cases.".to_owned());
    }

    fn check_pass(&self, faults: &mut Faults) {
        let needed = if self.rigor == Rigor::Strict { 2 } else { 1 };
        let whole = |trial: &Trial| {
            trial.cases.iter().map(|case| &case.case_id).eq(self
                .baseline
                .cases
                .iter()
                .map(|case| &case.case_id))
        };
        let passes = |trial: &Trial| whole(trial) && (trial.summary.pass || self.comparison.is_some());
        let passed = self.trials().count() >= needed && self.trials().all(passes);
        faults.require(passed, || {
            "The verdict is PASS, but the candidate did not pass on every case.".to_owned()
        });
        let gains = |trial: &Trial| Directness::of(&self.baseline, trial, self.rigor).is_gain();
        faults.require(self.mode != super::ReportMode::Clarify || self.trials().all(gains), || {
            "The verdict is PASS, but directness did not rise.".to_owned()
        });
        if self.mode.proposes() && !self.edits.is_empty() {
            let applied = self.edits.iter().filter(|edit| edit.fate == EditFate::Applied);
            let edits: Vec<Edit> =
                applied.map(|edit| Edit { span: edit.start..edit.end, text: edit.after.clone() }).collect();
            let rebuilt = Document::parse(&self.original.text).and_then(|original| original.edited(&edits));
            let same = rebuilt.is_ok_and(|rebuilt| {
                self.candidate.as_ref().is_some_and(|candidate| candidate.text == rebuilt.text())
            });
            faults.require(same, || "The edits do not turn the original into the candidate.".to_owned());
        }
    }
}

fn check_quotes(baseline: &Baseline, version: &DocumentVersion, faults: &mut Faults) {
    let texts = [version.loaded_text(), &version.text]
        .into_iter()
        .chain(version.on_demand.iter().map(|file| file.text.as_str()));
    let documents: Vec<Quotable> = texts.map(Quotable::new).collect();
    for case in &baseline.cases {
        let transcript = Quotable::new(&case.self_report.text());
        for discipline in &case.disciplines_enforced {
            let quoted = documents.iter().any(|document| document.has(&discipline.document_quote));
            faults.require(quoted, || {
                format!("The document lacks the words that discipline {} quotes.", discipline.id)
            });
            let shown = transcript.has(&discipline.transcript_quote);
            faults.require(shown, || {
                format!(
                    "The reply to case {} lacks the words that discipline {} quotes.",
                    case.case_id, discipline.id
                )
            });
        }
    }
}

fn check_map(map: &BlockMap, faults: &mut Faults) {
    for (index, block) in map.blocks.iter().enumerate() {
        let without = |probe: &usize| map.probes.get(*probe).filter(|probe| probe.removed.contains(&index));
        let probes: Vec<_> = block.probes.iter().map(without).collect::<Option<_>>().unwrap_or_default();
        let shown = |id: &String| probes.iter().any(|probe| probe.attempt.shows(id));
        let supported = match block.label {
            BlockLabel::Untested => continue,
            BlockLabel::Tested => false,
            BlockLabel::LoadBearing => !block.disciplines.is_empty() && !block.disciplines.iter().any(shown),
            BlockLabel::Redundant | BlockLabel::NoEffectSeen => block.disciplines.iter().all(shown),
        };
        faults.require(supported && !probes.is_empty(), || {
            format!(
                "The label of line {} ({}) does not follow from the replies.",
                block.line,
                block.label.name()
            )
        });
    }
}
