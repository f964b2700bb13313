//! Whether an instruction lives on in a rewrite. If not, the rewrite is a removal by another name.

use std::collections::BTreeSet;

use super::similarity::words;
use crate::document::{BlockKind, Document};

const NEGATIONS: &[&str] =
    &["no", "not", "never", "dont", "cannot", "cant", "mustnt", "avoid", "不", "勿", "禁"];
/// Other ways for a rewrite to keep ruling something out.
const EXCLUSIONS: &[&str] = &["instead", "rather", "only", "without", "forbidden"];
/// Too common to show that anything was kept.
const FILLERS: &[&str] = &[
    "a", "an", "the", "to", "of", "in", "on", "for", "and", "or", "is", "are", "be", "it", "you", "your",
    "with", "that", "this", "always", "must", "should", "use", "run", "do", "before", "after", "when",
];

/// Whether `added` keeps over half of the words of each sentence of the block, and its negations.
pub fn has_successor(document: &Document, block: usize, added: &str) -> bool {
    let new: BTreeSet<String> = words(added).into_iter().collect();
    let has_any = |words: &BTreeSet<String>, list: &[&str]| list.iter().any(|word| words.contains(*word));
    let lives_on = |text: &str| {
        let old: BTreeSet<String> = words(text).into_iter().collect();
        let telling = old
            .iter()
            .filter(|word| !FILLERS.contains(&word.as_str()) && !NEGATIONS.contains(&word.as_str()));
        let (kept, lost): (Vec<_>, Vec<_>) = telling.partition(|word| new.contains(*word));
        let stays_negative =
            !has_any(&old, NEGATIONS) || has_any(&new, NEGATIONS) || has_any(&new, EXCLUSIONS);
        (lost.is_empty() || kept.len() > lost.len()) && stays_negative
    };
    let sentences = document.sentences(block);
    match document.blocks()[block].kind {
        BlockKind::Divider => true,
        _ if sentences.is_empty() => lives_on(document.block_text(block)),
        _ => sentences.iter().all(|sentence| lives_on(document.slice(sentence))),
    }
}

#[test]
fn a_stronger_wording_succeeds_and_a_loss_does_not() {
    let document = Document::parse("- Never push to main. Open a pull request first.").unwrap();
    for (rewrite, expected) in [
        ("- **Never** push to `main`, even for a typo: open a pull request.", true),
        ("- Open a pull request instead of a push to main.", true),
        ("- Never push to main.", false),
        ("- Push to main. Open a pull request first.", false),
        ("- Never keep commits large.", false),
        ("", false),
    ] {
        assert_eq!(has_successor(&document, 0, rewrite), expected, "{rewrite}");
    }
}
