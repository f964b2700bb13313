//! Which blocks of an old text a new text no longer holds as they were. Linear in both.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::wording::Qualifiers;
use crate::document::{BlockKind, Document};

/// The heading path of an old section, and the section of the new text that it became.
pub type Renames<'a> = HashMap<Vec<&'a str>, usize>;

/// What became of a block of the old text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Unchanged,
    /// In its place, but a new child or a new block right after it holds this qualifier.
    Qualified(&'static str),
    /// Equal to a block under another heading, item, tag or quote.
    Moved,
    /// Equal to no block.
    Gone,
}

#[derive(Debug, Clone)]
pub struct Delta {
    /// By block of the old text.
    pub fates: Vec<Fate>,
    /// By block of the new text: whether the old text lacks it in this place.
    pub added: Vec<bool>,
    /// By block of the new text: what the added blocks in and right after it hold.
    pub qualified_by: Vec<Qualifiers>,
    /// By block: numbers that are equal where heading paths are. A heading stands in its parent's path.
    pub old_paths: Vec<usize>,
    pub new_paths: Vec<usize>,
}

/// With LF line endings, and without trailing spaces.
pub fn normalise(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    text.split(['\n', '\r']).map(str::trim_end).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// Gives equal values equal numbers, from 1.
struct Numbers<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Numbers<T> {
    fn of(&mut self, value: T) -> usize {
        let next = self.0.len() + 1;
        *self.0.entry(value).or_insert(next)
    }
}

struct Numbering<'a> {
    paths: Numbers<(usize, &'a str)>,
    texts: Numbers<(BlockKind, String)>,
    /// A text with its heading path, parent, enclosing tag, and whether it is quoted.
    places: Numbers<(usize, usize, usize, usize, bool)>,
}

#[derive(Default)]
struct Numbered {
    sections: Vec<usize>,
    paths: Vec<usize>,
    texts: Vec<usize>,
    places: Vec<usize>,
}

impl<'a> Numbering<'a> {
    fn number(&mut self, document: &'a Document, renamed: impl Fn(usize) -> Option<usize>) -> Numbered {
        let mut numbered = Numbered { sections: vec![0], ..Numbered::default() };
        let above = |sections: &[usize], section: usize| {
            document.sections()[section].parent.map_or(0, |up| sections[up])
        };
        for (index, section) in document.sections().iter().enumerate().skip(1) {
            let path = renamed(index)
                .unwrap_or_else(|| self.paths.of((above(&numbered.sections, index), &section.title)));
            numbered.sections.push(path);
        }
        for (index, block) in document.blocks().iter().enumerate() {
            let path = match opens_section(document, index) {
                true => above(&numbered.sections, block.section),
                false => numbered.sections[block.section],
            };
            let text = self.texts.of((block.kind, normalise(document.block_text(index))));
            let parent = block.parent.map_or(0, |parent| numbered.places[parent]);
            let tag = block.tag.map_or(0, |tag| numbered.texts[tag]);
            numbered.places.push(self.places.of((text, path, parent, tag, block.quoted)));
            numbered.paths.push(path);
            numbered.texts.push(text);
        }
        numbered
    }
}

impl Delta {
    pub fn between(old: &Document, new: &Document) -> Self {
        Self::with_renames(old, new, &Renames::new())
    }

    pub fn with_renames(old: &Document, new: &Document, renames: &Renames) -> Self {
        let mut numbering = Numbering {
            paths: Numbers(HashMap::new()),
            texts: Numbers(HashMap::new()),
            places: Numbers(HashMap::new()),
        };
        let after = numbering.number(new, |_| None);
        let before = numbering
            .number(old, |section| renames.get(&old.heading_path(section)).map(|&to| after.sections[to]));

        let old_places: HashSet<usize> = before.places.iter().copied().collect();
        let added: Vec<bool> = after.places.iter().map(|place| !old_places.contains(place)).collect();
        let qualified_by = qualifiers_after(new, &added);
        let new_texts: HashSet<usize> = after.texts.iter().copied().collect();
        let mut new_places: HashMap<usize, Qualifiers> = HashMap::new();
        for (place, qualifiers) in after.places.iter().zip(&qualified_by) {
            new_places.entry(*place).and_modify(|all| *all = all.and(*qualifiers)).or_insert(*qualifiers);
        }
        let fate = |block: usize| match new_places.get(&before.places[block]) {
            _ if says_nothing(old, block) => Fate::Unchanged,
            Some(qualifiers) => qualifiers.first().map_or(Fate::Unchanged, Fate::Qualified),
            None if new_texts.contains(&before.texts[block]) => Fate::Moved,
            None => Fate::Gone,
        };
        let fates = (0..old.blocks().len()).map(fate).collect();
        Self { fates, added, qualified_by, old_paths: before.paths, new_paths: after.paths }
    }
}

pub fn opens_section(document: &Document, block: usize) -> bool {
    let section = document.blocks()[block].section;
    section > 0 && document.sections()[section].blocks.start == block
}

/// The titles of the headings above a block.
pub fn heading_path(document: &Document, block: usize) -> Vec<&str> {
    let mut path = document.heading_path(document.blocks()[block].section);
    if opens_section(document, block) {
        path.pop();
    }
    path
}

/// A divider or a bare list marker.
fn says_nothing(document: &Document, block: usize) -> bool {
    match document.blocks()[block].kind {
        BlockKind::Divider => true,
        BlockKind::ListItem => !document.block_text(block).contains(char::is_whitespace),
        _ => false,
    }
}

fn qualifiers_after(document: &Document, added: &[bool]) -> Vec<Qualifiers> {
    let blocks = document.blocks();
    let own = |block: usize| match added[block] && !opens_section(document, block) {
        true => Qualifiers::of(document.block_text(block)),
        false => Qualifiers::default(),
    };
    let none = Qualifiers::default();
    // What the first block from here on holds, passing over those that a reader does not see as text.
    let mut next = vec![none; blocks.len() + 1];
    let mut within = vec![none; blocks.len()];
    let mut ends: Vec<usize> = (1..=blocks.len()).collect();
    for (index, block) in blocks.iter().enumerate().rev() {
        let held = own(index);
        let unseen = says_nothing(document, index) || block.kind == BlockKind::Comment;
        next[index] = if unseen { held.and(next[index + 1]) } else { held };
        if let Some(parent) = block.parent {
            within[parent] = within[parent].and(within[index]).and(held);
            ends[parent] = ends[parent].max(ends[index]);
        }
    }
    (0..blocks.len()).map(|index| within[index].and(next[ends[index]])).collect()
}
