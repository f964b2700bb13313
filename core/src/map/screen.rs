//! The first step: which quoted blocks lose their behaviour when they go.
//!
//! A case's blocks are numbered with a few digits, and each run removes the blocks that share one
//! digit's value. So every block is missing from several runs, and no other block is missing from
//! all the same ones: n blocks take about 3 × ∛n runs, and those runs double as rechecks.

use super::prober::Prober;
use super::{Layout, Verdict};
use crate::{Result, model};

/// Gives each quoted block to one case. The case with the most goes first, since a large group is
/// cheaper per block. The other cases see the block in the second step, if it seems removable.
fn assign(layout: &Layout) -> Vec<(usize, Vec<usize>)> {
    let mut left: Vec<Vec<usize>> = (0..layout.cases).map(|case| layout.quoted_in(case)).collect();
    let mut assigned = Vec::new();
    while let Some(case) =
        (0..left.len()).rev().filter(|&case| !left[case].is_empty()).max_by_key(|&case| left[case].len())
    {
        let blocks = std::mem::take(&mut left[case]);
        left.iter_mut().for_each(|others| others.retain(|block| !blocks.contains(block)));
        assigned.push((case, blocks));
    }
    assigned
}

/// For each digit, its groups of blocks.
fn groups(blocks: &[usize], digits: usize) -> Vec<Vec<Vec<usize>>> {
    let mut bases = vec![1; digits];
    while bases.iter().product::<usize>() < blocks.len() {
        bases.sort_unstable();
        bases[0] += 1;
    }
    let mut place = 1;
    let digit = |base: usize| {
        let mut groups = vec![Vec::new(); base];
        blocks.iter().enumerate().for_each(|(number, &block)| groups[number / place % base].push(block));
        place *= base;
        groups.retain(|group| !group.is_empty());
        groups
    };
    bases.into_iter().map(digit).collect()
}

/// The most runs that this step takes for a case with this many blocks.
pub(super) fn most_runs(blocks: usize, digits: usize) -> usize {
    groups(&Vec::from_iter(0..blocks), digits).iter().map(Vec::len).sum::<usize>() + digits
}

/// A verdict for each block whose removal is shown to lose a behaviour.
pub(super) async fn screen(prober: &Prober<'_>, layout: &Layout) -> Result<Vec<(usize, Verdict)>> {
    let assigned = assign(layout);
    let cases = assigned.iter().map(|(case, blocks)| screen_case(prober, layout, *case, blocks));
    Ok(model::all(cases).await?.into_iter().flatten().collect())
}

async fn screen_case(
    prober: &Prober<'_>,
    layout: &Layout,
    case: usize,
    blocks: &[usize],
) -> Result<Vec<(usize, Verdict)>> {
    let groups = groups(blocks, prober.runs_for_loss);
    let runs = groups
        .iter()
        .enumerate()
        .flat_map(|(digit, groups)| groups.iter().map(move |group| prober.run(case, group, digit)));
    let probes = model::all(runs).await?;
    let mut verdicts = Vec::new();
    for &block in blocks {
        let (without, with): (Vec<usize>, Vec<usize>) =
            probes.iter().partition(|&&probe| prober.probe(probe).removed.contains(&block));
        let mut lost = layout.quoting(block, case);
        lost.retain(|id| !prober.shows(&without, id));
        // A behaviour is only lost if it comes back with the block.
        let unseen: Vec<String> = lost.iter().filter(|id| !prober.shows(&with, id)).cloned().collect();
        if unseen.len() == lost.len() {
            let unstable = prober.test(case, &[], &unseen).await?.lost;
            lost.retain(|id| !unstable.contains(id));
        } else {
            lost.retain(|id| !unseen.contains(id));
        }
        if !lost.is_empty() {
            verdicts.push((block, Verdict { case, lost, probes: without, covers: Vec::new() }));
        }
    }
    Ok(verdicts)
}

#[test]
fn no_two_blocks_are_removed_by_the_same_runs() {
    for (count, runs) in [(1, 3), (8, 6), (12, 7), (27, 9), (100, 14)] {
        let blocks = Vec::from_iter(0..count);
        let groups: Vec<Vec<usize>> = groups(&blocks, 3).into_iter().flatten().collect();
        let runs_of =
            |block: &usize| Vec::from_iter((0..groups.len()).filter(|&run| groups[run].contains(block)));
        let patterns: std::collections::HashSet<_> = blocks.iter().map(runs_of).collect();
        assert_eq!((patterns.len(), groups.len()), (count, runs));
        assert!(patterns.iter().all(|runs| runs.len() == 3));
    }
}
