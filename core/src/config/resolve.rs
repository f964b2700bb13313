//! Merges the layers of settings into one checked value.

use std::collections::BTreeMap;

use super::keys::{self, variable};
use super::{Api, Key, ModelSettings, Role, Url, file};
use crate::host::Files;
use crate::{Error, Result};

const DEFAULT_CONCURRENCY: usize = 8;
const MAX_CONCURRENCY: usize = 1024;
const DEFAULT_RETRIES: u32 = 5;
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    pub api: Api,
    pub key: Option<Key>,
}

#[derive(Clone)]
pub enum Provider {
    Http(Endpoint),
    Command(String),
    Callback,
}

#[derive(Clone)]
pub struct Resolved {
    pub provider: Provider,
    /// An endpoint has a model for every role. A command or a function needs none.
    pub models: BTreeMap<Role, String>,
    pub concurrency: usize,
    pub timeout_ms: Option<u32>,
    pub retries: u32,
    pub spend_calls: Option<usize>,
    pub spend_tokens: Option<usize>,
    pub fresh: bool,
}

pub fn resolve(files: &dyn Files, flags: &ModelSettings) -> Result<Resolved> {
    let environment = from_environment(&flags.env)?;
    let project = file::project_settings(files)?;
    let user = flags.user_config.as_ref().map(|path| file::user_settings(files, path));
    let user = user.transpose()?.unwrap_or_default();
    let layers = [flags, &environment, &project, &user];

    let provider = provider(&layers)?;
    let model =
        |role| layers.iter().find_map(|layer| given(layer.roles.get(&role)).or(given(layer.model.as_ref())));
    let models: BTreeMap<_, _> =
        Role::ALL.into_iter().filter_map(|role| Some((role, model(role)?.to_owned()))).collect();
    if matches!(provider, Provider::Http(_)) && models.len() < Role::ALL.len() {
        let message = "The endpoint needs a model's name. Give one with --model or LOADBEARING_MODEL.";
        return Err(Error::usage("no-model-name", message));
    }

    let concurrency = layers.iter().find_map(|layer| layer.concurrency).unwrap_or(DEFAULT_CONCURRENCY);
    if !(1..=MAX_CONCURRENCY).contains(&concurrency) {
        return Err(bad_setting("concurrency", &format!("a number from 1 to {MAX_CONCURRENCY}")));
    }
    let timeout = layers.iter().find_map(|layer| layer.timeout);
    if timeout.is_some_and(|seconds| !(seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS)) {
        return Err(bad_setting("timeout", "a number of seconds above 0 and up to 86400"));
    }
    // A cloned project may lower the user's own cap, but never raise it.
    let cap = |of: fn(&ModelSettings) -> Option<usize>| {
        of(flags).or(of(&environment)).or(of(&project).into_iter().chain(of(&user)).min())
    };
    Ok(Resolved {
        provider,
        models,
        concurrency,
        timeout_ms: timeout.map(|seconds| (seconds * 1000.0).ceil() as u32),
        retries: layers.iter().find_map(|layer| layer.retries).unwrap_or(DEFAULT_RETRIES),
        spend_calls: cap(|layer| layer.spend_calls),
        spend_tokens: cap(|layer| layer.spend_tokens),
        fresh: flags.fresh,
    })
}

fn given(text: Option<&String>) -> Option<&str> {
    text.map(|text| text.trim()).filter(|text| !text.is_empty())
}

/// The highest layer that names a provider decides. Lower layers describe some other provider, so
/// their format and key do not apply.
fn provider(layers: &[&ModelSettings; 4]) -> Result<Provider> {
    for (index, layer) in layers.iter().enumerate() {
        match (layer.callback, given(layer.command.as_ref()), given(layer.base_url.as_ref())) {
            (false, None, None) => {}
            (true, None, None) => return Ok(Provider::Callback),
            (false, Some(command), None) => return Ok(Provider::Command(command.to_owned())),
            (false, None, Some(url)) => return endpoint(url, &layers[..=index]),
            _ => {
                let message =
                    "More than one of a base URL, a command and a model function is named. Keep one.";
                return Err(Error::usage("two-providers", message));
            }
        }
    }
    let name = match layers.iter().find_map(|layer| layer.api) {
        Some(Api::Anthropic) => "ANTHROPIC_BASE_URL",
        _ => "OPENAI_BASE_URL",
    };
    let message = "No model is set, and there is no default: nothing is sent anywhere until you name one. \
                   Give an endpoint (--base-url URL --model NAME, with its key in LOADBEARING_API_KEY) or a \
                   program (--command). `loadbearing demo` needs neither.";
    let url = variable(&layers[0].env, name).ok_or_else(|| Error::usage("no-model", message))?;
    endpoint(url, &[layers[0], layers[1], &ModelSettings { api: layers[3].api, ..Default::default() }])
}

fn endpoint(url: &str, layers: &[&ModelSettings]) -> Result<Provider> {
    let url = Url::parse(url)?;
    let api = layers.iter().find_map(|layer| layer.api).unwrap_or(url.likely_api());
    let stated =
        |layer: &ModelSettings, source| given(layer.api_key.as_ref()).map(|key| Key::new(key, source));
    let key = stated(layers[0], "the settings")
        .or_else(|| keys::from_environment(&layers[0].env, &url).transpose())
        .or_else(|| layers[1..].iter().find_map(|layer| stated(layer, "your config file")))
        .transpose()?;
    Ok(Provider::Http(Endpoint { url: url.for_api(api), api, key }))
}

fn from_environment(env: &BTreeMap<String, String>) -> Result<ModelSettings> {
    let text = |name: &str| variable(env, &format!("LOADBEARING_{name}")).map(str::to_owned);
    let wrong = |name: &str, wanted| bad_setting(&format!("LOADBEARING_{name}"), wanted);
    let count = |name: &str| {
        text(name).map(|value| value.parse::<u32>().map_err(|_| wrong(name, "a whole number"))).transpose()
    };
    let size = |name: &str| Ok::<_, Error>(count(name)?.map(|count| count as usize));
    let role_model =
        |role: Role| Some((role, text(&format!("{}_MODEL", role.as_str().to_ascii_uppercase()))?));
    let seconds =
        |value: String| serde_json::from_str(&value).map_err(|_| wrong("TIMEOUT", "a number of seconds"));
    Ok(ModelSettings {
        base_url: text("BASE_URL"),
        api: match text("API").as_deref() {
            None => None,
            Some("openai") => Some(Api::OpenAi),
            Some("anthropic") => Some(Api::Anthropic),
            Some(_) => return Err(wrong("API", "openai or anthropic")),
        },
        model: text("MODEL"),
        roles: Role::ALL.into_iter().filter_map(role_model).collect(),
        command: text("COMMAND"),
        concurrency: size("CONCURRENCY")?,
        timeout: text("TIMEOUT").map(seconds).transpose()?,
        retries: count("RETRIES")?,
        spend_calls: size("SPEND_CALLS")?,
        spend_tokens: size("SPEND_TOKENS")?,
        ..Default::default()
    })
}

fn bad_setting(name: &str, wanted: &str) -> Error {
    Error::usage("bad-setting", format!("The value of {name} cannot be used. Set it to {wanted}."))
}
