//! How the original behaves: the target that every candidate is held to.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::extractor::Extractor;
use super::{Attempt, DocumentVersion, Harness, Rigor, RunRecord, SelfReport, TruncationPoint};
use crate::Result;
use crate::cases::{Case, Coverage, TransferSet};
use crate::document::text::{self, Quotable};
use crate::document::{Document, Span};
use crate::host::CellState;
use crate::model;

const NO_DOCUMENT: &str = "no-document";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Baseline {
    pub document_hash: String,
    pub transfer_set_hash: String,
    pub captured_at: String,
    /// In the order of the set.
    pub cases: Vec<BaselineCase>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BaselineCase {
    pub case_id: String,
    pub self_report: SelfReport,
    pub input_tokens: Option<usize>,
    pub disciplines_enforced: Vec<Discipline>,
    /// How many more the extractor listed, with quotes that were not verbatim.
    pub disciplines_dropped: usize,
    pub gate_truncated: bool,
    pub truncation_point: Option<TruncationPoint>,
    /// A second run of the original: made for a recheck, or as a control.
    pub repeat: Option<Attempt>,
    /// The control run with no document.
    pub no_document: Option<Attempt>,
    /// Ids of disciplines that the original did not repeat, when that mattered.
    pub unstable: Vec<String>,
    /// Ids of disciplines that hold with no document.
    pub habits: Vec<String>,
}

/// One thing that the document asks for and a transcript shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Discipline {
    pub id: String,
    pub behaviour: String,
    pub document_quote: String,
    pub transcript_quote: String,
    /// Ids of the blocks that hold the quote. None if it comes from an import.
    pub blocks: Vec<String>,
}

impl Discipline {
    /// Whether its quote is long enough to mean the same wherever it stands.
    pub fn is_distinctive(&self) -> bool {
        self.document_quote.chars().count() >= super::extractor::DISTINCTIVE
    }

    /// Where its quote stands in the document that `quotable` was made from.
    pub fn spans(&self, document: &Document, quotable: &Quotable) -> Vec<Span> {
        let tied = |span: &Span| {
            document.blocks_in(span).any(|block| self.blocks.iter().any(|id| id == document.block_id(block)))
        };
        quotable.find_all(&self.document_quote).into_iter().filter(tied).collect()
    }
}

impl BaselineCase {
    fn ids_where(&self, test: impl Fn(&str) -> bool) -> Vec<String> {
        self.disciplines_enforced
            .iter()
            .map(|discipline| discipline.id.clone())
            .filter(|id| test(id))
            .collect()
    }

    fn note_habits(&mut self, no_document: Option<Attempt>) {
        self.habits = self.ids_where(|id| no_document.as_ref().is_some_and(|run| run.shows(id)));
        self.no_document = no_document;
    }

    /// The disciplines that test their sentence: neither unstable nor a habit.
    pub fn testing(&self) -> impl Iterator<Item = &Discipline> {
        self.disciplines_enforced
            .iter()
            .filter(|d| !self.unstable.contains(&d.id) && !self.habits.contains(&d.id))
    }
}

impl Baseline {
    pub fn case(&self, case_id: &str) -> Option<&BaselineCase> {
        self.cases.iter().find(|case| case.case_id == case_id)
    }

    pub fn disciplines(&self) -> impl Iterator<Item = &Discipline> {
        self.cases.iter().flat_map(|case| &case.disciplines_enforced)
    }

    pub fn discipline(&self, id: &str) -> Option<&Discipline> {
        self.disciplines().find(|discipline| discipline.id == id)
    }

    /// See [`BaselineCase::testing`].
    pub fn testing(&self) -> impl Iterator<Item = &Discipline> {
        self.cases.iter().flat_map(BaselineCase::testing)
    }

    /// The passages of the original that are tested.
    pub fn tested_spans(&self, document: &Document) -> Vec<Span> {
        let quotable = Quotable::new(document.text());
        self.testing().flat_map(|discipline| discipline.spans(document, &quotable)).collect()
    }

    /// Why these cases cannot tell two versions apart, if they cannot.
    pub fn inconclusive(&self) -> Option<&'static str> {
        match (self.disciplines().next(), self.testing().next()) {
            (None, _) => Some(
                "No case made the model act on the document, so nothing was tested. Write cases that need its rules.",
            ),
            (_, None) => Some(
                "Every behaviour in these cases holds without the document or comes and goes by chance, so they \
                 cannot tell two versions apart. Write cases that need the document's own rules.",
            ),
            _ => None,
        }
    }

    /// Coverage by what the disciplines touch, whatever the cases claimed.
    pub fn coverage(&self, document: &Document, set: &TransferSet) -> Coverage {
        let blocks = self.tested_spans(document).into_iter().flat_map(|span| document.blocks_in(&span));
        let touched: HashSet<usize> = blocks.map(|block| document.blocks()[block].section).collect();
        let claims = set.claims(document);
        let gap = |section: usize| {
            let Some(case_ids) = claims.get(&section) else { return "has no case".to_owned() };
            match case_ids.iter().find_map(|id| self.case(id)?.truncation_point.as_ref()) {
                Some(gate) => format!(
                    "is reachable only after the gate \"{}\", and was not measured",
                    text::excerpt(&gate.prompt_text)
                ),
                None => format!("is named by {}, but no behaviour came of it", case_ids.join(", ")),
            }
        };
        Coverage::score(document, |section| (!touched.contains(&section)).then(|| gap(section)))
    }
}

impl Harness<'_> {
    /// Runs the original on every case, with the controls if the rigor is strict. The journal is
    /// its cache.
    pub async fn baseline(&self, document: &Document, original: &DocumentVersion) -> Result<Baseline> {
        self.host.stage("Capturing the baseline");
        let extractor = Extractor::new(document, original);
        let cases =
            model::all(self.set.cases().iter().map(|case| self.capture(&extractor, original, case))).await?;
        for case in cases.iter().filter(|case| case.disciplines_enforced.is_empty()) {
            self.host.warn(format!("Case {} shows no discipline, so it tests nothing.", case.case_id));
        }
        Ok(Baseline {
            document_hash: original.sha256.clone(),
            transfer_set_hash: self.set.set().hash(),
            captured_at: self.host.timestamp(),
            cases,
        })
    }

    async fn capture(
        &self,
        extractor: &Extractor<'_>,
        original: &DocumentVersion,
        case: &Case,
    ) -> Result<BaselineCase> {
        self.cell(0, &case.id, CellState::Running);
        let run = self.runner.run(original, case, "original", 0).await?;
        let (disciplines_enforced, disciplines_dropped) = extractor.extract(self.models, case, &run).await?;
        let RunRecord { self_report, input_tokens, .. } = run;
        let truncation_point = self_report.truncation_point();
        let mut captured = BaselineCase {
            case_id: case.id.clone(),
            self_report,
            input_tokens,
            disciplines_enforced,
            disciplines_dropped,
            gate_truncated: truncation_point.is_some(),
            truncation_point,
            repeat: None,
            no_document: None,
            unstable: Vec::new(),
            habits: Vec::new(),
        };
        if self.rigor == Rigor::Strict {
            self.cell(0, &case.id, CellState::Rechecking);
            let nothing = without_document(original);
            let arms = [(original, "original", 1), (&nothing, NO_DOCUMENT, 0)];
            let mut runs = model::all(
                arms.map(|(version, arm, sample)| self.control(version, case, &captured, arm, sample)),
            )
            .await?;
            captured.note_habits(runs.remove(1));
            captured.repeat = runs.remove(0);
            captured.unstable =
                captured.ids_where(|id| captured.repeat.as_ref().is_some_and(|repeat| !repeat.shows(id)));
        }
        self.cell(0, &case.id, CellState::Captured);
        Ok(captured)
    }

    /// Runs the no-document control, whatever the rigor.
    pub async fn find_habits(&self, baseline: &mut Baseline, original: &DocumentVersion) -> Result<()> {
        self.host.stage("Running with no document");
        let nothing = without_document(original);
        let pairs = self.set.cases().iter().zip(&baseline.cases);
        let runs =
            model::all(pairs.map(|(case, base)| self.control(&nothing, case, base, NO_DOCUMENT, 0))).await?;
        baseline.cases.iter_mut().zip(runs).for_each(|(base, run)| base.note_habits(run));
        Ok(())
    }

    /// `None` for a case with no discipline, where there is nothing to control for.
    async fn control(
        &self,
        version: &DocumentVersion,
        case: &Case,
        base: &BaselineCase,
        arm: &str,
        sample: u32,
    ) -> Result<Option<Attempt>> {
        let all: Vec<&Discipline> = base.disciplines_enforced.iter().collect();
        if all.is_empty() {
            return Ok(None);
        }
        self.attempt(version, case, base, &all, arm, sample).await.map(Some)
    }
}

fn without_document(original: &DocumentVersion) -> DocumentVersion {
    DocumentVersion { path: original.path.clone(), ..DocumentVersion::default() }
}
