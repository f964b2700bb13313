//! A proposal's twin in Markdown.

use serde_json::{Value, json};

use super::candidate::{self, Candidate};
use super::gate::UNTRUSTED;
use super::{ApplyChannel, Confidence, EmittedProposal, Kind, Target};
use crate::document::text::{clip, count, excerpt, fold_whitespace};
use crate::proposal::ItemQuote;
use crate::{Result, diff};

const MOST_QUOTES: usize = 3;
const QUOTE_LENGTH: usize = 400;

pub(super) fn render(
    target: &Target,
    candidate: Option<&Candidate>,
    emitted: &EmittedProposal,
    threshold_note: Option<&str>,
) -> Result<String> {
    let sections = [
        ("Observation", observation(target)),
        ("Proposed Change", proposed_change(target, candidate)?),
        ("Evidence", evidence(target, emitted, threshold_note)),
        ("Impact", impact(emitted)),
    ];
    let body = sections.map(|(title, text)| format!("\n## {title}\n\n{text}\n")).concat();
    Ok(frontmatter(target, emitted) + &body)
}

pub(super) fn quotes(target: &Target) -> Vec<ItemQuote> {
    let quotes = target.quotes().take(MOST_QUOTES).map(|(quote, record)| ItemQuote {
        text: clip(&fold_whitespace(quote), QUOTE_LENGTH),
        source: format!("build {}", excerpt(&record.observation.build)),
    });
    quotes.collect()
}

fn frontmatter(target: &Target, emitted: &EmittedProposal) -> String {
    let from_transcript = target.quotes().any(|(_, record)| record.observation.learned == Some(true));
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

pub(super) fn standing(target: &Target) -> String {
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

pub(super) fn proposed_change(target: &Target, candidate: Option<&Candidate>) -> Result<String> {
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
    let learned = target.records.iter().filter(|record| record.observation.learned == Some(true)).count();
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
