//! Config files: model settings at the top, and one table for each workflow.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::ModelSettings;
use crate::host::Files;
use crate::{Error, Result};

pub const PROJECT_CONFIG: &str = ".loadbearing/config.toml";

/// What decides where text and keys go. A project's config arrives with a clone, so it has no say.
const USER_ONLY: [&str; 5] = ["base_url", "endpoint", "api", "command", "api_key"];
const ANYWHERE: [&str; 7] =
    ["model", "roles", "concurrency", "timeout", "retries", "spend_calls", "spend_tokens"];

type Table = Map<String, Value>;

/// The table `[name]` of the project's config, or the default if there is none.
pub fn section<T: DeserializeOwned + Default>(files: &dyn Files, name: &str) -> Result<T> {
    let Some(table) = project_table(files)?.remove(name) else { return Ok(T::default()) };
    typed(&table).map_err(|fault| invalid(PROJECT_CONFIG, &format!("in [{name}], {fault}")))
}

pub(super) fn project_settings(files: &dyn Files) -> Result<ModelSettings> {
    settings(PROJECT_CONFIG, project_table(files)?)
}

pub(super) fn user_settings(files: &dyn Files, path: &str) -> Result<ModelSettings> {
    settings(path, read_table(files, path)?)
}

fn project_table(files: &dyn Files) -> Result<Table> {
    let table = read_table(files, PROJECT_CONFIG)?;
    let Some(name) = user_only_key(&table) else { return Ok(table) };
    let message = format!(
        "{PROJECT_CONFIG} sets `{name}`. A project's config comes with the repository, so it cannot name \
         an endpoint, a command or a key. Remove the line, and give the value as a flag, in the \
         environment or in your own config file."
    );
    Err(Error::input("project-config-names-endpoint", message))
}

fn user_only_key(table: &Table) -> Option<&str> {
    table.iter().find_map(|(name, value)| match USER_ONLY.contains(&name.replace('-', "_").as_str()) {
        true => Some(name.as_str()),
        false => user_only_key(value.as_object()?),
    })
}

fn read_table(files: &dyn Files, path: &str) -> Result<Table> {
    let Some(bytes) = files.read(path)? else { return Ok(Table::new()) };
    let text = std::str::from_utf8(&bytes).map_err(|_| invalid(path, "it is not UTF-8"))?;
    // The parser's own rendering quotes the line, which may hold a key.
    let mut table: Table = toml::from_str(text).map_err(|fault| {
        let before = fault.span().and_then(|span| bytes.get(..span.start)).unwrap_or_default();
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        invalid(path, &format!("line {line}: {}", fault.message()))
    })?;
    match table.remove("version") {
        Some(version) if version != 1 => {
            let message =
                format!("{path} has version {version}, and this release reads 1. Upgrade loadbearing.");
            Err(Error::input("newer-format", message))
        }
        _ => Ok(table),
    }
}

fn settings(path: &str, mut table: Table) -> Result<ModelSettings> {
    let known = |name: &str| ANYWHERE.contains(&name) || (USER_ONLY.contains(&name) && name != "endpoint");
    table.retain(|name, value| known(name) || !value.is_object());
    if let Some(name) = table.keys().find(|name| !known(name)) {
        return Err(invalid(path, &format!("there is no setting `{name}`")));
    }
    typed(&Value::Object(table)).map_err(|fault| invalid(path, &fault))
}

/// Goes through JSON text, whose reader the page carries anyway.
fn typed<T: DeserializeOwned>(value: &Value) -> std::result::Result<T, String> {
    serde_json::from_str(&value.to_string()).map_err(|fault| {
        let fault = fault.to_string();
        fault.rsplit_once(" at line ").map_or(fault.as_str(), |(cause, _)| cause).to_owned()
    })
}

fn invalid(path: &str, fault: &str) -> Error {
    Error::input("bad-config", format!("{path} is not valid: {}. Correct it and run again.", fault.trim()))
}
