//! Making a retention map by marking passages, so that nobody types one.
//!
//! Nothing is remembered between calls: the caller sends every mark, and gets back what is left.

mod counterparts;
mod verbatim;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::retention::{
    Body, Comparison, DeltaBlock, Disposition, Exemption, Key, MappedBlock, MappedCondition, Retention,
    RetentionMap, Rewrite, Ruling, key_of, line_of, same_person,
};
use crate::document::Span;

/// The reviewer of a map in which only verbatim pairs and plain headings are verified.
const VERBATIM_CHECK: &str = "loadbearing (verbatim check)";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum MarkChoice {
    #[default]
    Kept,
    Changed,
    Dropped,
    NonBinding,
}

/// What became of one passage.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "RetentionMark"))]
#[serde(default, deny_unknown_fields)]
pub struct Mark {
    /// The id of the old block.
    pub block: String,
    pub quote: String,
    pub choice: MarkChoice,
    pub span: String,
    pub reason: String,
    /// Whether the reviewer agrees that it is kept, or binds nobody.
    pub verified: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Marking {
    /// `None` goes on from the saved map.
    pub marks: Option<Vec<Mark>>,
    /// Blank keeps the saved map's.
    pub mapped_by: String,
    /// Who has verified the marks that say so, if not the saved map's reviewer.
    pub reviewer: String,
    /// Marks all that is unmarked as dropped, for this reason.
    pub drop_rest: Option<String>,
    /// Turns what no reviewer has verified into changes and drops, which the operator rules on.
    pub rule_on_unverified: bool,
    /// Writes the map.
    pub save: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Worksheet {
    pub blocks: Vec<WorksheetBlock>,
    pub mapped_by: String,
    /// How many passages are unmarked.
    pub unmarked: usize,
    /// How many marks wait for a reviewer.
    pub unverified: usize,
    /// What the marks add up to.
    pub map: RetentionMap,
    /// The gate's view of that map, before any ruling.
    pub retention: Retention,
    /// Where the map was written.
    pub saved: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct WorksheetBlock {
    pub id: String,
    pub old: DeltaBlock,
    /// The new blocks that it may have become, likeliest first.
    pub counterparts: Vec<Counterpart>,
    pub marks: Vec<Mark>,
    pub unmarked: Vec<Passage>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Counterpart {
    pub line: usize,
    pub text: String,
    /// Why a passage that went here is changed, not kept.
    pub altered: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "WorksheetPassage"))]
pub struct Passage {
    pub quote: String,
    /// For marking them one by one.
    pub sentences: Vec<String>,
}

impl Mark {
    pub(super) fn awaits_reviewer(&self) -> bool {
        !self.verified && matches!(self.choice, MarkChoice::Kept | MarkChoice::NonBinding)
    }
}

pub fn mark(rewrite: &Rewrite, saved: Option<&RetentionMap>, marking: &Marking) -> Worksheet {
    let mapped_by = match marking.mapped_by.trim() {
        "" => saved.map(|map| map.mapped_by.clone()).unwrap_or_default(),
        name => name.to_owned(),
    };
    let reviewer = reviewer(saved, marking.reviewer.trim(), &mapped_by);
    let given = marking.marks.clone().or_else(|| saved.map(|map| resume(rewrite, map))).unwrap_or_default();
    let mut by_block: HashMap<String, Vec<Mark>> = HashMap::new();
    for mark in given {
        let verified = mark.verified && reviewer.is_some();
        by_block.entry(mark.block.clone()).or_default().push(Mark { verified, ..mark });
    }

    let old = &rewrite.old;
    let marked = (0..old.blocks().len())
        .filter_map(|block| Some((key_of(old, block), by_block.get(old.block_id(block))?.as_slice())));
    let comparison = Comparison::new(old, &rewrite.new, &entries(marked));
    let index = counterparts::Index::new(&comparison);
    let mut blocks = Vec::new();
    for (&(block, _), view) in comparison.changed.iter().zip(comparison.changed_blocks()) {
        let body = Body::of(old, block);
        let sheet = Sheet { comparison: &comparison, block, counterparts: index.of(block, &body), body };
        blocks.push(sheet.fill(view, by_block.remove(old.block_id(block)).unwrap_or_default(), marking));
    }

    let marked =
        comparison.changed.iter().zip(&blocks).map(|((_, key), block)| (key.clone(), block.marks.as_slice()));
    let map = RetentionMap {
        extracted_by: reviewer.unwrap_or_else(|| VERBATIM_CHECK.to_owned()),
        mapped_by: mapped_by.clone(),
        blocks: entries(marked),
        ..rewrite.blank_map()
    };
    Worksheet {
        unmarked: blocks.iter().map(|block| block.unmarked.len()).sum(),
        unverified: blocks
            .iter()
            .flat_map(|block| &block.marks)
            .filter(|mark| mark.awaits_reviewer())
            .count(),
        retention: rewrite.check(Some(&map), Ruling::default()),
        saved: None,
        mapped_by,
        blocks,
        map,
    }
}

/// Everyone who has verified a mark. An author who names themselves stands alone, for the gate to refuse.
fn reviewer(saved: Option<&RetentionMap>, named: &str, mapped_by: &str) -> Option<String> {
    let earlier =
        saved.map(|map| map.extracted_by.trim()).filter(|name| !name.is_empty() && *name != VERBATIM_CHECK);
    match earlier.filter(|earlier| !same_person(earlier, mapped_by)) {
        earlier if named.is_empty() => earlier.map(str::to_owned),
        Some(earlier) if earlier.split("; ").any(|name| same_person(name, named)) => Some(earlier.to_owned()),
        Some(earlier) if !same_person(named, mapped_by) => Some(format!("{earlier}; {named}")),
        _ => Some(named.to_owned()),
    }
}

/// The marks of a saved map that still apply. A verdict does not outlive the texts it was given on.
fn resume(rewrite: &Rewrite, map: &RetentionMap) -> Vec<Mark> {
    let (old, current) = (&rewrite.old, map.is_for(&rewrite.old, &rewrite.new));
    let comparison = Comparison::new(old, &rewrite.new, &map.blocks);
    let blocks: HashMap<&Key, usize> = comparison.changed.iter().map(|(block, key)| (key, *block)).collect();
    let mut marks = Vec::new();
    for entry in &map.blocks {
        let Some(&block) = blocks.get(&entry.key()) else { continue };
        let mark = |quote: &str, choice, span: &str, reason: &str, verified: bool| Mark {
            block: old.block_id(block).to_owned(),
            quote: quote.to_owned(),
            choice,
            span: span.to_owned(),
            reason: reason.to_owned(),
            verified: verified && current,
        };
        for MappedCondition { quote, disposition, span, reason, verified, .. } in &entry.conditions {
            let choice = match disposition {
                Disposition::Kept if comparison.span_alteration(block, span).is_none() => MarkChoice::Kept,
                Disposition::Changed if comparison.holds(span) => MarkChoice::Changed,
                Disposition::Dropped => MarkChoice::Dropped,
                _ => continue,
            };
            marks.push(mark(quote, choice, span, reason, *verified));
        }
        for Exemption { quote, reason, verified } in &entry.non_binding {
            marks.push(mark(quote, MarkChoice::NonBinding, "", reason, *verified));
        }
    }
    marks
}

/// What needs a ruling is numbered from C1 without gaps, and what is kept from K1.
pub(super) fn entries<'a>(marked: impl Iterator<Item = (Key, &'a [Mark])>) -> Vec<MappedBlock> {
    let (mut entries, mut kept, mut given_up) = (Vec::new(), 0, 0);
    for ((removed, heading_path), marks) in marked.filter(|(_, marks)| !marks.is_empty()) {
        let mut entry = MappedBlock { removed, heading_path, ..MappedBlock::default() };
        for Mark { quote, choice, span, reason, verified, .. } in marks.iter().cloned() {
            let (disposition, letter, count) = match choice {
                MarkChoice::Kept => (Disposition::Kept, 'K', &mut kept),
                MarkChoice::Changed => (Disposition::Changed, 'C', &mut given_up),
                MarkChoice::Dropped => (Disposition::Dropped, 'C', &mut given_up),
                MarkChoice::NonBinding => {
                    entry.non_binding.push(Exemption { quote, reason, verified });
                    continue;
                }
            };
            *count += 1;
            entry.conditions.push(MappedCondition {
                id: format!("{letter}{count}"),
                quote,
                disposition,
                span,
                reason,
                verified,
            });
        }
        entries.push(entry);
    }
    entries
}

/// One block of the delta while its marks are settled.
struct Sheet<'a> {
    comparison: &'a Comparison<'a>,
    block: usize,
    body: Body,
    counterparts: Vec<usize>,
}

impl Sheet<'_> {
    fn fill(&self, view: DeltaBlock, mut marks: Vec<Mark>, marking: &Marking) -> WorksheetBlock {
        let Comparison { old, new, .. } = self.comparison;
        let id = old.block_id(self.block).to_owned();
        let mark = |quote: &str, choice| Mark {
            block: id.clone(),
            quote: quote.to_owned(),
            choice,
            ..Mark::default()
        };

        let surviving: HashSet<String> = self
            .counterparts
            .iter()
            .flat_map(|&new| verbatim::surviving(self.comparison, self.block, new))
            .collect();
        let is_label = verbatim::is_mere_label(old, self.block);
        let mut seen = HashSet::new();
        for sentence in self.open_sentences(&marks).into_iter().map(|sentence| &self.body.text[sentence]) {
            if surviving.contains(sentence) && seen.insert(sentence) {
                marks.push(Mark { span: sentence.to_owned(), ..mark(sentence, MarkChoice::Kept) });
            }
        }
        if marks.is_empty() && is_label && self.counterparts.is_empty() {
            let reason = "A heading. The blocks under it are accounted for one by one.".to_owned();
            marks.push(Mark { reason, ..mark(self.body.words(), MarkChoice::NonBinding) });
        }
        for mark in &mut marks {
            mark.verified |= match mark.choice {
                MarkChoice::Kept => mark.quote == mark.span && surviving.contains(&mark.quote),
                MarkChoice::NonBinding => is_label,
                _ => false,
            };
            if marking.rule_on_unverified && mark.awaits_reviewer() {
                leave_to_operator(mark);
            }
        }

        let mut unmarked = self.passages(&marks);
        if let Some(reason) = &marking.drop_rest {
            let dropped = |passage: Passage| Mark {
                reason: reason.clone(),
                ..mark(&passage.quote, MarkChoice::Dropped)
            };
            marks.extend(unmarked.drain(..).map(dropped));
        }
        let counterpart = |&block: &usize| Counterpart {
            line: line_of(new, block),
            text: key_of(new, block).0,
            altered: self.comparison.alteration(self.block, block),
        };
        WorksheetBlock {
            counterparts: self.counterparts.iter().map(counterpart).collect(),
            id,
            old: view,
            marks,
            unmarked,
        }
    }

    fn open_sentences(&self, marks: &[Mark]) -> Vec<Span> {
        let (covered, _) = self.body.cover(&marks.iter().map(|mark| mark.quote.as_str()).collect::<Vec<_>>());
        let mut sentences = self.body.sentences();
        // A block of markup alone has nothing to cover, and still needs a mark.
        sentences.retain(|sentence| marks.is_empty() || self.body.uncovered(sentence, &covered).is_some());
        sentences
    }

    /// Each run of unmarked sentences.
    fn passages(&self, marks: &[Mark]) -> Vec<Passage> {
        let text = |span: Span| self.body.text[span].to_owned();
        let passage = |run: &[Span]| Passage {
            quote: text(run[0].start..run[run.len() - 1].end),
            sentences: run.iter().cloned().map(text).collect(),
        };
        self.open_sentences(marks).chunk_by(|one, next| next.start <= one.end + 1).map(passage).collect()
    }
}

fn leave_to_operator(mark: &mut Mark) {
    mark.choice = if mark.choice == MarkChoice::Kept { MarkChoice::Changed } else { MarkChoice::Dropped };
    if mark.reason.trim().is_empty() {
        mark.reason = "Reworded. No reviewer has verified that the meaning is the same.".to_owned();
    }
}
