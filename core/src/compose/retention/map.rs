//! The retention map: where each condition of each removed block went.

use serde::{Deserialize, Serialize};

use crate::document::{Document, sha256};
use crate::host::Files;
use crate::{Error, Result, store};

const VERSION: u32 = 1;

/// What is left out reads as blank, which the gate then reports with every other fault.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct RetentionMap {
    pub version: u32,
    pub surface: String,
    pub consumer: String,
    pub old_sha256: String,
    pub new_sha256: String,
    /// The reviewer, who quotes the conditions and verifies the pairs.
    pub extracted_by: String,
    /// The author, who says where each condition went.
    pub mapped_by: String,
    pub blocks: Vec<MappedBlock>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "RetentionMapBlock"))]
#[serde(default, deny_unknown_fields)]
pub struct MappedBlock {
    /// The old block's text.
    pub removed: String,
    pub heading_path: Vec<String>,
    pub conditions: Vec<MappedCondition>,
    pub non_binding: Vec<Exemption>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct MappedCondition {
    pub id: String,
    pub quote: String,
    pub disposition: Disposition,
    /// The words of the new text that carry it.
    #[serde(default)]
    pub span: String,
    #[serde(default)]
    pub reason: String,
    #[serde(default)]
    pub verified: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Disposition {
    Kept,
    Changed,
    Dropped,
}

/// Words that bind nobody.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Exemption {
    pub quote: String,
    pub reason: String,
    pub verified: bool,
}

impl Disposition {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Changed => "changed",
            Self::Dropped => "dropped",
        }
    }
}

impl Default for RetentionMap {
    fn default() -> Self {
        Self {
            version: VERSION,
            surface: String::new(),
            consumer: String::new(),
            old_sha256: String::new(),
            new_sha256: String::new(),
            extracted_by: String::new(),
            mapped_by: String::new(),
            blocks: Vec::new(),
        }
    }
}

impl RetentionMap {
    pub fn read(files: &dyn Files, path: &str) -> Result<Self> {
        Self::parse(&store::read_bytes(files, path)?, path)
    }

    pub fn read_if_present(files: &dyn Files, path: &str) -> Result<Option<Self>> {
        files.stat(path)?.map(|_| Self::read(files, path)).transpose()
    }

    /// `name` is for messages.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        // Serde would read an array as a map's fields in order, and marking would then overwrite it.
        if bytes.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'[') {
            return Err(Error::input(
                "bad-json",
                format!("{name} is a list, not a retention map. Name another file."),
            ));
        }
        let map: Self = store::parse_json(bytes, name, VERSION)?;
        if let Some(MappedCondition { id, .. }) = map.conditions().find(|condition| !is_id(&condition.id)) {
            let message = format!(
                "{id:?} is not a condition id. Use a letter, then at most 15 letters, digits, hyphens or underscores."
            );
            return Err(Error::input("bad-condition-id", message).in_file(name));
        }
        Ok(map)
    }

    pub fn conditions(&self) -> impl Iterator<Item = &MappedCondition> {
        self.blocks.iter().flat_map(|block| &block.conditions)
    }

    pub fn is_for(&self, old: &Document, new: &Document) -> bool {
        self.old_sha256.eq_ignore_ascii_case(&text_hash(old))
            && self.new_sha256.eq_ignore_ascii_case(&text_hash(new))
    }
}

/// SHA-256 of the text as UTF-8 with LF line endings, so that it is the same in every checkout.
pub fn text_hash(document: &Document) -> String {
    sha256(document.lf_text())
}

pub(super) fn is_id_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn is_id(id: &str) -> bool {
    id.len() <= 16 && id.starts_with(|c: char| c.is_ascii_alphabetic()) && id.chars().all(is_id_character)
}
