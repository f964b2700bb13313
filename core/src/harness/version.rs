//! One side of an A/B run: a document, and the text that a model is given for it.

use serde::{Deserialize, Serialize};

use crate::check::clients::{self, Client};
use crate::document::{Document, sha256};
use crate::host::Files;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct DocumentVersion {
    pub path: String,
    /// As in the file, line endings included.
    pub text: String,
    /// Of the file's bytes.
    pub sha256: String,
    /// What the runner is given, where that is not `text`: imports expanded, or a client's cuts made.
    pub loaded: Option<String>,
    /// Files that the runner is given only when it asks for them.
    pub on_demand: Vec<OnDemandFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct OnDemandFile {
    /// In the project.
    pub path: String,
    pub text: String,
}

impl DocumentVersion {
    /// The document alone, with no import expanded.
    pub fn plain(path: &str, document: &Document) -> Self {
        Self {
            path: path.to_owned(),
            text: document.text().to_owned(),
            sha256: document.hash(),
            ..Self::default()
        }
    }

    pub fn loaded_text(&self) -> &str {
        self.loaded.as_deref().unwrap_or(&self.text)
    }

    /// Covers everything that a runner can see.
    pub fn fingerprint(&self) -> String {
        sha256(serde_json::to_string(self).expect("versions have string keys"))
    }
}

/// Makes versions of the document at `path` as one client, or any, would load them.
#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub files: &'a dyn Files,
    pub path: &'a str,
    pub client: Option<Client>,
}

impl Loader<'_> {
    pub fn load(&self, document: &Document) -> DocumentVersion {
        // With no client named, the model gets everything: imports expanded, nothing dropped or
        // cut. That is how Gemini CLI loads.
        let loaded =
            clients::loaded(self.client.unwrap_or(Client::Gemini), self.path, document, self.files).text;
        DocumentVersion {
            on_demand: super::references::named_in(&loaded, self.path, self.files),
            loaded: (loaded != document.text()).then_some(loaded),
            ..DocumentVersion::plain(self.path, document)
        }
    }
}
