use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Size {
    /// Unicode scalar values, without a BOM.
    pub characters: usize,
    pub tokens_estimate: usize,
    pub lines: usize,
}

impl Size {
    pub fn of(text: &str) -> Self {
        let characters = text.chars().count();
        let unfinished = !text.is_empty() && !text.ends_with(['\n', '\r']);
        let lines = super::position::line_ends(text.as_bytes()).count() + usize::from(unfinished);
        Self { characters, tokens_estimate: characters.div_ceil(4), lines }
    }
}

/// Characters / 4, rounded up.
pub fn tokens_estimate(text: &str) -> usize {
    text.chars().count().div_ceil(4)
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SizeDelta {
    /// Negative if the text grew.
    pub characters_removed: i32,
    /// Candidate over original, to four decimals.
    pub compression_ratio: f64,
}

impl SizeDelta {
    pub fn between(original: Size, candidate: Size) -> Self {
        let ratio = if original.characters == 0 {
            1.0
        } else {
            candidate.characters as f64 / original.characters as f64
        };
        Self {
            characters_removed: original.characters as i32 - candidate.characters as i32,
            compression_ratio: (ratio * 1e4).round() / 1e4,
        }
    }
}
