//! What `learn` can see and what it remembers. No model is called.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::commands::Outcome;
use crate::diff::printable;
use crate::document::text::count;
use crate::host::{Host, time};
use crate::learn::{Ledger, WORKFLOW};
use crate::proposal::{self, Decisions, ProposalSummary};
use crate::transcripts::{self, RepositoryTie, TranscriptClient, TranscriptCounts, TranscriptFilter};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ScanOutcome {
    /// Most recently active first.
    pub transcripts: Vec<ScannedTranscript>,
    pub counts: TranscriptCounts,
    pub summary: String,
    /// Transcripts were named, and none could be read.
    #[serde(skip)]
    failed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ScannedTranscript {
    pub client: TranscriptClient,
    pub id: String,
    pub file: String,
    pub active_at: Option<String>,
    pub interactive: bool,
    pub tie: RepositoryTie,
    pub sampled: bool,
}

pub async fn scan(host: &Host, filter: TranscriptFilter) -> Result<ScanOutcome> {
    let found = transcripts::discover(host, &filter)?;
    let summary = super::reading("Found", found.listed.len() - found.counts.not_sampled, &found.counts);
    let transcripts = found.listed.into_iter().map(|run| ScannedTranscript {
        client: run.header.client,
        id: run.header.id,
        file: run.file,
        active_at: run.active_ms.map(time::format),
        interactive: !run.header.automated,
        tie: run.tie,
        sampled: run.sampled,
    });
    let failed = !filter.from.is_empty() && found.counts.all_failed();
    Ok(ScanOutcome { transcripts: transcripts.collect(), counts: found.counts, summary, failed })
}

impl Outcome for ScanOutcome {
    fn text(&self) -> String {
        let mut text = String::new();
        for run in self.transcripts.iter().filter(|run| run.sampled) {
            let date = run.active_at.as_deref().and_then(|at| at.get(..10)).unwrap_or("undated");
            let mode = if run.interactive { "interactive" } else { "automated" };
            let _ = writeln!(
                text,
                "{date:10}  {:8}  {mode:11}  {:9}  {}",
                run.client.name(),
                run.tie.name(),
                run.file
            );
        }
        printable(&(text + &self.summary))
    }

    fn exit_code(&self) -> u8 {
        u8::from(self.failed)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct LearnStatusRequest {
    /// Only the gaps of this file.
    pub file: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct LearnStatusOutcome {
    /// The most seen first.
    pub gaps: Vec<OpenGap>,
    pub proposals: Vec<ProposalSummary>,
    pub rejections: Vec<RejectedEdit>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct OpenGap {
    pub id: String,
    pub path: String,
    pub instruction: String,
    pub phrasings: Vec<String>,
    /// Unrelated runs that showed it.
    pub transcripts: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RejectedEdit {
    pub proposal: String,
    pub item: String,
    pub title: String,
    pub reason: Option<String>,
}

pub async fn status(host: &Host, request: LearnStatusRequest) -> Result<LearnStatusOutcome> {
    let file = request.file.map(|file| host.files.resolve(&file)).transpose()?;
    let entries = Ledger::load(host)?.entries.into_values();
    let gaps =
        entries.filter(|entry| file.as_ref().is_none_or(|file| *file == entry.memory_path)).map(|entry| {
            OpenGap {
                transcripts: entry
                    .transcripts
                    .values()
                    .map(|seen| &seen.family)
                    .collect::<BTreeSet<_>>()
                    .len(),
                id: entry.id,
                path: entry.memory_path,
                instruction: entry.proposed_instruction,
                phrasings: entry.phrasings,
            }
        });
    let mut gaps: Vec<_> = gaps.collect();
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.transcripts));
    let proposals = proposal::list(host)?.into_iter().filter(|proposal| proposal.workflow == WORKFLOW);
    let proposals =
        proposals.map(|proposal| ProposalSummary::of(host, &proposal, &Decisions::load(host, &proposal)?));
    let rejections = proposal::rejections(host, WORKFLOW)?.into_iter().map(|rejection| RejectedEdit {
        proposal: rejection.proposal_id,
        item: rejection.item.id,
        title: rejection.item.title,
        reason: rejection.decision.reason,
    });
    Ok(LearnStatusOutcome {
        gaps,
        proposals: proposals.collect::<Result<_>>()?,
        rejections: rejections.collect(),
    })
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct SplitGapRequest {
    pub gap: String,
    /// Counted from 1.
    pub phrasing: usize,
}

/// Undoes a wrong merge.
pub async fn split(host: &Host, request: SplitGapRequest) -> Result<LearnStatusOutcome> {
    Ledger::update(host, &mut |ledger| ledger.split(&request.gap, request.phrasing))?;
    status(host, LearnStatusRequest::default()).await
}

impl Outcome for LearnStatusOutcome {
    fn text(&self) -> String {
        let mut text = format!("{}\n", count(self.gaps.len(), "gap"));
        for gap in &self.gaps {
            let _ = writeln!(
                text,
                "  {}  {}  {}  {}",
                gap.id,
                gap.path,
                count(gap.transcripts, "run"),
                gap.instruction
            );
            for (phrasing, number) in gap.phrasings.iter().zip(1..).filter(|_| gap.phrasings.len() > 1) {
                let _ = writeln!(text, "    {number}. {phrasing}");
            }
        }
        let _ = writeln!(text, "{}", count(self.proposals.len(), "proposal"));
        for proposal in &self.proposals {
            let _ = writeln!(text, "  {}  {}  {}", proposal.id, proposal.status.name(), proposal.title);
        }
        text += &count(self.rejections.len(), "rejected edit");
        for RejectedEdit { proposal, item, title, reason } in &self.rejections {
            let _ = write!(
                text,
                "\n  {proposal} {item}  {title} ({})",
                reason.as_deref().unwrap_or("no reason given")
            );
        }
        printable(&text)
    }
}
