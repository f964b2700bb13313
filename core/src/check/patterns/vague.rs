//! `vague-pointer`: an instruction whose place, threshold or action is not named.

use crate::check::english::lexicon::*;
use crate::check::english::{Mood, Sentence, Token};
use crate::document::Span;

pub fn find(sentence: &Sentence, is_ban: bool) -> Option<Span> {
    if sentence.is_question() {
        return None;
    }
    let instructs = is_ban || sentence.is_directive();
    let describes = !instructs && sentence.clauses.iter().any(|clause| clause.mood == Mood::Statement);
    let hedge = sentence
        .find(DEGREE)
        .find_map(|at| hedge(sentence, at))
        .filter(|_| !describes || sentence.has(DUTY) && sentence.has_word(&["can", "may"]));
    let standard =
        || sentence.find(VAGUE).find(|&at| is_unnamed(sentence, at, instructs)).map(|at| at..at + 1);
    let phrase = || (0..sentence.tokens.len()).find_map(|at| set_phrase(sentence, at));
    if describes { hedge } else { hedge.or_else(standard).or_else(|| instructs.then(phrase)?) }
}

/// "as needed", "if it is too complex": a condition with no test.
fn hedge(sentence: &Sentence, at: usize) -> Option<Span> {
    let is_padding = |index: &usize| {
        let word = sentence.at(*index);
        word.is(ADVERB)
            || matches!(
                word.text,
                "it" | "is" | "are" | "you" | "too" | "very" | "deemed" | "seems" | "feels"
            )
    };
    let opener = (at.saturating_sub(4)..at).rfind(|index| !is_padding(index))?;
    let (word, next) = (sentence.at(at), sentence.at(at + 1));
    let is_condition = matches!(
        sentence.at(opener).text,
        "as" | "if" | "when" | "whenever" | "where" | "wherever" | "unless"
    );
    // "if needed for the migration" goes on to name its test.
    let is_complete = !matches!(next.text, "for" | "by" | "to")
        || word.text == "needed" && sentence.at(opener).text == "as";
    let is_comparison = sentence.at(opener).text == "as" && word.text == "possible";
    let is_threshold =
        matches!(
            word.text,
            "large"
                | "big"
                | "complex"
                | "complicated"
                | "significant"
                | "significantly"
                | "substantial"
                | "substantially"
                | "major"
                | "non-trivial"
                | "nontrivial"
                | "unclear"
        ) && sentence.phrase_before(at).iter().any(|word| matches!(word.text, "if" | "when" | "unless"));
    let is_participle =
        !sentence.is_directive() && sentence.phrase_before(at).first().is_some_and(|word| word.is(VERB_ED));
    let has_number =
        || sentence.phrase_after(at).iter().any(|word| word.text.starts_with(|c: char| c.is_ascii_digit()));
    if is_condition && is_complete && !is_comparison && !is_participle {
        Some(opener..at + 1)
    } else {
        (is_threshold && sentence.is_directive() && !has_number()).then_some(at..at + 1)
    }
}

fn is_unnamed(sentence: &Sentence, at: usize, instructs: bool) -> bool {
    let after = sentence.phrase_after(at);
    // An example or a list right after the word supplies the standard.
    let is_spelled_out = after.iter().any(|word| matches!(word.text, "such" | "e.g"));
    let is_weak = matches!(
        sentence.at(at).text,
        "ambiguous" | "elsewhere" | "somewhere" | "somehow" | "unnecessary" | "sufficient"
    );
    !is_spelled_out && (instructs || !is_weak)
}

fn set_phrase(sentence: &Sentence, at: usize) -> Option<Span> {
    let (word, next) = (sentence.at(at), sentence.at(at + 1));
    let is_vague = match word.text {
        "best" | "good" if next.text.starts_with("practice") => {
            let follows = |word: &Token| {
                matches!(word.text, "follow" | "following" | "use" | "apply" | "adhere" | "implement")
            };
            sentence.phrase_before(at).iter().any(follows)
        }
        "judgement" | "judgment" | "discretion" => {
            matches!(
                sentence.before(at).text,
                "use" | "your" | "best" | "good" | "own" | "exercise" | "apply"
            )
        }
        "common" => next.text == "sense",
        "right" | "correct" | "usual" => {
            matches!(next.text, "place" | "places" | "way" | "thing" | "location")
        }
        "be" => {
            matches!(next.text, "careful" | "cautious" | "mindful" | "smart" | "thoughtful" | "pragmatic")
        }
        "with" => matches!(next.text, "care" | "caution"),
        "too" => matches!(next.text, "long" | "large" | "big" | "many" | "much" | "complex" | "often"),
        "makes" | "make" => next.text == "sense",
        "see" => next.text == "fit",
        "in" => next.text == "doubt",
        "relevant" => {
            let is_noun = |word: &Token| {
                word.text.ends_with('s') || word.text.ends_with("tion") || word.text == "context"
            };
            sentence.phrase_after(at).iter().take(2).any(|word| is_noun(word) && !word.is(FUNCTION))
        }
        _ => false,
    };
    is_vague.then_some(at..at + 2)
}
