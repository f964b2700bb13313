//! `corpus`, `compose`, `commit` and `retain`.

mod corpus;
mod retain;
mod status;
#[cfg(test)]
mod tests;
mod text;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::compose::behavior::{self, RenditionTest};
use crate::compose::budget::ByteEvidence;
use crate::compose::commit::{CommitOutcome, CommitRequest};
use crate::compose::marking::{self, Marking, Worksheet};
use crate::compose::retention::{RetentionMap, Ruling};
use crate::compose::settings::{Setpoint, Settings};
use crate::compose::target::Target;
use crate::compose::{draft, extract, stage, trim};
use crate::document::Document;
use crate::harness::Rigor;
use crate::host::Host;
use crate::model::{ModelSettings, Models};
use crate::store::{self, Transaction};
use crate::{Error, Result};
use corpus::{
    CorpusAddRequest, CorpusListing, CorpusOutcome, CorpusRequest, CorpusRetireRequest, CorpusTierRequest,
    add, import, list, retire, tier,
};
use retain::{
    RetainMapRequest, RetainMarkRequest, RetainOutcome, RetainRequest, retain, retain_map, retain_mark,
};
use status::{ComposeStatus, ComposeStatusRequest, status};

super::commands! {
    "corpus-import" => import(CorpusRequest) -> CorpusOutcome,
    "corpus-add" => add(CorpusAddRequest) -> CorpusOutcome,
    "corpus-tier" => tier(CorpusTierRequest) -> CorpusOutcome,
    "corpus-retire" => retire(CorpusRetireRequest) -> CorpusOutcome,
    "corpus-list" => list(CorpusRequest) -> CorpusListing,
    "compose" => compose(ComposeRequest) -> ComposeOutcome,
    "compose-map" => map(ComposeMapRequest) -> RetentionMap,
    "compose-mark" => mark(ComposeMarkRequest) -> Worksheet,
    "compose-test" => test(ComposeTestRequest) -> RenditionTest,
    "compose-status" => status(ComposeStatusRequest) -> ComposeStatus,
    "commit" => commit(CommitRequest) -> CommitOutcome,
    "retain" => retain(RetainRequest) -> RetainOutcome,
    "retain-map" => retain_map(RetainMapRequest) -> RetentionMap,
    "retain-mark" => retain_mark(RetainMarkRequest) -> Worksheet,
}

/// With no `candidate`, `text`, `draft` or `trim`, the candidate is the full rendering.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ComposeRequest {
    pub surface: String,
    pub consumer: String,
    /// The path of a file.
    pub candidate: Option<String>,
    pub text: Option<String>,
    pub draft: bool,
    pub trim: bool,
    /// Saved in the project's config if the candidate is staged, as are the next two.
    pub setpoint: Option<Setpoint>,
    pub output: Option<String>,
    pub max_bytes: Option<usize>,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ComposeOutcome {
    pub surface: String,
    pub consumer: String,
    /// Where it is staged.
    pub candidate: String,
    pub invariant_bytes: usize,
    pub compressible_bytes_before: usize,
    pub compressible_bytes_after: usize,
    pub total_bytes: usize,
    pub budget: usize,
    pub setpoint: Setpoint,
    /// How many old blocks a commit needs accounted for.
    pub delta_blocks: usize,
}

#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ComposeMapRequest {
    pub surface: String,
    pub consumer: String,
    /// Has models fill the map in, and saves it for the commit.
    pub extract: bool,
    /// Lets that replace a saved map of the same texts.
    pub restart: bool,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ComposeMarkRequest {
    pub surface: String,
    pub consumer: String,
    pub marking: Marking,
}

#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ComposeTestRequest {
    pub surface: String,
    pub consumer: String,
    pub cases: Option<String>,
    pub rigor: Rigor,
    pub model: ModelSettings,
}

pub async fn compose(host: &Host, request: ComposeRequest) -> Result<ComposeOutcome> {
    let files = &*host.files;
    let given =
        Settings { setpoint: request.setpoint, output: request.output.clone(), max_bytes: request.max_bytes };
    let open = || Target::with_settings(files, &request.surface, &request.consumer, given.clone());
    let candidate = candidate(host, &open()?, &request).await?;

    // The corpus or the config may have changed while a model wrote.
    let transaction = Transaction::begin(files)?;
    let target = open()?;
    let rewrite = target.against(files, candidate)?;
    let bytes = stage::stage(host, transaction, &target, &rewrite)
        .map_err(|error| with_next_step(error, &request))?;
    let ByteEvidence {
        invariant_bytes,
        compressible_bytes_before,
        compressible_bytes_after,
        total_bytes,
        budget,
        setpoint,
    } = bytes;
    Ok(ComposeOutcome {
        candidate: target.candidate_path(),
        surface: target.surface,
        consumer: target.consumer,
        invariant_bytes,
        compressible_bytes_before,
        compressible_bytes_after,
        total_bytes,
        budget,
        setpoint,
        delta_blocks: rewrite.check(None, Ruling::default()).delta.len(),
    })
}

async fn candidate(host: &Host, target: &Target, request: &ComposeRequest) -> Result<Document> {
    match (&request.candidate, &request.text, request.draft, request.trim) {
        (None, None, false, false) => Ok(target.full.document.clone()),
        (Some(path), None, false, false) => store::read_document(&*host.files, path),
        (None, Some(text), false, false) => Document::parse(text),
        (None, None, true, false) => {
            draft::draft(&Models::open(host, &request.model)?, target, &target.old(&*host.files)?).await
        }
        (None, None, false, true) => Document::parse(&trim::trim(target)),
        _ => Err(Error::usage("two-candidates", "Give only one of --candidate, --draft and --trim.")),
    }
}

fn with_next_step(mut error: Error, request: &ComposeRequest) -> Error {
    if error.code == "over-budget" && request.candidate.is_none() && request.text.is_none() && !request.trim {
        error.message += "\nThat was the whole corpus. Add --trim to leave passages out, --draft to have a model \
            shorten it, or --candidate FILE for your own text.";
    }
    error
}

pub async fn map(host: &Host, request: ComposeMapRequest) -> Result<RetentionMap> {
    let files = &*host.files;
    let target = Target::open(files, &request.surface, &request.consumer)?;
    let rewrite = target.rewrite(files)?;
    if !request.extract {
        return Ok(rewrite.skeleton());
    }
    let saved = if request.restart {
        None
    } else {
        RetentionMap::read_if_present(files, &target.candidate_map_path())?
    };
    if saved.is_some_and(|saved| saved.is_for(&rewrite.old, &rewrite.new)) {
        return Err(Error::input(
            "map-exists",
            "This candidate has a saved map. Add --restart to replace it.",
        ));
    }
    let map = extract::extract(&Models::open(host, &request.model)?, &rewrite).await?;
    save_map(host, &target, &map)?;
    Ok(map)
}

pub async fn mark(host: &Host, request: ComposeMarkRequest) -> Result<Worksheet> {
    let files = &*host.files;
    let target = Target::open(files, &request.surface, &request.consumer)?;
    let saved = RetentionMap::read_if_present(files, &target.candidate_map_path())?;
    let mut worksheet = marking::mark(&target.rewrite(files)?, saved.as_ref(), &request.marking);
    if request.marking.save && !worksheet.blocks.is_empty() {
        if saved.as_ref() != Some(&worksheet.map) {
            save_map(host, &target, &worksheet.map)?;
        }
        worksheet.saved = Some(target.candidate_map_path());
    }
    Ok(worksheet)
}

fn save_map(host: &Host, target: &Target, map: &RetentionMap) -> Result<()> {
    let mut transaction = Transaction::begin(&*host.files)?;
    transaction.write(&target.candidate_map_path(), store::to_json(map));
    let facts = json!({ "extracted_by": map.extracted_by, "mapped_by": map.mapped_by });
    target.log(host, &mut transaction, "retention_map_saved", facts)?;
    transaction.commit()
}

pub async fn test(host: &Host, request: ComposeTestRequest) -> Result<RenditionTest> {
    let target = Target::open(&*host.files, &request.surface, &request.consumer)?;
    behavior::test(host, &target, request.cases.as_deref(), request.rigor, &request.model).await
}

pub async fn commit(host: &Host, request: CommitRequest) -> Result<CommitOutcome> {
    crate::compose::commit::commit(host, &request)
}
