//! Rules that are stated twice, word for word apart from case, emphasis and contractions.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use super::english::Kind;
use super::notice::{Notice, NoticeCode};
use super::patterns::negation::Form;
use super::reading::{self, Line, Passage};
use crate::document::{BlockKind, Document, text};

/// Repeats named for one file. The rest are counted.
const MOST_REPEATS: usize = 100;

/// A file's rules, and the line on which each is first stated.
pub struct Rules(HashMap<u64, usize>);

impl Rules {
    pub fn of(document: &Document) -> Self {
        let lower = document.text().to_ascii_lowercase();
        let mut lines = HashMap::new();
        for (key, _, line) in rules(document, &reading::read(document, &lower)) {
            lines.entry(key).or_insert_with(|| document.position(line.sentence.span.start).line);
        }
        Self(lines)
    }
}

/// `companions` are the files that load with this one.
pub fn notices(document: &Document, passages: &[Passage], companions: &[(&str, &Rules)]) -> Vec<Notice> {
    let mut seen = HashMap::new();
    let repeated = |(key, block, line): (u64, usize, &Line)| {
        let span = &line.sentence.span;
        let first = *seen.entry(key).or_insert(span.start);
        let place = if first < span.start {
            format!("on line {}", document.position(first).line)
        } else {
            let (file, line) =
                companions.iter().find_map(|(file, rules)| Some((file, rules.0.get(&key)?)))?;
            format!("at {file}:{line}, which loads with this file")
        };
        let message = format!("\"{}\" is also {place}. Keep one.", text::excerpt(document.slice(span)));
        Some(Notice::at(NoticeCode::DuplicateRule, document, block, span.start, message))
    };
    let mut repeats = rules(document, passages).filter_map(repeated);
    let mut notices: Vec<Notice> = repeats.by_ref().take(MOST_REPEATS).collect();
    if let (Some(last), others @ 1..) = (notices.last_mut(), repeats.count()) {
        last.message += &format!(" {others} more repeats follow.");
    }
    notices
}

fn rules<'a>(
    document: &'a Document,
    passages: &'a [Passage],
) -> impl Iterator<Item = (u64, usize, &'a Line<'a>)> {
    // The same words in two rows or two procedures apply to different things.
    let stands_alone = |block: &usize| {
        let is_step = document.block_text(*block).starts_with(|c: char| c.is_ascii_digit());
        matches!(document.blocks()[*block].kind, BlockKind::Paragraph | BlockKind::ListItem) && !is_step
    };
    (0..passages.len()).filter(stands_alone).flat_map(move |block| {
        passages[block].lines.iter().filter_map(move |line| Some((key(document, line)?, block, line)))
    })
}

fn key(document: &Document, line: &Line) -> Option<u64> {
    let sentence = &line.sentence;
    if !(line.ban.is_some() || sentence.is_directive()) || sentence.ends_with_colon() {
        return None;
    }
    let (mut hasher, mut words) = (DefaultHasher::new(), 0);
    hasher.write_u8(u8::from(line.ban.as_ref().is_some_and(|ban| ban.form == Form::Inherited)));
    for token in sentence.tokens.iter().filter(|token| token.is_content()) {
        let written = &document.text()[token.start as usize..token.end as usize];
        hasher.write(if token.kind == Kind::Word { token.text } else { written }.as_bytes());
        hasher.write_u8(0);
        words += 1;
    }
    (words >= 3).then(|| hasher.finish())
}
