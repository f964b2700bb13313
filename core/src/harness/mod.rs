//! The A/B harness: run both versions on confirmed cases, and find what the candidate lost.
//!
//! Models supply observations. Code checks their quotes and sets every verdict ([`rules`]).

mod baseline;
mod directness;
mod extractor;
mod judge;
mod references;
pub mod rules;
mod runner;
mod transcript;
mod trial;
mod version;

use serde::{Deserialize, Serialize};

use crate::cases::ConfirmedSet;
use crate::host::{CellState, Host, ProgressEvent};
use crate::model::Models;
pub use baseline::{Baseline, BaselineCase, Discipline};
pub use directness::Directness;
pub use judge::{DisciplineStatus, Judgement, Observation, Overstep};
pub use runner::{Agent, MAX_READS, Runner, Wrapper};
pub use transcript::{RunRecord, SelfReport, TruncationPoint};
pub use trial::{Attempt, CaseTrial, CaseVerdict, EfficiencySignal, Gated, Trial, TrialPlan, TrialSummary};
pub use version::{DocumentVersion, Loader, OnDemandFile};

/// How much a run spends on telling a loss from noise.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Rigor {
    /// Every omission stands.
    Basic,
    /// Omissions are rechecked.
    #[default]
    Standard,
    /// Adds the same document again, no document, and a fresh confirmation.
    Strict,
}

impl Rigor {
    pub fn name(self) -> &'static str {
        ["basic", "standard", "strict"][self as usize]
    }
}

pub struct Harness<'a> {
    pub host: &'a Host,
    pub models: &'a Models,
    pub set: &'a ConfirmedSet,
    pub runner: Runner<'a>,
    pub rigor: Rigor,
}

/// The most that a run can cost, if no reply has to be asked for again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct WorstCase {
    /// Cases × (1 + rounds).
    pub runner_calls: usize,
    /// Runner calls for rechecks and controls.
    pub recheck_calls: usize,
    /// Of every role.
    pub calls: usize,
    pub tokens: usize,
}

impl WorstCase {
    /// For one baseline and `rounds` trials of a document of `tokens`.
    pub fn of(cases: usize, rounds: usize, tokens: usize, rigor: Rigor) -> Self {
        // A prompt's own text, the case, and one or two transcripts with the reply.
        const RUN: usize = 2_000;
        const READ: usize = 4_000;
        let runner_calls = cases * (1 + rounds);
        let recheck_calls = cases
            * match rigor {
                Rigor::Basic => 0,
                Rigor::Standard => 1 + 2 * rounds,
                Rigor::Strict => 2 + 5 * rounds,
            };
        // Every run is read once: by the extractor, with the document, or by the judge.
        let runs = runner_calls + recheck_calls;
        let tokens = runs.saturating_mul(tokens + RUN + READ).saturating_add(cases.saturating_mul(tokens));
        Self { runner_calls, recheck_calls, calls: 2 * runs, tokens }
    }

    /// With more calls of about `tokens` each.
    pub fn plus(self, calls: usize, tokens: usize) -> Self {
        Self {
            calls: self.calls + calls,
            tokens: self.tokens.saturating_add(calls.saturating_mul(tokens)),
            ..self
        }
    }
}

impl<'a> Harness<'a> {
    /// A harness whose runner states its behaviour, wrapped as suits the file at `path`.
    pub fn new(host: &'a Host, models: &'a Models, set: &'a ConfirmedSet, path: &str, rigor: Rigor) -> Self {
        Self { host, models, set, runner: Runner::new(host, models, Wrapper::for_path(path)), rigor }
    }

    /// With the user's own agent as the runner, if one is named.
    pub fn with_agent(mut self, agent: Option<Agent>) -> Self {
        self.runner = self.runner.with_agent(agent);
        self
    }

    fn cell(&self, round: usize, case_id: &str, state: CellState) {
        self.host.progress.emit(ProgressEvent::Cell { round, case_id: case_id.to_owned(), state });
    }
}
