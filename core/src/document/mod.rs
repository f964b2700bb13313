//! An instruction file as blocks and sections with byte spans.
//!
//! Spans index [`Document::text`]: UTF-8, without the BOM, with line endings as they were.

mod blocks;
mod edit;
mod encoding;
mod imports;
mod position;
mod sections;
mod sentences;
mod shadow;
mod size;
#[cfg(test)]
mod tests;
pub mod text;

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::{Error, Result};
pub use blocks::{Block, BlockKind};
pub use edit::Edit;
pub use encoding::{Encoding, could_hash_to};
pub use imports::Import;
pub use position::Position;
pub use sections::Section;
pub use size::{Size, SizeDelta, tokens_estimate};
pub use text::sha256;

pub type Span = std::ops::Range<usize>;

pub const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, Clone)]
pub struct Document {
    text: String,
    encoding: Encoding,
    blocks: Vec<Block>,
    sections: Vec<Section>,
    ids: OnceCell<Vec<String>>,
    positions: OnceCell<position::Index>,
}

impl Document {
    /// Reads a file's bytes. [`Self::to_bytes`] gives them back exactly.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        check_size(bytes.len() as u64)?;
        let (text, encoding) = encoding::decode(bytes)?;
        Self::build(text, encoding)
    }

    pub fn parse(text: &str) -> Result<Self> {
        Self::decode(text.as_bytes())
    }

    fn build(text: String, encoding: Encoding) -> Result<Self> {
        let mut blocks = blocks::parse(&text)?;
        let sections = sections::outline(&text, &mut blocks);
        Ok(Self { text, encoding, blocks, sections, ids: OnceCell::new(), positions: OnceCell::new() })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.text)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: &Span) -> &str {
        &self.text[span.clone()]
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// In file order. They never overlap, and only whitespace and quote markers lie between them.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn block_text(&self, block: usize) -> &str {
        self.slice(&self.blocks[block].span)
    }

    /// The indexes of the blocks that overlap a span.
    pub fn blocks_in(&self, span: &Span) -> Span {
        let first = self.blocks.partition_point(|block| block.span.end <= span.start);
        first..self.blocks.partition_point(|block| block.span.start < span.end).max(first)
    }

    /// In file order. The first is what precedes any heading, and may hold no block.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The titles of a section's ancestors, then its own. Empty before the first heading.
    pub fn heading_path(&self, section: usize) -> Vec<&str> {
        let chain = std::iter::successors(Some(section), |&index| self.sections[index].parent);
        let mut path: Vec<&str> = chain.filter(|&i| i > 0).map(|i| self.sections[i].title.as_str()).collect();
        path.reverse();
        path
    }

    /// Stays the same while the block's words and heading path do.
    pub fn block_id(&self, block: usize) -> &str {
        &self.ids()[block]
    }

    pub fn block_by_id(&self, id: &str) -> Option<usize> {
        self.ids().iter().position(|known| known == id)
    }

    fn ids(&self) -> &[String] {
        self.ids.get_or_init(|| {
            let mut paths: Vec<String> = Vec::new();
            for section in &self.sections {
                let above = section.parent.map_or("", |parent| &paths[parent]);
                paths.push(sha256(format!("{above}\n{}", section.title)));
            }
            let mut seen = HashMap::new();
            let id = |block: &Block| {
                let words = text::fold_whitespace(self.slice(&block.span));
                let hash = sha256(format!("{}\n{words}", paths[block.section]))[..12].to_owned();
                let occurrence = seen.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
                format!("{hash}-{occurrence}")
            };
            self.blocks.iter().map(id).collect()
        })
    }

    /// The YAML between the frontmatter's two delimiter lines.
    pub fn frontmatter(&self) -> Option<&str> {
        let block = self.blocks.first().filter(|block| block.kind == BlockKind::Frontmatter)?;
        let text = self.slice(&block.span);
        Some(&text[text.find(['\n', '\r'])?..=text.rfind(['\n', '\r'])?])
            .map(|yaml| yaml.trim_start_matches(['\n', '\r']))
    }

    /// The sentences of a block's prose, with their inline markup.
    pub fn sentences(&self, block: usize) -> Vec<Span> {
        sentences::split(&self.text, &self.blocks[block])
    }

    pub fn imports(&self) -> Vec<Import> {
        imports::find(self)
    }

    pub fn size(&self) -> Size {
        Size::of(&self.text)
    }

    /// SHA-256 of the file's bytes.
    pub fn hash(&self) -> String {
        sha256(self.to_bytes())
    }

    pub fn position(&self, offset: usize) -> Position {
        self.positions.get_or_init(|| position::Index::new(&self.text)).position(&self.text, offset)
    }
}

/// Refuses a file that is too large, before it is read.
pub fn check_size(bytes: u64) -> Result<()> {
    if bytes <= MAX_BYTES as u64 {
        return Ok(());
    }
    let message =
        format!("The document has {bytes} bytes, over the limit of 4 MiB. Split it into smaller files.");
    Err(Error::input("document-too-large", message))
}

/// The text of a file that is not Markdown, in any encoding that a document may have.
pub fn decode_text(bytes: &[u8]) -> Result<String> {
    encoding::decode(bytes).map(|(text, _)| text)
}
