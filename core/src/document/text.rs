//! Small operations on text that every module needs.

use sha2::{Digest, Sha256};

use super::Span;

/// Lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    Sha256::digest(bytes).iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

/// Trimmed, with each run of whitespace as one space.
pub fn fold_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, the last an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// One short line that stands for the text in a message.
pub fn excerpt(text: &str) -> String {
    clip(&fold_whitespace(text), 80)
}

/// `1 case`, `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Finds quotes in a text. A quote is verbatim when it has the same words and punctuation in the
/// same order; spacing, emphasis marks, backticks, backslashes and the style of quotation marks
/// may differ, since models do not copy those reliably.
pub struct Quotable {
    folded: String,
    /// For each byte of `folded`, the character of the text that it came from.
    origins: Vec<(u32, u32)>,
}

impl Quotable {
    pub fn new(text: &str) -> Self {
        let (mut folded, mut origins) = (String::new(), Vec::new());
        for (at, original) in text.char_indices() {
            let c = match original {
                '*' | '`' | '\\' => continue,
                '‘' | '’' => '\'',
                '“' | '”' => '"',
                c if c.is_whitespace() && (folded.is_empty() || folded.ends_with(' ')) => continue,
                c if c.is_whitespace() => ' ',
                c => c,
            };
            folded.push(c);
            origins.resize(folded.len(), (at as u32, (at + original.len_utf8()) as u32));
        }
        Self { folded, origins }
    }

    /// Every place where the quote stands. A quote of nothing stands nowhere.
    pub fn find_all(&self, quote: &str) -> Vec<Span> {
        let quote = Self::new(quote).folded;
        let quote = quote.trim_end();
        if quote.is_empty() {
            return Vec::new();
        }
        let span = |at: usize| self.origins[at].0 as usize..self.origins[at + quote.len() - 1].1 as usize;
        self.folded.match_indices(quote).map(|(at, _)| span(at)).collect()
    }

    pub fn has(&self, quote: &str) -> bool {
        !self.find_all(quote).is_empty()
    }
}

/// As in `12,345`.
pub fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    let sign = usize::from(text.starts_with('-'));
    for at in (sign + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

#[test]
fn groups_digits() {
    assert_eq!(
        [0, 999, 1_000, -123, -123_456, 1_234_567].map(grouped),
        ["0", "999", "1,000", "-123", "-123,456", "1,234,567"]
    );
}
