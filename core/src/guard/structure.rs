//! Whether edits break the Markdown around them, or their own.

use std::collections::HashMap;

use super::Breach;
use crate::document::{Block, BlockKind, Document, Edit};

const RULE: &str = "broken-markdown";

pub(super) fn check(old: &Document, new: &Document, edits: &[Edit]) -> Result<(), Breach> {
    let touches = |edit: &Edit, block: &Block| match edit.text.is_empty() {
        true => edit.span.start < block.span.end && block.span.start < edit.span.end,
        false => edit.span.start <= block.span.end && block.span.start <= edit.span.end,
    };
    let shape = |document, block: &Block| {
        (block.kind, block.parent.is_some(), Document::slice(document, &block.span))
    };
    let mut survivors: HashMap<_, usize> = HashMap::new();
    new.blocks().iter().for_each(|block| *survivors.entry(shape(new, block)).or_default() += 1);
    for block in old.blocks().iter().filter(|block| !edits.iter().any(|edit| touches(edit, block))) {
        let Some(left) = survivors.get_mut(&shape(old, block)).filter(|left| **left > 0) else {
            return Err(Breach::about(
                RULE,
                "A block beside the edit no longer reads as it did",
                old.slice(&block.span),
            ));
        };
        *left -= 1;
    }
    type Test = fn(&Document, &Block) -> bool;
    let faults: [(Test, &str); 3] = [
        (is_unclosed, "A fence or comment is left open"),
        (has_stray_backtick, "Inline code is left open"),
        (is_ragged, "A table row has the wrong number of cells"),
    ];
    for (test, what) in faults {
        let faulty =
            |document: &Document| document.blocks().iter().filter(|block| test(document, block)).count();
        if faulty(new) > faulty(old) {
            return Err(Breach::new(RULE, format!("{what}.")));
        }
    }
    Ok(())
}

fn is_unclosed(document: &Document, block: &Block) -> bool {
    let text = document.slice(&block.span);
    let closed = |fence: &str| text.contains('\n') && text.ends_with(fence);
    match block.kind {
        BlockKind::Code => ["```", "~~~"].iter().any(|fence| text.starts_with(fence) && !closed(fence)),
        BlockKind::Comment => !text.contains("-->"),
        _ => false,
    }
}

fn has_stray_backtick(document: &Document, block: &Block) -> bool {
    let ticks = |spans: &[crate::document::Span]| {
        spans.iter().map(|span| document.slice(span).matches('`').count()).sum::<usize>()
    };
    ticks(&block.prose) > ticks(&block.code)
}

fn is_ragged(document: &Document, block: &Block) -> bool {
    let cells = |block: &Block| {
        let row = document.slice(&block.span).lines().next().unwrap_or_default().replace("\\|", "");
        row.trim()
            .strip_prefix('|')
            .map_or(row.as_str(), |row| row.strip_suffix('|').unwrap_or(row))
            .matches('|')
            .count()
    };
    block.kind == BlockKind::TableRow
        && block.parent.is_some_and(|head| cells(&document.blocks()[head]) != cells(block))
}
