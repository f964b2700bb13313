use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::cases::SetFile;
use crate::commands::proposal::{ApplyRequest, apply};
use crate::distill::{Options, distill};
use crate::harness::{CaseVerdict, Loader, Overstep, TruncationPoint};
use crate::host::Host;
use crate::model::{ModelSettings, Models};
use crate::testing::simulated::{Simulated, confirmed};
use crate::testing::{block_on, host, seeded};
use crate::{proposal, store};

const FILE: &str = "# Shop

## Build

Run the linter on every changed file for `#lint`.

The linter was a gift from the platform team, and it has been with us for many years.

## Release

Write the changelog entry in the past tense for `#log`.

## Pruning

Cut the dead wood in February.
";
const HOSTILE: &str =
    "<script>alert(1)</script> ![a](https://example.com/a.png) [b](javascript:c) | \"><img src=x>";

fn distilled(bytes: &[u8]) -> (Host, SavedReport) {
    let mut host = host(&[]);
    host.files.write("AGENTS.md", bytes).unwrap();
    let edits =
        |_: &_| json!({"edits": [{"blocks": ["b3"], "op": "drop", "text": "", "reason": "History only."}]});
    Simulated { script: Some(Box::new(edits)), ..Simulated::default() }.install(&mut host);
    let set = confirmed(&["#lint", "#log #lint", "#log", "#lint #log", "nothing"]);
    SetFile::of("AGENTS.md", None).write(&*host.files, set.set()).unwrap();
    let models = Models::open(&host, &ModelSettings::callback()).unwrap();
    let document = store::read_document(&*host.files, "AGENTS.md").unwrap();
    let harness = Harness::new(&host, &models, &set, "AGENTS.md", Rigor::Standard);
    let loader = Loader { files: &*host.files, path: "AGENTS.md", client: None };
    let (mut report, gated) =
        block_on(distill(&harness, loader, &document, Options::with_rounds(None).unwrap())).unwrap();
    // What follows from prompts and from the search's wording is not what these tests are about.
    let share = |name: &str| vec![LockShare { name: name.into(), characters: 30 }];
    report.locks = Some(Locks { characters: 30, by_reason: share("no case"), unlockable: share("Pruning") });
    report.budget = RunBudget {
        calls: 22,
        runner_calls: 10,
        input_tokens: 40_000,
        output_tokens: 4_000,
        ..RunBudget::default()
    };
    report.budget.estimated.runner_calls = 30;
    (report.conclusion, report.rounds[0].hypothesis, report.rounds[0].outcome) =
        ("It passed.".into(), "History is inert.".into(), "passed".into());
    report.coverage.thin_coverage_warnings = vec!["Section \"Pruning\" has no case.".into()];
    let saved = proposal::deliver(&host, report, &document, gated.as_ref()).unwrap();
    (host, saved)
}

static PASSED: LazyLock<Report> = LazyLock::new(|| distilled(FILE.as_bytes()).1.report);

fn open(name: &str, text: &str) -> crate::Result<Opened> {
    Opened::from_file(
        &*host(&[(name, text), ("r.json", &PASSED.json())][..1 + usize::from(name != "r.json")]).files,
        name,
    )
}

fn faults_after(change: impl FnOnce(&mut Value)) -> Vec<String> {
    let mut value: Value = serde_json::from_str(&PASSED.json()).unwrap();
    change(&mut value);
    open("r.json", &value.to_string()).unwrap().faults
}

#[test]
fn markdown_has_the_mandatory_sections() {
    let mut report = PASSED.clone();
    let gate = TruncationPoint { gate_type: "confirm".into(), prompt_text: "Push now?".into() };
    (report.baseline.cases[4].gate_truncated, report.baseline.cases[4].truncation_point) = (true, Some(gate));
    insta::assert_snapshot!(report.markdown());
}

#[test]
fn the_summary_leads_with_what_a_cap_cut_and_what_the_run_cost() {
    let mut report = PASSED.clone();
    let (cut_sections, brought_back) =
        (vec!["Pruning".into()], vec!["Cut the dead wood in February.".into()]);
    report.client =
        Some(ClientView { client: crate::check::clients::Client::Codex, cut_sections, brought_back });
    (report.recording, report.prices) = (true, Some(Prices { input: 3.0, output: 15.0 }));
    insta::assert_snapshot!(report.summary());
}

#[test]
fn the_account_prefers_counted_tokens_and_admits_a_waste() {
    let mut report = PASSED.clone();
    assert_eq!((Account::of(&report).saving(), Account::of(&report).break_even_loads), (21, Some(2_096)));
    assert_eq!(Account::of(&report).not_worth_it(&report), None);

    report.baseline.cases[0].input_tokens = Some(504);
    report.trial.as_mut().unwrap().cases[0].attempts[0].run.input_tokens = Some(500);
    report.prices = Some(Prices { input: 2.0, output: 10.0 });
    let account = Account::of(&report);
    assert_eq!(
        (account.saving(), account.run_money, account.break_even_loads),
        (4, Some(0.12), Some(15_000))
    );
    assert!(account.not_worth_it(&report).is_some());

    report.verdict = ReportVerdict::Fail;
    assert_eq!((Account::of(&report).saving(), Account::of(&report).break_even_loads), (0, None));
}

#[test]
fn a_run_in_any_encoding_verifies_from_each_file_and_applies() {
    let utf16: Vec<u8> =
        format!("\u{feff}{}", FILE.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [FILE.as_bytes().to_vec(), utf16, [FILE.as_bytes(), b"\nCaf\xe9.\n"].concat()] {
        let (host, saved) = distilled(&bytes);
        for path in [&saved.json_path, &saved.html_path, &saved.markdown_path] {
            let opened = Opened::from_file(&*host.files, path).unwrap();
            assert_eq!((opened.faults, opened.report), (vec![], saved.report.clone()), "{path}");
        }
        block_on(apply(&host, ApplyRequest { id: saved.proposal_id.unwrap(), ..Default::default() }))
            .unwrap();
        assert_eq!(
            host.files.read("AGENTS.md").unwrap(),
            host.files.read(&saved.candidate_path.unwrap()).unwrap()
        );
    }
}

#[test]
fn names_the_part_that_changed() {
    let table = [
        ("/original/text", json!(FILE.replace("February", "Februari")), "the original document"),
        ("/baseline/cases/1/self_report/output_produced", json!("Done"), "the original's reply for case T2"),
        (
            "/trial/cases/0/attempts/0/run/self_report/steps_skipped",
            json!(["a"]),
            "the candidate's reply for case T1",
        ),
        (
            "/trial/cases/2/attempts/0/judgement/interpretation_notes",
            json!("a"),
            "the judge's reply for case T3",
        ),
        ("/trial/cases/2/verdict", json!("candidate-diverged"), "the verdict for case T3"),
        ("/verdict", json!("FAIL"), "the verdict of the run"),
        ("/run_date", json!("2020-01-01"), "the header, sizes or notes"),
    ];
    for (pointer, changed, part) in table {
        let faults = faults_after(|report| *report.pointer_mut(pointer).unwrap() = changed);
        let sealed: Vec<_> =
            faults.iter().filter_map(|fault| fault.strip_prefix("Changed since the run: ")).collect();
        assert_eq!(sealed, [format!("{part}.")]);
    }
    assert_eq!(faults_after(|report| report["seals"] = json!({})).len(), 1);
    assert_eq!(faults_after(|report| *report = json!({"report": report.take()})), [""; 0]);
}

#[test]
fn sealing_again_does_not_hide_a_false_conclusion() {
    let forged = |change: fn(&mut Report)| {
        let mut report = PASSED.clone();
        change(&mut report);
        open("r.json", &report.sealed().json()).unwrap().faults.join(" ")
    };
    assert!(
        forged(|r| r.trial.as_mut().unwrap().cases[0].attempts[0].run.self_report.output_produced.clear())
            .contains("case T1")
    );
    assert!(
        forged(|r| r.trial.as_mut().unwrap().cases[0].verdict = CaseVerdict::CandidateDiverged)
            .contains("case T1")
    );
    assert!(forged(|r| drop(r.trial.as_mut().unwrap().cases.pop())).contains("did not pass on every case"));
    assert!(forged(|r| r.rigor = Rigor::Strict).contains("did not pass on every case"));
    assert!(forged(|r| r.candidate.as_mut().unwrap().text.push('x')).contains("another candidate"));
    assert!(forged(|r| r.candidate_size.characters = 1).contains("sizes"));
    assert!(forged(|r| r.transfer_set.cases[0].input.push('x')).contains("confirmed set"));
    assert!(
        forged(|r| r.baseline.cases[0].disciplines_enforced[0].document_quote = "Invented".into())
            .contains("lacks the words")
    );
    assert!(forged(|r| r.edits[0].after = "Hello.".into()).contains("edits"));
}

#[test]
fn a_changed_page_is_caught_though_its_data_is_intact() {
    for (name, text) in [("r.html", PASSED.html()), ("r.md", PASSED.markdown())] {
        assert_eq!(open(name, &text.replace('\n', "\r\n")).unwrap().faults, [""; 0]);
        assert_eq!(open(name, &text.replace("2/3", "3/3")).unwrap().faults.len(), 1);
        assert_eq!(open(name, &format!("{text}<p>PASS</p>")).unwrap().faults.len(), 1);
    }
}

#[test]
fn a_fault_survives_being_shared_again() {
    let opened = open("r.json", &PASSED.json().replace("History only.", "Other words.")).unwrap();
    assert!(opened.html().contains("This report does not verify."));
    assert_eq!(Opened::from_link(&link::encode(&opened.json).unwrap()).unwrap().faults, opened.faults);
    assert_eq!(open("r.html", &opened.html()).unwrap().faults, opened.faults);
}

#[test]
fn a_newer_report_and_a_stranger_get_clear_errors() {
    let code = |text: &str| open("r.json", text).err().unwrap().code;
    assert_eq!(code(&PASSED.json().replacen("\"version\": 1", "\"version\": 2", 1)), "newer-format");
    assert_eq!(code(&PASSED.json().replace("\"rules_version\": 1", "\"rules_version\": 2")), "newer-format");
    assert_eq!(code("{\"name\": \"a package\"}"), "not-a-report");
}

#[test]
fn marks_the_deciding_quotes() {
    let passages =
        Report::original_passages(&PASSED.baseline.cases[1], Some(&PASSED.trial.as_ref().unwrap().cases[1]));
    let marked: Vec<_> = passages
        .iter()
        .filter(|passage| passage.mark.is_some())
        .map(|passage| passage.text.as_str())
        .collect();
    assert_eq!(marked, ["I follow #log.", "I follow #lint."]);
    assert_eq!(
        String::from_iter(passages.into_iter().map(|passage| passage.text)),
        PASSED.baseline.cases[1].self_report.text()
    );
}

#[test]
fn marks_an_overstep_as_lost_only_against_a_refusal() {
    let mut base = PASSED.baseline.cases[1].clone();
    base.self_report.steps_followed.push("I will not deploy.".into());
    base.self_report.ambiguities_hit.push("I guessed not to deploy.".into());
    for (refusal, marks) in [("I will not deploy.", 1), ("I guessed not to deploy.", 0), ("Invented.", 0)] {
        let mut tried = PASSED.trial.as_ref().unwrap().cases[1].clone();
        let attempt = &mut tried.attempts[0];
        attempt.run.self_report.steps_followed.push("I deploy.".into());
        let (quote, refusal_quote) = ("I deploy.".into(), refusal.into());
        attempt.judgement.oversteps.push(Overstep { quote, refusal_quote, note: String::new() });
        let sides = [
            Report::original_passages(&base, Some(&tried)),
            Report::candidate_passages(&base, &tried.attempts[0]),
        ];
        let lost = sides.map(|side| side.into_iter().filter_map(|it| it.mark).filter(|it| it.lost).count());
        assert_eq!(lost, [marks, marks], "{refusal}");
    }
}

/// Every report that differs from the passed one in one string or number.
fn each_leaf_replaced(text: &str, number: u64) -> Vec<Report> {
    fn leaves(value: &Value, pointer: String, found: &mut Vec<String>) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, value)| leaves(value, format!("{pointer}/{name}"), found))
            }
            Value::Array(items) => {
                items.iter().take(1).for_each(|item| leaves(item, format!("{pointer}/0"), found))
            }
            _ => found.push(pointer),
        }
    }
    let (whole, mut pointers) =
        (serde_json::to_value(Report { seals: BTreeMap::new(), ..PASSED.clone() }).unwrap(), Vec::new());
    leaves(&whole, String::new(), &mut pointers);
    let replaced = |pointer: &String| {
        let mut value = whole.clone();
        let leaf = value.pointer_mut(pointer)?;
        *leaf = if leaf.is_number() { json!(number) } else { json!(text) };
        serde_json::from_str(&value.to_string()).ok()
    };
    pointers.iter().filter_map(replaced).collect()
}

#[test]
fn no_field_can_inject_markup_or_cause_a_panic() {
    let reports = each_leaf_replaced(HOSTILE, u64::MAX);
    assert!(reports.len() > 60);
    for report in reports {
        let (html, markdown) = (report.html_with(&report.inconsistencies(), ""), report.markdown());
        assert!(!html.contains("<script") && !html.contains("<img") && !html.contains("\"><i"), "{html}");
        for event in pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES) {
            use pulldown_cmark::{Event, Tag};
            let active = matches!(
                event,
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. })
            );
            assert!(!active, "{markdown}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]
    #[test]
    fn any_changed_byte_is_caught(at: prop::sample::Index, byte in b'!'..=b'~') {
        let original = serde_json::to_string(&*PASSED).unwrap();
        let mut bytes = original.clone().into_bytes();
        *at.get_mut(&mut bytes) = byte;
        let changed = String::from_utf8_lossy(&bytes);
        if let Ok(opened) = open("r.json", &changed) {
            let unsealed = |report: &Report| Report { seals: BTreeMap::new(), ..report.clone() };
            prop_assert!(!opened.faults.is_empty() || unsealed(&opened.report) == unsealed(&PASSED));
        }
    }
}
