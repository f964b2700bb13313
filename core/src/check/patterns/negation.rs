//! `bare-negation`: a sentence that tells the reader not to do something.

use crate::check::english::lexicon::*;
use crate::check::english::{Kind, Mood, Sentence, Token};
use crate::check::reading::{Line, Passage};
use crate::document::{BlockKind, Document, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// "Never push", "you must not push".
    Direct,
    /// The negation is an emoji, a lead-in, a heading or a column's title.
    Inherited,
    /// "No force-pushes", "…, not the cache", "is forbidden", "never runs": possibly a description.
    Indirect,
}

#[derive(Debug, Clone)]
pub struct Ban {
    pub form: Form,
    pub cue: Span,
}

/// The prohibitions of one block, by the index of their line.
pub fn find(document: &Document, passages: &[Passage], index: usize) -> Vec<(usize, Ban)> {
    let (block, passage) = (&document.blocks()[index], &passages[index]);
    if block.kind == BlockKind::TableHead {
        return Vec::new();
    }
    let head = block.parent.filter(|_| block.kind == BlockKind::TableRow).map(|head| &passages[head]);
    let is_refused = head.is_some_and(|head| is_refused_row(head, passage));
    let ban = |(at, line): (usize, &Line)| {
        let sentence = &line.sentence;
        let opens_cell = at == 0 || passage.lines[at - 1].column != line.column;
        let inherits = at == 0 && (passage.forbidden_by.is_some() || is_refused)
            || opens_cell && head.and_then(|head| title(head, line)).is_some_and(is_bare_negation);
        let is_label = is_bare_negation(sentence)
            || names_both_kinds(sentence)
            || !sentence.tokens.iter().any(Token::is_content);
        let own = || {
            in_sentence(sentence).filter(|ban| match block.kind {
                BlockKind::Heading => ban.cue.start < 3,
                // In a table, "No cache" is a value.
                BlockKind::TableRow => sentence.at(ban.cue.start).text != "no" || sentence.has(DUTY),
                _ => true,
            })
        };
        let inherited = || {
            let is_marked = sentence.at(0).kind == Kind::Cross;
            let is_exempt = sentence.at(0).kind == Kind::Tick || sentence.at(0).text == "instead";
            (is_marked || inherits && !is_exempt).then_some(Ban { form: Form::Inherited, cue: 0..1 })
        };
        if line.foreign || is_label { None } else { Some((at, inherited().or_else(own)?)) }
    };
    passage.lines.iter().enumerate().filter_map(ban).collect()
}

fn title<'a>(head: &'a Passage, cell: &Line) -> Option<&'a Sentence<'a>> {
    let at = head.lines.partition_point(|title| title.column < cell.column);
    head.lines.get(at).filter(|title| title.column == cell.column).map(|title| &title.sentence)
}

/// A row that answers ❌ or "no" in a column that asks what is allowed.
fn is_refused_row(head: &Passage, row: &Passage) -> bool {
    row.lines.iter().skip(1).any(|cell| {
        let answer = cell.sentence.at(0);
        let asks = ["allowed", "permitted", "ok", "okay", "may", "acceptable", "safe"];
        (answer.kind == Kind::Cross
            || matches!(answer.text, "no" | "never") && cell.sentence.tokens.len() == 1)
            && title(head, cell).is_some_and(|title| title.tokens.len() < 8 && title.has_word(&asks))
    })
}

/// "Never:", "Don'ts", "❌ Bad", "What not to do": a negation that waits for its object.
fn is_bare_negation(sentence: &Sentence) -> bool {
    let negates = |token: &Token| {
        token.kind == Kind::Cross
            || matches!(
                token.text,
                "anti-pattern" | "anti-patterns" | "antipatterns" | "prohibitions" | "donts"
            )
            || token.is(NEGATION) && !matches!(token.text, "no" | "none" | "nothing" | "stop" | "stay")
    };
    let is_filler = |token: &Token| {
        token.kind != Kind::Word && !matches!(token.kind, Kind::Code | Kind::Quotation)
            || token.is(DUTY | ADVERB)
            || matches!(
                token.text,
                "actions"
                    | "allowed"
                    | "bad"
                    | "behaviors"
                    | "behaviours"
                    | "common"
                    | "do"
                    | "following"
                    | "mistakes"
                    | "operations"
                    | "patterns"
                    | "pitfalls"
                    | "practices"
                    | "rules"
                    | "the"
                    | "these"
                    | "things"
                    | "this"
                    | "to"
                    | "what"
                    | "will"
                    | "wrong"
                    | "you"
            )
    };
    let tokens = &sentence.tokens;
    tokens.len() < 9
        && tokens.iter().any(negates)
        && tokens.iter().all(|token| negates(token) || is_filler(token))
        && (sentence.ends_with_colon() || !sentence.at(tokens.len() - 1).is_break())
}

/// "Do's and don'ts", "Do / Don't": a title over items of both kinds.
fn names_both_kinds(sentence: &Sentence) -> bool {
    let tokens = &sentence.tokens;
    tokens.len() < 7
        && tokens.iter().filter(|token| matches!(token.text, "do" | "dos")).count() > 1
        && tokens.iter().rfind(|token| token.is_content()).is_some_and(|last| last.text == "not")
}

/// Whether a list under this sentence is a list of things not to do.
pub fn forbids_what_follows(sentence: &Sentence, is_heading: bool) -> bool {
    if names_both_kinds(sentence) {
        return false;
    }
    if is_bare_negation(sentence) {
        return true;
    }
    let Some(clause) = sentence.clauses.last().filter(|_| is_heading || sentence.ends_with_colon()) else {
        return false;
    };
    let words = sentence.of(clause);
    let last = &words[words.len() - 1];
    let to_avoid = last.text == "avoid" || matches!(words[0].text, "forbidden" | "prohibited" | "banned");
    let Some(ban) = clause.tokens.clone().find_map(|at| at_word(sentence, at)) else { return to_avoid };
    let object = &sentence.tokens[ban.cue.end.min(clause.tokens.end)..clause.tokens.end];
    let points_ahead = |token: &Token| matches!(token.text, "following" | "these" | "them" | "below");
    let is_open = object.len() < 2 || last.is(PREPOSITION) || object.iter().any(points_ahead);
    to_avoid
        || is_open
            && !object.iter().any(|token| matches!(token.text, "instead" | "unless" | "without" | "until"))
}

/// The plainest prohibition that a sentence spells out.
pub fn in_sentence(sentence: &Sentence) -> Option<Ban> {
    if sentence.is_question() {
        return None;
    }
    let bans = sentence.find(NEGATION).filter_map(|at| at_word(sentence, at));
    bans.min_by_key(|ban| ban.form != Form::Direct)
}

fn at_word(sentence: &Sentence, at: usize) -> Option<Ban> {
    let (word, before, next) = (sentence.at(at), sentence.opener(at), sentence.at(at + 1));
    let ban = |form, cue| Some(Ban { form, cue });
    let opens = sentence.opens_phrase(at);
    let after_modal = matches!(before.text, "must" | "should" | "shall");
    match word.text {
        "not" => after_not(sentence, at),
        "never" => never(sentence, at),
        "avoid" | "refrain" | "resist" if opens || after_modal || before.text == "you" => {
            // In "…to save time and avoid errors" it is a purpose.
            let is_purpose = before.text == "and"
                && sentence.phrase_before(at).windows(2).any(|pair| pair[0].text == "to" && pair[1].is(VERB));
            (!is_purpose).then_some(Ban { form: Form::Direct, cue: at..at + 1 })
        }
        "avoid" if before.text == "to" && asks_for_effort(sentence.before(at - 1)) => {
            ban(Form::Direct, at..at + 1)
        }
        "avoiding" if before.text == "while" || before.kind == Kind::Comma => {
            sentence.is_directive().then_some(Ban { form: Form::Indirect, cue: at..at + 1 })
        }
        "avoided" if matches!(before.text, "be" | "best") => ban(Form::Direct, at..at + 1),
        "stop" if opens && next.is(VERB_ING) => ban(Form::Indirect, at..at + 2),
        "stay" | "steer" if opens && matches!(next.text, "away" | "clear" | "out") => {
            ban(Form::Direct, at..at + 2)
        }
        "circumstances" if before.text == "no" => ban(Form::Direct, at - 1..at + 1),
        "forbidden" | "prohibited" | "banned" | "disallowed" | "discouraged" | "off-limits"
        | "unacceptable" => {
            let is_predicate = before.is(AUXILIARY) || !next.is_content() && before.kind != Kind::Number;
            (is_predicate && !sentence.is_subordinate(at))
                .then_some(Ban { form: Form::Indirect, cue: at..at + 1 })
        }
        "forbids" | "prohibits" => ban(Form::Indirect, at..at + 1),
        "no" | "nothing" | "nobody" | "neither" | "none" => {
            rules_out_noun(sentence, at).then_some(Ban { form: Form::Indirect, cue: at..at + 2 })
        }
        _ => None,
    }
}

fn asks_for_effort(word: &Token) -> bool {
    word.is(DUTY) || matches!(word.text, "try" | "aim" | "care" | "careful" | "sure" | "remember" | "strive")
}

/// "Don't forget" and "don't need to" forbid nothing.
fn only_reassures(verb: &Token) -> bool {
    matches!(
        verb.text,
        "forget" | "hesitate" | "worry" | "need" | "have" | "know" | "mind" | "afraid" | "exist"
    )
}

fn after_not(sentence: &Sentence, at: usize) -> Option<Ban> {
    let (before, next) = (sentence.before(at), sentence.at(at + 1));
    let verb = sentence.at(sentence.skip_adverbs(at + 1));
    let helper = at.saturating_sub(1);
    let subject = sentence.opener(helper);
    let is_main = || !sentence.is_subordinate(helper);
    let form = match before.text {
        "do" if only_reassures(verb) || verb.text == "be" && sentence.at(at + 2).text == "afraid" => None,
        "do" if sentence.opens_phrase(helper) => {
            (!continues_statement(sentence, helper)).then_some(Form::Direct)
        }
        "do" | "does" if verb.text == "belong" => is_main().then_some(Form::Indirect),
        "do" if sentence.before(helper).text == "please" => Some(Form::Direct),
        "do" if matches!(subject.text, "we" | "you") && verb.is(VERB) => {
            (is_main() && sentence.opens_phrase(helper.saturating_sub(1))).then_some(Form::Indirect)
        }
        "must" | "shall" => Some(Form::Direct),
        "should" if verb.text == "need" || sentence.is_conditional(at) => None,
        "should" => Some(if is_main() { Form::Direct } else { Form::Indirect }),
        "may" | "can" if subject.text == "you" && is_main() && verb.is(VERB) => Some(Form::Indirect),
        "may" if next.text == "be" && sentence.at(at + 2).is(VERB_ED) && is_main() => Some(Form::Indirect),
        _ if matches!(verb.text, "allowed" | "permitted" | "acceptable" | "recommended" | "accepted") => {
            is_main().then_some(Form::Indirect)
        }
        "to" if asks_for_effort(subject) => Some(Form::Direct),
        _ if next.text == "to" && (asks_for_effort(before) || before.is(AUXILIARY)) => Some(Form::Direct),
        _ => is_contrast(sentence, at).then_some(Form::Indirect),
    };
    form.map(|form| Ban { form, cue: if before.is_content() { helper } else { at }..at + 1 })
}

/// "They are cheap and do not block" goes on describing; "Be brief and do not guess" does not.
fn continues_statement(sentence: &Sentence, at: usize) -> bool {
    let opener = sentence.opener(at);
    if !matches!(opener.text, "and" | "but" | "or" | "yet") {
        return false;
    }
    let clause = sentence.clause_of(at);
    let earlier = &sentence.tokens[clause.tokens.start.max(at.saturating_sub(40))..at];
    let is_relative =
        sentence.phrase_before(at).iter().any(|token| matches!(token.text, "that" | "which" | "who"));
    let is_plural = earlier.iter().any(|token| matches!(token.text, "are" | "were" | "they" | "these"));
    let opens_with_order = sentence.is_imperative(sentence.skip_adverbs(clause.tokens.start));
    let is_condition = sentence.phrase_before(at).first().is_some_and(|first| first.is(SUBORDINATOR));
    is_condition || is_plural && (is_relative || !opens_with_order && clause.mood == Mood::Statement)
}

/// "Use the script, not the cache."
fn is_contrast(sentence: &Sentence, at: usize) -> bool {
    let (before, next) = (sentence.before(at), sentence.at(at + 1));
    let is_apart =
        matches!(before.kind, Kind::Comma | Kind::Dash | Kind::Open) || matches!(before.text, "and" | "but");
    let governing = sentence.clause_of(if before.is_break() { at.saturating_sub(2) } else { at });
    at > 1
        && is_apart
        && next.is_content()
        && !next.is(VERB_ED | DUTY | DEGREE)
        && !matches!(next.text, "just" | "only" | "merely" | "yet" | "because" | "necessarily")
        && (matches!(governing.mood, Mood::Command | Mood::Duty)
            || governing.tokens.start + 1 == at && sentence.is_directive())
}

fn never(sentence: &Sentence, at: usize) -> Option<Ban> {
    let (before, verb) = (sentence.opener(at), sentence.at(sentence.skip_adverbs(at + 1)));
    let is_inflected = verb.is(VERB_S | VERB_ED | VERB_ING) && !verb.is(VERB);
    let form = if matches!(verb.text, "forget" | "hesitate" | "mind") {
        None
    } else if matches!(before.text, "must" | "should" | "shall" | "may") {
        Some(Form::Direct)
    } else if sentence.opens_phrase(at) && !is_inflected {
        let lacks_verb = verb.is(FUNCTION) || verb.kind != Kind::Word;
        Some(if lacks_verb && !sentence.is_directive() { Form::Indirect } else { Form::Direct })
    } else {
        let is_passive = matches!(before.text, "is" | "are") || !before.is_content();
        let is_past = verb.is(VERB_ED) && !verb.is(VERB) && !is_passive || verb.is(AUXILIARY);
        let is_report =
            matches!(before.text, "i" | "was" | "were" | "has" | "have" | "had" | "would" | "could");
        let is_rule = !is_past && !is_report && verb.is_content() && !sentence.is_subordinate(at);
        is_rule.then_some(Form::Indirect)
    };
    form.map(|form| Ban { form, cue: at..at + 1 })
}

/// "No force-pushes" and "no code may depend on it", but not "no issue exists" or "no need to".
fn rules_out_noun(sentence: &Sentence, at: usize) -> bool {
    let (before, next, phrase) = (sentence.opener(at), sentence.at(at + 1), sentence.phrase_after(at));
    if !next.is_content()
        || matches!(next.text, "need" | "longer" | "matter" | "problem" | "worries" | "such")
    {
        return false;
    }
    if matches!(before.text, "make" | "add" | "use" | "leave" | "include" | "take" | "write" | "introduce") {
        return sentence.opens_phrase(at - 1) || sentence.before(at - 1).is(DUTY);
    }
    let has_exception = phrase.iter().any(|word| matches!(word.text, "unless" | "without" | "except"));
    if before.is_content() || before.kind == Kind::Open && !has_exception {
        return false;
    }
    if phrase
        .iter()
        .any(|word| matches!(word.text, "may" | "must" | "should" | "shall" | "allowed" | "permitted"))
    {
        return true;
    }
    let clause = sentence.clause_of(at);
    let is_label = sentence.clauses.get(1).is_some_and(|second| second.tokens.start == at)
        && (before.kind == Kind::Colon || sentence.clauses[0].mood == Mood::Command);
    let describes = |word: &Token| {
        word.is(AUXILIARY)
            || matches!(word.text, "needed" | "required" | "found" | "exists" | "yet" | "necessary")
    };
    sentence.at(at).text == "no"
        && (at == sentence.clauses[0].tokens.start || is_label || has_exception)
        && !sentence.before(clause.tokens.end).is(VERB_ED)
        && clause.mood != Mood::Statement
        && sentence.at(clause.tokens.end).kind != Kind::Arrow
        && !phrase.iter().any(describes)
}
