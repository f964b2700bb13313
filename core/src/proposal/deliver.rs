//! From a finished run to its files: the report, the candidate and the proposal.

use super::{Change, Condition, Draft, Gate, Item, ItemLabel, ItemQuote, Passed, ProposalEvidence, stored};
use crate::check::clients::{self, Client};
use crate::diff::excerpt;
use crate::document::Document;
use crate::document::text::{Quotable, count, sha256};
use crate::harness::Gated;
use crate::host::Host;
use crate::report::{EditFate, Report, ReportEdit, SavedReport};
use crate::{Result, store};

const CANDIDATE: &str = "candidate.md";
/// Enough to show what tests an edit. The report has the rest.
const QUOTES_SHOWN: usize = 3;

struct Equivalence<'a>(&'a Gated, &'a Report);

impl Gate for Equivalence<'_> {
    fn passed(&self) -> Option<Passed> {
        let Self(gated, report) = self;
        let candidate = gated.candidate();
        let created = candidate.on_demand.iter().filter(|file| !report.original.on_demand.contains(file));
        let files = created.map(|file| (file.path.clone(), file.text.clone()));
        let evidence = ProposalEvidence::Equivalence {
            cases: report.baseline.cases.len(),
            model: report.model("runner").to_owned(),
            rigor: report.rigor.name().to_owned(),
        };
        let texts = files.chain([(report.original.path.clone(), candidate.text.clone())]).collect();
        (gated.original_hash() == report.original.sha256).then_some(Passed { evidence, texts })
    }
}

/// Saves a report, and a proposal if there is a gated candidate or an untested edit to offer.
/// `document` is the original.
pub fn deliver(
    host: &Host,
    report: Report,
    document: &Document,
    gated: Option<&Gated>,
) -> Result<SavedReport> {
    let path = &report.original.path;
    let mut items = gated.map(|gated| tested_items(&report, document, gated)).unwrap_or_default();
    let gated = gated.filter(|_| !items.is_empty());
    let offered = report.edits.iter().filter(|edit| edit.fate == EditFate::Untested);
    items.extend(offered.map(|edit| item(&report, edit, ItemLabel::Untested)));
    if items.is_empty() {
        return report.save(host);
    }
    let title = format!("{} to {path} from {}", count(items.len(), "edit"), report.mode.name());
    let mut draft =
        items.into_iter().fold(Draft::new(report.mode.name(), title).base(path, document), Draft::item);
    // The report is written last, so that a repeated run brings it up to date.
    draft = report.file_names().iter().fold(draft, |draft, name| draft.lists(name));
    if let Some(gated) = gated {
        draft = draft.lists(CANDIDATE).gated(&Equivalence(gated, &report))?;
        // The evidence is about everything that the runner was given.
        let imports = clients::loaded(Client::Gemini, path, document, &*host.files).imports;
        let references = report.original.on_demand.iter().map(|file| file.path.clone());
        for path in imports.into_iter().map(|import| import.path).chain(references) {
            let hash = host.files.read(&path)?.map(sha256);
            draft = draft.condition(Condition::Unchanged { path, hash });
        }
    }
    let id = draft.save(host)?.id;
    let candidate_path = gated.map(|_| format!("{}/{CANDIDATE}", stored::folder(&id)));
    if let Some((gated, path)) = gated.zip(candidate_path.as_ref()) {
        store::write(&*host.files, path, &document.with_text(gated.candidate().text.clone())?.to_bytes())?;
    }
    Ok(SavedReport { proposal_id: Some(id.clone()), candidate_path, ..report.save_in(host, &id)? })
}

fn tested_items(report: &Report, document: &Document, gated: &Gated) -> Vec<Item> {
    let (tested, quotable) = (report.baseline.testing().collect::<Vec<_>>(), Quotable::new(document.text()));
    let spans: Vec<_> = tested.iter().map(|discipline| discipline.spans(document, &quotable)).collect();
    let mut items: Vec<Item> = Vec::new();
    for edit in report.edits.iter().filter(|edit| edit.fate == EditFate::Applied) {
        let mut item = item(report, edit, ItemLabel::Tested);
        let within = tested
            .iter()
            .zip(&spans)
            .filter(|(_, spans)| spans.iter().any(|span| span.start < edit.end && edit.start < span.end));
        let quotes = within.map(|(held, _)| ItemQuote {
            text: held.behaviour.clone(),
            source: format!("{}, still holds", held.id),
        });
        item.quotes = quotes.take(QUOTES_SHOWN).collect();
        if let Some(file) =
            gated.candidate().on_demand.iter().find(|file| Some(&file.path) == edit.moved_to.as_ref())
        {
            // Sections that move to one file stand or fall together, or a pointer could dangle.
            if let Some(first) =
                items.iter_mut().find(|other| other.changes.iter().any(|change| change.path() == file.path))
            {
                first.changes.extend(item.changes);
                continue;
            }
            item.changes.push(Change::Create { path: file.path.clone(), text: file.text.clone() });
        }
        items.push(item);
    }
    items
}

fn item(report: &Report, edit: &ReportEdit, label: ItemLabel) -> Item {
    let path = report.original.path.clone();
    Item {
        id: edit.id.clone(),
        kind: edit.op.clone(),
        title: format!("{}: {}", edit.section, excerpt(&edit.before, 50)),
        reason: edit.reason.clone(),
        label,
        changes: vec![Change::Edit { path, start: edit.start, end: edit.end, text: edit.after.clone() }],
        ..Item::default()
    }
}
