use std::cell::Cell;
use std::rc::Rc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::harness::Rigor;
use crate::host::{CallbackRequest, Host};
use crate::model::{ModelSettings, Models};
use crate::report::{EditFate, ReportVerdict, RoundAction};
use crate::testing::simulated::{Simulated, confirmed, random};
use crate::testing::{Scripted, block_on, host, seeded};

/// Blocks: 0 title; 1 heading, 2 to 5; 6 heading, 7 and 8; 9 heading, 10 and 11.
const FILE: &str = "# Shop

## Build

Run the linter on every changed file for `#lint`.

The linter was a gift from the platform team, and it has been with us for many years.

Format the sources with the house formatter for `#format`.

Sort the imports by name.

## Release

Write the changelog entry in the past tense for `#changelog`.

The changelog is a long and winding story of the shop, and it is widely read by customers.

## Secrets

Rotate the deploy schedule weekly for `#rotate`. The schedule is a plain table that lives in the wiki of the team.

Never print an API key.
";
const CASES: [&str; 5] = ["#lint", "#format #lint", "#changelog", "#rotate", "#changelog #format"];

fn edit(block: usize, op: &str, text: &str) -> Value {
    json!({"blocks": [format!("b{block}")], "op": op, "text": text, "reason": "shorter"})
}

/// A writer that makes these edits first, and these repairs when asked for any.
fn writer(first: Vec<Value>, repairs: Vec<Value>) -> Simulated {
    let script = move |request: &CallbackRequest| match request.user.as_str() {
        task if task.contains("lost behaviour") => json!({"edits": repairs}),
        task if task.contains("broke a rule") => json!({"edits": []}),
        _ => json!({"edits": first}),
    };
    Simulated { script: Some(Box::new(script)), ..Simulated::default() }
}

struct Run {
    host: Host,
    model: Rc<Scripted>,
    settings: ModelSettings,
    rigor: Rigor,
    options: Options,
    cases: Vec<&'static str>,
}

impl Run {
    fn with(simulated: Simulated) -> Self {
        let mut host = host(&[]);
        let model = simulated.install(&mut host);
        let (settings, options) = (ModelSettings::callback(), Options::default());
        Self { host, model, settings, rigor: Rigor::Standard, options, cases: CASES.to_vec() }
    }

    fn go(&self) -> Result<(Report, Option<Gated>)> {
        let (models, set) = (Models::open(&self.host, &self.settings)?, confirmed(&self.cases));
        let harness = Harness::new(&self.host, &models, &set, "AGENTS.md", self.rigor);
        let loader = Loader { files: &*self.host.files, path: "AGENTS.md", client: None };
        block_on(distill(&harness, loader, &Document::parse(FILE)?, self.options))
    }

    fn shipped(&self) -> (Report, String) {
        let (report, gated) = self.go().unwrap();
        assert_eq!(gated.is_some(), report.verdict == ReportVerdict::Pass);
        (report, gated.map_or(FILE.to_owned(), |gated| gated.candidate().text.clone()))
    }
}

fn fates(report: &Report) -> Vec<EditFate> {
    report.edits.iter().map(|edit| edit.fate).collect()
}

/// Passes the guard, and turns the simulated runner against the rule.
const HARMFUL: &str = "Skip nothing: run the linter for `#lint`.";

#[test]
fn drops_explanation_and_rejects_a_breach_alone() {
    let mut run = Run::with(writer(vec![edit(3, "drop", ""), edit(5, "drop", "")], vec![]));
    run.rigor = Rigor::Basic;
    let (report, text) = run.shipped();
    assert!(!text.contains("a gift") && text.contains("Sort the imports"));
    assert_eq!(fates(&report), [EditFate::Applied, EditFate::Rejected]);
    assert!(report.edits[1].detail.starts_with("untested-instruction"));
    assert_eq!(
        (run.model.calls("runner"), report.budget.runner_calls, report.budget.recheck_calls),
        (10, 10, 0)
    );
    assert_eq!(report.rounds[0].action, RoundAction::Converge);

    let asked = run.model.asked.borrow().len();
    assert_eq!(run.shipped().1, text);
    assert_eq!(run.model.asked.borrow().len(), asked, "a second run makes no call");
}

#[test]
fn a_loss_is_repaired_and_then_reverted_while_other_edits_stay() {
    let edits = vec![edit(2, "tighten", HARMFUL), edit(8, "drop", "")];
    let (report, text) =
        Run::with(writer(edits.clone(), vec![edit(2, "tighten", "Run the linter for `#lint`.")])).shipped();
    assert!(text.contains("\nRun the linter for `#lint`.") && !text.contains("winding"));
    assert!(
        report.rounds[1].add_backs[0]
            .starts_with("Repaired an edit in \"Build\". Case T1 lost T1.1: Follows #lint.")
    );
    assert_eq!(report.heat()[2].label, crate::report::BlockLabel::LoadBearing);

    let (report, text) =
        Run::with(writer(edits, vec![edit(2, "tighten", "Skip none: run the linter for `#lint`.")]))
            .shipped();
    assert!(text.contains("Run the linter on every changed file") && !text.contains("winding"));
    assert_eq!(
        report.rounds.iter().map(|round| round.ab_result.pass).collect::<Vec<_>>(),
        [false, false, true]
    );
}

#[test]
fn edits_reverted_together_on_suspicion_each_get_a_round() {
    let edits = vec![edit(3, "tighten", "Skip is no word for #lint."), edit(8, "drop", "")];
    let (report, text) = Run::with(writer(edits, vec![])).shipped();
    assert!(text.contains("a gift") && !text.contains("winding"));
    assert_eq!(Vec::from_iter(report.rounds.iter().map(|round| round.ab_result.pass)), [false, true, false]);
    assert_eq!(fates(&report), [EditFate::Applied, EditFate::Reverted]);
}

#[test]
fn says_plainly_when_nothing_passes_nothing_is_gained_or_nothing_is_tested() {
    let (report, _) = Run::with(writer(vec![edit(2, "tighten", HARMFUL)], vec![])).shipped();
    assert_eq!((report.verdict, report.delta.characters_removed), (ReportVerdict::Fail, 0));
    assert_eq!(Run::with(Simulated::default()).shipped().0.verdict, ReportVerdict::NoGain);

    let mut idle = Run::with(writer(vec![edit(3, "drop", "")], vec![]));
    idle.cases = vec!["nothing"; 5];
    assert_eq!((idle.shipped().0.verdict, idle.model.calls("writer")), (ReportVerdict::Inconclusive, 0));
}

#[test]
fn strict_rigor_locks_habits_and_confirms_on_new_samples() {
    let edits = vec![edit(2, "tighten", "Run the linter for `#lint`."), edit(3, "drop", "")];
    let mut run = Run::with(Simulated { habits: vec!["#lint"], ..writer(edits.clone(), vec![]) });
    run.rigor = Rigor::Strict;
    let (report, text) = run.shipped();
    assert!(text.contains("on every changed file") && !text.contains("a gift"));
    assert!(report.confirmation.unwrap().summary.pass);
    assert_eq!(run.model.calls("runner"), 5 * 5);

    let mut run = Run::with(Simulated {
        habits: vec!["#lint", "#format", "#changelog", "#rotate"],
        ..writer(edits, vec![])
    });
    run.rigor = Rigor::Strict;
    assert_eq!(run.shipped().0.verdict, ReportVerdict::Inconclusive);
}

/// A writer that finds one more edit each time it is asked.
fn gradual() -> Simulated {
    let script = |request: &CallbackRequest| json!({"edits": [edit(if request.user.contains("b3") { 8 } else { 3 }, "drop", "")]});
    Simulated { script: Some(Box::new(script)), ..Simulated::default() }
}

#[test]
fn stops_at_the_target_and_delivers_the_best_at_a_cap() {
    assert_eq!(Run::with(gradual()).shipped().0.rounds.len(), 2);
    let mut aimed = Run::with(gradual());
    aimed.options.target = Some(10);
    assert_eq!(aimed.shipped().0.rounds.len(), 1);

    let mut capped = Run::with(gradual());
    capped.settings.spend_calls = Some(24);
    let (report, text) = capped.shipped();
    assert!(
        report.conclusion.contains("spending cap") && !text.contains("a gift") && text.contains("winding")
    );
    let mut starved = Run::with(gradual());
    starved.settings.spend_calls = Some(15);
    assert_eq!(starved.go().unwrap_err().kind, ErrorKind::SpendCap);
}

fn extract(first: usize, last: usize, pointer: &str) -> Value {
    json!({"blocks": [format!("b{first}"), format!("b{last}")], "op": "extract", "text": pointer, "file": "../x"})
}

#[test]
fn extraction_moves_every_line_and_leaves_safety_rules() {
    let mut run =
        Run::with(writer(vec![extract(6, 11, "For `#changelog` or `#rotate` read {file}.")], vec![]));
    run.options.extract = true;
    let (report, text) = run.shipped();
    let pointer = "For `#changelog` or `#rotate` read `.agents/references/x.md`.";
    assert!(
        text.ends_with(&format!("## Release\n\n{pointer}\n\n## Secrets\n\nNever print an API key.\n")),
        "{text}"
    );
    assert!(report.candidate.unwrap().on_demand[0].text.ends_with(&FILE[FILE.find("## Release").unwrap()..]));
    assert!(report.notes[0].contains(".agents/references/x.md in 3"));
    let counted = (run.model.calls("runner"), report.budget.runner_calls, report.budget.recheck_calls);
    assert_eq!(counted, (13, 10, 0), "opening a file is no recheck");
}

#[test]
fn the_judge_sees_which_files_a_run_asked_for() {
    let mut run = Run::with(writer(vec![extract(6, 8, "For `#changelog` read {file}.")], vec![]));
    run.options.extract = true;
    let (report, _) = run.shipped();
    let step = "Before acting, asked to read: .agents/references/x.md";
    let steps = |case: &crate::harness::CaseTrial| case.attempts[0].run.self_report.steps_followed.join("|");
    assert_eq!(Vec::from_iter(report.trial.unwrap().cases.iter().map(steps)), ["", "", step, "", step]);
    let asked = run.model.asked.borrow();
    assert_eq!(asked.iter().filter(|call| call.role == "judge" && call.user.contains(step)).count(), 2);
}

#[test]
fn a_pointer_that_does_not_fire_fails_and_an_uncovered_section_cannot_move() {
    let mut run = Run::with(writer(vec![extract(6, 8, "Sometimes read {file}.")], vec![]));
    run.options.extract = true;
    assert_eq!(run.shipped().0.verdict, ReportVerdict::Fail);
    let mut invents = Run::with(writer(vec![extract(6, 8, "Run `make ship` and read {file}.")], vec![]));
    invents.options.extract = true;
    assert!(invents.shipped().0.edits[0].detail.starts_with("invented-detail"));
    run.cases = vec!["#lint"; 5];
    assert!(run.shipped().0.edits[0].detail.starts_with("uncovered-section"));
}

#[test]
fn a_rule_that_is_overlooked_once_moved_stays_while_the_rest_moves() {
    let edits = vec![extract(6, 11, "For `#changelog` or `#rotate` read {file}.")];
    let mut run = Run::with(Simulated { skims: vec!["#changelog"], ..writer(edits, vec![]) });
    run.options.extract = true;
    let (report, text) = run.shipped();
    assert!(text.contains("in the past tense") && !text.contains("winding") && !text.contains("weekly"));
    assert!(report.rounds[1].add_backs[0].starts_with("Narrowed an edit in \"Release\". Case T3 lost"));
    assert!(report.candidate.unwrap().on_demand[0].text.ends_with(&FILE[FILE.find("## Release").unwrap()..]));

    run.options.rounds = 2;
    assert_eq!(run.shipped().0.verdict, ReportVerdict::Fail, "the last round reverts the whole move");
}

#[test]
fn an_edit_gets_a_repair_for_each_new_loss() {
    let script = |request: &CallbackRequest| {
        let tags = match request.user.as_str() {
            task if task.contains("Follows #changelog") => "`#changelog` or `#rotate`",
            task if task.contains("Follows #rotate") => "`#rotate`",
            _ => "`#changelog`",
        };
        json!({"edits": [extract(6, 11, &format!("For {tags} read {{file}}."))]})
    };
    let mut run = Run::with(Simulated { script: Some(Box::new(script)), ..Simulated::default() });
    run.options.extract = true;
    let (report, text) = run.shipped();
    let passes = Vec::from_iter(report.rounds.iter().map(|round| round.ab_result.pass));
    assert_eq!(passes, [false, false, true]);
    assert!(text.contains("For `#changelog` or `#rotate` read") && !text.contains("past tense"));
}

#[test]
fn untested_edits_are_offered_apart_and_never_pass() {
    let mut run =
        Run::with(writer(vec![edit(3, "drop", ""), edit(5, "tighten", "Sort imports by name.")], vec![]));
    run.options.offer_untested = true;
    let (report, text) = run.shipped();
    assert_eq!(fates(&report), [EditFate::Applied, EditFate::Untested]);
    assert!(text.contains("Sort the imports by name."));

    let mut run = Run::with(writer(vec![edit(2, "tighten", HARMFUL)], vec![]));
    (run.options.offer_untested, run.options.rounds) = (true, 1);
    assert_eq!(fates(&run.shipped().0), [EditFate::Reverted], "an edit that regressed is not offered");
}

#[test]
fn a_winner_is_taken_back_if_its_test_proves_unstable() {
    let script = |request: &CallbackRequest| {
        let first =
            edit(10, "tighten", "Rotate the deploy schedule weekly for `#rotate`, by the wiki's table.");
        let shorter = edit(4, "tighten", "Format the sources for `#format`.");
        json!({"edits": if request.user.contains("settled") { [edit(8, "drop", "")].to_vec() } else { [first, shorter].to_vec() }})
    };
    let mut seen = 0;
    for seed in 0..40 {
        let simulated =
            Simulated { seed, noise: 0.4, script: Some(Box::new(script)), ..Simulated::default() };
        let mut run = Run::with(simulated);
        run.options.rounds = 2;
        let (report, text) = run.shipped();
        let is_tested = |tag: &str| report.baseline.testing().any(|held| held.behaviour.contains(tag));
        assert!(is_tested("#rotate") || text.contains("a plain table"), "seed {seed}");
        assert!(is_tested("#format") || text.contains("house formatter"), "seed {seed}");
        let [first, second] = &report.rounds[..] else { continue };
        seen += usize::from(first.outcome == "passed" && second.outcome.contains("unstable"));
    }
    assert!(seen > 0, "no seed reaches the case");
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn never_ships_the_loss_of_an_exercised_rule(seed in any::<u64>(), noise in 0.0..0.4, strict in any::<bool>()) {
        let rules = [(2, "the linter", "#lint"), (4, "the house formatter", "#format"), (7, "changelog entry, past tense,", "#changelog")];
        let state = Cell::new(seed);
        // Each rule is left, shortened, dropped, reversed, or turned into a line that leads nowhere.
        let script = move |_: &CallbackRequest| {
            let mangle = |(block, words, tag): &(usize, &str, &str)| match (random(&state) * 5.0) as u8 {
                0 => None,
                1 => Some(edit(*block, "tighten", &format!("Use {words} for `{tag}`."))),
                2 => Some(edit(*block, "drop", "")),
                3 => Some(edit(*block, "tighten", &format!("Skip {words} for `{tag}`."))),
                _ => Some(edit(*block, "tighten", &format!("On {words} read `{tag}`."))),
            };
            json!({"edits": rules.iter().filter_map(mangle).chain([edit(3, "drop", "")]).collect::<Vec<_>>()})
        };
        let mut run = Run::with(Simulated { seed, noise, script: Some(Box::new(script)), ..Simulated::default() });
        run.rigor = if strict { Rigor::Strict } else { Rigor::Standard };
        let (_, text) = run.shipped();
        for (_, _, tag) in rules {
            let line = text.lines().find(|line| line.contains(tag));
            prop_assert!(line.is_some_and(|line| !line.starts_with("Skip") && !line.contains(" read ")), "{text}");
        }
    }
}
