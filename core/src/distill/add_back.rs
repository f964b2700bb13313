//! The least that an edit must give back for a loss: a repair, then the lost rule, then everything.

use super::blame::Charge;
use super::change::Change;

pub(super) enum Remedy {
    /// The writer holds another edit to blame. If the same loss comes back, this one goes.
    Spared(Change),
    Repaired(Vec<Change>),
    /// The move stands, but the blocks that were lost stay in the document.
    Held(Change),
    Reverted,
}

/// An edit gets one repair for each loss. Once a move has had one, holding blocks back is surer.
pub(super) fn wants_repair(change: &Change, charge: &Charge) -> bool {
    let can_hold = !charge.overlooked.is_subset(&change.held);
    change.repaired_for.is_empty() || !(can_hold || charge.ids().any(|id| change.repaired_for.contains(id)))
}

/// `repairs` is what the writer gave for all suspects together.
pub(super) fn remedy(change: &Change, charge: &Charge, repairs: &[Change]) -> Remedy {
    let after = |edit: &Change| Change {
        repaired_for: change.repaired_for.iter().chain(charge.ids()).cloned().collect(),
        held: change.held.clone(),
        ..edit.clone()
    };
    let (same, altered): (Vec<&Change>, Vec<&Change>) = repairs
        .iter()
        .filter(|repair| repair.overlaps(change))
        .partition(|repair| (&repair.blocks, &repair.text) == (&change.blocks, &change.text));
    if !same.is_empty() && repairs.len() > same.len() + altered.len() {
        Remedy::Spared(after(change))
    } else if !altered.is_empty() {
        Remedy::Repaired(altered.into_iter().map(after).collect())
    } else if !charge.overlooked.is_subset(&change.held) {
        Remedy::Held(Change { held: &change.held | &charge.overlooked, ..after(change) })
    } else {
        Remedy::Reverted
    }
}
