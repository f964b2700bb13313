//! Drafting what the holdout gate expects of each case.

use serde::Deserialize;

use crate::commands::cases::{CasesView, Workset};
use crate::config::ModelSettings;
use crate::host::Host;
use crate::model::Models;
use crate::{Error, Result, cases, evolve as workflow};

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct ExpectationsRequest {
    pub file: String,
    pub cases: Option<String>,
    /// Discard the cases that exist.
    pub replace: bool,
    pub model: ModelSettings,
}

/// Readies a file's cases for the holdout gate. New ones aim at the rules that a run would test.
pub async fn expectations(host: &Host, request: ExpectationsRequest) -> Result<CasesView> {
    let mut work = Workset::open(host, &request.file, request.cases.as_deref())?;
    if work.document.blocks().is_empty() {
        return Err(Error::input(
            "no-instructions",
            format!("{} is empty. Name another file.", request.file),
        ));
    }
    if request.replace {
        work.set.cases.clear();
    }
    let rules = workflow::rules_to_test(host, &request.file)?;
    let models = Models::open(host, &request.model)?;
    host.stage("Drafting expectations");
    cases::draft_expectations(&models, &work.document, &mut work.set, &rules).await?;
    work.set.derived_at.get_or_insert(host.timestamp());
    work.save(host)
}
