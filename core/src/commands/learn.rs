//! `learn`, with its listings and its tests.

mod listing;
mod testing;

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::config::ModelSettings;
use crate::diff::printable;
use crate::document::text::count;
use crate::host::{Host, path};
use crate::learn::{self, LearnSettings, Learned, Learner, Target};
use crate::model::{Models, Spent};
use crate::transcripts::{self, TranscriptCounts, TranscriptFilter};
use crate::{Error, Result};
pub use listing::*;
pub use testing::*;

super::commands! {
    "learn" => learn(LearnRequest) -> LearnOutcome,
    "learn-scan" => scan(TranscriptFilter) -> ScanOutcome,
    "learn-status" => status(LearnStatusRequest) -> LearnStatusOutcome,
    "learn-split" => split(SplitGapRequest) -> LearnStatusOutcome,
    "learn-cases" => edit_cases(EditCasesRequest) -> EditCasesOutcome,
    "learn-test" => test_edits(TestEditsRequest) -> TestEditsOutcome,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct LearnRequest {
    /// Each gets its own budget and proposal. Empty for AGENTS.md or CLAUDE.md.
    pub files: Vec<String>,
    /// Learn for the skill of this name alone.
    pub skill: Option<String>,
    /// Leave skills as they are, and create none.
    pub no_skills: bool,
    /// Learn for a user-level file, from the runs of all projects.
    pub user: bool,
    pub transcripts: TranscriptFilter,
    pub settings: LearnSettings,
    /// Return the prompts. Nothing is sent or written.
    pub dry_run: bool,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct LearnOutcome {
    pub dry_run: bool,
    /// Transcripts that were read and are worth analysing.
    pub transcripts: usize,
    pub counts: TranscriptCounts,
    /// What was read and skipped, in words.
    pub reading: String,
    /// Empty on a dry run.
    pub files: Vec<Learned>,
    /// Filled on a dry run.
    pub prompts: Vec<LearnPrompt>,
    pub spent: Spent,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct LearnPrompt {
    pub purpose: String,
    pub system: String,
    pub user: String,
}

pub async fn learn(host: &Host, mut request: LearnRequest) -> Result<LearnOutcome> {
    let settings = request.settings.clone().resolved(host)?;
    let targets = targets(host, &request, &settings)?;
    request.transcripts.any_project |= request.user;
    host.stage("Reading transcripts");
    let mut found = transcripts::discover(host, &request.transcripts)?;
    let runs = transcripts::read_runs(host, &mut found)?;
    if !request.transcripts.from.is_empty() && found.counts.all_failed() {
        let message = format!(
            "No transcript could be read: {}. docs/transcripts.md lists the formats.",
            found.counts.skipped().join(", ")
        );
        return Err(Error::input("transcripts-unreadable", message));
    }
    let learner = |target| Learner::new(host, target, &runs, &settings, request.model.fresh);
    let learners = targets.iter().map(learner).collect::<Result<Vec<_>>>()?;
    let mut outcome = LearnOutcome {
        dry_run: request.dry_run,
        transcripts: runs.len(),
        reading: reading("Read", runs.len(), &found.counts),
        counts: found.counts,
        ..LearnOutcome::default()
    };
    if request.dry_run {
        for (purpose, prompt) in learners.iter().flat_map(Learner::prompts) {
            let [system, user] = prompt.parts().map(str::to_owned);
            outcome.prompts.push(LearnPrompt { purpose, system, user });
        }
        return Ok(outcome);
    }
    let models =
        learners.iter().any(Learner::has_runs).then(|| Models::open(host, &request.model)).transpose()?;
    if let Some(models) = &models {
        let (calls, tokens): (Vec<_>, Vec<_>) = learners.iter().map(Learner::worst_case).unzip();
        models.announce(calls.iter().sum(), tokens.iter().sum());
    }
    for learner in &learners {
        outcome.files.push(learner.learn(models.as_ref()).await?);
    }
    outcome.spent = models.map(|models| models.spent()).unwrap_or_default();
    Ok(outcome)
}

fn targets(host: &Host, request: &LearnRequest, settings: &LearnSettings) -> Result<Vec<Target>> {
    let folders = &request.transcripts.environment;
    let home = folders.home.as_deref().filter(|_| request.user).unwrap_or_default();
    let skills_dir = settings.skills_dir.clone().unwrap_or_else(|| path::join(home, learn::SKILLS_DIR));
    let mut files = request.files.clone();
    if let Some(name) = &request.skill {
        let file = path::join(&skills_dir, &format!("{name}/SKILL.md"));
        if host.files.stat(&file)?.is_none() {
            let message =
                format!("There is no skill {name:?} in {skills_dir}. Check its name, or pass --skills-dir.");
            return Err(Error::input("file-missing", message));
        }
        files.push(file);
    }
    if files.is_empty() {
        files.push(match request.user {
            true => learn::user_file(host, folders, &request.transcripts.clients)?,
            false => learn::project_file(host)?,
        });
    }
    let skills_dir = Some(skills_dir.as_str()).filter(|_| !request.no_skills);
    let mut targets: Vec<Target> = Vec::new();
    for file in &files {
        let mut target = Target::open(host, file, skills_dir, request.user)?;
        if folders.project.is_none() {
            // A project in memory has no place on disk, so its folders say nothing about where runs worked.
            target.subtree.clear();
        }
        if targets.iter().all(|other| other.main().path != target.main().path) {
            targets.push(target);
        }
    }
    Ok(targets)
}

fn reading(verb: &str, transcripts: usize, counts: &TranscriptCounts) -> String {
    let mut text = format!("{verb} {}.", count(transcripts, "transcript"));
    let skipped = counts.skipped();
    if !skipped.is_empty() {
        let _ = write!(text, " Skipped: {}.", skipped.join(", "));
    }
    if counts.files == 0 {
        text += " No transcript files were found; --from PATH names a folder of them.";
    }
    text
}

impl Outcome for LearnOutcome {
    fn text(&self) -> String {
        let mut text = String::new();
        for (LearnPrompt { purpose, system, user }, number) in self.prompts.iter().zip(1..) {
            let _ =
                write!(text, "=== Prompt {number}: {purpose}\n--- system\n{system}\n--- user\n{user}\n\n");
        }
        text += &self.reading;
        if self.dry_run {
            let _ = write!(
                text,
                "\nDry run: {} above, and nothing was sent or written. Later prompts hold only the instruction \
                 files, their skills, past rejections, and what the model says about these traces.",
                count(self.prompts.len(), "prompt")
            );
        }
        self.files.iter().for_each(|learned| text += &learned_text(learned));
        printable(&text)
    }

    fn exit_code(&self) -> u8 {
        let code = |learned: &Learned| {
            if learned.refusal.is_some() { 3 } else { u8::from(!learned.failures.is_empty()) }
        };
        self.files.iter().map(code).max().unwrap_or(0)
    }
}

fn learned_text(learned: &Learned) -> String {
    let Learned { path, tokens, budget, evidence, .. } = learned;
    let mut text = format!(
        "\n\n{path}: {tokens} of {budget} tokens, judged by {}\n",
        count(evidence.analysed, "unrelated run")
    );
    for row in evidence.blocks.iter().filter(|row| row.transcripts > 0) {
        let (line, followed, ignored, harm) = (row.line, row.positive, row.ignored, row.harm);
        let _ = writeln!(
            text,
            "  line {line:<4} followed {followed}, ignored {ignored}, harm {harm}  {}",
            row.excerpt
        );
    }
    for gap in &evidence.gaps {
        let _ = writeln!(text, "  gap in {}: {}", count(gap.transcripts, "run"), gap.instruction);
    }
    learned.notes.iter().for_each(|note| text += &format!("{note}\n"));
    let Some(view) = &learned.proposal else { return text + "Nothing to propose." };
    view.items.iter().for_each(|item| text += &format!("\n{}", item.text));
    format!(
        "{text}\nNo file has changed. To measure these edits: loadbearing learn test {0}\nTo decide on them: loadbearing review {0}",
        view.summary.id
    )
}
