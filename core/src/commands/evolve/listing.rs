//! What the outcomes say: scores, targets, and the builds around a change. No model is called.

use serde::{Deserialize, Serialize};

use super::{EvolveRequest, unscored_text};
use crate::Result;
use crate::commands::Outcome;
use crate::document::text::{count, excerpt};
use crate::evidence::{InstructionScore, Unscored, UnscoredReason};
use crate::evolve::{self as workflow, Board, Evidence, Settings, Skip, Target, TargetView, Tracking};
use crate::host::{Host, time};

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct ScoresRequest {
    pub builds: Vec<String>,
    pub now: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ScoresOutcome {
    /// The time from which ages are taken. `None` with no outcomes.
    pub now: Option<String>,
    pub scores: Vec<InstructionScore>,
    pub malformed: Vec<Unscored>,
    pub unattributed_positive: Vec<Unscored>,
    pub unattributed_negative: Vec<Unscored>,
    pub flagged: Vec<Unscored>,
    /// The start of each scored instruction.
    #[serde(skip)]
    excerpts: Vec<String>,
}

pub async fn scores(host: &Host, request: ScoresRequest) -> Result<ScoresOutcome> {
    let evidence = Evidence::load(host, &request.builds, request.now.as_deref())?;
    let attribution = evidence.attribute(host);
    let scores = evidence.scores(&attribution);
    let listed = |reasons: &[UnscoredReason]| {
        attribution.unscored.iter().filter(|line| reasons.contains(&line.reason)).cloned().collect()
    };
    Ok(ScoresOutcome {
        now: (!evidence.log.records.is_empty()).then(|| time::format(evidence.now_ms)),
        excerpts: scores
            .iter()
            .map(|score| excerpt(attribution.instructions[&score.principle_id].instruction.text()))
            .collect(),
        scores,
        malformed: evidence.log.malformed.clone(),
        unattributed_positive: listed(&[UnscoredReason::UnattributedPositive]),
        unattributed_negative: listed(&[UnscoredReason::UnattributedNegative]),
        flagged: listed(&[UnscoredReason::HashMismatch, UnscoredReason::ArtifactMissing]),
    })
}

impl Outcome for ScoresOutcome {
    fn text(&self) -> String {
        let row = |(score, excerpt): (&InstructionScore, &String)| {
            format!(
                "{:>+8.2} {:>7}  {}  {excerpt}\n",
                score.net_score,
                score.contributing_builds.len(),
                score.principle_id
            )
        };
        let table = match &self.now {
            Some(now) if !self.scores.is_empty() => {
                let rows: String = self.scores.iter().zip(&self.excerpts).map(row).collect();
                format!("     Net  Builds  Instruction, as of {now}\n{rows}")
            }
            _ => "No instruction has a score yet. Add outcomes with `loadbearing evolve record` or `loadbearing learn`.\n".to_owned(),
        };
        let lists =
            [&self.malformed, &self.flagged, &self.unattributed_negative, &self.unattributed_positive];
        (table + &unscored_text(&lists.into_iter().flatten().collect::<Vec<_>>())).trim_end().to_owned()
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct TargetsOutcome {
    /// Rewrites in the order of their rank, then nominations by id.
    pub targets: Vec<TargetView>,
    pub gate_ineligible: Vec<Skip>,
    pub skipped: Vec<Skip>,
    pub unscored: Vec<Unscored>,
}

pub async fn targets(host: &Host, request: EvolveRequest) -> Result<TargetsOutcome> {
    let evidence = Evidence::load(host, &request.builds, request.now.as_deref())?;
    let selection = workflow::select(host, &evidence, &Settings::load(&*host.files)?, &request.limits())?;
    Ok(TargetsOutcome {
        targets: selection.rewrites.iter().chain(&selection.nominations).map(Target::view).collect(),
        gate_ineligible: selection.gate_ineligible,
        skipped: selection.skipped,
        unscored: selection.unscored,
    })
}

impl Outcome for TargetsOutcome {
    fn text(&self) -> String {
        let row = |target: &TargetView| {
            let net = target.net_score.map(|net| format!(", net {net:+.2}")).unwrap_or_default();
            let (kind, builds) = (target.proposal_kind.as_str(), count(target.builds, "build"));
            format!("{kind:<9}  {} ({builds}{net})\n           {}\n", target.principle_id, target.excerpt)
        };
        let parts = [
            if self.targets.is_empty() {
                "No instruction is a target.\n".to_owned()
            } else {
                self.targets.iter().map(row).collect()
            },
            workflow::skip_list("Gate-ineligible", &self.gate_ineligible),
            workflow::skip_list("Skipped", &self.skipped),
            unscored_text(&self.unscored.iter().collect::<Vec<_>>()),
        ];
        parts.concat().trim_end().to_owned()
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct TrackRequest {
    pub id: String,
}

pub async fn track(host: &Host, request: TrackRequest) -> Result<Tracking> {
    workflow::track(host, &Evidence::load(host, &[], None)?, &request.id)
}

impl Outcome for Tracking {
    fn text(&self) -> String {
        let commit =
            self.applying_commit.as_ref().map(|commit| format!(", in commit {commit}")).unwrap_or_default();
        let Self { proposal_id, target, applied_at, message, .. } = self;
        format!(
            "{proposal_id} on {target}: {}\nApplied at {applied_at}{commit}.\n{message}",
            self.verdict.as_str()
        )
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct BoardRequest {
    pub file: String,
}

pub async fn board(host: &Host, request: BoardRequest) -> Result<Board> {
    workflow::board(host, &Evidence::load(host, &[], None)?, &request.file)
}

impl Outcome for Board {
    fn text(&self) -> String {
        let row = |block: &workflow::BlockScore| {
            Some(format!("{:>+8.2}  {}", block.net_score?, excerpt(&block.text)))
        };
        self.blocks.iter().filter_map(row).collect::<Vec<_>>().join("\n")
    }
}
