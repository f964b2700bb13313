use super::*;
use crate::model::{ModelSettings, Models};
use crate::report::BlockLabel::{LoadBearing, NoEffectSeen, Redundant, Untested};
use crate::testing::simulated::{Simulated, confirmed};
use crate::testing::{block_on, host};

/// Each block with the label that it should get. `#kind` is a habit.
const KNOWN: [(&str, BlockLabel); 16] = [
    ("## Build", Untested),
    ("Run the linter for `#lint`.", LoadBearing),
    ("The linter was a gift from the platform team.", NoEffectSeen),
    ("Format the sources for `#format`.", LoadBearing),
    ("Sort the imports for `#sort`.", Untested),
    ("Thank the reviewer for `#kind`.", Redundant),
    ("## Release", Untested),
    ("Sign the tag for `#sign`.", LoadBearing),
    ("Update the changelog for `#log`.", LoadBearing),
    ("Bump the version for `#bump`.", LoadBearing),
    ("## Reminders", Untested),
    ("Sign the tag for `#sign`.", Redundant),
    ("Always add a changelog entry for `#log`.", Redundant),
    ("## History", Untested),
    ("The shop is old.", Untested),
    ("@more.md", LoadBearing),
];
const CASES: [&str; 5] = ["#lint #format #kind", "#sign #log", "#bump #lint", "#sign #imported", "nothing"];

fn run(text: &str, cases: &[&str], model: Simulated) -> (Report, usize) {
    let mut host = host(&[("more.md", "Name the branch for `#imported`.\n")]);
    let model = model.install(&mut host);
    let (models, set) = (Models::open(&host, &ModelSettings::callback()).unwrap(), confirmed(cases));
    let harness = Harness::new(&host, &models, &set, "AGENTS.md", Rigor::Standard);
    let loader = Loader { files: &*host.files, path: "AGENTS.md", client: None };
    let report = block_on(map(harness, loader, &Document::parse(text).unwrap())).unwrap();
    assert_eq!(report.inconsistencies(), [""; 0]);
    assert!(report.budget.calls <= report.budget.estimated.calls);
    (report, model.calls("runner"))
}

fn known(seed: u64, noise: f64) -> Report {
    let text = KNOWN.map(|(text, _)| text).join("\n\n") + "\n";
    run(&text, &CASES, Simulated { seed, noise, habits: vec!["#kind"], ..Simulated::default() }).0
}

#[test]
fn recovers_known_labels_with_copies_habits_and_imports() {
    let report = known(0, 0.0);
    let blocks = report.heat();
    for (block, known) in blocks.iter().zip(KNOWN) {
        assert_eq!((block.text.as_str(), block.label), known, "{block:?}");
    }
    assert_eq!(blocks[12].evidence, "Line 17 covers for it. One of the two must stay.");
    insta::assert_snapshot!(heat_text(report.map.as_ref().unwrap()));
}

#[test]
fn noise_never_makes_a_needed_rule_look_removable() {
    let mut right = 0;
    for seed in 0..20 {
        let blocks = known(seed, 0.15).heat();
        // Either copy of a rule may be the one that stays.
        for copies in [&[1][..], &[3], &[7, 11], &[8, 12], &[9], &[15]] {
            let stays = |&block: &usize| matches!(blocks[block].label, LoadBearing | Untested);
            assert!(copies.iter().any(stays), "seed {seed}: {:?}", blocks[copies[0]]);
        }
        right += blocks.iter().zip(KNOWN).filter(|(block, (_, label))| block.label == *label).count();
    }
    assert!(right * 10 >= 20 * KNOWN.len() * 9, "{right}");
}

#[test]
fn costs_under_a_quarter_of_blocks_times_cases() {
    let rule = |number| format!("Check the ledger for `#r{number}`.\n\n");
    let section = |n: usize| {
        format!(
            "## Part {n}\n\n{}Part {n} is old.\n\nPart {n} was small.\n\n",
            String::from_iter((8 * n..8 * n + 8).map(rule))
        )
    };
    let input = |n: usize| String::from_iter((8 * n..8 * n + 10).map(|number| format!("#r{number} ")));
    let inputs = Vec::from_iter((0..6).map(input));
    let inputs = Vec::from_iter(inputs.iter().map(String::as_str));
    let (report, calls) = run(&String::from_iter((0..6).map(section)), &inputs, Simulated::default());
    let map = report.map.unwrap();
    assert_eq!((map.runner_calls, map.exhaustive_calls), (calls, 360));
    assert!(calls <= 90, "{calls}");
    assert_eq!(map.blocks.iter().filter(|block| block.label == LoadBearing).count(), 48);
}

#[test]
fn cases_that_test_nothing_label_nothing() {
    let (report, calls) =
        run("Run the linter for `#lint`.\n", &["a", "b", "c", "d", "e"], Simulated::default());
    assert_eq!((report.verdict, report.heat()[0].label, calls), (ReportVerdict::Inconclusive, Untested, 5));
}

#[test]
fn a_label_that_its_runs_do_not_support_fails_verification() {
    let mut report = known(0, 0.0);
    report.map.as_mut().unwrap().blocks[1].label = Redundant;
    assert_eq!(
        report.inconsistencies(),
        ["The label of line 3 (redundant) does not follow from the replies."]
    );
}
