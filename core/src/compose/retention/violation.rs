//! The ways a gate says no.

use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::document::text::excerpt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "RetentionViolationKind"))]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    MissingRetentionMap,
    MapTargetMismatch,
    MapStale,
    EmptyExtractedBy,
    EmptyMappedBy,
    NonIndependentMapping,
    DuplicateConditionId,
    UnmappedRemovedBlock,
    DuplicateRemovedBlock,
    UnknownRemovedBlock,
    UncoveredSentence,
    EmptyQuote,
    QuoteNotInBlock,
    EmptySpan,
    KeptSpanNotInCandidate,
    KeptSpanAltered,
    NonBindingWithoutReason,
    DroppedWithoutReason,
    BlockWithoutCondition,
    BindingMarkedNonBinding,
    UnverifiedPair,
    DroppedIdNotAttested,
    UnknownAcceptedId,
    InvariantViolated,
    OverBudget,
    GuardBreached,
    BehaviorRegressed,
    BehaviorDiverged,
    BehaviorUntested,
}

impl Kind {
    /// As in JSON.
    pub fn name(self) -> String {
        serde_json::to_string(&self).expect("a unit variant is a string").trim_matches('"').to_owned()
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::MissingRetentionMap | Self::UnmappedRemovedBlock => {
                "Restore the block, or mark it kept, changed or dropped in the retention map."
            }
            Self::MapTargetMismatch => "Pass the map that was made for this surface and consumer.",
            Self::MapStale => {
                "Map the texts as they are now. Marking again keeps the marks that still apply."
            }
            Self::EmptyExtractedBy => "Name the reviewer in extracted_by.",
            Self::EmptyMappedBy => "Name the author in mapped_by.",
            Self::NonIndependentMapping => "Have someone other than the author review the map.",
            Self::DuplicateConditionId => "Give each condition its own id.",
            Self::DuplicateRemovedBlock => "Merge the entries into one.",
            Self::UnknownRemovedBlock => "Copy removed and heading_path from a fresh skeleton.",
            Self::UncoveredSentence => "Quote it in a condition, or in an exemption if it binds nobody.",
            Self::EmptyQuote | Self::QuoteNotInBlock => "Copy the quote from the old block, word for word.",
            Self::EmptySpan | Self::KeptSpanNotInCandidate => {
                "Copy the span from the new text, word for word, or mark the condition dropped."
            }
            Self::KeptSpanAltered => "Mark it changed, with a reason, so that it is ruled on.",
            Self::NonBindingWithoutReason => "Say why these words bind nobody.",
            Self::DroppedWithoutReason => "Say why it is given up.",
            Self::BlockWithoutCondition => {
                "Make it a condition. Filler is dropped by a ruling, like anything else."
            }
            Self::BindingMarkedNonBinding => "Quote that sentence in a condition.",
            Self::UnverifiedPair => "Have the reviewer verify it, or mark it changed or dropped.",
            Self::DroppedIdNotAttested => {
                "If you give it up, accept its id and name the id in your own attestation. If not, restore it."
            }
            Self::UnknownAcceptedId => "Accept only ids that the map marks changed or dropped.",
            Self::InvariantViolated => "Restore it word for word in its place, and compose again.",
            Self::OverBudget => "Shorten the candidate or choose a larger setpoint, and compose again.",
            Self::GuardBreached => "Mend the candidate, and compose again.",
            Self::BehaviorRegressed => {
                "Restore what was lost, then compose and test again. This cannot be waived."
            }
            Self::BehaviorDiverged => {
                "Read what the test printed. To accept the difference, waive it with a reason."
            }
            Self::BehaviorUntested => "Run `loadbearing compose test`, or waive the test with a reason.",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "RetentionViolation"))]
pub struct Violation {
    pub kind: Kind,
    /// The first line of the block. Empty if the fault is not in one.
    pub block: String,
    /// Where that block starts in the old text.
    pub line: Option<usize>,
    pub message: String,
    pub remedy: String,
}

impl Violation {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            block: String::new(),
            line: None,
            message: message.into(),
            remedy: kind.remedy().to_owned(),
        }
    }

    pub fn about(self, text: &str) -> Self {
        Self { block: excerpt(text.trim_start().lines().next().unwrap_or_default()), ..self }
    }

    pub fn at(self, old: &Document, block: usize) -> Self {
        Self { line: Some(line_of(old, block)), ..self.about(old.block_text(block)) }
    }
}

pub fn line_of(document: &Document, block: usize) -> usize {
    document.position(document.blocks()[block].span.start).line
}
