//! Testing the edits of a proposal: draft cases, confirm them, run both sides.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::cases::{Case, TransferSet};
use crate::commands::Outcome;
use crate::config::ModelSettings;
use crate::diff::printable;
use crate::harness::{Agent, Rigor};
use crate::host::Host;
use crate::learn::{self, EditEffect, EditMeasurement, Measurer};
use crate::model::{Models, Spent};
use crate::proposal::Proposal;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct EditCasesRequest {
    pub proposal: String,
    /// Replaces the stored cases.
    pub cases: Option<Vec<Case>>,
    /// Records that a person has read and approved the cases. It never drafts any.
    pub confirm: bool,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct EditCasesOutcome {
    pub proposal: String,
    /// Where the cases are stored.
    pub path: String,
    pub cases: Vec<Case>,
    pub confirmed: bool,
}

/// Shows the cases for a proposal's edits, and drafts them first if there are none.
pub async fn edit_cases(host: &Host, request: EditCasesRequest) -> Result<EditCasesOutcome> {
    let proposal = learn::testable(host, &request.proposal)?;
    let file = learn::cases_file(&proposal);
    let stored = file.read(&*host.files)?;
    let mut set = match request.cases.map(TransferSet::new).or(stored) {
        Some(set) => set,
        None if request.confirm => return Err(unconfirmed(&proposal)),
        None => learn::draft_cases(host, &Models::open(host, &request.model)?, &proposal).await?,
    };
    check_cases(&proposal, &set)?;
    if request.confirm {
        set.confirm(host.timestamp())?;
    }
    file.write(&*host.files, &set)?;
    Ok(EditCasesOutcome {
        proposal: proposal.id,
        path: file.path,
        confirmed: set.is_confirmed(),
        cases: set.cases,
    })
}

fn rubric(case: &Case) -> &str {
    case.expect.as_ref().and_then(|expect| expect.rubric.as_deref()).unwrap_or_default().trim()
}

fn check_cases(proposal: &Proposal, set: &TransferSet) -> Result<()> {
    set.validate()?;
    for case in &set.cases {
        let fault = if proposal.items.iter().all(|item| item.id != learn::item_of(case)) {
            "names no edit. Start its id with the edit's, as in e1.3"
        } else if rubric(case).is_empty() {
            "has no rubric. Say in `expect.rubric` what a good answer does"
        } else {
            continue;
        };
        return Err(Error::input("bad-cases", format!("Case {} {fault}.", case.id)));
    }
    Ok(())
}

fn unconfirmed(proposal: &Proposal) -> Error {
    let message =
        format!("The cases are not confirmed. `loadbearing learn test {}` shows them and asks.", proposal.id);
    Error::input("cases-unconfirmed", message)
}

impl Outcome for EditCasesOutcome {
    fn text(&self) -> String {
        let mut text = String::new();
        for case in &self.cases {
            let _ = writeln!(text, "[{}] {}\n  A good answer: {}\n", case.id, case.input, rubric(case));
        }
        let standing = match () {
            () if self.cases.is_empty() => {
                "No case could be drafted, so the edits stay unmeasured. Write some in"
            }
            () if self.confirmed => "Confirmed, in",
            () => "Not confirmed yet. To change them, edit",
        };
        printable(&format!("{text}{standing} {}", self.path))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct TestEditsRequest {
    pub proposal: String,
    pub rigor: Rigor,
    pub agent: Option<Agent>,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct TestEditsOutcome {
    pub proposal: String,
    pub edits: Vec<EditMeasurement>,
    /// What the labels do and do not show.
    pub caveat: String,
    pub spent: Spent,
}

pub async fn test_edits(host: &Host, request: TestEditsRequest) -> Result<TestEditsOutcome> {
    let proposal = learn::testable(host, &request.proposal)?;
    let set = learn::cases_file(&proposal).read(&*host.files)?.filter(TransferSet::is_confirmed);
    let set = set.ok_or_else(|| unconfirmed(&proposal))?;
    check_cases(&proposal, &set)?;
    let (set, models) = (set.confirmed_any_size()?, Models::open(host, &request.model)?);
    let behaviour = match request.agent {
        Some(_) => "what your agent did".to_owned(),
        None => format!("what {} said it would do", models.name(crate::model::Role::Runner)),
    };
    let measurer = Measurer {
        host,
        models: &models,
        proposal: &proposal,
        set: &set,
        rigor: request.rigor,
        agent: request.agent,
    };
    let edits = measurer.measure().await?;
    let caveat = format!("Each edit was tested alone. The labels rest on {behaviour} in these few cases.");
    Ok(TestEditsOutcome { proposal: proposal.id, edits, caveat, spent: models.spent() })
}

impl Outcome for TestEditsOutcome {
    fn text(&self) -> String {
        let mut text = String::new();
        for edit in &self.edits {
            let _ = writeln!(text, "[{}] {}: {}", edit.item, edit.effect.name(), edit.title);
            edit.details.iter().for_each(|line| text += &format!("  {line}\n"));
        }
        printable(&format!("{text}\n{}\nNext: loadbearing review {}", self.caveat, self.proposal))
    }

    fn exit_code(&self) -> u8 {
        if self.edits.iter().any(|edit| edit.effect == EditEffect::Worse) { 3 } else { 0 }
    }
}
