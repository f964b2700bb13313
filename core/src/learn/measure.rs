//! Runs the files with and without one edit, and labels the edit by the difference.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::history::TARGET;
use super::target::frontmatter_value;
use super::{WORKFLOW, item_of};
use crate::cases::{Case, ConfirmedSet, SetFile};
use crate::document::Document;
use crate::document::text::{Quotable, count};
use crate::harness::{
    Agent, Baseline, DocumentVersion, Harness, Loader, OnDemandFile, Rigor, TrialPlan, WorstCase,
};
use crate::host::Host;
use crate::model::{self, Models, Prompt, Role, fence, schema};
use crate::proposal::{
    self, Change, Condition, Decisions, Draft, Item, Proposal, ProposalStatus, ProposalSummary,
};
use crate::{Error, Result, store};

/// The fact that holds a tested item's label.
pub const EFFECT: &str = "effect";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum EditEffect {
    Helped,
    NoChange,
    Worse,
    Unmeasured,
}

impl EditEffect {
    pub fn name(self) -> &'static str {
        ["helped", "no change", "worse", "unmeasured"][self as usize]
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct EditMeasurement {
    pub item: String,
    pub title: String,
    pub effect: EditEffect,
    pub cases: Vec<CaseScore>,
    /// Behaviours that the edit loses on the file's own cases, outside the text that it changes.
    pub lost: Vec<String>,
    /// The above in words, a line each.
    pub details: Vec<String>,
}

/// How many of `samples` runs of each side met the case's rubric.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CaseScore {
    pub case_id: String,
    pub original: usize,
    pub candidate: usize,
    pub samples: usize,
}

#[derive(Deserialize)]
struct Grade {
    met: bool,
    quote: String,
}

/// A proposal of `learn` whose files are still as it found them.
pub fn testable(host: &Host, id: &str) -> Result<Proposal> {
    let proposal = proposal::load(host, id)?;
    let is_ours = proposal.workflow == WORKFLOW
        && proposal.items.first().is_some_and(|item| item.facts.contains_key(TARGET));
    let why = match ProposalSummary::of(host, &proposal, &Decisions::default())?.status {
        _ if !is_ours => "was not made by learn. `loadbearing compare` tests any two versions",
        ProposalStatus::Applied => "is applied. Undo it to test it",
        ProposalStatus::Stale => "is for files that have since changed. Run `loadbearing learn` again",
        _ => return Ok(proposal),
    };
    Err(Error::input("proposal-untestable", format!("{} {why}.", proposal.id)))
}

/// A file before the proposal; `None` if the proposal creates it.
pub fn original(host: &Host, proposal: &Proposal, file: &str) -> Result<Option<Document>> {
    if let Some(text) = proposal.bases.get(file) {
        return Document::parse(text).map(Some);
    }
    host.files.stat(file)?.map(|_| store::read_document(&*host.files, file)).transpose()
}

pub struct Measurer<'a> {
    pub host: &'a Host,
    pub models: &'a Models,
    pub proposal: &'a Proposal,
    pub set: &'a ConfirmedSet,
    pub rigor: Rigor,
    pub agent: Option<Agent>,
}

impl Measurer<'_> {
    /// Measures each edit alone, and writes its label into the proposal.
    pub async fn measure(&self) -> Result<Vec<EditMeasurement>> {
        let (host, file) = (self.host, self.file());
        let (document, before) = self.version(&[])?;
        let own_set =
            SetFile::of(file, None).read(&*host.files)?.and_then(|set| set.confirmed_any_size().ok());
        self.announce(&document, own_set.as_ref());
        let harness =
            |set| Harness::new(host, self.models, set, file, self.rigor).with_agent(self.agent.clone());
        let (drafted, own) = (harness(self.set), own_set.as_ref().map(harness));
        let mut baseline = match &own {
            Some(own) => Some(own.baseline(&document, &before).await?),
            None => None,
        };
        let mut measurements = Vec::new();
        for (item, round) in self.proposal.items.iter().zip(1..) {
            host.stage(format!("Testing {}", item.id));
            let (_, after) = self.version(&[item])?;
            let cases = self.set.cases().iter().filter(|case| item_of(case) == item.id);
            let scores = model::all(cases.map(|case| self.score(&drafted, case, &before, &after))).await?;
            let mut lost = Vec::new();
            if let (Some(own), Some(baseline)) = (&own, &mut baseline) {
                let trial = own.trial(baseline, &before, &after, TrialPlan::round(round)).await?;
                lost = self.side_effects(&document, item, baseline, trial.lost());
            }
            measurements.push(measurement(item, scores, lost));
        }
        self.label(&measurements)?;
        Ok(measurements)
    }

    fn file(&self) -> &str {
        &self.proposal.items[0].facts[TARGET]
    }

    /// A runner varies, so a side passes a case only if most of its runs do.
    fn samples(&self) -> usize {
        match self.rigor {
            Rigor::Basic => 1,
            Rigor::Standard => 3,
            Rigor::Strict => 5,
        }
    }

    fn announce(&self, document: &Document, own_set: Option<&ConfirmedSet>) {
        let (tokens, own_cases) =
            (document.size().tokens_estimate, own_set.map_or(0, |set| set.cases().len()));
        let runs = 2 * self.samples() * self.set.cases().len();
        let worst = WorstCase::of(own_cases, self.proposal.items.len(), tokens, self.rigor);
        let worst = worst.plus(runs, tokens + 2_000).plus(runs, 2_000);
        self.models.announce(worst.calls, worst.tokens);
    }

    /// The file after these items. Skills are listed under it and opened on demand, as a client does.
    fn version(&self, items: &[&Item]) -> Result<(Document, DocumentVersion)> {
        let changes = self.proposal.changes(items)?;
        let read = |file: &str| match changes.iter().find(|change| change.path == file) {
            Some(change) => change.after.as_deref().map(Document::parse).transpose(),
            None => original(self.host, self.proposal, file),
        };
        let document = read(self.file())?.map_or_else(|| Document::parse(""), Ok)?;
        let mut version =
            Loader { files: &*self.host.files, path: self.file(), client: None }.load(&document);
        let mut listing = String::new();
        for condition in &self.proposal.conditions {
            let Condition::Budget { skills, .. } = condition else { continue };
            for file in skills.iter().filter(|file| *file != self.file()) {
                let Some(skill) = read(file)? else { continue };
                let _ = writeln!(listing, "- {file}: {}", frontmatter_value(&skill, "description"));
                version.on_demand.push(OnDemandFile { path: file.clone(), text: skill.text().to_owned() });
            }
        }
        if !listing.is_empty() {
            version.loaded =
                Some(format!("{}\n\nSkills, to read when they apply:\n{listing}", version.loaded_text()));
        }
        Ok((document, version))
    }

    async fn score(
        &self,
        harness: &Harness<'_>,
        case: &Case,
        before: &DocumentVersion,
        after: &DocumentVersion,
    ) -> Result<CaseScore> {
        let samples = self.samples();
        let sides = [(before, "original"), (after, "candidate")].into_iter();
        let runs = sides.flat_map(|(version, arm)| {
            (0..samples as u32).map(move |sample| async move {
                let run = harness.runner.run(version, case, arm, sample).await?;
                self.meets_rubric(case, &run.self_report.output_produced).await
            })
        });
        let met = model::all(runs).await?;
        let passes = |side: &[bool]| side.iter().filter(|met| **met).count();
        Ok(CaseScore {
            case_id: case.id.clone(),
            original: passes(&met[..samples]),
            candidate: passes(&met[samples..]),
            samples,
        })
    }

    /// The grader sees one answer, and neither the file nor which side gave it.
    async fn meets_rubric(&self, case: &Case, answer: &str) -> Result<bool> {
        let rubric = case.expect.as_ref().and_then(|expect| expect.rubric.as_deref()).unwrap_or_default();
        let specific =
            [fence("request", &case.input), fence("rubric", rubric), fence("answer", answer)].join("\n\n");
        let shape = schema::object(&[("quote", schema::string()), ("met", schema::boolean())]);
        let prompt = Prompt::new(Role::Judge, include_str!("prompts/grade.md").to_owned(), specific, shape);
        let check = |grade: &Grade| match grade.met && !Quotable::new(answer).has(&grade.quote) {
            true => Err("`quote` is not in the answer".to_owned()),
            false => Ok(()),
        };
        Ok(self.models.ask(&prompt, check).await?.value.met)
    }

    /// Removing or rewriting a block is meant to change what that block asked for.
    fn side_effects<'a>(
        &self,
        document: &Document,
        item: &Item,
        baseline: &Baseline,
        lost: impl Iterator<Item = &'a String>,
    ) -> Vec<String> {
        let mut meant: Vec<&str> = Vec::new();
        for change in item.changes.iter().filter(|_| matches!(item.kind.as_str(), "remove" | "rewrite")) {
            if let Change::Edit { path, start, end, .. } = change
                && path == self.file()
            {
                meant.extend(document.blocks_in(&(*start..*end)).map(|block| document.block_id(block)));
            }
        }
        let lost = lost.filter_map(|id| baseline.discipline(id));
        let unmeant =
            lost.filter(|discipline| !discipline.blocks.iter().any(|block| meant.contains(&block.as_str())));
        unmeant.map(|discipline| discipline.behaviour.clone()).collect()
    }

    /// Rewrites the proposal under its own id, so that its decisions stand and `review` shows the labels.
    fn label(&self, measurements: &[EditMeasurement]) -> Result<()> {
        let old = self.proposal;
        let mut draft = old
            .conditions
            .iter()
            .cloned()
            .fold(Draft::new(WORKFLOW, &old.title).id(&old.id), Draft::condition);
        for (path, text) in &old.bases {
            draft = draft.base(path, &Document::parse(text)?);
        }
        for (mut item, measured) in old.items.iter().cloned().zip(measurements) {
            item.title = format!("{} [{}]", measured.title, measured.effect.name());
            item.facts.insert(EFFECT.to_owned(), measured.effect.name().to_owned());
            draft = draft.item(item);
        }
        let file = format!("{}/proposal.json", proposal::folder(&old.id));
        store::write_json(&*self.host.files, &file, &draft.preview(self.host)?)
    }
}

fn measurement(item: &Item, cases: Vec<CaseScore>, lost: Vec<String>) -> EditMeasurement {
    let flips = |from: bool| {
        cases.iter().any(|case| {
            (2 * case.original > case.samples, 2 * case.candidate > case.samples) == (from, !from)
        })
    };
    let effect = match () {
        () if flips(true) || !lost.is_empty() => EditEffect::Worse,
        () if flips(false) => EditEffect::Helped,
        () if cases.is_empty() => EditEffect::Unmeasured,
        () => EditEffect::NoChange,
    };
    let score = |case: &CaseScore| {
        let runs = count(case.samples, "run");
        format!(
            "Case {}: met in {} of {runs} without the edit, and in {} with it.",
            case.case_id, case.original, case.candidate
        )
    };
    let details = cases
        .iter()
        .map(score)
        .chain(lost.iter().map(|behaviour| format!("Lost on the file's own cases: {behaviour}")));
    let old_label = item.facts.get(EFFECT).map(|effect| format!(" [{effect}]")).unwrap_or_default();
    let title = item.title.strip_suffix(&old_label).unwrap_or(&item.title).to_owned();
    EditMeasurement { item: item.id.clone(), title, effect, details: details.collect(), cases, lost }
}
