//! The retention gate: every sentence that a rewrite removes is kept, or given up by a person.
//!
//! It reads no file and calls no model, and its time is linear in the texts and the map.

mod body;
mod changes;
mod comparison;
mod entry;
mod map;
mod search;
#[cfg(test)]
mod tests;
mod violation;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::document::{Document, Span};
pub(super) use body::Body;
pub use changes::{DeltaBlock, DeltaKind};
pub(super) use comparison::{Comparison, Key, key_of};
pub(super) use entry::quoting_faults;
pub use map::{Disposition, Exemption, MappedBlock, MappedCondition, RetentionMap, text_hash};
pub(super) use violation::line_of;
pub use violation::{Kind, Violation};

/// The two texts of a rewrite.
#[derive(Debug, Clone)]
pub struct Rewrite {
    pub old: Document,
    pub new: Document,
    /// The surface and the consumer that a map must name. `None` for any two files.
    pub target: Option<(String, String)>,
}

/// What the operator said in this call.
#[derive(Debug, Clone, Copy, Default)]
pub struct Ruling<'a> {
    pub attestation: &'a str,
    pub accept: &'a [String],
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Retention {
    pub old_sha256: String,
    pub new_sha256: String,
    /// The old blocks that need accounting for.
    pub delta: Vec<DeltaBlock>,
    pub added: Vec<DeltaBlock>,
    pub extracted_by: String,
    pub mapped_by: String,
    /// What the map says of the delta's blocks.
    pub conditions: Vec<MappedCondition>,
    pub exemptions: Vec<Exemption>,
    /// Changed or dropped ids that have no ruling yet.
    pub awaiting: Vec<String>,
    pub violations: Vec<Violation>,
}

impl Rewrite {
    /// Reports every violation at once.
    pub fn check(&self, map: Option<&RetentionMap>, ruling: Ruling) -> Retention {
        let comparison = Comparison::new(&self.old, &self.new, map.map_or(&[], |map| &map.blocks));
        let mut retention = Retention {
            old_sha256: text_hash(&self.old),
            new_sha256: text_hash(&self.new),
            delta: comparison.changed_blocks(),
            added: comparison.added_blocks(),
            ..Retention::default()
        };
        match map {
            _ if retention.delta.is_empty() => {}
            Some(map) => {
                (retention.extracted_by, retention.mapped_by) =
                    (map.extracted_by.clone(), map.mapped_by.clone());
                retention.violations = self.map_faults(map);
                retention.check_entries(&comparison, map, ruling);
            }
            None => {
                for ((block, _), DeltaBlock { kind, .. }) in comparison.changed.iter().zip(&retention.delta) {
                    let message = format!("The block is {}, and there is no retention map.", kind.name());
                    retention
                        .violations
                        .push(Violation::new(Kind::MissingRetentionMap, message).at(&self.old, *block));
                }
            }
        }
        retention.violations.extend(unknown_ids(map, ruling));
        retention
    }

    /// A map for these texts, with no entries.
    pub fn blank_map(&self) -> RetentionMap {
        let (surface, consumer) = self.target.clone().unwrap_or_default();
        let (old_sha256, new_sha256) = (text_hash(&self.old), text_hash(&self.new));
        RetentionMap { surface, consumer, old_sha256, new_sha256, ..RetentionMap::default() }
    }

    /// A map that quotes each sentence of the delta, and that the gate refuses until it is filled in.
    pub fn skeleton(&self) -> RetentionMap {
        let (mut map, mut count) = (self.blank_map(), 0);
        for (block, (removed, heading_path)) in Comparison::new(&self.old, &self.new, &[]).changed {
            let body = Body::of(&self.old, block);
            let condition = |sentence: Span| {
                count += 1;
                MappedCondition {
                    id: format!("C{count}"),
                    quote: body.text[sentence].to_owned(),
                    disposition: Disposition::Kept,
                    span: String::new(),
                    reason: String::new(),
                    verified: false,
                }
            };
            let conditions = body.sentences().into_iter().map(condition).collect();
            map.blocks.push(MappedBlock { removed, heading_path, conditions, non_binding: Vec::new() });
        }
        map
    }

    fn map_faults(&self, map: &RetentionMap) -> Vec<Violation> {
        let mut faults = Vec::new();
        let mut fault = |kind, message: &str| faults.push(Violation::new(kind, message));
        if self
            .target
            .as_ref()
            .is_some_and(|(surface, consumer)| (surface, consumer) != (&map.surface, &map.consumer))
        {
            fault(
                Kind::MapTargetMismatch,
                &format!("The map is for {:?} and {:?}.", map.surface, map.consumer),
            );
        }
        if !map.is_for(&self.old, &self.new) {
            fault(Kind::MapStale, "The old or the new text has changed since the map was made.");
        }
        if map.extracted_by.trim().is_empty() {
            fault(Kind::EmptyExtractedBy, "The map names no reviewer.");
        } else if same_person(&map.extracted_by, &map.mapped_by) {
            fault(
                Kind::NonIndependentMapping,
                &format!("{} is both author and reviewer.", map.mapped_by.trim()),
            );
        }
        if map.mapped_by.trim().is_empty() {
            fault(Kind::EmptyMappedBy, "The map names no author.");
        }
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for entry in &map.blocks {
            for MappedCondition { id, .. } in &entry.conditions {
                if *uses.entry(id).and_modify(|count| *count += 1).or_insert(1) == 2 {
                    let message = format!("{id} names more than one condition.");
                    faults.push(Violation::new(Kind::DuplicateConditionId, message).about(&entry.removed));
                }
            }
        }
        faults
    }
}

impl Retention {
    fn check_entries(&mut self, comparison: &Comparison, map: &RetentionMap, ruling: Ruling) {
        let mut entries: HashMap<&Key, Vec<&MappedBlock>> =
            comparison.changed.iter().map(|(_, key)| (key, Vec::new())).collect();
        for entry in &map.blocks {
            let key = entry.key();
            if let Some(found) = entries.get_mut(&key) {
                found.push(entry);
            } else if !comparison.excused.contains(&key) {
                let message = "The entry matches no block of the delta.";
                self.violations
                    .push(Violation::new(Kind::UnknownRemovedBlock, message).about(&entry.removed));
            }
        }
        let accepted: HashSet<&str> = ruling.accept.iter().map(String::as_str).collect();
        let attested: HashSet<&str> = ruling.attestation.split(|c| !map::is_id_character(c)).collect();
        for (block, key) in &comparison.changed {
            let fault = |kind, message: &str| Violation::new(kind, message).at(comparison.old, *block);
            match entries[key].len() {
                0 => self
                    .violations
                    .push(fault(Kind::UnmappedRemovedBlock, "The map has no entry for the block.")),
                1 => {}
                _ => self
                    .violations
                    .push(fault(Kind::DuplicateRemovedBlock, "The block has more than one entry.")),
            }
            for entry in &entries[key] {
                self.violations.extend(entry::check(comparison, *block, entry));
                self.exemptions.extend_from_slice(&entry.non_binding);
                self.conditions.extend_from_slice(&entry.conditions);
                for MappedCondition { id, disposition, .. } in &entry.conditions {
                    let lacking = match (accepted.contains(id.as_str()), attested.contains(id.as_str())) {
                        _ if *disposition == Disposition::Kept => continue,
                        (true, true) => continue,
                        (true, false) => "the attestation does not name it",
                        (false, true) => "it is not accepted",
                        (false, false) => "nobody has ruled on it",
                    };
                    let message = format!("{id} is {}, and {lacking}.", disposition.name());
                    self.violations.push(fault(Kind::DroppedIdNotAttested, &message));
                    self.awaiting.push(id.clone());
                }
            }
        }
    }
}

fn unknown_ids(map: Option<&RetentionMap>, ruling: Ruling) -> Vec<Violation> {
    let conditions = map.into_iter().flat_map(RetentionMap::conditions);
    let given_up: HashSet<&String> = conditions
        .filter(|condition| condition.disposition != Disposition::Kept)
        .map(|condition| &condition.id)
        .collect();
    let unknown = ruling.accept.iter().filter(|id| !given_up.contains(id));
    unknown
        .map(|id| {
            Violation::new(
                Kind::UnknownAcceptedId,
                format!("{id} is accepted, but is not changed or dropped."),
            )
        })
        .collect()
}

pub(super) fn same_person(one: &str, other: &str) -> bool {
    // Through upper case, so that ß and SS fold together.
    let folded = |name: &str| name.trim().to_uppercase().to_lowercase();
    folded(one) == folded(other)
}
