//! `distill`: the smallest document that still behaves as the original does.

mod add_back;
mod blame;
mod candidate;
mod change;
mod extract;
mod forecast;
mod outcome;
mod search;
#[cfg(test)]
mod tests;
mod writer;

use crate::document::Document;
use crate::guard::Guard;
use crate::harness::{Gated, Harness, Loader, MAX_READS, WorstCase};
use crate::host::ProgressEvent;
use crate::report::{Report, ReportMode, RunBudget};
use crate::{Error, ErrorKind, Result};
use search::Search;

const MAX_ROUNDS: usize = 50;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub rounds: usize,
    /// Stop once this percentage is cut.
    pub target: Option<u32>,
    pub extract: bool,
    /// Also offer edits to untested text, apart from the gated ones.
    pub offer_untested: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { rounds: 5, target: None, extract: false, offer_untested: false }
    }
}

impl Options {
    pub fn with_rounds(rounds: Option<usize>) -> Result<Self> {
        match rounds {
            Some(rounds) if rounds > MAX_ROUNDS => Err(Error::usage(
                "too-many-rounds",
                format!("{rounds} rounds are over the limit of {MAX_ROUNDS}. Ask for fewer."),
            )),
            _ => Ok(Self { rounds: rounds.unwrap_or(Self::default().rounds), ..Self::default() }),
        }
    }

    pub fn worst_case(&self, cases: usize, tokens: usize, rigor: crate::harness::Rigor) -> WorstCase {
        let base = WorstCase::of(cases, self.rounds, tokens, rigor);
        let reads = if self.extract { MAX_READS * (base.calls / 2).saturating_sub(cases) } else { 0 };
        // The writer is asked once a round, and once more about what the guard threw out.
        base.plus(2 * self.rounds + usize::from(self.offer_untested), 2 * tokens + 1_000)
            .plus(reads, tokens + 2_000)
    }
}

/// The report, and the proof if a candidate passed.
pub async fn distill(
    harness: &Harness<'_>,
    loader: Loader<'_>,
    document: &Document,
    options: Options,
) -> Result<(Report, Option<Gated>)> {
    let original = loader.load(document);
    let guard = Guard::new(loader.files, loader.path, document)?;
    let cases = harness.set.cases().len();
    let estimated =
        options.worst_case(cases, crate::document::tokens_estimate(original.loaded_text()), harness.rigor);
    harness.models.announce(estimated.calls, estimated.tokens);
    let baseline = harness.baseline(document, &original).await?;

    let mut search = Search::new(harness, loader, document, &guard, &original, baseline, options);
    let mut capped = false;
    if search.baseline.inconclusive().is_none() {
        let (characters, message) = (document.size().characters, "The baseline is captured.".to_owned());
        harness.host.progress.emit(ProgressEvent::Round { round: 0, characters, pass: true, message });
        let message = forecast::forecast(document, &search.passages(), options.extract, options.target);
        harness.host.progress.emit(ProgressEvent::Note { message });
        match search.run().await {
            Err(error) if error.kind == ErrorKind::SpendCap && search.best.is_some() => capped = true,
            other => other?,
        }
    }
    let mut report =
        Report::new(ReportMode::Distill, harness, document, original.clone(), search.baseline.clone());
    report.budget = RunBudget::used(harness, estimated, cases * (1 + search.rounds.len()));
    report.locks = Some(forecast::locks(document, &search.passages()));
    let gated = outcome::conclude(&mut report, search, capped);
    Ok((report, gated))
}
