//! Code fences that hold another fence of the same length.
//!
//! Markdown ends the outer fence at the inner one's end, and from there on takes prose for code and
//! code for prose. A model reads on regardless, so the rules in such a block still count.

use crate::document::{BlockKind, Document, Span};

pub struct Misnested {
    pub block: usize,
    /// From the line after the opening fence up to the inner fence.
    pub prose: Span,
}

pub fn misnested(document: &Document) -> Vec<Misnested> {
    let code = document.blocks().iter().enumerate().filter(|(_, block)| block.kind == BlockKind::Code);
    code.filter_map(|(index, block)| {
        let mut lines = document.slice(&block.span).split_inclusive('\n');
        // A fence that names a language was meant as code.
        let start = block.span.start + lines.next().filter(|line| line.trim_end() == "```")?.len();
        let mut end = start;
        for line in lines {
            if line.strip_prefix("```").is_some_and(|language| language.starts_with(char::is_alphabetic)) {
                return Some(Misnested { block: index, prose: start..end });
            }
            end += line.len();
        }
        None
    })
    .collect()
}
