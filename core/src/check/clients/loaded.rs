//! The text that a client really puts in its model's context.

use serde::{Deserialize, Serialize};

use super::{CLAUDE_ON_DEMAND_CHARACTERS, CODEX_BYTES, Client, FileKind, LimitUnit, Loading};
use crate::document::{BlockKind, Document, Import, MAX_BYTES, Span};
use crate::host::{Files, path};
use crate::store;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loaded {
    pub text: String,
    /// The offset in the document from which the client reads nothing.
    pub cut_at: Option<usize>,
    /// The sections that lose text to the cut, in file order.
    pub cut_sections: Vec<CutSection>,
    /// Files higher in the folder chain that spend the cap first, and their bytes.
    pub spent_above: Vec<(String, usize)>,
    pub imports: Vec<Imported>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CutSection {
    pub name: String,
    /// The first line that is not read whole.
    pub line: usize,
    pub bytes_lost: usize,
    pub whole: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Imported {
    pub path: String,
    pub characters: usize,
}

/// What `client` loads when `document` is the file at `file`. Imports that are missing, unreadable
/// or outside the project stay as the words that name them.
pub fn loaded(client: Client, file: &str, document: &Document, files: &dyn Files) -> Loaded {
    let is_skill = FileKind::resembling(file) == Some(FileKind::Skill);
    let spent_above =
        if client == Client::Codex && !is_skill { spent_above(file, files) } else { Vec::new() };
    let exists = |file: &str| matches!(files.stat(file), Ok(Some(_)));
    let cut_at = match client {
        _ if is_skill => None,
        Client::Codex => {
            let left = CODEX_BYTES.saturating_sub(spent_above.iter().map(|(_, bytes)| bytes).sum());
            Some(LimitUnit::Bytes.offset(document.text(), left))
        }
        Client::Claude if client.loading(file, document, &exists) == Some(Loading::OnDemand) => {
            Some(offset_without_comments(document, CLAUDE_ON_DEMAND_CHARACTERS))
        }
        _ => None,
    };
    let cut_at = cut_at.filter(|&at| !document.text()[at..].trim().is_empty());
    let mut expander = Expander { client, files, root: file, imports: Vec::new(), text: String::new() };
    if is_skill {
        expander.text.push_str(document.text());
    } else {
        expander.append(file, document, cut_at.unwrap_or(document.text().len()), client.import_depth());
    }
    let cut_sections = cut_at.map_or(Vec::new(), |at| cut_sections(document, at));
    Loaded { text: expander.text, cut_at, cut_sections, spent_above, imports: expander.imports }
}

/// The files that `client` loads from the folders above `file`, root first.
pub fn chain(client: Client, file: &str, files: &dyn Files) -> Vec<String> {
    let names: &[&str] = match client {
        Client::Codex => &["AGENTS.override.md", "AGENTS.md"],
        Client::Claude => &["CLAUDE.md"],
        Client::Gemini => &["GEMINI.md"],
        Client::Cursor | Client::Copilot => &["AGENTS.md"],
    };
    let exists = |file: &str| matches!(files.stat(file), Ok(Some(_)));
    let has_text =
        |file: &String| matches!(files.stat(file), Ok(Some(stat)) if !stat.is_dir && stat.bytes > 0);
    let in_folder = |folder: &str| names.iter().map(|name| path::join(folder, name)).find(has_text);
    super::folders_above(path::parent(file), &exists).into_iter().rev().filter_map(in_folder).collect()
}

fn spent_above(file: &str, files: &dyn Files) -> Vec<(String, usize)> {
    let bytes = |file: &str| {
        files.stat(file).ok().flatten().map_or(0, |stat| stat.bytes.min(MAX_BYTES as u64) as usize)
    };
    chain(Client::Codex, file, files).into_iter().map(|file| (file.clone(), bytes(&file))).collect()
}

fn comments(document: &Document) -> impl Iterator<Item = Span> {
    let blocks = document.blocks().iter().filter(|block| block.kind == BlockKind::Comment);
    blocks.map(|block| {
        let text = document.slice(&block.span);
        block.span.start..text.rfind("-->").map_or(block.span.end, |end| block.span.start + end + 3)
    })
}

fn offset_without_comments(document: &Document, characters: usize) -> usize {
    let text = document.text();
    let mut offset = LimitUnit::Characters.offset(text, characters);
    for comment in comments(document) {
        if comment.start < offset {
            offset += LimitUnit::Characters.offset(&text[offset..], document.slice(&comment).chars().count());
        }
    }
    offset
}

fn cut_sections(document: &Document, cut_at: usize) -> Vec<CutSection> {
    let sections = document.sections().iter().filter(|section| section.span.end > cut_at);
    sections
        .map(|section| {
            let start = section.span.start.max(cut_at);
            CutSection {
                name: section.name.clone(),
                line: document.position(start).line,
                bytes_lost: section.span.end - start,
                whole: start == section.span.start,
            }
        })
        .collect()
}

struct Expander<'a> {
    client: Client,
    files: &'a dyn Files,
    root: &'a str,
    imports: Vec<Imported>,
    text: String,
}

impl Expander<'_> {
    /// Adds the document up to `end`, then each file that it imports, once.
    fn append(&mut self, file: &str, document: &Document, end: usize, depth: usize) {
        let mut copied = 0;
        if self.client == Client::Claude {
            for comment in comments(document).take_while(|comment| comment.end <= end) {
                self.text.push_str(&document.text()[copied..comment.start]);
                copied = comment.end;
            }
        }
        self.text.push_str(&document.text()[copied..end]);
        if depth == 0 {
            return;
        }
        for import in document.imports().iter().filter(|import| import.span.end <= end) {
            if let Some((target, imported)) = self.read(file, import) {
                self.imports.push(Imported { path: target.clone(), characters: imported.size().characters });
                self.text.push_str(&format!("\n\nContents of {target}:\n\n"));
                self.append(&target, &imported, imported.text().len(), depth - 1);
            }
        }
    }

    fn read(&self, from: &str, import: &Import) -> Option<(String, Document)> {
        let target = path::join(path::parent(from), &import.path);
        let is_new = target != self.root && self.imports.iter().all(|known| known.path != target);
        if !is_new || import.path.starts_with('~') || self.text.len() > MAX_BYTES {
            return None;
        }
        // The text may go to a model, so a cloned file cannot pull in what lies outside its project.
        let resolved = self.files.resolve(&target).ok()?;
        let home = self.files.resolve(path::parent(self.root)).ok()?;
        let is_near = path::is_inside(&resolved)
            || !path::is_inside(&home) && resolved.starts_with(&format!("{home}/"));
        Some((target.clone(), store::read_document(self.files, &target).ok().filter(|_| is_near)?))
    }
}
