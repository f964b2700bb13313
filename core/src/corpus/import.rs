//! New rows, from a whole file or from a text for one section.

use std::collections::{BTreeSet, HashMap};

use super::delta::normalise;
use super::entry::BLANK_LINE;
use super::{Corpus, Row, Tier, VERSION};
use crate::document::{BlockKind, Document, text};
use crate::{Error, Result};

const SEPARATOR: &str = " > ";

impl Corpus {
    /// A row for each block that the corpus has never held, so that a second import picks up hand
    /// edits and brings back nothing that was retired.
    pub fn import(&mut self, document: &Document, ts: &str) -> Result<Vec<Row>> {
        let mut known: HashMap<(Vec<String>, String), Vec<usize>> = HashMap::new();
        for (index, entry) in self.entries.iter().enumerate().rev() {
            known.entry((entry.section.clone(), normalise(&entry.text))).or_default().push(index);
        }
        let (mut rows, mut entry_of) = (Vec::new(), Vec::new());
        for (index, block) in document.blocks().iter().enumerate() {
            let section = document.heading_path(block.section).into_iter().map(str::to_owned).collect();
            let key = (section, normalise(document.block_text(index)));
            if let Some(entry) = known.get_mut(&key).and_then(Vec::pop) {
                entry_of.push(entry);
                continue;
            }
            let row = Row { section: key.0, ..self.row(document, index, &entry_of, "import", ts) };
            entry_of.push(self.entries.len());
            rows.push(self.push(row)?);
        }
        Ok(rows)
    }

    /// A row for each block of `text`, at the end of a section.
    pub fn add(&mut self, section: &str, text: &str, tier: Tier, ts: &str) -> Result<Vec<Row>> {
        let document = Document::parse(text.trim())?;
        let blocks = document.blocks();
        if blocks.is_empty() {
            return Err(Error::input("empty-entry", "The entry has no text. Give it with --text."));
        }
        if document.sections().len() > 1 {
            let message =
                "The text holds a heading. Name the heading with --section, and leave it out of --text.";
            return Err(Error::input("heading-in-entry", message));
        }
        let section = self.section(section)?;
        let first = self.entries.len();
        let entry_of: Vec<usize> = (first..first + blocks.len()).collect();
        let mut rows = Vec::new();
        for index in 0..blocks.len() {
            let mut row =
                Row { section: section.clone(), tier, ..self.row(&document, index, &entry_of, "add", ts) };
            if index == 0 && self.continues_list(&section, &row.text) {
                row.gap = Some("\n".to_owned());
            }
            rows.push(self.push(row)?);
        }
        let rendering = self.full()?;
        if let Some(&lost) = entry_of.iter().find(|&&entry| !rendering.stands_alone(entry)) {
            let message = format!(
                "{:?} would run together with the text around it. Close any open code fence or comment.",
                text::excerpt(&self.entries[lost].text)
            );
            return Err(Error::input("entry-not-a-block", message));
        }
        Ok(rows)
    }

    /// `entry_of` gives the entry of each earlier block.
    fn row(&self, document: &Document, index: usize, entry_of: &[usize], origin: &str, ts: &str) -> Row {
        let block = &document.blocks()[index];
        let text = to_lf(document.block_text(index));
        let gap = match index.checked_sub(1) {
            Some(previous) => {
                to_lf(document.slice(&(document.blocks()[previous].span.end..block.span.start)))
            }
            None => {
                [BLANK_LINE, document.text()[..block.span.start].rsplit(['\n', '\r']).next().unwrap_or("")]
                    .concat()
            }
        };
        Row {
            version: VERSION,
            id: self.fresh_id(&text, ts),
            text,
            origin: origin.to_owned(),
            ts: ts.to_owned(),
            level: (block.kind == BlockKind::Heading && !block.quoted).then_some(block.level),
            parent: block.parent.map(|parent| self.entries[entry_of[parent]].id.clone()),
            gap: Some(gap).filter(|gap| gap != BLANK_LINE),
            ..Row::default()
        }
    }

    fn continues_list(&self, section: &[String], text: &str) -> bool {
        let last = self.live().filter(|entry| entry.section == section && entry.parent.is_none()).last();
        let bullets = ["- ", "* ", "+ "];
        last.is_some_and(|last| {
            bullets.iter().any(|bullet| text.starts_with(bullet) && last.text.starts_with(bullet))
        })
    }

    /// The heading path that a person means by `Testing` or `Testing > Unit tests`: the end of a
    /// path that exists, followed by any new titles.
    fn section(&self, wanted: &str) -> Result<Vec<String>> {
        let title = |part: &str| text::fold_whitespace(part.trim().trim_start_matches('#'));
        let titles: Vec<String> =
            wanted.split(SEPARATOR).map(title).filter(|title| !title.is_empty()).collect();
        let paths: BTreeSet<&[String]> = self
            .live()
            .flat_map(|entry| (1..=entry.section.len()).map(|depth| &entry.section[..depth]))
            .collect();
        for known in (1..=titles.len()).rev() {
            let name = titles[..known].join(SEPARATOR).to_lowercase();
            let named_from =
                |path: &[String], start: usize| path[start..].join(SEPARATOR).to_lowercase() == name;
            let mut found: Vec<&[String]> =
                paths.iter().copied().filter(|path| named_from(path, 0)).collect();
            if found.is_empty() {
                found
                    .extend(paths.iter().filter(|path| (1..path.len()).any(|start| named_from(path, start))));
            }
            match found.as_slice() {
                [] => {}
                [path] => return Ok([path, &titles[known..]].concat()),
                _ => {
                    let names: Vec<String> =
                        found.iter().map(|path| format!("{:?}", path.join(SEPARATOR))).collect();
                    let message =
                        format!("{wanted:?} could mean {}. Give the whole path.", names.join(" or "));
                    return Err(Error::input("section-ambiguous", message));
                }
            }
        }
        // A file with one title keeps one: a new section goes under it.
        let mut tops = self.live().filter(|entry| entry.level.is_some() && entry.section.len() == 1);
        Ok(match (tops.next(), tops.next()) {
            (Some(top), None) if top.level == Some(1) && !titles.is_empty() => {
                [top.section.clone(), titles].concat()
            }
            _ => titles,
        })
    }
}

fn to_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
