//! The second step: every block not yet found to bear load is removed at once, since two copies of
//! a rule cover for each other. A loss is traced to a block, that block stays, and the rest go again.

use super::prober::{Finding, Prober};
use super::{Layout, Verdict};
use crate::diff::Wording;
use crate::{Result, model};

/// Each round keeps at least one more block for every loss.
pub(super) const MOST_ROUNDS: usize = 5;

pub(super) struct Together {
    pub needed: Vec<(usize, Verdict)>,
    /// What the last round removed.
    pub removed: Vec<usize>,
    /// The runs of every round. Each removed all of `removed`, and maybe more.
    pub probes: Vec<usize>,
    /// Disciplines that even the whole document does not repeat.
    pub unstable: Vec<String>,
    /// Whether the last round lost nothing.
    pub settled: bool,
}

pub(super) async fn remove_together(
    prober: &Prober<'_>,
    layout: &Layout,
    removed: Vec<usize>,
) -> Result<Together> {
    let mut state =
        Together { needed: Vec::new(), removed, probes: Vec::new(), unstable: Vec::new(), settled: false };
    for round in 1..=MOST_ROUNDS {
        if state.removed.is_empty() {
            state.settled = true;
            break;
        }
        let results =
            model::all((0..layout.cases).map(|case| try_case(prober, layout, case, &state))).await?;
        state.probes.extend(results.iter().flat_map(|(finding, _)| finding.probes.clone()));
        state.unstable.extend(results.iter().flat_map(|(_, unstable)| unstable.clone()));
        state.settled = results.iter().all(|(finding, _)| finding.lost.is_empty());
        if state.settled || round == MOST_ROUNDS {
            break;
        }
        // One search for each set of quoted blocks: their other losses are likely to have the same cause.
        let mut losses: Vec<(usize, &String)> = Vec::new();
        for (case, (finding, _)) in results.iter().enumerate() {
            for id in &finding.lost {
                if losses.iter().all(|(_, other)| layout.blocks_of(other) != layout.blocks_of(id)) {
                    losses.push((case, id));
                }
            }
        }
        let traces = losses.iter().map(|&(case, id)| trace(prober, layout, case, id, &state.removed));
        for (block, verdict) in model::all(traces).await? {
            if state.removed.contains(&block) {
                state.removed.retain(|other| *other != block);
                state.needed.push((block, verdict));
            }
        }
    }
    Ok(state)
}

/// The losses that stand in one case, and the disciplines that turned out to be unstable.
async fn try_case(
    prober: &Prober<'_>,
    layout: &Layout,
    case: usize,
    state: &Together,
) -> Result<(Finding, Vec<String>)> {
    let mut wanted = layout.disciplines_in(case);
    // What held with more removed is not asked for again, or chance alone would keep the rounds going.
    wanted.retain(|id| !state.unstable.contains(id) && !prober.shows(&state.probes, id));
    let mut finding = prober.test(case, &state.removed, &wanted).await?;
    let unstable = prober.test(case, &[], &finding.lost).await?.lost;
    finding.lost.retain(|id| !unstable.contains(id));
    Ok((finding, unstable))
}

/// Finds the fewest blocks, likeliest first, whose removal loses the discipline.
async fn trace(
    prober: &Prober<'_>,
    layout: &Layout,
    case: usize,
    id: &String,
    removed: &[usize],
) -> Result<(usize, Verdict)> {
    let (own, mut others): (Vec<usize>, Vec<usize>) =
        removed.iter().partition(|block| layout.blocks_of(id).contains(block));
    let quote =
        Wording::of(prober.baseline.discipline(id).map_or("", |discipline| &discipline.document_quote));
    others.sort_by_cached_key(|&block| {
        -(1000.0 * quote.likeness(&Wording::of(prober.document.block_text(block)))) as i32
    });
    let suspects = [own.as_slice(), &others].concat();

    // Removing `held` suspects keeps the behaviour, and removing `lost` of them does not.
    let wanted = std::slice::from_ref(id);
    let (mut held, mut lost, mut step) = (own.len().saturating_sub(1), suspects.len(), 1);
    while lost - held > 1 {
        let count = (held + step).min(held.midpoint(lost));
        match prober.test(case, &suspects[..count], wanted).await?.lost.is_empty() {
            true => (held, step) = (count, if count > own.len() { step * 2 } else { step }),
            false => lost = count,
        }
    }
    let probes = prober.test(case, &suspects[..lost], wanted).await?.probes;
    // If the quoted block was itself removed, the last suspect is a copy of it, and the quoted one stays.
    let last = suspects[lost - 1];
    let (kept, covers) = match own.split_first() {
        Some((&first, copies)) => {
            (first, copies.iter().copied().chain((!own.contains(&last)).then_some(last)).collect())
        }
        None => (last, Vec::new()),
    };
    Ok((kept, Verdict { case, lost: wanted.to_vec(), probes, covers }))
}
