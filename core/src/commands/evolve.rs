//! Scoring instructions by their outcomes, and proposing changes to them.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::cases::{CasesView, Workset};
use crate::cases::{self, Split};
use crate::config::ModelSettings;
use crate::document::text::{count, excerpt};
use crate::evidence::{
    self, Artifact, Instruction, InstructionScore, Observation, Severity, Signal, Unscored, UnscoredReason,
};
use crate::evolve::{
    self as workflow, Board, Evidence, GateResult, Kind, Limits, Pass, Passes, Settings, Skip, Target,
    TargetView, Tracking,
};
use crate::host::{Host, time};
use crate::model::Models;
use crate::{Error, Result, store};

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
const DAY_MS: i64 = 86_400_000;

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
        format!("- {}:{}: {}: {}\n", line.file, line.line, line.reason.as_str(), line.detail)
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

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct RecordOutcomeRequest {
    pub build: String,
    pub path: String,
    pub signal: Option<Signal>,
    /// An id or a unique excerpt.
    pub block: Option<String>,
    /// Now if absent.
    pub at: Option<String>,
    /// The instruction's present hash if absent.
    pub hash: Option<String>,
    pub severity: Option<Severity>,
    pub verdict: Option<String>,
    pub role: Option<String>,
    pub step: Option<String>,
    pub adversarial: Option<bool>,
    pub external: Option<bool>,
    pub ignored: Option<bool>,
    pub quote: Option<String>,
}

pub async fn record(host: &Host, request: RecordOutcomeRequest) -> Result<Observation> {
    let named = !request.build.trim().is_empty() && !request.path.trim().is_empty();
    let Some(signal) = request.signal.filter(|_| named) else {
        return Err(Error::usage(
            "incomplete-outcome",
            "An outcome needs a path, a build and a signal. Give all three.",
        ));
    };
    let at_ms = request.at.as_deref().map(workflow::parse_time).transpose()?.unwrap_or(host.clock.now_ms());
    if at_ms > host.clock.now_ms() + DAY_MS {
        let message =
            "That time is in the future, and every other outcome would be aged from it. Correct it.";
        return Err(Error::input("bad-time", message));
    }
    let instruction = named_instruction(host, &request.path, request.block.as_deref())?;
    let line = Observation {
        version: Some(evidence::VERSION),
        build: request.build,
        at: time::format(at_ms),
        path: instruction.path().to_owned(),
        signal,
        block: instruction.block_id().map(str::to_owned),
        hash: request.hash.or(instruction.hash().map(str::to_owned)),
        severity: request.severity,
        verdict: request.verdict,
        role: request.role,
        step: request.step,
        adversarial: request.adversarial,
        external: request.external,
        ignored: request.ignored,
        quote: request.quote,
    };
    evidence::append(&*host.files, &line)?;
    Ok(line)
}

fn named_instruction(host: &Host, path: &str, block: Option<&str>) -> Result<Instruction> {
    let artifact = Rc::new(Artifact::read(&*host.files, path));
    if !artifact.exists {
        return Err(Error::input(
            "file-missing",
            format!("{path} is not a file in this project. Check the path."),
        ));
    }
    let find = |name: &str| {
        let message = || {
            format!(
                "No single block of {path} matches {:?}. Quote words that stand in one block only.",
                excerpt(name)
            )
        };
        artifact.find_block(name).ok_or_else(|| Error::input("unknown-block", message()))
    };
    let block = block.map(find).transpose()?;
    Ok(Instruction::new(artifact, block))
}

impl Outcome for Observation {
    fn text(&self) -> String {
        let block = self.block.as_ref().map(|block| format!("#{block}")).unwrap_or_default();
        format!("Recorded for {}{block} in build {}.", self.path, self.build)
    }
}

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
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct EvaluateRequest {
    pub path: String,
    /// The file that holds the changed text.
    pub candidate: String,
    pub kind: Kind,
    /// Holdout if empty.
    pub splits: Vec<Split>,
    pub cases: Option<String>,
    pub model: ModelSettings,
}

pub async fn evaluate(host: &Host, request: EvaluateRequest) -> Result<GateResult> {
    if request.kind == Kind::Reinforce {
        return Err(Error::usage(
            "nothing-to-evaluate",
            "A reinforcement changes no text. The kind must be rewrite or retire.",
        ));
    }
    let candidate = store::read_document(&*host.files, &request.candidate)?;
    let splits = if request.splits.is_empty() { &[Split::Holdout] } else { &request.splits[..] };
    let subject = (request.path.as_str(), &candidate);
    workflow::evaluate(host, &request.model, request.cases.as_deref(), subject, request.kind, splits).await
}

impl Outcome for GateResult {
    fn text(&self) -> String {
        let word = |passed| if passed { "pass" } else { "fail" };
        let row = |case: &workflow::CaseOutcome| {
            let split = if case.split == Split::Train { "train, not counted" } else { "holdout" };
            let tie = if case.unrepeated { " (differed once, and not again)" } else { "" };
            format!(
                "\n  {} ({split}): {} -> {}{tie}",
                case.case_id,
                word(case.baseline),
                word(case.candidate)
            )
        };
        let verdict = if self.accepted { "Accepted" } else { "Not accepted" };
        format!("{verdict}: {}{}", workflow::gate_text(self), self.cases.iter().map(row).collect::<String>())
    }

    fn exit_code(&self) -> u8 {
        if self.accepted { 0 } else { 3 }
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

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct ExpectationsRequest {
    pub file: String,
    pub cases: Option<String>,
    /// Discard the cases that exist.
    pub replace: bool,
    pub model: ModelSettings,
}

/// Readies a file's cases for the holdout gate. New ones aim at the rules that a run would test.
pub async fn expectations(host: &Host, request: ExpectationsRequest) -> Result<CasesView> {
    let mut work = Workset::open(host, &request.file, request.cases.as_deref())?;
    if work.document.blocks().is_empty() {
        return Err(Error::input(
            "no-instructions",
            format!("{} is empty. Name another file.", request.file),
        ));
    }
    if request.replace {
        work.set.cases.clear();
    }
    let rules = workflow::rules_to_test(host, &request.file)?;
    let models = Models::open(host, &request.model)?;
    host.stage("Drafting expectations");
    cases::draft_expectations(&models, &work.document, &mut work.set, &rules).await?;
    work.set.derived_at.get_or_insert(host.timestamp());
    work.save(host)
}
