//! What `map` adds to a report, and the heat map of any report.

use serde::{Deserialize, Serialize};

use super::{EditFate, Report};
use crate::document::{Document, tokens_estimate};
use crate::harness::Attempt;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BlockMap {
    /// Every block, in file order.
    pub blocks: Vec<MappedBlock>,
    pub probes: Vec<Probe>,
    /// Every run of a case, the baseline's included.
    pub runner_calls: usize,
    /// Blocks that can be removed × cases: what removing one block at a time would take.
    pub exhaustive_calls: usize,
}

/// One run of one case on the document without some blocks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "MapProbe"))]
pub struct Probe {
    pub case_id: String,
    /// Indexes into the map's blocks, ascending.
    pub removed: Vec<usize>,
    pub attempt: Attempt,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct MappedBlock {
    pub id: String,
    pub line: usize,
    pub text: String,
    pub tokens: usize,
    pub label: BlockLabel,
    /// Why it has that label, in a sentence or two.
    pub evidence: String,
    /// Ids of the disciplines that were lost without it or, if it is redundant, that held.
    pub disciplines: Vec<String>,
    /// Indexes of the probes that show this.
    pub probes: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum BlockLabel {
    LoadBearing,
    /// A discipline quotes it, and it was not removed. Never in the result of `map`.
    Tested,
    Redundant,
    NoEffectSeen,
    Untested,
}

impl BlockLabel {
    pub const ALL: [Self; 5] =
        [Self::LoadBearing, Self::Tested, Self::Redundant, Self::NoEffectSeen, Self::Untested];

    pub fn name(self) -> &'static str {
        ["load-bearing", "tested", "redundant", "no effect seen", "untested"][self as usize]
    }
}

impl MappedBlock {
    pub fn untested(document: &Document, block: usize) -> Self {
        let text = document.block_text(block);
        Self {
            id: document.block_id(block).to_owned(),
            line: document.position(document.blocks()[block].span.start).line,
            text: text.to_owned(),
            tokens: tokens_estimate(text),
            label: BlockLabel::Untested,
            evidence: String::new(),
            disciplines: Vec::new(),
            probes: Vec::new(),
        }
    }
}

/// The number of blocks and of tokens under each label that occurs.
pub fn totals(blocks: &[MappedBlock]) -> Vec<(BlockLabel, usize, usize)> {
    let total = |label| {
        let labelled = blocks.iter().filter(|block| block.label == label);
        (
            label,
            labelled.clone().count(),
            labelled.fold(0, |sum: usize, block| sum.saturating_add(block.tokens)),
        )
    };
    BlockLabel::ALL.into_iter().map(total).filter(|(_, blocks, _)| *blocks > 0).collect()
}

impl Report {
    /// The original block by block: as `map` labelled it, or else by what the baseline touched.
    pub fn heat(&self) -> Vec<MappedBlock> {
        if let Some(map) = &self.map {
            return map.blocks.clone();
        }
        let Ok(document) = Document::parse(&self.original.text) else { return Vec::new() };
        let mut blocks: Vec<_> =
            (0..document.blocks().len()).map(|block| MappedBlock::untested(&document, block)).collect();
        for discipline in self.baseline.testing() {
            for block in discipline.blocks.iter().filter_map(|id| document.block_by_id(id)) {
                blocks[block].label = BlockLabel::Tested;
                blocks[block].disciplines.push(discipline.id.clone());
                blocks[block].evidence = format!("Quoted by {}.", blocks[block].disciplines.join(", "));
            }
        }
        for edit in self.edits.iter().filter(|edit| edit.fate == EditFate::Reverted) {
            for block in document.blocks_in(&(edit.start..edit.end)) {
                if blocks[block].disciplines.iter().any(|id| edit.detail.contains(&format!("{id}:"))) {
                    (blocks[block].label, blocks[block].evidence) =
                        (BlockLabel::LoadBearing, edit.detail.clone());
                }
            }
        }
        blocks
    }
}
