//! Entries as Markdown, under their headings and in corpus order.

use std::collections::HashMap;

use super::entry::BLANK_LINE;
use super::{Corpus, Tier};
use crate::Result;
use crate::document::{Document, Span};

/// Every live entry as a document.
#[derive(Debug, Clone)]
pub struct Rendering {
    pub document: Document,
    /// The bytes of each entry, by its index. `None` for a retired one.
    spans: Vec<Option<Span>>,
}

impl Rendering {
    /// The indexes of the blocks that an entry became.
    pub fn blocks(&self, entry: usize) -> Span {
        self.spans[entry].as_ref().map_or(0..0, |span| self.document.blocks_in(span))
    }

    /// The indexes of the live entries, as they stand in the text.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> =
            (0..self.spans.len()).filter(|&entry| self.spans[entry].is_some()).collect();
        order.sort_by_key(|&entry| self.spans[entry].as_ref().map(|span| span.start));
        order
    }

    pub(super) fn stands_alone(&self, entry: usize) -> bool {
        let block = self.document.blocks().get(self.blocks(entry).start);
        block.map(|block| &block.span) == self.spans[entry].as_ref()
    }
}

#[derive(Default)]
struct Section<'a> {
    title: &'a str,
    level: u8,
    /// `None` if entries name this section and none is its heading.
    heading: Option<usize>,
    entries: Vec<usize>,
    subsections: Vec<usize>,
}

/// The sections of a corpus, each after its parent. The first is what precedes any heading.
struct Outline<'a> {
    sections: Vec<Section<'a>>,
    /// The latest section of each title under each parent.
    latest: HashMap<(usize, &'a str), usize>,
    /// The entries that each entry holds.
    children: Vec<Vec<usize>>,
}

impl<'a> Outline<'a> {
    fn of(corpus: &'a Corpus) -> Self {
        let children = vec![Vec::new(); corpus.entries.len()];
        let mut outline = Self { sections: vec![Section::default()], latest: HashMap::new(), children };
        for (index, entry) in corpus.entries.iter().enumerate() {
            match (entry.level, entry.section.split_last(), entry.parent) {
                (Some(level), Some((title, above)), _) => {
                    let parent = outline.reach(above);
                    outline
                        .open(parent, Section { title, level, heading: Some(index), ..Section::default() });
                }
                (_, _, Some(parent)) if corpus.entries[parent].section == entry.section => {
                    outline.children[parent].push(index);
                }
                _ => {
                    let section = outline.reach(&entry.section);
                    outline.sections[section].entries.push(index);
                }
            }
        }
        outline
    }

    fn reach(&mut self, path: &'a [String]) -> usize {
        path.iter().fold(0, |parent, title| {
            self.latest.get(&(parent, title.as_str())).copied().unwrap_or_else(|| {
                let above = &self.sections[parent];
                let level =
                    above.subsections.last().map_or(above.level + 1, |&last| self.sections[last].level);
                self.open(parent, Section { title, level: level.min(6), ..Section::default() })
            })
        })
    }

    fn open(&mut self, parent: usize, section: Section<'a>) -> usize {
        let index = self.sections.len();
        self.latest.insert((parent, section.title), index);
        self.sections[parent].subsections.push(index);
        self.sections.push(section);
        index
    }
}

struct Writer<'a> {
    corpus: &'a Corpus,
    outline: Outline<'a>,
    shown: Vec<bool>,
    text: String,
    spans: Vec<Option<Span>>,
    /// Whether a blank line went with an entry that was left out, so that its neighbours must not fuse.
    owes_blank_line: bool,
}

impl Writer<'_> {
    fn has_content(&self, section: usize) -> bool {
        let section = &self.outline.sections[section];
        section.heading.iter().chain(&section.entries).any(|&entry| self.shown[entry])
            || section.subsections.iter().any(|&below| self.has_content(below))
    }

    fn section(&mut self, index: usize) {
        if !self.has_content(index) {
            return;
        }
        let Section { title, level, heading, entries, subsections } =
            std::mem::take(&mut self.outline.sections[index]);
        match heading {
            Some(heading) => self.entry(heading),
            None if index > 0 => drop(self.put(BLANK_LINE, &format!("{} {title}", "#".repeat(level.into())))),
            None => {}
        }
        let held_by_heading =
            heading.map(|heading| self.outline.children[heading].clone()).unwrap_or_default();
        let mut waiting: Vec<usize> = held_by_heading.into_iter().chain(entries).rev().collect();
        while let Some(entry) = waiting.pop() {
            if self.shown[entry] {
                self.entry(entry);
                waiting.extend(self.outline.children[entry].iter().rev());
            } else {
                self.owes_blank_line |= breaks(&self.corpus.entries[entry].gap) > 1;
            }
        }
        subsections.into_iter().for_each(|below| self.section(below));
    }

    fn entry(&mut self, index: usize) {
        let entry = &self.corpus.entries[index];
        let span = self.put(&entry.gap, &entry.text);
        self.spans[index] = Some(span).filter(|_| !entry.retired);
    }

    fn put(&mut self, gap: &str, text: &str) -> Span {
        if self.text.is_empty() {
            self.text.push_str(gap.rsplit('\n').next().unwrap_or_default());
        } else {
            if self.owes_blank_line && breaks(gap) == 1 {
                self.text.push('\n');
            }
            self.text.push_str(gap);
        }
        self.owes_blank_line = false;
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }
}

fn breaks(gap: &str) -> usize {
    gap.matches('\n').count()
}

impl Corpus {
    pub fn full(&self) -> Result<Rendering> {
        let (text, spans) = self.write(|_| true);
        Ok(Rendering { document: Document::parse(&text)?, spans })
    }

    /// The invariants alone, with the headings and items that they stand under.
    pub fn floor(&self) -> String {
        self.render(|index| self.entries[index].tier == Tier::Invariant)
    }

    /// The live entries that `wanted` picks by index, with the headings and items that they stand under.
    pub fn render(&self, wanted: impl Fn(usize) -> bool) -> String {
        self.write(wanted).0
    }

    fn write(&self, wanted: impl Fn(usize) -> bool) -> (String, Vec<Option<Span>>) {
        let mut shown = vec![false; self.entries.len()];
        for (index, entry) in self.entries.iter().enumerate().rev() {
            shown[index] |= !entry.retired && wanted(index);
            if let Some(parent) = entry.parent {
                shown[parent] |= shown[index];
            }
        }
        let (outline, spans) = (Outline::of(self), vec![None; shown.len()]);
        let mut writer =
            Writer { corpus: self, outline, shown, text: String::new(), spans, owes_blank_line: false };
        writer.section(0);
        if !writer.text.is_empty() {
            writer.text.push('\n');
        }
        (writer.text, writer.spans)
    }
}
