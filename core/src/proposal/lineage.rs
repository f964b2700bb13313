//! Old block ids against new, so that evidence about a block follows it through an edit.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::diff::Wording;
use crate::document::Document;

/// The share of words two blocks must have in common to count as versions of one.
const LIKENESS: f32 = 0.3;

/// A block whose id or file changed. Blocks that kept both are not listed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BlockMove {
    pub path: String,
    pub old: String,
    /// `None` if nothing is left of it.
    pub new: Option<String>,
    pub new_path: Option<String>,
}

struct Located<'a> {
    path: &'a str,
    id: String,
    text: &'a str,
    words: Wording,
}

/// The blocks of `these` that `those` do not have under the same path and id.
fn only_in<'a>(these: &'a [(String, Document)], those: &[(String, Document)]) -> Vec<Located<'a>> {
    let mut found = Vec::new();
    for (path, document) in these {
        let twins = those.iter().filter(|(other, _)| other == path);
        let kept: HashSet<_> =
            twins.flat_map(|(_, twin)| (0..twin.blocks().len()).map(|block| twin.block_id(block))).collect();
        for block in (0..document.blocks().len()).filter(|&block| !kept.contains(document.block_id(block))) {
            let text = document.block_text(block);
            found.push(Located {
                path,
                id: document.block_id(block).to_owned(),
                text,
                words: Wording::of(text),
            });
        }
    }
    found
}

pub(super) fn trace(before: &[(String, Document)], after: &[(String, Document)]) -> Vec<BlockMove> {
    let (gone, mut fresh) = (only_in(before, after), only_in(after, before));
    // Verbatim moves are settled first, so that they are not taken for another block's rewrite.
    let moved: Vec<Option<Located>> = gone
        .iter()
        .map(|old| fresh.iter().position(|new| new.text == old.text).map(|index| fresh.remove(index)))
        .collect();
    let trace_one = |(index, (old, moved)): (usize, (&Located, &Option<Located>))| {
        let start = (index * fresh.len() / gone.len()).saturating_sub(Wording::SEARCH_WINDOW / 2);
        let near = fresh
            .iter()
            .skip(start)
            .take(Wording::SEARCH_WINDOW)
            .map(|new| (old.words.likeness(&new.words), new));
        let alike = near.filter(|(likeness, _)| *likeness >= LIKENESS);
        let heir = moved.as_ref().or_else(|| alike.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, new)| new));
        BlockMove {
            path: old.path.to_owned(),
            old: old.id.clone(),
            new: heir.map(|new| new.id.clone()),
            new_path: heir.map(|new| new.path.to_owned()),
        }
    };
    gone.iter().zip(&moved).enumerate().map(trace_one).collect()
}
