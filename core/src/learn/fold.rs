//! Sums up the analyses by block and by gap, with no model. Every count is of families of runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::analysis::{Analysis, Class, Domain, Observation, RecurrenceRisk};
use super::ledger::{Entry, Sighting};
use super::similarity::{Bigrams, SAME_GAP};
use super::target::File;
use crate::document::text::excerpt;
use crate::document::tokens_estimate;
use crate::transcripts::Run;

const KEPT_QUOTES: usize = 6;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RunQuote {
    pub text: String,
    /// `harm`, `non-compliance`, `unclassified`, `irrelevant`, `followed` or `gap`.
    pub class: String,
    /// What came of it, or the mistake.
    pub effect: String,
    pub source: String,
    pub family: String,
}

/// What the runs say about one block.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BlockTally {
    pub block: String,
    pub line: usize,
    pub excerpt: String,
    pub tokens: usize,
    pub positive: usize,
    pub negative: usize,
    pub ignored: usize,
    pub harm: usize,
    /// Runs with any evidence.
    pub transcripts: usize,
    /// Those runs as a share of all that were analysed.
    pub relevance: f64,
    pub quotes: Vec<RunQuote>,
}

/// A gap that enough runs share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct GapCluster {
    /// Its ledger entries, then their aliases.
    pub ids: Vec<String>,
    pub instruction: String,
    pub phrasings: Vec<String>,
    pub transcripts: usize,
    pub risk: RecurrenceRisk,
    /// A skill that enough runs should have used.
    pub skill: Option<String>,
    pub quotes: Vec<RunQuote>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "RunEvidence"))]
pub struct Fold {
    pub analysed: usize,
    /// Every block, in file order.
    pub blocks: Vec<BlockTally>,
    pub gaps: Vec<GapCluster>,
    /// Gaps that too few runs share.
    pub uncorroborated: usize,
    /// Sightings that were caused by outside tooling.
    pub orchestration: usize,
}

fn distinct<'a>(families: impl Iterator<Item = &'a str>) -> usize {
    families.collect::<BTreeSet<_>>().len()
}

/// Only the sightings of `runs` count, so a narrower choice of runs narrows the evidence too.
pub fn fold(file: &File, runs: &[(&Run, Analysis)], entries: &[&Entry], min_evidence: usize) -> Fold {
    let analysed = distinct(runs.iter().map(|(run, _)| run.family.as_str()));
    let mut observed: BTreeMap<&str, Vec<(&Run, &Observation)>> = BTreeMap::new();
    for (run, analysis) in runs {
        analysis
            .observations
            .iter()
            .for_each(|seen| observed.entry(&seen.block).or_default().push((run, seen)));
    }
    let blocks = (0..file.document.blocks().len()).map(|block| {
        tally(file, block, observed.remove(file.document.block_id(block)).unwrap_or_default(), analysed)
    });
    let mut fold = Fold { analysed, blocks: blocks.collect(), ..Fold::default() };

    let families: BTreeMap<&str, &str> = runs.iter().map(|(run, _)| (&*run.identity, &*run.family)).collect();
    let mut clusters: Vec<Cluster> = Vec::new();
    for entry in entries {
        let sampled =
            entry.transcripts.iter().filter_map(|(identity, seen)| Some((*families.get(&**identity)?, seen)));
        let (project, outside): (Vec<_>, Vec<_>) =
            sampled.partition(|(_, seen)| seen.domain == Domain::Project);
        fold.orchestration += distinct(outside.iter().map(|(family, _)| *family));
        if !project.is_empty() {
            join_cluster(&mut clusters, entry, project);
        }
    }
    fold.gaps = clusters.iter().map(|cluster| cluster.summary(min_evidence)).collect();
    fold.gaps.retain(|gap| gap.transcripts >= min_evidence);
    fold.gaps.sort_by_key(|gap| Reverse((gap.transcripts, gap.risk)));
    fold.uncorroborated = clusters.len() - fold.gaps.len();
    fold
}

fn tally(file: &File, block: usize, mut observed: Vec<(&Run, &Observation)>, analysed: usize) -> BlockTally {
    observed.sort_by_key(|(_, seen)| seen.class);
    let count = |counts: &dyn Fn(Class) -> bool| {
        distinct(observed.iter().filter(|(_, seen)| counts(seen.class)).map(|(run, _)| run.family.as_str()))
    };
    let quote = |(run, seen): &(&Run, &Observation)| RunQuote {
        text: seen.quote.clone(),
        class: seen.class.name().to_owned(),
        effect: seen.effect.clone(),
        source: run.source.clone(),
        family: run.family.clone(),
    };
    let (document, transcripts) = (&file.document, count(&|_| true));
    BlockTally {
        block: document.block_id(block).to_owned(),
        line: document.position(document.blocks()[block].span.start).line,
        excerpt: excerpt(document.block_text(block)),
        tokens: tokens_estimate(document.block_text(block)),
        positive: count(&|class| class == Class::Followed),
        negative: count(&|class| class != Class::Followed),
        ignored: count(&|class| class == Class::NonCompliance),
        harm: count(&|class| class == Class::Harm),
        transcripts,
        relevance: transcripts as f64 / analysed.max(1) as f64,
        quotes: one_for_each_family(observed.iter().map(quote)),
    }
}

fn one_for_each_family(quotes: impl Iterator<Item = RunQuote>) -> Vec<RunQuote> {
    let mut families = BTreeSet::new();
    quotes.filter(|quote| families.insert(quote.family.clone())).take(KEPT_QUOTES).collect()
}

struct Cluster<'a> {
    wording: Bigrams,
    entries: Vec<&'a Entry>,
    /// Each with its run's family.
    sightings: Vec<(&'a str, &'a Sighting)>,
}

fn join_cluster<'a>(
    clusters: &mut Vec<Cluster<'a>>,
    entry: &'a Entry,
    sightings: Vec<(&'a str, &'a Sighting)>,
) {
    let wording = Bigrams::of(&entry.proposed_instruction);
    let takes = |cluster: &&mut Cluster| {
        cluster.wording.similarity(&wording) >= SAME_GAP
            && !cluster.entries.iter().any(|other| other.is_apart_from(entry))
    };
    match clusters.iter_mut().find(takes) {
        Some(cluster) => {
            cluster.entries.push(entry);
            cluster.sightings.extend(sightings);
        }
        None => clusters.push(Cluster { wording, entries: vec![entry], sightings }),
    }
}

impl Cluster<'_> {
    fn summary(&self, min_evidence: usize) -> GapCluster {
        let (entries, sightings) = (self.entries.iter(), self.sightings.iter());
        let naming = |skill: &&String| {
            let named = sightings.clone().filter(|(_, seen)| seen.covered_by_skill.as_ref() == Some(*skill));
            distinct(named.map(|(family, _)| *family)) >= min_evidence
        };
        let quote = |(family, seen): &(&str, &Sighting)| RunQuote {
            text: seen.quote.clone(),
            class: "gap".to_owned(),
            effect: seen.mistake.clone(),
            source: seen.source.clone(),
            family: (*family).to_owned(),
        };
        let aliases = entries.clone().flat_map(|entry| &entry.aliases);
        GapCluster {
            ids: entries.clone().map(|entry| &entry.id).chain(aliases).cloned().collect(),
            instruction: self.entries[0].proposed_instruction.clone(),
            phrasings: entries.flat_map(|entry| entry.phrasings.clone()).collect(),
            transcripts: distinct(sightings.clone().map(|(family, _)| *family)),
            risk: sightings.clone().map(|(_, seen)| seen.recurrence_risk).max().unwrap_or_default(),
            skill: sightings
                .clone()
                .filter_map(|(_, seen)| seen.covered_by_skill.as_ref())
                .find(naming)
                .cloned(),
            quotes: one_for_each_family(sightings.map(quote)),
        }
    }
}
