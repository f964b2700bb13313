//! `[compose."AGENTS.md".claude]` in the project's config.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::{self, PROJECT_CONFIG};
use crate::host::{Files, MemoryFiles};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Setpoint {
    Lite,
    Medium,
    Heavy,
}

impl Setpoint {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lite => "lite",
            Self::Medium => "medium",
            Self::Heavy => "heavy",
        }
    }

    /// The share of the compressible bytes that may stay.
    pub fn tenths(self) -> usize {
        match self {
            Self::Lite => 4,
            Self::Medium => 7,
            Self::Heavy => 10,
        }
    }
}

/// What the config or the flags say of one consumer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub setpoint: Option<Setpoint>,
    pub output: Option<String>,
    pub max_bytes: Option<usize>,
}

impl Settings {
    pub fn or(self, fallback: Self) -> Self {
        Self {
            setpoint: self.setpoint.or(fallback.setpoint),
            output: self.output.or(fallback.output),
            max_bytes: self.max_bytes.or(fallback.max_bytes),
        }
    }

    fn lines(&self) -> Vec<(&'static str, String)> {
        let values = [
            ("setpoint", self.setpoint.map(|setpoint| quoted(setpoint.name()))),
            ("output", self.output.as_deref().map(quoted)),
            ("max_bytes", self.max_bytes.map(|bytes| bytes.to_string())),
        ];
        values.into_iter().filter_map(|(key, value)| Some((key, format!("{key} = {}", value?)))).collect()
    }
}

/// By consumer.
pub fn declared(files: &dyn Files, surface: &str) -> Result<BTreeMap<String, Settings>> {
    let mut surfaces: BTreeMap<String, BTreeMap<String, Settings>> = config::section(files, "compose")?;
    Ok(surfaces.remove(surface).unwrap_or_default())
}

/// The config's text with these settings in it. Other lines and comments stay.
pub fn declare(files: &dyn Files, surface: &str, consumer: &str, settings: &Settings) -> Result<String> {
    let before = String::from_utf8_lossy(&files.read(PROJECT_CONFIG)?.unwrap_or_default()).into_owned();
    let (header, wanted) = (format!("[compose.{}.{consumer}]", quoted(surface)), settings.lines());
    let mut lines: Vec<&str> = before.lines().collect();
    let start = lines.iter().position(|line| line.trim_start().starts_with(&header)).unwrap_or_else(|| {
        lines.extend([if lines.is_empty() { "version = 1" } else { "" }]);
        lines.extend(before.is_empty().then_some(""));
        lines.push(&header);
        lines.len() - 1
    }) + 1;
    for (key, line) in wanted.iter().rev() {
        let mut table = lines[start..].iter().take_while(|line| !line.trim_start().starts_with('['));
        match table.position(|line| line.split('=').next().is_some_and(|name| name.trim() == *key)) {
            Some(at) if lines[start + at].starts_with(&format!("{line} ")) => {}
            Some(at) => lines[start + at] = line,
            None => lines.insert(start, line),
        }
    }
    let ending = if before.contains("\r\n") { "\r\n" } else { "\n" };
    let after = lines.join(ending) + ending;

    // TOML has other ways to write a table, so the edit counts only if it reads back.
    let scratch = MemoryFiles::default();
    scratch.write(PROJECT_CONFIG, after.as_bytes())?;
    if declared(&scratch, surface).is_ok_and(|all| all.get(consumer) == Some(settings)) {
        return Ok(after);
    }
    let values = wanted.into_iter().map(|(_, line)| line).collect::<Vec<_>>().join(", ");
    let message = format!(
        "{PROJECT_CONFIG} could not be updated. Set {values} under {header} there yourself, or use another consumer name."
    );
    Err(Error::input("config-not-updated", message))
}

/// A JSON string is a TOML string.
fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string is JSON")
}
