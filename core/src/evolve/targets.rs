//! Which instructions a run works on, and why it leaves the others. No model is called.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Evidence, Kind, Pass, Settings, candidate, guards};
use crate::document::text::excerpt;
use crate::evidence::{self, Attributed, Instruction, InstructionScore, Record, Severity, Signal, Unscored};
use crate::host::{Host, path};
use crate::{Error, Result, store};

const DEFAULT_MAX_TARGETS: usize = 3;
const DEFAULT_THRESHOLD: f64 = 3.0;
const LEAST_BUILDS: usize = 2;
const SOURCE_CODE: &str = "c cc cjs cpp cs cts dart ex go h hpp java js jsx kt lua mjs mts php pl ps1 py rb rs scala sh swift ts tsx zig";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum ArtifactClass {
    Rule,
    Skill,
    Agent,
    Reference,
    Primer,
    Template,
    /// Not Markdown or plain text, so loadbearing does not write it.
    Unknown,
}

impl ArtifactClass {
    pub fn of(file: &str) -> Self {
        let folder = |name: &str| match name {
            "agents" => Some(Self::Agent),
            "references" => Some(Self::Reference),
            "primers" => Some(Self::Primer),
            "templates" => Some(Self::Template),
            _ => None,
        };
        match () {
            () if !crate::proposal::is_instruction_file(file) => Self::Unknown,
            () if path::file_name(file).eq_ignore_ascii_case("SKILL.md") => Self::Skill,
            () => path::parent(file).rsplit('/').find_map(folder).unwrap_or(Self::Rule),
        }
    }

    pub fn as_str(self) -> &'static str {
        ["rule", "skill", "agent", "reference", "primer", "template", "unknown"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionConfidence"))]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

pub struct Target<'a> {
    pub instruction: Rc<Instruction>,
    pub kind: Kind,
    pub confidence: Confidence,
    /// The outcomes that speak for the change, newest first.
    pub records: Vec<&'a Record>,
    pub builds: usize,
    /// The score that nominated it. A rewrite has none.
    pub score: Option<InstructionScore>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionTarget"))]
pub struct TargetView {
    pub principle_id: String,
    pub target_path: String,
    pub excerpt: String,
    pub proposal_kind: Kind,
    pub artifact_class: ArtifactClass,
    pub confidence: Confidence,
    pub failure_kind: Option<String>,
    pub builds: usize,
    pub net_score: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionSkip"))]
pub struct Skip {
    pub principle_id: String,
    pub target_path: String,
    pub proposal_kind: Kind,
    pub title: String,
    pub reason: String,
    /// The cause and the next step, where the reason alone does not give them.
    pub message: Option<String>,
}

impl Skip {
    fn of(instruction: &Instruction, kind: Kind, reason: &str) -> Self {
        Self {
            title: title_of(instruction, kind),
            ..Self::new(&instruction.id, instruction.path(), kind, reason)
        }
    }

    fn new(id: &str, path: &str, kind: Kind, reason: &str) -> Self {
        Self {
            principle_id: id.into(),
            target_path: path.into(),
            proposal_kind: kind,
            title: title(kind, path, None),
            reason: reason.into(),
            message: advice(reason).map(str::to_owned),
        }
    }
}

fn title_of(instruction: &Instruction, kind: Kind) -> String {
    title(kind, instruction.path(), instruction.block.map(|_| instruction.text()))
}

fn title(kind: Kind, path: &str, block: Option<&str>) -> String {
    let verb = ["Rewrite", "Retire", "Reinforce"][kind as usize];
    block.map_or_else(|| format!("{verb} {path}"), |text| format!("{verb} \"{}\" in {path}", excerpt(text)))
}

fn advice(reason: &str) -> Option<&'static str> {
    Some(match reason {
        "hash_unverified" => "Its outcomes have no hash; `evolve record` adds one.",
        "confidence_below_high" => "Its outcomes name no block and give no quote.",
        "budget_exhausted" => "Raise --max-targets to include it.",
        "superseded" => "Its rewrite was accepted.",
        "never_pruneable" => "It is an invariant, guards secrets or access, or is in evolve.never_retire.",
        _ => return None,
    })
}

impl Target<'_> {
    pub fn class(&self) -> ArtifactClass {
        ArtifactClass::of(self.instruction.path())
    }

    pub fn failure_kind(&self) -> Option<&'static str> {
        let stalled = self.records.iter().any(|record| record.observation.signal == Signal::Stall);
        (self.kind == Kind::Rewrite).then_some(if stalled { "stall" } else { "review_violation" })
    }

    /// Each distinct quote, with its outcome.
    pub fn quotes(&self) -> impl Iterator<Item = (&str, &Record)> {
        let mut seen = std::collections::BTreeSet::new();
        self.records
            .iter()
            .filter_map(|&record| Some((quote(record)?, record)))
            .filter(move |(text, _)| seen.insert(*text))
    }

    pub fn title(&self) -> String {
        title_of(&self.instruction, self.kind)
    }

    pub fn skip(&self, reason: &str, message: Option<String>) -> Skip {
        let plain = Skip::of(&self.instruction, self.kind, reason);
        Skip { message: message.or(plain.message), ..plain }
    }

    pub fn view(&self) -> TargetView {
        TargetView {
            principle_id: self.instruction.id.clone(),
            target_path: self.instruction.path().to_owned(),
            excerpt: excerpt(self.instruction.text()),
            proposal_kind: self.kind,
            artifact_class: self.class(),
            confidence: self.confidence,
            failure_kind: self.failure_kind().map(str::to_owned),
            builds: self.builds,
            net_score: self.score.as_ref().map(|score| score.net_score),
        }
    }
}

fn quote(record: &Record) -> Option<&str> {
    record.observation.quote.as_deref().map(str::trim).filter(|quote| !quote.is_empty())
}

#[derive(Default)]
pub struct Limits<'a> {
    /// `None` is both.
    pub pass: Option<Pass>,
    pub max_targets: Option<usize>,
    pub threshold: Option<f64>,
    /// Why the threshold is not the default.
    pub reason: Option<&'a str>,
    /// The cases file, if the user named one.
    pub cases: Option<&'a str>,
}

impl Limits<'_> {
    pub fn runs(&self, pass: Pass) -> bool {
        self.pass.is_none_or(|only| only == pass)
    }

    pub fn threshold(&self) -> Result<f64> {
        let threshold = self.threshold.unwrap_or(DEFAULT_THRESHOLD);
        if threshold <= 0.0 || !threshold.is_finite() {
            return Err(Error::input("bad-threshold", "The threshold must be above 0. Leave it out for 3."));
        }
        if threshold != DEFAULT_THRESHOLD && self.reason.is_none_or(|reason| reason.trim().is_empty()) {
            let message =
                "A threshold other than 3 needs a reason, which goes into each proposal. Add --reason TEXT.";
            return Err(Error::input("threshold-needs-reason", message));
        }
        Ok(threshold)
    }
}

#[derive(Default)]
pub struct Selection<'a> {
    /// Best supported first.
    pub rewrites: Vec<Target<'a>>,
    /// Retire and reinforce, by id.
    pub nominations: Vec<Target<'a>>,
    pub gate_ineligible: Vec<Skip>,
    pub skipped: Vec<Skip>,
    pub scores: Vec<InstructionScore>,
    pub unscored: Vec<Unscored>,
}

pub fn select<'a>(
    host: &Host,
    evidence: &'a Evidence,
    settings: &Settings,
    limits: &Limits,
) -> Result<Selection<'a>> {
    let threshold = limits.threshold()?;
    let attribution = evidence.attribute(host);
    let mut selection = Selection { scores: evidence.scores(&attribution), ..Selection::default() };
    if limits.runs(Pass::Rewrite) {
        for (file, _) in
            attribution.missing.iter().filter(|(_, records)| records.iter().any(|r| is_serious(r)))
        {
            let reason = if path::is_inside(file) { "file_missing" } else { "path_traversal" };
            selection.gate_ineligible.push(Skip::new(file, file, Kind::Rewrite, reason));
        }
        attribution.instructions.values().for_each(|found| selection.consider_rewrite(found, limits));
        selection.rank_rewrites(evidence.now_ms, limits.max_targets.unwrap_or(DEFAULT_MAX_TARGETS));
    }
    let scores = selection.scores.iter().filter(|_| limits.runs(Pass::Score));
    for target in
        scores.filter_map(|score| nominate(&attribution.instructions[&score.principle_id], score, threshold))
    {
        match obstacle(host, &target, settings, limits)? {
            Some(reason) => selection.skipped.push(target.skip(reason, None)),
            None => selection.nominations.push(target),
        }
    }
    selection.unscored = evidence.log.malformed.iter().cloned().chain(attribution.unscored).collect();
    Ok(selection)
}

fn is_serious(record: &Record) -> bool {
    record.observation.is_negative() && record.observation.severity != Some(Severity::Info)
}

fn newest_first(mut records: Vec<&Record>) -> Vec<&Record> {
    records.sort_by_key(|record| std::cmp::Reverse(record.at_ms));
    records
}

impl<'a> Selection<'a> {
    fn consider_rewrite(&mut self, found: &Attributed<'a>, limits: &Limits) {
        let instruction = &found.instruction;
        let skip = |reason| Skip::of(instruction, Kind::Rewrite, reason);
        let mut records: Vec<&Record> =
            found.records.iter().copied().filter(|record| is_serious(record)).collect();
        if records.is_empty() {
            return;
        }
        if let Some(reason) = ineligibility(instruction, limits.cases) {
            return self.gate_ineligible.push(skip(reason));
        }
        records.retain(|record| record.observation.hash.is_some());
        if records.is_empty() {
            return self.skipped.push(skip("hash_unverified"));
        }
        let shown = records
            .iter()
            .any(|record| quote(record).is_some() || record.observation.signal == Signal::Stall);
        if !shown && instruction.block.is_none() && !has_frontmatter(instruction) {
            return self.skipped.push(skip("confidence_below_high"));
        }
        let builds = records
            .iter()
            .map(|record| &record.observation.build)
            .collect::<std::collections::BTreeSet<_>>()
            .len();
        self.rewrites.push(Target {
            instruction: instruction.clone(),
            kind: Kind::Rewrite,
            confidence: if shown { Confidence::High } else { Confidence::Medium },
            records: newest_first(records),
            builds,
            score: None,
        });
    }

    /// By builds, then negative weight. The sort is stable, so ties stay in order of id.
    fn rank_rewrites(&mut self, now_ms: i64, most: usize) {
        self.rewrites.sort_by_cached_key(|target| {
            let builds = evidence::contributions(&mut target.records.iter().copied(), now_ms);
            let weight: f64 = builds.iter().map(|build| build.weight).sum();
            (std::cmp::Reverse(target.builds), (weight * 1e6).round() as i64)
        });
        let over = self.rewrites.split_off(most.min(self.rewrites.len()));
        self.skipped.extend(over.iter().map(|target| target.skip("budget_exhausted", None)));
    }
}

/// What a score asks for, if anything.
pub(super) fn nomination(score: &InstructionScore, threshold: Option<f64>) -> Option<Kind> {
    // Compared as it is shown, to two places: a minute of decay must not keep -3.00 from counting.
    let reached =
        score.net_score.abs() + 0.005 > threshold.unwrap_or(DEFAULT_THRESHOLD) && score.net_score != 0.0;
    let kind = if score.net_score < 0.0 { Kind::Retire } else { Kind::Reinforce };
    (reached && score.contributing_builds.len() >= LEAST_BUILDS).then_some(kind)
}

fn nominate<'a>(found: &Attributed<'a>, score: &InstructionScore, threshold: f64) -> Option<Target<'a>> {
    let kind = nomination(score, Some(threshold))?;
    let speaks_for = |record: &&Record| {
        record.observation.ignored != Some(true) && record.observation.is_negative() == (kind == Kind::Retire)
    };
    Some(Target {
        instruction: found.instruction.clone(),
        kind,
        confidence: match score.corroboration {
            0 => Confidence::Low,
            1 | 2 => Confidence::Medium,
            _ => Confidence::High,
        },
        records: newest_first(found.records.iter().copied().filter(speaks_for).collect()),
        builds: score.contributing_builds.len(),
        score: Some(score.clone()),
    })
}

fn obstacle(
    host: &Host,
    target: &Target,
    settings: &Settings,
    limits: &Limits,
) -> Result<Option<&'static str>> {
    let (instruction, retire) = (&target.instruction, target.kind == Kind::Retire);
    let reference =
        matches!(target.class(), ArtifactClass::Reference | ArtifactClass::Primer | ArtifactClass::Template);
    let cannot_retire =
        || settings.is_untrusted(&*host.files, instruction.path()) || !candidate::can_retire(instruction);
    Ok(match () {
        () if retire && guards::is_never_pruneable(host, settings, instruction)? => Some("never_pruneable"),
        () if instruction.artifact.document.is_none() => Some("artifact_unresolved"),
        () if retire && reference => Some("non_retirable_artifact_class"),
        () if ineligibility(instruction, limits.cases).is_some() || (retire && cannot_retire()) => {
            Some("not_gate_eligible")
        }
        () => None,
    })
}

pub(super) fn has_frontmatter(instruction: &Instruction) -> bool {
    instruction.artifact.document.as_ref().is_some_and(|document| document.frontmatter().is_some())
}

/// Why no gate can test a change to this file.
pub(super) fn ineligibility(instruction: &Instruction, cases: Option<&str>) -> Option<&'static str> {
    let file = instruction.path();
    let extension = file.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    let in_folder = |name: &str| file.split('/').any(|part| part.eq_ignore_ascii_case(name));
    match () {
        () if !path::is_inside(file) || in_folder(".git") => Some("path_traversal"),
        () if !instruction.artifact.exists => Some("file_missing"),
        () if in_folder(store::DIR) || cases.is_some_and(|cases| path::normalise(cases) == file) => {
            Some("harness_entrypoint")
        }
        () if SOURCE_CODE.split(' ').any(|code| Some(code) == extension.as_deref()) => {
            Some("tool_description_not_loadable")
        }
        () if instruction.artifact.document.is_none() => Some("artifact_unresolved"),
        () => None,
    }
}
