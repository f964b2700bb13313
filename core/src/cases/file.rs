//! Where a set is kept.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::TransferSet;
use crate::host::Files;
use crate::{Error, Result, store};

pub const VERSION: u32 = 1;

/// A file written by hand may leave `version` out.
pub(super) fn first_version() -> u32 {
    1
}

pub(super) fn one_or_many<'de, D: Deserializer<'de>>(
    reader: D,
) -> std::result::Result<Vec<String>, D::Error> {
    match serde_json::Value::deserialize(reader)? {
        serde_json::Value::Null => Ok(Vec::new()),
        serde_json::Value::String(one) => Ok(vec![one]),
        many => serde_json::from_value(many).map_err(D::Error::custom),
    }
}

pub struct SetFile {
    pub path: String,
    document_path: String,
    /// Whether the user named the file.
    named: bool,
}

impl SetFile {
    /// The file that `--cases` named, or else the document's own in `.loadbearing/cases/`.
    pub fn of(document_path: &str, named: Option<&str>) -> Self {
        let own = || format!("{}/cases/{}.json", store::DIR, store::key(document_path));
        Self {
            path: named.map_or_else(own, str::to_owned),
            document_path: document_path.to_owned(),
            named: named.is_some(),
        }
    }

    pub fn read(&self, files: &dyn Files) -> Result<Option<TransferSet>> {
        files.read(&self.path)?.map(|bytes| self.parse(&bytes)).transpose()
    }

    /// For bytes from elsewhere, such as a git revision.
    pub fn parse(&self, bytes: &[u8]) -> Result<TransferSet> {
        let mut set: TransferSet = store::parse_json(bytes, &self.path, VERSION)?;
        set.validate().map_err(|error| error.in_file(&self.path))?;
        // Someone who writes `"user_confirmed": true` and names that file has signed off on it.
        if self.named && set.user_confirmed && set.transfer_set_hash.is_none() {
            set.transfer_set_hash = Some(set.hash());
        }
        Ok(set)
    }

    pub fn require(&self, files: &dyn Files) -> Result<TransferSet> {
        self.read(files)?.ok_or_else(|| {
            let (path, document) = (&self.path, &self.document_path);
            Error::input(
                "no-cases",
                format!("There are no cases at {path}. Draft them with `loadbearing cases {document}`."),
            )
        })
    }

    pub fn write(&self, files: &dyn Files, set: &TransferSet) -> Result<()> {
        set.validate()?;
        store::write_json(files, &self.path, &TransferSet { version: VERSION, ..set.clone() })
    }
}

#[test]
fn a_set_written_by_hand_needs_only_its_cases() {
    let json = br#"{"user_confirmed": true, "cases": [{"id": "a", "type": "edge", "input": "x", "expect": {"contains": "y"}}]}"#;
    let named = SetFile::of("AGENTS.md", Some("mine.json")).parse(json).unwrap();
    assert!(named.is_confirmed());
    assert_eq!(named.cases[0].expect.as_ref().unwrap().contains, ["y"]);
    assert!(!SetFile::of("AGENTS.md", None).parse(json).unwrap().is_confirmed());
    let misspelt = br#"{"cases": [{"id": "a", "type": "edge", "input": "x", "gate_response": []}]}"#;
    assert!(SetFile::of("AGENTS.md", None).parse(misspelt).unwrap_err().message.contains("gate_response"));
}
