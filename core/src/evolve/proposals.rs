//! An ordinary proposal for `review` and `apply`, and its twin in Markdown.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::candidate::{self, Candidate};
use super::gate::{GateResult, UNTRUSTED, Verdict};
use super::{ArtifactClass, Confidence, Kind, Limits, Target, WORKFLOW, gate_text};
use crate::document::text::{clip, count, excerpt, fold_whitespace};
use crate::evidence::LEARNED;
use crate::host::{Host, path, time};
use crate::proposal::{self, Applied, Condition, Draft, Item, ItemLabel, ItemQuote, Proposal};
use crate::{Result, diff, store};

const MOST_QUOTES: usize = 3;
const QUOTE_LENGTH: usize = 400;
const MOST_SLUG_BYTES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum ApplyChannel {
    Writer,
    Direct,
    Manual,
}

impl ApplyChannel {
    fn of(target: &Target) -> Self {
        match (target.class(), target.kind) {
            (_, Kind::Reinforce) => Self::Writer,
            (ArtifactClass::Unknown, _) => Self::Manual,
            (ArtifactClass::Rule, _) | (_, Kind::Retire) => Self::Writer,
            _ => Self::Direct,
        }
    }

    pub fn as_str(self) -> &'static str {
        ["writer", "direct", "manual"][self as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionProposal"))]
pub struct EmittedProposal {
    /// What `review` and `apply` take.
    pub id: String,
    /// Its Markdown.
    pub file: String,
    pub principle_id: String,
    pub target_path: String,
    pub artifact_class: ArtifactClass,
    pub apply_channel: ApplyChannel,
    pub proposal_kind: Kind,
    pub gated: bool,
    pub result: Option<GateResult>,
    pub title: String,
    /// Its evidence in words.
    pub message: String,
}

/// What travels with a proposal into its applied record, for tracking.
pub(super) struct Facts {
    pub target: String,
    pub path: String,
    pub block: Option<String>,
    pub kind: String,
    /// Of the instruction before the change.
    pub hash: String,
    /// The block's old text, since outcomes can name it by an excerpt.
    pub old_text: String,
    pub new_blocks: Vec<String>,
}

impl Facts {
    pub fn of(record: &Applied) -> Option<Self> {
        let facts = record.items.values().next().filter(|_| record.workflow == WORKFLOW)?;
        let fact = |name: &str| facts.get(name).cloned();
        Some(Self {
            target: fact("target")?,
            path: fact("target_path")?,
            block: fact("block"),
            kind: fact("proposal_kind")?,
            hash: fact("hash")?,
            old_text: fact("old_text").unwrap_or_default(),
            new_blocks: fact("new_blocks")
                .unwrap_or_default()
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
        })
    }

    fn describe(target: &Target, candidate: Option<&Candidate>) -> Result<BTreeMap<String, String>> {
        let instruction = &target.instruction;
        let mut facts = vec![
            ("target", instruction.id.clone()),
            ("target_path", instruction.path().to_owned()),
            ("proposal_kind", target.kind.as_str().to_owned()),
            ("hash", instruction.hash().unwrap_or_default().to_owned()),
        ];
        if let Some(block) = instruction.block_id() {
            facts.extend([("block", block.to_owned()), ("old_text", instruction.text().to_owned())]);
        }
        if let Some(changed) =
            candidate.filter(|candidate| candidate.kind == Kind::Rewrite).map(|candidate| &candidate.document)
        {
            let original = candidate::document(instruction)?;
            let old: BTreeSet<&str> =
                (0..original.blocks().len()).map(|block| original.block_id(block)).collect();
            let new = (0..changed.blocks().len())
                .map(|block| changed.block_id(block))
                .filter(|id| !old.contains(id));
            facts.push(("new_blocks", new.collect::<Vec<_>>().join(" ")));
        }
        if target.kind == Kind::Reinforce {
            facts.push(("confidence_bump", "1".to_owned()));
        }
        Ok(facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }
}

pub(super) struct Emitter<'a> {
    host: &'a Host,
    /// As in `20260626T120000Z`.
    stamp: String,
    emitted: usize,
    threshold_note: Option<String>,
}

impl<'a> Emitter<'a> {
    pub fn new(host: &'a Host, limits: &Limits) -> Result<Self> {
        let mut stamps =
            (host.clock.now_ms()..).step_by(1000).map(|ms| time::format(ms).replace(['-', ':'], ""));
        // Two runs within one second must not share a folder.
        let is_free = |stamp: &String| !matches!(host.files.stat(&proposal::folder(stamp)), Ok(Some(_)));
        let threshold = limits.threshold()?;
        let note = |reason| format!("The threshold was set to {threshold}: {}", fold_whitespace(reason));
        let threshold_note = limits.reason.filter(|_| limits.threshold.is_some()).map(note);
        Ok(Self { host, stamp: stamps.find(is_free).unwrap_or_default(), emitted: 0, threshold_note })
    }

    /// `verdict` is `None` for a reinforcement and for the rewrite of an untrusted file.
    pub fn emit(
        &mut self,
        target: &Target,
        candidate: Option<&Candidate>,
        verdict: Option<&Verdict>,
    ) -> Result<EmittedProposal> {
        let next = format!("{WORKFLOW}-{}-{:02}", self.stamp, self.emitted + 1);
        // An equal proposal from an earlier run keeps its id, and so its file.
        let Proposal { id, title, .. } = draft(target, candidate, verdict)?.id(&next).save(self.host)?;
        self.emitted += usize::from(id.starts_with(&next));
        let (stamp, number) = id.trim_start_matches("evolve-").split_once('-').unwrap_or_default();
        let slug = path::slug(target.instruction.path());
        let emitted = EmittedProposal {
            file: format!(
                "{}/{number}-{}.md",
                proposal::folder(stamp),
                &slug[..slug.floor_char_boundary(MOST_SLUG_BYTES)]
            ),
            id,
            principle_id: target.instruction.id.clone(),
            target_path: target.instruction.path().to_owned(),
            artifact_class: target.class(),
            apply_channel: ApplyChannel::of(target),
            proposal_kind: target.kind,
            gated: verdict.is_some(),
            title,
            message: verdict.map_or_else(
                || format!("Ungated. {}", standing(target)),
                |verdict| gate_text(verdict.result()),
            ),
            result: verdict.map(|verdict| verdict.result().clone()),
        };
        let sections = [
            ("Observation", observation(target)),
            ("Proposed Change", proposed_change(target, candidate)?),
            ("Evidence", evidence(target, &emitted, self.threshold_note.as_deref())),
            ("Impact", impact(&emitted)),
        ];
        let body = sections.map(|(title, text)| format!("\n## {title}\n\n{text}\n")).concat();
        store::write(&*self.host.files, &emitted.file, (frontmatter(target, &emitted) + &body).as_bytes())?;
        Ok(emitted)
    }
}

fn draft(target: &Target, candidate: Option<&Candidate>, verdict: Option<&Verdict>) -> Result<Draft> {
    let (instruction, manual) = (&target.instruction, ApplyChannel::of(target) == ApplyChannel::Manual);
    let (document, path) = (candidate::document(instruction)?, instruction.path());
    let title = target.title();
    let reason = match candidate {
        Some(_) if manual => format!(
            "Make this change by hand; applying only records it.\n{}",
            proposed_change(target, candidate)?
        ),
        Some(candidate) => candidate.reason.clone(),
        None => format!("{} Applying records a confidence bump, and changes no content.", standing(target)),
    };
    let item = Item {
        kind: target.kind.as_str().to_owned(),
        title: title.clone(),
        reason,
        quotes: quotes(target),
        label: if verdict.is_some() { ItemLabel::Tested } else { ItemLabel::Untested },
        changes: candidate.filter(|_| !manual).map(|candidate| candidate.changes.clone()).unwrap_or_default(),
        facts: Facts::describe(target, candidate)?,
        ..Item::default()
    };
    let mut draft = Draft::new(WORKFLOW, title).base(path, document).item(item);
    if target.kind == Kind::Retire {
        for block in candidate::extent(document, instruction.block) {
            let (target, text) =
                (format!("{path}#{}", document.block_id(block)), document.block_text(block).to_owned());
            draft = draft.condition(Condition::NeverRetire { target, text });
        }
    }
    match verdict {
        Some(verdict) => draft.gated(verdict),
        None => Ok(draft),
    }
}

fn quotes(target: &Target) -> Vec<ItemQuote> {
    let quotes = target.quotes().take(MOST_QUOTES).map(|(quote, record)| ItemQuote {
        text: clip(&fold_whitespace(quote), QUOTE_LENGTH),
        source: format!("build {}", excerpt(&record.observation.build)),
    });
    quotes.collect()
}

fn frontmatter(target: &Target, emitted: &EmittedProposal) -> String {
    let from_transcript = target.quotes().any(|(_, record)| record.file == LEARNED);
    let join_basis = match target.kind {
        Kind::Rewrite if from_transcript => "transcript_quote",
        Kind::Rewrite => "outcome",
        _ => "trust_weighted_aggregate",
    };
    let confidence = match target.confidence {
        Confidence::High => 0.9,
        Confidence::Medium => 0.6,
        Confidence::Low => 0.3,
    };
    let result = emitted.result.as_ref();
    let mut fields = vec![
        ("id", json!(emitted.id)),
        ("type", json!("evolution-candidate")),
        ("confidence", json!(confidence)),
        ("target", json!(emitted.principle_id)),
        ("target_path", json!(emitted.target_path)),
        ("artifact_class", json!(emitted.artifact_class.as_str())),
        ("holdout_baseline", json!(result.map(|result| result.baseline_score))),
        ("holdout_candidate", json!(result.map(|result| result.candidate_score))),
        ("accepted", json!(true)),
        ("failure_kind", json!(target.failure_kind())),
        ("principle_id", json!(emitted.principle_id)),
        ("join_basis", json!(join_basis)),
        ("hash_verified", json!(target.records.iter().all(|record| record.observation.hash.is_some()))),
        ("apply_channel", json!(emitted.apply_channel.as_str())),
        ("proposal_kind", json!(target.kind.as_str())),
        ("gated", json!(emitted.gated)),
    ];
    fields.extend(target.score.iter().map(|score| {
        (
            "score_provenance",
            json!({ "net_score": score.net_score, "contributing_builds": score.contributing_builds }),
        )
    }));
    let lines: String = fields.iter().map(|(key, value)| format!("{key}: {}\n", yaml(value))).collect();
    format!("---\n{lines}---\n")
}

/// JSON is YAML. A string goes without quotes only where it could be read as nothing else.
fn yaml(value: &Value) -> String {
    let is_plain = |text: &&str| {
        let word = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"]
            .contains(&text.to_ascii_lowercase().as_str());
        !word
            && text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./#".contains(c))
    };
    value.as_str().filter(is_plain).map_or_else(|| value.to_string(), str::to_owned)
}

fn standing(target: &Target) -> String {
    let builds = count(target.builds, "build");
    match &target.score {
        Some(score) => format!("The instruction has a net score of {:+.2} over {builds}.", score.net_score),
        None => format!("Negative outcomes name the instruction in {builds}."),
    }
}

fn observation(target: &Target) -> String {
    let quotes = quotes(target)
        .into_iter()
        .map(|quote| format!("\n\n{}", fenced("text", &format!("{}: {}", quote.source, quote.text))));
    format!(
        "{} That is a correlation, and does not show a cause.{}",
        standing(target),
        quotes.collect::<String>()
    )
}

fn proposed_change(target: &Target, candidate: Option<&Candidate>) -> Result<String> {
    let instruction = &target.instruction;
    let Some(candidate) = candidate else {
        return Ok(format!(
            "None. This text stays as it is:\n\n{}",
            fenced("markdown", &clip(instruction.text(), 2_000))
        ));
    };
    let change = diff::unified(
        instruction.path(),
        Some(candidate::document(instruction)?.text()),
        Some(candidate.document.text()),
    );
    Ok(format!("{}\n\n{}", fenced("text", &candidate.reason), fenced("diff", &change)))
}

/// Outside text in a fence that it cannot close, so that it is shown and never rendered.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

fn evidence(target: &Target, emitted: &EmittedProposal, threshold_note: Option<&str>) -> String {
    let mut lines = vec![match (&emitted.result, target.kind) {
        (Some(result), _) => format!(
            "Holdout: the baseline passed {} of {} cases and the candidate {}, with {} and no loss. Behaviour was stated \
             by a model, not executed.",
            result.baseline_score,
            result.total,
            result.candidate_score,
            count(result.wins, "repeated win"),
        ),
        (None, Kind::Reinforce) => "Holdout: not run, since there is no change to test.".to_owned(),
        (None, _) => {
            format!("Holdout: not run ({UNTRUSTED}). The text is untrusted, so judge this rewrite yourself.")
        }
    }];
    let learned = target.records.iter().filter(|record| record.file == LEARNED).count();
    let outcomes = count(target.records.len(), "outcome");
    lines.push(format!("Provenance: {outcomes}, {learned} of them model-labelled from transcripts."));
    if let Some(score) = &target.score {
        let (up, down, steps) = (score.positive_weight, score.negative_weight, score.corroboration);
        lines.push(format!(
            "Weights: {up:.2} positive and {down:.2} negative, with a corroboration of {steps}."
        ));
        lines.extend(threshold_note.map(str::to_owned));
    }
    format!("- {}", lines.join("\n- "))
}

fn impact(emitted: &EmittedProposal) -> String {
    let channel = match emitted.apply_channel {
        ApplyChannel::Writer => {
            "`apply` checks for conflicts with the file and its invariants, then carries it out"
        }
        ApplyChannel::Direct => "`review` shows the diff, and `apply` writes it",
        ApplyChannel::Manual => {
            "this is not an instruction file, so make the change by hand; `apply` only records it"
        }
    };
    let effect = match (emitted.proposal_kind, emitted.gated) {
        (Kind::Retire, _) => "The instruction is archived, not deleted.",
        (Kind::Reinforce, _) => "A confidence bump is recorded: ungated, no content change.",
        (Kind::Rewrite, true) => "Only the instruction's own text changes.",
        (Kind::Rewrite, false) => "The rewrite is ungated: your review is its only check.",
    };
    let (name, id) = (emitted.apply_channel.as_str(), &emitted.id);
    format!(
        "Channel `{name}`: {channel}. {effect}\n\nNothing happens until you run `loadbearing apply {id}`. Add the trailer \
         `Loadbearing-Evolution: {id}` to the commit, and `loadbearing evolve track` will name it."
    )
}
