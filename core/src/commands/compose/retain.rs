//! The retention gate on any two files or git revisions. It needs no project.

use serde::{Deserialize, Serialize};

use crate::compare::Source;
use crate::compose::extract;
use crate::compose::marking::{self, Marking, Worksheet};
use crate::compose::retention::{Retention, RetentionMap, Rewrite, Ruling};
use crate::document::Document;
use crate::host::Host;
use crate::model::{ModelSettings, Models};
use crate::{Error, Result, store};

/// `old` and `new` are paths, or `REV:path`.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct RetainRequest {
    pub old: String,
    pub new: String,
    pub retention_map: Option<String>,
    pub attestation_text: String,
    pub accept: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RetainOutcome {
    pub passed: bool,
    pub retention: Retention,
}

#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct RetainMapRequest {
    pub old: String,
    pub new: String,
    pub extract: bool,
    /// Where to save the map.
    pub retention_map: Option<String>,
    /// Lets it replace a map that is there.
    pub restart: bool,
    pub model: ModelSettings,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct RetainMarkRequest {
    pub old: String,
    pub new: String,
    /// The map to go on from, if it exists, and to save to.
    pub retention_map: Option<String>,
    pub marking: Marking,
}

pub async fn retain(host: &Host, request: RetainRequest) -> Result<RetainOutcome> {
    let rewrite = read(host, &request.old, &request.new)?;
    let map = request.retention_map.map(|path| RetentionMap::read(&*host.files, &path)).transpose()?;
    let retention = rewrite
        .check(map.as_ref(), Ruling { attestation: &request.attestation_text, accept: &request.accept });
    Ok(RetainOutcome { passed: retention.violations.is_empty(), retention })
}

pub async fn retain_map(host: &Host, request: RetainMapRequest) -> Result<RetentionMap> {
    let (files, rewrite) = (&*host.files, read(host, &request.old, &request.new)?);
    if let Some(path) = &request.retention_map
        && RetentionMap::read_if_present(files, path)?.is_some()
        && !request.restart
    {
        return Err(Error::input("map-exists", format!("{path} holds a map. Add --restart to replace it.")));
    }
    let map = match request.extract {
        true => extract::extract(&Models::open(host, &request.model)?, &rewrite).await?,
        false => rewrite.skeleton(),
    };
    if let Some(path) = &request.retention_map {
        store::write_json(files, path, &map)?;
    }
    Ok(map)
}

pub async fn retain_mark(host: &Host, request: RetainMarkRequest) -> Result<Worksheet> {
    let (files, rewrite) = (&*host.files, read(host, &request.old, &request.new)?);
    // Reading it first also keeps a file that is no map from being overwritten.
    let saved =
        request.retention_map.as_ref().map(|path| RetentionMap::read_if_present(files, path)).transpose()?;
    let mut worksheet = marking::mark(&rewrite, saved.flatten().as_ref(), &request.marking);
    if let Some(path) = request.retention_map.filter(|_| request.marking.save && !worksheet.blocks.is_empty())
    {
        store::write_json(files, &path, &worksheet.map)?;
        worksheet.saved = Some(path);
    }
    Ok(worksheet)
}

fn read(host: &Host, old: &str, new: &str) -> Result<Rewrite> {
    let side = |name: &str| -> Result<Document> {
        let source = Source::open(host, name)?;
        store::read_document(&*source.host.files, &source.path).map_err(|error| match &source.revision {
            Some(revision) => error.in_file(revision),
            None => error,
        })
    };
    Ok(Rewrite { old: side(old)?, new: side(new)?, target: None })
}
