//! Settings, and where they come from: flags, then the environment, then the project's
//! `.loadbearing/config.toml`, then the user's own config file.

mod file;
mod keys;
mod resolve;
#[cfg(test)]
mod tests;
mod url;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use file::{PROJECT_CONFIG, section};
pub use keys::Key;
pub use resolve::{Endpoint, Provider, Resolved, resolve};
pub use url::Url;

/// The job that a call does. Each role can have its own model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ModelRole"))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Deriver,
    Runner,
    Extractor,
    Judge,
    Writer,
    Analyst,
}

impl Role {
    pub const ALL: [Self; 6] =
        [Self::Deriver, Self::Runner, Self::Extractor, Self::Judge, Self::Writer, Self::Analyst];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Deriver => "deriver",
            Self::Runner => "runner",
            Self::Extractor => "extractor",
            Self::Judge => "judge",
            Self::Writer => "writer",
            Self::Analyst => "analyst",
        }
    }
}

/// A wire format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ModelApi"))]
#[serde(rename_all = "lowercase")]
pub enum Api {
    OpenAi,
    Anthropic,
}

/// What the caller says about the model. Whatever is left out comes from `env` or a config file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub base_url: Option<String>,
    pub api: Option<Api>,
    pub model: Option<String>,
    /// Models that replace `model` for single roles.
    pub roles: BTreeMap<Role, String>,
    /// A shell command that reads a prompt on stdin and prints the reply.
    pub command: Option<String>,
    /// Use the function that the host supplies.
    pub callback: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key: Option<String>,
    pub concurrency: Option<usize>,
    /// Seconds for one call, not counting its time in the queue.
    pub timeout: Option<f64>,
    pub retries: Option<u32>,
    pub spend_calls: Option<usize>,
    pub spend_tokens: Option<usize>,
    /// Ask again even where the journal has a reply.
    pub fresh: bool,
    /// Environment variables. Nothing else in this crate sees the environment.
    pub env: BTreeMap<String, String>,
    /// The path of the user's own config file.
    pub user_config: Option<String>,
}

impl ModelSettings {
    pub fn callback() -> Self {
        Self { callback: true, ..Self::default() }
    }
}

/// Leaves out every field that can hold a key.
impl std::fmt::Debug for ModelSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModelSettings").field("model", &self.model).finish_non_exhaustive()
    }
}
