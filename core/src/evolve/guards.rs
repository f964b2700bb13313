//! What a candidate may not do, checked before it costs a call.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use yaml_rust2::{Yaml, YamlLoader};

use super::{Kind, Settings, candidate};
use crate::document::{BlockKind, Document};
use crate::evidence::Instruction;
use crate::guard::Guard;
use crate::host::Host;
use crate::proposal::is_protective;
use crate::{Result, diff};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct GuardRejection {
    pub reason: String,
    /// The frontmatter keys that differ, for `frontmatter_modified`.
    pub keys: Vec<String>,
    pub message: String,
}

impl GuardRejection {
    pub(super) fn new(reason: &str, message: impl Into<String>) -> Self {
        Self { reason: reason.to_owned(), keys: Vec::new(), message: message.into() }
    }
}

/// The first rule that the candidate breaks. `instruction` is what it sets out to change.
pub(super) fn check(
    host: &Host,
    settings: &Settings,
    instruction: &Instruction,
    changed: &Document,
    kind: Kind,
) -> Result<Option<GuardRejection>> {
    let original = candidate::document(instruction)?;
    if let Some(rejection) = frontmatter(original, changed, kind) {
        return Ok(Some(rejection));
    }
    let blame = regex_lite::Regex::new(r"(?i)\bcaused\s+by\b|\bcauses\b").expect("the pattern is valid");
    let blames = |document: &Document| blame.find_iter(document.text()).count();
    let imports = |document: &Document| {
        document.imports().into_iter().map(|import| import.path).collect::<BTreeSet<_>>()
    };
    let (reason, message) = match () {
        () if changed.blocks().iter().all(|block| block.kind == BlockKind::Frontmatter) => {
            ("empty_candidate", "The candidate is empty. Evolve archives text, and never empties a file.")
        }
        () if changed.lf_text() == original.lf_text() => {
            ("unchanged", "The candidate is the same as the original.")
        }
        () if blames(changed) > blames(original) => (
            "causal_language",
            "The new text says \"caused by\" or \"causes\". Outcomes show correlation, so leave blame out.",
        ),
        () if !imports(changed).is_subset(&imports(original)) => (
            "import_added",
            "The candidate imports another file. Make that change by hand, and test it with `compare`.",
        ),
        () if kind == Kind::Retire && drops_protected(host, settings, instruction, changed)? => (
            "never_pruneable",
            "The candidate retires an invariant, a rule on secrets or access, or one in evolve.never_retire.",
        ),
        () => return shared(host, instruction.path(), original, changed),
    };
    Ok(Some(GuardRejection::new(reason, message)))
}

/// The rules that bind every proposal.
fn shared(
    host: &Host,
    path: &str,
    original: &Document,
    changed: &Document,
) -> Result<Option<GuardRejection>> {
    let edits = diff::line_edits(original.text(), changed.text());
    let breach = Guard::new(&*host.files, path, original)?.check(&edits).err();
    Ok(breach.map(|breach| GuardRejection::new(&breach.rule.replace('-', "_"), breach.detail)))
}

fn frontmatter(original: &Document, changed: &Document, kind: Kind) -> Option<GuardRejection> {
    let (Some(before), Some(after)) = (keys(original), keys(changed)) else {
        let message = "The frontmatter is not a YAML mapping, so it cannot be compared. Correct it first.";
        return Some(GuardRejection::new("frontmatter_unverifiable", message));
    };
    let may_archive = kind == Kind::Retire && is_archived(changed) && original.frontmatter().is_some();
    let lines = |document: &Document| {
        let text = document.frontmatter().map(|_| document.block_text(0)).unwrap_or_default();
        text.split_inclusive('\n')
            .filter(|line| !(may_archive && line.starts_with("archived:")))
            .collect::<String>()
    };
    if lines(original) == lines(changed) {
        return None;
    }
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let differs = |key: &&String| before.get(*key) != after.get(*key) && !(may_archive && *key == "archived");
    let keys: Vec<String> = names.into_iter().filter(differs).cloned().collect();
    let what = if keys.is_empty() { "its layout or line endings".to_owned() } else { keys.join(", ") };
    let message =
        format!("The candidate changes the frontmatter ({what}), which must stay byte for byte. Restore it.");
    Some(GuardRejection { keys, ..GuardRejection::new("frontmatter_modified", message) })
}

/// `None` if the frontmatter does not parse. A file without any has no keys.
fn keys(document: &Document) -> Option<BTreeMap<String, Yaml>> {
    let name = |key: Yaml| key.as_str().map_or_else(|| format!("{key:?}"), str::to_owned);
    match YamlLoader::load_from_str(document.frontmatter().unwrap_or_default()).ok()?.into_iter().next() {
        None => Some(BTreeMap::new()),
        Some(yaml) => Some(yaml.into_hash()?.into_iter().map(|(key, value)| (name(key), value)).collect()),
    }
}

pub(super) fn is_archived(document: &Document) -> bool {
    keys(document).is_some_and(|keys| keys.get("archived") == Some(&Yaml::Boolean(true)))
}

/// Whether any text that would go with the instruction must stay.
pub(super) fn is_never_pruneable(
    host: &Host,
    settings: &Settings,
    instruction: &Instruction,
) -> Result<bool> {
    let Some(document) = &instruction.artifact.document else {
        return Ok(settings.never_retire.contains(&instruction.id));
    };
    protects(host, settings, instruction, &candidate::extent(document, instruction.block).collect())
}

fn drops_protected(
    host: &Host,
    settings: &Settings,
    instruction: &Instruction,
    changed: &Document,
) -> Result<bool> {
    let original = candidate::document(instruction)?;
    let loaded = if is_archived(changed) { 0 } else { changed.blocks().len() };
    let kept: BTreeSet<&str> = (0..loaded).map(|block| changed.block_id(block)).collect();
    let gone = (0..original.blocks().len()).filter(|&block| !kept.contains(original.block_id(block)));
    protects(host, settings, instruction, &gone.collect())
}

fn protects(
    host: &Host,
    settings: &Settings,
    instruction: &Instruction,
    blocks: &BTreeSet<usize>,
) -> Result<bool> {
    let (document, path) = (candidate::document(instruction)?, instruction.path());
    let listed = |id: &String| {
        let (file, block) =
            id.split_once('#').map_or((id.as_str(), None), |(file, block)| (file, Some(block)));
        let among_them =
            |name| instruction.artifact.find_block(name).is_some_and(|block| blocks.contains(&block));
        host.files.resolve(file).is_ok_and(|file| file == path) && block.is_none_or(among_them)
    };
    let locked = Guard::new(&*host.files, path, document)?.protected();
    let text: Vec<&str> = blocks.iter().map(|&block| document.block_text(block)).collect();
    Ok(settings.never_retire.iter().any(listed)
        || is_protective(&crate::document::text::fold_whitespace(&text.join(" ")))
        || locked.iter().flat_map(|span| document.blocks_in(span)).any(|block| blocks.contains(&block)))
}
