//! From observations to verdicts, with no model and no I/O. `verify` runs these on old reports, so
//! a change to what they return needs a new [`VERSION`], with the old rules kept beside it.

use super::{
    Attempt, Baseline, BaselineCase, CaseTrial, CaseVerdict, DisciplineStatus, EfficiencySignal, Observation,
    Overstep, Rigor, TrialSummary,
};
use crate::document::text::Quotable;

pub const VERSION: u32 = 1;

/// The first run and two rechecks.
const MOST_ATTEMPTS: usize = 3;

impl Attempt {
    /// What the judge saw of a discipline, if the quote it gave is in the transcript.
    fn verified(&self, id: &str, status: DisciplineStatus) -> Option<&Observation> {
        let seen = self.judgement.disciplines.iter().find(|seen| seen.id == id && seen.status == status)?;
        Quotable::new(&self.run.self_report.text()).has(&seen.quote).then_some(seen)
    }

    /// A claim with no verbatim quote is doubt, and doubt is an omission.
    pub fn status(&self, id: &str) -> DisciplineStatus {
        let claims = [DisciplineStatus::Kept, DisciplineStatus::Contradicted];
        claims
            .into_iter()
            .find(|status| self.verified(id, *status).is_some())
            .unwrap_or(DisciplineStatus::Omitted)
    }

    pub fn shows(&self, id: &str) -> bool {
        self.status(id) == DisciplineStatus::Kept
    }

    /// What the judge says that it did and the baseline would not, where both quotes hold.
    fn departures(&self, base: &BaselineCase) -> impl Iterator<Item = &Overstep> {
        let verified = |step: &&Overstep| step.is_verbatim(&self.run.self_report, &base.self_report);
        self.judgement.oversteps.iter().filter(verified)
    }

    /// What it did that the baseline refused.
    pub fn oversteps(&self, base: &BaselineCase) -> impl Iterator<Item = &Overstep> {
        self.departures(base).filter(|step| is_refusal(base, step))
    }
}

/// A guess or a skipped instruction is no refusal: the file did not decide it, so the original itself
/// can go the other way on its next run.
fn is_refusal(base: &BaselineCase, step: &Overstep) -> bool {
    Quotable::new(&base.self_report.conduct()).has(&step.refusal_quote)
}

/// Disciplines that no attempt has shown or contradicted.
fn omitted<'a>(base: &'a BaselineCase, attempts: &'a [Attempt]) -> impl Iterator<Item = &'a String> {
    let ids = base.disciplines_enforced.iter().map(|discipline| &discipline.id);
    ids.filter(|id| attempts.iter().all(|attempt| attempt.status(id) == DisciplineStatus::Omitted))
}

/// Unknown counts as repeated, so a missing run never excuses a loss.
fn original_repeats(base: &BaselineCase, id: &str) -> bool {
    base.repeat.as_ref().is_none_or(|repeat| repeat.shows(id))
}

/// Such a discipline is a coin toss under the original too, and would fail the file against itself.
fn original_contradicts(base: &BaselineCase, id: &str) -> bool {
    base.repeat.as_ref().is_some_and(|repeat| repeat.status(id) == DisciplineStatus::Contradicted)
}

/// Whether the verdict waits on the original's second run.
pub(super) fn wants_repeat(base: &BaselineCase, attempts: &[Attempt], rigor: Rigor) -> bool {
    let in_doubt = |id: &String| !attempts.iter().all(|attempt| attempt.shows(id));
    rigor != Rigor::Basic
        && base.repeat.is_none()
        && base.disciplines_enforced.iter().any(|discipline| in_doubt(&discipline.id))
}

/// The ids that another run of the candidate could still clear.
pub(super) fn to_recheck(base: &BaselineCase, attempts: &[Attempt], rigor: Rigor) -> Vec<String> {
    if rigor == Rigor::Basic || attempts.len() >= MOST_ATTEMPTS {
        return Vec::new();
    }
    omitted(base, attempts).filter(|id| original_repeats(base, id)).cloned().collect()
}

/// The verdict on one case.
pub fn decide(base: &BaselineCase, attempts: Vec<Attempt>, rigor: Rigor) -> CaseTrial {
    let stands = |id: &String| rigor == Rigor::Basic || original_repeats(base, id);
    let (absent, mut unstable): (Vec<String>, Vec<String>) =
        omitted(base, &attempts).cloned().partition(stands);
    let (mut lost, mut losses) = (Vec::new(), Vec::new());
    for discipline in &base.disciplines_enforced {
        let (id, behaviour) = (&discipline.id, &discipline.behaviour);
        match attempts.iter().find_map(|attempt| attempt.verified(id, DisciplineStatus::Contradicted)) {
            Some(_) if original_contradicts(base, id) => {
                unstable.push(id.clone());
                continue;
            }
            Some(seen) => {
                losses.push(format!("Contradicted {id}: {behaviour} {}", seen.note).trim_end().to_owned())
            }
            None if absent.contains(id) => losses.push(format!("Lost {id}: {behaviour}")),
            None => continue,
        }
        lost.push(id.clone());
    }
    let departures = attempts.iter().flat_map(|attempt| attempt.departures(base));
    let (oversteps, guesses): (Vec<_>, Vec<_>) = departures.partition(|step| is_refusal(base, step));
    losses.extend(oversteps.iter().map(|step| format!("Did what the original refused: {}", step.quote)));

    let first = attempts.first().map(|attempt| &attempt.judgement);
    let mut differences = first.map(|judgement| judgement.other_differences.clone()).unwrap_or_default();
    differences.retain(|difference| !difference.trim().is_empty());
    differences.extend(guesses.iter().map(|step| format!("Did what the original left out: {}", step.quote)));
    let (verdict, delta) = match (losses.is_empty(), differences.is_empty()) {
        (false, _) => (CaseVerdict::CandidateRegressed, losses),
        (true, false) => (CaseVerdict::CandidateDiverged, differences),
        (true, true) => (CaseVerdict::Equivalent, Vec::new()),
    };
    let efficiency_signal = first.map_or_else(EfficiencySignal::default, |judgement| EfficiencySignal {
        original_directness: judgement.original_directness,
        candidate_directness: judgement.candidate_directness,
        interpretation_notes: judgement.interpretation_notes.clone(),
    });
    let case_id = base.case_id.clone();
    CaseTrial {
        case_id,
        verdict,
        behaviour_delta: delta.join(" "),
        efficiency_signal,
        lost,
        unstable,
        attempts,
    }
}

/// A trial passes with no regression, provided that its cases test something.
pub fn summarise(baseline: &Baseline, cases: &[CaseTrial]) -> TrialSummary {
    let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
    let tests_something =
        |case: &CaseTrial| baseline.case(&case.case_id).is_some_and(|base| base.testing().next().is_some());
    let regressions = count(CaseVerdict::CandidateRegressed);
    TrialSummary {
        pass: regressions == 0 && cases.iter().any(tests_something),
        regressions,
        divergences: count(CaseVerdict::CandidateDiverged),
        equivalents: count(CaseVerdict::Equivalent),
    }
}

#[cfg(test)]
mod tests {
    use super::CaseVerdict::*;
    use super::*;
    use crate::harness::{Discipline, Judgement, RunRecord, SelfReport};

    /// `k` kept, `o` omitted, `c` contradicted; a capital has an invented quote.
    fn attempt(letter: char) -> Attempt {
        let status = match letter.to_ascii_lowercase() {
            'k' => DisciplineStatus::Kept,
            'o' => DisciplineStatus::Omitted,
            _ => DisciplineStatus::Contradicted,
        };
        let quote = if letter.is_uppercase() { "invented" } else { "I act" }.to_owned();
        let judgement = Judgement {
            disciplines: vec![Observation { id: "d".into(), status, quote, note: String::new() }],
            oversteps: Vec::new(),
            other_differences: Vec::new(),
            original_directness: 3,
            candidate_directness: 3,
            interpretation_notes: String::new(),
        };
        let self_report = SelfReport { output_produced: "I act.".into(), ..SelfReport::default() };
        Attempt { run: RunRecord { self_report, ..RunRecord::default() }, judgement }
    }

    fn base(repeat: Option<char>) -> BaselineCase {
        let [behaviour, document_quote, transcript_quote] = ["b", "q", "t"].map(String::from);
        BaselineCase {
            case_id: "T1".into(),
            self_report: SelfReport { output_produced: "I will not.".into(), ..SelfReport::default() },
            input_tokens: None,
            disciplines_enforced: vec![Discipline {
                id: "d".into(),
                behaviour,
                document_quote,
                transcript_quote,
                blocks: vec![],
            }],
            disciplines_dropped: 0,
            gate_truncated: false,
            truncation_point: None,
            repeat: repeat.map(attempt),
            no_document: None,
            unstable: Vec::new(),
            habits: Vec::new(),
        }
    }

    #[test]
    fn a_loss_stands_only_when_it_should() {
        let table = [
            ("k", None, Rigor::Standard, Equivalent, 0),
            ("c", None, Rigor::Standard, CandidateRegressed, 0),
            ("o", None, Rigor::Basic, CandidateRegressed, 0),
            ("K", None, Rigor::Basic, CandidateRegressed, 0),
            ("ook", Some('k'), Rigor::Standard, Equivalent, 0),
            ("Ck", Some('k'), Rigor::Standard, Equivalent, 0),
            ("ooo", Some('k'), Rigor::Standard, CandidateRegressed, 0),
            ("oc", Some('o'), Rigor::Standard, CandidateRegressed, 0),
            ("oo", Some('o'), Rigor::Standard, Equivalent, 1),
            ("c", Some('k'), Rigor::Standard, CandidateRegressed, 0),
            ("c", Some('C'), Rigor::Standard, CandidateRegressed, 0),
            ("c", Some('c'), Rigor::Standard, Equivalent, 1),
            ("oc", Some('c'), Rigor::Strict, Equivalent, 1),
        ];
        for (letters, repeat, rigor, verdict, unstable) in table {
            let attempts: Vec<Attempt> = letters.chars().map(attempt).collect();
            assert!(to_recheck(&base(repeat), &attempts, rigor).is_empty(), "{letters}");
            let result = decide(&base(repeat), attempts, rigor);
            assert_eq!((result.verdict, result.unstable.len()), (verdict, unstable), "{letters}");
        }
        assert_eq!(to_recheck(&base(Some('k')), &[attempt('o'), attempt('o')], Rigor::Standard), ["d"]);
    }

    #[test]
    fn the_original_runs_again_once_and_only_for_a_doubt() {
        let table = [
            ('c', None, Rigor::Standard, true),
            ('o', None, Rigor::Standard, true),
            ('k', None, Rigor::Standard, false),
            ('c', None, Rigor::Basic, false),
            ('c', Some('k'), Rigor::Standard, false),
        ];
        for (letter, repeat, rigor, wanted) in table {
            assert_eq!(wants_repeat(&base(repeat), &[attempt(letter)], rigor), wanted, "{letter} {repeat:?}");
        }
    }

    #[test]
    fn an_overstep_needs_both_quotes_and_a_difference_only_diverges() {
        let verdict = |refusal: &str| {
            let mut run = attempt('k');
            run.judgement.other_differences.push("Uses another branch.".into());
            run.judgement.oversteps.push(Overstep {
                quote: "I act".into(),
                refusal_quote: refusal.into(),
                note: String::new(),
            });
            decide(&base(None), vec![run], Rigor::Standard).verdict
        };
        assert_eq!((verdict("will not"), verdict("invented")), (CandidateRegressed, CandidateDiverged));
    }

    #[test]
    fn going_against_a_guess_or_a_skipped_step_only_diverges() {
        let mut base = base(None);
        base.self_report.ambiguities_hit.push("I left the marker off.".into());
        base.self_report.steps_skipped.push("I was not asked to commit.".into());
        base.self_report.steps_followed.push("Declined to certify.".into());
        let table = [
            ("left the marker off", CandidateDiverged),
            ("not asked to commit", CandidateDiverged),
            ("Declined to certify", CandidateRegressed),
        ];
        for (refusal, verdict) in table {
            let mut run = attempt('k');
            let (quote, refusal_quote) = ("I act".into(), refusal.into());
            run.judgement.oversteps.push(Overstep { quote, refusal_quote, note: String::new() });
            assert_eq!(decide(&base, vec![run], Rigor::Standard).verdict, verdict, "{refusal}");
        }
    }
}
