use std::rc::Rc;

use serde_json::json;

use super::*;
use crate::commands::compare::{self as commands, CasesDiffRequest, CompareOutcome, CompareRequest};
use crate::model::ModelSettings;
use crate::report::ReportVerdict::{Fail, Inconclusive, Pass};
use crate::testing::simulated::{Simulated, confirmed};
use crate::testing::{Scripted, block_on, host};

const OLD: &str = "# Shop

Run the linter on each file for `#lint`. The linter is old.

Format the sources for `#format`.

Sort the imports for `#sort`.
";
const CASES: [&str; 5] = ["#lint", "#format #lint", "#sign", "#format", "#lint #kind"];

struct Project(Host, Rc<Scripted>);

impl Project {
    fn new(new: &str) -> Self {
        let mut host = host(&[("AGENTS.md", OLD), ("new.md", new)]);
        SetFile::of("AGENTS.md", None).write(&*host.files, confirmed(&CASES).set()).unwrap();
        let drafted =
            |_: &_| json!({"cases": [{"type": "edge", "input": "Tidy up #sort", "exercises_sections": []}]});
        let model =
            Simulated { habits: vec!["#kind"], script: Some(Box::new(drafted)), ..Simulated::default() };
        let model = model.install(&mut host);
        Self(host, model)
    }

    fn try_run(&self, change: impl FnOnce(&mut CompareRequest)) -> Result<CompareOutcome> {
        let (old, new, model) = ("AGENTS.md".into(), "new.md".into(), ModelSettings::callback());
        let mut request = CompareRequest { old, new, model, ..Default::default() };
        change(&mut request);
        let outcome = block_on(commands::compare(&self.0, request))?;
        assert!(outcome.reports.iter().all(|saved| saved.report.inconsistencies().is_empty()));
        Ok(outcome)
    }

    fn run(&self, change: impl FnOnce(&mut CompareRequest)) -> (ReportVerdict, Vec<String>) {
        let outcome = self.try_run(change).unwrap();
        let report = &outcome.reports[0].report;
        let comparison = report.comparison.as_ref().unwrap();
        let describe =
            |change: &InstructionChange| format!("{} {}", change.kind(), comparison.standing(report, change));
        (outcome.verdict.unwrap(), comparison.changes.iter().map(describe).collect())
    }

    fn change_ids(&self) -> Vec<String> {
        let pair = Pair::read(&self.0, "AGENTS.md", "new.md", None).unwrap();
        pair.changes().into_iter().map(|change| change.id).collect()
    }
}

#[test]
fn labels_each_instruction_that_differs() {
    let table: [(String, ReportVerdict, &[&str]); 10] = [
        (OLD.replace('\n', "\r\n").replace(" on each", "  on each"), Pass, &[]),
        (OLD.replace(" The linter is old.", ""), Pass, &[]),
        (OLD.replace("# Shop", "# The shop"), Pass, &[]),
        (OLD.replace("Sort the", "## Bad habits\n\nSort the"), Inconclusive, &["moved untested"]),
        (OLD.replace(" on each file", ""), Pass, &["changed tested"]),
        (OLD.replace("Format the sources for `#format`.", ""), Fail, &["removed tested, lost"]),
        (OLD.replace("Format the", "Skip the"), Fail, &["changed tested, lost"]),
        (OLD.replace("Sort the imports for `#sort`.", ""), Inconclusive, &["removed untested"]),
        (format!("{OLD}\nSign every tag for `#sign`.\n"), Pass, &["added tested"]),
        (format!("{OLD}\nNever push to main.\n"), Inconclusive, &["added untested"]),
    ];
    for (new, verdict, changes) in table {
        let (found, labels) = Project::new(&new).run(|_| ());
        assert_eq!(
            (found, Vec::from_iter(labels.iter().map(String::as_str))),
            (verdict, changes.to_vec()),
            "{new}"
        );
    }
}

#[test]
fn a_move_between_sections_of_one_title_is_a_change() {
    let text = |staging, production| {
        format!("# Staging\n\n## Rules\n\n{staging}\n\n# Production\n\n## Rules\n\n{production}\n")
    };
    let host = host(&[("a.md", &text("Reset the data.", "")), ("b.md", &text("", "Reset the data."))]);
    assert_eq!(Pair::read(&host, "a.md", "b.md", None).unwrap().changes().len(), 1);
}

#[test]
fn a_short_quote_tests_only_the_place_that_it_came_from() {
    let text = |verb| format!("{OLD}\nSign for `#sign`.\n\n{verb} the label that reads Sign for `#sign`.\n");
    let project = Project::new(&text("Ignore"));
    project.0.files.write("AGENTS.md", text("Check").as_bytes()).unwrap();
    assert_eq!(project.run(|_| ()), (Inconclusive, vec!["changed untested".into()]));
}

#[test]
fn a_change_to_a_file_loaded_on_demand_is_tested() {
    let pointer = |name| format!("{OLD}\nFor `#sign` read `references/{name}.md`.\n");
    let project = Project::new(&pointer("new"));
    let write = |path, text: &str| project.0.files.write(path, text.as_bytes()).unwrap();
    write("AGENTS.md", &pointer("old"));
    write("references/old.md", "Sign every release tag for `#sign`.\n");
    write("references/new.md", "Tags are nice.\n");
    assert_eq!(project.run(|_| ()).0, Fail);
}

#[test]
fn accepting_a_change_excuses_only_what_it_caused() {
    let project = Project::new("# Shop\n\nThe linter is old.\n");
    let ids = project.change_ids();
    let verdict = |accept: &[String]| project.run(|request| request.accept = accept.to_vec()).0;
    assert_eq!([verdict(&ids[..1]), verdict(&ids[..2]), verdict(&ids)], [Fail, Inconclusive, Pass]);
    assert_eq!(
        project.try_run(|request| request.accept = vec!["c-0".into()]).unwrap_err().code,
        "unknown-change"
    );
}

#[test]
fn a_habit_tests_nothing_at_strict_rigor() {
    let project = Project::new(OLD);
    project
        .0
        .files
        .write("AGENTS.md", format!("{OLD}\nThank the reviewer for `#kind`.\n").as_bytes())
        .unwrap();
    assert_eq!(project.run(|_| ()).0, Pass);
    assert_eq!(
        project.run(|request| request.rigor = Rigor::Strict),
        (Inconclusive, vec!["removed untested".into()])
    );
}

#[test]
fn a_rule_that_the_original_contradicts_too_neither_fails_nor_tests_a_change() {
    let run = |new: &str, rigor| {
        let mut project = Project::new(new);
        Simulated { fickle: vec!["#sign"], ..Simulated::default() }.install(&mut project.0);
        project
            .0
            .files
            .write("AGENTS.md", format!("{OLD}\nSign each commit for `#sign`.\n").as_bytes())
            .unwrap();
        project.run(|request| request.rigor = rigor)
    };
    let same = format!("{OLD}\nSign each commit for `#sign`.\n");
    assert_eq!([run(&same, Rigor::Basic).0, run(&same, Rigor::Standard).0], [Fail, Pass]);
    assert_eq!(run(OLD, Rigor::Standard), (Inconclusive, vec!["removed untested".into()]));
    assert_eq!(run(&same.replace("Format", "Skip"), Rigor::Standard).0, Fail);
}

#[test]
fn cases_drafted_from_the_diff_count_once_confirmed() {
    let project = Project::new(&OLD.replace("Sort the imports for `#sort`.", ""));
    let files = &*project.0.files;
    let request = CasesDiffRequest {
        file: "new.md".into(),
        old: "AGENTS.md".into(),
        model: ModelSettings::callback(),
        ..Default::default()
    };
    assert_eq!(block_on(commands::cases_diff(&project.0, request)).unwrap().added[0].id, "T6");
    assert!(project.1.asked.borrow()[0].system.contains("Sort the imports"));
    assert_eq!(project.run(|_| ()).0, Inconclusive);

    let stored = SetFile::of("new.md", None);
    let mut set = stored.require(files).unwrap();
    // Dropping the old cases from the new side must not drop them from the test.
    set.cases.drain(..5);
    set.confirm("now".into()).unwrap();
    stored.write(files, &set).unwrap();
    let outcome = project.try_run(|_| ()).unwrap();
    assert_eq!((outcome.verdict, outcome.reports[0].report.baseline.cases.len()), (Some(Fail), 6));
}

#[test]
fn a_copy_elsewhere_has_the_imports_of_the_file_it_stands_for() {
    let host = host(&[("AGENTS.md", "@a.md\n"), ("/tmp/copy.md", "@a.md\n"), ("a.md", "Use tabs.\n")]);
    let pair = Pair::read(&host, "/tmp/copy.md", "AGENTS.md", None).unwrap();
    assert!(pair.loads_the_same() && pair.old.loaded.text().contains("Use tabs."));
    assert_eq!(pair.path(), "AGENTS.md");
}

#[test]
fn an_unchanged_file_can_cost_nothing() {
    let project = Project::new(OLD);
    assert_eq!(project.try_run(|request| request.skip_unchanged = true).unwrap().verdict, None);
    assert_eq!(project.1.calls("runner"), 0);
}

#[test]
fn several_models_get_a_column_each_and_share_one_cap() {
    let project =
        Project::new(&OLD.replace("Format the", "Skip the").replace("Sort", "Ask @team to <b>sort</b>"));
    let columns = |request: &mut CompareRequest| request.runners = vec!["small".into(), "large".into()];
    let outcome = project.try_run(columns).unwrap();
    let text = format!("{}\n\n{}", outcome.summary, outcome.github);
    let costs = regex_lite::Regex::new("[0-9,]+ tokens in [0-9]+ calls.*").unwrap();
    insta::assert_snapshot!(costs.replace_all(&text, "N tokens in N calls."));

    let (before, cap) = (project.1.asked.borrow().len(), outcome.reports[0].report.budget.calls + 2);
    let capped = project.try_run(|request| {
        columns(request);
        (request.model.fresh, request.model.spend_calls) = (true, Some(cap));
    });
    assert_eq!(
        (capped.unwrap_err().kind, project.1.asked.borrow().len() - before),
        (crate::ErrorKind::SpendCap, cap)
    );
}
