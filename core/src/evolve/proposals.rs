//! Saves a candidate as an ordinary proposal, for `review` and `apply`.

use serde::{Deserialize, Serialize};

use super::candidate::{self, Candidate};
use super::facts::Facts;
use super::gate::{GateResult, Verdict};
use super::markdown::{self, proposed_change, quotes, standing};
use super::{ArtifactClass, Kind, Limits, Target, WORKFLOW, gate_text};
use crate::document::text::fold_whitespace;
use crate::host::{Host, path, time};
use crate::proposal::{self, Condition, Draft, Item, ItemLabel, Proposal};
use crate::{Result, store};

const MOST_SLUG_BYTES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum ApplyChannel {
    Writer,
    Direct,
    Manual,
}

impl ApplyChannel {
    fn of(target: &Target) -> Self {
        match (target.class(), target.kind) {
            (_, Kind::Reinforce) => Self::Writer,
            (ArtifactClass::Unknown, _) => Self::Manual,
            (ArtifactClass::Rule, _) | (_, Kind::Retire) => Self::Writer,
            _ => Self::Direct,
        }
    }

    pub fn as_str(self) -> &'static str {
        ["writer", "direct", "manual"][self as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "EvolutionProposal"))]
pub struct EmittedProposal {
    /// What `review` and `apply` take.
    pub id: String,
    /// Its Markdown.
    pub file: String,
    pub principle_id: String,
    pub target_path: String,
    pub artifact_class: ArtifactClass,
    pub apply_channel: ApplyChannel,
    pub proposal_kind: Kind,
    pub gated: bool,
    pub result: Option<GateResult>,
    pub title: String,
    /// Its evidence in words.
    pub message: String,
}

pub(super) struct Emitter<'a> {
    host: &'a Host,
    /// As in `20260626T120000Z`.
    stamp: String,
    emitted: usize,
    threshold_note: Option<String>,
}

impl<'a> Emitter<'a> {
    pub fn new(host: &'a Host, limits: &Limits) -> Result<Self> {
        let mut stamps =
            (host.clock.now_ms()..).step_by(1000).map(|ms| time::format(ms).replace(['-', ':'], ""));
        // Two runs within one second must not share a folder.
        let is_free = |stamp: &String| !matches!(host.files.stat(&proposal::folder(stamp)), Ok(Some(_)));
        let threshold = limits.threshold()?;
        let note = |reason| format!("The threshold was set to {threshold}: {}", fold_whitespace(reason));
        let threshold_note = limits.reason.filter(|_| limits.threshold.is_some()).map(note);
        Ok(Self { host, stamp: stamps.find(is_free).unwrap_or_default(), emitted: 0, threshold_note })
    }

    /// `verdict` is `None` for a reinforcement and for the rewrite of an untrusted file.
    pub fn emit(
        &mut self,
        target: &Target,
        candidate: Option<&Candidate>,
        verdict: Option<&Verdict>,
    ) -> Result<EmittedProposal> {
        let next = format!("{WORKFLOW}-{}-{:02}", self.stamp, self.emitted + 1);
        // An equal proposal from an earlier run keeps its id, and so its file.
        let Proposal { id, title, .. } = draft(target, candidate, verdict)?.id(&next).save(self.host)?;
        self.emitted += usize::from(id.starts_with(&next));
        let (stamp, number) = id.trim_start_matches("evolve-").split_once('-').unwrap_or_default();
        let slug = path::slug(target.instruction.path());
        let emitted = EmittedProposal {
            file: format!(
                "{}/{number}-{}.md",
                proposal::folder(stamp),
                &slug[..slug.floor_char_boundary(MOST_SLUG_BYTES)]
            ),
            id,
            principle_id: target.instruction.id.clone(),
            target_path: target.instruction.path().to_owned(),
            artifact_class: target.class(),
            apply_channel: ApplyChannel::of(target),
            proposal_kind: target.kind,
            gated: verdict.is_some(),
            title,
            message: verdict.map_or_else(
                || format!("Ungated. {}", standing(target)),
                |verdict| gate_text(verdict.result()),
            ),
            result: verdict.map(|verdict| verdict.result().clone()),
        };
        let page = markdown::render(target, candidate, &emitted, self.threshold_note.as_deref())?;
        store::write(&*self.host.files, &emitted.file, page.as_bytes())?;
        Ok(emitted)
    }
}

fn draft(target: &Target, candidate: Option<&Candidate>, verdict: Option<&Verdict>) -> Result<Draft> {
    let (instruction, manual) = (&target.instruction, ApplyChannel::of(target) == ApplyChannel::Manual);
    let (document, path) = (candidate::document(instruction)?, instruction.path());
    let title = target.title();
    let reason = match candidate {
        Some(_) if manual => format!(
            "Make this change by hand; applying only records it.\n{}",
            proposed_change(target, candidate)?
        ),
        Some(candidate) => candidate.reason.clone(),
        None => format!("{} Applying records a confidence bump, and changes no content.", standing(target)),
    };
    let item = Item {
        kind: target.kind.as_str().to_owned(),
        title: title.clone(),
        reason,
        quotes: quotes(target),
        label: if verdict.is_some() { ItemLabel::Tested } else { ItemLabel::Untested },
        changes: candidate.filter(|_| !manual).map(|candidate| candidate.changes.clone()).unwrap_or_default(),
        facts: Facts::describe(target, candidate)?,
        ..Item::default()
    };
    let mut draft = Draft::new(WORKFLOW, title).base(path, document).item(item);
    if target.kind == Kind::Retire {
        for block in candidate::extent(document, instruction.block) {
            let (target, text) =
                (format!("{path}#{}", document.block_id(block)), document.block_text(block).to_owned());
            draft = draft.condition(Condition::NeverRetire { target, text });
        }
    }
    match verdict {
        Some(verdict) => draft.gated(verdict),
        None => Ok(draft),
    }
}
