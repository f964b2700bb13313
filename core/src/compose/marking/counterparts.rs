//! Which blocks of the new text an old block most likely became.

use std::collections::{HashMap, HashSet};

use crate::compose::retention::{Body, Comparison};
use crate::corpus::delta::opens_section;
use crate::corpus::wording;

const SHOWN: usize = 3;
/// A word in more blocks than this tells them apart no better than none, and would cost quadratic time.
const COMMON: usize = 32;
/// The least share of words, in percent, that an added block has in common with an old one to be offered.
const LIKENESS: usize = 20;
/// The same for a block that the old text had too, which can only be where a repeat was merged.
const LIKENESS_OF_UNCHANGED: usize = 50;

pub(super) struct Index<'a> {
    comparison: &'a Comparison<'a>,
    words: Vec<HashSet<String>>,
    /// The blocks that hold a word: under one heading path, and under any (`None`).
    holders: HashMap<(Option<usize>, String), Vec<usize>>,
    /// Added blocks by heading path, and by whether they are headings.
    added: HashMap<(usize, bool), Vec<usize>>,
}

fn words(text: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    for (_, word) in wording::words(text) {
        // Chinese and Japanese have no spaces, so each character stands for a word.
        let (spaceless, spaced): (String, String) = word.chars().partition(|&c| c >= '\u{2e80}');
        words.extend(
            spaceless
                .chars()
                .map(String::from)
                .chain(Some(spaced.to_lowercase()).filter(|word| !word.is_empty())),
        );
    }
    words
}

impl<'a> Index<'a> {
    pub fn new(comparison: &'a Comparison<'a>) -> Self {
        let mut index =
            Self { comparison, words: Vec::new(), holders: HashMap::new(), added: HashMap::new() };
        for (block, &path) in comparison.delta.new_paths.iter().enumerate() {
            let words = words(Body::of(comparison.new, block).words());
            for word in &words {
                for scope in [Some(path), None] {
                    index.holders.entry((scope, word.clone())).or_default().push(block);
                }
            }
            if comparison.delta.added[block] {
                index.added.entry((path, opens_section(comparison.new, block))).or_default().push(block);
            }
            index.words.push(words);
        }
        index
    }

    /// Likeliest first. What is new in the same place is offered even if it shares no word.
    pub fn of(&self, old: usize, body: &Body) -> Vec<usize> {
        let Comparison { delta, new, .. } = self.comparison;
        let (path, heading, own) =
            (delta.old_paths[old], opens_section(self.comparison.old, old), words(body.words()));
        let nearby =
            self.added.get(&(path, heading)).map_or(&[][..], |blocks| &blocks[..blocks.len().min(COMMON)]);
        let mut found = nearby.to_vec();
        for scope in [Some(path), None] {
            let holders = own.iter().filter_map(|word| self.holders.get(&(scope, word.clone())));
            found.extend(holders.filter(|blocks| blocks.len() <= COMMON).flatten());
        }
        found.sort_unstable();
        found.dedup();
        let score = |block: usize| {
            let shared = own.intersection(&self.words[block]).count();
            let likeness = 200 * shared / (own.len() + self.words[block].len()).max(1);
            let in_place = delta.new_paths[block] == path;
            let offered = match delta.added[block] {
                true => in_place || likeness >= LIKENESS,
                false => !heading && likeness >= LIKENESS_OF_UNCHANGED,
            };
            (offered && opens_section(new, block) == heading)
                .then_some((likeness + 10 * usize::from(in_place), block))
        };
        let mut scored: Vec<(usize, usize)> = found.into_iter().filter_map(score).collect();
        scored.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
        scored.into_iter().take(SHOWN).map(|(_, block)| block).collect()
    }
}
