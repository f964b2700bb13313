//! The delta as people see it.

use serde::{Deserialize, Serialize};

use super::body::Body;
use super::comparison::{Comparison, key_of};
use super::violation::line_of;
use crate::corpus::delta::Fate;
use crate::document::Document;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum DeltaKind {
    Removed,
    /// Inside a longer block.
    Extended,
    Moved,
    Qualified,
    Added,
}

impl DeltaKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Extended => "extended",
            Self::Moved => "moved",
            Self::Qualified => "qualified",
            Self::Added => "added",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct DeltaBlock {
    pub kind: DeltaKind,
    /// In the new text if the block is added, else in the old.
    pub line: usize,
    pub heading_path: Vec<String>,
    pub text: String,
}

impl DeltaBlock {
    fn new(kind: DeltaKind, document: &Document, block: usize) -> Self {
        let (text, heading_path) = key_of(document, block);
        Self { kind, line: line_of(document, block), heading_path, text }
    }
}

impl Comparison<'_> {
    /// One for each of [`Comparison::changed`].
    pub fn changed_blocks(&self) -> Vec<DeltaBlock> {
        let bodies: Vec<Body> = self.changed.iter().map(|(block, _)| Body::of(self.old, *block)).collect();
        // A sentence that goes on has lost its full stop.
        let stems: Vec<&str> =
            bodies.iter().map(|body| body.words().trim_end_matches(['.', '!', ';'])).collect();
        let found = self.flattened.find_all(stems.iter().copied());
        let in_added_block = |stem: &str| {
            let mut places = found.get(stem).into_iter().flatten().take(64);
            places.any(|place| place.blocks.len() == 1 && self.delta.added[place.blocks.start])
        };
        let view = |(block, stem): (usize, &&str)| {
            let kind = match self.delta.fates[block] {
                Fate::Qualified(_) => DeltaKind::Qualified,
                Fate::Moved => DeltaKind::Moved,
                _ if in_added_block(stem) => DeltaKind::Extended,
                _ => DeltaKind::Removed,
            };
            DeltaBlock::new(kind, self.old, block)
        };
        self.changed.iter().map(|(block, _)| *block).zip(&stems).map(view).collect()
    }

    pub fn added_blocks(&self) -> Vec<DeltaBlock> {
        let added = (0..self.new.blocks().len()).filter(|&block| self.delta.added[block]);
        added.map(|block| DeltaBlock::new(DeltaKind::Added, self.new, block)).collect()
    }
}
