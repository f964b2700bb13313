//! One report value for every workflow that runs the harness.

mod account;
mod client;
mod comparison;
mod content;
mod heat;
mod html;
pub mod link;
pub mod markdown;
mod opened;
mod outline;
mod question;
mod quotes;
mod saved;
mod seal;
#[cfg(test)]
mod tests;
mod verify;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cases::{Coverage, TransferSet};
use crate::document::{Document, Size, SizeDelta};
use crate::harness::{Baseline, DocumentVersion, Harness, Rigor, Trial, TrialSummary, WorstCase, rules};
use crate::model::Role;
pub use account::{Account, Prices};
pub use client::ClientView;
pub use comparison::{Comparison, InstructionChange};
pub use heat::{BlockLabel, BlockMap, MappedBlock, Probe, totals};
pub use opened::Opened;
pub use question::AuthorQuestion;
pub use quotes::{Mark, Passage};
pub use saved::{OUTPUTS, SavedReport, output_name};

pub const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Report {
    pub version: u32,
    pub rules_version: u32,
    pub mode: ReportMode,
    pub run_date: String,
    /// Whether the replies came from the bundled recording.
    pub recording: bool,
    pub verdict: ReportVerdict,
    /// One or two sentences on why the run ended as it did.
    pub conclusion: String,
    pub rigor: Rigor,
    /// Whether the user's own agent carried the cases out. If not, behaviour is only stated.
    pub executed: bool,
    /// The model behind each role.
    pub models: BTreeMap<String, String>,
    pub client: Option<ClientView>,
    pub original: DocumentVersion,
    /// The candidate that passed or, with no pass, the last one tried.
    pub candidate: Option<DocumentVersion>,
    pub original_size: Size,
    /// Of what is delivered: the original, unless a candidate passed.
    pub candidate_size: Size,
    pub delta: SizeDelta,
    pub transfer_set: TransferSet,
    /// By what the baseline's disciplines touch.
    pub coverage: Coverage,
    pub baseline: Baseline,
    /// Of `candidate`.
    pub trial: Option<Trial>,
    /// Of `candidate` on new samples, at strict rigor.
    pub confirmation: Option<Trial>,
    pub rounds: Vec<Round>,
    pub edits: Vec<ReportEdit>,
    pub locks: Option<Locks>,
    pub budget: RunBudget,
    /// Anything else that the reader should know.
    pub notes: Vec<String>,
    /// What `clarify` could not settle without the author.
    #[serde(default)]
    pub questions: Vec<AuthorQuestion>,
    pub prices: Option<Prices>,
    /// For `compare`.
    pub comparison: Option<Comparison>,
    /// For `map`.
    pub map: Option<BlockMap>,
    /// Hashes of its parts, by JSON pointer. Empty until [`Report::sealed`].
    #[serde(default)]
    pub seals: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ReportMode {
    Distill,
    Clarify,
    Compare,
    Map,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReportVerdict {
    Pass,
    Fail,
    /// The cases cannot tell the versions apart.
    Inconclusive,
    /// Nothing could be changed, so nothing was tried.
    NoGain,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Round {
    pub round: usize,
    pub candidate_size: Size,
    pub ab_result: TrialSummary,
    pub action: RoundAction,
    pub add_backs: Vec<String>,
    pub gate_truncated_cases: Vec<String>,
    pub coverage_notes: String,
    pub hypothesis: String,
    pub outcome: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum RoundAction {
    Shrink,
    Rewrite,
    AddBack,
    Converge,
}

/// One edit that was proposed, and what became of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ReportEdit {
    pub id: String,
    /// `pointer`, `dedupe`, `drop`, `tighten`, `extract`, or a `clarify` pattern.
    pub op: String,
    pub section: String,
    /// Bytes of the original's `text`, which `after` replaces.
    pub start: usize,
    pub end: usize,
    pub before: String,
    pub after: String,
    /// The on-demand file that an `extract` moved the text to.
    pub moved_to: Option<String>,
    pub reason: String,
    pub fate: EditFate,
    /// The breach that rejected it, or the loss that had it reverted or repaired.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum EditFate {
    /// In the candidate.
    Applied,
    /// Taken out, or replaced by a repair, after a trial.
    Reverted,
    /// Refused by the guard.
    Rejected,
    /// Offered apart for the author to judge. No trial covers it.
    Untested,
}

/// How much of the original the guard keeps verbatim, in characters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Locks {
    pub characters: usize,
    /// Largest first.
    pub by_reason: Vec<LockShare>,
    /// The sections that new cases would unlock most of, largest first.
    pub unlockable: Vec<LockShare>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct LockShare {
    pub name: String,
    pub characters: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RunBudget {
    pub estimated: WorstCase,
    /// Cases × (1 + rounds run).
    pub runner_calls: usize,
    /// Runner calls for rechecks, controls and on-demand files.
    pub recheck_calls: usize,
    /// Of every role. This and the tokens include what the journal replayed.
    pub calls: usize,
    pub replayed: usize,
    pub input_tokens: usize,
    pub output_tokens: usize,
    /// If not, tokens are characters / 4.
    pub counted_by_endpoint: bool,
}

impl Report {
    /// A report of a baseline and nothing else: the original stands. The workflow fills in the rest.
    pub fn new(
        mode: ReportMode,
        harness: &Harness,
        document: &Document,
        original: DocumentVersion,
        baseline: Baseline,
    ) -> Self {
        let size = document.size();
        let mut models: BTreeMap<String, String> = [Role::Runner, Role::Extractor, Role::Judge, Role::Writer]
            .map(|role| (role.as_str().to_owned(), harness.models.name(role)))
            .into();
        if harness.runner.agent().is_some() {
            // The command line could hold a key.
            models.insert(Role::Runner.as_str().to_owned(), "your agent command".to_owned());
        }
        Self {
            version: VERSION,
            rules_version: rules::VERSION,
            mode,
            run_date: harness.host.timestamp(),
            recording: false,
            verdict: ReportVerdict::Inconclusive,
            conclusion: baseline.inconclusive().unwrap_or_default().to_owned(),
            rigor: harness.rigor,
            executed: harness.runner.agent().is_some(),
            models,
            client: None,
            original,
            candidate: None,
            original_size: size,
            candidate_size: size,
            delta: SizeDelta::between(size, size),
            transfer_set: harness.set.set().clone(),
            coverage: baseline.coverage(document, harness.set.set()),
            baseline,
            trial: None,
            confirmation: None,
            rounds: Vec::new(),
            edits: Vec::new(),
            locks: None,
            budget: RunBudget::default(),
            notes: Vec::new(),
            questions: Vec::new(),
            prices: None,
            comparison: None,
            map: None,
            seals: BTreeMap::new(),
        }
    }

    /// The candidate, unless the original stands. In a comparison it is the new version, whatever the verdict.
    pub fn delivered(&self) -> Option<&DocumentVersion> {
        self.candidate
            .as_ref()
            .filter(|_| self.verdict == ReportVerdict::Pass || self.mode == ReportMode::Compare)
    }

    /// The trial, then the confirmation.
    pub fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.trial.iter().chain(&self.confirmation)
    }

    pub fn model(&self, role: &str) -> &str {
        self.models.get(role).map_or("", String::as_str)
    }

    pub fn verdict_line(&self) -> String {
        // A map passes nothing: it is only finished.
        let name = if self.map.is_some() && self.verdict == ReportVerdict::Pass {
            "MAPPED"
        } else {
            self.verdict.name()
        };
        let truncated = self.baseline.cases.iter().any(|case| case.gate_truncated);
        format!("{name}{}", if truncated { " (gate-truncated)" } else { "" })
    }
}

impl ReportMode {
    pub fn name(self) -> &'static str {
        ["distill", "clarify", "compare", "map"][self as usize]
    }

    pub fn proposes(self) -> bool {
        matches!(self, Self::Distill | Self::Clarify)
    }
}

impl ReportVerdict {
    pub fn name(self) -> &'static str {
        ["PASS", "FAIL", "INCONCLUSIVE", "NO GAIN"][self as usize]
    }

    pub fn exit_code(self) -> u8 {
        if matches!(self, Self::Fail | Self::Inconclusive) { 3 } else { 0 }
    }
}

impl RunBudget {
    /// What the harness has used, when `runner_calls` of its runs were first runs of a case.
    pub fn used(harness: &Harness, estimated: WorstCase, runner_calls: usize) -> Self {
        let (spent, replayed) =
            (harness.models.spent().including_replayed(), harness.models.spent().replayed);
        Self {
            estimated,
            runner_calls,
            recheck_calls: harness.runner.runs().saturating_sub(runner_calls),
            calls: spent.calls,
            replayed,
            input_tokens: spent.input_tokens,
            output_tokens: spent.output_tokens,
            counted_by_endpoint: spent.counted_by_endpoint,
        }
    }
}
