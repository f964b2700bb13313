//! An old and a new text, seen through the spans and renames of a map.

use std::collections::{HashMap, HashSet};

use super::map::{Disposition, MappedBlock};
use super::search::{Flattened, Occurrence};
use crate::corpus::delta::{self, Delta, Fate, Renames};
use crate::corpus::wording::Qualifiers;
use crate::document::text::fold_whitespace;
use crate::document::{BlockKind, Document};

/// A span that stands more often than this under one heading is judged by its first places.
const PLACES_TRIED: usize = 64;

/// A block's normalised text and its heading path.
pub type Key = (String, Vec<String>);

pub fn key_of(document: &Document, block: usize) -> Key {
    let path = delta::heading_path(document, block).into_iter().map(str::to_owned).collect();
    (delta::normalise(document.block_text(block)), path)
}

impl MappedBlock {
    pub fn key(&self) -> Key {
        (
            delta::normalise(&self.removed),
            self.heading_path.iter().map(|title| fold_whitespace(title)).collect(),
        )
    }
}

/// The qualifiers of a block, and those of the items that hold it.
#[derive(Clone, Copy, Default)]
struct Hedging {
    own: Qualifiers,
    inherited: Qualifiers,
}

pub struct Comparison<'a> {
    pub old: &'a Document,
    pub new: &'a Document,
    pub delta: Delta,
    /// The old blocks that need accounting for, in order. Of several with one key, the first.
    pub changed: Vec<(usize, Key)>,
    /// Blocks that only seemed to move, as their heading was renamed. Entries for them do no harm.
    pub excused: HashSet<Key>,
    pub flattened: Flattened,
    /// By span, and then by heading path.
    occurrences: HashMap<String, HashMap<usize, Vec<Occurrence>>>,
    old_hedging: Vec<Hedging>,
    new_hedging: Vec<Hedging>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Document, new: &'a Document, entries: &[MappedBlock]) -> Self {
        let (delta, flattened) = (Delta::between(old, new), Flattened::of(new));
        let conditions = entries.iter().flat_map(|entry| &entry.conditions);
        let spans: Vec<String> = conditions.map(|condition| fold_whitespace(&condition.span)).collect();
        let mut occurrences: HashMap<String, HashMap<usize, Vec<Occurrence>>> = HashMap::new();
        for (span, places) in flattened.find_all(spans.iter().map(String::as_str)) {
            let by_path = occurrences.entry(span.to_owned()).or_default();
            for place in places {
                by_path.entry(delta.new_paths[place.blocks.start]).or_default().push(place);
            }
        }
        let mut comparison = Self {
            changed: changed(old, &delta),
            excused: HashSet::new(),
            old_hedging: hedging(old),
            new_hedging: hedging(new),
            old,
            new,
            delta,
            flattened,
            occurrences,
        };
        comparison.follow_renames(entries);
        comparison
    }

    /// A rename puts the headings below it in their new path, so each round can settle one more level.
    fn follow_renames(&mut self, entries: &[MappedBlock]) {
        let old = self.old;
        let by_key: HashMap<Key, &MappedBlock> = entries.iter().map(|entry| (entry.key(), entry)).collect();
        let mut renames = Renames::new();
        loop {
            let known = renames.len();
            for (block, key) in self.changed.iter().filter(|(block, _)| delta::opens_section(old, *block)) {
                if let Some(section) = by_key.get(key).and_then(|entry| self.renamed_to(*block, entry)) {
                    renames.entry(old.heading_path(old.blocks()[*block].section)).or_insert(section);
                }
            }
            if renames.len() == known {
                return;
            }
            self.delta = Delta::with_renames(old, self.new, &renames);
            let before = std::mem::replace(&mut self.changed, changed(old, &self.delta));
            self.excused.extend(before.into_iter().map(|(_, key)| key));
        }
    }

    fn renamed_to(&self, heading: usize, entry: &MappedBlock) -> Option<usize> {
        let carried =
            entry.conditions.iter().filter(|condition| condition.disposition != Disposition::Dropped);
        let mut places = carried.flat_map(|condition| self.places(heading, &condition.span));
        let is_new_heading = |block: usize| self.delta.added[block] && delta::opens_section(self.new, block);
        places
            .find(|place| is_new_heading(place.blocks.start))
            .map(|place| self.new.blocks()[place.blocks.start].section)
    }

    /// Whether a span of the map is anywhere in the new text.
    pub fn holds(&self, span: &str) -> bool {
        self.occurrences.get(&fold_whitespace(span)).is_some_and(|by_path| !by_path.is_empty())
    }

    /// Where a span of the map stands under an old block's heading path.
    pub fn places(&self, block: usize, span: &str) -> impl Iterator<Item = &Occurrence> + use<'_> {
        let by_path = self.occurrences.get(&fold_whitespace(span));
        by_path
            .and_then(|by_path| by_path.get(&self.delta.old_paths[block]))
            .into_iter()
            .flatten()
            .take(PLACES_TRIED)
    }

    /// Why a span of the map cannot count as keeping a condition of an old block.
    pub fn span_alteration(&self, block: usize, span: &str) -> Option<String> {
        let mut first = None;
        for place in self.places(block, span) {
            let alteration = match place.hidden && self.old.blocks()[block].html.is_empty() {
                true => "it is now commented or struck out".to_owned(),
                false => place.blocks.clone().find_map(|new| self.alteration(block, new))?,
            };
            first.get_or_insert(alteration);
        }
        first.or_else(|| Some(MOVED.to_owned()))
    }

    /// Why a new block cannot count as keeping a condition of an old one.
    pub fn alteration(&self, old: usize, new: usize) -> Option<String> {
        let (was, is) = (&self.old.blocks()[old], &self.new.blocks()[new]);
        let (had, has) = (self.old_hedging[old], self.new_hedging[new]);
        let tag = |document: &Document, tag: Option<usize>| {
            tag.map(|tag| fold_whitespace(document.block_text(tag)))
        };
        let inert = matches!(
            is.kind,
            BlockKind::Comment | BlockKind::Code | BlockKind::Frontmatter | BlockKind::Other
        );
        let followed_by = match self.delta.fates[old] {
            Fate::Qualified(word) => Some(word),
            _ => self.delta.qualified_by[new].first(),
        };
        if self.delta.old_paths[old] != self.delta.new_paths[new] {
            Some(MOVED.to_owned())
        } else if let Some(word) = has.own.without(had.own).first() {
            Some(format!("its block has gained \"{word}\""))
        } else if let Some(word) = followed_by {
            Some(format!("a new block in or right after its block says \"{word}\""))
        } else if let Some(word) = has.inherited.without(had.inherited.and(had.own)).first() {
            Some(format!("it now stands under an item that says \"{word}\""))
        } else if inert && is.kind != was.kind {
            Some("it is now in a comment, code or metadata".to_owned())
        } else if (is.quoted && !was.quoted)
            || (is.tag.is_some() && tag(self.new, is.tag) != tag(self.old, was.tag))
        {
            Some("it now stands in a quote or in another tag".to_owned())
        } else {
            None
        }
    }
}

const MOVED: &str = "it stands under another heading";

fn changed(old: &Document, delta: &Delta) -> Vec<(usize, Key)> {
    let mut seen = HashSet::new();
    let blocks = (0..old.blocks().len()).filter(|&block| delta.fates[block] != Fate::Unchanged);
    blocks.map(|block| (block, key_of(old, block))).filter(|(_, key)| seen.insert(key.clone())).collect()
}

fn hedging(document: &Document) -> Vec<Hedging> {
    let mut all: Vec<Hedging> = Vec::new();
    for (index, block) in document.blocks().iter().enumerate() {
        let above = block.parent.map(|parent| all[parent]).unwrap_or_default();
        all.push(Hedging {
            own: Qualifiers::of(document.block_text(index)),
            inherited: above.own.and(above.inherited),
        });
    }
    all
}
