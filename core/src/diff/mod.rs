//! Differences between texts as plain data, for terminals, reports and the page.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use crate::document::Edit;
use crate::document::text::{clip, fold_whitespace};

/// Past this many differing parts on the two sides, a quadratic search would stall the page.
const SEARCH_LIMIT: usize = 12_000;
const CONTEXT_LINES: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum DiffSide {
    Same,
    Removed,
    Added,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct DiffPiece {
    pub side: DiffSide,
    pub text: String,
}

/// The steps that turn `old` into `new`. They cover both, in order.
pub fn align(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut numbers = HashMap::new();
    let mut numbered = [Vec::new(), Vec::new()];
    for (side, parts) in numbered.iter_mut().zip([old, new]) {
        for part in parts {
            let next = numbers.len();
            side.push(*numbers.entry(*part).or_insert(next));
        }
    }
    capture_diff_slices(Algorithm::Myers, &numbered[0], &numbered[1])
}

/// A word-level diff. The pieces that are not `Added` spell `old`; those not `Removed` spell `new`.
pub fn words(old: &str, new: &str) -> Vec<DiffPiece> {
    let (old, new) = (lines(old), lines(new));
    let mut pieces = Vec::new();
    for step in align(&old, &new) {
        let (before, after) = (old[step.old_range()].concat(), new[step.new_range()].concat());
        if step.tag() == DiffTag::Equal {
            push(&mut pieces, DiffSide::Same, &before);
        } else {
            push_words(&mut pieces, &before, &after);
        }
    }
    pieces
}

fn push_words(pieces: &mut Vec<DiffPiece>, before: &str, after: &str) {
    let (old, new) = (split_words(before), split_words(after));
    let (mut removed, mut added) = (String::new(), String::new());
    if old.len() + new.len() > SEARCH_LIMIT {
        (removed, added) = (before.to_owned(), after.to_owned());
    } else {
        let steps = align(&old, &new);
        for (index, step) in steps.iter().enumerate() {
            let text = old[step.old_range()].concat();
            // A lone space between two changes would chop one rewrite into confetti.
            let bridge = text == " " && index > 0 && index + 1 < steps.len();
            if step.tag() == DiffTag::Equal && !bridge {
                push(pieces, DiffSide::Removed, &std::mem::take(&mut removed));
                push(pieces, DiffSide::Added, &std::mem::take(&mut added));
                push(pieces, DiffSide::Same, &text);
            } else {
                removed += &text;
                added += &new[step.new_range()].concat();
            }
        }
    }
    push(pieces, DiffSide::Removed, &removed);
    push(pieces, DiffSide::Added, &added);
}

fn push(pieces: &mut Vec<DiffPiece>, side: DiffSide, text: &str) {
    match pieces.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.side == side => last.text += text,
        _ => pieces.push(DiffPiece { side, text: text.to_owned() }),
    }
}

/// Runs of letters and digits, and every other character alone. Scripts without spaces go by character.
fn split_words(text: &str) -> Vec<&str> {
    let joins = |c: char| (c.is_alphanumeric() || c == '_') && c < '\u{2e80}';
    let (mut parts, mut start, mut in_word) = (Vec::new(), 0, false);
    for (at, c) in text.char_indices() {
        if at > start && !(in_word && joins(c)) {
            parts.push(&text[start..at]);
            start = at;
        }
        in_word = joins(c);
    }
    parts.extend(Some(&text[start..]).filter(|rest| !rest.is_empty()));
    parts
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// The edits that turn `old` into `new`, line by line and whatever their endings.
pub fn line_edits(old: &str, new: &str) -> Vec<Edit> {
    let new = new.replace("\r\n", "\n");
    let old_lf = old.replace("\r\n", "\n");
    let new = lines(&new);
    let mut starts = vec![0];
    for line in lines(old) {
        starts.push(starts[starts.len() - 1] + line.len());
    }
    let changed = align(&lines(&old_lf), &new).into_iter().filter(|step| step.tag() != DiffTag::Equal);
    let edit = |step: DiffOp| Edit {
        span: starts[step.old_range().start]..starts[step.old_range().end],
        text: new[step.new_range()].concat(),
    };
    changed.map(edit).collect()
}

/// A unified diff of one file, or nothing if the texts are equal. `None` is a file that does not exist.
pub fn unified(path: &str, old: Option<&str>, new: Option<&str>) -> String {
    if old == new {
        return String::new();
    }
    let name =
        |side: &str, text: Option<&str>| text.map_or("/dev/null".to_owned(), |_| format!("{side}/{path}"));
    let mut diff = format!("--- {}\n+++ {}\n", name("a", old), name("b", new));
    let (old, new) = (lines(old.unwrap_or_default()), lines(new.unwrap_or_default()));
    for hunk in group_diff_ops(align(&old, &new), CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let range =
            |start: usize, end: usize| format!("{},{}", start + usize::from(end > start), end - start);
        let from = range(first.old_range().start, last.old_range().end);
        let _ = writeln!(diff, "@@ -{from} +{} @@", range(first.new_range().start, last.new_range().end));
        for step in hunk {
            if step.tag() == DiffTag::Equal {
                push_lines(&mut diff, ' ', &old[step.old_range()]);
            } else {
                push_lines(&mut diff, '-', &old[step.old_range()]);
                push_lines(&mut diff, '+', &new[step.new_range()]);
            }
        }
    }
    diff
}

fn push_lines(diff: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        diff.push(sign);
        diff.push_str(line);
        if !line.ends_with('\n') {
            diff.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// The words of a text, for telling a rewrite from a different text.
pub struct Wording(HashSet<String>);

impl Wording {
    /// How many others a text is compared with in search of its rewrite. Keeps a total rewrite linear.
    pub const SEARCH_WINDOW: usize = 400;

    pub fn of(text: &str) -> Self {
        let words = split_words(text).into_iter().filter(|word| word.starts_with(char::is_alphanumeric));
        Self(words.map(str::to_lowercase).collect())
    }

    /// The share of words in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        2.0 * self.0.intersection(&other.0).count() as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }
}

/// Text in which nothing can steer a terminal or hide from a reviewer: control codes, direction
/// overrides and invisible tag characters are spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let hidden = matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}');
        if hidden || (c.is_control() && !matches!(c, '\n' | '\t')) {
            let _ = write!(shown, "<U+{:04X}>", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The start of a text, on one line.
pub fn excerpt(text: &str, characters: usize) -> String {
    clip(&fold_whitespace(text), characters)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn spell(pieces: &[DiffPiece], without: DiffSide) -> String {
        pieces.iter().filter(|piece| piece.side != without).map(|piece| piece.text.as_str()).collect()
    }

    #[test]
    fn a_rewrite_of_adjacent_words_is_one_change() {
        let pieces = words("Run all the tests first.\n", "Run unit checks first.\n");
        let texts: Vec<_> = pieces.iter().map(|piece| piece.text.as_str()).collect();
        assert_eq!(texts, ["Run ", "all the tests", "unit checks", " first.\n"]);
    }

    #[test]
    fn writes_unified_diffs() {
        assert_eq!(
            unified("a.md", Some("a\nb\n"), Some("a\nc")),
            "--- a/a.md\n+++ b/a.md\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n"
        );
        assert_eq!(unified("a.md", None, Some("a\n")), "--- /dev/null\n+++ b/a.md\n@@ -0,0 +1,1 @@\n+a\n");
    }

    #[test]
    fn spells_out_what_would_hide() {
        assert_eq!(printable("a\u{1b}[2J\rb\u{202e}\r\n"), "a<U+001B>[2J<U+000D>b<U+202E>\n");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]
        #[test]
        fn pieces_spell_both_texts(old in "[ab é字\n.]{0,40}", new in "[ab é字\n.]{0,40}") {
            let pieces = words(&old, &new);
            prop_assert_eq!(spell(&pieces, DiffSide::Added), old);
            prop_assert_eq!(spell(&pieces, DiffSide::Removed), new);
        }

        #[test]
        fn line_edits_give_the_new_text(old in "([ab]\r\n){1,12}", new in "[ab\n]{0,30}") {
            let edited = crate::document::Document::parse(&old).unwrap().edited(&line_edits(&old, &new)).unwrap();
            prop_assert_eq!(edited.text(), new.replace('\n', "\r\n"));
        }
    }
}
