//! What a rewrite must satisfy before it costs a trial.

use super::targets::{Target, overlap};
use super::writer::Written;
use crate::check::{self, Pattern};
use crate::document::text::{Quotable, excerpt};
use crate::document::{Document, Edit};
use crate::guard::{Breach, Guard, wording};

/// The share of a sentence's main words that its rewrite, and the reading back of that, must have.
const WORDS_KEPT: f64 = 0.6;
/// The same for each qualifier, since a rule without one is a wider rule.
const QUALIFIER_KEPT: f64 = 0.7;

pub(super) struct Acceptance<'a> {
    document: &'a Document,
    guard: &'a Guard<'a>,
    quotable: Quotable,
    imports: usize,
}

type Checked = Result<(), Breach>;

fn require(holds: bool, rule: &'static str, detail: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(Breach::new(rule, detail)) }
}

/// Whether `text` still has the whole of `sentence`, apart from its first capital and last mark.
pub(super) fn repeats(text: &str, sentence: &str) -> bool {
    let words = sentence.trim_end_matches(['.', '!', ';', '*', '_']).to_lowercase();
    Quotable::new(&text.to_lowercase()).has(&words)
}

impl<'a> Acceptance<'a> {
    pub fn new(document: &'a Document, guard: &'a Guard<'a>) -> Self {
        Self { document, guard, quotable: Quotable::new(document.text()), imports: document.imports().len() }
    }

    /// Whether the author, or the file outside the sentence, says what its vague words mean.
    pub fn has_referent(&self, target: &Target, written: &Written) -> bool {
        let is_elsewhere =
            self.quotable.find_all(&written.referent).iter().any(|at| !overlap(at, &target.span));
        let is_used = wording::content(&written.referent)
            .difference(&wording::content(self.document.slice(&target.span)))
            .any(|word| wording::content(&written.text).contains(word));
        target.answer.is_some() || is_elsewhere && is_used
    }

    pub fn check(&self, target: &Target, written: &Written) -> Checked {
        let (before, after) = (self.document.slice(&target.span), written.text.as_str());
        let names_action = repeats(after, &written.action) && check::names_action(&written.action);
        require(names_action, "no-concrete-action", "It gives no order with a verb and an object.")?;
        if let Some(words) = target.vague.as_ref().filter(|_| !self.has_referent(target, written)) {
            let is_left = repeats(after, self.document.slice(words)) && target.patterns.len() > 1;
            require(
                is_left,
                "invented-referent",
                "Neither the file nor the author says what the vague words mean.",
            )?;
        }
        if target.has(Pattern::FactNotAction) {
            require(
                repeats(after, before),
                "fact-dropped",
                "The fact is the reason for the action, and must stay.",
            )?;
        }
        if target.inherits_negation {
            let opening: String = after.chars().take(before.chars().count()).collect();
            require(
                repeats(&opening, before),
                "negation-reversed",
                "Under its negation, new words would be forbidden too.",
            )?;
        }
        self.keeps_scope(target, after)?;
        self.invents_nothing(target, after)?;
        self.keeps_markup(target, after)
    }

    fn keeps_scope(&self, target: &Target, after: &str) -> Checked {
        let mut before = self.document.slice(&target.span).to_owned();
        if let Some(words) = &target.vague {
            before = before.replacen(self.document.slice(words), " ", 1);
        }
        same_scope(&before, after, &["its negation", "\"before\"", "\"must\""], "scope-lost")
    }

    fn invents_nothing(&self, target: &Target, after: &str) -> Checked {
        let unnumbered = (1..10).fold(after.to_owned(), |text, step| text.replace(&format!("({step})"), ""));
        let sources = [self.document.text(), target.answer.as_deref().unwrap_or_default()];
        let is_known = |literal: &String| sources.iter().any(|source| wording::has_literal(source, literal));
        match wording::literals(&unnumbered).iter().find(|literal| !is_known(literal)) {
            Some(literal) => {
                Err(Breach::new("invented-detail", format!("\"{}\" is not in the file.", excerpt(literal))))
            }
            None => Ok(()),
        }
    }

    fn keeps_markup(&self, target: &Target, after: &str) -> Checked {
        let before = self.document.slice(&target.span);
        let edited = self.guard.check(&[Edit { span: target.span.clone(), text: after.to_owned() }])?;
        let kinds =
            |document: &Document| document.blocks().iter().map(|block| block.kind).collect::<Vec<_>>();
        let is_same = kinds(&edited) == kinds(self.document)
            && edited.imports().len() == self.imports
            && before.matches("**").count() % 2 == after.matches("**").count() % 2
            && before.matches("<!--").count() == after.matches("<!--").count();
        require(is_same, "broken-markdown", "It changes the blocks, imports, comments or emphasis around it.")
    }
}

/// A rewrite from which the original cannot be read back has lost something that the original held.
pub(super) fn is_reversible(before: &str, read_back: &str) -> Checked {
    same_scope(before, read_back, &["\"before\"", "\"must\""], "not-reversible").map_err(|breach| {
        Breach::new(breach.rule, format!("It reads back as \"{}\". {}", excerpt(read_back), breach.detail))
    })
}

/// `may_go` names the kinds of marker that `after` is free to drop.
fn same_scope(before: &str, after: &str, may_go: &[&str], rule: &'static str) -> Checked {
    let kept = wording::markers(after);
    let mut markers = wording::markers(before).into_iter().filter(|marker| !may_go.contains(marker));
    let literal =
        || wording::literals(before).into_iter().find(|literal| !wording::has_literal(after, literal));
    let lost = markers.find(|marker| !kept.contains(marker)).map(str::to_owned);
    if let Some(lost) = lost.or_else(|| literal().map(|literal| format!("\"{}\"", excerpt(&literal)))) {
        return Err(Breach::new(rule, format!("The rule loses {lost}.")));
    }
    let words = wording::content(after);
    let kept = |text: &str| wording::share(&wording::content(text), &words);
    if let Some(lost) = qualifiers(before).find(|qualifier| kept(qualifier) < QUALIFIER_KEPT) {
        return Err(Breach::new(rule, format!("The rule loses its qualifier \"{}\".", excerpt(&lost))));
    }
    require(kept(before) >= WORDS_KEPT, rule, "Too many of the rule's own words are gone.")
}

/// The words after each "with", "when" and the like, which say where a rule holds.
fn qualifiers(sentence: &str) -> impl Iterator<Item = String> {
    let opens = |word: &&str| {
        let openers =
            ["at", "during", "except", "for", "from", "if", "in", "on", "unless", "when", "while", "with"];
        openers.iter().any(|opener| word.eq_ignore_ascii_case(opener))
    };
    sentence.split([',', ';', '(', ')', '—']).flat_map(move |phrase| {
        let words: Vec<&str> = phrase.split_whitespace().collect();
        words.split(opens).skip(1).map(|qualifier| qualifier.join(" ")).collect::<Vec<_>>()
    })
}
