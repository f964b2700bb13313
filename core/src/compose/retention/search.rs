//! Finding many quotes in one pass over a text. Only the wrapping of a quote may differ.

use std::collections::HashMap;

use aho_corasick::Input;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;

use crate::document::text::fold_whitespace;
use crate::document::{Document, Span};

/// Up to this many needles, a pass for each costs less than building an automaton.
const FEW: usize = 8;

/// The distinct needles, each with the start of every occurrence. A blank one occurs nowhere.
pub fn find_all<'a>(text: &str, needles: impl Iterator<Item = &'a str>) -> HashMap<&'a str, Vec<usize>> {
    let mut needles: Vec<&str> = needles.filter(|needle| !needle.is_empty()).collect();
    needles.sort_unstable();
    needles.dedup();
    let one_by_one =
        || needles.iter().map(|needle| text.match_indices(needle).map(|hit| hit.0).collect()).collect();
    let starts =
        (needles.len() > FEW).then(|| in_one_pass(text, &needles)).flatten().unwrap_or_else(one_by_one);
    needles.iter().copied().zip(starts).collect()
}

fn in_one_pass(text: &str, needles: &[&str]) -> Option<Vec<Vec<usize>>> {
    let automaton = NFA::new(needles).ok()?;
    let mut starts = vec![Vec::new(); needles.len()];
    for hit in automaton.try_find_overlapping_iter(Input::new(text)).ok()? {
        starts[hit.pattern().as_usize()].push(hit.start());
    }
    Some(starts)
}

/// Where a span stands in a document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Occurrence {
    pub blocks: Span,
    /// Whether it starts inside an inline comment or struck-out text.
    pub hidden: bool,
}

/// A document's blocks on one line.
pub struct Flattened {
    text: String,
    starts: Vec<usize>,
    hidden: Vec<Span>,
}

impl Flattened {
    pub fn of(document: &Document) -> Self {
        let mut flat = Self { text: String::new(), starts: Vec::new(), hidden: Vec::new() };
        for (index, block) in document.blocks().iter().enumerate() {
            let (start, text) = (flat.text.len(), fold_whitespace(document.block_text(index)));
            if !block.prose.is_empty() {
                flat.hidden
                    .extend(hidden(&text).into_iter().map(|span| start + span.start..start + span.end));
            }
            flat.starts.push(start);
            flat.text.push_str(&text);
            flat.text.push(' ');
        }
        flat
    }

    /// `spans` have their whitespace folded. One may run over several blocks.
    pub fn find_all<'a>(&self, spans: impl Iterator<Item = &'a str>) -> HashMap<&'a str, Vec<Occurrence>> {
        let block_at = |offset: usize| self.starts.partition_point(|&start| start <= offset) - 1;
        let occurrence = |start: usize, length: usize| Occurrence {
            blocks: block_at(start)..block_at(start + length - 1) + 1,
            hidden: (self.hidden.get(self.hidden.partition_point(|span| span.end <= start)))
                .is_some_and(|span| span.start <= start),
        };
        (find_all(&self.text, spans).into_iter())
            .map(|(span, starts)| {
                (span, starts.into_iter().map(|start| occurrence(start, span.len())).collect())
            })
            .collect()
    }
}

/// The insides of inline comments and of struck-out text, in order and apart.
fn hidden(text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for (opener, closer) in [("<!--", "-->"), ("~~", "~~")] {
        let mut from = 0;
        while let Some(start) = text[from..].find(opener).map(|at| from + at + opener.len()) {
            let Some(end) = text[start..].find(closer).map(|at| start + at) else { break };
            spans.push(start..end);
            from = end + closer.len();
        }
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}
