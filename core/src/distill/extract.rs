//! Moving whole sections to a file that is loaded on demand.

use std::collections::BTreeSet;

use super::change::Change;
use crate::document::{BlockKind, Document, Span};
use crate::guard::relocation::{self, Reference};
use crate::guard::{Breach, LockReason, Passages, Standing, wording};
use crate::harness::OnDemandFile;

const PLACEHOLDER: &str = "{file}";
const LONGEST_POINTER: usize = 500;

/// A covered section, but never the title.
pub(super) fn is_movable(document: &Document, passages: &Passages, index: usize) -> bool {
    let is_title = index == 1 && document.sections()[index].subtree_end == document.blocks().len();
    index > 0 && !is_title && passages.is_covered(index)
}

/// The blocks of a run that stay in the document even though their section moves, `held` among them.
pub(super) fn pinned(
    document: &Document,
    passages: &Passages,
    blocks: &Span,
    held: &BTreeSet<usize>,
) -> BTreeSet<usize> {
    let all = document.blocks();
    let imports: Vec<usize> =
        document.imports().iter().filter(|import| import.certain).map(|import| import.block).collect();
    let stays = |passage: &&crate::guard::Passage| {
        imports.contains(&passage.block)
            || matches!(passage.standing, Standing::Locked(LockReason::Safety | LockReason::Protected))
    };
    let mut pinned = BTreeSet::new();
    let locked = passages.in_blocks(blocks).iter().filter(stays).map(|passage| passage.block);
    for block in locked.chain(held.range(blocks.clone()).copied()) {
        // With what gives it its meaning: its parents, its list's lead-in, its heading, its children,
        // and the list or code that it introduces.
        let line: Vec<usize> = std::iter::successors(Some(block), |&block| all[block].parent).collect();
        let top = line[line.len() - 1];
        let in_list = |block: &usize| all[*block].kind == BlockKind::ListItem || all[*block].parent.is_some();
        let introduces = |block: &usize| document.block_text(*block).trim_end_matches('*').ends_with(':');
        pinned.extend(
            (blocks.start..top)
                .rfind(|block| !in_list(block))
                .filter(|lead| in_list(&top) && introduces(lead)),
        );
        pinned.extend(line);
        pinned.insert(document.sections()[all[block].section].blocks.start);
        let follows = |next: &usize| match introduces(&block) && !in_list(&block) {
            true => in_list(next) || (*next == block + 1 && all[*next].kind == BlockKind::Code),
            false => all[*next].parent.is_some_and(|parent| parent >= block),
        };
        pinned.extend((block + 1..blocks.end).take_while(follows));
    }
    // A heading stays while a subsection of it does.
    let outlived = |block: &usize| {
        let section = &document.sections()[all[*block].section];
        section.blocks.start == *block && section.subtree_end > blocks.end
    };
    pinned.extend(blocks.clone().filter(outlived));
    pinned
}

/// What stays in the document, and the file that gets the sections.
pub(super) fn carry_out(
    document: &Document,
    document_path: &str,
    passages: &Passages,
    change: &Change,
    reference: Reference,
) -> Result<(String, OnDemandFile), Breach> {
    let (all, blocks) = (document.blocks(), &change.blocks);
    let (first, last) = (all[blocks.start].section, all[blocks.end - 1].section);
    if document.sections()[first].blocks.start != blocks.start
        || document.sections()[last].blocks.end != blocks.end
    {
        return Err(Breach::new(
            "whole-sections",
            "An extract runs from a heading to the last block of a section.",
        ));
    }
    if let Some(fixed) = (first..=last).find(|&section| !is_movable(document, passages, section)) {
        return Err(Breach::new(
            "uncovered-section",
            format!("No case covers \"{}\", so it cannot move.", document.sections()[fixed].name),
        ));
    }
    let pointer = change.text.trim();
    let is_import = pointer.split_whitespace().any(|word| word.starts_with('@'));
    if !pointer.contains(PLACEHOLDER)
        || pointer.contains('\n')
        || pointer.chars().count() > LONGEST_POINTER
        || is_import
    {
        let detail = format!(
            "What stays is one line of at most {LONGEST_POINTER} characters that holds {PLACEHOLDER} and imports nothing."
        );
        return Err(Breach::new("bad-pointer", detail));
    }
    let pointer = pointer.replace("`{file}`", PLACEHOLDER);
    let is_invented = |literal: &String| !wording::has_literal(document.text(), literal);
    if let Some(literal) = wording::literals(&pointer).into_iter().find(is_invented) {
        return Err(Breach::new("invented-detail", format!("`{literal}` is not in the original.")));
    }
    let pointer = pointer.replace(PLACEHOLDER, &format!("`{}`", reference.link));

    // The first heading stays above the pointer, which would otherwise read as part of the section before.
    let mut stays = format!("{}\n\n{pointer}", document.block_text(blocks.start));
    let mut previous: Option<usize> = None;
    for block in
        pinned(document, passages, blocks, &change.held).into_iter().filter(|&block| block != blocks.start)
    {
        let span = &all[block].span;
        stays += &match previous {
            Some(previous) if previous + 1 == block => {
                document.slice(&(all[previous].span.end..span.end)).to_owned()
            }
            _ => format!(
                "\n\n{}",
                document
                    .slice(&(document.text()[..span.start].trim_end_matches([' ', '\t']).len()..span.end))
            ),
        };
        previous = Some(block);
    }
    let moved = document.slice(&(all[blocks.start].span.start..all[blocks.end - 1].span.end));
    let text = Reference::text(document_path, &moved.replace("\r\n", "\n"));
    match relocation::lost_lines(moved, &[&text]).first() {
        Some(line) => Err(Breach::new("lost-line", format!("The new file lacks {line:?}."))),
        None => Ok((stays, OnDemandFile { path: reference.path, text })),
    }
}
