//! Tells instructions from explanation.

use super::english::lexicon::*;
use super::english::{Clause, Kind, Mood, Sentence, tokenise};
use super::patterns::{negation, ordering, vague};
use super::reading;
use crate::document::{BlockKind, Document, Span};

/// Whether a sentence tells the reader to do or not to do something. Doubt counts as yes, as does
/// prose that is not English; only plain explanation and description get a no.
pub fn is_instruction(document: &Document, block: usize, sentence: Span) -> bool {
    let here = &document.blocks()[block];
    let opens_block = here.prose.first().is_some_and(|run| run.start >= sentence.start);
    let by_wording = with_sentence(document.slice(&sentence), |sentence| match here.kind {
        BlockKind::Heading | BlockKind::TableHead => {
            sentence.is_directive() && sentence.tokens.len() > 2 || sentence.has(NEGATION | DUTY)
        }
        _ => !only_describes(sentence),
    });
    by_wording || opens_block && is_listed_as_required(document, block)
}

fn with_sentence(text: &str, test: impl Fn(&Sentence) -> bool) -> bool {
    let lower = text.to_ascii_lowercase();
    test(&Sentence::new(0..lower.len(), tokenise(&lower, 0, lower.len())))
}

/// Steps, check boxes and the items under a lead-in are owed however they are worded.
fn is_listed_as_required(document: &Document, block: usize) -> bool {
    let here = &document.blocks()[block];
    if here.kind != BlockKind::ListItem {
        return false;
    }
    let marker = &document.text()[here.span.start..here.prose[0].start];
    let lead_in = reading::lead_in(document, block);
    let lead =
        lead_in.and_then(|lead| Some((document.blocks()[lead].kind, document.blocks()[lead].prose.last()?)));
    let governs = lead.map(|(kind, run)| {
        let tail = document.text().ceil_char_boundary(run.end.saturating_sub(300).max(run.start));
        with_sentence(&document.text()[tail..run.end], |lead| {
            let explains = lead.at(0).is(CAUSE) || lead.has_word(&["benefits", "background", "reasons"]);
            let names_rules = lead.has(NEGATION | DUTY)
                || lead.has_word(&[
                    "rules",
                    "conventions",
                    "requirements",
                    "guidelines",
                    "checklist",
                    "criteria",
                ]);
            !explains && (lead.ends_with_colon() || kind == BlockKind::Heading && names_rules)
        })
    });
    marker.contains('[') || marker.starts_with(|c: char| c.is_ascii_digit()) || governs == Some(true)
}

fn only_describes(sentence: &Sentence) -> bool {
    let is_marked = |kind| matches!(kind, Kind::Cross | Kind::Tick | Kind::Arrow | Kind::Question);
    let Some(main) = sentence.clauses.iter().find(|clause| clause.mood == Mood::Statement) else {
        // "Why:" alone announces an explanation.
        return sentence.tokens.len() < 3 && sentence.at(0).is(CAUSE);
    };
    let is_label = |at: usize| sentence.at(at).kind == Kind::Colon && at < 6;
    let has_loose_part = sentence.clauses.iter().any(|clause| {
        clause.mood == Mood::Fragment
            && clause.tokens.start < main.tokens.start
            && !is_label(clause.tokens.end)
    });
    let opening = sentence.at(main.tokens.start);
    // "We use tabs" and "every module has a test" state conventions.
    let is_convention =
        matches!(opening.text, "we" | "you" | "your" | "all" | "every" | "each" | "no" | "only" | "new");
    // "Tests that touch the disk go in slow/": the verb we saw belongs to a qualifier.
    let is_qualifier_only = !sentence
        .of(main)
        .iter()
        .take_while(|word| !word.is(SUBORDINATOR) || word.is(PRONOUN) && word.start == opening.start)
        .any(|word| word.is(AUXILIARY | VERB_S | VERB_ED) || word.text == "do");
    !(sentence.is_directive()
        || sentence.has(DUTY)
        || sentence.is_foreign() == Some(true)
        || sentence.tokens.iter().any(|token| is_marked(token.kind))
        || sentence.has_word(&[
            "only", "might", "meant", "belong", "belongs", "go", "goes", "job", "goal", "rule", "counts",
            "wins",
        ])
        || has_loose_part
        || is_convention
        || is_qualifier_only
        || negation::in_sentence(sentence).is_some()
        || ordering::find(sentence, false).is_some())
}

/// Whether the words are an order to do something definite to something: "wait for CI" is, and
/// neither "be careful with CI" nor "do not block" is.
pub fn names_action(words: &str) -> bool {
    with_sentence(words, |sentence| {
        let is_weak = |at: usize| {
            let verb = sentence.at(sentence.skip_adverbs(at));
            matches!(verb.text, "be" | "consider" | "handle" | "try" | "remember")
                || verb.is(NEGATION) && verb.text != "stop" && verb.text != "stay"
                || sentence.at(at + 1).text == "not"
        };
        let is_order = |clause: &Clause| {
            clause.mood == Mood::Command && clause.tokens.len() > 1 && !is_weak(clause.tokens.start)
        };
        sentence.clauses.iter().any(is_order) && vague::find(sentence, false).is_none()
    })
}
