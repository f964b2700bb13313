//! From a loss to the edits that may have caused it.

use std::collections::BTreeMap;

use super::change::Change;
use crate::cases::{Case, section_named};
use crate::document::Document;
use crate::harness::{Baseline, Trial};

/// For each suspect, by its index in `changes`, what was lost.
pub(super) fn suspects(
    document: &Document,
    cases: &[Case],
    baseline: &Baseline,
    trial: &Trial,
    changes: &[Change],
) -> BTreeMap<usize, String> {
    let editing = |hit: &dyn Fn(usize) -> bool| -> Vec<usize> {
        (0..changes.len()).filter(|&i| changes[i].blocks.clone().any(hit)).collect()
    };
    let mut suspects: BTreeMap<usize, String> = BTreeMap::new();
    let mut accuse = |indexes: &[usize], loss: &str| {
        indexes.iter().for_each(|index| *suspects.entry(*index).or_default() += &format!("{loss} "));
    };
    for result in trial.regressed() {
        let named =
            cases.iter().filter(|case| case.id == result.case_id).flat_map(|case| &case.exercises_sections);
        let sections: Vec<usize> = named.filter_map(|name| section_named(document, name)).collect();
        let nearby = Some(editing(&|block| sections.contains(&document.blocks()[block].section)))
            .filter(|found| !found.is_empty());
        let nearby = nearby.unwrap_or_else(|| editing(&|_| true));
        for discipline in result.lost.iter().filter_map(|id| baseline.discipline(id)) {
            let direct = editing(&|block| discipline.blocks.iter().any(|id| id == document.block_id(block)));
            accuse(
                if direct.is_empty() { &nearby } else { &direct },
                &format!("Case {} lost {}: {}", result.case_id, discipline.id, discipline.behaviour),
            );
        }
        if result.lost.is_empty() {
            accuse(&nearby, &format!("Case {}: {}", result.case_id, result.behaviour_delta));
        }
    }
    suspects.values_mut().for_each(|losses| losses.truncate(losses.trim_end().len()));
    suspects
}
