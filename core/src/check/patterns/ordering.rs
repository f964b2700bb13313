//! `ordering`: an instruction about when one action may happen relative to another.

use crate::check::english::lexicon::*;
use crate::check::english::{Kind, Mood, Sentence};
use crate::document::Span;

pub fn find(sentence: &Sentence, is_ban: bool) -> Option<Span> {
    sentence.find(SEQUENCE).find(|&at| constrains(sentence, at, is_ban)).map(|at| at..at + 1)
}

fn constrains(sentence: &Sentence, at: usize, is_ban: bool) -> bool {
    let (before, next) = (sentence.before(at), sentence.at(at + 1));
    let clause = sentence.clause_of(at);
    let is_restricted = matches!(before.text, "only" | "not" | "always");
    // "Run it twice: it fails before the cache is warm" has its order in the explanation.
    let explains = clause.mood == Mood::Statement && clause.tokens.start > 0 && !next.is(VERB_ING);
    let instructs = is_ban || sentence.is_directive() && !explains;
    // "Before merging:" and "Tests before code" give an order without a verb.
    let is_terse = clause.mood == Mood::Fragment
        && clause.tokens.len() < 10
        && sentence.clauses.iter().take(8).all(|c| c.mood != Mood::Statement);
    let has_object = next.is_content() && !matches!(next.text, "and" | "or");
    let is_noun = before.is(DETERMINER) && !before.is(PRONOUN) || matches!(before.text, "from" | "of" | "at");
    match sentence.at(at).text {
        "before" | "until" | "till" => {
            let describes_event = before.is(VERB_S) && !next.is(VERB_ING) && sentence.is_conditional(at);
            let is_rule =
                instructs || is_restricted || is_terse || next.is(VERB_ING) || sentence.opener(at).is(DUTY);
            has_object && !is_noun && !describes_event && is_rule
        }
        "prior" => next.text == "to" && (instructs || is_terse),
        "ahead" => next.text == "of" && instructs,
        "after" => {
            let names_action =
                sentence.phrase_after(at).iter().take_while(|word| !word.is(PREPOSITION)).any(|word| {
                    word.is(AUXILIARY | VERB | VERB_S | VERB_ED | VERB_ING)
                        || at == 0 && word.text.ends_with("tion")
                });
            let leads_in = at == 0 && sentence.ends_with_colon();
            let is_own = matches!(clause.mood, Mood::Command | Mood::Duty) || is_ban || leads_in;
            has_object && !is_noun && (is_restricted || is_own && names_action)
        }
        "once" => {
            let opens_clause = has_object && !next.is(PREPOSITION | CONJUNCTION) && before.text != "at";
            let has_verb = sentence.phrase_after(at).iter().any(|word| word.is(AUXILIARY | VERB_S | VERB_ED));
            opens_clause && has_verb && (instructs || before.text == "only")
        }
        "first" => {
            let is_adverb = !next.is_content()
                || next.is(FUNCTION)
                || next.is(VERB | VERB_ING | ADVERB) && !before.is(DETERMINER);

            is_adverb
                && !is_noun
                && (instructs || is_terse && (next.kind == Kind::Comma || !next.is_content()))
        }
        "wait" => sentence.opens_phrase(at) && matches!(next.text, "for" | "to") && !is_ban,
        "order" => {
            let is_ordered = matches!(before.text, "in" | "this" | "that" | "following" | "exact" | "strict");
            // Parts of a text have an order too, but only actions have a time.
            let is_layout =
                sentence.has_word(&["sections", "fields", "imports", "columns", "headings", "sort"]);
            is_ordered
                && !is_layout
                && next.text != "to"
                && next.text != "of"
                && (instructs && clause.mood != Mood::Fragment || is_terse && sentence.ends_with_colon())
        }
        "soon" => before.text == "as" && instructs,
        "beforehand" | "afterward" | "afterwards" | "sequentially" | "precede" => instructs,
        "while" => is_ban && !next.is(VERB_ING),
        "yet" => is_ban && !next.is_content(),
        "parallel" | "concurrently" => is_ban,
        _ => false,
    }
}
