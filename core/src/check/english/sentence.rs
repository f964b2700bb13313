//! A sentence as clauses, each with a mood.

use super::lexicon::*;
use super::{Kind, Token};
use crate::document::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    /// "Run the tests."
    Command,
    /// "Tests must pass."
    Duty,
    /// "The tests are slow."
    Statement,
    /// No verb that we can be sure of: "Fast tests".
    Fragment,
}

/// The tokens between two colons, dashes, semicolons, arrows or parentheses.
#[derive(Debug, Clone)]
pub struct Clause {
    pub tokens: Span,
    pub mood: Mood,
}

#[derive(Debug)]
pub struct Sentence<'a> {
    pub span: Span,
    pub tokens: Vec<Token<'a>>,
    pub clauses: Vec<Clause>,
    /// Every class that any of its words has.
    pub classes: Classes,
    directive: bool,
}

/// How far a rule looks from a word. It keeps the work linear in a sentence that never ends.
const REACH: usize = 40;

const NOTHING: Token = Token { kind: Kind::Stop, text: "", classes: 0, start: 0, end: 0 };

impl<'a> Sentence<'a> {
    pub fn new(span: Span, tokens: Vec<Token<'a>>) -> Self {
        let classes = tokens.iter().fold(0, |classes, token| classes | token.classes);
        let mut sentence = Self { span, tokens, clauses: Vec::new(), classes, directive: false };
        let mut start = 0;
        for end in 0..=sentence.tokens.len() {
            if sentence.at(end).is_break() {
                if start < end {
                    sentence.clauses.push(Clause { tokens: start..end, mood: sentence.mood(start..end) });
                }
                start = end + 1;
            }
        }
        sentence.directive =
            sentence.clauses.iter().any(|clause| matches!(clause.mood, Mood::Command | Mood::Duty));
        sentence
    }

    /// Past either end there is a full stop, so rules can look around freely.
    pub fn at(&self, index: usize) -> &Token<'a> {
        self.tokens.get(index).unwrap_or(&NOTHING)
    }

    pub fn before(&self, index: usize) -> &Token<'a> {
        self.at(index.wrapping_sub(1))
    }

    pub fn has(&self, classes: Classes) -> bool {
        self.classes & classes != 0
    }

    /// Looks at no more words than a real sentence has.
    pub fn has_word(&self, words: &[&str]) -> bool {
        self.tokens.iter().take(10 * REACH).any(|token| words.contains(&token.text))
    }

    /// The indexes of the words in any of these classes.
    pub fn find(&self, classes: Classes) -> impl Iterator<Item = usize> {
        let searched = if self.has(classes) { self.tokens.len() } else { 0 };
        (0..searched).filter(move |&index| self.tokens[index].is(classes))
    }

    pub fn of(&self, clause: &Clause) -> &[Token<'a>] {
        &self.tokens[clause.tokens.clone()]
    }

    /// The bytes that a run of tokens covers.
    pub fn bytes(&self, tokens: &Span) -> Span {
        let last = tokens.end.min(self.tokens.len()).max(tokens.start + 1) - 1;
        self.at(tokens.start).start as usize..self.at(last).end as usize
    }

    /// The clause that holds a word.
    pub fn clause_of(&self, index: usize) -> &Clause {
        let found = self.clauses.partition_point(|clause| clause.tokens.end <= index);
        &self.clauses[found.min(self.clauses.len() - 1)]
    }

    /// The words before this one, back to the last punctuation.
    pub fn phrase_before(&self, index: usize) -> &[Token<'a>] {
        let near = &self.tokens[index.saturating_sub(REACH)..index];
        &near[near.iter().rposition(|token| !token.is_content()).map_or(0, |at| at + 1)..]
    }

    /// The words after this one, up to the next punctuation.
    pub fn phrase_after(&self, index: usize) -> &[Token<'a>] {
        let near = &self.tokens[index + 1..self.tokens.len().min(index + REACH)];
        &near[..near.iter().position(|token| !token.is_content()).unwrap_or(near.len())]
    }

    pub fn is_subordinate(&self, index: usize) -> bool {
        self.phrase_before(index)
            .iter()
            .skip_while(|token| token.text == "that")
            .any(|token| token.is(SUBORDINATOR) || token.is(CAUSE) || token.text == "so")
    }

    pub fn is_conditional(&self, index: usize) -> bool {
        self.phrase_before(index)
            .iter()
            .any(|token| matches!(token.text, "if" | "when" | "whether" | "unless"))
    }

    /// The token before this one, not counting adverbs.
    pub fn opener(&self, index: usize) -> &Token<'a> {
        self.at((index.saturating_sub(4)..index).rfind(|&at| !self.at(at).is(ADVERB)).unwrap_or(usize::MAX))
    }

    pub fn opens_phrase(&self, index: usize) -> bool {
        let opener = self.opener(index);
        !opener.is_content() || opener.is(CONJUNCTION)
    }

    /// The index of the first token at or after this one that is not an adverb.
    pub fn skip_adverbs(&self, index: usize) -> usize {
        (index..index + 4).find(|&at| !self.at(at).is(ADVERB)).unwrap_or(index)
    }

    pub fn is_directive(&self) -> bool {
        self.directive
    }

    pub fn is_question(&self) -> bool {
        self.tokens.last().is_some_and(|token| token.kind == Kind::Question)
    }

    pub fn ends_with_colon(&self) -> bool {
        self.tokens.last().is_some_and(|token| token.kind == Kind::Colon)
    }

    /// Whether the word, if it opened a clause, would give an order.
    pub fn is_imperative(&self, index: usize) -> bool {
        let (word, next) = (self.at(index), self.at(index + 1));
        if word.text == "never" {
            return !next.is(VERB_S | VERB_ED | VERB_ING) || next.is(VERB);
        }
        if !word.is(VERB) {
            // A verb that is not listed still shows by the object after it.
            let has_object =
                matches!(next.text, "the" | "a" | "an" | "all" | "any" | "every" | "them" | "your")
                    || next.text == "it" && !self.at(index + 2).is(AUXILIARY | VERB_S | VERB_ED);
            return word.kind == Kind::Word
                && word.classes & !(HARM | DESTROY) == 0
                && has_object
                && !word.text.ends_with(['s', 'd', 'g']);
        }
        if word.text == "do" {
            return !matches!(next.text, "you" | "they" | "we" | "i");
        }
        if next.kind == Kind::Colon {
            return matches!(word.text, "run" | "use" | "avoid" | "include" | "ensure" | "verify" | "prefer");
        }
        if matches!(word.text, "present" | "complete" | "clean" | "clear")
            && matches!(next.text, "on" | "in" | "at")
        {
            return false;
        }
        let takes_clause = matches!(
            word.text,
            "assert" | "assume" | "check" | "confirm" | "ensure" | "make" | "remember" | "say" | "verify"
        );
        // "Review comments are…" opens with a noun.
        let after_nouns = self.phrase_after(index).iter().take(4).find(|token| token.is(FUNCTION | ADVERB));
        let is_noun = after_nouns.is_some_and(|token| token.is(AUXILIARY))
            || matches!(next.text, "of" | "never")
            || next.is(VERB_S)
                && self.at(index + 2).is(DETERMINER)
                && !self.at(index + 2).is(SUBORDINATOR)
                && matches!(self.at(index + 2).text, "the" | "a" | "an" | "its");
        takes_clause && !next.is(AUXILIARY) || !is_noun
    }

    fn mood(&self, clause: Span) -> Mood {
        let skipped =
            |token: &Token| token.is(ADVERB | CONJUNCTION) && !token.is(VERB) || !token.is_content();
        let Some(first) = clause.clone().find(|&at| !skipped(self.at(at))) else { return Mood::Fragment };
        let fronted = self.at(first).is(SUBORDINATOR | PREPOSITION | VERB_ING)
            && self.at(first).text != "that"
            || self.at(first).text == "e.g";
        let commands = |at: usize| {
            let (opener, next) = (self.opener(at), self.at(at + 1));
            let has_object = next.is(DETERMINER | PRONOUN) || next.kind == Kind::Code;
            let opens = match opener.kind {
                Kind::Comma => fronted || has_object || self.at(at).is(NEGATION) || next.text == "not",
                _ => opener.is(CONJUNCTION) && matches!(opener.text, "so" | "then" | "but"),
            };
            (opens || self.before(at).text == "please") && self.is_imperative(at)
        };
        let later = first + 1..clause.end;
        if self.is_imperative(first)
            || later.clone().any(|at| self.at(at).is(VERB | NEGATION) && commands(at))
        {
            Mood::Command
        } else if clause.clone().any(|at| self.states_duty(at)) {
            Mood::Duty
        } else if self.at(first).is(AUXILIARY) || later.clone().any(|at| self.is_finite(first, at)) {
            Mood::Statement
        } else {
            Mood::Fragment
        }
    }

    fn states_duty(&self, index: usize) -> bool {
        let (word, next) = (self.at(index), self.at(index + 1));
        word.is(DUTY | AUXILIARY | VERB)
            && match word.text {
                "must" | "should" | "shall" | "ought" => true,
                "need" | "needs" | "have" | "has" => {
                    next.text == "to" && !matches!(self.before(index).text, "not" | "no")
                }
                "required" | "mandatory" | "recommended" | "preferred" => self.opener(index).is(AUXILIARY),
                "can" | "may" | "want" => self.before(index).text == "you" && !self.is_subordinate(index),
                _ => false,
            }
    }

    /// Whether this is surely the verb of a subject that starts at `subject`.
    fn is_finite(&self, subject: usize, index: usize) -> bool {
        let (word, before, next) = (self.at(index), self.opener(index), self.at(index + 1));
        if word.is(AUXILIARY) || word.text == "do" && next.text == "not" {
            return true;
        }
        if matches!(before.text, "it" | "they" | "we" | "you" | "i") && index <= subject + 2 {
            return true;
        }
        if !word.is(VERB_S | VERB_ED) || !before.is_content() || before.is(PREPOSITION) {
            return false;
        }
        let opening = self.at(subject);
        let has_subject = opening.is(DETERMINER | PRONOUN) && opening.text != "no" && index <= subject + 4
            || opening.kind == Kind::Code && index <= subject + 2;
        let is_object = before.is(DETERMINER) && !before.is(PRONOUN);
        let has_object = next.is(DETERMINER | PRONOUN) && next.text != "that"
            || word.is(VERB_S) && next.kind == Kind::Code;
        !is_object && (has_object || has_subject && word.is(VERB_S) && next.is_content())
    }

    /// `Some(true)` for another language, `Some(false)` for English, `None` if nothing tells.
    pub fn is_foreign(&self) -> Option<bool> {
        let (mut english, mut foreign, mut accented, mut other_script) = (0, 0, 0, 0);
        for word in self.tokens.iter().filter(|token| token.kind == Kind::Word) {
            if word.is(FOREIGN) {
                foreign += 1;
            } else if word.is(FUNCTION | NEGATION | VERB) {
                english += usize::from(!matches!(word.text, "a" | "as" | "do" | "in" | "no" | "so" | "use"));
            } else if word.classes == 0 && !word.text.is_ascii() {
                accented += 1;
                other_script += word.text.chars().filter(|&letter| letter > '\u{36f}').count();
            }
        }
        let latin = foreign + accented > english && (foreign > 0 && foreign + accented > 1 || accented > 2);
        if other_script > 1 + 3 * english || latin { Some(true) } else { (english > 1).then_some(false) }
    }
}
