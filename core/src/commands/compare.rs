//! `compare`, and `cases-diff`, which drafts cases for what a comparison finds untested.

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::cases::{self, Aim, Case, SetFile, TransferSet};
use crate::check::clients::Client;
use crate::compare::{Pair, github_summary, terminal_summary};
use crate::config::{self, ModelSettings};
use crate::diff::{excerpt, printable};
use crate::document::text::count;
use crate::document::tokens_estimate;
use crate::harness::{Agent, Harness, Rigor};
use crate::host::Host;
use crate::model::{Models, Role};
use crate::report::markdown::inert;
use crate::report::{InstructionChange, Prices, ReportVerdict, SavedReport};
use crate::{Error, Result};

super::commands! {
    "compare" => compare(CompareRequest) -> CompareOutcome,
    "cases-diff" => cases_diff(CasesDiffRequest) -> CasesDiffOutcome,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CompareRequest {
    /// A path, or `REV:path`.
    pub old: String,
    pub new: String,
    /// A file of cases, in place of the old version's own.
    pub cases: Option<String>,
    /// Ids of changes or cases whose effect is intended.
    pub accept: Vec<String>,
    /// Runner models, a column each. The other roles keep one model, so that the columns compare.
    pub runners: Vec<String>,
    pub rigor: Rigor,
    pub client: Option<Client>,
    pub agent: Option<Agent>,
    /// Make no call if both versions load the same text.
    pub skip_unchanged: bool,
    pub prices: Option<Prices>,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CompareOutcome {
    /// The worst over all models. `None` if the run was skipped.
    pub verdict: Option<ReportVerdict>,
    /// One for each model.
    pub reports: Vec<SavedReport>,
    pub summary: String,
    /// Markdown for a pull request.
    pub github: String,
}

pub async fn compare(host: &Host, request: CompareRequest) -> Result<CompareOutcome> {
    let pair = read_pair(host, &request.old, &request.new, request.client)?;
    if request.skip_unchanged && pair.loads_the_same() {
        let summary =
            format!("{} and {} load the same text, so nothing was run.", pair.old.name(), pair.new.name());
        return Ok(CompareOutcome {
            verdict: None,
            reports: Vec::new(),
            github: inert(&summary) + "\n",
            summary,
        });
    }
    let (set, notes) = pair.cases(host, request.cases.as_deref())?;
    pair.check_accepted(&set, &request.accept)?;
    if request.agent.is_some() && request.runners.len() > 1 {
        return Err(Error::usage(
            "agent-and-models",
            "With --agent, your agent is the runner. Give one --model, for the judge.",
        ));
    }

    let mut settings = request.model.clone();
    settings.model = settings.model.or(request.runners.first().cloned());
    let limits = config::resolve(&*host.files, &settings)?;
    (settings.spend_calls, settings.spend_tokens) = (limits.spend_calls, limits.spend_tokens);
    let (columns, worst) = (request.runners.len().max(1), pair.worst_case(set.cases().len(), request.rigor));
    let mut reports = Vec::new();
    for column in 0..columns {
        settings.roles.extend(request.runners.get(column).map(|name| (Role::Runner, name.clone())));
        let models = Models::open(host, &settings)?;
        if column == 0 {
            models.announce(worst.calls * columns, worst.tokens.saturating_mul(columns));
        }
        let harness =
            Harness::new(host, &models, &set, pair.path(), request.rigor).with_agent(request.agent.clone());
        let mut report = crate::compare::compare(&harness, &pair, &request.accept).await?;
        (report.notes, report.prices) = (notes.clone(), request.prices);
        reports.push(report.save(host)?);
        // The caps are for the whole command.
        let spent = models.spent();
        settings.spend_calls = settings.spend_calls.map(|cap| cap.saturating_sub(spent.calls));
        settings.spend_tokens =
            settings.spend_tokens.map(|cap| cap.saturating_sub(spent.input_tokens + spent.output_tokens));
    }
    let all: Vec<_> = reports.iter().map(|saved| &saved.report).collect();
    let ((verdict, summary), github) = (terminal_summary(&all), github_summary(&all));
    Ok(CompareOutcome { verdict: Some(verdict), reports, summary, github })
}

fn read_pair(host: &Host, old: &str, new: &str, client: Option<Client>) -> Result<Pair> {
    if old.is_empty() || new.is_empty() {
        return Err(Error::usage("no-file", "Name both versions, each as a path or as REV:path."));
    }
    Pair::read(host, old, new, client)
}

impl Outcome for CompareOutcome {
    fn text(&self) -> String {
        self.reports
            .iter()
            .fold(self.summary.clone(), |text, saved| format!("{text}\nReport: {}", saved.html_path))
    }

    fn exit_code(&self) -> u8 {
        self.verdict.map_or(0, ReportVerdict::exit_code)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CasesDiffRequest {
    /// The new version, whose set gains the cases.
    pub file: String,
    /// A path, or `REV:path`.
    pub old: String,
    pub cases: Option<String>,
    /// Ids of the changes to draft for. Empty is every change.
    pub only: Vec<String>,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CasesDiffOutcome {
    pub file: String,
    /// Where the set is stored.
    pub path: String,
    pub changes: Vec<InstructionChange>,
    /// They await confirmation with the rest of the set.
    pub added: Vec<Case>,
}

pub async fn cases_diff(host: &Host, request: CasesDiffRequest) -> Result<CasesDiffOutcome> {
    let pair = read_pair(host, &request.old, &request.file, None)?;
    let stored = SetFile::of(pair.new.path(), request.cases.as_deref());
    let mut changes = pair.changes();
    changes.retain(|change| request.only.is_empty() || request.only.contains(&change.id));
    let mut outcome = CasesDiffOutcome {
        file: pair.new.path().to_owned(),
        path: stored.path.clone(),
        changes,
        added: Vec::new(),
    };
    if outcome.changes.is_empty() {
        return Ok(outcome);
    }
    let own = stored
        .read(&*host.files)?
        .map_or_else(|| pair.old.cases(request.cases.as_deref()), |set| Ok(Some(set)))?;
    let mut set = own.unwrap_or_else(|| TransferSet::new(Vec::new()));
    let known = set.cases.len();

    // A removed instruction is drafted for from the text that still has it.
    let (added, removed): (Vec<_>, Vec<_>) =
        outcome.changes.iter().partition(|change| change.after.is_some());
    let mut jobs = vec![(&pair.new.loaded, added), (&pair.old.loaded, removed)];
    jobs.retain(|(_, changes)| !changes.is_empty());
    let models = Models::open(host, &request.model)?;
    models.announce(
        jobs.len(),
        jobs.iter().map(|(document, _)| tokens_estimate(document.text()) + DRAFT_TOKENS).sum(),
    );
    for (document, changes) in jobs {
        let passages: Vec<String> = changes.iter().map(|change| change.text().to_owned()).collect();
        let drafted = cases::derive(&models, document, &set.cases, Aim::Passages(&passages)).await?;
        set.extend(drafted);
    }
    set.void_stale_confirmation();
    set.rescore(&pair.new.document);
    stored.write(&*host.files, &set)?;
    outcome.added = set.cases.split_off(known);
    Ok(outcome)
}

/// The deriver's prompt and reply, beside the document.
const DRAFT_TOKENS: usize = 8_000;

impl Outcome for CasesDiffOutcome {
    fn text(&self) -> String {
        if self.changes.is_empty() {
            return "No instruction differs, so no case was drafted.".to_owned();
        }
        let (cases, changes) =
            (count(self.added.len(), "case"), count(self.changes.len(), "changed instruction"));
        let mut lines = vec![format!("Added {cases} for {changes} to {}.", self.path)];
        lines.extend(
            self.added
                .iter()
                .map(|case| format!("  {} ({}): {}", case.id, case.kind.name(), excerpt(&case.input, 120))),
        );
        lines.push(format!("Next: loadbearing confirm {}", self.file));
        printable(&lines.join("\n"))
    }
}
