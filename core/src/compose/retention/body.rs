//! The words of a block that must be accounted for.

use super::search;
use crate::document::text::fold_whitespace;
use crate::document::{BlockKind, Document, Span};

pub struct Body {
    /// The whole block, with its whitespace folded.
    pub text: String,
    /// Without the list marker, a table's alignment row or a heading's underline.
    pub span: Span,
}

impl Body {
    pub fn of(document: &Document, block: usize) -> Self {
        let source = document.block_text(block);
        let text = fold_whitespace(source);
        let span = match (document.blocks()[block].kind, source.rfind(['\n', '\r'])) {
            (BlockKind::ListItem, _) => text.find(' ').map_or(text.len(), |space| space + 1)..text.len(),
            (BlockKind::TableHead | BlockKind::Heading, Some(last_line)) => {
                0..fold_whitespace(&source[..last_line]).len()
            }
            _ => 0..text.len(),
        };
        Self { text, span }
    }

    pub fn words(&self) -> &str {
        &self.text[self.span.clone()]
    }

    /// They end at `.?!;` before a space, or at a full-width stop, and together they are the whole body.
    pub fn sentences(&self) -> Vec<Span> {
        let (mut sentences, mut start) = (Vec::new(), self.span.start);
        for (at, c) in self.words().char_indices() {
            let end = self.span.start + at + c.len_utf8();
            let spaced = self.text[end..].starts_with(' ');
            if end == self.span.end || "。？！；".contains(c) || (spaced && ".?!;".contains(c)) {
                sentences.push(start..end);
                start = end + usize::from(spaced);
            }
        }
        sentences
    }

    /// Which bytes lie in an occurrence of a quote, and whether each quote occurs.
    pub fn cover(&self, quotes: &[&str]) -> (Vec<bool>, Vec<bool>) {
        let quotes: Vec<String> = quotes.iter().map(|quote| fold_whitespace(quote)).collect();
        let found = search::find_all(&self.text, quotes.iter().map(String::as_str));
        let mut reach = vec![0; self.text.len()];
        for (quote, starts) in &found {
            starts.iter().for_each(|&start| reach[start] = reach[start].max(start + quote.len()));
        }
        let mut end = 0;
        let is_covered = |(at, reach): (usize, usize)| {
            end = end.max(reach);
            at < end
        };
        let occurs = |quote: &String| found.get(quote.as_str()).is_some_and(|starts| !starts.is_empty());
        (reach.into_iter().enumerate().map(is_covered).collect(), quotes.iter().map(occurs).collect())
    }

    /// From the first to the last character of a sentence that means something and is not covered.
    pub fn uncovered(&self, sentence: &Span, covered: &[bool]) -> Option<Span> {
        let characters = self.text[sentence.clone()].char_indices().map(|(at, c)| (sentence.start + at, c));
        let mut open = characters.filter(|&(at, c)| !covered[at] && !" *_`#|>".contains(c));
        let first = open.next()?;
        let last = open.next_back().unwrap_or(first);
        Some(first.0..last.0 + last.1.len_utf8())
    }
}
