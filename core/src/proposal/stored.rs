//! `.loadbearing/proposals/ID/`: `proposal.json` and its attachments.

use super::Proposal;
use crate::document::sha256;
use crate::host::{Host, path};
use crate::report::OUTPUTS as ROOT;
use crate::{Error, Result, store};

pub(super) const VERSION: u32 = 1;

pub fn folder(id: &str) -> String {
    format!("{ROOT}/{id}")
}

fn file(id: &str) -> String {
    format!("{ROOT}/{id}/proposal.json")
}

/// Ids and attachment names become parts of paths, and may come from a cloned repository.
pub(super) fn is_plain_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

pub(super) fn fingerprint(proposal: &Proposal) -> String {
    let Proposal { workflow, evidence, bases, items, conditions, .. } = proposal;
    sha256(serde_json::to_vec(&(workflow, evidence, bases, items, conditions)).expect("keys are strings"))
}

pub(super) fn stage(
    host: &Host,
    transaction: &mut store::Transaction,
    mut proposal: Proposal,
    attachments: Vec<(String, String)>,
) -> Result<Proposal> {
    if let Some(name) = proposal.attachments.iter().chain([&proposal.id]).find(|name| !is_plain_name(name)) {
        let message =
            format!("{name:?} cannot name a proposal or its file. Use letters, digits and hyphens.");
        return Err(Error::input("proposal-invalid", message));
    }
    let stored = list(host)?;
    if let Some(equal) = stored.iter().find(|other| other.fingerprint == proposal.fingerprint) {
        return Ok(equal.clone());
    }
    if stored.iter().any(|other| other.id == proposal.id) {
        proposal.id = format!("{}-{}", proposal.id, &proposal.fingerprint[..8]);
    }
    for (name, text) in attachments {
        transaction.write(&format!("{}/{name}", folder(&proposal.id)), text);
    }
    transaction.write(&file(&proposal.id), store::to_json(&proposal));
    Ok(proposal)
}

fn read(host: &Host, id: &str) -> Result<Option<Proposal>> {
    let Some(proposal) = store::read_json::<Proposal>(&*host.files, &file(id), VERSION)? else {
        return Ok(None);
    };
    if proposal.id != id || proposal.fingerprint != fingerprint(&proposal) {
        let message = "it was edited after it was made, so its evidence no longer holds. \
            Delete its folder and make the proposal again.";
        return Err(Error::input("proposal-edited", message).in_file(&file(id)));
    }
    Ok(Some(proposal))
}

fn ids(host: &Host) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for entry in host.files.list(ROOT)? {
        // A run that proposes nothing leaves a folder with only its report.
        if entry.is_dir && is_plain_name(&entry.name) && host.files.stat(&file(&entry.name))?.is_some() {
            ids.push(entry.name);
        }
    }
    Ok(ids)
}

/// Oldest first. One that cannot be read is left out with a warning.
pub fn list(host: &Host) -> Result<Vec<Proposal>> {
    let mut proposals = Vec::new();
    for id in ids(host)? {
        match read(host, &id) {
            Ok(proposal) => proposals.extend(proposal),
            Err(error) => host.warn(error.message),
        }
    }
    proposals.sort_by(|a, b| a.created_at.cmp(&b.created_at));
    Ok(proposals)
}

/// Finds a proposal by its id, its folder, or a start or end of the id that only it has.
pub fn load(host: &Host, wanted: &str) -> Result<Proposal> {
    let wanted = path::file_name(wanted.trim_end_matches('/'));
    if wanted.is_empty() {
        return Err(Error::usage("proposal-unnamed", "Name a proposal. `loadbearing review` lists them."));
    }
    let mut found = ids(host)?;
    let exact = found.iter().any(|id| id == wanted);
    found.retain(|id| id == wanted || (!exact && (id.starts_with(wanted) || id.ends_with(wanted))));
    let missing = || {
        Error::input(
            "proposal-missing",
            format!("There is no proposal {wanted:?}. `loadbearing review` lists them."),
        )
    };
    match found.as_slice() {
        [] => Err(missing()),
        [id] => read(host, id)?.ok_or_else(missing),
        _ => {
            let message = format!("{wanted:?} could mean {}. Give the whole id.", found.join(" or "));
            Err(Error::usage("proposal-ambiguous", message))
        }
    }
}

/// The text of one of a proposal's attachments.
pub fn attachment(host: &Host, proposal: &Proposal, name: &str) -> Result<Option<String>> {
    if !is_plain_name(name) {
        return Ok(None);
    }
    let bytes = host.files.read(&format!("{}/{name}", folder(&proposal.id)))?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}
