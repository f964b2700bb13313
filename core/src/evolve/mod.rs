//! Rewrites, retires or reinforces instructions by their outcomes. `docs/evolve.md` is the guide.

mod board;
mod candidate;
mod facts;
mod gate;
mod guards;
mod markdown;
mod proposals;
mod run;
mod settings;
mod summary;
mod targets;
#[cfg(test)]
mod tests;
mod track;
mod trials;
mod writer;

use serde::{Deserialize, Serialize};

use crate::evidence::{self, Artifact, Attribution, InstructionScore, Log, Moves};
use crate::host::{Host, time};
use crate::{Error, Result, proposal};
pub use board::{BlockScore, Board, board};
pub use gate::{CaseOutcome, GateResult, evaluate};
pub use guards::GuardRejection;
pub use proposals::{ApplyChannel, EmittedProposal};
pub use run::{NotAccepted, PassResults, Passes, run};
pub use settings::Settings;
pub use summary::{gate_text, rewrite_summary, score_summary, skip_list};
pub use targets::{ArtifactClass, Confidence, Limits, Selection, Skip, Target, TargetView, select};
pub use track::{Side, Tracking, TrackingVerdict, track};

const WORKFLOW: &str = "evolve";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionKind"))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Rewrite,
    Retire,
    Reinforce,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        ["rewrite", "retire", "reinforce"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionPass"))]
#[serde(rename_all = "lowercase")]
pub enum Pass {
    Rewrite,
    Score,
}

/// The outcomes of the chosen builds, and the time from which their age is taken.
pub struct Evidence {
    pub log: Log,
    /// The newest outcome's time unless one is given, so that scores do not drift with the clock.
    pub now_ms: i64,
    moves: Moves,
}

impl Evidence {
    /// An empty `builds` means all of them.
    pub fn load(host: &Host, builds: &[String], now: Option<&str>) -> Result<Self> {
        let given_ms = now.map(parse_time).transpose()?;
        let mut log = Log::read(&*host.files, host.clock.now_ms().max(given_ms.unwrap_or(i64::MIN)))?;
        let now_ms = given_ms.or(log.newest_ms()).unwrap_or_default();
        let is_known = |build: &&String| log.records.iter().any(|record| record.observation.build == **build);
        if let Some(build) = builds.iter().find(|build| !is_known(build)) {
            let message = format!(
                "No outcome is from build {build:?}. `loadbearing evolve scores --json` lists the builds."
            );
            return Err(Error::input("unknown-build", message));
        }
        log.records.retain(|record| builds.is_empty() || builds.contains(&record.observation.build));
        Ok(Self { log, now_ms, moves: moves(&proposal::applied(host)?) })
    }

    pub fn attribute(&self, host: &Host) -> Attribution<'_> {
        Attribution::of(&*host.files, &self.log.records, &self.moves)
    }

    /// Sorted by instruction id.
    pub fn scores(&self, attribution: &Attribution) -> Vec<InstructionScore> {
        let instructions = attribution.instructions.iter();
        instructions.filter_map(|(id, found)| evidence::score(id, &found.records, self.now_ms)).collect()
    }
}

/// The text of the first few blocks of `file` that a run would put through the gate.
pub fn rules_to_test(host: &Host, file: &str) -> Result<Vec<String>> {
    const MOST: usize = 3;
    let (evidence, path) = (Evidence::load(host, &[], None)?, Artifact::locate(&*host.files, file));
    let limits = Limits { max_targets: Some(usize::MAX), ..Limits::default() };
    let selection = select(host, &evidence, &Settings::load(&*host.files)?, &limits)?;
    let mut rules = Vec::new();
    for Target { instruction, kind, .. } in selection.rewrites.iter().chain(&selection.nominations) {
        let text = instruction.text().to_owned();
        let is_gated_block = *kind != Kind::Reinforce && instruction.block.is_some();
        if is_gated_block && instruction.path() == path && rules.len() < MOST && !rules.contains(&text) {
            rules.push(text);
        }
    }
    Ok(rules)
}

pub fn parse_time(text: &str) -> Result<i64> {
    let message = || format!("{text:?} is not a time. Write it like 2026-06-26T12:00:00Z.");
    time::parse(text).ok_or_else(|| Error::input("bad-time", message()))
}

fn moves(applied: &[proposal::Applied]) -> Moves {
    let mut moves = Moves::default();
    for record in applied {
        let at_ms = time::parse(&record.applied_at).unwrap_or_default();
        for block in &record.blocks {
            let Some((path, id)) = block.new_path.clone().zip(block.new.clone()) else { continue };
            moves.reworded_ms.insert(format!("{path}#{id}"), at_ms);
            moves.heirs.insert((block.path.clone(), block.old.clone()), (path, id));
        }
        // A thorough rewrite shares too few words with the old text for `apply` to pair them.
        let Some(facts) = facts::Facts::of(record) else { continue };
        moves.reworded_ms.extend(facts.new_blocks.iter().map(|id| (format!("{}#{id}", facts.path), at_ms)));
        if let Some((old, new)) = facts.block.clone().zip(facts.new_blocks.first()) {
            moves.heirs.insert((facts.path.clone(), old), (facts.path.clone(), new.clone()));
        }
    }
    moves
}
