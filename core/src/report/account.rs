//! What a run saves against what it cost.

use serde::{Deserialize, Serialize};

use super::{Report, ReportMode, ReportVerdict};
use crate::document::text::grouped;
use crate::document::tokens_estimate;
use crate::harness::DocumentVersion;

/// A run that needs more loads than this to pay for itself is called not worth it.
const WORTHWHILE_LOADS: u64 = 5_000;

/// Per million tokens, in the user's currency.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Account {
    /// Characters / 4. Negative if the text grew.
    pub estimated_saving: i64,
    /// The same, as the endpoint counted the runner's prompts.
    pub counted_saving: Option<i64>,
    /// Tokens that moved to files loaded on demand.
    pub on_demand: usize,
    pub run_tokens: u64,
    pub run_money: Option<f64>,
    /// In money if there are prices, else in tokens. `None` if nothing is saved.
    pub break_even_loads: Option<u64>,
}

impl Account {
    pub fn of(report: &Report) -> Self {
        let delivered = report.delivered();
        let size = |version: &DocumentVersion| tokens_estimate(&version.text) as i64;
        let on_demand = |version: &DocumentVersion| {
            version.on_demand.iter().map(|file| tokens_estimate(&file.text)).sum::<usize>()
        };
        // In a comparison the change may lie in an import.
        let loaded = |version: &DocumentVersion| match report.mode {
            ReportMode::Compare => tokens_estimate(version.loaded_text()) as i64,
            _ => size(version),
        };
        let estimated_saving = delivered.map_or(0, |candidate| loaded(&report.original) - loaded(candidate));
        let counted_saving = delivered.and_then(|_| counted_saving(report));
        let (input, output) = (report.budget.input_tokens as f64, report.budget.output_tokens as f64);
        let prices = report.prices.filter(|prices| prices.input > 0.0 && prices.output >= 0.0);
        let cost_in_input_tokens = input + output * prices.map_or(1.0, |prices| prices.output / prices.input);
        let saving = counted_saving.unwrap_or(estimated_saving);
        Self {
            estimated_saving,
            counted_saving,
            on_demand: delivered
                .filter(|_| report.mode.proposes())
                .map_or(0, |candidate| on_demand(candidate).saturating_sub(on_demand(&report.original))),
            run_tokens: (input + output) as u64,
            run_money: prices.map(|prices| cost_in_input_tokens * prices.input / 1e6),
            break_even_loads: (saving > 0).then(|| (cost_in_input_tokens / saving as f64).ceil() as u64),
        }
    }

    pub fn saving(&self) -> i64 {
        self.counted_saving.unwrap_or(self.estimated_saving)
    }

    /// The account in a few plain sentences.
    pub fn sentences(&self, report: &Report) -> Vec<String> {
        let about = if report.budget.counted_by_endpoint { "" } else { "about " };
        let priced =
            self.run_money.map(|money| format!(", or {} at your prices", amount(money))).unwrap_or_default();
        let cost = format!(
            "This run cost {about}{} tokens in {} calls{priced}.",
            grouped(self.run_tokens),
            grouped(report.budget.calls)
        );
        let mut sentences: Vec<String> = self.saving_sentence(report).into_iter().chain([cost]).collect();
        if report.budget.replayed > 0 && !report.recording {
            sentences.push(format!(
                "That includes {} replayed from the journal, paid for earlier.",
                grouped(report.budget.replayed)
            ));
        }
        if self.on_demand > 0 {
            let moved = grouped(self.on_demand);
            sentences
                .push(format!("A task that opens every file the text moved to loads {moved} tokens more."));
        }
        if report.mode == ReportMode::Distill {
            sentences.extend(
                self.break_even_loads.map(|loads| format!("It breaks even after {} loads.", grouped(loads))),
            );
        }
        sentences
    }

    fn saving_sentence(&self, report: &Report) -> Option<String> {
        let saving = self.saving();
        let method = if self.counted_saving.is_some() {
            "as the endpoint counted them"
        } else {
            "estimated as characters / 4"
        };
        let priced = report.prices.filter(|_| self.run_money.is_some());
        let priced = priced
            .map(|prices| format!(" ({} per 1,000 loads)", amount(saving.abs() as f64 * prices.input / 1e3)));
        let tokens = grouped(saving.unsigned_abs());
        let verb =
            if saving > 0 { format!("saves {tokens} tokens") } else { format!("takes {tokens} tokens more") };
        (saving != 0).then(|| format!("Each load {verb}, {method}{}.", priced.unwrap_or_default()))
    }

    /// Why a distillation was not worth its cost, if it was not.
    pub fn not_worth_it(&self, report: &Report) -> Option<String> {
        let restores_rules = report.client.as_ref().is_some_and(|client| !client.brought_back.is_empty());
        // A run of no rounds was asked only for its forecast.
        let forecast_only = report.budget.estimated.runner_calls <= report.baseline.cases.len();
        if report.mode != ReportMode::Distill
            || forecast_only
            || (restores_rules && report.verdict == ReportVerdict::Pass)
        {
            return None;
        }
        match self.break_even_loads {
            None => Some("This run was not worth it: it spent tokens and saves none.".to_owned()),
            Some(loads) if loads > WORTHWHILE_LOADS => Some(format!(
                "This run was not worth it for the tokens alone, unless the file is loaded over {} times before it is rewritten.",
                grouped(loads)
            )),
            Some(_) => None,
        }
    }
}

/// The two prompts of a case differ only in the document. The median discounts a miscounted call.
fn counted_saving(report: &Report) -> Option<i64> {
    let saving = |case: &crate::harness::CaseTrial| {
        let (before, after) =
            (report.baseline.case(&case.case_id)?.input_tokens?, case.attempts.first()?.run.input_tokens?);
        Some((before as i64).saturating_sub(after as i64).max(-i64::MAX))
    };
    let mut savings: Vec<i64> = report.trial.as_ref()?.cases.iter().filter_map(saving).collect();
    savings.sort_unstable();
    savings.get(savings.len() / 2).copied()
}

pub(super) fn amount(money: f64) -> String {
    if money < 0.1 { format!("{money:.4}") } else { format!("{money:.2}") }
}
