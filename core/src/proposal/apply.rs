//! Writing a proposal into the user's files, and taking it back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::lineage::{self, BlockMove};
use super::plan::{self, Plan};
use super::{Decisions, Proposal, ProposalEvidence, Selection, conditions, paths};
use crate::document::{Document, sha256};
use crate::host::Host;
use crate::store::{self, Transaction};
use crate::{Error, Result};

const RECORDS: &str = ".loadbearing/applied";
const BACKUPS: &str = ".loadbearing/backups";
const VERSION: u32 = 1;

/// `None` is a file that does not exist.
type Bytes = Option<Vec<u8>>;

/// What the user has agreed to on this very call.
#[derive(Debug, Clone, Copy, Default)]
pub struct Consent<'a> {
    /// Paths outside the project, or that are not instruction files.
    pub paths: &'a [String],
    /// Leaving out an edit that the gate tested along with the rest.
    pub untested: bool,
}

/// `.loadbearing/applied/ID.json`. It holds no text from transcripts, so it can be committed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "AppliedRecord"))]
pub struct Applied {
    pub version: u32,
    pub proposal_id: String,
    pub workflow: String,
    pub applied_at: String,
    /// `HEAD` at that time, if the project is a git repository.
    pub apply_base_commit: Option<String>,
    /// `None` unless every tested item was applied.
    pub evidence: ProposalEvidence,
    /// Whether the files are exactly what passed a gate.
    pub tested: bool,
    /// The `facts` of each applied item, by its id.
    pub items: BTreeMap<String, BTreeMap<String, String>>,
    pub files: Vec<AppliedFile>,
    pub blocks: Vec<BlockMove>,
    pub undone_at: Option<String>,
}

/// Hashes are SHA-256 of the bytes; `None` is a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct AppliedFile {
    pub path: String,
    pub before_hash: Option<String>,
    pub after_hash: Option<String>,
}

fn record_path(id: &str) -> String {
    format!("{RECORDS}/{id}.json")
}

/// Named by hash and without an extension, so that no client loads a backup as rules.
fn backup_path(id: &str, hash: &str) -> String {
    format!("{BACKUPS}/{id}/{}", crate::host::path::slug(hash))
}

/// The record of a proposal, whether it stands or was undone.
pub fn applied_record(host: &Host, id: &str) -> Result<Option<Applied>> {
    store::read_json(&*host.files, &record_path(id), VERSION)
}

/// Every record that has not been undone, oldest first.
pub fn applied(host: &Host) -> Result<Vec<Applied>> {
    let mut records = Vec::new();
    for entry in host.files.list(RECORDS)? {
        if let Some(id) = entry.name.strip_suffix(".json") {
            records.extend(applied_record(host, id)?.filter(|record| record.undone_at.is_none()));
        }
    }
    records.sort_by(|a, b| a.applied_at.cmp(&b.applied_at));
    Ok(records)
}

/// Applies the items that `decisions` select: every file changes, or none does.
pub fn apply(host: &Host, proposal: &Proposal, decisions: &Decisions, consent: Consent) -> Result<Applied> {
    let mut transaction = Transaction::begin(&*host.files)?;
    let id = &proposal.id;
    if let Some(record) = applied_record(host, id)?.filter(|record| record.undone_at.is_none()) {
        let message =
            format!("{id} was applied at {}. `loadbearing undo {id}` takes it back.", record.applied_at);
        return Err(Error::input("already-applied", message));
    }
    let selection = decisions.select(proposal)?;
    check_selection(proposal, &selection, consent)?;

    let read = |path: &str| current(host, proposal, path, consent);
    let files = plan::plan(&selection.items, &read)?;
    conditions::check_invariants(host, proposal, &files)?;
    for condition in &proposal.conditions {
        condition.check(host, &files)?;
    }
    let record = Applied {
        version: VERSION,
        proposal_id: id.clone(),
        workflow: proposal.workflow.clone(),
        applied_at: host.timestamp(),
        apply_base_commit: head_commit(host),
        evidence: if selection.left_out.is_empty() {
            proposal.evidence.clone()
        } else {
            ProposalEvidence::None
        },
        tested: selection.is_tested(),
        items: selection.items.iter().map(|item| (item.id.clone(), item.facts.clone())).collect(),
        files: stage(host, &mut transaction, id, &files, consent)?,
        blocks: trace_blocks(proposal, files)?,
        undone_at: None,
    };
    let (decisions_path, decisions) = decisions.file(proposal);
    transaction.write(&decisions_path, decisions);
    transaction.write(&record_path(id), store::to_json(&record));
    transaction.commit()?;
    Ok(record)
}

fn check_selection(proposal: &Proposal, selection: &Selection, consent: Consent) -> Result<()> {
    let id = &proposal.id;
    if selection.items.is_empty() {
        let message = format!(
            "No edit of {id} is accepted. Go through them with `loadbearing review {id}`, or add --accept all."
        );
        return Err(Error::refused("nothing-accepted", message));
    }
    if !selection.left_out.is_empty() && !consent.untested {
        let ids: Vec<&str> = selection.left_out.iter().map(|item| item.id.as_str()).collect();
        let message = format!(
            "Without {} this is a new candidate that no gate has seen. Add --untested to apply it anyway, \
            then test it with `loadbearing compare`.",
            ids.join(", ")
        );
        return Err(Error::refused("untested-selection", message));
    }
    Ok(())
}

/// A file as it is now, if it may be written and still is what the proposal was made from.
fn current(host: &Host, proposal: &Proposal, path: &str, consent: Consent) -> Result<Option<Document>> {
    let bytes = host.files.read(&paths::writable(host, path, consent.paths)?)?;
    let document =
        bytes.map(|bytes| Document::decode(&bytes)).transpose().map_err(|error| error.in_file(path))?;
    match (proposal.bases.get(path), &document) {
        (Some(base), Some(now)) if base != now.text() => {
            let message = format!(
                "{path} has changed since this proposal was made, so nothing was written. \
                Run `loadbearing {}` again on the new text.",
                proposal.workflow
            );
            Err(Error::input("file-changed", message))
        }
        _ => Ok(document),
    }
}

/// Adds each file and its backup to the transaction. New files go first, so that no pointer dangles.
fn stage(
    host: &Host,
    transaction: &mut Transaction,
    id: &str,
    files: &Plan,
    consent: Consent,
) -> Result<Vec<AppliedFile>> {
    let mut writes: Vec<(String, Bytes, Bytes)> = Vec::new();
    let mut recorded = Vec::new();
    for (path, document) in files {
        let real = paths::writable(host, path, consent.paths)?;
        let before = host.files.read(&real)?;
        let after = document.as_ref().map(Document::to_bytes);
        let (before_hash, after_hash) = (before.as_deref().map(sha256), after.as_deref().map(sha256));
        recorded.push(AppliedFile { path: path.clone(), before_hash, after_hash });
        match writes.iter().find(|(other, ..)| *other == real) {
            None => writes.push((real, before, after)),
            Some((_, _, other)) if *other == after => {}
            Some(_) => {
                let message = format!(
                    "{path} is a link to {real}, and the two are edited differently. Reject one edit."
                );
                return Err(Error::input("items-overlap", message));
            }
        }
    }
    for before in writes.iter().filter_map(|(_, before, _)| before.as_ref()) {
        transaction.write(&backup_path(id, &sha256(before)), before.clone());
    }
    writes.sort_by_key(|(_, before, _)| before.is_some());
    for (real, _, after) in writes {
        put(transaction, &real, after);
    }
    Ok(recorded)
}

fn put(transaction: &mut Transaction, path: &str, bytes: Bytes) {
    match bytes {
        Some(bytes) => transaction.write(path, bytes),
        None => transaction.remove(path),
    }
}

fn trace_blocks(proposal: &Proposal, files: Plan) -> Result<Vec<BlockMove>> {
    let mut before = Vec::new();
    for (path, text) in proposal.bases.iter().filter(|(path, _)| files.contains_key(*path)) {
        before.push((path.clone(), Document::parse(text)?));
    }
    let live = files.into_iter().filter(|(path, _)| !path.starts_with(plan::ARCHIVE));
    let after: Vec<_> = live.filter_map(|(path, document)| Some((path, document?))).collect();
    Ok(lineage::trace(&before, &after))
}

fn head_commit(host: &Host) -> Option<String> {
    let output = host.git.run(&["rev-parse", "--verify", "HEAD"]).ok()??;
    Some(String::from_utf8_lossy(&output).trim().to_owned())
}

/// Puts back the bytes that `apply` replaced, unless one of the files has changed since.
pub fn undo(host: &Host, proposal: &Proposal, consent: Consent) -> Result<Applied> {
    let mut transaction = Transaction::begin(&*host.files)?;
    let id = &proposal.id;
    let Some(mut record) = applied_record(host, id)?.filter(|record| record.undone_at.is_none()) else {
        let message =
            format!("{id} is not applied, so there is nothing to undo. `loadbearing review` shows what is.");
        return Err(Error::input("not-applied", message));
    };
    for file in &record.files {
        let real = paths::writable(host, &file.path, consent.paths)?;
        let now = host.files.read(&real)?.as_deref().map(sha256);
        if now == file.before_hash {
            continue;
        }
        if now != file.after_hash {
            return Err(changed_since(id, file));
        }
        let old = file.before_hash.as_ref().map(|hash| backup(host, id, hash, &file.path)).transpose()?;
        put(&mut transaction, &real, old);
    }
    record.undone_at = Some(host.timestamp());
    transaction.write(&record_path(id), store::to_json(&record));
    transaction.commit()?;
    Ok(record)
}

fn changed_since(id: &str, file: &AppliedFile) -> Error {
    let copy = file.before_hash.as_ref().map(|hash| format!(", or copy from {}", backup_path(id, hash)));
    let message = format!(
        "{} has changed since {id} was applied, and undoing would lose that. Undo the later change first{}.",
        file.path,
        copy.unwrap_or_default()
    );
    Error::input("file-changed", message)
}

fn backup(host: &Host, id: &str, wanted: &str, path: &str) -> Result<Vec<u8>> {
    let message =
        format!("The backup of {path} is missing or damaged. Restore the file from version control.");
    let bytes = host.files.read(&backup_path(id, wanted))?;
    bytes.filter(|bytes| sha256(bytes) == wanted).ok_or_else(|| Error::storage("backup-damaged", message))
}
