//! The parts of a report as plain values. The Markdown and the HTML both draw these, so they say
//! the same, and each escapes text in one place.

use super::{BlockLabel, ReportVerdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Bad,
    Warn,
    Hot,
    Cool,
    Plain,
}

impl Tone {
    pub fn class(self) -> &'static str {
        ["good", "bad", "warn", "hot", "cool", "plain"][self as usize]
    }

    pub fn of_verdict(verdict: ReportVerdict) -> Self {
        match verdict {
            ReportVerdict::Pass => Self::Good,
            ReportVerdict::Fail => Self::Bad,
            ReportVerdict::Inconclusive | ReportVerdict::NoGain => Self::Warn,
        }
    }

    pub fn of_case(verdict: crate::harness::CaseVerdict) -> Self {
        [Self::Good, Self::Warn, Self::Bad][verdict as usize]
    }

    pub fn of_label(label: BlockLabel) -> Self {
        match label {
            BlockLabel::LoadBearing => Self::Hot,
            BlockLabel::Tested => Self::Good,
            BlockLabel::Redundant => Self::Warn,
            BlockLabel::NoEffectSeen => Self::Cool,
            BlockLabel::Untested => Self::Plain,
        }
    }
}

pub(super) struct Cell {
    pub text: String,
    pub tone: Option<Tone>,
}

pub(super) fn cell(text: impl ToString) -> Cell {
    let text = text.to_string();
    Cell { text: if text.trim().is_empty() { "-".to_owned() } else { text }, tone: None }
}

pub(super) fn badge(text: impl ToString, tone: Tone) -> Cell {
    Cell { tone: Some(tone), ..cell(text) }
}

pub(super) enum Part {
    Heading(&'static str),
    Text(String),
    /// Words in bold, then the rest of the paragraph.
    Lead(&'static str, String),
    /// A lead that must not be missed.
    Notice(Tone, &'static str, String),
    List(Vec<String>),
    Table(&'static [&'static str], Vec<Vec<Cell>>),
    /// Only the HTML has room for these.
    Diff,
    Transcripts,
    Heat,
}
