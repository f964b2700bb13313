//! Turns past agent runs into a proposal. `docs/learn.md` describes each step.

mod analysis;
mod consolidate;
mod drafting;
mod edit;

mod fold;
mod gates;
mod history;
mod issued;
mod ledger;
mod measure;
mod settings;
mod similarity;
mod starter;
mod successor;
mod synthesis;
mod target;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::document::text::count;
use crate::guard::Guard;
use crate::host::{Host, time};
use crate::model::{self, Models, Prompt};
use crate::proposal::{Decisions, ProposalView};
use crate::transcripts::Run;
use crate::{ErrorKind, Result, evidence};
use analysis::{Analysis, Analyst, Class};
pub use drafting::{cases_file, draft_cases, item_of};
pub use fold::Fold;
use gates::Gates;
use history::History;
use issued::Issued;
pub use ledger::Ledger;
pub use measure::{EditEffect, EditMeasurement, Measurer, testable};
pub use settings::LearnSettings;
pub use target::{SKILLS_DIR, Target, project_file, user_file};

pub const WORKFLOW: &str = "learn";
const STATE: &str = ".loadbearing/private/learn";

/// What came of one file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Learned {
    pub path: String,
    /// Always loaded: the file and the descriptions of its skills.
    pub tokens: usize,
    pub budget: usize,
    /// Transcripts whose stored analysis was used.
    pub cached: usize,
    /// Why each failed analysis failed. The next run tries them again.
    pub failures: Vec<String>,
    /// Findings whose block or quote did not exist.
    pub dropped: usize,
    pub evidence: Fold,
    /// Titles of edits that were rejected before, and have no more runs behind them now.
    pub suppressed: Vec<String>,
    /// The gate that the writer could not pass.
    pub refusal: Option<String>,
    pub proposal: Option<ProposalView>,
    /// What was left out or went wrong, in words.
    pub notes: Vec<String>,
}

impl Learned {
    fn describe(&mut self) {
        let counted = [
            (self.evidence.uncorroborated, "gap", "seen in too few runs, and kept until another shows it"),
            (self.evidence.orchestration, "mistake", "caused by outside tooling"),
            (self.dropped, "finding", "dropped for want of a real quote or block"),
        ];
        let counted = counted.iter().filter(|(number, ..)| *number > 0);
        self.notes =
            counted.map(|(number, noun, what)| format!("{} {what}.", count(*number, noun))).collect();
        self.notes.extend(
            self.suppressed.iter().map(|title| format!("Rejected before, and not offered again: {title}")),
        );
        self.notes.extend(
            self.failures
                .iter()
                .map(|failure| format!("Not analysed, so the next run tries again: {failure}")),
        );
        self.notes.extend(self.refusal.clone());
    }
}

pub struct Learner<'a> {
    host: &'a Host,
    target: &'a Target,
    settings: &'a LearnSettings,
    ledger: Ledger,
    history: History,
    analyst: Analyst<'a>,
    /// Each run, with its stored analysis if that is current.
    runs: Vec<(&'a Run, Option<Analysis>)>,
}

impl<'a> Learner<'a> {
    pub fn new(
        host: &'a Host,
        target: &'a Target,
        runs: &'a [Run],
        settings: &'a LearnSettings,
        fresh: bool,
    ) -> Result<Self> {
        let mut ledger = Ledger::load(host)?;
        ledger.prune(target, host.clock.now_ms());
        let analyst = Analyst::new(host, target, &ledger);
        let stored = |run| Ok((run, if fresh { None } else { analyst.stored(run)? }));
        let runs =
            runs.iter().filter(|run| run.touches(&target.subtree)).map(stored).collect::<Result<_>>()?;
        Ok(Self {
            host,
            target,
            settings,
            ledger,
            history: History::load(host, &target.main().path)?,
            analyst,
            runs,
        })
    }

    pub fn has_runs(&self) -> bool {
        !self.runs.is_empty()
    }

    fn pending(&self) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().filter(|(_, stored)| stored.is_none()).map(|(run, _)| *run)
    }

    /// The prompts that are known before any reply, each with what it is for. Nothing is written.
    pub fn prompts(&self) -> Vec<(String, Prompt)> {
        let analyses =
            self.pending().map(|run| (format!("analysis of {}", run.source), self.analyst.prompt(run)));
        let mut prompts: Vec<_> = analyses.collect();
        if prompts.is_empty() && self.has_runs() {
            let analysed: Vec<_> =
                self.runs.iter().filter_map(|(run, stored)| Some((*run, stored.clone()?))).collect();
            let mut ledger = self.ledger.clone();
            self.record(&mut ledger, &analysed);
            let merging = consolidate::prompt(&ledger, &self.target.main().path);
            prompts.extend(merging.map(|prompt| ("consolidation".to_owned(), prompt)));
            let fold = self.fold(&ledger, &analysed);
            let issued = Issued::new(&fold, self.target.main(), self.settings.min_evidence());
            if self.target.exists && !issued.is_empty() {
                let prompt = synthesis::prompt(self.target, &issued, &self.history, self.settings);
                prompts.push(("synthesis, if no gaps are merged".to_owned(), prompt));
            }
        }
        prompts
    }

    /// The most calls and tokens that [`Self::learn`] needs, with the writer's three tries.
    pub fn worst_case(&self) -> (usize, usize) {
        const REPLY: usize = 1_500;
        const EVIDENCE: usize = 8_000;
        let analyses = self
            .pending()
            .map(|run| self.analyst.prompt(run).parts().map(str::len).iter().sum::<usize>() / 4);
        let files: usize = self.target.files.iter().map(|file| file.document.size().tokens_estimate).sum();
        let calls = self.pending().count() + 4;
        (calls, analyses.sum::<usize>() + 3 * files + 4 * EVIDENCE + calls * REPLY)
    }

    /// `models` may be absent if there are no runs, which leaves only a starter file to propose.
    pub async fn learn(&self, models: Option<&Models>) -> Result<Learned> {
        let (host, main) = (self.host, self.target.main());
        let mut learned = Learned {
            path: main.path.clone(),
            tokens: self.target.loaded_tokens(),
            budget: self.settings.budget(),
            cached: self.runs.len() - self.pending().count(),
            ..Learned::default()
        };
        let mut items = Vec::new();
        if let Some(models) = models.filter(|_| self.has_runs()) {
            let analysed = self.analyse(models, &mut learned.failures).await?;
            learned.dropped = analysed.iter().map(|(_, analysis)| analysis.dropped).sum();
            self.feed_outcomes(&analysed)?;
            let ledger = Ledger::update(host, &mut |ledger| {
                self.record(ledger, &analysed);
                Ok(())
            })?;
            host.stage("Consolidating gaps");
            let ledger = consolidate::consolidate(host, models, ledger, &main.path).await?;
            learned.evidence = self.fold(&ledger, &analysed);
            match self.synthesise(models, &learned.evidence).await {
                Ok(synthesis) => (items, learned.suppressed) = (synthesis.items, synthesis.suppressed),
                Err(fault) if fault.kind == ErrorKind::Refused => learned.refusal = Some(fault.message),
                Err(fault) => return Err(fault),
            }
        }
        if !self.target.exists {
            let starter = starter::starter(host, self.target, &learned.evidence.gaps, learned.budget)?;
            let (rejected, new): (Vec<_>, _) =
                starter.into_iter().partition(|item| self.history.suppresses(&item.facts));
            (items, learned.suppressed) = (new, rejected.into_iter().map(|item| item.title).collect());
        }
        if !items.is_empty() {
            let proposal = synthesis::propose(host, self.target, items, self.settings)?;
            learned.proposal = Some(ProposalView::of(host, &proposal, &Decisions::load(host, &proposal)?)?);
        }
        learned.describe();
        Ok(learned)
    }

    /// A failed call loses that run alone, unless every one fails.
    async fn analyse(&self, models: &Models, failures: &mut Vec<String>) -> Result<Vec<(&'a Run, Analysis)>> {
        self.host.stage(format!("Analysing runs for {}", self.target.main().path));
        let attempt = async |(run, stored): &(&'a Run, Option<Analysis>)| match stored {
            Some(analysis) => Ok(Ok(analysis.clone())),
            None => match self.analyst.analyse(models, run).await {
                Err(fault) if fault.kind != ErrorKind::Model => Err(fault),
                result => Ok(result),
            },
        };
        let results = model::all(self.runs.iter().map(attempt)).await?;
        if let [Err(fault), ..] = results.as_slice()
            && results.iter().all(Result::is_err)
        {
            return Err(fault.clone());
        }
        let mut analysed = Vec::new();
        for ((run, _), result) in self.runs.iter().zip(results) {
            match result {
                Ok(analysis) => analysed.push((*run, analysis)),
                Err(fault) => failures.push(format!("{}: {fault}", run.source)),
            }
        }
        Ok(analysed)
    }

    fn record(&self, ledger: &mut Ledger, analysed: &[(&Run, Analysis)]) {
        analysed.iter().for_each(|(run, analysis)| ledger.record_analysis(self.target.main(), run, analysis));
        ledger.prune(self.target, self.host.clock.now_ms());
    }

    fn fold(&self, ledger: &Ledger, analysed: &[(&Run, Analysis)]) -> Fold {
        let main = self.target.main();
        let mut fold = fold::fold(main, analysed, &ledger.of_file(&main.path), self.settings.min_evidence());
        fold.gaps.retain(|gap| !self.history.has_closed(gap));
        fold
    }

    async fn synthesise(&self, models: &Models, fold: &Fold) -> Result<synthesis::Synthesis> {
        let issued = Issued::new(fold, self.target.main(), self.settings.min_evidence());
        if issued.is_empty() || !self.target.exists {
            return Ok(synthesis::Synthesis::default());
        }
        self.host.stage("Writing edits");
        let guards =
            self.target.files.iter().map(|file| Guard::new(&*self.host.files, &file.path, &file.document));
        let guards = guards.collect::<Result<_>>()?;
        let gates = Gates { target: self.target, issued: &issued, settings: self.settings, guards };
        synthesis::synthesise(models, &gates, &self.history).await
    }

    /// Hands the findings to `evolve`, with each family as one build.
    fn feed_outcomes(&self, analysed: &[(&Run, Analysis)]) -> Result<()> {
        let main = self.target.main();
        let mut builds: BTreeMap<&str, evidence::Analysed> = BTreeMap::new();
        for (run, analysis) in analysed {
            let at_ms =
                time::parse(run.started_at.as_ref().unwrap_or(&analysis.analysed_at)).unwrap_or_default();
            let new = || evidence::Analysed { build: run.family.clone(), at_ms, findings: Vec::new() };
            builds.entry(&run.family).or_insert_with(new).findings.extend(
                analysis.observations.iter().filter_map(|seen| {
                    let finding = match seen.class {
                        Class::Followed => evidence::Finding::Positive,
                        Class::Harm => evidence::Finding::Harm,
                        Class::NonCompliance => evidence::Finding::NonCompliance,
                        Class::Unclassified | Class::Irrelevant => return None,
                    };
                    Some((main.document.block_by_id(&seen.block)?, finding, seen.quote.clone()))
                }),
            );
        }
        evidence::feed(
            &*self.host.files,
            &main.path,
            &main.document,
            &builds.into_values().collect::<Vec<_>>(),
        )
    }
}
