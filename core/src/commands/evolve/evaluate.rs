//! The guards and the holdout gate, for a change that a person wrote.

use serde::Deserialize;

use crate::cases::Split;
use crate::commands::Outcome;
use crate::config::ModelSettings;
use crate::evolve::{self as workflow, GateResult, Kind};
use crate::host::Host;
use crate::{Error, Result, store};

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct EvaluateRequest {
    pub path: String,
    /// The file that holds the changed text.
    pub candidate: String,
    pub kind: Kind,
    /// Holdout if empty.
    pub splits: Vec<Split>,
    pub cases: Option<String>,
    pub model: ModelSettings,
}

pub async fn evaluate(host: &Host, request: EvaluateRequest) -> Result<GateResult> {
    if request.kind == Kind::Reinforce {
        return Err(Error::usage(
            "nothing-to-evaluate",
            "A reinforcement changes no text. The kind must be rewrite or retire.",
        ));
    }
    let candidate = store::read_document(&*host.files, &request.candidate)?;
    let splits = if request.splits.is_empty() { &[Split::Holdout] } else { &request.splits[..] };
    let subject = (request.path.as_str(), &candidate);
    workflow::evaluate(host, &request.model, request.cases.as_deref(), subject, request.kind, splits).await
}

impl Outcome for GateResult {
    fn text(&self) -> String {
        let word = |passed| if passed { "pass" } else { "fail" };
        let row = |case: &workflow::CaseOutcome| {
            let split = if case.split == Split::Train { "train, not counted" } else { "holdout" };
            let tie = if case.unrepeated { " (differed once, and not again)" } else { "" };
            format!(
                "\n  {} ({split}): {} -> {}{tie}",
                case.case_id,
                word(case.baseline),
                word(case.candidate)
            )
        };
        let verdict = if self.accepted { "Accepted" } else { "Not accepted" };
        format!("{verdict}: {}{}", workflow::gate_text(self), self.cases.iter().map(row).collect::<String>())
    }

    fn exit_code(&self) -> u8 {
        if self.accepted { 0 } else { 3 }
    }
}
