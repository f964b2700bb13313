//! The rules that bind one `distill` edit.

use std::collections::BTreeSet;

use super::passages::leads_in;
use super::{Breach, LockReason, Passage, Passages, Standing, wording};
use crate::document::text::fold_whitespace;
use crate::document::{BlockKind, Document, Span};

/// A shortened instruction keeps at least this share of its content words.
const CARRIED: f64 = 0.34;
/// Explanation that keeps this share was rewritten, not dropped.
const REWRITTEN: f64 = 0.7;
/// A tested sentence repeats another that has this share of its content words. An untested one needs
/// them all, since no case would notice the word that differs.
const REPEATED: f64 = 0.8;

/// The text that an edit puts in.
struct Replacement<'a> {
    folded: String,
    /// Each with the sentence that leads in to its list, and its content words.
    sentences: Vec<(String, BTreeSet<String>)>,
    code: Vec<&'a str>,
    has_items: bool,
}

impl<'a> Replacement<'a> {
    fn read(candidate: &'a Document, span: &Span) -> Self {
        let folded = fold_whitespace(candidate.slice(span));
        let mut read = Self { folded, sentences: Vec::new(), code: Vec::new(), has_items: false };
        let mut lead_in = "";
        for block in if span.is_empty() { 0..0 } else { candidate.blocks_in(span) } {
            let kind = candidate.blocks()[block].kind;
            read.has_items |= kind == BlockKind::ListItem;
            read.code.extend((kind == BlockKind::Code).then(|| candidate.block_text(block)));
            for sentence in candidate.sentences(block).iter().map(|sentence| candidate.slice(sentence)) {
                let lead = if kind == BlockKind::ListItem { lead_in } else { "" };
                read.sentences.push((format!("{lead} {sentence}"), wording::content(sentence)));
                if kind != BlockKind::ListItem || leads_in(sentence) {
                    lead_in = if leads_in(sentence) { sentence } else { "" };
                }
            }
        }
        read
    }

    /// The sentences that most resemble the content words, joined, and the share that they carry.
    fn successor(&self, content: &BTreeSet<String>) -> (String, f64) {
        let best = self.sentences.iter().map(|(_, words)| wording::share(content, words)).fold(0.0, f64::max);
        let near: Vec<_> =
            self.sentences.iter().filter(|(_, words)| wording::share(content, words) * 2.0 >= best).collect();
        let words = near.iter().flat_map(|(_, words)| words.iter().cloned()).collect();
        let carried = if near.is_empty() { 0.0 } else { wording::share(content, &words) };
        (near.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(" "), carried)
    }
}

impl Passages<'_> {
    /// Checks the rewrite of `blocks`. `candidate` has every edit made, and this one's text at `span`.
    pub fn check_rewrite(&self, blocks: &Span, candidate: &Document, span: &Span) -> Result<(), Breach> {
        let document = self.document;
        let section = |block: usize| document.blocks()[block].section;
        if section(blocks.start) != section(blocks.end - 1) {
            return Err(Breach::new("one-section", "An edit may not reach into a second section."));
        }
        let new = Replacement::read(candidate, span);
        for passage in self.in_blocks(blocks) {
            let text = document.slice(&passage.span);
            if !new.folded.contains(&fold_whitespace(text)) {
                self.check_changed(passage, blocks, &new).or_else(|breach| {
                    self.is_repeat(passage, blocks, &new, candidate).then_some(()).ok_or(breach)
                })?;
            }
        }
        self.check_examples(blocks, &new)?;
        let old = document.blocks()[blocks.start].span.start..document.blocks()[blocks.end - 1].span.end;
        self.check_nothing_invented(document.slice(&old), blocks, &new)?;
        if let (Some(line), None) = (dangling(candidate, span.end), dangling(document, old.end)) {
            return Err(Breach::about("lead-in", "Nothing follows this any more", line));
        }
        let children = document
            .blocks()
            .get(blocks.end)
            .and_then(|next| next.parent)
            .filter(|parent| blocks.contains(parent));
        match children {
            Some(parent) if new.folded.is_empty() => {
                Err(Breach::about("lead-in", "What it holds stays, but not", document.block_text(parent)))
            }
            _ => Ok(()),
        }
    }

    fn check_examples(&self, blocks: &Span, new: &Replacement) -> Result<(), Breach> {
        let document = self.document;
        let stays = |block: usize| {
            !blocks.contains(&block) || new.folded.contains(&fold_whitespace(document.block_text(block)))
        };
        let is_split =
            |example: &&Span| (example.start..example.end).any(|block| stays(block) != stays(example.start));
        match self.examples.iter().find(is_split) {
            Some(example) => Err(Breach::about(
                "example",
                "An example stays whole or goes whole, tags and caption included",
                document.block_text(example.start + 1),
            )),
            None => Ok(()),
        }
    }

    fn is_prose(&self, passage: &Passage) -> bool {
        !matches!(self.document.blocks()[passage.block].kind, BlockKind::Code | BlockKind::TableHead)
    }

    fn is_repeat(&self, passage: &Passage, blocks: &Span, new: &Replacement, candidate: &Document) -> bool {
        let share = match passage.standing {
            Standing::Tested => REPEATED,
            Standing::Locked(LockReason::Untested) => 1.0,
            _ => return false,
        };
        self.is_prose(passage)
            && !self.leads_surviving_list(passage, blocks, new)
            && self.repeats_one_that_stays(passage, share, candidate)
    }

    fn check_changed(&self, passage: &Passage, blocks: &Span, new: &Replacement) -> Result<(), Breach> {
        let (text, is_prose) = (self.document.slice(&passage.span), self.is_prose(passage));
        let (successor, carried) = new.successor(&wording::content(text));
        let lead_in = self.leads_surviving_list(passage, blocks, new);
        match passage.standing {
            Standing::Locked(reason) => {
                return Err(Breach::about(reason.rule(), "This must stay word for word", text));
            }
            _ if lead_in && carried < CARRIED => {
                return Err(Breach::about("lead-in", "A list loses its lead-in", text));
            }
            Standing::Tested if carried < CARRIED => {
                return Err(Breach::about(
                    "tested-instruction",
                    "This may be shortened, never dropped",
                    text,
                ));
            }
            Standing::Free if !lead_in && (!is_prose || carried < REWRITTEN) => return Ok(()),
            _ => {}
        }
        if let Some(literal) =
            wording::literals(text).iter().find(|literal| !wording::has_literal(&new.folded, literal))
        {
            return Err(Breach::about("lost-detail", &format!("`{literal}` is lost from"), text));
        }
        let kept = wording::markers(&successor);
        match wording::markers(text).into_iter().find(|marker| !kept.contains(marker)) {
            Some(marker) => Err(Breach::about("lost-qualifier", &format!("This loses {marker}"), text)),
            None => Ok(()),
        }
    }

    fn leads_surviving_list(&self, passage: &Passage, blocks: &Span, new: &Replacement) -> bool {
        let all = self.document.blocks();
        let items =
            all[passage.block + 1..].iter().take_while(|block| block.kind == BlockKind::ListItem).count();
        let is_last = self
            .in_blocks(&(passage.block..passage.block + 1))
            .last()
            .is_some_and(|last| last.span == passage.span);
        is_last
            && items > 0
            && leads_in(self.document.slice(&passage.span))
            && (new.has_items || passage.block + items >= blocks.end)
    }

    /// Whether another sentence of the original, still in the candidate, says the same. A short
    /// sentence takes its scope from its heading, so its twin must be in the same section or in
    /// one above it.
    fn repeats_one_that_stays(&self, passage: &Passage, share: f64, candidate: &Document) -> bool {
        let document = self.document;
        let text = document.slice(&passage.span);
        let (content, markers, literals) =
            (wording::content(text), wording::markers(text), wording::literals(text));
        let sections: Vec<usize> =
            std::iter::successors(Some(document.blocks()[passage.block].section), |&s| {
                document.sections()[s].parent
            })
            .collect();
        let folded = fold_whitespace(candidate.text());
        self.all()
            .iter()
            .filter(|other| other.span != passage.span && other.is_instruction == passage.is_instruction)
            .any(|other| {
                let theirs = document.slice(&other.span);
                (content.len() >= 4 || sections.contains(&document.blocks()[other.block].section))
                    && !content.is_empty()
                    && wording::share(&content, &wording::content(theirs)) >= share
                    && wording::markers(theirs) == markers
                    && literals.iter().all(|literal| wording::has_literal(theirs, literal))
                    && folded.contains(&fold_whitespace(theirs))
            })
    }

    fn check_nothing_invented(&self, old: &str, blocks: &Span, new: &Replacement) -> Result<(), Breach> {
        let document = self.document;
        let lines = |code: &str| code.lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
        let is_old =
            |code: &str| blocks.clone().any(|block| lines(document.block_text(block)) == lines(code));
        if let Some(code) = new.code.iter().find(|code| !is_old(code)) {
            return Err(Breach::about("code-block", "A code block stays whole or goes whole", code));
        }
        let is_number = |literal: &str| literal.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let invented = |literal: &String| {
            !wording::has_literal(if is_number(literal) { old } else { document.text() }, literal)
        };
        match new.sentences.iter().flat_map(|(sentence, _)| wording::literals(sentence)).find(invented) {
            Some(literal) => {
                Err(Breach::new("invented-detail", format!("`{literal}` is not in the original.")))
            }
            None => Ok(()),
        }
    }
}

/// The last line before `end`, if it announces a list, a table or code and none comes next.
fn dangling(document: &Document, end: usize) -> Option<&str> {
    let line = document.text()[..end].trim_end().lines().next_back()?;
    let blocks = document.blocks();
    let next = blocks.get(blocks.partition_point(|block| block.span.start < end));
    let is_prose = next.is_none_or(|next| matches!(next.kind, BlockKind::Paragraph | BlockKind::Heading));
    (leads_in(line) && is_prose).then_some(line)
}
