//! The evidence as the writer sees it. It cites quotes by id, so it cannot invent or alter one.

use std::fmt::Write;

use super::fold::{Fold, RunQuote};
use super::target::File;
use crate::document::text::clip;

const SHOWN_QUOTES: usize = 3;

/// What a quote is about: an index into the fold's blocks or gaps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Gap(usize),
    Block(usize),
}

pub type Cited<'a> = (Subject, &'a RunQuote);

pub struct Issued<'a> {
    pub fold: &'a Fold,
    quotes: Vec<Cited<'a>>,
    pub text: String,
}

impl<'a> Issued<'a> {
    pub fn new(fold: &'a Fold, file: &File, min_evidence: usize) -> Self {
        let shown = SHOWN_QUOTES.max(min_evidence);
        let mut issued =
            Self { fold, quotes: Vec::new(), text: format!("{} runs were analysed.\n", fold.analysed) };
        for (index, gap) in fold.gaps.iter().enumerate() {
            let skill =
                gap.skill.as_ref().map(|name| format!(", covered by the skill {name}")).unwrap_or_default();
            let (runs, risk) = (gap.transcripts, gap.risk.name());
            let _ = writeln!(
                issued.text,
                "\nGap, in {runs} runs, {risk} risk of recurring{skill}: {}",
                gap.instruction
            );
            // The shortest phrasing may lack a command that another names.
            for phrasing in gap.phrasings.iter().filter(|text| **text != gap.instruction).take(shown) {
                let _ = writeln!(issued.text, "  Also put as: {phrasing}");
            }
            gap.quotes.iter().take(shown).for_each(|quote| issued.issue(Subject::Gap(index), quote));
        }
        for (index, row) in fold.blocks.iter().enumerate().filter(|(_, row)| row.transcripts > 0) {
            let _ = writeln!(
                issued.text,
                "\nBlock {}, {} tokens, relevant in {:.0}% of runs: followed in {}, ignored in {}, harm in {}.",
                file.label(index),
                row.tokens,
                row.relevance * 100.0,
                row.positive,
                row.ignored,
                row.harm
            );
            row.quotes.iter().take(shown).for_each(|quote| issued.issue(Subject::Block(index), quote));
        }
        let _ = writeln!(
            issued.text,
            "\nThe other blocks have no evidence. Not shown, and not to be guessed at: {} gaps that too few runs \
             share, and {} mistakes caused by outside tooling.",
            fold.uncorroborated, fold.orchestration
        );
        issued
    }

    fn issue(&mut self, subject: Subject, quote: &'a RunQuote) {
        self.quotes.push((subject, quote));
        let (text, effect) = (clip(&quote.text, 240), clip(&quote.effect, 200));
        let _ = writeln!(
            self.text,
            "  q{} ({}; run {}) \"{text}\" | {effect}",
            self.quotes.len(),
            quote.class,
            quote.family
        );
    }

    pub fn is_empty(&self) -> bool {
        self.quotes.is_empty()
    }

    pub fn quote(&self, id: &str) -> Option<Cited<'a>> {
        let number: usize = id.trim().strip_prefix('q')?.parse().ok()?;
        self.quotes.get(number.checked_sub(1)?).copied()
    }
}
