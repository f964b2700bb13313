//! The words that make a sentence bind, and those that weaken one.

use crate::document::Span;

const QUALIFIERS: [&str; 8] =
    ["unless", "except", "however", "only if", "only when", "optional", "optionally", "no longer"];
const BINDING: [&str; 9] =
    ["must", "never", "always", "shall", "should", "only", "required", "do not", "don t"];

/// A set of qualifiers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers(u8);

impl Qualifiers {
    pub fn of(text: &str) -> Self {
        Self(find(text, &QUALIFIERS).into_iter().fold(0, |set, (phrase, _)| set | 1 << phrase))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn first(self) -> Option<&'static str> {
        QUALIFIERS.get(self.0.trailing_zeros() as usize).copied()
    }
}

/// Where the text holds a binding word or a qualifier, in order.
pub fn binding(text: &str) -> Vec<Span> {
    let mut spans: Vec<Span> =
        [&BINDING[..], &QUALIFIERS].iter().flat_map(|list| find(text, list)).map(|hit| hit.1).collect();
    spans.sort_by_key(|span| span.start);
    spans
}

/// Each run of letters and digits, with its offset.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// Phrases have one or two words. Case, emphasis and line breaks between the words do not matter.
fn find(text: &str, phrases: &[&str]) -> Vec<(usize, Span)> {
    let phrases: Vec<(&str, &str)> =
        phrases.iter().map(|phrase| phrase.rsplit_once(' ').unwrap_or(("", phrase))).collect();
    let (mut found, mut previous) = (Vec::new(), (0, ""));
    for (at, word) in words(text) {
        for (index, (first, last)) in phrases.iter().enumerate() {
            if word.eq_ignore_ascii_case(last) && (first.is_empty() || previous.1.eq_ignore_ascii_case(first))
            {
                found.push((index, if first.is_empty() { at } else { previous.0 }..at + word.len()));
            }
        }
        previous = (at, word);
    }
    found
}

#[test]
fn matches_whole_words_through_markup() {
    assert_eq!(Qualifiers::of("**Only**\nwhen asked").first(), Some("only when"));
    assert_eq!(Qualifiers::of("Exceptions are only logged.").first(), None);
    assert_eq!(binding("Café: don’t add mustard"), vec![Span { start: 7, end: 14 }]);
}
