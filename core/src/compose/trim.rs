//! A candidate made with no model, by leaving out whole passages until the rest fits.

use std::collections::HashSet;

use super::budget::guard;
use super::target::Target;
use crate::corpus::{Tier, wording};
use crate::document::{BlockKind, Document};
use crate::proposal::is_protective;

/// What stays longest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    /// Invariants, rules on secrets, and what tools read: frontmatter, tags, comments, link targets.
    Essential,
    Binding,
    /// Names a command, a path or a symbol.
    Specific,
    Prose,
    Example,
}

/// Entries that make no sense apart: an item and its children, a table, numbered steps, or a
/// lead-in and what it introduces.
struct Passage {
    entries: Vec<usize>,
    section: usize,
    priority: Priority,
    bytes: usize,
}

pub fn trim(target: &Target) -> String {
    let (full, budget) = (&target.full.document, target.budget());
    if full.text().len() <= budget {
        return full.text().to_owned();
    }
    let fixed = fixed(target);
    let mut passages = passages(target, &fixed);
    passages.sort_by_key(|passage| passage.priority);
    let mut room = budget.saturating_sub(target.corpus.render(|entry| fixed[entry]).len());
    let (mut chosen, mut headed) = (HashSet::new(), HashSet::from([0]));
    for passage in &passages {
        let above = std::iter::successors(Some(passage.section), |&section| full.sections()[section].parent);
        let unheaded: Vec<usize> = above.filter(|section| !headed.contains(section)).collect();
        let heading_bytes = |&section: &usize| bytes(full, full.sections()[section].blocks.start);
        let in_floor = passage.entries.iter().any(|&entry| fixed[entry]);
        let cost = passage.bytes + if in_floor { 0 } else { unheaded.iter().map(heading_bytes).sum() };
        if cost <= room {
            room -= cost;
            chosen.extend(passage.entries.iter().copied());
            headed.extend(unheaded);
        }
    }
    target.corpus.render(|entry| fixed[entry] || chosen.contains(&entry))
}

/// By entry: whether it is an invariant, or lies in a kept or generated region.
fn fixed(target: &Target) -> Vec<bool> {
    let full = &target.full.document;
    let regions = guard(full).map(|guard| guard.protected()).unwrap_or_default();
    let guarded: HashSet<usize> = regions.iter().flat_map(|region| full.blocks_in(region)).collect();
    let is_guarded = |entry: usize| target.full.blocks(entry).any(|block| guarded.contains(&block));
    let entries = target.corpus.entries().iter().enumerate();
    entries
        .map(|(index, entry)| !entry.retired && (entry.tier == Tier::Invariant || is_guarded(index)))
        .collect()
}

/// With the gap before it, and a byte for the line break that leaving out a neighbour can add.
fn bytes(document: &Document, block: usize) -> usize {
    let blocks = document.blocks();
    let start = block.checked_sub(1).map_or(0, |previous| blocks[previous].span.end);
    blocks[block].span.end - start + if block == 0 { 2 } else { 1 }
}

fn passages(target: &Target, fixed: &[bool]) -> Vec<Passage> {
    let full = &target.full.document;
    let mut passages: Vec<Passage> = Vec::new();
    // The last block that no other holds, and whether a lead-in introduced it.
    let mut last: Option<(usize, bool)> = None;
    for entry in target.full.order() {
        let block = target.full.blocks(entry).start;
        let Some(facts) = full.blocks().get(block) else { continue };
        if target.corpus.entries()[entry].level.is_some()
            || (facts.kind == BlockKind::Divider && facts.parent.is_none())
        {
            last = None;
            continue;
        }
        let introduced = last.is_some_and(|(last, introduced)| is_introduced(full, last, introduced, block));
        let is_next_step = last.is_some_and(|(last, _)| is_step(full, last) && is_step(full, block));
        if last.is_none() || !(introduced || is_next_step || facts.parent.is_some()) {
            passages.push(Passage {
                entries: Vec::new(),
                section: facts.section,
                priority: Priority::Example,
                bytes: 0,
            });
        }
        if facts.parent.is_none() {
            last = Some((block, introduced));
        }
        let passage = passages.last_mut().expect("the first entry opens a passage");
        passage.entries.push(entry);
        passage.priority =
            passage.priority.min(if fixed[entry] { Priority::Essential } else { priority(full, block) });
        passage.bytes += if fixed[entry] { 1 } else { bytes(full, block) };
    }
    passages
}

fn is_introduced(document: &Document, last: usize, last_was_introduced: bool, block: usize) -> bool {
    let kinds = (document.blocks()[last].kind, document.blocks()[block].kind);
    match kinds {
        (BlockKind::Paragraph, _) => {
            document.block_text(last).trim_end_matches(['*', '_']).ends_with([':', '：'])
        }
        (BlockKind::ListItem, BlockKind::ListItem) => last_was_introduced,
        _ => false,
    }
}

fn is_step(document: &Document, block: usize) -> bool {
    document.blocks()[block].kind == BlockKind::ListItem
        && document.block_text(block).starts_with(|c: char| c.is_ascii_digit())
}

fn priority(document: &Document, block: usize) -> Priority {
    let (facts, text) = (&document.blocks()[block], document.block_text(block));
    match facts.kind {
        BlockKind::Frontmatter | BlockKind::Tag | BlockKind::Comment | BlockKind::Other => {
            Priority::Essential
        }
        BlockKind::Code => Priority::Example,
        _ if text.starts_with('@') => Priority::Essential,
        _ if !wording::binding(text).is_empty() && is_protective(text) => Priority::Essential,
        _ if !wording::binding(text).is_empty() => Priority::Binding,
        _ if !facts.code.is_empty() => Priority::Specific,
        _ => Priority::Prose,
    }
}
