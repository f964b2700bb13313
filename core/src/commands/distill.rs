//! The `distill` command.

use serde::Deserialize;

use crate::check::clients::Client;
use crate::config::ModelSettings;
use crate::distill::Options;
use crate::harness::{Agent, Harness, Loader, Rigor};
use crate::host::Host;
use crate::model::Models;
use crate::report::{Prices, SavedReport};
use crate::{Error, Result, proposal, store};

super::commands! {
    "distill" => distill(DistillRequest) -> SavedReport,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct DistillRequest {
    pub file: String,
    pub cases: Option<String>,
    pub model: ModelSettings,
    pub rigor: Rigor,
    /// 5 if absent. With 0 the run stops after the baseline and its forecast.
    pub rounds: Option<usize>,
    /// A percentage to cut.
    pub target: Option<u32>,
    pub extract: bool,
    /// Also offer edits to untested text.
    pub untested: bool,
    pub client: Option<Client>,
    pub agent: Option<Agent>,
    pub prices: Option<Prices>,
}

pub async fn distill(host: &Host, request: DistillRequest) -> Result<SavedReport> {
    if request.target.is_some_and(|target| !(1..100).contains(&target)) {
        return Err(Error::usage(
            "bad-target",
            "The target is the percentage to cut. Give one from 1 to 99, as in 33%.",
        ));
    }
    let options = Options {
        target: request.target,
        extract: request.extract,
        offer_untested: request.untested,
        ..Options::with_rounds(request.rounds)?
    };
    let document = store::read_document(&*host.files, &request.file)?;
    let set = super::cases::confirmed(host, &request.file, request.cases.as_deref(), &document)?;
    let models = Models::open(host, &request.model)?;
    let harness = Harness::new(host, &models, &set, &request.file, request.rigor).with_agent(request.agent);
    let loader = Loader { files: &*host.files, path: &request.file, client: request.client };
    let (mut report, gated) = crate::distill::distill(&harness, loader, &document, options).await?;
    report.prices = request.prices;
    report.notes.extend(crate::clarify::suggestion(&document));
    proposal::deliver(host, report, &document, gated.as_ref())
}
