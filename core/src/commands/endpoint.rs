//! Choosing an endpoint, and finding out whether it works before a run depends on it.

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::Result;
use crate::config::{Api, ModelSettings};
use crate::host::Host;
use crate::model::Models;

super::commands! {
    "test-endpoint" => test_endpoint(EndpointRequest) -> EndpointOutcome,
}

/// A well-known endpoint. None is chosen until the user chooses it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Preset {
    pub name: &'static str,
    pub base_url: &'static str,
    pub api: Api,
    pub needs_key: bool,
    /// What it takes to reach it from a page.
    pub hint: &'static str,
}

const fn hosted(name: &'static str, base_url: &'static str, api: Api) -> Preset {
    Preset {
        name,
        base_url,
        api,
        needs_key: true,
        hint: "Your key and your file go straight to this provider.",
    }
}

const fn local(name: &'static str, base_url: &'static str, hint: &'static str) -> Preset {
    Preset { name, base_url, api: Api::OpenAi, needs_key: false, hint }
}

pub const PRESETS: [Preset; 7] = [
    hosted("Anthropic", "https://api.anthropic.com", Api::Anthropic),
    hosted("OpenAI", "https://api.openai.com/v1", Api::OpenAi),
    hosted("OpenRouter", "https://openrouter.ai/api/v1", Api::OpenAi),
    hosted("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", Api::OpenAi),
    local(
        "Ollama",
        "http://localhost:11434/v1",
        "Set OLLAMA_CONTEXT_LENGTH to 32768 or more. Unless this page is on localhost, add its origin to OLLAMA_ORIGINS.",
    ),
    local("LM Studio", "http://localhost:1234/v1", "Start it with `lms server start --cors`."),
    local("llama.cpp", "http://localhost:9931/v1", "Older builds listen on port 8080."),
];

const TEST_TIMEOUT_SECONDS: f64 = 60.0;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct EndpointRequest {
    pub model: ModelSettings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct EndpointOutcome {
    /// The model version that answered.
    pub model: String,
    pub milliseconds: u32,
}

impl Outcome for EndpointOutcome {
    fn text(&self) -> String {
        format!("Connected. {} answered in {} ms.", self.model, self.milliseconds)
    }
}

/// Makes one small call, with no retries. The error explains a failure of CORS, key or address.
pub async fn test_endpoint(host: &Host, request: EndpointRequest) -> Result<EndpointOutcome> {
    let timeout = request.model.timeout.or(Some(TEST_TIMEOUT_SECONDS));
    let models = Models::open(host, &ModelSettings { retries: Some(0), timeout, ..request.model })?;
    let start = host.clock.now_ms();
    let model = models.probe().await?;
    Ok(EndpointOutcome {
        model,
        milliseconds: u32::try_from(host.clock.now_ms() - start).unwrap_or_default(),
    })
}
