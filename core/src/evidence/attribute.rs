//! Joins each outcome to the instruction that it is about, as that stands today.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{LEARNED, Record};
use crate::document::text::{Quotable, excerpt};
use crate::document::{Document, sha256};
use crate::host::{Files, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum UnscoredReason {
    Malformed,
    UnattributedPositive,
    UnattributedNegative,
    HashMismatch,
    ArtifactMissing,
}

impl UnscoredReason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::UnattributedPositive => "unattributed_positive",
            Self::UnattributedNegative => "unattributed_negative",
            Self::HashMismatch => "hash_mismatch",
            Self::ArtifactMissing => "artifact_missing",
        }
    }
}

/// A line that is listed and not scored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "UnscoredLine"))]
pub struct Unscored {
    pub file: String,
    pub line: usize,
    pub reason: UnscoredReason,
    pub detail: String,
}

/// A file that outcomes name, read once.
pub struct Artifact {
    /// With symlinks resolved, so that a link and its target share their evidence.
    pub path: String,
    /// `None` if it is missing, outside the project, or cannot be read as a document.
    pub document: Option<Document>,
    pub exists: bool,
    /// Of its bytes, then of its text with each kind of line ending.
    hashes: Vec<String>,
    quotable: OnceCell<Quotable>,
}

impl Artifact {
    /// The one spelling of a path that a tool on any system may have written.
    pub fn locate(files: &dyn Files, written: &str) -> String {
        let normal = path::normalise(&written.replace('\\', "/"));
        files.resolve(&normal).unwrap_or(normal)
    }

    /// Never reads outside the project: an outcomes file can come from anyone.
    pub fn read(files: &dyn Files, written: &str) -> Self {
        let path = Self::locate(files, written);
        let size =
            path::is_inside(&path).then(|| files.stat(&path).ok()?.filter(|stat| !stat.is_dir)).flatten();
        let readable = size.is_some_and(|stat| crate::document::check_size(stat.bytes).is_ok());
        let bytes = readable.then(|| files.read(&path).ok()?).flatten();
        let document = bytes.as_ref().and_then(|bytes| Document::decode(bytes).ok());
        let texts = document.iter().flat_map(|document| hashes_of(document.text()));
        let hashes = bytes.iter().map(sha256).chain(texts).collect();
        Self { path, document, exists: size.is_some(), hashes, quotable: OnceCell::new() }
    }

    /// The block with this id, or the only one that holds this excerpt.
    pub fn find_block(&self, name: &str) -> Option<usize> {
        let document = self.document.as_ref()?;
        document.block_by_id(name).or_else(|| {
            let quotable = self.quotable.get_or_init(|| Quotable::new(document.text()));
            let mut places = quotable.find_all(name);
            if !name.is_ascii() {
                let forms: [String; 2] = [name.nfc().collect(), name.nfd().collect()];
                places.extend(forms.iter().flat_map(|form| quotable.find_all(form)));
            }
            let blocks: BTreeSet<usize> = places.iter().flat_map(|span| document.blocks_in(span)).collect();
            blocks.first().copied().filter(|_| blocks.len() == 1)
        })
    }
}

/// A checkout on another system has other line endings, and the same instruction.
fn hashes_of(text: &str) -> [String; 3] {
    let lf = text.replace("\r\n", "\n");
    [sha256(text), sha256(lf.replace('\n', "\r\n")), sha256(lf)]
}

/// A file, or one of its blocks.
pub struct Instruction {
    /// `path` or `path#block`.
    pub id: String,
    pub artifact: Rc<Artifact>,
    pub block: Option<usize>,
    hashes: Vec<String>,
}

impl Instruction {
    pub fn new(artifact: Rc<Artifact>, block: Option<usize>) -> Self {
        let (id, hashes) = match artifact.document.as_ref().zip(block) {
            Some((document, block)) => {
                let id = format!("{}#{}", artifact.path, document.block_id(block));
                (id, hashes_of(document.block_text(block)).to_vec())
            }
            None => (artifact.path.clone(), artifact.hashes.clone()),
        };
        Self { id, artifact, block, hashes }
    }

    pub fn path(&self) -> &str {
        &self.artifact.path
    }

    pub fn text(&self) -> &str {
        let document = self.artifact.document.as_ref();
        document.map_or("", |document| self.block.map_or(document.text(), |block| document.block_text(block)))
    }

    pub fn block_id(&self) -> Option<&str> {
        Some(self.artifact.document.as_ref()?.block_id(self.block?))
    }

    pub fn hash(&self) -> Option<&str> {
        self.hashes.first().map(String::as_str)
    }

    /// An unchanged file vouches for each of its blocks.
    pub fn has_hash(&self, hash: &str) -> bool {
        let hash = hash.trim().trim_start_matches("sha256:");
        self.hashes.iter().chain(&self.artifact.hashes).any(|own| own.eq_ignore_ascii_case(hash))
    }
}

/// What applied proposals did to blocks, so that evidence can follow them.
#[derive(Debug, Default)]
pub struct Moves {
    /// `(path, id)` before an apply against `(path, id)` after it.
    pub heirs: BTreeMap<(String, String), (String, String)>,
    /// When an instruction, by its id, got its present wording.
    pub reworded_ms: BTreeMap<String, i64>,
}

impl Moves {
    /// The places that a block has had since, in order.
    pub fn descendants(&self, path: &str, block: &str) -> impl Iterator<Item = &(String, String)> {
        let first = self.heirs.get(&(path.to_owned(), block.to_owned()));
        // An edit that is later reversed makes a cycle.
        std::iter::successors(first, |place| self.heirs.get(place)).take(self.heirs.len())
    }
}

/// An instruction and the outcomes that count for it.
pub struct Attributed<'a> {
    pub instruction: Rc<Instruction>,
    pub records: Vec<&'a Record>,
}

#[derive(Default)]
pub struct Attribution<'a> {
    /// By instruction id.
    pub instructions: BTreeMap<String, Attributed<'a>>,
    pub unscored: Vec<Unscored>,
    /// Negative outcomes about files that are not there, by path.
    pub missing: BTreeMap<String, Vec<&'a Record>>,
}

#[derive(Clone)]
enum Found {
    Here(Rc<Instruction>),
    /// Under another id, so only a hash can show that it is the same text.
    Moved(Rc<Instruction>),
    NoBlock,
    NoFile(String),
}

struct Finder<'a> {
    files: &'a dyn Files,
    moves: &'a Moves,
    artifacts: BTreeMap<&'a str, Rc<Artifact>>,
    found: BTreeMap<(&'a str, Option<&'a str>), Found>,
}

impl<'a> Finder<'a> {
    fn artifact(&mut self, path: &'a str) -> Rc<Artifact> {
        self.artifacts.entry(path).or_insert_with(|| Rc::new(Artifact::read(self.files, path))).clone()
    }

    fn find(&mut self, path: &'a str, block: Option<&'a str>) -> Found {
        if !self.found.contains_key(&(path, block)) {
            let found = self.search(path, block);
            self.found.insert((path, block), found);
        }
        self.found[&(path, block)].clone()
    }

    fn search(&mut self, path: &'a str, block: Option<&str>) -> Found {
        let artifact = self.artifact(path);
        let instruction = |artifact, block| Rc::new(Instruction::new(artifact, block));
        if let Some(name) = block {
            if let Some(block) = artifact.find_block(name) {
                return Found::Here(instruction(artifact, Some(block)));
            }
            let moves = self.moves;
            for (path, id) in moves.descendants(&artifact.path, name) {
                let heir = self.artifact(path);
                if let Some(block) = heir.find_block(id) {
                    return Found::Moved(instruction(heir, Some(block)));
                }
            }
        }
        match (artifact.exists, block) {
            (false, _) => Found::NoFile(artifact.path.clone()),
            (true, Some(_)) => Found::NoBlock,
            (true, None) => Found::Here(instruction(artifact, None)),
        }
    }
}

impl<'a> Attribution<'a> {
    pub fn of(files: &dyn Files, records: &'a [Record], moves: &Moves) -> Self {
        let mut finder = Finder { files, moves, artifacts: BTreeMap::new(), found: BTreeMap::new() };
        let mut attribution = Self::default();
        for record in records {
            let line = &record.observation;
            let block = line.block.as_deref().filter(|name| !name.trim().is_empty());
            // `learn` reads old transcripts against today's text, which their agents never saw.
            let predates = |instruction: &Instruction| {
                record.file == LEARNED
                    && moves.reworded_ms.get(&instruction.id).is_some_and(|&ms| record.at_ms < ms)
            };
            let (reason, detail) = match (finder.find(&line.path, block), line.hash.as_deref()) {
                (Found::Here(instruction), None) => {
                    attribution.add(instruction, record);
                    continue;
                }
                (Found::Here(instruction) | Found::Moved(instruction), Some(hash))
                    if instruction.has_hash(hash) && !predates(&instruction) =>
                {
                    attribution.add(instruction, record);
                    continue;
                }
                (Found::Here(instruction) | Found::Moved(instruction), _) => (
                    UnscoredReason::HashMismatch,
                    format!("{} has changed since build {}", instruction.id, line.build),
                ),
                (Found::NoBlock, _) => (
                    match line.is_negative() {
                        true => UnscoredReason::UnattributedNegative,
                        false => UnscoredReason::UnattributedPositive,
                    },
                    format!(
                        "no single block of {} matches {:?}",
                        line.path,
                        excerpt(block.unwrap_or_default())
                    ),
                ),
                (Found::NoFile(path), _) => {
                    let detail = format!("{path} is not a file in this project");
                    if line.is_negative() {
                        attribution.missing.entry(path).or_default().push(record);
                    }
                    (UnscoredReason::ArtifactMissing, detail)
                }
            };
            attribution.unscored.push(Unscored {
                file: record.file.to_owned(),
                line: record.line,
                reason,
                detail,
            });
        }
        attribution
    }

    fn add(&mut self, instruction: Rc<Instruction>, record: &'a Record) {
        let entry = self.instructions.entry(instruction.id.clone());
        entry.or_insert_with(|| Attributed { instruction, records: Vec::new() }).records.push(record);
    }
}
