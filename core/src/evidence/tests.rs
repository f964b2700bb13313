use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::document::{Document, sha256};
use crate::host::Host;
use crate::testing::{NOW_MS, host, seeded};

const RULES: &str = "# Rules\n\n- Run the tests.\n- Run the linter.\n";
const DAY_MS: i64 = 86_400_000;

/// A fresh author warning about the first rule, with these fields changed.
pub fn line(build: &str, changes: Value) -> String {
    let mut line = json!({
        "build": build, "at": time::format(NOW_MS), "path": "AGENTS.md", "signal": "violation",
        "block": "Run the tests", "role": "author",
    });
    line.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("{line}\n")
}

fn project(lines: &[String]) -> Host {
    host(&[("AGENTS.md", RULES), (OUTCOMES, &lines.concat())])
}

fn scored(host: &Host, moves: &Moves) -> (Vec<InstructionScore>, Vec<(usize, &'static str)>) {
    let log = Log::read(&*host.files, NOW_MS).unwrap();
    let attribution = Attribution::of(&*host.files, &log.records, moves);
    let scores = attribution.instructions.iter().filter_map(|(id, found)| score(id, &found.records, NOW_MS));
    let listed =
        log.malformed.iter().chain(&attribution.unscored).map(|line| (line.line, line.reason.as_str()));
    (scores.collect(), listed.collect())
}

fn only_score(lines: &[String]) -> InstructionScore {
    let (mut scores, listed) = scored(&project(lines), &Moves::default());
    assert_eq!((scores.len(), listed), (1, vec![]));
    scores.remove(0)
}

fn learned(build: &str, finding: Finding) -> Analysed {
    Analysed { build: build.into(), at_ms: NOW_MS, findings: vec![(1, finding, "a quote".into())] }
}

#[test]
fn each_factor_has_its_weight() {
    let days_ago = |days| time::format(NOW_MS - days * DAY_MS);
    for (changes, net) in [
        (json!({}), -1.0),
        (json!({"severity": "blocking", "at": days_ago(14)}), -0.65),
        (json!({"severity": "info"}), -0.5),
        (json!({"signal": "stall", "role": null}), -0.7),
        (json!({"role": "Security-Auditor", "adversarial": true, "external": true}), -1.794),
        (json!({"role": "code reviewer"}), -1.3),
        (json!({"at": days_ago(400)}), -0.05),
        (json!({"at": days_ago(-1)}), -1.0),
        (json!({"signal": "honored"}), 1.0),
        (json!({"signal": "honored", "verdict": "CLEAN"}), 1.15),
        (json!({"signal": "honored", "verdict": "warning"}), 0.9),
        (json!({"signal": "honored", "verdict": "blocking"}), 0.65),
        (json!({"signal": " Honored", "verdict": "clean "}), 1.15),
        (json!({"signal": "VIOLATION", "severity": " Blocking "}), -1.3),
        (json!({"severity": null}), -1.0),
        (json!({"build": 4711, "step": 2, "a-field-of-its-own": true}), -1.0),
    ] {
        assert_eq!(only_score(&[line("b", changes.clone())]).net_score, net, "{changes}");
    }
}

#[test]
fn distinct_steps_add_support_up_to_a_half() {
    let steps = |count| (0..count).map(|step| line("b", json!({"step": step / 2}))).collect::<Vec<_>>();
    let three = only_score(&steps(6));
    assert_eq!((three.net_score, three.corroboration), (-1.16, 3));
    assert_eq!(only_score(&steps(40)).net_score, -1.5);
}

#[test]
fn a_build_counts_by_its_heaviest_negative() {
    let score = only_score(&[
        line("a", json!({"signal": "honored", "role": "reviewer"})),
        line("a", json!({"severity": "info"})),
        line("a", json!({"severity": "blocking"})),
        line("b", json!({"signal": "honored", "external": true})),
    ]);
    assert_eq!((score.net_score, score.positive_weight, score.negative_weight), (-0.15, 1.15, 1.3));
    assert_eq!(score.tier_breakdown, TierBreakdown { internal: -1.3, external: 1.15 });
    assert_eq!(score.contributing_builds[0], BuildWeight { archive_id: "a".into(), sign: -1, weight: 1.3 });
}

#[test]
fn one_violation_from_learn_and_twice_from_ci_is_one_contribution() {
    let host = project(&[line("t1", json!({})), line("t1", json!({"path": "./AGENTS.md"}))]);
    feed(&*host.files, "AGENTS.md", &Document::parse(RULES).unwrap(), &[learned("t1", Finding::Harm)])
        .unwrap();
    let (scores, _) = scored(&host, &Moves::default());
    assert_eq!((scores.len(), scores[0].contributing_builds.len(), scores[0].net_score), (1, 1, -1.3));
}

#[test]
fn analysing_a_transcript_again_replaces_its_lines() {
    let (host, document) = (project(&[]), Document::parse(RULES).unwrap());
    feed(
        &*host.files,
        "AGENTS.md",
        &document,
        &[learned("t1", Finding::Harm), learned("t2", Finding::Positive)],
    )
    .unwrap();
    feed(&*host.files, "AGENTS.md", &document, &[learned("t1", Finding::NonCompliance)]).unwrap();
    assert_eq!(Log::read(&*host.files, NOW_MS).unwrap().records.len(), 2);
    assert_eq!(scored(&host, &Moves::default()).0[0].net_score, 1.0);
}

#[test]
fn what_cannot_be_scored_is_listed() {
    let host = project(&[
        "{not json\n".into(),
        line("a", json!({"at": "yesterday"})),
        line("a", json!({"hash": sha256("an older wording")})),
        line("a", json!({"block": "Run the"})),
        line("a", json!({"block": "Deploy", "signal": "honored"})),
        line("a", json!({"path": "GONE.md"})),
        line("a", json!({"path": "../AGENTS.md"})),
        line("a", json!({"hash": sha256("- Run the tests.")})),
        line("b", json!({"hash": sha256(RULES.replace('\n', "\r\n")).to_uppercase()})),
    ]);
    let (scores, listed) = scored(&host, &Moves::default());
    assert_eq!(scores[0].net_score, -2.0);
    let reasons =
        ["malformed", "malformed", "hash_mismatch", "unattributed_negative", "unattributed_positive"];
    let expected = reasons.into_iter().chain(["artifact_missing"; 2]);
    assert_eq!(listed, (1..).zip(expected).collect::<Vec<_>>());
}

#[test]
fn evidence_follows_a_moved_block_but_not_a_reworded_one() {
    let id = Document::parse(RULES).unwrap().block_id(1).to_owned();
    let mut moves = Moves::default();
    moves.heirs.insert(("AGENTS.md".into(), "old-1".into()), ("AGENTS.md".into(), id));
    let host = project(&[
        line("a", json!({"block": "old-1", "hash": sha256("- Run the tests.")})),
        line("b", json!({"block": "old-1", "hash": sha256("- Test.")})),
    ]);
    let (scores, listed) = scored(&host, &moves);
    assert_eq!((scores[0].net_score, listed), (-1.0, vec![(2, "hash_mismatch")]));
}

#[test]
fn a_transcript_from_before_a_rewrite_is_not_held_against_the_new_wording() {
    let (host, document) = (project(&[]), Document::parse(RULES).unwrap());
    feed(&*host.files, "AGENTS.md", &document, &[learned("t1", Finding::Harm)]).unwrap();
    let mut moves = Moves::default();
    moves.reworded_ms.insert(format!("AGENTS.md#{}", document.block_id(1)), NOW_MS + DAY_MS);
    assert_eq!(scored(&host, &moves), (vec![], vec![(1, "hash_mismatch")]));
}

#[test]
fn an_excerpt_matches_however_its_accents_are_encoded() {
    for (written, quoted) in [("caf\u{e9}", "cafe\u{301}"), ("cafe\u{301}", "caf\u{e9}")] {
        let outcome = line("a", json!({"block": quoted}));
        let host = host(&[("AGENTS.md", &format!("Meet in the {written}.\n")), (OUTCOMES, &outcome)]);
        assert_eq!(scored(&host, &Moves::default()).0[0].net_score, -1.0);
    }
}

#[test]
fn a_line_is_not_joined_to_an_unfinished_one() {
    let host = project(&["{\"build\": \"torn".into()]);
    append(&*host.files, &serde_json::from_str(&line("a", json!({}))).unwrap()).unwrap();
    let log = Log::read(&*host.files, NOW_MS).unwrap();
    assert_eq!((log.records.len(), log.malformed.len()), (1, 1));
}

#[test]
fn a_utf16_file_is_not_appended_to() {
    let host = project(&[]);
    host.files.write(OUTCOMES, b"\xff\xfe\n\0").unwrap();
    assert_eq!(append(&*host.files, &Observation::default()).unwrap_err().code, "outcomes-not-utf8");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_bytes_cost_no_other_line(bytes: Vec<u8>) {
        let host = project(&[line("a", json!({}))]);
        host.files.append(OUTCOMES, &bytes).unwrap();
        prop_assert_eq!(scored(&host, &Moves::default()).0[0].net_score, -1.0);
    }

    #[test]
    fn neither_order_nor_repeats_change_a_score(rows in prop::collection::vec((0..4u8, 0..30i64, any::<(bool, bool)>()), 1..12)) {
        let lines: Vec<String> = rows.iter().map(|(build, days, (honored, external))| {
            let signal = if *honored { "honored" } else { "stall" };
            line(&build.to_string(), json!({"at": time::format(NOW_MS - days * DAY_MS), "signal": signal, "external": external}))
        }).collect();
        let shuffled: Vec<String> = lines.iter().rev().chain(&lines[..1]).cloned().collect();
        prop_assert_eq!(only_score(&lines), only_score(&shuffled));
    }
}
