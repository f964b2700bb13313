//! What a set of items does to each file. Nothing here writes.

use std::collections::BTreeMap;

use super::{Change, Item, Proposal};
use crate::document::{Document, Edit, tokens_estimate};
use crate::host::path;
use crate::{Error, Result};

/// Retired text is kept here, under its old path.
pub const ARCHIVE: &str = ".loadbearing/archive";

/// `None` is a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Each touched file as the items leave it, by path.
pub(super) type Plan = BTreeMap<String, Option<Document>>;
type Reader<'a> = &'a dyn Fn(&str) -> Result<Option<Document>>;

/// `read` supplies the files as they are now.
pub(super) fn plan(items: &[&Item], read: Reader) -> Result<Plan> {
    let mut files = Plan::new();
    for (path, edits) in edits_by_file(items)? {
        let document = read(path)?.ok_or_else(|| missing(path))?;
        files.insert(path.to_owned(), Some(document.edited(&edits).map_err(|error| error.in_file(path))?));
    }
    for change in items.iter().flat_map(|item| &item.changes) {
        let mut take = |path: &str| files.remove(path).map_or_else(|| read(path), Ok);
        let (path, document) = match change {
            Change::Edit { .. } => continue,
            Change::Create { path, text } => match take(path)? {
                None => (path, Some(Document::parse(text)?)),
                Some(_) => {
                    let message = format!("{path} exists already. Move it away, or make the proposal again.");
                    return Err(Error::input("file-exists", message));
                }
            },
            Change::Append { path, text } => (path, Some(appended(take(path)?, text)?)),
            Change::Archive { path } => {
                let shelf = archive_path(path);
                let retired = take(path)?.ok_or_else(|| missing(path))?;
                // Blocks that were retired from this file earlier follow it.
                let earlier = take(&shelf)?.map(|earlier| earlier.text().to_owned()).unwrap_or_default();
                files.insert(shelf, Some(appended(Some(retired), &earlier)?));
                (path, None)
            }
        };
        files.insert(path.clone(), document);
    }
    Ok(files)
}

fn archive_path(file: &str) -> String {
    let inside = if path::is_inside(file) { file.to_owned() } else { path::slug(file) + ".md" };
    path::join(ARCHIVE, &inside)
}

fn missing(path: &str) -> Error {
    Error::input("file-missing", format!("{path} does not exist. Restore it, or make the proposal again."))
}

fn appended(document: Option<Document>, text: &str) -> Result<Document> {
    let Some(document) = document else { return Document::parse(text) };
    let end = document.text().len();
    let unfinished = end > 0 && !text.is_empty() && !document.text().ends_with('\n');
    document.edited(&[Edit { span: end..end, text: format!("{}{text}", if unfinished { "\n" } else { "" }) }])
}

fn edits_by_file<'a>(items: &[&'a Item]) -> Result<BTreeMap<&'a str, Vec<Edit>>> {
    let mut owned = Vec::new();
    for item in items {
        for change in &item.changes {
            if let Change::Edit { path, start, end, text } = change {
                owned.push((path.as_str(), Edit { span: *start..*end, text: text.clone() }, &item.id));
            }
        }
    }
    owned.sort_by_key(|(path, edit, _)| (*path, edit.span.start, edit.span.end));
    for pair in owned.windows(2) {
        let ((path, first, first_id), (other_path, second, second_id)) = (&pair[0], &pair[1]);
        if path == other_path && second.span.start < first.span.end {
            let message =
                format!("{first_id} and {second_id} change the same text of {path}. Reject one of them.");
            return Err(Error::input("items-overlap", message));
        }
    }
    let mut edits: BTreeMap<&str, Vec<Edit>> = BTreeMap::new();
    for (path, edit, _) in owned {
        edits.entry(path).or_default().push(edit);
    }
    Ok(edits)
}

fn changes(bases: &BTreeMap<String, String>, items: &[&Item]) -> Result<Vec<FileChange>> {
    let files = plan(items, &|path| bases.get(path).map(|text| Document::parse(text)).transpose())?;
    let change = |(path, after): (String, Option<Document>)| FileChange {
        before: bases.get(&path).cloned(),
        after: after.map(|document| document.text().to_owned()),
        path,
    };
    Ok(files.into_iter().map(change).collect())
}

impl Proposal {
    /// The texts before and after these items, from the stored bases.
    pub fn changes(&self, items: &[&Item]) -> Result<Vec<FileChange>> {
        changes(&self.bases, items)
    }
}

pub(super) fn token_change(bases: &BTreeMap<String, String>, item: &Item) -> Result<i32> {
    let tokens = |text: &Option<String>| text.as_deref().map_or(0, |text| tokens_estimate(text) as i32);
    let changed = changes(bases, &[item])?;
    let existing = changed.iter().filter(|change| change.before.is_some());
    Ok(existing.map(|change| tokens(&change.after) - tokens(&change.before)).sum())
}

/// Equal but for line endings, which git may convert between two checkouts.
pub(super) fn same_text(a: &str, b: &str) -> bool {
    a.replace("\r\n", "\n") == b.replace("\r\n", "\n")
}
