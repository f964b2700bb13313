//! The append-only source of an instruction file, and the invariants that no rewrite may touch.

pub mod delta;
mod entry;
mod import;
mod invariant;
mod rendering;
#[cfg(test)]
mod tests;
pub mod wording;

use std::collections::{HashMap, HashSet};

use crate::document::{sha256, text};
use crate::host::Files;
use crate::{Error, Result, store};
pub use entry::{Entry, Row, Tier};
pub use invariant::{Invariant, broken, holders, invariants, violated};
pub use rendering::Rendering;

const VERSION: u32 = 1;

/// The entries that the rows of a corpus file add up to.
#[derive(Debug, Clone, Default)]
pub struct Corpus {
    /// In the order they were added, retired ones too.
    entries: Vec<Entry>,
    by_id: HashMap<String, usize>,
    rows: usize,
    /// SHA-256 of the file, with LF line endings.
    pub fingerprint: String,
}

pub fn path(surface: &str) -> String {
    format!("{}/corpus/{}.jsonl", store::DIR, store::key(surface))
}

impl Corpus {
    /// `None` if the surface has no corpus. A row that cannot be read is an error, since it may
    /// be an invariant.
    pub fn load(files: &dyn Files, surface: &str) -> Result<Option<Self>> {
        let path = path(surface);
        let Some(mut bytes) = files.read(&path)? else { return Ok(None) };
        let damaged = |line: usize, fault: &str| {
            let message =
                format!("{path}, line {line}: {fault}. Correct the line, or restore the file from git.");
            Error::input("corpus-damaged", message)
        };
        let lines = store::read_lines::<Row>(files, &path, VERSION)?;
        if let Some((line, fault)) = lines.malformed.first() {
            return Err(damaged(*line, fault));
        }
        // JSON escapes a carriage return, so a bare one is git's doing.
        bytes.retain(|&byte| byte != b'\r');
        let mut corpus = Self { fingerprint: sha256(bytes), ..Self::default() };
        for (line, row) in lines.records {
            corpus.take(row).map_err(|fault| damaged(line, &fault))?;
        }
        Ok(Some(corpus))
    }

    pub fn require(files: &dyn Files, surface: &str) -> Result<Self> {
        Self::load(files, surface)?.ok_or_else(|| {
            let message =
                format!("{surface} has no corpus. Make one with `loadbearing corpus import {surface}`.");
            Error::input("no-corpus", message)
        })
    }

    /// Retired entries keep their places, so that an index names one entry for good.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn live(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.retired)
    }

    fn take(&mut self, row: Row) -> std::result::Result<(), String> {
        let find = |id: &String| {
            self.by_id.get(id).copied().ok_or_else(|| format!("no earlier row has the id {id}"))
        };
        if let Some(retired) = &row.retires {
            let index = find(retired)?;
            self.entries[index].retired = true;
        } else if let Ok(index) = find(&row.id) {
            let entry = &mut self.entries[index];
            if (&entry.text, &entry.section) != (&row.text, &row.section) {
                return Err(format!("an earlier row has the id {} and another text", row.id));
            }
            entry.tier = row.tier;
        } else {
            let parent = row.parent.as_ref().map(find).transpose()?;
            self.by_id.insert(row.id.clone(), self.entries.len());
            self.entries.push(Entry::new(row, parent)?);
        }
        self.rows += 1;
        Ok(())
    }

    /// Takes a row that this module made, and hands it back for the file.
    fn push(&mut self, row: Row) -> Result<Row> {
        self.take(row.clone()).map_err(|fault| Error::input("bad-entry", format!("Not added: {fault}.")))?;
        Ok(row)
    }

    /// Ids are hashes, so that rows added on two branches merge.
    fn fresh_id(&self, text: &str, ts: &str) -> String {
        let ids =
            (0..).map(|attempt: u32| sha256(format!("{} {attempt} {ts} {text}", self.rows))[..7].to_owned());
        ids.into_iter().find(|id| !self.by_id.contains_key(id)).expect("the attempts never end")
    }

    fn find_live(&self, id: &str) -> Result<usize> {
        let fault = |code, what| {
            Error::input(code, format!("{what}. `loadbearing corpus list` shows the live entries."))
        };
        match self.by_id.get(id) {
            None => Err(fault("unknown-entry", format!("The corpus has no entry {id:?}"))),
            Some(&index) if self.entries[index].retired => {
                Err(fault("retired-entry", format!("{id} is retired already")))
            }
            Some(&index) => Ok(index),
        }
    }

    /// The ids of the live entries that hold these words, whatever their case and wrapping.
    pub fn matching(&self, words: &str) -> Result<Vec<String>> {
        let fold = |text: &str| text::fold_whitespace(text).to_lowercase();
        let folded = fold(words);
        let found = self.live().filter(|entry| !folded.is_empty() && fold(&entry.text).contains(&folded));
        let ids: Vec<String> = found.map(|entry| entry.id.clone()).collect();
        if ids.is_empty() {
            let message =
                format!("No entry holds {words:?}. Copy the words from one block, with their markup.");
            return Err(Error::input("unknown-entry", message));
        }
        Ok(ids)
    }

    /// The rows that retire these entries.
    pub fn retire(&mut self, ids: &[String], reason: &str, ts: &str) -> Result<Vec<Row>> {
        if reason.trim().is_empty() {
            return Err(Error::input("reason-missing", "Say why the entry is retired, with --reason."));
        }
        let leaving = ids.iter().map(|id| self.find_live(id)).collect::<Result<HashSet<usize>>>()?;
        let orphans = self.entries.iter().enumerate().filter(|(index, entry)| {
            !entry.retired
                && !leaving.contains(index)
                && entry.parent.is_some_and(|parent| leaving.contains(&parent))
        });
        let orphans: Vec<&str> = orphans.map(|(_, entry)| entry.id.as_str()).collect();
        if !orphans.is_empty() {
            let (count, ids) = (text::count(orphans.len(), "block"), orphans.join(" "));
            let message = format!(
                "That would leave {count} without the item or table head above. Retire these too: {ids}"
            );
            return Err(Error::input("entry-has-children", message));
        }
        let mut leaving = Vec::from_iter(leaving);
        leaving.sort_unstable();
        let retire = |index: usize| {
            let row = self.entries[index].restated("retire", reason, ts);
            self.push(Row { id: self.fresh_id(&row.id, ts), retires: Some(row.id.clone()), ..row })
        };
        leaving.into_iter().map(retire).collect()
    }

    /// The rows that move these entries to a tier. Releasing an invariant takes a reason.
    pub fn set_tier(&mut self, ids: &[String], tier: Tier, reason: &str, ts: &str) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for id in ids {
            let entry = &self.entries[self.find_live(id)?];
            if entry.tier == tier {
                continue;
            }
            if tier == Tier::Compressible && reason.trim().is_empty() {
                let message = format!("{id} is an invariant. Say why it is released, with --reason.");
                return Err(Error::input("reason-missing", message));
            }
            rows.push(self.push(Row { tier, ..entry.restated("tier", reason, ts) })?);
        }
        Ok(rows)
    }
}
