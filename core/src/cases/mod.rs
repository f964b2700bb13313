//! Transfer sets: the cases that define what "behaves the same" means for one document.

mod confirm;
mod coverage;
mod derive;
mod expect;
mod file;

use serde::{Deserialize, Serialize};

use crate::document::sha256;
use crate::{Error, Result};
pub use confirm::ConfirmedSet;
pub use coverage::{Coverage, LOW_COVERAGE_PERCENT, SectionCoverage, instruction_sections, section_named};
pub use derive::{Aim, derive};
pub use expect::{LEAST_HOLDOUT, draft_expectations};
pub use file::{SetFile, VERSION};

pub const MAX_CASES: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct TransferSet {
    #[serde(default = "file::first_version")]
    pub version: u32,
    #[serde(default)]
    pub document_hash: Option<String>,
    #[serde(default)]
    pub derived_at: Option<String>,
    #[serde(default)]
    pub coverage: Coverage,
    pub cases: Vec<Case>,
    #[serde(default)]
    pub user_confirmed: bool,
    #[serde(default)]
    pub confirmation_timestamp: Option<String>,
    /// The hash of the cases as they were confirmed.
    #[serde(default)]
    pub transfer_set_hash: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: CaseType,
    pub input: String,
    #[serde(default)]
    pub exercises_sections: Vec<String>,
    #[serde(default)]
    pub status: CaseStatus,
    #[serde(default)]
    pub gate_responses: Vec<GateResponse>,
    /// For `evolve`, as is `expect`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(optional))]
    pub split: Option<Split>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(optional))]
    pub expect: Option<Expect>,
    /// The transcript or build that it was drafted from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(optional))]
    pub source: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum CaseType {
    #[default]
    Happy,
    Edge,
    Adversarial,
    Composition,
}

impl CaseType {
    pub const ALL: [Self; 4] = [Self::Happy, Self::Edge, Self::Adversarial, Self::Composition];

    pub fn name(self) -> &'static str {
        ["happy", "edge", "adversarial", "composition"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum CaseStatus {
    Derived,
    UserModified,
    #[default]
    UserAdded,
    Confirmed,
}

/// The scripted answer to a question that the document tells its reader to ask.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct GateResponse {
    #[serde(default)]
    pub gate_id: String,
    #[serde(default)]
    pub gate_type: String,
    pub pattern: String,
    pub response: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Split {
    Train,
    Holdout,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub rubric: Option<String>,
    #[serde(deserialize_with = "file::one_or_many")]
    pub contains: Vec<String>,
    #[serde(deserialize_with = "file::one_or_many")]
    pub not_contains: Vec<String>,
    #[serde(deserialize_with = "file::one_or_many")]
    pub regex: Vec<String>,
}

impl TransferSet {
    /// An unconfirmed set.
    pub fn new(cases: Vec<Case>) -> Self {
        Self {
            version: VERSION,
            document_hash: None,
            derived_at: None,
            coverage: Coverage::default(),
            cases,
            user_confirmed: false,
            confirmation_timestamp: None,
            transfer_set_hash: None,
        }
    }

    /// Covers everything in the cases but their `status`.
    pub fn hash(&self) -> String {
        let neutral: Vec<Case> =
            self.cases.iter().map(|case| Case { status: CaseStatus::Confirmed, ..case.clone() }).collect();
        sha256(serde_json::to_string(&neutral).expect("cases have string keys"))
    }

    /// Adds cases under ids that are free.
    pub fn extend(&mut self, cases: Vec<Case>) {
        for case in cases {
            let free = |id: &String| self.cases.iter().all(|known| known.id != *id);
            let id =
                (self.cases.len() + 1..).map(|number| format!("T{number}")).find(free).unwrap_or_default();
            self.cases.push(Case { id, ..case });
        }
    }

    /// What no set may have, even as a draft.
    pub fn validate(&self) -> Result<()> {
        let fault = |message: String| Err(Error::input("bad-cases", message));
        if self.cases.len() > MAX_CASES {
            let message = format!(
                "The set has {} cases, over the limit of {MAX_CASES}. Remove some.",
                self.cases.len()
            );
            return Err(Error::input("too-many-cases", message));
        }
        for (index, case) in self.cases.iter().enumerate() {
            if case.id.trim().is_empty() || self.cases[..index].iter().any(|earlier| earlier.id == case.id) {
                return fault(format!(
                    "Case {} has a blank or repeated id, {:?}. Give it its own.",
                    index + 1,
                    case.id
                ));
            }
            if case.input.trim().is_empty() {
                return fault(format!("Case {} has no input. Write one, or remove the case.", case.id));
            }
        }
        Ok(())
    }
}
