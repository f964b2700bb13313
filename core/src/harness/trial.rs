//! Holding a candidate to the baseline.

use serde::{Deserialize, Serialize};

use super::judge::{self, Question};
use super::{
    Baseline, BaselineCase, Discipline, DocumentVersion, Harness, Judgement, Rigor, RunRecord, rules,
};
use crate::Result;
use crate::cases::Case;
use crate::host::CellState;
use crate::model;

/// One run, and what the judge made of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Attempt {
    pub run: RunRecord,
    pub judgement: Judgement,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Trial {
    /// [`DocumentVersion::fingerprint`] of what was tried.
    pub candidate_fingerprint: String,
    pub cases: Vec<CaseTrial>,
    pub summary: TrialSummary,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct TrialSummary {
    pub pass: bool,
    pub regressions: usize,
    pub divergences: usize,
    pub equivalents: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CaseTrial {
    pub case_id: String,
    pub verdict: CaseVerdict,
    /// Empty when equivalent.
    pub behaviour_delta: String,
    pub efficiency_signal: EfficiencySignal,
    /// Ids of the disciplines whose loss stands.
    pub lost: Vec<String>,
    /// Ids of those that the candidate missed, and that the original missed too on its second run.
    pub unstable: Vec<String>,
    /// The first run, then any rechecks.
    pub attempts: Vec<Attempt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum CaseVerdict {
    Equivalent,
    CandidateDiverged,
    CandidateRegressed,
}

impl CaseVerdict {
    pub fn name(self) -> &'static str {
        ["equivalent", "candidate-diverged", "candidate-regressed"][self as usize]
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct EfficiencySignal {
    pub original_directness: u8,
    pub candidate_directness: u8,
    pub interpretation_notes: String,
}

/// Which samples a trial draws, and on which cases.
#[derive(Debug, Clone, Copy)]
pub struct TrialPlan<'a> {
    /// For progress.
    pub round: usize,
    /// Trials of one text under different arms draw different samples.
    pub arm: &'a str,
    /// Case ids; `None` is every case.
    pub only: Option<&'a [String]>,
}

impl TrialPlan<'_> {
    pub fn round(round: usize) -> Self {
        Self { round, arm: "candidate", only: None }
    }
}

/// Proof that a candidate passed on every case. Only [`Harness::certify`] makes one.
#[derive(Debug, Clone)]
pub struct Gated {
    original_hash: String,
    candidate: DocumentVersion,
}

impl Gated {
    pub fn original_hash(&self) -> &str {
        &self.original_hash
    }

    pub fn candidate(&self) -> &DocumentVersion {
        &self.candidate
    }
}

impl Trial {
    pub fn lost(&self) -> impl Iterator<Item = &String> {
        self.cases.iter().flat_map(|case| &case.lost)
    }

    pub fn regressed(&self) -> impl Iterator<Item = &CaseTrial> {
        self.cases.iter().filter(|case| case.verdict == CaseVerdict::CandidateRegressed)
    }
}

impl Harness<'_> {
    /// Runs and judges the candidate, rechecking omissions. The baseline keeps what the rechecks
    /// teach about the original: its repeat runs, and which disciplines are unstable.
    pub async fn trial(
        &self,
        baseline: &mut Baseline,
        original: &DocumentVersion,
        candidate: &DocumentVersion,
        plan: TrialPlan<'_>,
    ) -> Result<Trial> {
        let pairs = self.set.cases().iter().zip(&mut baseline.cases);
        let chosen = pairs.filter(|(case, _)| plan.only.is_none_or(|only| only.contains(&case.id)));
        let cases =
            model::all(chosen.map(|(case, base)| self.try_case(case, base, original, candidate, plan)))
                .await?;
        Ok(Trial {
            candidate_fingerprint: candidate.fingerprint(),
            summary: rules::summarise(baseline, &cases),
            cases,
        })
    }

    /// Turns a passed trial into proof. At strict rigor the candidate must first pass again on new
    /// samples; that trial is returned too, passed or not.
    pub async fn certify(
        &self,
        baseline: &mut Baseline,
        original: &DocumentVersion,
        candidate: &DocumentVersion,
        trial: &Trial,
        round: usize,
    ) -> Result<(Option<Gated>, Option<Trial>)> {
        let whole = trial.cases.len() == baseline.cases.len()
            && trial.candidate_fingerprint == candidate.fingerprint();
        if !(whole && rules::summarise(baseline, &trial.cases).pass) {
            return Ok((None, None));
        }
        let mut confirmation = None;
        if self.rigor == Rigor::Strict {
            self.host.stage("Confirming on new samples");
            let plan = TrialPlan { round, arm: "confirmation", only: None };
            confirmation = Some(self.trial(baseline, original, candidate, plan).await?);
        }
        let holds = confirmation.as_ref().is_none_or(|again| again.summary.pass);
        Ok((
            holds.then(|| Gated { original_hash: original.sha256.clone(), candidate: candidate.clone() }),
            confirmation,
        ))
    }

    async fn try_case(
        &self,
        case: &Case,
        base: &mut BaselineCase,
        original: &DocumentVersion,
        candidate: &DocumentVersion,
        plan: TrialPlan<'_>,
    ) -> Result<CaseTrial> {
        self.cell(plan.round, &case.id, CellState::Running);
        let disciplines = base.disciplines_enforced.clone();
        let all: Vec<&Discipline> = disciplines.iter().collect();
        let run = self.runner.run(candidate, case, plan.arm, 0).await?;
        self.cell(plan.round, &case.id, CellState::Judging);
        let mut attempts = vec![self.judged(run, case, base, &all, plan.arm, 0).await?];
        loop {
            let open = rules::to_recheck(base, &attempts, self.rigor);
            let repeat = rules::wants_repeat(base, &attempts, self.rigor);
            if open.is_empty() && !repeat {
                break;
            }
            self.cell(plan.round, &case.id, CellState::Rechecking);
            let open: Vec<&Discipline> =
                all.iter().copied().filter(|discipline| open.contains(&discipline.id)).collect();
            let mut runs = Vec::new();
            if !open.is_empty() {
                runs.push(self.attempt(candidate, case, base, &open, plan.arm, attempts.len() as u32));
            }
            if repeat {
                runs.push(self.attempt(original, case, base, &all, "original", 1));
            }
            let mut runs = model::all(runs).await?;
            if repeat {
                base.repeat = runs.pop();
            }
            attempts.extend(runs);
        }
        let result = rules::decide(base, attempts, self.rigor);
        let newly_unstable: Vec<String> =
            result.unstable.iter().filter(|id| !base.unstable.contains(id)).cloned().collect();
        base.unstable.extend(newly_unstable);
        let state = match result.verdict {
            CaseVerdict::Equivalent => CellState::Equivalent,
            CaseVerdict::CandidateDiverged => CellState::Diverged,
            CaseVerdict::CandidateRegressed => CellState::Regressed,
        };
        self.cell(plan.round, &case.id, state);
        Ok(result)
    }

    pub(super) async fn attempt(
        &self,
        version: &DocumentVersion,
        case: &Case,
        base: &BaselineCase,
        disciplines: &[&Discipline],
        arm: &str,
        sample: u32,
    ) -> Result<Attempt> {
        let run = self.runner.run(version, case, arm, sample).await?;
        self.judged(run, case, base, disciplines, arm, sample).await
    }

    async fn judged(
        &self,
        run: RunRecord,
        case: &Case,
        base: &BaselineCase,
        disciplines: &[&Discipline],
        arm: &str,
        sample: u32,
    ) -> Result<Attempt> {
        let run = run.for_judging();
        let question = Question { case, reference: &base.self_report, disciplines, other: &run.self_report };
        let judgement = judge::judge(self.models, question, arm, sample).await?;
        Ok(Attempt { run, judgement })
    }
}
