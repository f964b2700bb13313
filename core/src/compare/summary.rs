//! The reports of one comparison side by side, a column for each model.

use crate::diff::{excerpt, printable};
use crate::report::markdown::{inert, inert_block, table};
use crate::report::{Account, InstructionChange, Report, ReportVerdict};

/// A pull request's summary and its comments have a size limit.
const MOST_ROWS: usize = 60;

struct Grid<'a> {
    reports: &'a [&'a Report],
    models: Vec<&'a str>,
}

impl<'a> Grid<'a> {
    fn new(reports: &'a [&'a Report]) -> Self {
        Self { reports, models: reports.iter().map(|report| report.model("runner")).collect() }
    }

    fn cases(&self) -> Vec<Vec<String>> {
        let row = |label: &str, result: &dyn Fn(&Report) -> String| {
            [label.to_owned()].into_iter().chain(self.reports.iter().map(|report| result(report))).collect()
        };
        let cases = self.reports.iter().take(1).flat_map(|report| &report.transfer_set.cases);
        let mut rows: Vec<Vec<String>> =
            cases.map(|case| row(&case.id, &|report| case_result(report, &case.id))).collect();
        rows.push(row("Verdict", &Report::verdict_line));
        rows
    }

    /// Each change with its standing under each model. Those that need attention come first.
    fn changes(&self) -> Vec<(&InstructionChange, Vec<&'static str>)> {
        let mut seen = std::collections::HashSet::new();
        let all = self
            .reports
            .iter()
            .flat_map(|report| &report.comparison)
            .flat_map(|comparison| &comparison.changes);
        let standing = |report: &Report, id: &str| {
            let comparison = report.comparison.as_ref()?;
            Some(comparison.standing(report, comparison.changes.iter().find(|change| change.id == id)?))
        };
        let with_standings = |change: &'a InstructionChange| {
            (
                change,
                self.reports
                    .iter()
                    .map(|report| standing(report, &change.id).unwrap_or("-"))
                    .collect::<Vec<_>>(),
            )
        };
        let mut rows: Vec<_> = all.filter(|change| seen.insert(&change.id)).map(with_standings).collect();
        rows.sort_by_key(|(_, standings)| {
            (!standings.contains(&"tested, lost"), !standings.contains(&"untested"))
        });
        rows
    }

    /// What each regressed or diverged case did differently.
    fn deltas(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (report, model) in self.reports.iter().zip(&self.models) {
            let under = if self.reports.len() > 1 { format!(" with {model}") } else { String::new() };
            let cases = report
                .trials()
                .flat_map(|trial| &trial.cases)
                .filter(|case| !case.behaviour_delta.is_empty());
            lines.extend(
                cases.map(|case| format!("{}{under}: {}", case.case_id, excerpt(&case.behaviour_delta, 400))),
            );
        }
        lines
    }

    /// The report that decides the whole: the first with the worst verdict.
    fn deciding(&self) -> Option<&'a Report> {
        let severity = |report: &&&Report| {
            (report.verdict != ReportVerdict::Fail, report.verdict == ReportVerdict::Pass)
        };
        self.reports.iter().min_by_key(severity).copied()
    }

    fn method(&self, report: &Report) -> Vec<String> {
        let behaviour = if report.executed { "executed" } else { "stated, not executed" };
        let mut lines = vec![format!(
            "Behaviour is {behaviour}; rigor is {}. {}.",
            report.rigor.name(),
            report.coverage_line()
        )];
        lines.extend(report.cut_lines());
        lines.extend(report.notes.iter().cloned());
        for (report, model) in self.reports.iter().zip(&self.models) {
            lines.push(format!("{model}: {}", Account::of(report).sentences(report).join(" ")));
        }
        lines
    }
}

fn case_result(report: &Report, id: &str) -> String {
    let worst = report
        .trials()
        .flat_map(|trial| &trial.cases)
        .filter(|case| case.case_id == id)
        .max_by_key(|case| case.verdict as u8);
    let Some(case) = worst else { return "not run".to_owned() };
    let regressed = case.verdict == crate::harness::CaseVerdict::CandidateRegressed;
    let accepted = regressed
        && report.comparison.as_ref().is_some_and(|comparison| comparison.excuses(&report.baseline, case));
    format!("{}{}", case.verdict.name(), if accepted { " (accepted)" } else { "" })
}

fn heading(report: &Report) -> String {
    let sides =
        report.comparison.as_ref().map(|comparison| format!("{} against {}", comparison.old, comparison.new));
    format!("{}: {}", report.verdict_line(), sides.unwrap_or_default())
}

/// The verdict of the whole comparison, and its text for a terminal.
pub fn terminal_summary(reports: &[&Report]) -> (ReportVerdict, String) {
    let grid = Grid::new(reports);
    let Some(report) = grid.deciding() else { return (ReportVerdict::Inconclusive, String::new()) };
    let head = ["Case"].iter().chain(&grid.models).map(|name| (*name).to_owned()).collect();
    let mut blocks = vec![
        format!("{}\n{}", heading(report), report.conclusion),
        aligned(&[vec![head], grid.cases()].concat()),
    ];
    blocks.push(grid.deltas().join("\n"));
    let line = |(change, standings): &(&InstructionChange, Vec<&str>)| {
        vec![change.id.clone(), change.kind().to_owned(), standings.join(" / "), excerpt(change.text(), 90)]
    };
    blocks.push(aligned(&grid.changes().iter().map(line).collect::<Vec<_>>()));
    blocks.push(grid.method(report).join("\n"));
    blocks.retain(|block| !block.is_empty());
    (report.verdict, printable(&blocks.join("\n\n")))
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(text, width)| format!("{text:width$}  "))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Markdown for a pull request.
pub fn github_summary(reports: &[&Report]) -> String {
    let grid = Grid::new(reports);
    let Some(report) = grid.deciding() else { return String::new() };
    let mut blocks =
        vec![format!("### loadbearing {}", inert(&heading(report))), inert_block(&report.conclusion)];
    let changes = grid.changes();
    let row = |(change, standings): &(&InstructionChange, Vec<&str>)| {
        let sides = [&change.before, &change.after].map(|text| excerpt(text.as_deref().unwrap_or("-"), 200));
        [change.id.clone()]
            .into_iter()
            .chain(sides)
            .chain(standings.iter().map(|standing| (*standing).to_owned()))
            .collect()
    };
    if !changes.is_empty() {
        let rows: Vec<Vec<String>> = changes.iter().take(MOST_ROWS).map(row).collect();
        blocks.push(table(&[&["Change", "Old", "New"], &grid.models[..]].concat(), &rows));
    }
    if changes.len() > MOST_ROWS {
        blocks.push(format!("The full report lists {} more.", changes.len() - MOST_ROWS));
    }
    blocks.push(table(&[&["Case"], &grid.models[..]].concat(), &grid.cases()));
    let deltas: Vec<String> =
        grid.deltas().iter().take(MOST_ROWS).map(|line| format!("- {}", inert_block(line))).collect();
    blocks.push(deltas.join("\n"));
    blocks.extend(grid.method(report).iter().map(|line| inert_block(line)));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}
