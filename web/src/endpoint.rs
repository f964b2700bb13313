//! The model settings. They belong to the browser and never to the project, so no import, export or
//! link carries them.

use leptos::prelude::*;
use loadbearing_core::config::Role;
use serde_json::{Map, Value, json};

use crate::bridge;

const SETTINGS: &str = "endpoint";
const VERSION: u32 = 1;

type Text = RwSignal<String>;

/// Each field holds what the person typed. Core checks it when a command uses it.
#[derive(Clone, Copy)]
pub struct Endpoint {
    pub base_url: Text,
    pub api: Text,
    pub model: Text,
    pub key: Text,
    pub keep_key: RwSignal<bool>,
    pub roles: [(Role, Text); Role::ALL.len()],
    pub concurrency: Text,
    pub timeout: Text,
    pub spend_calls: Text,
    pub spend_tokens: Text,
    pub input_price: Text,
    pub output_price: Text,
}

impl Endpoint {
    pub fn restore() -> Self {
        let text = Text::default;
        let endpoint = Self {
            base_url: text(),
            api: RwSignal::new("openai".to_owned()),
            model: text(),
            key: text(),
            keep_key: RwSignal::new(false),
            roles: Role::ALL.map(|role| (role, text())),
            concurrency: text(),
            timeout: text(),
            spend_calls: text(),
            spend_tokens: text(),
            input_price: text(),
            output_price: text(),
        };
        let stored =
            bridge::read_preference(SETTINGS).and_then(|json| serde_json::from_str::<Value>(&json).ok());
        if let Some(stored) = stored.filter(|stored| stored["version"] == VERSION) {
            for (name, field) in endpoint.fields() {
                if let Some(value) = stored[name].as_str() {
                    field.set(value.to_owned());
                }
            }
            endpoint.keep_key.set(stored["key"].is_string());
        }
        Effect::watch(
            move || endpoint.stored(),
            |json, _, _| bridge::write_preference(SETTINGS, Some(json)),
            false,
        );
        endpoint
    }

    fn fields(self) -> impl Iterator<Item = (&'static str, Text)> {
        let named = [
            ("base_url", self.base_url),
            ("api", self.api),
            ("model", self.model),
            ("key", self.key),
            ("input_price", self.input_price),
            ("output_price", self.output_price),
        ];
        named.into_iter().chain(self.limits()).chain(self.roles.map(|(role, model)| (role.as_str(), model)))
    }

    fn limits(self) -> [(&'static str, Text); 4] {
        [
            ("concurrency", self.concurrency),
            ("timeout", self.timeout),
            ("spend_calls", self.spend_calls),
            ("spend_tokens", self.spend_tokens),
        ]
    }

    fn stored(self) -> String {
        let mut stored = json!({ "version": VERSION });
        for (name, field) in self.fields().filter(|(name, _)| *name != "key" || self.keep_key.get()) {
            stored[name] = field.get().into();
        }
        stored.to_string()
    }

    pub fn is_set(self) -> bool {
        !self.base_url.read().trim().is_empty() && !self.model.read().trim().is_empty()
    }

    /// The `model` field of a request. It tracks nothing.
    pub fn settings(self) -> Value {
        let roles: Map<_, _> = self
            .roles
            .iter()
            .map(|(role, model)| (role.as_str().into(), model.get_untracked().into()))
            .collect();
        let mut settings = json!({
            "base_url": self.base_url.get_untracked(),
            "api": self.api.get_untracked(),
            "model": self.model.get_untracked(),
            "api_key": self.key.get_untracked(),
            "roles": roles,
        });
        for (name, field) in self.limits() {
            settings[name] = number(&field.get_untracked());
        }
        settings
    }

    /// The `prices` field of a request. It tracks nothing.
    pub fn prices(self) -> Value {
        match [self.input_price, self.output_price].map(|price| number(&price.get_untracked())) {
            [Value::Null, _] | [_, Value::Null] => Value::Null,
            [input, output] => json!({ "input": input, "output": output }),
        }
    }
}

/// What was typed, as a request's number. Blank is null. Anything else that is no number stays
/// text, so that core refuses it instead of running without a limit.
pub fn number(typed: &str) -> Value {
    match typed.trim() {
        "" => Value::Null,
        typed => serde_json::from_str(typed).unwrap_or_else(|_| typed.into()),
    }
}
