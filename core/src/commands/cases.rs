//! Drafting, showing, editing and confirming a document's cases.

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::cases::{
    self, Aim, Case, CaseStatus, ConfirmedSet, LOW_COVERAGE_PERCENT, SectionCoverage, SetFile, TransferSet,
};
use crate::config::ModelSettings;
use crate::document::{Document, text};
use crate::harness::{Rigor, WorstCase};
use crate::host::Host;
use crate::model::Models;
use crate::{Error, Result, distill, store};

super::commands! {
    "cases" => draft_cases(DraftCasesRequest) -> CasesView,
    "show-cases" => show_cases(ShowCasesRequest) -> CasesView,
    "save-cases" => save_cases(SaveCasesRequest) -> CasesView,
    "confirm" => confirm(ConfirmRequest) -> CasesView,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct DraftCasesRequest {
    pub file: String,
    pub cases: Option<String>,
    pub model: ModelSettings,
    /// Add cases for the sections that have none.
    pub gaps: bool,
    /// Add cases for these sections.
    pub sections: Vec<String>,
    /// Discard the cases that exist.
    pub replace: bool,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ShowCasesRequest {
    pub file: String,
    pub cases: Option<String>,
    /// These three only change the estimate.
    pub rigor: Rigor,
    pub rounds: Option<usize>,
    pub extract: bool,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct SaveCasesRequest {
    pub file: String,
    pub cases: Option<String>,
    /// The whole new list. A case with an empty id gets one.
    pub items: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ConfirmRequest {
    pub file: String,
    pub cases: Option<String>,
    /// The [`CasesView::hash`] that the person was shown.
    pub hash: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CasesView {
    pub file: String,
    /// Where the set is kept.
    pub path: String,
    /// Scored against the document as it is now. It has no cases if none were drafted yet.
    pub set: TransferSet,
    pub hash: String,
    pub confirmed: bool,
    /// Why the set is too thin to run, if it is.
    pub shortfall: Option<String>,
    pub sections: Vec<SectionCoverage>,
    pub coverage_percent: usize,
    pub low_coverage: bool,
    pub warnings: Vec<String>,
    /// Of a `distill` on these cases.
    pub estimate: WorstCase,
}

/// A document with its cases, as the commands of this file and of `cases --diff` work on them.
pub(super) struct Workset {
    pub file: String,
    pub document: Document,
    pub place: SetFile,
    pub set: TransferSet,
}

impl Workset {
    pub fn open(host: &Host, file: &str, cases: Option<&str>) -> Result<Self> {
        let (document, place) = (store::read_document(&*host.files, file)?, SetFile::of(file, cases));
        let set = place.read(&*host.files)?.unwrap_or_else(|| TransferSet::new(Vec::new()));
        Ok(Self { file: file.to_owned(), document, place, set })
    }

    /// Adds what the deriver drafts.
    pub async fn draft(&mut self, host: &Host, settings: &ModelSettings, aim: Aim<'_>) -> Result<()> {
        let models = Models::open(host, settings)?;
        models.announce(1, self.document.size().tokens_estimate + 6_000);
        host.stage("Drafting cases");
        let drafted = cases::derive(&models, &self.document, &self.set.cases, aim).await?;
        self.set.extend(drafted);
        self.set.derived_at = Some(host.timestamp());
        Ok(())
    }

    pub fn save(mut self, host: &Host) -> Result<CasesView> {
        self.set.void_stale_confirmation();
        self.set.rescore(&self.document);
        self.place.write(&*host.files, &self.set)?;
        Ok(self.view(Rigor::default(), distill::Options::default()))
    }

    fn view(self, rigor: Rigor, options: distill::Options) -> CasesView {
        let Self { file, document, place, mut set } = self;
        set.rescore(&document);
        CasesView {
            hash: set.hash(),
            confirmed: set.is_confirmed(),
            shortfall: set.shortfall().filter(|_| set.cases.iter().all(|case| case.expect.is_none())),
            sections: set.sections(&document),
            coverage_percent: set.coverage.percent(),
            low_coverage: set.coverage.percent() < LOW_COVERAGE_PERCENT,
            warnings: set.unknown_sections(&document),
            estimate: options.worst_case(set.cases.len(), document.size().tokens_estimate, rigor),
            file,
            path: place.path,
            set,
        }
    }
}

/// Drafts a set if there is none. One that exists is only ever added to, unless `replace` says so.
pub async fn draft_cases(host: &Host, request: DraftCasesRequest) -> Result<CasesView> {
    let mut work = Workset::open(host, &request.file, request.cases.as_deref())?;
    let sections = work.set.sections(&work.document);
    if sections.is_empty() {
        let message = format!(
            "{} gives no instructions, so there is nothing to test. Name another file.",
            request.file
        );
        return Err(Error::input("no-instructions", message));
    }
    let mut wanted = request.sections;
    if let Some(unknown) = wanted.iter().find(|name| cases::section_named(&work.document, name).is_none()) {
        let names: Vec<&str> = sections.iter().map(|section| section.name.as_str()).collect();
        let message =
            format!("{} has no section {unknown:?}. Name one of: {}.", request.file, names.join("; "));
        return Err(Error::usage("unknown-section", message));
    }
    wanted.extend(
        sections
            .into_iter()
            .filter(|section| request.gaps && section.case_ids.is_empty())
            .map(|section| section.name),
    );
    if request.replace {
        work.set = TransferSet::new(Vec::new());
    }
    if work.set.cases.is_empty() {
        work.draft(host, &request.model, Aim::Everything).await?;
    } else if wanted.is_empty() {
        host.warn(match request.gaps {
            true => "Every section has a case, so none was drafted.",
            false => "These cases exist, so none was drafted. Add more with --gaps or --section, or start again with --replace.",
        });
        return Ok(work.view(Rigor::default(), distill::Options::default()));
    } else {
        work.draft(host, &request.model, Aim::Sections(&wanted)).await?;
    }
    work.save(host)
}

pub async fn show_cases(host: &Host, request: ShowCasesRequest) -> Result<CasesView> {
    let options =
        distill::Options { extract: request.extract, ..distill::Options::with_rounds(request.rounds)? };
    Ok(Workset::open(host, &request.file, request.cases.as_deref())?.view(request.rigor, options))
}

pub async fn save_cases(host: &Host, request: SaveCasesRequest) -> Result<CasesView> {
    let mut work = Workset::open(host, &request.file, request.cases.as_deref())?;
    let old = std::mem::take(&mut work.set.cases);
    let (unnamed, named): (Vec<Case>, Vec<Case>) =
        request.items.into_iter().partition(|case| case.id.is_empty());
    let with_status = |case: Case| {
        let status = match old.iter().find(|known| known.id == case.id) {
            Some(known) if *known == (Case { status: known.status, ..case.clone() }) => known.status,
            Some(known) if known.status != CaseStatus::UserAdded => CaseStatus::UserModified,
            _ => CaseStatus::UserAdded,
        };
        Case { status, ..case }
    };
    work.set.cases = named.into_iter().map(with_status).collect();
    work.set.extend(unnamed.into_iter().map(with_status).collect());
    work.save(host)
}

pub async fn confirm(host: &Host, request: ConfirmRequest) -> Result<CasesView> {
    let mut work = Workset::open(host, &request.file, request.cases.as_deref())?;
    work.set = work.place.require(&*host.files)?;
    if request.hash.is_some_and(|shown| shown != work.set.hash()) {
        return Err(Error::input(
            "cases-changed",
            "The cases changed while you were reading them. Read them again, then confirm.",
        ));
    }
    if let Some(shortfall) =
        work.set.shortfall().filter(|_| work.set.cases.iter().all(|case| case.expect.is_none()))
    {
        return Err(Error::input("too-few-cases", shortfall));
    }
    work.set.confirm(host.timestamp())?;
    work.save(host)
}

/// The cases that an A/B run on `document` may use, with a warning if they cover little of it.
pub(super) fn confirmed(
    host: &Host,
    file: &str,
    cases: Option<&str>,
    document: &Document,
) -> Result<ConfirmedSet> {
    let mut set = SetFile::of(file, cases).require(&*host.files)?;
    set.rescore(document);
    let confirmed = set.confirmed()?;
    set.unknown_sections(document).into_iter().for_each(|warning| host.warn(warning));
    if set.coverage.percent() < LOW_COVERAGE_PERCENT {
        host.warn(low_coverage(file, set.coverage.percent()));
    }
    Ok(confirmed)
}

fn low_coverage(file: &str, percent: usize) -> String {
    format!(
        "The cases cover {percent}% of the sections, under {LOW_COVERAGE_PERCENT}%. Draft more with `loadbearing cases {file} --gaps`."
    )
}

fn describe(case: &Case) -> String {
    let mut lines =
        vec![format!("{} ({})  {}", case.id, case.kind.name(), case.exercises_sections.join("; "))];
    lines.extend(case.input.lines().map(|line| format!("    {line}")));
    lines.extend(
        case.gate_responses
            .iter()
            .map(|gate| format!("  Asked about \"{}\", answer: {}", gate.pattern, gate.response)),
    );
    lines.extend(case.split.map(|split| format!("  Split: {split:?}").to_lowercase()));
    if let Some(expect) = &case.expect {
        lines.extend(expect.rubric.iter().map(|rubric| format!("  expect: {rubric}")));
        let lists =
            [("contains", &expect.contains), ("lacks", &expect.not_contains), ("matches", &expect.regex)];
        lines.extend(
            lists
                .iter()
                .flat_map(|(verb, texts)| texts.iter().map(move |text| format!("  expect: {verb} {text:?}"))),
        );
    }
    lines.join("\n")
}

impl Outcome for CasesView {
    fn text(&self) -> String {
        let coverage = &self.set.coverage;
        let summary = format!(
            "{} in {} cover {} of {} ({}%).",
            text::count(self.set.cases.len(), "case"),
            self.path,
            coverage.sections_covered,
            text::count(coverage.sections_identified, "section"),
            self.coverage_percent
        );
        if self.confirmed {
            return format!("{summary}\nThey are confirmed. Any edit to them undoes that.");
        }
        let mut lines: Vec<String> = self.set.cases.iter().map(|case| describe(case) + "\n").collect();
        lines.push(summary);
        lines.extend(
            coverage
                .thin_coverage_warnings
                .iter()
                .chain(&self.warnings)
                .map(|warning| format!("  {warning}")),
        );
        lines.extend(self.low_coverage.then(|| low_coverage(&self.file, self.coverage_percent)));
        lines.push(self.shortfall.clone().unwrap_or_else(|| {
            let WorstCase { calls, tokens, .. } = self.estimate;
            let tokens = text::grouped(tokens);
            format!(
                "A distill on them takes at most {calls} calls and about {tokens} tokens.\n\
                 They are not confirmed. Edit them as you see fit, then run `loadbearing confirm {}`.",
                self.file
            )
        }));
        lines.join("\n")
    }
}
