//! Markdown events to a flat list of blocks.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use super::{Span, shadow};
use crate::{Error, Result};

const MAX_NESTING: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum BlockKind {
    Frontmatter,
    Heading,
    Paragraph,
    /// The marker and the item's first paragraph. What it holds besides is a block of its own.
    ListItem,
    /// A table's first row, with the alignment row under it.
    TableHead,
    TableRow,
    Code,
    Comment,
    /// A line of nothing but XML-style tags.
    Tag,
    Divider,
    /// Link definitions and whatever else Markdown does not display.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub kind: BlockKind,
    /// From the first character that is not indentation to the last that is not whitespace.
    pub span: Span,
    /// Where the sentences are: the text after any marker, or each cell of a row.
    pub prose: Vec<Span>,
    /// Inline code, with its backticks.
    pub code: Vec<Span>,
    /// Inline tags and comments.
    pub html: Vec<Span>,
    pub section: usize,
    /// The list item that holds this block, or the head of its table.
    pub parent: Option<usize>,
    /// The innermost [`BlockKind::Tag`] block whose element is open here.
    pub tag: Option<usize>,
    /// 1 to 6 for a heading, else 0.
    pub level: u8,
    /// Whether it lies in a block quote.
    pub quoted: bool,
}

impl Block {
    fn new(kind: BlockKind, span: Span) -> Self {
        let (prose, code, html) = (Vec::new(), Vec::new(), Vec::new());
        Self { kind, span, prose, code, html, section: 0, parent: None, tag: None, level: 0, quoted: false }
    }
}

#[derive(Default)]
struct Builder<'a> {
    text: &'a str,
    blocks: Vec<Block>,
    /// Blanked tag lines not yet passed, last first.
    tags: Vec<Span>,
    open_tags: Vec<(usize, &'a str)>,
    /// The open list items and table.
    containers: Vec<usize>,
    quotes: usize,
    /// Whether inline content extends the last block.
    collecting: bool,
    /// Whether it also extends that block's last run of prose.
    in_run: bool,
    verbatim: bool,
}

pub(super) fn parse(text: &str) -> Result<Vec<Block>> {
    let mut shadow = shadow::cast(text);
    shadow.tags.reverse();
    let mut builder = Builder { text, tags: shadow.tags, ..Builder::default() };
    builder.blocks.extend(shadow.frontmatter.map(|span| Block::new(BlockKind::Frontmatter, span)));
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for (event, span) in Parser::new_ext(&shadow.text, options).into_offset_iter() {
        builder.take(event, span);
        if builder.containers.len() + builder.quotes > MAX_NESTING {
            let message = "Lists and quotes nest deeper than the limit of 200 levels. Flatten them.";
            return Err(Error::input("nesting-too-deep", message));
        }
    }
    builder.fill_gap(text.len());
    Ok(builder.blocks)
}

impl Builder<'_> {
    fn take(&mut self, event: Event, span: Span) {
        match event {
            Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock) => self.verbatim = false,
            _ if self.verbatim => {}
            Event::Start(Tag::Paragraph) if self.collecting && !self.in_run => {}
            Event::Start(Tag::Paragraph) => self.collect(BlockKind::Paragraph, span),
            Event::Start(Tag::Heading { level, .. }) => {
                self.collect(BlockKind::Heading, span);
                self.last().level = level as u8;
            }
            Event::Start(Tag::Item) => {
                let start = self.trimmed(span.clone()).start;
                let marker = self.text[start..span.end].find(char::is_whitespace);
                self.collect(BlockKind::ListItem, start..marker.map_or(span.end, |length| start + length));
                self.containers.push(self.blocks.len() - 1);
            }
            Event::Start(Tag::TableHead) => {
                self.collect(BlockKind::TableHead, span.clone());
                let alignment = self.text[span.end..].split(['\n', '\r']).next().unwrap_or_default();
                self.last().span.end = span.end + alignment.trim_end().len();
                self.containers.push(self.blocks.len() - 1);
            }
            Event::Start(Tag::TableRow) => self.collect(BlockKind::TableRow, span),
            Event::Start(Tag::TableCell) => self.in_run = false,
            Event::Start(Tag::CodeBlock(kind)) => self.code_block(kind, span),
            Event::Start(Tag::HtmlBlock) => {
                let comment = self.text[span.clone()].trim_start().starts_with("<!--");
                self.open(if comment { BlockKind::Comment } else { BlockKind::Code }, span);
                self.verbatim = true;
            }
            Event::Rule => self.open(BlockKind::Divider, span),
            Event::Start(Tag::BlockQuote(_)) => (self.quotes, self.collecting) = (self.quotes + 1, false),
            Event::End(TagEnd::BlockQuote(_)) => self.quotes -= 1,
            Event::End(TagEnd::Item | TagEnd::Table) => {
                self.containers.pop();
                self.collecting = false;
            }
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => self.collecting = false,
            Event::Start(Tag::List(_) | Tag::Table(_)) | Event::End(_) => {}
            Event::SoftBreak | Event::HardBreak | Event::TaskListMarker(_) => {}
            Event::Code(_) => self.inline(span.clone()).code.push(span),
            Event::InlineHtml(_) => self.inline(span.clone()).html.push(span),
            _ => drop(self.inline(span)),
        }
    }

    fn code_block(&mut self, kind: CodeBlockKind, span: Span) {
        self.open(BlockKind::Code, span);
        self.verbatim = true;
        let block = self.last();
        // People indent what they write inside tags, and mean no code by it.
        if kind == CodeBlockKind::Indented && block.tag.is_some() {
            block.kind = BlockKind::Paragraph;
            block.prose.push(block.span.clone());
        }
    }

    fn last(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("a block was just opened")
    }

    fn inline(&mut self, span: Span) -> &mut Block {
        if !self.collecting {
            // Text of a tight list item, after its code block or inner list.
            self.collect(BlockKind::Paragraph, span.clone());
        }
        // The event of an escaped character leaves out its backslash.
        let start = span.start - usize::from(self.text[..span.start].ends_with('\\'));
        let in_run = std::mem::replace(&mut self.in_run, true);
        let block = self.last();
        block.span.end = block.span.end.max(span.end);
        match block.prose.last_mut() {
            Some(run) if in_run => run.end = run.end.max(span.end),
            _ => block.prose.push(start.max(block.span.start)..span.end),
        }
        block
    }

    fn collect(&mut self, kind: BlockKind, span: Span) {
        self.open(kind, span);
        self.collecting = true;
    }

    fn open(&mut self, kind: BlockKind, span: Span) {
        let span = self.trimmed(span);
        self.fill_gap(span.start);
        self.push(kind, span);
        (self.collecting, self.in_run) = (false, false);
    }

    fn push(&mut self, kind: BlockKind, span: Span) {
        let (parent, tag) = (self.containers.last().copied(), self.open_tags.last().map(|open| open.0));
        self.blocks.push(Block { parent, tag, quoted: self.quotes > 0, ..Block::new(kind, span) });
    }

    /// Makes blocks of what the parser passed over before `end`.
    fn fill_gap(&mut self, end: usize) {
        while let Some(tag) = self.tags.pop_if(|tag| tag.start < end) {
            if tag.start >= self.covered() {
                self.other(tag.start);
                self.tag(tag);
            }
        }
        self.other(end);
    }

    fn other(&mut self, end: usize) {
        let gap = self.trimmed(self.covered()..end);
        if self.text[gap.clone()].contains(|c: char| c != '>' && !c.is_whitespace()) {
            self.push(BlockKind::Other, gap);
        }
    }

    fn tag(&mut self, span: Span) {
        let line = &self.text[span.clone()];
        self.push(BlockKind::Tag, span);
        for tag in line.split_inclusive('>').map(str::trim_start) {
            let name = shadow::tag_name(tag).unwrap_or_default();
            let void = tag.ends_with("/>") || matches!(name, "br" | "hr" | "img");
            if tag.starts_with("</") {
                let opened = self.open_tags.iter().rposition(|open| open.1 == name);
                self.open_tags.truncate(opened.unwrap_or(self.open_tags.len()));
            } else if !void && self.open_tags.len() < MAX_NESTING {
                self.open_tags.push((self.blocks.len() - 1, name));
            }
        }
    }

    fn covered(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.span.end)
    }

    /// Without surrounding whitespace, and without what earlier blocks hold.
    fn trimmed(&self, span: Span) -> Span {
        let start = span.start.max(self.covered());
        let text = self.text[start..span.end.max(start)].trim_end();
        start + text.len() - text.trim_start().len()..start + text.len()
    }
}
