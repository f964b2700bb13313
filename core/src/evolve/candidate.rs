//! A changed file, held in memory, and the changes that would bring it about.

use super::Kind;
use super::guards::is_archived;
use super::targets::has_frontmatter;
use crate::document::{BlockKind, Document, Edit, Span};
use crate::evidence::Instruction;
use crate::proposal::{ARCHIVE, Change};
use crate::{Error, Result, diff};

pub(super) struct Candidate {
    pub kind: Kind,
    pub document: Document,
    pub changes: Vec<Change>,
    /// What takes the instruction's place. Empty if it is retired.
    pub text: String,
    pub reason: String,
}

pub(super) fn document(instruction: &Instruction) -> Result<&Document> {
    let message =
        || format!("{} cannot be read as a document. Check its size and encoding.", instruction.path());
    instruction.artifact.document.as_ref().ok_or_else(|| Error::input("artifact_unresolved", message()))
}

pub(super) fn rewrite(instruction: &Instruction, text: &str, reason: &str) -> Result<Candidate> {
    let original = document(instruction)?;
    let (edits, text) = match instruction.block {
        Some(block) => {
            let text = with_marker(original, block, text.trim());
            (vec![Edit { span: original.blocks()[block].span.clone(), text: text.clone() }], text)
        }
        None => {
            let old = original.lf_text();
            let text = format!("{}{}", text.trim_end(), &old[old.trim_end().len()..]);
            (diff::line_edits(original.text(), &text), text)
        }
    };
    let document = original.edited(&edits)?;
    let changes = edits.into_iter().map(|edit| Change::edit(instruction.path(), edit)).collect();
    Ok(Candidate { kind: Kind::Rewrite, document, changes, text, reason: reason.to_owned() })
}

/// Models often answer with the sentence alone, which would break the list or heading around it.
fn with_marker(document: &Document, block: usize, text: &str) -> String {
    let block = &document.blocks()[block];
    let marked = matches!(block.kind, BlockKind::ListItem | BlockKind::Heading);
    let same_kind = Document::parse(text)
        .is_ok_and(|new| new.blocks().first().is_none_or(|first| first.kind == block.kind));
    match block.prose.first() {
        Some(prose) if marked && !same_kind => {
            format!("{}{text}", document.slice(&(block.span.start..prose.start)))
        }
        _ => text.to_owned(),
    }
}

/// The blocks that go when the instruction does: a list item takes what is nested in it.
pub(super) fn extent(document: &Document, block: Option<usize>) -> Span {
    let blocks = document.blocks();
    let Some(first) = block else { return 0..blocks.len() };
    let nested =
        blocks[first + 1..].iter().take_while(|block| block.parent.is_some_and(|parent| parent >= first));
    first..first + 1 + nested.count()
}

/// A file needs frontmatter to carry the flag. A block must be content, and not the last of it.
pub(super) fn can_retire(instruction: &Instruction) -> bool {
    let (Some(document), Some(block)) = (&instruction.artifact.document, instruction.block) else {
        return has_frontmatter(instruction)
            && !instruction.artifact.document.as_ref().is_some_and(is_archived);
    };
    let structure = [BlockKind::Frontmatter, BlockKind::Heading, BlockKind::Tag];
    let others = document.blocks().len() - extent(document, Some(block)).len();
    !structure.contains(&document.blocks()[block].kind) && others > usize::from(has_frontmatter(instruction))
}

pub(super) fn retire(instruction: &Instruction, reason: &str, in_place: bool) -> Result<Candidate> {
    let (original, path) = (document(instruction)?, instruction.path());
    let (edits, archiving) = match instruction.block {
        Some(block) => {
            let blocks = extent(original, Some(block));
            let entry = Change::Append {
                path: format!("{ARCHIVE}/{path}"),
                text: archive_entry(original, &blocks, reason),
            };
            (vec![original.replacement(&blocks, "")], Some(entry))
        }
        None => {
            (archived_flag(original, reason), (!in_place).then(|| Change::Archive { path: path.to_owned() }))
        }
    };
    let document = original.edited(&edits)?;
    let changes = edits.into_iter().map(|edit| Change::edit(path, edit)).chain(archiving).collect();
    Ok(Candidate { kind: Kind::Retire, document, changes, text: String::new(), reason: reason.to_owned() })
}

fn archive_entry(document: &Document, blocks: &Span, reason: &str) -> String {
    let all = document.blocks();
    let text = document.slice(&(all[blocks.start].span.start..all[blocks.end - 1].span.end));
    let headings = document.heading_path(all[blocks.start].section).join(" > ");
    let place = if headings.is_empty() { "the top of the file" } else { &headings };
    let end = if document.text().contains("\r\n") { "\r\n" } else { "\n" };
    format!("## Retired from {place}{end}{end}Reason: {reason}{end}{end}{text}{end}{end}")
}

/// Sets `archived: true` as the last key of the frontmatter, and notes the reason under it.
fn archived_flag(document: &Document, reason: &str) -> Vec<Edit> {
    let span = document.blocks().first().map_or(0..0, |frontmatter| frontmatter.span.clone());
    let text = document.slice(&span);
    let closing = span.start + text.rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let old_flag = text.find("\narchived:").map(|at| {
        let line = at + 1..at + 1 + text[at + 1..].find('\n').map_or(0, |end| end + 1);
        span.start + line.start..span.start + line.end
    });
    vec![
        Edit { span: old_flag.unwrap_or(closing..closing), text: "archived: true\n".to_owned() },
        Edit { span: span.end..span.end, text: format!("\n\n> Archived. {reason}\n") },
    ]
}
