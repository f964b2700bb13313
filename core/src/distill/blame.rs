//! From a loss to the edits that may have caused it.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::Candidate;
use crate::cases::{Case, section_named};
use crate::document::Document;
use crate::harness::{Baseline, Trial};

/// What one edit is accused of.
#[derive(Default)]
pub(super) struct Charge {
    /// Each loss as a sentence, with the id of its discipline, or of its case if it has none.
    losses: Vec<(String, String)>,
    /// Moved blocks whose rules were lost although the agent opened their file.
    pub overlooked: BTreeSet<usize>,
    /// It edits the text of a rule that was lost. Otherwise it is only near one.
    pub direct: bool,
}

impl Charge {
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.losses.iter().map(|(id, _)| id)
    }

    pub fn text(&self) -> String {
        Vec::from_iter(self.losses.iter().map(|(_, text)| text.as_str())).join(" ")
    }
}

/// The suspects, by their index in the candidate's changes.
pub(super) fn suspects(
    document: &Document,
    cases: &[Case],
    baseline: &Baseline,
    trial: &Trial,
    candidate: &Candidate,
) -> BTreeMap<usize, Charge> {
    let changes = &candidate.changes;
    let editing = |hit: &dyn Fn(usize) -> bool| -> Vec<usize> {
        (0..changes.len()).filter(|&i| changes[i].blocks.clone().any(hit)).collect()
    };
    let mut suspects: BTreeMap<usize, Charge> = BTreeMap::new();
    for result in trial.regressed() {
        let named =
            cases.iter().filter(|case| case.id == result.case_id).flat_map(|case| &case.exercises_sections);
        let sections: Vec<usize> = named.filter_map(|name| section_named(document, name)).collect();
        let nearby = Some(editing(&|block| sections.contains(&document.blocks()[block].section)))
            .filter(|found| !found.is_empty());
        let nearby = nearby.unwrap_or_else(|| editing(&|_| true));
        let always_opened =
            |path: &String| result.attempts.iter().all(|attempt| attempt.run.files_read.contains(path));
        for discipline in result.lost.iter().filter_map(|id| baseline.discipline(id)) {
            let quoted = |block: usize| discipline.blocks.iter().any(|id| id == document.block_id(block));
            let direct = editing(&quoted);
            let loss = format!("Case {} lost {}: {}", result.case_id, discipline.id, discipline.behaviour);
            for &index in if direct.is_empty() { &nearby } else { &direct } {
                let charge = suspects.entry(index).or_default();
                charge.losses.push((discipline.id.clone(), loss.clone()));
                charge.direct |= !direct.is_empty();
                if candidate.moved_to(index).is_some_and(always_opened) {
                    charge.overlooked.extend(changes[index].blocks.clone().filter(|&block| quoted(block)));
                }
            }
        }
        if result.lost.is_empty() {
            let loss = format!("Case {}: {}", result.case_id, result.behaviour_delta);
            for &index in &nearby {
                suspects.entry(index).or_default().losses.push((result.case_id.clone(), loss.clone()));
            }
        }
    }
    suspects
}
