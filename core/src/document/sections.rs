//! The outline that a document's headings make.

use std::collections::HashMap;

use super::{Block, BlockKind, Span, text};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Section {
    /// The heading's text as written. Empty before the first heading.
    pub title: String,
    /// Unique in the document: the title, with its parent's and a number where titles repeat.
    pub name: String,
    pub level: u8,
    pub parent: Option<usize>,
    /// Indexes of its heading and its own blocks, without those of subsections.
    pub blocks: Span,
    /// Where the indexes end once subsections are counted.
    pub subtree_end: usize,
    /// Its own bytes, up to the next heading.
    pub span: Span,
}

/// Also tells each block its section.
pub(super) fn outline(source: &str, blocks: &mut [Block]) -> Vec<Section> {
    let total = blocks.len();
    let section = |title: String, level, parent, block: usize, offset| Section {
        title,
        name: String::new(),
        level,
        parent,
        blocks: block..total,
        subtree_end: total,
        span: offset..source.len(),
    };
    let mut sections = vec![section(String::new(), 0, None, 0, 0)];
    let mut open: Vec<usize> = Vec::new();
    for (index, block) in blocks.iter_mut().enumerate() {
        if block.kind == BlockKind::Heading && !block.quoted {
            let previous = sections.len() - 1;
            (sections[previous].blocks.end, sections[previous].span.end) = (index, block.span.start);
            while let Some(closed) = open.pop_if(|open| sections[*open].level >= block.level) {
                sections[closed].subtree_end = index;
            }
            let title =
                block.prose.first().map_or(String::new(), |run| text::fold_whitespace(&source[run.clone()]));
            sections.push(section(title, block.level, open.last().copied(), index, block.span.start));
            open.push(previous + 1);
        }
        block.section = sections.len() - 1;
    }
    sections[0].subtree_end = sections[0].blocks.end;
    name(&mut sections);
    sections
}

fn name(sections: &mut [Section]) {
    let mut titles: Vec<String> = sections.iter().map(|section| text::clip(&section.title, 120)).collect();
    titles[0] = "(top)".to_owned();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    titles.iter().for_each(|title| *uses.entry(title).or_default() += 1);
    let mut taken: HashMap<String, usize> = HashMap::new();
    for (section, title) in sections.iter_mut().zip(&titles) {
        let mut name = match section.parent {
            Some(parent) if uses[title.as_str()] > 1 => format!("{} > {title}", titles[parent]),
            _ => title.clone(),
        };
        while let Some(count) = taken.get_mut(&name) {
            *count += 1;
            name = format!("{name} ({count})");
        }
        taken.insert(name.clone(), 1);
        section.name = name;
    }
}
