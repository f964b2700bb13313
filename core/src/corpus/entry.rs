//! A row of the corpus file, and the entry that rows add up to.

use serde::{Deserialize, Serialize};

use super::VERSION;

/// What stands before a block unless its row says otherwise.
pub(super) const BLANK_LINE: &str = "\n\n";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "CorpusTier"))]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    /// Appears verbatim in every rendition.
    Invariant,
    /// May be dropped, merged or reworded.
    #[default]
    Compressible,
}

/// Adds an entry; or, with the id of an earlier row, changes its tier; or retires one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    #[serde(default = "first_version")]
    pub version: u32,
    pub id: String,
    /// The heading path. That of a heading ends in its own title.
    pub section: Vec<String>,
    #[serde(default)]
    pub tier: Tier,
    pub text: String,
    #[serde(default)]
    pub origin: String,
    #[serde(default)]
    pub ts: String,
    /// The level of a heading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<u8>,
    /// The list item or table head that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// The line breaks, indentation and quote markers before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retires: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

fn first_version() -> u32 {
    1
}

/// One block of the full rendering.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub id: String,
    pub section: Vec<String>,
    pub tier: Tier,
    pub text: String,
    pub retired: bool,
    /// Set for a heading.
    pub level: Option<u8>,
    /// An index into the corpus's entries, lower than this entry's.
    pub parent: Option<usize>,
    pub(super) gap: String,
}

impl Entry {
    pub(super) fn new(row: Row, parent: Option<usize>) -> Result<Self, String> {
        let Row { id, section, tier, text, level, gap, .. } = row;
        let gap = gap.unwrap_or_else(|| BLANK_LINE.to_owned());
        if text.trim().is_empty() {
            return Err("the text is blank".to_owned());
        }
        if section.iter().chain([&text]).any(|text| text.contains('\0')) {
            return Err("it holds a NUL character".to_owned());
        }
        if section.len() > 6 || level.is_some_and(|level| section.is_empty() || !(1..=6).contains(&level)) {
            return Err("Markdown has heading levels 1 to 6".to_owned());
        }
        if gap.contains(|c: char| c != '>' && !c.is_whitespace()) {
            return Err("a gap holds only whitespace and quote markers".to_owned());
        }
        Ok(Self { id, section, tier, text, retired: false, level, parent, gap })
    }

    pub(super) fn restated(&self, origin: &str, reason: &str, ts: &str) -> Row {
        Row {
            version: VERSION,
            id: self.id.clone(),
            section: self.section.clone(),
            tier: self.tier,
            text: self.text.clone(),
            origin: origin.to_owned(),
            ts: ts.to_owned(),
            reason: Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty()),
            ..Row::default()
        }
    }
}
