//! Which key may go to which endpoint.

use std::collections::BTreeMap;

use super::Url;
use crate::{Error, Result};

/// Has no `Debug`, `Display` or `Serialize`, so that it cannot be logged or stored by accident.
#[derive(Clone)]
pub struct Key {
    pub secret: String,
    /// Where it came from, for messages.
    pub source: &'static str,
}

impl Key {
    pub(super) fn new(secret: &str, source: &'static str) -> Result<Self> {
        let secret = secret.trim();
        if !secret.chars().all(|c| c.is_ascii_graphic()) {
            let message =
                format!("The key from {source} holds a space or a character that no key has. Copy it again.");
            return Err(Error::usage("bad-key", message));
        }
        Ok(Self { secret: secret.to_owned(), source })
    }

    /// Whether an Anthropic endpoint expects it as a bearer token.
    pub fn is_token(&self) -> bool {
        self.source == "ANTHROPIC_AUTH_TOKEN"
    }
}

/// A provider's key variable, its origin, and the variable by which a user moves that origin.
const PROVIDERS: [(&str, &str, &str); 6] = [
    ("OPENAI_API_KEY", "https://api.openai.com", "OPENAI_BASE_URL"),
    ("ANTHROPIC_API_KEY", "https://api.anthropic.com", "ANTHROPIC_BASE_URL"),
    ("ANTHROPIC_AUTH_TOKEN", "https://api.anthropic.com", "ANTHROPIC_BASE_URL"),
    ("OPENROUTER_API_KEY", "https://openrouter.ai", ""),
    ("GEMINI_API_KEY", "https://generativelanguage.googleapis.com", ""),
    ("AZURE_OPENAI_API_KEY", "", "AZURE_OPENAI_ENDPOINT"),
];

/// A variable's value. An empty one counts as unset.
pub(super) fn variable<'a>(env: &'a BTreeMap<String, String>, name: &str) -> Option<&'a str> {
    env.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}

/// The key that the environment holds for this endpoint.
pub(super) fn from_environment(env: &BTreeMap<String, String>, url: &Url) -> Result<Option<Key>> {
    let origin = url.origin();
    let own = PROVIDERS.iter().filter(|(name, home, moved)| {
        let moved = variable(env, moved).and_then(|text| Url::parse(text).ok());
        *home == origin
            || moved.is_some_and(|moved| moved.origin() == origin)
            || (name.starts_with("AZURE") && url.is_azure() && url.is_secure())
    });
    let mut names = std::iter::once("LOADBEARING_API_KEY").chain(own.map(|(name, ..)| *name));
    names.find_map(|name| Some(Key::new(variable(env, name)?, name))).transpose()
}
