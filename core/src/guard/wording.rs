//! The parts of a sentence that a rewrite may neither lose nor invent.

use std::collections::BTreeSet;

/// Words that set a rule's polarity or scope. Any word of a class stands for the class.
const MARKERS: [(&str, &[&str]); 5] = [
    (
        "its negation",
        &[
            "not", "no", "never", "avoid", "without", "nor", "neither", "cannot", "none", "nothing", "❌",
            "🚫", "⛔",
        ],
    ),
    ("its exception", &["unless", "except"]),
    ("\"must\"", &["must"]),
    ("\"only\"", &["only"]),
    ("\"before\"", &["before"]),
];

const FILLER: [&str; 44] = [
    "a", "an", "the", "is", "are", "be", "been", "to", "of", "in", "on", "at", "for", "and", "or", "it",
    "its", "this", "that", "these", "those", "you", "your", "we", "our", "with", "as", "by", "from", "do",
    "does", "so", "then", "will", "should", "can", "please", "make", "sure", "always", "when", "if", "any",
    "also",
];

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '❌' | '🚫' | '⛔')
}

/// Lower-case words, with "n't" as "not". In scripts without spaces each character is a word.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.to_lowercase().replace('’', "'").replace("n't", " not").chars() {
        match c {
            c if is_unspaced(c) => spaced.extend([' ', c, ' ']),
            c if c.is_alphanumeric() => spaced.push(c),
            _ => spaced.push(' '),
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The words that carry meaning, cut to a crude stem.
pub fn content(text: &str) -> BTreeSet<String> {
    let stem = |word: String| {
        let root = ["ing", "ed", "es", "s", "e"]
            .iter()
            .find_map(|end| word.strip_suffix(end).filter(|root| root.len() > 2));
        root.unwrap_or(&word).chars().take(5).collect()
    };
    let is_marker = |word: &str| MARKERS.iter().any(|(_, class)| class.contains(&word));
    words(text)
        .into_iter()
        .filter(|word| !FILLER.contains(&word.as_str()) && !is_marker(word))
        .map(stem)
        .collect()
}

/// The share of `wanted` that `found` has. Nothing wanted is all found.
pub fn share(wanted: &BTreeSet<String>, found: &BTreeSet<String>) -> f64 {
    if wanted.is_empty() { 1.0 } else { wanted.intersection(found).count() as f64 / wanted.len() as f64 }
}

/// The names of the marker classes in the text, outside inline code.
pub fn markers(text: &str) -> Vec<&'static str> {
    let words = words(&text.split('`').step_by(2).collect::<Vec<_>>().join(" "));
    let present = |(_, class): &&(&str, &[&str])| words.iter().any(|word| class.contains(&word.as_str()));
    MARKERS.iter().filter(present).map(|(name, _)| *name).collect()
}

/// Inline code, paths, URLs and numbers.
pub fn literals(text: &str) -> Vec<String> {
    let mut literals = Vec::new();
    for (index, part) in text.split('`').enumerate() {
        if index % 2 == 1 {
            literals.push(crate::document::text::fold_whitespace(part));
            continue;
        }
        for token in
            part.split(|c: char| c.is_whitespace() || is_unspaced(c) || "()[]<>\"“”*|—，。".contains(c))
        {
            let token = token.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'']).trim_start_matches('\'');
            if is_path(token) {
                literals.push(token.to_owned());
            } else {
                let numbers = token
                    .split(|c: char| !c.is_ascii_digit() && c != '.')
                    .map(|number| number.trim_matches('.'));
                literals.extend(numbers.map(str::to_owned));
            }
        }
    }
    literals.retain(|literal| !literal.is_empty());
    literals
}

fn is_path(token: &str) -> bool {
    let extension = |(stem, end): (&str, &str)| {
        stem.len() > 1 && (2..=5).contains(&end.len()) && end.bytes().all(|b| b.is_ascii_lowercase())
    };
    token.contains("://")
        || (token.len() > 1 && (token.starts_with('/') || token.ends_with('/') || token.starts_with("./")))
        || token.rsplit_once('.').is_some_and(extension)
}

/// Whether the text holds the literal whole: `30` is not in `300`.
pub fn has_literal(text: &str, literal: &str) -> bool {
    let text = crate::document::text::fold_whitespace(text);
    let joins = |edge: Option<char>, beside: Option<char>| match (edge, beside) {
        (Some(edge), Some(beside)) if edge.is_ascii_digit() => beside.is_ascii_digit(),
        (Some(edge), Some(beside)) => edge.is_ascii_alphabetic() && beside.is_ascii_alphabetic(),
        _ => false,
    };
    text.match_indices(literal).any(|(at, _)| {
        !joins(literal.chars().next(), text[..at].chars().next_back())
            && !joins(literal.chars().next_back(), text[at + literal.len()..].chars().next())
    })
}

/// Whether a model has addressed the user in text that was meant for the file.
pub(super) fn is_chat(text: &str, document: &str) -> bool {
    const OPENINGS: [&str; 12] = [
        "here is the",
        "here's the",
        "here is a ",
        "here's a ",
        "sure,",
        "sure!",
        "certainly",
        "of course,",
        "i have ",
        "i've ",
        "as an ai",
        "let me know if",
    ];
    let chatty = |line: &&str| {
        OPENINGS.iter().any(|opening| line.to_lowercase().replace('’', "'").starts_with(opening))
    };
    let is_new = |line: &str| !document.contains(&line.chars().take(24).collect::<String>());
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    [lines.next(), lines.next_back()].into_iter().flatten().filter(chatty).any(is_new)
}
