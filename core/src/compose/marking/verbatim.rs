//! What can be verified with no reader: that sentences stand word for word where they stood.

use std::collections::HashSet;

use crate::compose::retention::{Body, Comparison};
use crate::corpus::delta::normalise;
use crate::corpus::wording;
use crate::document::{BlockKind, Document};

fn sentences(document: &Document, block: usize) -> HashSet<String> {
    let body = Body::of(document, block);
    body.sentences().into_iter().map(|sentence| body.text[sentence].to_owned()).collect()
}

/// The sentences that an old block keeps in a new one. None if the new one adds a word, since
/// that word could be "never".
pub(super) fn surviving(comparison: &Comparison, old: usize, new: usize) -> HashSet<String> {
    match comparison.alteration(old, new).is_none() && only_shortened(comparison, old, new) {
        true => sentences(comparison.new, new),
        false => HashSet::new(),
    }
}

fn only_shortened(comparison: &Comparison, old: usize, new: usize) -> bool {
    let (was, is) = (&comparison.old.blocks()[old], &comparison.new.blocks()[new]);
    let shortened = match was.kind {
        // Indentation is meaning here.
        BlockKind::Code | BlockKind::Frontmatter => {
            normalise(comparison.old.block_text(old)) == normalise(comparison.new.block_text(new))
        }
        _ => sentences(comparison.new, new).is_subset(&sentences(comparison.old, old)),
    };
    shortened
        && match (was.parent, is.parent) {
            (Some(old), Some(new)) => only_shortened(comparison, old, new),
            (old, new) => old == new,
        }
}

/// A heading with no binding word orders nothing, and the blocks under it answer for themselves.
pub(super) fn is_mere_label(document: &Document, block: usize) -> bool {
    document.blocks()[block].kind == BlockKind::Heading
        && wording::binding(document.block_text(block)).is_empty()
}
