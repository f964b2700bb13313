//! The words that make a sentence bind, and those that weaken one.

use crate::document::Span;

const QUALIFIERS: [&str; 8] =
    ["unless", "except", "however", "only if", "only when", "optional", "optionally", "no longer"];
const BINDING: [&str; 9] =
    ["must", "never", "always", "shall", "should", "only", "required", "do not", "don t"];

/// How often a text holds each qualifier. A second `unless` weakens a rule as the first did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers([u16; QUALIFIERS.len()]);

impl Qualifiers {
    pub fn of(text: &str) -> Self {
        let mut counts = Self::default().0;
        for (phrase, _) in find(text, &QUALIFIERS) {
            counts[phrase] = counts[phrase].saturating_add(1);
        }
        Self(counts)
    }

    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|phrase| self.0[phrase].saturating_add(other.0[phrase])))
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|phrase| self.0[phrase].saturating_sub(other.0[phrase])))
    }

    pub fn first(self) -> Option<&'static str> {
        self.0.iter().position(|&count| count > 0).map(|phrase| QUALIFIERS[phrase])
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
