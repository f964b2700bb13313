//! `map`.

use serde::{Deserialize, Serialize};

use crate::check::clients::Client;
use crate::config::ModelSettings;
use crate::harness::{Agent, Harness, Loader, Rigor};
use crate::host::Host;
use crate::model::Models;
use crate::report::{Prices, SavedReport};
use crate::{Result, store};

super::commands! {
    "map" => map(MapRequest) -> SavedReport,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct MapRequest {
    pub file: String,
    /// A file of cases, in place of the document's own.
    pub cases: Option<String>,
    pub rigor: Rigor,
    pub client: Option<Client>,
    pub agent: Option<Agent>,
    pub prices: Option<Prices>,
    pub model: ModelSettings,
}

/// The labels are in `report.map`.
pub async fn map(host: &Host, request: MapRequest) -> Result<SavedReport> {
    let (files, path) = (&*host.files, request.file.as_str());
    let document = store::read_document(files, path)?;
    let set = super::cases::confirmed(host, path, request.cases.as_deref(), &document)?;
    let models = Models::open(host, &request.model)?;
    let harness = Harness::new(host, &models, &set, path, request.rigor).with_agent(request.agent);
    let mut report =
        crate::map::map(harness, Loader { files, path, client: request.client }, &document).await?;
    report.prices = request.prices;
    report.save(host)
}
