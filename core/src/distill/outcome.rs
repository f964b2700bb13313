//! What a finished search puts in its report.

use super::search::{Search, Tried};
use crate::document::{SizeDelta, text, tokens_estimate};
use crate::harness::Gated;
use crate::report::{ClientView, EditFate, Report, ReportVerdict, RoundAction};

pub(super) fn conclude(report: &mut Report, mut search: Search, capped: bool) -> Option<Gated> {
    let document = search.builder.original;
    (report.verdict, report.conclusion) = verdict(&search, capped);
    let shown = search.best.as_ref().or(search.last_failed.as_ref());
    let fate = if search.best.is_some() { EditFate::Applied } else { EditFate::Reverted };
    report.edits = shown.map(|tried| tried.candidate.describe(document, fate)).unwrap_or_default();
    if let Some(extended) = &search.with_untested {
        let (passed, offers) = (search.passed_changes(), extended.describe(document, EditFate::Untested));
        report.edits.extend(
            extended
                .changes
                .iter()
                .zip(offers)
                .filter(|(change, _)| !passed.contains(change))
                .map(|(_, offer)| offer),
        );
    }
    for (change, fate, detail) in &search.set_aside {
        let edit = search.builder.describe(change, *fate, detail.clone());
        match report.edits.iter_mut().find(|known| (known.start, &known.after) == (edit.start, &edit.after)) {
            Some(known) if known.fate == EditFate::Reverted => known.detail = edit.detail,
            Some(_) => {}
            None => report.edits.push(edit),
        }
    }
    report.edits.iter_mut().zip(1..).for_each(|(edit, number)| edit.id = format!("e{number}"));
    report.rounds = std::mem::take(&mut search.rounds);

    let passed = search.best.as_ref().map(|best| &best.version);
    report.client = ClientView::of(search.loader, document, passed);
    let tried = search.best.or(search.last_failed)?;
    if tried.gated.is_some() {
        report.candidate_size = tried.candidate.document.size();
        report.delta = SizeDelta::between(report.original_size, report.candidate_size);
        report.rounds[tried.round - 1].action = RoundAction::Converge;
        report.notes.extend(reading_note(&tried));
    }
    (report.candidate, report.trial, report.confirmation) =
        (Some(tried.version), Some(tried.trial), tried.confirmation);
    tried.gated
}

fn verdict(search: &Search, capped: bool) -> (ReportVerdict, String) {
    let Some(best) = &search.best else {
        return match (search.baseline.inconclusive(), search.rounds.len()) {
            (Some(why), _) => (ReportVerdict::Inconclusive, why.to_owned()),
            (None, 0) if search.out_of_rounds => (ReportVerdict::NoGain, "No round was run, as asked. The original stands.".to_owned()),
            (None, 0) => (
                ReportVerdict::NoGain,
                "No gain: the writer found no edit that the guard allows, so the original stands. More cases would unlock more of it.".to_owned(),
            ),
            (None, rounds) => (ReportVerdict::Fail, format!("No candidate passed in {}, so the original stands.", text::count(rounds, "round"))),
        };
    };
    let ending = match search.options.target {
        Some(target) if search.target_met() => format!("That meets the target of {target}%."),
        _ if capped => "The run stopped at its spending cap, so a smaller one may exist.".to_owned(),
        Some(target) => format!("That misses the target of {target}%."),
        None if search.out_of_rounds => "The rounds ran out, so a smaller one may exist.".to_owned(),
        None => "What is left to cut is too little to be worth a round.".to_owned(),
    };
    let cut = match search.percent_cut(&best.candidate) {
        0 => "less than 1%".to_owned(),
        percent => format!("{percent}%"),
    };
    (ReportVerdict::Pass, format!("A candidate {cut} smaller lost no behaviour on these cases. {ending}"))
}

/// Moved text saves tokens only on the tasks that do not read it.
fn reading_note(tried: &Tried) -> Option<String> {
    let files = Some(&tried.version.on_demand).filter(|files| !files.is_empty())?;
    let runs: Vec<&Vec<String>> =
        tried.trial.cases.iter().filter_map(|case| Some(&case.attempts.first()?.run.files_read)).collect();
    let readers = |path: &String| runs.iter().filter(|read| read.contains(path)).count();
    let read: usize = files.iter().map(|file| readers(&file.path) * tokens_estimate(&file.text)).sum();
    let mean = tried.candidate.document.size().tokens_estimate + read / runs.len().max(1);
    let counts: Vec<String> =
        files.iter().map(|file| format!("{} in {}", file.path, readers(&file.path))).collect();
    (read > 0).then(|| {
        format!("With the files it opened, the average case loaded about {mean} tokens. Of {} cases, these were read: {}.", runs.len(), counts.join(", "))
    })
}
