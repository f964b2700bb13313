//! Changing a document. Bytes outside an edit stay, as do the encoding, BOM and line endings.

use super::{BlockKind, Document, Span, check_size};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    /// Its line endings are changed to those of the line where it lands.
    pub text: String,
}

impl Document {
    /// The edits may come in any order, but may not overlap.
    pub fn edited(&self, edits: &[Edit]) -> Result<Self> {
        let mut edits: Vec<&Edit> = edits.iter().collect();
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for edit in edits {
            let (Some(kept), Some(_)) =
                (self.text.get(copied..edit.span.start), self.text.get(edit.span.clone()))
            else {
                return Err(Error::input(
                    "bad-edit",
                    "Two edits overlap, or one lies outside the text. Make them again.",
                ));
            };
            text.push_str(kept);
            text.push_str(&self.as_written(edit));
            copied = edit.span.end;
        }
        text.push_str(&self.text[copied..]);
        self.with_text(text)
    }

    /// The edit's text with the line endings that it will get.
    pub fn as_written(&self, edit: &Edit) -> String {
        to_lf(&edit.text).replace('\n', self.line_ending_at(edit.span.start))
    }

    /// Another text in this document's encoding.
    pub fn with_text(&self, text: String) -> Result<Self> {
        if let Some(c) = self.encoding.unwritable(&text) {
            let encoding = self.encoding.name();
            let message = format!(
                "The new text holds {c:?}, which {encoding} cannot store. Save the file as UTF-8 first."
            );
            return Err(Error::input("unwritable-character", message));
        }
        check_size(self.encoding.encode(&text).len() as u64)?;
        Self::build(text, self.encoding)
    }

    /// The text with every line ending as LF, which is how models see it.
    pub fn lf_text(&self) -> String {
        to_lf(&self.text)
    }

    /// The edit that puts `text` where a run of blocks is. `text` starts at the first block's
    /// indentation. Blank text removes the blocks with their lines.
    pub fn replacement(&self, blocks: &Span, text: &str) -> Edit {
        let span = self.blocks[blocks.start].span.start..self.blocks[blocks.end - 1].span.end;
        if !text.trim().is_empty() {
            return Edit { span, text: text.trim().to_owned() };
        }
        // Of the gaps on either side one must go. The wider one stays, so that what surrounds the
        // blocks is no closer than it was: a list and the paragraph after it never fuse.
        let before = blocks.start.checked_sub(1).map(|block| self.blocks[block].span.end..span.start);
        let after = self.blocks.get(blocks.end).map(|block| span.end..block.span.start);
        let breaks = |gap: &Span| super::position::line_ends(self.slice(gap).as_bytes()).count();
        let line_start =
            |gap: &Span| self.slice(gap).rfind(['\n', '\r']).map_or(gap.end, |at| gap.start + at + 1);
        let fuses = |gap: &Span| breaks(gap) == 1 && self.blocks[blocks.end].kind == BlockKind::Paragraph;
        let span = match (before, after) {
            // A fence can part two paragraphs with no blank line. Its own line then becomes one.
            (Some(before), Some(after)) if fuses(&before) && fuses(&after) => line_start(&before)..span.end,
            (Some(before), Some(after)) if breaks(&before) > breaks(&after) => {
                line_start(&before)..line_start(&after)
            }
            (Some(before), _) => before.start..span.end,
            (None, Some(after)) => 0..line_start(&after),
            (None, None) => span,
        };
        Edit { span, text: String::new() }
    }

    fn line_ending_at(&self, offset: usize) -> &'static str {
        let ends = ['\n', '\r'];
        let nearest = self.text[offset..].find(ends).map(|at| offset + at).or_else(|| self.text.rfind(ends));
        match nearest.map(|at| self.text.split_at(at)) {
            Some((before, rest))
                if rest.starts_with("\r\n") || (rest.starts_with('\n') && before.ends_with('\r')) =>
            {
                "\r\n"
            }
            Some((_, rest)) if rest.starts_with('\r') => "\r",
            _ => "\n",
        }
    }
}

fn to_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
