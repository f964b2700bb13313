//! Both wire formats, outbound. No temperature is sent, since reasoning models refuse one.

use serde_json::{Value, json};

use super::refusal::Refusal;
use crate::config::{Api, Endpoint};
use crate::host::HttpRequest;
use crate::model::call::Request;

const ANTHROPIC_VERSION: &str = "2023-06-01";
const LEAST_CEILING: u32 = 1024;

/// How the reply's shape is enforced. The prompt always describes it too.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Format {
    Schema,
    AnyObject,
    PromptOnly,
}

/// The optional parts of a request that one model accepts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    format: Format,
    cap_field: &'static str,
    cap_field_switched: bool,
    /// The highest cap on a reply that has not been refused.
    ceiling: u32,
    stream: bool,
    stream_usage: bool,
    cache_control: bool,
}

impl Dialect {
    pub fn first_guess(endpoint: &Endpoint) -> Self {
        let is_openai = endpoint.api == Api::OpenAi && endpoint.url.host() == "api.openai.com";
        Self {
            format: Format::Schema,
            cap_field: if is_openai { "max_completion_tokens" } else { "max_tokens" },
            cap_field_switched: false,
            ceiling: u32::MAX,
            stream: true,
            stream_usage: true,
            cache_control: true,
        }
    }

    /// One step down from whatever the refusal names. No step can be taken back, so this ends.
    pub fn adapted(self, api: Api, refusal: &Refusal, max_tokens: u32) -> Option<Self> {
        if !matches!(refusal.status, 400 | 422) {
            return None;
        }
        let names = |words: &[&str]| refusal.names(words);
        let (openai, cap) = (api == Api::OpenAi, max_tokens.min(self.ceiling));
        let unknown =
            names(&["unsupported", "not supported", "unrecognized", "unknown", "not permitted", "instead"]);
        let format = [
            "response_format",
            "json_schema",
            "json_object",
            "output_config",
            "structured output",
            "json mode",
        ];
        Some(if self.format != Format::PromptOnly && names(&format) {
            let next =
                if openai && self.format == Format::Schema { Format::AnyObject } else { Format::PromptOnly };
            Self { format: next, ..self }
        } else if openai && !self.cap_field_switched && names(&[self.cap_field]) && unknown {
            let other = if self.cap_field == "max_tokens" { "max_completion_tokens" } else { "max_tokens" };
            Self { cap_field: other, cap_field_switched: true, ..self }
        } else if cap > LEAST_CEILING && names(&[self.cap_field, "in the completion"]) {
            Self { ceiling: (cap / 2).max(LEAST_CEILING), ..self }
        } else if openai && self.stream_usage && names(&["stream_options", "include_usage"]) {
            Self { stream_usage: false, ..self }
        } else if self.stream && refusal.names_word(&["stream", "streaming"]) {
            Self { stream: false, ..self }
        } else if !openai && self.cache_control && names(&["cache_control"]) {
            Self { cache_control: false, ..self }
        } else {
            return None;
        })
    }
}

pub(super) fn encode(
    endpoint: &Endpoint,
    request: &Request,
    dialect: Dialect,
    in_browser: bool,
) -> HttpRequest {
    let mut body = match endpoint.api {
        Api::OpenAi => openai_body(request, dialect),
        Api::Anthropic => anthropic_body(request, dialect),
    };
    body["model"] = request.model.into();
    body[dialect.cap_field] = request.max_tokens.min(dialect.ceiling).into();
    body["stream"] = dialect.stream.into();
    HttpRequest {
        url: endpoint.url.with_query(),
        headers: headers(endpoint, in_browser),
        body: body.to_string(),
    }
}

fn openai_body(request: &Request, dialect: Dialect) -> Value {
    let prompt = request.prompt;
    let mut body = json!({ "messages": [message("system", &prompt.system), message("user", request.user)] });
    match dialect.format {
        Format::Schema => {
            let schema = json!({ "name": prompt.role.as_str(), "strict": true, "schema": prompt.schema });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
        }
        Format::AnyObject => body["response_format"]["type"] = "json_object".into(),
        Format::PromptOnly => {}
    }
    if dialect.stream && dialect.stream_usage {
        body["stream_options"]["include_usage"] = true.into();
    }
    body
}

fn anthropic_body(request: &Request, dialect: Dialect) -> Value {
    let mut system = json!({ "type": "text", "text": request.prompt.system });
    if dialect.cache_control {
        system["cache_control"]["type"] = "ephemeral".into();
    }
    let mut body = json!({ "system": [system], "messages": [message("user", request.user)] });
    if dialect.format == Format::Schema {
        body["output_config"]["format"] = json!({ "type": "json_schema", "schema": request.prompt.schema });
    }
    body
}

fn message(role: &str, content: &str) -> Value {
    json!({ "role": role, "content": content })
}

/// Only what is required: any other header can fail a CORS preflight.
fn headers(endpoint: &Endpoint, in_browser: bool) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    let mut add = |name: &str, value: &str| headers.push((name.to_owned(), value.to_owned()));
    add("content-type", "application/json");
    let anthropic = endpoint.api == Api::Anthropic;
    if anthropic {
        add("anthropic-version", ANTHROPIC_VERSION);
        if in_browser {
            add("anthropic-dangerous-direct-browser-access", "true");
        }
    }
    match &endpoint.key {
        Some(key) if anthropic && !key.is_token() => add("x-api-key", &key.secret),
        Some(key) if !anthropic && endpoint.url.is_azure() => add("api-key", &key.secret),
        Some(key) => add("authorization", &format!("Bearer {}", key.secret)),
        None => {}
    }
    headers
}
