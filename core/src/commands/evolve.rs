//! Scoring instructions by their outcomes, and proposing changes to them.

mod evaluate;
mod expectations;
mod listing;
mod record;

use serde::Deserialize;

use super::Outcome;
use super::cases::CasesView;
use crate::Result;
use crate::config::ModelSettings;
use crate::diff::printable;
use crate::evidence::{Observation, Unscored};
use crate::evolve::{self as workflow, Board, Evidence, GateResult, Limits, Pass, Passes, Tracking};
use crate::host::Host;
pub use evaluate::*;
pub use expectations::*;
pub use listing::*;
pub use record::*;

super::commands! {
    "evolve" => evolve(EvolveRequest) -> Passes,
    "evolve-record" => record(RecordOutcomeRequest) -> Observation,
    "evolve-scores" => scores(ScoresRequest) -> ScoresOutcome,
    "evolve-targets" => targets(EvolveRequest) -> TargetsOutcome,
    "evolve-evaluate" => evaluate(EvaluateRequest) -> GateResult,
    "evolve-track" => track(TrackRequest) -> Tracking,
    "evolve-board" => board(BoardRequest) -> Board,
    "cases-expect" => expectations(ExpectationsRequest) -> CasesView,
}

/// A terminal gets this many unscored lines. JSON has them all.
const MOST_LISTED: usize = 20;

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct EvolveRequest {
    /// Both if absent.
    pub pass: Option<Pass>,
    /// All if empty.
    pub builds: Vec<String>,
    pub now: Option<String>,
    pub max_targets: Option<usize>,
    pub threshold: Option<f64>,
    /// Why the threshold is changed.
    pub reason: Option<String>,
    pub cases: Option<String>,
    pub model: ModelSettings,
}

impl EvolveRequest {
    fn limits(&self) -> Limits<'_> {
        let Self { pass, max_targets, threshold, .. } = *self;
        Limits { pass, max_targets, threshold, reason: self.reason.as_deref(), cases: self.cases.as_deref() }
    }
}

pub async fn evolve(host: &Host, request: EvolveRequest) -> Result<Passes> {
    let evidence = Evidence::load(host, &request.builds, request.now.as_deref())?;
    workflow::run(host, &evidence, &request.limits(), &request.model).await
}

impl Outcome for Passes {
    fn text(&self) -> String {
        let rewrite = self.rewrite.iter().map(workflow::rewrite_summary);
        let score = self.score.iter().map(|pass| workflow::score_summary(pass, self.scores_read));
        let text = rewrite.chain(score).collect::<Vec<_>>().join("\n")
            + &unscored_text(&self.unscored.iter().collect::<Vec<_>>());
        text.trim_end().to_owned()
    }
}

fn unscored_text(lines: &[&Unscored]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let line = |line: &&Unscored| {
        format!("- {}:{}: {}: {}\n", line.file, line.line, line.reason.as_str(), printable(&line.detail))
    };
    let more = lines
        .len()
        .checked_sub(MOST_LISTED + 1)
        .map(|more| format!("- and {} more, which --json lists\n", more + 1));
    format!(
        "\n#### Not scored\n\n{}{}",
        lines.iter().take(MOST_LISTED).map(line).collect::<String>(),
        more.unwrap_or_default()
    )
}
