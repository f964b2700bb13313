//! Turns the writer's edits into spans, and measures what they really do.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::target::{Target, indentation};
use crate::document::{BlockKind, Document, Edit, Span};
use crate::guard::relocation::{safe_name, skill_file};
use crate::host::path;

/// What is wrong with an edit, in words that the writer can act on.
pub type Checked<T> = std::result::Result<T, String>;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Drafted {
    pub kind: String,
    pub title: String,
    pub rationale: String,
    pub changes: Vec<DraftedChange>,
    /// Ids of quotes.
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct DraftedChange {
    pub op: String,
    pub blocks: Vec<String>,
    pub after: String,
    pub skill: String,
    pub text: String,
}

/// The effect of one edit. Files are indexes into the target's.
#[derive(Debug, Default)]
pub struct Measured {
    pub spans: Vec<(usize, Edit)>,
    /// The path and text of each new skill.
    pub created: Vec<(String, String)>,
    /// Each block that is taken out or replaced, with its file.
    pub removed: Vec<(usize, usize)>,
    /// The text of those blocks.
    taken: Vec<String>,
    /// The text that is put in, but for descriptions.
    pub added: Vec<String>,
    /// It changes the description of a skill.
    pub describes: bool,
}

impl Measured {
    pub fn of(target: &Target, changes: &[DraftedChange]) -> Checked<Self> {
        let mut measured = Self::default();
        changes.iter().try_for_each(|change| measured.add(target, change))?;
        Ok(measured)
    }

    pub fn files(&self) -> BTreeSet<usize> {
        self.spans.iter().map(|(file, _)| *file).collect()
    }

    pub fn removed_text(&self) -> String {
        self.taken.join("\n")
    }

    fn add(&mut self, target: &Target, change: &DraftedChange) -> Checked<()> {
        let text = change.text.trim();
        match change.op.as_str() {
            "insert" | "describe" if text.is_empty() => Err(format!("its `{}` has no text", change.op)),
            "insert" => self.insert(target, &change.after, text),
            "describe" => self.describe(target, &change.skill, text),
            "replace" => self.replace(target, &change.blocks, text),
            "delete" => self.take_out(target, &change.blocks).map(drop),
            "move" => {
                let moved = self.take_out(target, &change.blocks)?;
                self.insert(target, &change.after, &moved)
            }
            "extract" => self.extract(target, change),
            other => Err(format!("there is no op {other:?}")),
        }
    }

    fn insert(&mut self, target: &Target, after: &str, text: &str) -> Checked<()> {
        let (file, anchor) = match after.trim() {
            "" => (0, None),
            label => locate(target, label).map(|(file, block)| (file, Some(block)))?,
        };
        self.spans.push((file, insertion(&target.files[file].document, anchor, text)));
        self.added.push(text.to_owned());
        Ok(())
    }

    fn replace(&mut self, target: &Target, labels: &[String], text: &str) -> Checked<()> {
        let (file, runs) = adjacent_runs(target, labels)?;
        let [blocks] = runs.as_slice() else {
            return Err("the blocks that it replaces are not adjacent".to_owned());
        };
        self.put(target, file, blocks.clone(), text);
        self.added.push(text.to_owned());
        Ok(())
    }

    /// Returns the text of the blocks.
    fn take_out(&mut self, target: &Target, labels: &[String]) -> Checked<String> {
        let (file, runs) = adjacent_runs(target, labels)?;
        let earlier = self.taken.len();
        runs.into_iter().for_each(|blocks| self.put(target, file, blocks, ""));
        Ok(self.taken[earlier..].join("\n\n"))
    }

    /// Puts `text`, which may be nothing, where the blocks are.
    fn put(&mut self, target: &Target, file: usize, blocks: Span, text: &str) {
        let document = &target.files[file].document;
        let span = document.blocks()[blocks.start].span.start..document.blocks()[blocks.end - 1].span.end;
        self.taken.push(document.slice(&span).replace("\r\n", "\n"));
        self.spans.push((file, document.replacement(&blocks, text)));
        self.removed.extend(blocks.map(|block| (file, block)));
    }

    fn extract(&mut self, target: &Target, change: &DraftedChange) -> Checked<()> {
        let folder =
            target.skills_dir.as_ref().ok_or("only this one file may change, so nothing can be extracted")?;
        let moved = self.take_out(target, &change.blocks)?;
        match target.skill(&change.skill) {
            Some(file) => self.spans.push((file, insertion(&target.files[file].document, None, &moved))),
            None => self.created.push(new_skill(target, folder, change, &moved)?),
        }
        self.added.push(moved);
        Ok(())
    }

    fn describe(&mut self, target: &Target, name: &str, text: &str) -> Checked<()> {
        let file = target.skill(name).ok_or_else(|| format!("there is no skill {name:?}"))?;
        let span = description_span(&target.files[file].document);
        let span = span.ok_or_else(|| format!("the skill {name} has no description to replace"))?;
        // A JSON string is a YAML string, whatever it holds.
        let text = format!("description: {}", serde_json::Value::from(text));
        self.spans.push((file, Edit { span, text }));
        self.describes = true;
        Ok(())
    }
}

fn new_skill(target: &Target, folder: &str, change: &DraftedChange, body: &str) -> Checked<(String, String)> {
    let name = &change.skill;
    if *name != safe_name(name) || change.text.trim().is_empty() {
        return Err("a new skill needs a name of lower-case letters, digits and hyphens, and a description"
            .to_owned());
    }
    if target.skill_folders.contains(name) {
        return Err(format!("the name {name} is taken"));
    }
    Ok((path::join(folder, &format!("{name}/SKILL.md")), skill_file(name, &change.text, body)))
}

/// The file and block that an id names.
fn locate(target: &Target, label: &str) -> Checked<(usize, usize)> {
    let mut files = target.files.iter().enumerate().filter(|_| !label.contains('.'));
    files
        .find_map(|(index, file)| Some((index, file.block(label)?)))
        .ok_or_else(|| format!("there is no block {label:?}"))
}

fn adjacent_runs(target: &Target, labels: &[String]) -> Checked<(usize, Vec<Span>)> {
    let located = labels.iter().map(|label| locate(target, label)).collect::<Checked<BTreeSet<_>>>()?;
    let (file, _) = *located.first().ok_or("one of its changes names no block")?;
    let mut runs: Vec<Span> = Vec::new();
    for (other_file, block) in located {
        if other_file != file || target.files[file].document.blocks()[block].kind == BlockKind::Frontmatter {
            return Err("one of its changes spans two files or takes frontmatter".to_owned());
        }
        match runs.last_mut() {
            Some(run) if run.end == block => run.end += 1,
            _ => runs.push(block..block + 1),
        }
    }
    Ok((file, runs))
}

/// Puts `text` after a block and all that it holds, or at the end. An item joins the list beside it.
fn insertion(document: &Document, anchor: Option<usize>, text: &str) -> Edit {
    let at = |offset: usize, text: String| Edit { span: offset..offset, text };
    let blocks = document.blocks();
    let Some(last) = blocks.len().checked_sub(1) else { return at(0, format!("{text}\n")) };
    let ancestors = |block: usize| std::iter::successors(Some(block), |block| blocks[*block].parent);
    let anchor = anchor.or(ancestors(last).last()).unwrap_or(last);
    if text.starts_with('|') && matches!(blocks[anchor].kind, BlockKind::TableHead | BlockKind::TableRow) {
        return at(blocks[anchor].span.end, format!("\n{text}"));
    }
    // Anything but a row goes after the whole table.
    let anchor =
        blocks[anchor].parent.filter(|_| blocks[anchor].kind == BlockKind::TableRow).unwrap_or(anchor);
    let held = (anchor..blocks.len()).take_while(|block| ancestors(*block).any(|above| above == anchor));
    let end = held.last().unwrap_or(anchor);
    let is_item = |document: &Document, block: usize| {
        document.blocks().get(block).is_some_and(|block| block.kind == BlockKind::ListItem)
    };
    let adds_item = Document::parse(text).is_ok_and(|added| is_item(&added, 0));
    if adds_item && is_item(document, anchor) {
        at(blocks[end].span.end, format!("\n{}{text}", indentation(document, anchor)))
    } else if adds_item && is_item(document, end + 1) {
        at(blocks[end + 1].span.start, format!("{text}\n{}", indentation(document, end + 1)))
    } else {
        // Without a blank line, the block that follows could become part of the new one.
        let gap = blocks.get(end + 1).map(|next| document.slice(&(blocks[end].span.end..next.span.start)));
        let spacing = if gap.is_some_and(|gap| gap.matches('\n').count() < 2) { "\n" } else { "" };
        at(blocks[end].span.end, format!("\n\n{text}{spacing}"))
    }
}

/// The `description:` line of the frontmatter, with the indented lines that continue it.
fn description_span(skill: &Document) -> Option<Span> {
    let block = skill.blocks().first().filter(|block| block.kind == BlockKind::Frontmatter)?;
    let start = block.span.start + skill.slice(&block.span).find("\ndescription:")? + 1;
    let mut lines = skill.slice(&(start..block.span.end)).split_inclusive('\n');
    let first = lines.next()?.len();
    let rest: usize = lines.take_while(|line| line.starts_with(char::is_whitespace)).map(str::len).sum();
    Some(start..start + skill.slice(&(start..start + first + rest)).trim_end().len())
}
