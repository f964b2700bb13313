//! `clarify`, by itself and after `distill`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::distill::DistillRequest;
use crate::check::clients::Client;
use crate::clarify::Options;
use crate::config::{self, ModelSettings};
use crate::document::Document;
use crate::harness::{Harness, Loader, Rigor};
use crate::host::Host;
use crate::model::Models;
use crate::report::{AuthorQuestion, Prices, ReportVerdict, RunBudget, SavedReport};
use crate::{Error, Result, proposal, store};

super::commands! {
    "clarify" => clarify(ClarifyRequest) -> SavedReport,
    "clarify-questions" => questions(ClarifyRequest) -> ClarifyQuestions,
    "distill-then-clarify" => after_distill(DistillRequest) -> DistilledAndClarified,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ClarifyRequest {
    pub file: String,
    pub cases: Option<String>,
    pub model: ModelSettings,
    pub rigor: Rigor,
    /// What the vague words on each line mean.
    pub answers: BTreeMap<usize, String>,
    pub client: Option<Client>,
    pub prices: Option<Prices>,
}

pub async fn clarify(host: &Host, mut request: ClarifyRequest) -> Result<SavedReport> {
    let document = store::read_document(&*host.files, &request.file)?;
    let options = Options { answers: std::mem::take(&mut request.answers), ..Options::default() };
    propose(host, &request, &document, options).await
}

/// `document` need not be what is on disk. The proposal then applies once the file has become it.
async fn propose(
    host: &Host,
    request: &ClarifyRequest,
    document: &Document,
    options: Options,
) -> Result<SavedReport> {
    let set = super::cases::confirmed(host, &request.file, request.cases.as_deref(), document)?;
    let models = Models::open(host, &request.model)?;
    let harness = Harness::new(host, &models, &set, &request.file, request.rigor);
    let loader = Loader { files: &*host.files, path: &request.file, client: request.client };
    let (mut report, gated) = crate::clarify::clarify(&harness, loader, document, options).await?;
    report.prices = request.prices;
    proposal::deliver(host, report, document, gated.as_ref())
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ClarifyQuestions {
    pub questions: Vec<AuthorQuestion>,
}

impl Outcome for ClarifyQuestions {
    fn text(&self) -> String {
        self.questions.iter().map(AuthorQuestion::to_string).collect::<Vec<_>>().join("\n")
    }
}

/// Lets a person answer before the run, so that no trial is paid for twice.
pub async fn questions(host: &Host, request: ClarifyRequest) -> Result<ClarifyQuestions> {
    let document = store::read_document(&*host.files, &request.file)?;
    let models = Models::open(host, &request.model)?;
    let loader = Loader { files: &*host.files, path: &request.file, client: request.client };
    Ok(ClarifyQuestions { questions: crate::clarify::questions(&models, loader, &document).await? })
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct DistilledAndClarified {
    pub distill: SavedReport,
    /// Of the distilled text, or of the original if no smaller one passed.
    pub clarify: Option<SavedReport>,
    /// Why there is no `clarify`. The first result stands all the same.
    pub error: Option<Error>,
}

impl Outcome for DistilledAndClarified {
    fn text(&self) -> String {
        let first = self.distill.text();
        let Some(second) = &self.clarify else {
            let why = self.error.as_ref().map_or("", |error| &error.message);
            return format!("{first}\n\nclarify did not finish: {why}");
        };
        let order = match (self.distill.report.verdict, &self.distill.proposal_id, &second.proposal_id) {
            (ReportVerdict::Pass, Some(first), Some(second)) => {
                format!("\n\n{second} rewrites the distilled text, so apply {first} before it.")
            }
            _ => String::new(),
        };
        format!("{first}\n\nThen clarify:\n{}{order}", second.text())
    }

    fn exit_code(&self) -> u8 {
        let second = self.clarify.as_ref().map_or(0, SavedReport::exit_code);
        self.error.as_ref().map_or(self.distill.exit_code().max(second), Error::exit_code)
    }
}

pub async fn after_distill(host: &Host, request: DistillRequest) -> Result<DistilledAndClarified> {
    if request.agent.is_some() {
        let message = "clarify rates what a model reports about its own reading, which --agent does not give. Drop one of the two flags.";
        return Err(Error::usage("agent-with-clarify", message));
    }
    let mut next = ClarifyRequest {
        file: request.file.clone(),
        cases: request.cases.clone(),
        model: request.model.clone(),
        rigor: request.rigor,
        answers: BTreeMap::new(),
        client: request.client,
        prices: request.prices,
    };
    let mut document = store::read_document(&*host.files, &request.file)?;
    let distill = super::distill::distill(host, request).await?;
    let mut options = Options::default();
    if let Some(distilled) = distill.report.delivered() {
        document = document.with_text(distilled.text.clone())?;
        options.on_demand = distilled.on_demand.clone();
    }
    let second = match what_is_left(host, &mut next.model, &distill.report.budget) {
        Ok(()) => propose(host, &next, &document, options).await,
        Err(error) => Err(error),
    };
    let (clarify, error) = second.map_or_else(|error| (None, Some(error)), |saved| (Some(saved), None));
    Ok(DistilledAndClarified { distill, clarify, error })
}

/// Spending caps are for the two steps together.
fn what_is_left(host: &Host, model: &mut ModelSettings, used: &RunBudget) -> Result<()> {
    let caps = config::resolve(&*host.files, model)?;
    let calls = used.calls - used.replayed;
    let tokens = if calls == 0 { 0 } else { used.input_tokens + used.output_tokens };
    model.spend_calls = caps.spend_calls.map(|cap| cap.saturating_sub(calls));
    model.spend_tokens = caps.spend_tokens.map(|cap| cap.saturating_sub(tokens));
    if model.spend_calls == Some(0) || model.spend_tokens == Some(0) {
        let message = "distill used all of the spending cap. Run again to continue from its finished calls.";
        return Err(Error::new(crate::ErrorKind::SpendCap, "spend-cap", message));
    }
    Ok(())
}
