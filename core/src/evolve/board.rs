//! One document, block by block, with each rule's score over time.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::facts::Facts;
use super::track::{Tracking, tracking};
use super::{Evidence, Kind, candidate, targets};
use crate::document::BlockKind;
use crate::evidence::{self, Artifact, Instruction};
use crate::host::{Host, time};
use crate::{Result, proposal};

const POINTS: i64 = 24;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ScoreBoard"))]
pub struct Board {
    /// The times at which every `history` is taken, evenly spaced. Empty with no outcomes.
    pub times: Vec<String>,
    /// The file as a whole if outcomes name it, then its blocks in order.
    pub blocks: Vec<BlockScore>,
    pub outcomes: usize,
    /// Lines, about any file, that could not be scored.
    pub unscored: Vec<evidence::Unscored>,
    /// Evolutions that were applied to this file.
    pub applied: Vec<Tracking>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BlockScore {
    pub principle_id: String,
    /// `None` for the file as a whole.
    pub line: Option<usize>,
    pub text: String,
    pub is_heading: bool,
    /// `None` if no outcome counts towards a score.
    pub net_score: Option<f64>,
    pub history: Vec<f64>,
    pub builds: usize,
    /// Builds in which the agent passed over it. They are not in the score.
    pub ignored: usize,
    pub nomination: Option<Kind>,
    /// Confidence bumps from applied reinforcements.
    pub reinforced: usize,
}

pub fn board(host: &Host, evidence: &Evidence, file: &str) -> Result<Board> {
    crate::store::read_document(&*host.files, file)?;
    let artifact = Rc::new(Artifact::read(&*host.files, file));
    let whole = Instruction::new(artifact.clone(), None);
    let (document, attribution) = (candidate::document(&whole)?, evidence.attribute(host));
    let applied = proposal::applied(host)?;
    let ours = |record| Some((record, Facts::of(record).filter(|facts| facts.path == artifact.path)?));
    let evolutions: Vec<_> = applied.iter().filter_map(ours).collect();

    let about_file =
        || attribution.instructions.values().filter(|found| found.instruction.path() == artifact.path);
    let first_ms = about_file().flat_map(|found| &found.records).map(|record| record.at_ms).min();
    let times: Vec<i64> = first_ms
        .iter()
        .flat_map(|first| (0..POINTS).map(move |n| first + (evidence.now_ms - first) * n / (POINTS - 1)))
        .collect();

    let row = |block: Option<usize>| {
        let id = block.map_or(whole.id.clone(), |block| format!("{}#{}", whole.id, document.block_id(block)));
        let records = attribution.instructions.get(&id).map_or(&[][..], |found| &found.records);
        let score = evidence::score(&id, records, evidence.now_ms);
        let mut ignored = records.iter().copied().filter(|record| record.observation.ignored == Some(true));
        BlockScore {
            line: block.map(|block| document.position(document.blocks()[block].span.start).line),
            text: block.map_or(whole.path(), |block| document.block_text(block)).to_owned(),
            is_heading: block.is_some_and(|block| document.blocks()[block].kind == BlockKind::Heading),
            net_score: score.as_ref().map(|score| score.net_score),
            history: times
                .iter()
                .filter(|_| score.is_some())
                .map(|&ms| evidence::net_at(records, ms))
                .collect(),
            builds: score.as_ref().map_or(0, |score| score.contributing_builds.len()),
            ignored: evidence::contributions(&mut ignored, evidence.now_ms).len(),
            nomination: score.as_ref().and_then(|score| targets::nomination(score, None)),
            reinforced: evolutions
                .iter()
                .filter(|(_, facts)| facts.target == id && facts.kind == Kind::Reinforce.as_str())
                .count(),
            principle_id: id,
        }
    };
    let file_row = attribution.instructions.contains_key(&whole.id).then_some(None);
    Ok(Board {
        blocks: file_row.into_iter().chain((0..document.blocks().len()).map(Some)).map(row).collect(),
        times: times.iter().map(|&ms| time::format(ms)).collect(),
        outcomes: about_file().map(|found| found.records.len()).sum(),
        unscored: evidence.log.malformed.iter().chain(&attribution.unscored).cloned().collect(),
        applied: evolutions
            .iter()
            .map(|(record, facts)| tracking(host, evidence, &applied, record, facts))
            .collect(),
    })
}
