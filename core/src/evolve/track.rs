//! Builds before an applied change against builds after it. This shows no cause.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Evidence;
use super::facts::Facts;
use crate::document::text::Quotable;
use crate::evidence::{Artifact, Record};
use crate::host::{Host, time};
use crate::proposal::{self, Applied, ProposalEvidence};
use crate::{Error, Result};

const LEAST_BUILDS: usize = 5;
const TRAILER: &str = "Loadbearing-Evolution";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionTracking"))]
pub struct Tracking {
    pub proposal_id: String,
    pub target: String,
    /// Of the file. Both are `None` if the apply changed no file.
    pub before_hash: Option<String>,
    pub after_hash: Option<String>,
    pub holdout_baseline: Option<usize>,
    pub holdout_candidate: Option<usize>,
    pub applied_at: String,
    pub apply_base_commit: Option<String>,
    pub applying_commit: Option<String>,
    pub before: Side,
    pub after: Side,
    pub verdict: TrackingVerdict,
    /// The verdict in words.
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "TrackedBuilds"))]
pub struct Side {
    pub builds: usize,
    pub negative_builds: usize,
    /// `None` with no builds.
    pub rate: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TrackingVerdict {
    Ambiguous,
    Insufficient,
    RegressionCandidate,
    ImprovementCandidate,
    NoSignalChange,
}

impl TrackingVerdict {
    pub fn as_str(self) -> &'static str {
        ["ambiguous", "insufficient", "regression_candidate", "improvement_candidate", "no_signal_change"]
            [self as usize]
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Ambiguous => "A later apply touched the same instruction, so the two cannot be told apart.",
            Self::Insufficient => "It takes 5 builds on each side. Record more outcomes, then look again.",
            Self::RegressionCandidate => "The rate went up, which does not show that the change is why.",
            Self::ImprovementCandidate => "The rate went down, which does not show that the change is why.",
            Self::NoSignalChange => "The rate is the same.",
        }
    }
}

pub fn track(host: &Host, evidence: &Evidence, id: &str) -> Result<Tracking> {
    let applied = proposal::applied(host)?;
    // Records are committed and proposals are not, so a record is looked for first.
    let whole_id = match applied.iter().any(|record| record.proposal_id == id) {
        true => id.to_owned(),
        false => proposal::load(host, id)?.id,
    };
    let Some(record) = applied.iter().find(|record| record.proposal_id == whole_id) else {
        let message = format!(
            "{whole_id} is not applied, so there is nothing to track. Run `loadbearing apply {whole_id}` first."
        );
        return Err(Error::input("not-applied", message));
    };
    let not_ours =
        || Error::input("not-an-evolution", format!("{whole_id} was not made by evolve. Name one that was."));
    Ok(tracking(host, evidence, &applied, record, &Facts::of(record).ok_or_else(not_ours)?))
}

pub(super) fn tracking(
    host: &Host,
    evidence: &Evidence,
    applied: &[Applied],
    record: &Applied,
    facts: &Facts,
) -> Tracking {
    let mut blocks: BTreeSet<&str> =
        facts.block.iter().chain(&facts.new_blocks).map(String::as_str).collect();
    let heirs = facts.block.iter().flat_map(|block| evidence.moves.descendants(&facts.path, block));
    blocks.extend(heirs.map(|(_, id)| id.as_str()));
    let [before, after] = sides(&outcomes_about(host, evidence, facts, &blocks), record, facts);
    let verdict = match () {
        () if applied.iter().any(|other| is_later(other, record) && touches(other, facts, &blocks)) => {
            TrackingVerdict::Ambiguous
        }
        () if before.builds.min(after.builds) < LEAST_BUILDS => TrackingVerdict::Insufficient,
        () if after.rate > before.rate => TrackingVerdict::RegressionCandidate,
        () if after.rate < before.rate => TrackingVerdict::ImprovementCandidate,
        () => TrackingVerdict::NoSignalChange,
    };
    let holdout = match record.evidence {
        ProposalEvidence::Holdout { baseline, candidate, .. } => Some((baseline, candidate)),
        _ => None,
    };
    let file = record.files.iter().find(|file| file.path == facts.path);
    let share = |side: Side| format!("{} of {}", side.negative_builds, side.builds);
    Tracking {
        proposal_id: record.proposal_id.clone(),
        target: facts.target.clone(),
        before_hash: file.and_then(|file| file.before_hash.clone()),
        after_hash: file.and_then(|file| file.after_hash.clone()),
        holdout_baseline: holdout.map(|scores| scores.0),
        holdout_candidate: holdout.map(|scores| scores.1),
        applied_at: record.applied_at.clone(),
        apply_base_commit: record.apply_base_commit.clone(),
        applying_commit: applying_commit(host, &record.proposal_id),
        before,
        after,
        verdict,
        message: format!(
            "Builds with a negative outcome: {} before, {} after. {}",
            share(before),
            share(after),
            verdict.meaning()
        ),
    }
}

/// Whatever their hash: the outcomes from before the change are stale by definition.
fn outcomes_about<'a>(
    host: &Host,
    evidence: &'a Evidence,
    facts: &Facts,
    blocks: &BTreeSet<&str>,
) -> Vec<&'a Record> {
    let (artifact, old_text) = (Artifact::read(&*host.files, &facts.path), Quotable::new(&facts.old_text));
    let names_target = |name: &str| match artifact.document.as_ref().zip(artifact.find_block(name)) {
        Some((document, block)) => blocks.contains(document.block_id(block)),
        None => blocks.contains(name) || old_text.has(name),
    };
    let mut known = BTreeMap::new();
    let is_about = |record: &&'a Record| {
        let (path, block) = (&record.observation.path, record.observation.block.as_deref());
        *known.entry((path, block)).or_insert_with(|| {
            Artifact::locate(&*host.files, path) == facts.path
                && (facts.block.is_none() || block.is_some_and(names_target))
        })
    };
    evidence.log.records.iter().filter(is_about).collect()
}

fn sides(records: &[&Record], applied: &Applied, facts: &Facts) -> [Side; 2] {
    let applied_ms = time::parse(&applied.applied_at).unwrap_or_default();
    // Times are to the second. Within the second of the apply, the hash tells the side.
    let is_after = |record: &Record| match (record.at_ms - applied_ms).div_euclid(1000) {
        0 => record.observation.hash.as_ref() != Some(&facts.hash),
        seconds => seconds > 0,
    };
    let mut builds: BTreeMap<&str, (bool, bool)> = BTreeMap::new();
    for record in records {
        let (after, negative) = builds.entry(&record.observation.build).or_insert((true, false));
        *after &= is_after(record);
        *negative |= record.observation.is_negative();
    }
    [false, true].map(|side| {
        let on_side = || builds.values().filter(|(after, _)| *after == side);
        let (builds, negative_builds) =
            (on_side().count(), on_side().filter(|(_, negative)| *negative).count());
        Side { builds, negative_builds, rate: (builds > 0).then(|| negative_builds as f64 / builds as f64) }
    })
}

fn is_later(other: &Applied, record: &Applied) -> bool {
    let builds_on = |later: &Applied, earlier: &Applied| {
        later.files.iter().any(|file| {
            file.before_hash.is_some() && earlier.files.iter().any(|old| old.after_hash == file.before_hash)
        })
    };
    other.applied_at > record.applied_at
        || (other.applied_at == record.applied_at && builds_on(other, record))
}

fn touches(other: &Applied, facts: &Facts, blocks: &BTreeSet<&str>) -> bool {
    let same_target = Facts::of(other).is_some_and(|theirs| {
        theirs.path == facts.path
            && (theirs.block == facts.block
                || theirs.block.is_some_and(|block| blocks.contains(block.as_str())))
    });
    same_target
        || match facts.block {
            Some(_) => other
                .blocks
                .iter()
                .any(|moved| moved.path == facts.path && blocks.contains(moved.old.as_str())),
            None => other.files.iter().any(|file| file.path == facts.path),
        }
}

/// The first commit whose trailer names the proposal.
fn applying_commit(host: &Host, id: &str) -> Option<String> {
    let (grep, format) =
        (format!("--grep={id}"), format!("--format=%H %(trailers:key={TRAILER},valueonly,separator=%x20)"));
    let log = host.git.run(&["log", "--reverse", "--fixed-strings", &grep, &format]).ok()??;
    String::from_utf8_lossy(&log).lines().find_map(|line| {
        let (commit, ids) = line.split_once(' ')?;
        ids.split([' ', ',']).any(|named| named == id).then(|| commit.to_owned())
    })
}
