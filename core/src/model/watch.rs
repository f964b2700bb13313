//! Signs that replies are not what they seem.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use crate::host::Host;

/// Below this, a chat template's own tokens blur the ratio.
const LEAST_CHARACTERS: usize = 6000;

#[derive(Default)]
pub(super) struct Watch {
    /// For each model asked for, the first version seen.
    versions: RefCell<BTreeMap<String, String>>,
    /// Characters and tokens of the last long prompt.
    last_long: Cell<(usize, usize)>,
    warned: RefCell<BTreeSet<&'static str>>,
}

impl Watch {
    pub fn warn_once(&self, host: &Host, topic: &'static str, message: String) {
        if self.warned.borrow_mut().insert(topic) {
            host.warn(message);
        }
    }

    pub fn version(&self, host: &Host, name: &str, version: &str) {
        let first = self.versions.borrow_mut().entry(name.to_owned()).or_insert(version.to_owned()).clone();
        if first != version {
            let message = format!(
                "Replies for {name} come from two model versions, {first} and {version}, so a difference may be \
                 the model's and not the file's. Run with --fresh to take a new baseline."
            );
            self.warn_once(host, "version", message);
        }
    }

    /// Some servers drop the start of a prompt that does not fit, and answer as if nothing happened.
    pub fn prompt_size(&self, host: &Host, characters: usize, tokens: usize) {
        if characters < LEAST_CHARACTERS {
            return;
        }
        let (last_characters, last_tokens) = self.last_long.replace((characters, tokens));
        let flat = tokens == last_tokens && characters.abs_diff(last_characters) > characters / 5;
        if tokens < characters / 6 || flat {
            let message = format!(
                "The endpoint counted only {tokens} tokens in a prompt of {characters} characters, so it may be \
                 truncating prompts silently. Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), then \
                 run with --fresh."
            );
            self.warn_once(host, "truncation", message);
        }
    }
}
