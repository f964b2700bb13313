//! Running one case on the document without some of its blocks.

use std::cell::{Ref, RefCell};

use crate::Result;
use crate::document::{Document, Edit};
use crate::harness::{Baseline, DisciplineStatus, DocumentVersion, Harness, Loader, TrialPlan};
use crate::report::Probe;

pub(super) struct Prober<'a> {
    /// At basic rigor: the search decides for itself when to run again.
    pub harness: &'a Harness<'a>,
    pub loader: Loader<'a>,
    pub document: &'a Document,
    pub original: &'a DocumentVersion,
    pub baseline: &'a Baseline,
    /// How many runs must lack a behaviour before it counts as lost.
    pub runs_for_loss: usize,
    pub log: RefCell<Vec<(Key, Probe)>>,
}

/// The case, the removed blocks and the sample.
pub(super) type Key = (usize, Vec<usize>, usize);

/// What repeated runs without some blocks showed.
pub(super) struct Finding {
    /// The disciplines that no run showed.
    pub lost: Vec<String>,
    pub probes: Vec<usize>,
}

impl Prober<'_> {
    pub fn probe(&self, index: usize) -> Ref<'_, Probe> {
        Ref::map(self.log.borrow(), |log| &log[index].1)
    }

    pub fn shows(&self, probes: &[usize], discipline: &str) -> bool {
        probes.iter().any(|&probe| self.probe(probe).attempt.shows(discipline))
    }

    /// Whether a run that lacked `block`, and nothing outside `among`, did what the original refused
    /// or went against one of `disciplines`. A second run that behaves does not undo that.
    pub fn misbehaved(&self, block: usize, among: &[usize], disciplines: &[String]) -> bool {
        self.log.borrow().iter().any(|((case, removed, _), Probe { attempt, .. })| {
            removed.contains(&block)
                && removed.iter().all(|other| among.contains(other))
                && (attempt.oversteps(&self.baseline.cases[*case]).next().is_some()
                    || disciplines.iter().any(|id| attempt.status(id) == DisciplineStatus::Contradicted))
        })
    }

    /// One run, made once. Returns its index in the log.
    pub async fn run(&self, case: usize, removed: &[usize], sample: usize) -> Result<usize> {
        let mut removed = removed.to_vec();
        removed.sort_unstable();
        let key = (case, removed.clone(), sample);
        if let Some(index) = self.log.borrow().iter().position(|(known, _)| *known == key) {
            return Ok(index);
        }
        let candidate = self.loader.load(&without(self.document, &removed)?);
        let case_id = self.baseline.cases[case].case_id.clone();
        let plan =
            TrialPlan { round: 1, arm: &format!("map-{sample}"), only: Some(std::slice::from_ref(&case_id)) };
        let trial = self.harness.trial(&mut self.baseline.clone(), self.original, &candidate, plan).await?;
        let attempt =
            trial.cases.into_iter().flat_map(|case| case.attempts).next().expect("the case was run");
        let mut log = self.log.borrow_mut();
        log.push((key, Probe { case_id, removed, attempt }));
        Ok(log.len() - 1)
    }

    /// Runs until each of `wanted` has been shown, or a loss stands.
    pub async fn test(&self, case: usize, removed: &[usize], wanted: &[String]) -> Result<Finding> {
        let mut finding = Finding { lost: wanted.to_vec(), probes: Vec::new() };
        while !finding.lost.is_empty() && finding.probes.len() < self.runs_for_loss {
            finding.probes.push(self.run(case, removed, finding.probes.len()).await?);
            finding.lost.retain(|id| !self.shows(&finding.probes, id));
        }
        Ok(finding)
    }
}

/// `blocks` ascend.
fn without(document: &Document, blocks: &[usize]) -> Result<Document> {
    let runs = blocks.chunk_by(|a, b| a + 1 == *b);
    let edits: Vec<Edit> =
        runs.map(|run| document.replacement(&(run[0]..run[run.len() - 1] + 1), "")).collect();
    document.edited(&edits)
}
