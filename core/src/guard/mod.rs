//! What an edit may not damage. The guard runs before a candidate costs a call, and a breach
//! rejects one edit, by name.
//!
//! [`Guard`] binds every proposal. [`Passages`] adds the rules of `distill`.

mod examples;
mod passages;
mod regions;
pub mod relocation;
mod rewrite;
mod structure;
#[cfg(test)]
mod tests;
pub mod wording;

use crate::Result;
use crate::corpus::{self, Invariant};
use crate::document::{Document, Edit, Span, text};
use crate::host::Files;
pub use passages::{LockReason, Passage, Passages, Standing};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    /// Such as `broken-markdown`.
    pub rule: &'static str,
    pub detail: String,
}

impl Breach {
    pub fn new(rule: &'static str, detail: impl Into<String>) -> Self {
        Self { rule, detail: detail.into() }
    }

    /// A breach that concerns one passage of the original.
    fn about(rule: &'static str, what: &str, passage: &str) -> Self {
        Self::new(rule, format!("{what}: \"{}\"", text::excerpt(passage)))
    }
}

impl std::fmt::Display for Breach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.rule, self.detail)
    }
}

pub struct Guard<'a> {
    document: &'a Document,
    invariants: Vec<Invariant>,
    regions: Vec<Span>,
}

impl<'a> Guard<'a> {
    /// For edits to `document`, which is the file at `path`.
    pub fn new(files: &dyn Files, path: &str, document: &'a Document) -> Result<Self> {
        Ok(Self { document, invariants: corpus::invariants(files, path)?, regions: regions::find(document) })
    }

    /// What stays byte for byte: invariants, generated regions and keep regions.
    pub fn protected(&self) -> Vec<Span> {
        let holders = corpus::holders(&self.invariants, self.document).into_iter();
        holders
            .map(|(block, _)| self.document.blocks()[block].span.clone())
            .chain(self.regions.clone())
            .collect()
    }

    /// The edited document, if the edits damage nothing.
    pub fn check(&self, edits: &[Edit]) -> std::result::Result<Document, Breach> {
        let old = self.document;
        let new = old.edited(edits).map_err(|error| Breach::new("unwritable", error.message))?;
        if let Some(edit) = edits.iter().find(|edit| wording::is_chat(&edit.text, old.text())) {
            return Err(Breach::about("chat-preamble", "The new text talks to the user", &edit.text));
        }
        let kept: Vec<&str> = regions::find(&new).iter().map(|region| new.slice(region)).collect();
        let mut regions = self.regions.iter().map(|region| old.slice(region)).enumerate();
        if let Some((_, region)) = regions.find(|(index, region)| kept.get(*index) != Some(region)) {
            return Err(Breach::about("protected-region", "A kept or generated region changes", region));
        }
        if let Some((_, invariant)) = corpus::broken(&self.invariants, old, &new).first() {
            return Err(Breach::about("invariant-violated", "An invariant changes", &invariant.text));
        }
        structure::check(old, &new, edits)?;
        Ok(new)
    }
}
