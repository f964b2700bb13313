//! One edit of the writer's, in terms of the original's blocks.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::document::{Document, Edit, Span};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Op {
    Pointer,
    Dedupe,
    Drop,
    #[default]
    Tighten,
    Extract,
}

impl Op {
    pub const ALL: [Self; 5] = [Self::Pointer, Self::Dedupe, Self::Drop, Self::Tighten, Self::Extract];

    pub fn name(self) -> &'static str {
        ["pointer", "dedupe", "drop", "tighten", "extract"][self as usize]
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Change {
    pub blocks: Span,
    pub op: Op,
    /// What replaces the blocks; for an extract, the line that points to `file`.
    pub text: String,
    pub file: String,
    pub reason: String,
    /// The ids of the losses for which it has had a repair.
    pub repaired_for: BTreeSet<String>,
    /// Blocks that an extract leaves in the document, because moving them lost a rule.
    pub held: BTreeSet<usize>,
}

impl Change {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.blocks.start < other.blocks.end && other.blocks.start < self.blocks.end
    }
}

/// One edit for each run of blocks and its new text. The runs are in order and do not overlap.
pub(super) fn edits(document: &Document, replacements: &[(Span, String)]) -> Vec<Edit> {
    let removed = |(_, text): &(Span, String)| text.trim().is_empty();
    let mut edits = Vec::new();
    // Neighbours that both go would each claim the gap between them, so they share one removal.
    for run in replacements.chunk_by(|a, b| removed(a) && removed(b) && a.0.end == b.0.start) {
        let whole = document.replacement(&(run[0].0.start..run[run.len() - 1].0.end), &run[0].1);
        let inner_ends =
            run[..run.len() - 1].iter().map(|(blocks, _)| document.blocks()[blocks.end - 1].span.end);
        let mut start = whole.span.start;
        for end in inner_ends.chain([whole.span.end]) {
            edits.push(Edit { span: start..end, text: whole.text.clone() });
            start = end;
        }
    }
    edits
}

#[test]
fn neighbours_that_both_go_leave_one_gap() {
    let document = Document::parse("x\n\n- a\n- b\n\ny\n").unwrap();
    let edits = edits(&document, &[(1..2, String::new()), (2..3, String::new()), (3..4, "z".into())]);
    assert_eq!((edits.len(), document.edited(&edits).unwrap().text()), (3, "x\n\nz\n"));
}
