//! Rules that give a past failure as their reason. A positive rule makes no finding, and can be as
//! hard-won as a prohibition.

use super::english::lexicon::*;
use super::english::{Kind, Sentence, tokenise};

/// Whether "because" or its kin brings in something that happened: a past verb with an object.
pub fn cites_incident(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let sentence = Sentence::new(0..lower.len(), tokenise(&lower, 0, lower.len()));
    let Some(cause) = sentence.find(CAUSE).next() else { return false };
    (cause + 2..sentence.tokens.len()).any(|at| {
        let (before, word, next) = (sentence.before(at), sentence.at(at), sentence.at(at + 1));
        let has_object = next.is(DETERMINER) || matches!(next.kind, Kind::Number | Kind::Code);
        word.is(HISTORY) || word.is(VERB_ED) && !before.is(AUXILIARY | DETERMINER) && has_object
    })
}

#[test]
fn a_past_failure_counts_and_a_standing_reason_does_not() {
    for (text, expected) in [
        ("Build indexes concurrently, because a plain build locked the table.", true),
        ("Pin the image, since an upgrade deleted 40 volumes.", true),
        ("Edit the schema, because the client is generated.", false),
        ("Edit the schema, because the generated client follows it.", false),
        ("Lock the table.", false),
        ("because", false),
    ] {
        assert_eq!(cites_incident(text), expected, "{text}");
    }
}
