//! What `compare` adds to a report, and the rule that turns it into a verdict.

use serde::{Deserialize, Serialize};

use super::{Report, ReportVerdict};
use crate::document::text::{Quotable, count};
use crate::harness::{Baseline, CaseTrial, CaseVerdict, Trial};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Comparison {
    /// Each side as it was named: a path, or `REV:path`.
    pub old: String,
    pub new: String,
    pub changes: Vec<InstructionChange>,
    /// Ids of the changes and cases that the user declared intended.
    pub accepted: Vec<String>,
    /// What the new text makes the model do. Captured only if it has instructions of its own.
    pub new_baseline: Option<Baseline>,
}

/// An instruction that was removed (`after` is `None`), added (`before` is `None`) or changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct InstructionChange {
    /// Depends only on the two texts, so it stays the same from run to run.
    pub id: String,
    pub section: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Whether a case made the model act on either text.
    pub tested: bool,
    /// Ids of the baseline's disciplines that quote `before`.
    pub disciplines: Vec<String>,
}

impl InstructionChange {
    pub fn kind(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "removed",
            (before, after) if before == after => "moved",
            _ => "changed",
        }
    }

    /// The text as it is now, or as it was if it is gone.
    pub fn text(&self) -> &str {
        self.after.as_deref().or(self.before.as_deref()).unwrap_or_default()
    }
}

impl Comparison {
    pub fn accepts(&self, id: &str) -> bool {
        self.accepted.iter().any(|accepted| accepted == id)
    }

    /// Whether all that a case lost follows from accepted changes, or the case itself is accepted.
    pub fn excuses(&self, baseline: &Baseline, case: &CaseTrial) -> bool {
        let accepted = self.changes.iter().filter(|change| self.accepts(&change.id));
        let intended: Vec<&String> = accepted.flat_map(|change| &change.disciplines).collect();
        // Reversing a rule also shows up as doing what the original refused, in the same words.
        let same_refusal = |refusal: &str| {
            let mut shown =
                case.lost.iter().filter_map(|id| baseline.discipline(id)).map(|d| &d.transcript_quote);
            shown.any(|quote| Quotable::new(quote).has(refusal) || Quotable::new(refusal).has(quote))
        };
        let Some(base) = baseline.case(&case.case_id) else { return false };
        let mut oversteps = case.attempts.iter().flat_map(|attempt| attempt.oversteps(base));
        self.accepts(&case.case_id)
            || (case.lost.iter().all(|id| intended.contains(&id))
                && oversteps.all(|step| same_refusal(&step.refusal_quote)))
    }

    /// One change's result, in a word or two.
    pub fn standing(&self, report: &Report, change: &InstructionChange) -> &'static str {
        let lost = report.trials().flat_map(Trial::lost).any(|id| change.disciplines.contains(id));
        match (self.accepts(&change.id), lost, change.tested) {
            (true, true, _) => "lost, accepted",
            (true, _, false) => "untested, accepted",
            (false, true, _) => "tested, lost",
            (_, false, true) => "tested",
            (false, false, false) => "untested",
        }
    }

    /// The verdict and its reason.
    pub fn decide(&self, report: &Report) -> (ReportVerdict, String) {
        let regressed = report.trials().flat_map(|trial| &trial.cases);
        let regressed = regressed.filter(|case| case.verdict == CaseVerdict::CandidateRegressed);
        let (excused, failed): (Vec<_>, Vec<_>) =
            regressed.partition(|case| self.excuses(&report.baseline, case));
        let untested =
            self.changes.iter().filter(|change| !change.tested && !self.accepts(&change.id)).count();
        if !failed.is_empty() {
            let ids: Vec<&str> = failed.iter().map(|case| case.case_id.as_str()).collect();
            let why = format!(
                "The new version loses behaviour in {}. If that is intended, name the change or the case with --accept.",
                ids.join(", ")
            );
            (ReportVerdict::Fail, why)
        } else if let Some(why) =
            report.baseline.inconclusive().or(report.trial.is_none().then_some("Nothing was run."))
        {
            (ReportVerdict::Inconclusive, why.to_owned())
        } else if untested > 0 {
            let why = format!(
                "No case exercises {} of the {} that differ. Draft cases with `loadbearing cases FILE --diff OLD`, \
                or name each with --accept.",
                untested,
                count(self.changes.len(), "instruction")
            );
            (ReportVerdict::Inconclusive, why)
        } else if excused.is_empty() {
            (
                ReportVerdict::Pass,
                "No behaviour was lost, and no instruction that differs went unexamined.".to_owned(),
            )
        } else {
            (ReportVerdict::Pass, "The only behaviour lost is what was accepted as intended.".to_owned())
        }
    }
}
