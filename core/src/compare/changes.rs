//! Which instructions differ between two texts, and whether any case made the model act on them.

use std::collections::HashSet;

use crate::check;
use crate::diff::Wording;
use crate::document::text::{Quotable, fold_whitespace};
use crate::document::{BlockKind, Document, Span, sha256};
use crate::harness::{Baseline, Discipline};
use crate::report::InstructionChange;

/// The share of words a removed and an added sentence must have in common to be one that changed.
const LIKENESS: f32 = 0.5;

/// A sentence, or a block that has none.
struct Unit {
    span: Span,
    /// Rewrapping a sentence does not change it.
    text: String,
    section: String,
    /// Of its section and those above it.
    titles: Vec<String>,
    instructs: bool,
}

fn units(document: &Document) -> Vec<Unit> {
    let mut units = Vec::new();
    for (index, block) in document.blocks().iter().enumerate() {
        let section = &document.sections()[block.section];
        let above =
            std::iter::successors(Some(section), |section| Some(&document.sections()[section.parent?]));
        let titles: Vec<String> = above.map(|section| section.title.clone()).collect();
        let unit = |span: Span, instructs| Unit {
            text: fold_whitespace(document.slice(&span)),
            span,
            section: section.name.clone(),
            titles: titles.clone(),
            instructs,
        };
        let instructs = |span: &Span| check::is_instruction(document, index, span.clone());
        match block.kind {
            // A command is copied as it stands, frontmatter decides when a file is loaded, and a row reads as one.
            BlockKind::Code | BlockKind::Frontmatter | BlockKind::TableRow => {
                units.push(unit(block.span.clone(), true))
            }
            // Most clients hand comments to the model.
            BlockKind::Comment => units.push(unit(block.span.clone(), false)),
            _ => units.extend(
                document.sentences(index).into_iter().map(|span| unit(span.clone(), instructs(&span))),
            ),
        }
    }
    units
}

/// The units of `these` that `those` lack, each once. A heading can turn a rule into its opposite,
/// so a unit belongs under its headings, but for those that are gone or new, as a renamed one is.
fn only_in(these: &Document, those: &Document) -> Vec<Unit> {
    let titles = |document: &Document| {
        document.sections().iter().map(|section| section.title.clone()).collect::<HashSet<_>>()
    };
    let lasting = &titles(these) & &titles(those);
    let key = |unit: &Unit| {
        let mut titles = unit.titles.iter().map(|title| lasting.get(title));
        (unit.text.clone(), titles.next(), Vec::from_iter(titles.flatten()))
    };
    let mut seen: HashSet<_> = units(those).iter().map(key).collect();
    units(these).into_iter().filter(|unit| seen.insert(key(unit))).collect()
}

/// Everything that differs between two loaded texts, before any run.
pub struct Differences<'a> {
    old: &'a Document,
    new: &'a Document,
    pairs: Vec<(Option<Unit>, Option<Unit>)>,
}

impl<'a> Differences<'a> {
    pub fn between(old: &'a Document, new: &'a Document) -> Self {
        let mut added: Vec<(Wording, Unit)> =
            only_in(new, old).into_iter().map(|unit| (Wording::of(&unit.text), unit)).collect();
        let mut pairs = Vec::new();
        for removed in only_in(old, new) {
            let wording = Wording::of(&removed.text);
            let near = added
                .iter()
                .take(Wording::SEARCH_WINDOW)
                .map(|(other, _)| wording.likeness(other))
                .enumerate();
            let heir = near.filter(|(_, likeness)| *likeness >= LIKENESS).min_by(|a, b| b.1.total_cmp(&a.1));
            pairs.push((Some(removed), heir.map(|(index, _)| added.remove(index).1)));
        }
        pairs.extend(added.into_iter().map(|(_, unit)| (None, Some(unit))));
        Self { old, new, pairs }
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.pairs.iter().any(|(before, after)| change_id(before, after) == id)
    }

    /// The instructions that differ: what reads as one, and whatever a discipline quotes. Without a
    /// side's baseline, nothing on that side is tested.
    pub fn changes(&self, old: Option<&Baseline>, new: Option<&Baseline>) -> Vec<InstructionChange> {
        let (old_quotes, new_quotes) = (Quotes::of(self.old, old), Quotes::of(self.new, new));
        let change = |(before, after): &(Option<Unit>, Option<Unit>)| {
            let (was, is) = (old_quotes.within(before), new_quotes.within(after));
            let tested = was.iter().chain(&is).any(|quote| quote.tests);
            let instructs = [before, after].into_iter().flatten().any(|unit| unit.instructs);
            (instructs || tested || !was.is_empty()).then(|| InstructionChange {
                id: change_id(before, after),
                section: after
                    .as_ref()
                    .or(before.as_ref())
                    .map(|unit| unit.section.clone())
                    .unwrap_or_default(),
                before: before.as_ref().map(|unit| unit.text.clone()),
                after: after.as_ref().map(|unit| unit.text.clone()),
                tested,
                disciplines: was.iter().map(|quote| quote.discipline.id.clone()).collect(),
            })
        };
        self.pairs.iter().filter_map(change).collect()
    }
}

fn change_id(before: &Option<Unit>, after: &Option<Unit>) -> String {
    let [before, after] = [before, after].map(|unit| unit.as_ref().map_or("", |unit| &unit.text));
    format!("c-{}", &sha256(format!("{before}\n{after}"))[..8])
}

struct Quote<'a> {
    discipline: &'a Discipline,
    spans: Vec<Span>,
    /// Neither unstable nor a habit.
    tests: bool,
}

struct Quotes<'a>(Vec<Quote<'a>>);

impl<'a> Quotes<'a> {
    fn of(document: &Document, baseline: Option<&'a Baseline>) -> Self {
        let Some(baseline) = baseline else { return Self(Vec::new()) };
        let quotable = Quotable::new(document.text());
        let testing: HashSet<&String> = baseline.testing().map(|discipline| &discipline.id).collect();
        let quote = |discipline: &'a Discipline| Quote {
            discipline,
            spans: match quotable.find_all(&discipline.document_quote) {
                spans if spans.len() == 1 || discipline.is_distinctive() => spans,
                _ => discipline.spans(document, &quotable),
            },
            tests: testing.contains(&discipline.id),
        };
        Self(baseline.disciplines().map(quote).collect())
    }

    fn within(&self, unit: &Option<Unit>) -> Vec<&Quote<'a>> {
        let overlaps = |span: &Span| {
            unit.as_ref().is_some_and(|unit| span.start < unit.span.end && unit.span.start < span.end)
        };
        self.0.iter().filter(|quote| quote.spans.iter().any(overlaps)).collect()
    }
}
