//! A document as passages: each block's sentences, and what its surroundings make of them.

use super::english::lexicon::*;
use super::english::{Kind, Sentence, tokenise};
use super::patterns::negation::{self, Ban};
use crate::document::{BlockKind, Document};

pub struct Line<'a> {
    pub sentence: Sentence<'a>,
    /// Which cell of a table row it is in.
    pub column: usize,
    pub foreign: bool,
    pub ban: Option<Ban>,
}

#[derive(Default)]
pub struct Passage<'a> {
    /// Empty for code and for quoted examples.
    pub lines: Vec<Line<'a>>,
    is_example: bool,
    /// Whether it makes prohibitions of the items under it.
    pub forbids_items: bool,
    /// The block whose negation applies to this one.
    pub forbidden_by: Option<usize>,
}

/// One passage for each block. `lower` is the document's text with ASCII letters in lower case.
pub fn read<'a>(document: &Document, lower: &'a str) -> Vec<Passage<'a>> {
    let mut passages: Vec<Passage> = Vec::with_capacity(document.blocks().len());
    for (index, block) in document.blocks().iter().enumerate() {
        let mut passage =
            Passage { is_example: is_example(document, lower, &passages), ..Passage::default() };
        if !passage.is_example {
            passage.lines = lines(document, lower, index);
        }
        let last = passage.lines.last().map(|line| &line.sentence);
        passage.forbids_items = match block.kind {
            BlockKind::Tag => names_tag(&lower[block.span.clone()], &["never", "forbidden", "dont", "avoid"]),
            BlockKind::TableHead | BlockKind::TableRow => false,
            _ => last
                .is_some_and(|last| negation::forbids_what_follows(last, block.kind == BlockKind::Heading)),
        };
        passage.forbidden_by = forbidding_block(document, &passages, index);
        passages.push(passage);
    }
    mark_foreign(&mut passages);
    for index in 0..passages.len() {
        for (line, ban) in negation::find(document, &passages, index) {
            passages[index].lines[line].ban = Some(ban);
        }
    }
    passages
}

fn lines<'a>(document: &Document, lower: &'a str, index: usize) -> Vec<Line<'a>> {
    let block = &document.blocks()[index];
    let is_row = matches!(block.kind, BlockKind::TableHead | BlockKind::TableRow);
    let mut spans = document.sentences(index).into_iter().peekable();
    let (mut lines, mut column, mut counted) = (Vec::new(), 0, block.span.start + 1);
    for run in &block.prose {
        if is_row && counted < run.start {
            let between = &lower.as_bytes()[counted..run.start];
            column += between.iter().filter(|&&byte| byte == b'|').count();
        }
        counted = run.end;
        // A run is scanned whole, because a quotation may hold several sentences.
        let tokens = tokenise(lower, run.start, run.end);
        let mut rest = tokens.as_slice();
        while let Some(span) = spans.next_if(|span| span.start < run.end) {
            let (own, after) = rest.split_at(rest.partition_point(|token| (token.start as usize) < span.end));
            rest = after;
            let end = own.last().map_or(span.end, |last| span.end.max(last.end as usize));
            match lines.last_mut() {
                Some(Line { sentence, .. }) if sentence.span.end > span.start => {
                    // The sentence goes on after its quotation.
                    sentence.span.end = sentence.span.end.max(end);
                }
                _ if own.is_empty() => {}
                _ => {
                    let sentence = Sentence::new(span.start..end, own.to_vec());
                    lines.push(Line { sentence, column, foreign: false, ban: None });
                }
            }
        }
    }
    lines
}

fn names_tag(tag: &str, names: &[&str]) -> bool {
    let name = tag.split([' ', '>']).next().unwrap_or_default();
    !name.starts_with("</") && names.iter().any(|known| name.contains(known))
}

/// Whether the next block to be read shows words without meaning them.
fn is_example(document: &Document, lower: &str, read: &[Passage]) -> bool {
    let blocks = document.blocks();
    let block = &blocks[read.len()];
    if block.tag.is_some_and(|tag| read[tag].is_example) {
        return true;
    }
    if block.kind == BlockKind::Tag {
        return names_tag(&lower[block.span.clone()], &["example", "sample", "<good", "<bad"]);
    }
    let Some(previous) = read.last().filter(|_| block.quoted) else { return false };
    if blocks[read.len() - 1].quoted {
        return previous.is_example;
    }
    previous.lines.last().is_some_and(|Line { sentence, .. }| {
        let shows = [
            "example", "examples", "e.g", "bad", "good", "wrong", "like", "say", "says", "sample",
            "template", "message", "reply", "prompt", "ask", "tell",
        ];
        (sentence.ends_with_colon() || sentence.tokens.len() < 4) && sentence.has_word(&shows)
    })
}

/// The block just above the list that an item is in, or the item that holds it.
pub fn lead_in(document: &Document, item: usize) -> Option<usize> {
    /// Items this far down a list are read without its lead-in.
    const LONGEST_LIST: usize = 400;
    let blocks = document.blocks();
    if blocks[item].kind != BlockKind::ListItem {
        return None;
    }
    let parent = blocks[item].parent;
    let is_above = |&at: &usize| {
        let block = &blocks[at];
        Some(at) == parent
            || block.parent == parent && !matches!(block.kind, BlockKind::ListItem | BlockKind::Comment)
    };
    (item.saturating_sub(LONGEST_LIST)..item).rfind(is_above).or(parent)
}

fn forbidding_block(document: &Document, read: &[Passage], item: usize) -> Option<usize> {
    let lead = lead_in(document, item)?;
    if read[lead].forbids_items {
        return Some(lead);
    }
    // A heading reaches past an opening paragraph, but not past a lead-in of another kind.
    let blocks = document.blocks();
    let heading = document.sections()[blocks[item].section].blocks.start;
    let introduces = read[lead].lines.last().is_none_or(|Line { sentence, .. }| {
        sentence.tokens.last().is_some_and(|last| last.kind != Kind::Stop) || sentence.has(DUTY)
    });
    let reaches = lead == heading + 1 && !introduces && blocks[item].parent.is_none();
    (reaches && blocks[heading].kind == BlockKind::Heading && read[heading].forbids_items).then_some(heading)
}

/// A sentence with no telling word is taken to be in the language of most of the file.
fn mark_foreign(passages: &mut [Passage]) {
    let mut lines: Vec<_> = passages.iter_mut().flat_map(|passage| &mut passage.lines).collect();
    let verdicts: Vec<Option<bool>> = lines.iter().map(|line| line.sentence.is_foreign()).collect();
    let count = |foreign| verdicts.iter().filter(|verdict| **verdict == Some(foreign)).count();
    let mostly_foreign = count(true) > 2 * count(false);
    for (line, verdict) in lines.iter_mut().zip(&verdicts) {
        let tokens = &line.sentence.tokens;
        let is_english_ban = || tokens.iter().any(|token| matches!(token.text, "never" | "not" | "avoid"));
        line.foreign = verdict.unwrap_or_else(|| mostly_foreign && !is_english_ban());
    }
}
