//! Examples set off by tags, such as `<example>` or `<Bad>`. Tags, code and caption make one whole.

use crate::check;
use crate::document::{BlockKind, Document, Span};

const NAMES: [&str; 7] =
    ["example", "good", "bad", "good-example", "bad-example", "good_example", "bad_example"];
/// In characters. Longer prose may be a rule of its own.
const LONGEST_CAPTION: usize = 80;

/// The blocks of each, from its opening tag to its closing one. One that holds an order, or more than
/// code and captions, is left to the rules for its parts.
pub(super) fn find(document: &Document) -> Vec<Span> {
    let blocks = document.blocks();
    let illustrates = |block: &usize| match (blocks[*block].kind, document.block_text(*block)) {
        (BlockKind::Code, _) => true,
        (BlockKind::Paragraph, text) => text.chars().count() <= LONGEST_CAPTION && !check::names_action(text),
        _ => false,
    };
    let tag = |block: usize| {
        blocks.get(block).filter(|block| block.kind == BlockKind::Tag)?;
        Some(document.block_text(block).strip_prefix('<')?.strip_suffix('>')?.to_ascii_lowercase())
    };
    let example = |open: usize| {
        let name = tag(open).filter(|name| NAMES.contains(&name.as_str()))?;
        let close = open + 1 + (open + 1..blocks.len()).take_while(illustrates).count();
        let has_code = blocks[open..close].iter().any(|block| block.kind == BlockKind::Code);
        (has_code && tag(close)? == format!("/{name}")).then_some(open..close + 1)
    };
    (0..blocks.len()).filter_map(example).collect()
}
