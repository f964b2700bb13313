//! Which blocks of a file matter, found by removing them in groups. `docs/map.md` has the method.

mod prober;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;
mod together;

use std::collections::HashSet;

use crate::document::text::count;
use crate::document::{BlockKind, Document, tokens_estimate};
use crate::harness::{Baseline, Harness, Loader, Rigor, WorstCase};
use crate::report::{BlockLabel, BlockMap, MappedBlock, Probe, Report, ReportMode, ReportVerdict, RunBudget};
use crate::{Result, check};
use prober::{Key, Prober};
pub use terminal::heat_text;
use together::Together;

/// Why a block has to stay.
struct Verdict {
    case: usize,
    lost: Vec<String>,
    probes: Vec<usize>,
    /// Blocks that say the same, and can go as long as this one stays.
    covers: Vec<usize>,
}

/// Which disciplines rest on which blocks.
struct Layout {
    cases: usize,
    /// The case, id and blocks of each discipline that tests something.
    ties: Vec<(usize, String, Vec<usize>)>,
}

impl Layout {
    fn new(document: &Document, baseline: &Baseline) -> Self {
        let imports: Vec<usize> =
            document.imports().iter().filter(|import| import.certain).map(|import| import.block).collect();
        let mut ties = Vec::new();
        for (case, captured) in baseline.cases.iter().enumerate() {
            for discipline in
                captured.disciplines_enforced.iter().filter(|d| !captured.unstable.contains(&d.id))
            {
                let quoted = discipline.blocks.iter().filter_map(|id| document.block_by_id(id));
                let mut blocks: Vec<usize> =
                    if discipline.blocks.is_empty() { imports.clone() } else { quoted.collect() };
                blocks.retain(|&block| is_removable(document, block));
                ties.push((case, discipline.id.clone(), blocks));
            }
        }
        Self { cases: baseline.cases.len(), ties }
    }

    fn disciplines_in(&self, case: usize) -> Vec<String> {
        self.ties.iter().filter(|tie| tie.0 == case).map(|tie| tie.1.clone()).collect()
    }

    fn quoted_in(&self, case: usize) -> Vec<usize> {
        let blocks = self.ties.iter().filter(|tie| tie.0 == case).flat_map(|tie| tie.2.iter().copied());
        Vec::from_iter(std::collections::BTreeSet::from_iter(blocks))
    }

    fn quoting(&self, block: usize, case: usize) -> Vec<String> {
        self.ties
            .iter()
            .filter(|tie| tie.0 == case && tie.2.contains(&block))
            .map(|tie| tie.1.clone())
            .collect()
    }

    fn blocks_of(&self, id: &str) -> &[usize] {
        self.ties.iter().find(|tie| tie.1 == id).map_or(&[], |tie| &tie.2)
    }
}

/// The rest is structure, without which the other blocks would read differently.
fn is_removable(document: &Document, block: usize) -> bool {
    use BlockKind::*;
    !matches!(document.blocks()[block].kind, Frontmatter | Heading | TableHead | Tag | Divider)
}

fn removable(document: &Document) -> Vec<usize> {
    (0..document.blocks().len()).filter(|&block| is_removable(document, block)).collect()
}

fn runs_for_loss(rigor: Rigor) -> usize {
    [2, 3, 4][rigor as usize]
}

/// As if every case quoted every block and every block had to be traced. Runs cost far less.
pub fn worst_case(document: &Document, cases: usize, rigor: Rigor) -> WorstCase {
    let (blocks, runs) = (removable(document).len(), runs_for_loss(rigor));
    let baseline = WorstCase::of(cases, 0, tokens_estimate(document.text()), rigor);
    let probes = cases * (screen::most_runs(blocks, runs) + runs * together::MOST_ROUNDS) + blocks * runs;
    let probing = WorstCase::of(probes, 0, tokens_estimate(document.text()), Rigor::Basic);
    WorstCase {
        runner_calls: baseline.runner_calls + probes,
        calls: baseline.calls + probing.calls,
        tokens: baseline.tokens.saturating_add(probing.tokens),
        ..baseline
    }
}

pub async fn map(mut harness: Harness<'_>, loader: Loader<'_>, document: &Document) -> Result<Report> {
    let (rigor, cases) = (harness.rigor, harness.set.cases().len());
    let estimate = worst_case(document, cases, rigor);
    harness.models.announce(estimate.calls, estimate.tokens);
    let original = loader.load(document);
    let baseline = harness.baseline(document, &original).await?;
    let mut report = Report::new(ReportMode::Map, &harness, document, original, baseline);
    let mut blocks: Vec<_> =
        (0..document.blocks().len()).map(|block| MappedBlock::untested(document, block)).collect();
    let mut probes = Vec::new();

    if report.baseline.inconclusive().is_none() {
        harness.rigor = Rigor::Basic;
        let prober = Prober {
            harness: &harness,
            loader,
            document,
            original: &report.original,
            baseline: &report.baseline,
            runs_for_loss: runs_for_loss(rigor),
            log: Default::default(),
        };
        let settled = search(&prober, &mut blocks).await?;
        probes = in_fixed_order(prober.log.into_inner(), &mut blocks);
        report.verdict = if settled { ReportVerdict::Pass } else { ReportVerdict::Inconclusive };
        report.conclusion = conclusion(&blocks, settled);
    }
    report.budget = RunBudget::used(&harness, estimate, cases + probes.len());
    let exhaustive_calls = removable(document).len() * cases;
    report.map = Some(BlockMap { blocks, probes, runner_calls: harness.runner.runs(), exhaustive_calls });
    Ok(report)
}

/// Labels the blocks. False if what is left still loses something when removed together.
async fn search(prober: &Prober<'_>, blocks: &mut [MappedBlock]) -> Result<bool> {
    let layout = Layout::new(prober.document, prober.baseline);
    prober.harness.host.stage("Removing quoted blocks in groups");
    let screened = screen::screen(prober, &layout).await?;
    let mut rest = removable(prober.document);
    rest.retain(|block| screened.iter().all(|(needed, _)| needed != block));
    prober.harness.host.stage("Removing all the others together");
    let together = together::remove_together(prober, &layout, rest).await?;

    let exercised = exercised_sections(prober);
    for &block in &together.removed {
        label_removed(prober, &layout, &together, &exercised, block, &mut blocks[block]);
    }
    for (block, verdict) in screened.iter().chain(&together.needed) {
        label_needed(prober, &together, *block, verdict, blocks);
    }
    Ok(together.settled)
}

fn exercised_sections(prober: &Prober) -> HashSet<usize> {
    let quoted = prober.baseline.disciplines().flat_map(|discipline| &discipline.blocks);
    quoted
        .filter_map(|id| prober.document.block_by_id(id))
        .map(|block| prober.document.blocks()[block].section)
        .collect()
}

fn label_removed(
    prober: &Prober,
    layout: &Layout,
    together: &Together,
    exercised: &HashSet<usize>,
    block: usize,
    mapped: &mut MappedBlock,
) {
    let document = prober.document;
    let quoting: Vec<String> = (0..layout.cases).flat_map(|case| layout.quoting(block, case)).collect();
    let held: Vec<String> = quoting.iter().filter(|id| prober.shows(&together.probes, id)).cloned().collect();
    let instructs = document
        .sentences(block)
        .into_iter()
        .any(|sentence| check::is_instruction(document, block, sentence));
    let (label, evidence) = if !together.settled {
        (BlockLabel::Untested, "Removing it with the other unplaced blocks loses a behaviour.".to_owned())
    } else if prober.misbehaved(block, &together.removed, &quoting) {
        (BlockLabel::Untested, "A run without it went against the original, so keep it.".to_owned())
    } else if held.len() < quoting.len() {
        (BlockLabel::Untested, "The model does not follow it reliably even with the whole file.".to_owned())
    } else if !held.is_empty() {
        let why = "Another block says the same, or the model does this by habit.";
        (BlockLabel::Redundant, format!("Without it, {} still held. {why}", held.join(", ")))
    } else if instructs || !exercised.contains(&document.blocks()[block].section) {
        (BlockLabel::Untested, "No case made the model act on it.".to_owned())
    } else {
        (BlockLabel::NoEffectSeen, "Cases exercise its section, and lost nothing without it.".to_owned())
    };
    if label != BlockLabel::Untested {
        (mapped.disciplines, mapped.probes) = (held, together.probes.clone());
    }
    (mapped.label, mapped.evidence) = (label, evidence);
}

fn label_needed(
    prober: &Prober,
    together: &Together,
    block: usize,
    verdict: &Verdict,
    blocks: &mut [MappedBlock],
) {
    let Verdict { case, lost, probes, covers } = verdict;
    let behaviours: Vec<&str> =
        lost.iter().filter_map(|id| prober.baseline.discipline(id)).map(|d| d.behaviour.as_str()).collect();
    let lines: Vec<String> = covers.iter().map(|&copy| format!("line {}", blocks[copy].line)).collect();
    let copies =
        if lines.is_empty() { String::new() } else { format!(" and its copy at {}", lines.join(" and ")) };
    let (case, line) = (&prober.baseline.cases[*case].case_id, blocks[block].line);
    let evidence = format!(
        "In {} without it{copies}, case {case} lost: {}",
        count(probes.len(), "run"),
        behaviours.join(" ")
    );
    let mapped = &mut blocks[block];
    (mapped.label, mapped.evidence) = (BlockLabel::LoadBearing, evidence);
    (mapped.disciplines, mapped.probes) = (lost.clone(), probes.clone());

    let held: Vec<String> = lost.iter().filter(|id| prober.shows(&together.probes, id)).cloned().collect();
    for &copy in
        covers.iter().filter(|copy| together.settled && !held.is_empty() && together.removed.contains(copy))
    {
        let mapped = &mut blocks[copy];
        (mapped.label, mapped.evidence) =
            (BlockLabel::Redundant, format!("Line {line} covers for it. One of the two must stay."));
        (mapped.disciplines, mapped.probes) = (held.clone(), together.probes.clone());
    }
}

/// Runs finish in any order, and the same replies must give the same report.
fn in_fixed_order(probes: Vec<(Key, Probe)>, blocks: &mut [MappedBlock]) -> Vec<Probe> {
    let mut numbered: Vec<_> = probes.into_iter().enumerate().collect();
    numbered.sort_by(|(_, (a, _)), (_, (b, _))| a.cmp(b));
    let mut places = vec![0; numbered.len()];
    numbered.iter().enumerate().for_each(|(place, (index, _))| places[*index] = place);
    blocks.iter_mut().flat_map(|block| &mut block.probes).for_each(|probe| *probe = places[*probe]);
    numbered.into_iter().map(|(_, (_, probe))| probe).collect()
}

fn conclusion(blocks: &[MappedBlock], settled: bool) -> String {
    let of = |labels: &[BlockLabel]| {
        blocks
            .iter()
            .filter(|block| labels.contains(&block.label))
            .map(|block| block.tokens)
            .collect::<Vec<_>>()
    };
    let (bearing, spare) =
        (of(&[BlockLabel::LoadBearing]), of(&[BlockLabel::Redundant, BlockLabel::NoEffectSeen]));
    let rest = match settled {
        true => format!("Removing {} ({} tokens) together lost nothing in these cases.", count(spare.len(), "other"), spare.iter().sum::<usize>()),
        false => "The rest still lost a behaviour when removed together, and the search stopped. Try a steadier model.".to_owned(),
    };
    format!("Found {} among {}. {rest}", count(bearing.len(), "load-bearing block"), blocks.len())
}
