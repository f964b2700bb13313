//! `<!-- loadbearing:ignore CODE… -->` for one block, and `loadbearing:ignore-file` for the file.

use crate::document::{BlockKind, Document};

/// The codes that comments name. A comment that names none covers all.
#[derive(Default)]
pub struct Silenced<'a>(Vec<Vec<&'a str>>);

impl<'a> Silenced<'a> {
    pub fn covers(&self, code: &str) -> bool {
        self.0.iter().any(|codes| codes.is_empty() || codes.contains(&code))
    }

    fn read(comments: impl Iterator<Item = &'a str>, directive: &str) -> Self {
        let codes = |comment: &'a str| {
            let inside = comment.strip_prefix("<!--")?.split("-->").next()?;
            // What follows " -- " is the author's note.
            let mut words = inside.split([' ', ',', '\n', '\r', '\t']).filter(|word| !word.is_empty());
            (words.next()? == directive).then(|| words.take_while(|word| *word != "--").take(16).collect())
        };
        Self(comments.filter_map(codes).take(16).collect())
    }
}

/// Comments inside the block, and one on the line above it.
pub fn at_block(document: &Document, block: usize) -> Silenced<'_> {
    let blocks = document.blocks();
    let above =
        block.checked_sub(1).map(|above| &blocks[above]).filter(|above| above.kind == BlockKind::Comment);
    let comments = above.map(|above| &above.span).into_iter().chain(&blocks[block].html);
    Silenced::read(comments.map(|span| document.slice(span)), "loadbearing:ignore")
}

pub fn in_file(document: &Document) -> Silenced<'_> {
    let comments = document.blocks().iter().filter(|block| block.kind == BlockKind::Comment);
    Silenced::read(comments.map(|block| document.slice(&block.span)), "loadbearing:ignore-file")
}
