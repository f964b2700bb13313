//! Drafts test cases from the evidence of each edit. They stay private, as that evidence is.

use serde::Deserialize;

use super::STATE;
use super::history::TARGET;
use crate::Result;
use crate::cases::{Case, CaseStatus, Expect, SetFile, TransferSet};
use crate::document::{Document, tokens_estimate};
use crate::host::Host;
use crate::model::{self, Models, Prompt, Role, fence, schema};
use crate::proposal::{Decisions, ItemView, Proposal, ProposalView};

const CASES_FOR_EACH_EDIT: usize = 2;

#[derive(Deserialize)]
struct Reply {
    cases: Vec<Drafted>,
}

#[derive(Deserialize)]
struct Drafted {
    input: String,
    rubric: String,
}

pub fn cases_file(proposal: &Proposal) -> SetFile {
    SetFile::of("", Some(&format!("{STATE}/cases/{}.json", proposal.id)))
}

/// A case named `e2.1` tests the edit `e2`.
pub fn item_of(case: &Case) -> &str {
    case.id.split('.').next().unwrap_or_default()
}

pub async fn draft_cases(host: &Host, models: &Models, proposal: &Proposal) -> Result<TransferSet> {
    let view = ProposalView::of(host, proposal, &Decisions::default())?;
    let file = super::measure::original(host, proposal, &proposal.items[0].facts[TARGET])?;
    let file = file.as_ref().map(Document::lf_text).unwrap_or_default();
    let shared = format!("{}\n{}", include_str!("prompts/draft.md"), fence("instruction file", &file));
    models.announce(view.items.len(), view.items.len() * (tokens_estimate(&shared) + 2_000));
    host.stage("Drafting cases");
    let drafts = model::all(view.items.iter().map(|item| draft(models, &shared, item))).await?;
    Ok(TransferSet { derived_at: Some(host.timestamp()), ..TransferSet::new(drafts.concat()) })
}

async fn draft(models: &Models, shared: &str, view: &ItemView) -> Result<Vec<Case>> {
    let quotes: String =
        view.item.quotes.iter().map(|quote| format!("({}) {}\n", quote.source, quote.text)).collect();
    let specific = format!("{}\n\n{}", fence("edit", &view.diff), fence("quotes", &quotes));
    let case = schema::object(&[("input", schema::string()), ("rubric", schema::string())]);
    let prompt = Prompt::new(
        Role::Deriver,
        shared.to_owned(),
        specific,
        schema::object(&[("cases", schema::array(case))]),
    );
    let is_blank = |case: &Drafted| case.input.trim().is_empty() || case.rubric.trim().is_empty();
    let check = |reply: &Reply| match reply.cases.iter().any(is_blank) {
        true => Err("a case has no input or no rubric".to_owned()),
        false => Ok(()),
    };
    let drafted = models.ask(&prompt, check).await?.value.cases.into_iter().zip(1..=CASES_FOR_EACH_EDIT);
    let case = |(Drafted { input, rubric }, number)| Case {
        id: format!("{}.{number}", view.item.id),
        input,
        status: CaseStatus::Derived,
        expect: Some(Expect { rubric: Some(rubric), ..Expect::default() }),
        ..Case::default()
    };
    Ok(drafted.map(case).collect())
}
