//! What a client's size cap keeps from the model.

use serde::{Deserialize, Serialize};

use crate::check::clients::{self, Client};
use crate::document::Document;
use crate::document::text::{Quotable, fold_whitespace};
use crate::harness::{DocumentVersion, Loader};

/// What one client loads of each version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ClientView {
    pub client: Client,
    /// Sections of the original that it cuts, in whole or in part.
    pub cut_sections: Vec<String>,
    /// Instructions that it cuts from the original and loads from the candidate.
    pub brought_back: Vec<String>,
}

impl ClientView {
    /// `None` if the loader names no client.
    pub fn of(loader: Loader, original: &Document, candidate: Option<&DocumentVersion>) -> Option<Self> {
        let client = loader.client?;
        let loaded = clients::loaded(client, loader.path, original, loader.files);
        let cut = loaded.cut_at.unwrap_or(original.text().len())..original.text().len();
        let (before, after) =
            (Quotable::new(&loaded.text), Quotable::new(candidate.map_or("", DocumentVersion::loaded_text)));
        let sentences = original
            .blocks_in(&cut)
            .flat_map(|block| original.sentences(block).into_iter().map(move |span| (block, span)));
        let instructions =
            sentences.filter(|(block, span)| crate::check::is_instruction(original, *block, span.clone()));
        let texts = instructions.map(|(_, span)| fold_whitespace(original.slice(&span)));
        let brought_back = texts.filter(|text| !before.has(text) && after.has(text)).collect();
        Some(Self {
            client,
            cut_sections: loaded.cut_sections.into_iter().map(|section| section.name).collect(),
            brought_back,
        })
    }
}
