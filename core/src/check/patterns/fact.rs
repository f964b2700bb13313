//! `fact-not-action`: unexpected behaviour, stated with no word on what to do about it.

use crate::check::english::lexicon::*;
use crate::check::english::{Kind, Mood, Sentence, Token};
use crate::document::Span;

/// The caller checks that no instruction stands near the sentence.
pub fn find(sentence: &Sentence) -> Option<Span> {
    if sentence.is_question() || sentence.ends_with_colon() || sentence.tokens.len() < 4 {
        return None;
    }
    (0..sentence.tokens.len()).find_map(|at| surprise(sentence, at))
}

fn surprise(sentence: &Sentence, at: usize) -> Option<Span> {
    let (before, word, next) = (sentence.before(at), sentence.at(at), sentence.at(at + 1));
    if word.kind == Kind::Unequal {
        return (before.kind == Kind::Word && next.kind == Kind::Word).then_some(at..at + 1);
    }
    let cue = match word.text {
        "not" if before.text == "can" => {
            sentence.has_word(&["unless", "until", "without"]).then_some(at - 1..at + 1)
        }
        "not" if matches!(before.text, "does" | "do" | "will" | "may") => {
            (!matches!(next.text, "need" | "have" | "know" | "matter" | "mean")).then_some(at - 1..at + 1)
        }
        "not" if matches!(before.text, "is" | "are") && next.is(VERB_ED) && !next.is(DUTY | DEGREE) => {
            Some(at - 1..at + 2)
        }
        "even" if matches!(next.text, "when" | "if" | "though" | "after") => Some(at..at + 2),
        "own" if matches!(before.text, "its" | "their") && sentence.before(at - 1).is(VERB_S) => {
            Some(at - 2..at + 1)
        }
        "will" if next.is(HARM | DESTROY) || matches!(next.text, "fail" | "reject" | "block") => {
            Some(at..at + 2)
        }
        "automatically" if matches!(next.text, "detects" | "discovers" | "handles" | "provides") => None,
        "generated" | "blocked" | "rejected" | "enforced" | "pinned" | "flaky" | "read-only" | "harmless" => {
            let helper = sentence.opener(at);
            (helper.is(AUXILIARY) || helper.text == "be").then_some(at..at + 1)
        }
        "no" if before.is(VERB_S) && before.text != "means" && next.is_content() && next.text != "longer" => {
            Some(at - 1..at + 2)
        }
        "without" if at == 0 => Some(at..at + 2),
        "only" if !before.is(VERB_S | VERB_ED) && !next.is(VERB_S) => None,
        _ => word.is(SURPRISE).then_some(at..at + 1),
    }?;
    let clause = sentence.clause_of(at);
    let opening = sentence.at(clause.tokens.start);
    let has_verb = clause.mood == Mood::Statement
        || clause.mood == Mood::Fragment
            && (word.is(VERB_S) || next.is(VERB_S) || before.is(VERB_S))
            && at > clause.tokens.start;
    let is_aside = sentence.before(clause.tokens.start).kind == Kind::Open;
    let is_personal =
        [opening, sentence.before(cue.start)].iter().any(|word| matches!(word.text, "i" | "you" | "we"));
    (has_verb && !is_aside && !is_personal && is_in_main_clause(sentence, cue.start)).then_some(cue)
}

/// In "a job that skips it gets no cache", the second verb is the main one again.
fn is_in_main_clause(sentence: &Sentence, at: usize) -> bool {
    let phrase = sentence.phrase_before(at);
    let has_own_verb =
        |pair: &[Token]| matches!(pair[0].text, "that" | "which" | "who") && pair[1].is(VERB_S);
    !sentence.is_subordinate(at)
        || sentence.at(at).is(VERB_S | AUXILIARY) && phrase.windows(2).any(has_own_verb)
}
