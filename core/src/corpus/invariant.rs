//! Invariants as other workflows see them.

use std::collections::HashMap;

use super::delta::{Delta, Fate, normalise};
use super::{Corpus, Tier};
use crate::Result;
use crate::document::Document;
use crate::host::Files;

/// A block that stays verbatim.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invariant {
    pub id: String,
    /// The heading path that it stands under.
    pub section: Vec<String>,
    pub text: String,
}

/// The live invariants of a file, or of the file that it links to. Empty if there is no corpus.
pub fn invariants(files: &dyn Files, surface: &str) -> Result<Vec<Invariant>> {
    let corpus = Corpus::load(files, &files.resolve(surface)?)?.unwrap_or_default();
    let fixed = corpus.live().filter(|entry| entry.tier == Tier::Invariant);
    Ok(fixed
        .map(|entry| Invariant {
            id: entry.id.clone(),
            section: entry.section.clone(),
            text: entry.text.clone(),
        })
        .collect())
}

/// Each block that is an invariant, in file order. One that is not in its own section is looked
/// for in the others.
pub fn holders<'a>(invariants: &'a [Invariant], document: &Document) -> Vec<(usize, &'a Invariant)> {
    if invariants.is_empty() {
        return Vec::new();
    }
    let mut by_text: HashMap<String, Vec<usize>> = HashMap::new();
    for block in 0..document.blocks().len() {
        by_text.entry(normalise(document.block_text(block))).or_default().push(block);
    }
    let mut holders = Vec::new();
    for invariant in invariants {
        let equal = by_text.get(&normalise(&invariant.text)).map_or(&[][..], Vec::as_slice);
        let in_place = |block: &&usize| is_in_place(invariant, document, **block);
        let anywhere = !equal.iter().any(|block| in_place(&block));
        holders.extend(
            equal.iter().filter(|block| anywhere || in_place(block)).map(|&block| (block, invariant)),
        );
    }
    holders.sort_by_key(|holder| holder.0);
    holders
}

fn is_in_place(invariant: &Invariant, document: &Document, block: usize) -> bool {
    document.heading_path(document.blocks()[block].section) == invariant.section
}

/// The invariants that are not a whole block in their own section of this document.
pub fn violated<'a>(invariants: &'a [Invariant], document: &Document) -> Vec<&'a Invariant> {
    let held: std::collections::HashSet<&str> = (holders(invariants, document).into_iter())
        .filter(|(block, invariant)| is_in_place(invariant, document, *block))
        .map(|(_, invariant)| invariant.id.as_str())
        .collect();
    invariants.iter().filter(|invariant| !held.contains(invariant.id.as_str())).collect()
}

/// The invariants that `old` holds and that `new` removes, rewords, extends, moves or qualifies,
/// each with its block in `old`.
pub fn broken<'a>(
    invariants: &'a [Invariant],
    old: &Document,
    new: &Document,
) -> Vec<(usize, &'a Invariant)> {
    let mut held = holders(invariants, old);
    if !held.is_empty() {
        let delta = Delta::between(old, new);
        held.retain(|(block, _)| delta.fates[*block] != Fate::Unchanged);
    }
    held
}
