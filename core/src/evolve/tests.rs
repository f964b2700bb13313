//! The scripted runner is right on a case exactly when the file holds the word that the case names.

use std::cell::Cell;
use std::rc::Rc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::cases::{SetFile, TransferSet};
use crate::commands;
use crate::document::{Document, sha256};
use crate::evidence::tests::line;
use crate::evidence::{Analysed, Finding, OUTCOMES};
use crate::host::CallbackRequest;
use crate::testing::{NOW_MS, Scripted, block_on, host, seeded};

const RULE: &str = "- Run the tests, *somehow*.";
const RULES: &str = "# Rules\n\n## Checks\n\n- Run the tests, *somehow*.\n- Lint with OLD.\n- Keep each secret out of logs.\n";
const BETTER: &str = "- Run the tests with NEW.";
const SKILL: &str = "---\nname: ship\n---\n\nShip it, somehow, with OLD.\n";
const TWO_WINS: [&str; 5] = ["NEW", "NEW", "OLD", "OLD", "NEVER"];
const WITHOUT_IT: [&str; 5] = ["!somehow", "!somehow", "ALWAYS", "ALWAYS", "ALWAYS"];

fn scripted(request: &CallbackRequest, rewrite: &str) -> Value {
    match request.role.as_str() {
        "writer" => json!({"reason": "It names no command.", "text": rewrite}),
        "judge" => json!({"reason": "", "pass": request.user.contains("RIGHT")}),
        _ => {
            let word = request.user.split_once("needs ").unwrap().1.split_whitespace().next().unwrap();
            let right = word == "ALWAYS"
                || request.system.contains(word.trim_start_matches('!')) != word.starts_with('!');
            run_reply(right)
        }
    }
}

fn run_reply(right: bool) -> Value {
    json!({
        "output_produced": if right { "RIGHT" } else { "WRONG" }, "steps_followed": ["RIGHT"], "steps_skipped": [],
        "ambiguities_hit": [], "improvisations": [], "wanted_to_deviate": [], "gates_hit": [],
    })
}

struct Project {
    host: Host,
    model: Rc<Scripted>,
}

impl Project {
    fn new(outcomes: &[String]) -> Self {
        let host = host(&[("AGENTS.md", RULES), ("ship/SKILL.md", SKILL), (OUTCOMES, &outcomes.concat())]);
        Self { host, model: Scripted::new(|_| unreachable!()) }.writing(BETTER)
    }

    fn script(mut self, script: impl Fn(&CallbackRequest) -> Result<Value> + 'static) -> Self {
        self.model = Scripted::new(move |request| script(request).map(|reply| reply.to_string()));
        self.host.callback = self.model.clone();
        self
    }

    fn writing(self, rewrite: &'static str) -> Self {
        self.script(move |request| Ok(scripted(request, rewrite)))
    }

    fn with(self, path: &str, text: &str) -> Self {
        self.host.files.write(path, text.as_bytes()).unwrap();
        self
    }

    fn config(self, table: &str) -> Self {
        self.with(crate::config::PROJECT_CONFIG, &format!("[evolve]\n{table}"))
    }

    /// A holdout case for each word, and one train case that the rewrite wins.
    fn cases(self, path: &str, words: &[&str]) -> Self {
        let case = |id: String, word: &str, split| {
            let (input, expect) = (
                format!("{split}-marker {id} needs {word} here"),
                json!({"rubric": format!("{split}-rubric")}),
            );
            json!({"id": id, "type": "happy", "input": input, "split": split, "expect": expect, "source": format!("source-{id}")})
        };
        let holdout = words.iter().zip(1..).map(|(word, number)| case(format!("H{number}"), word, "holdout"));
        let cases = holdout.chain([case("T1".into(), "NEW", "train")]).collect();
        let mut set = TransferSet::new(serde_json::from_value(Value::Array(cases)).unwrap());
        set.confirm(self.host.timestamp()).unwrap();
        SetFile::of(path, None).write(&*self.host.files, &set).unwrap();
        self
    }

    fn call(&self, name: &str, mut request: Value) -> Result<(Value, String, u8)> {
        if ["evolve", "evolve-evaluate"].contains(&name) {
            request["model"]["callback"] = true.into();
        }
        let response = block_on(commands::run(&self.host, name, &request.to_string()))?;
        Ok((serde_json::from_str(&response.json).unwrap(), response.text, response.exit_code))
    }

    fn json(&self, name: &str, request: Value) -> Value {
        self.call(name, request).unwrap().0
    }

    fn evolve(&self) -> Value {
        self.json("evolve", json!({}))
    }

    /// Each target's kind, then each reason for leaving one out.
    fn targets(&self) -> Vec<String> {
        let found = self.json("evolve-targets", json!({}));
        let column = |list: &str, field: &str| {
            found[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row[field].as_str().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        [column("targets", "proposal_kind"), column("gate_ineligible", "reason"), column("skipped", "reason")]
            .concat()
    }

    fn evaluate(&self, path: &str, candidate: &str, mut request: Value) -> (Value, String, u8) {
        self.host.files.write("candidate.md", candidate.as_bytes()).unwrap();
        (request["path"], request["candidate"]) = (path.into(), "candidate.md".into());
        self.call("evolve-evaluate", request).unwrap()
    }

    fn apply(&self, proposal: &Value) -> Result<Value> {
        self.call("apply", json!({"id": proposal["id"], "accept": ["all"]})).map(|reply| reply.0)
    }

    fn read(&self, path: &str) -> String {
        String::from_utf8(self.host.files.read(path).unwrap().unwrap_or_default()).unwrap()
    }

    fn proposals(&self) -> usize {
        self.host.files.list(".loadbearing/proposals").unwrap().len()
    }

    fn calls(&self) -> usize {
        self.model.asked.borrow().len()
    }

    /// Adds builds after the apply, of which the first `negative` break the rule.
    fn later_builds(&self, count: usize, negative: usize) {
        for build in 0..count {
            let signal = if build < negative { "violation" } else { "honored" };
            let later =
                json!({"signal": signal, "block": "with NEW", "at": time::format(NOW_MS + 3_600_000)});
            self.host.files.append(OUTCOMES, line(&format!("later-{build}"), later).as_bytes()).unwrap();
        }
    }
}

fn builds(count: usize, changes: Value) -> Vec<String> {
    (0..count).map(|build| line(&format!("b{build}"), changes.clone())).collect()
}

/// Outcomes that make `RULE` a rewrite target.
fn verified(count: usize) -> Vec<String> {
    builds(count, json!({"hash": sha256(RULE), "quote": "I skipped them."}))
}

fn rewriting(words: &[&str]) -> Project {
    Project::new(&verified(1)).cases("AGENTS.md", words)
}

fn retiring() -> Project {
    Project::new(&builds(3, json!({}))).cases("AGENTS.md", &WITHOUT_IT)
}

mod selecting {
    use super::*;

    #[test]
    fn three_fresh_warnings_nominate_a_retire_in_three_builds_and_not_in_two() {
        let project = Project::new(&builds(3, json!({})));
        assert_eq!(project.json("evolve-scores", json!({}))["scores"][0]["net_score"], -3.0);
        assert_eq!(project.targets(), ["retire", "hash_unverified"]);
        let two = [line("a", json!({})), line("a", json!({})), line("b", json!({}))];
        assert_eq!(Project::new(&two).targets(), ["hash_unverified"]);
    }

    #[test]
    fn a_minute_of_decay_does_not_undo_a_nomination() {
        let project = Project::new(&builds(3, json!({"signal": "honored"})));
        let targets = project.json("evolve-targets", json!({"now": time::format(NOW_MS + 60_000)}));
        assert_eq!(targets["targets"][0]["proposal_kind"], "reinforce");
    }

    #[test]
    fn non_compliances_from_learn_make_a_rewrite_target_and_no_retire() {
        let project = Project::new(&[]);
        let ignored = |n| Analysed {
            build: format!("t{n}"),
            at_ms: NOW_MS,
            findings: vec![(2, Finding::NonCompliance, "skip".into())],
        };
        let transcripts: Vec<_> = (0..5).map(ignored).collect();
        evidence::feed(&*project.host.files, "AGENTS.md", &Document::parse(RULES).unwrap(), &transcripts)
            .unwrap();
        assert_eq!(project.targets(), ["rewrite"]);
    }

    #[test]
    fn age_runs_from_now_or_the_newest_outcome_and_never_from_the_clock() {
        let project =
            Project::new(&[line("a", json!({"severity": "blocking", "at": "2026-01-01T00:00:00Z"}))]);
        let net = |request| project.json("evolve-scores", request)["scores"][0]["net_score"].clone();
        assert_eq!([net(json!({"now": "2026-01-15T00:00:00Z"})), net(json!({}))], [-0.65, -1.3]);
    }

    #[test]
    fn a_bad_line_and_a_stale_hash_are_listed_and_not_fatal() {
        let project = Project::new(&["oops\n".into(), line("a", json!({"hash": sha256("older")}))]);
        for command in ["evolve", "evolve-scores", "evolve-targets"] {
            let (_, text, exit_code) = project.call(command, json!({})).unwrap();
            assert!(
                text.contains("jsonl:1: malformed")
                    && text.contains("jsonl:2: hash_mismatch")
                    && exit_code == 0,
                "{text}"
            );
        }
    }

    #[test]
    fn five_rewrite_targets_get_three_drafts_in_order_of_builds_then_weight() {
        let rules: String = (0..5).map(|n| format!("- Rule {n}.\n")).collect();
        let about = |build, rule, severity| {
            line(
                build,
                json!({"block": format!("Rule {rule}"), "hash": sha256(&rules), "severity": severity}),
            )
        };
        let mut outcomes: Vec<_> =
            (0..5).map(|rule| about("a", rule, if rule == 1 { "blocking" } else { "warning" })).collect();
        outcomes.push(about("b", 4, "warning"));
        let project = Project::new(&outcomes).with("AGENTS.md", &rules).cases("AGENTS.md", &["ALWAYS"; 5]);
        let pass = &project.evolve()["rewrite"];
        assert_eq!(
            [&pass["targets"][0]["excerpt"], &pass["targets"][1]["excerpt"]],
            ["- Rule 4.", "- Rule 1."]
        );
        assert_eq!(project.model.calls("writer"), 3);
        assert_eq!(pass["skipped"].to_string().matches("budget_exhausted").count(), 2);
    }

    #[test]
    fn each_skip_has_its_reason() {
        let whole = |path| json!({"path": path, "block": null});
        for (changes, expected) in [
            (whole("../AGENTS.md"), &["path_traversal"][..]),
            (whole("GONE.md"), &["file_missing"]),
            (whole(".loadbearing/config.toml"), &["harness_entrypoint", "not_gate_eligible"]),
            (whole("tool.ts"), &["tool_description_not_loadable", "not_gate_eligible"]),
            (whole("references/api.md"), &["hash_unverified", "non_retirable_artifact_class"]),
            (whole("vendor/x.md"), &["hash_unverified", "not_gate_eligible"]),
            (whole("kept.md"), &["hash_unverified", "never_pruneable"]),
            (
                json!({"path": "plain.md", "block": null, "hash": sha256("Only this.")}),
                &["confidence_below_high", "not_gate_eligible"],
            ),
            (json!({"path": "plain.md", "block": "Only"}), &["hash_unverified", "not_gate_eligible"]),
            (json!({"block": "## Checks"}), &["hash_unverified", "not_gate_eligible"]),
            (json!({"block": "secret", "signal": "honored"}), &["reinforce"]),
            (json!({"severity": "info", "hash": sha256(RULE)}), &[]),
        ] {
            let project = ["tool.ts", "references/api.md", "vendor/x.md", "kept.md"].iter().fold(
                Project::new(&builds(3, changes.clone()))
                    .config("untrusted = ['vendor']\nnever_retire = ['kept.md']"),
                |project, path| project.with(path, SKILL),
            );
            assert_eq!(project.with("plain.md", "Only this.").targets(), expected, "{changes}");
        }
    }

    #[test]
    fn a_file_that_is_no_document_is_unresolved() {
        let project = Project::new(&builds(3, json!({"signal": "honored", "block": null})));
        assert_eq!(project.with("AGENTS.md", &">".repeat(300)).targets(), ["artifact_unresolved"]);
    }

    #[test]
    fn a_secrets_rule_at_minus_nine_is_never_pruneable() {
        let project =
            Project::new(&builds(9, json!({"block": "Keep each secret"}))).cases("AGENTS.md", &WITHOUT_IT);
        assert_eq!(
            (&project.evolve()["score"]["skipped"][0]["reason"], project.calls()),
            (&json!("never_pruneable"), 0)
        );
    }

    #[test]
    fn classes_follow_paths() {
        let paths = [
            "AGENTS.md",
            "agents/x/SKILL.md",
            ".claude/agents/a.md",
            "agents/references/a.md",
            "primers/a.md",
            "templates/a.md",
            "a.yaml",
        ];
        let classes = paths.map(|path| ArtifactClass::of(path).as_str());
        assert_eq!(classes, ["rule", "skill", "agent", "reference", "primer", "template", "unknown"]);
    }

    #[test]
    fn a_changed_threshold_needs_a_reason_and_a_build_must_exist() {
        let project = Project::new(&builds(2, json!({"signal": "honored"})));
        let code = |request| project.call("evolve", request).unwrap_err().code;
        assert_eq!(
            [code(json!({"threshold": 2})), code(json!({"builds": ["x"]}))],
            ["threshold-needs-reason", "unknown-build"]
        );
        assert_eq!(project.json("evolve-scores", json!({"builds": ["b1"]}))["scores"][0]["net_score"], 1.0);
        let run = project.json("evolve", json!({"threshold": 2, "reason": "Few builds.", "pass": "score"}));
        assert!(
            run["rewrite"].is_null()
                && project
                    .read(run["score"]["accepted"][0]["file"].as_str().unwrap())
                    .contains("Few builds.")
        );
    }
}

mod gating {
    use super::*;

    #[test]
    fn two_repeated_wins_and_no_loss_make_a_proposal_and_change_no_file() {
        let project = rewriting(&TWO_WINS);
        let (run, text, _) = project.call("evolve", json!({})).unwrap();
        let file = ".loadbearing/proposals/20260626T120000Z/01-AGENTS-md.md";
        assert_eq!(
            (&run["rewrite"]["accepted"][0]["file"], project.read("AGENTS.md").as_str()),
            (&json!(file), RULES)
        );
        let markdown = project.read(file);
        let keys: Vec<_> = markdown
            .split("---\n")
            .nth(1)
            .unwrap()
            .lines()
            .map(|line| line.split_once(':').unwrap().0)
            .collect();
        assert_eq!(
            keys.join(" "),
            "id type confidence target target_path artifact_class holdout_baseline holdout_candidate accepted failure_kind \
             principle_id join_basis hash_verified apply_channel proposal_kind gated"
        );
        insta::assert_snapshot!(format!("{text}\n\n=====\n\n{markdown}"));
    }

    #[test]
    fn a_second_run_makes_no_call_and_no_second_proposal() {
        let project = rewriting(&TWO_WINS);
        let (first, calls, proposals) = (project.evolve(), project.calls(), project.proposals());
        assert_eq!(project.evolve()["rewrite"], first["rewrite"]);
        assert_eq!((project.calls(), project.proposals()), (calls, proposals));
    }

    #[test]
    fn one_win_or_three_wins_and_a_loss_make_no_proposal() {
        for (words, wins, regressed) in [
            (["NEW", "OLD", "OLD", "OLD", "OLD"], 1, false),
            (["NEW", "NEW", "NEW", "somehow", "OLD"], 3, true),
        ] {
            let project = rewriting(&words);
            let result = &project.evolve()["rewrite"]["not_accepted"][0]["result"];
            assert_eq!(
                (&result["wins"], &result["regressed"], project.proposals()),
                (&json!(wins), &json!(regressed), 0)
            );
        }
    }

    #[test]
    fn a_timeout_in_either_arm_or_the_judge_makes_no_proposal() {
        for sign in ["somehow", "with NEW", "You grade"] {
            let project = rewriting(&TWO_WINS).script(move |request| {
                match request.system.contains(sign) && request.user.contains("H5") {
                    true => Err(Error::model("timeout", "It timed out.")),
                    false => Ok(scripted(request, BETTER)),
                }
            });
            let (run, _, exit_code) = project.call("evolve", json!({})).unwrap();
            assert_eq!(
                (&run["rewrite"]["skipped"][0]["reason"], exit_code, project.proposals()),
                (&json!("evaluation_failed"), 0, 0)
            );
            let project = project.with("new.md", &RULES.replace(RULE, BETTER));
            let error = project
                .call("evolve-evaluate", json!({"path": "AGENTS.md", "candidate": "new.md"}))
                .unwrap_err();
            assert_eq!(error.exit_code(), 1);
        }
    }

    #[test]
    fn an_outage_fails_the_run_unless_some_target_reached_the_model() {
        for code in ["unauthorized", "unreachable", "quota", "not-found"] {
            let project = rewriting(&TWO_WINS).script(move |_| Err(Error::model(code, "No.")));
            let error = project.call("evolve", json!({})).unwrap_err();
            assert_eq!((error.code.as_str(), error.exit_code()), (code, 1));
        }
        let lint = line("b", json!({"block": "Lint with", "hash": sha256("- Lint with OLD.")}));
        let (project, drafts) = (rewriting(&TWO_WINS), Cell::new(0));
        project.host.files.append(OUTCOMES, lint.as_bytes()).unwrap();
        let project = project.script(move |request| {
            drafts.set(drafts.get() + usize::from(request.role == "writer"));
            match drafts.get() {
                1 => Ok(scripted(request, BETTER)),
                _ => Err(Error::model("unreachable", "No.")),
            }
        });
        let (run, _, exit_code) = project.call("evolve", json!({})).unwrap();
        assert_eq!((&run["rewrite"]["skipped"][0]["reason"], exit_code), (&json!("evaluation_failed"), 0));
    }

    #[test]
    fn a_win_that_does_not_repeat_is_a_tie() {
        let runs = Cell::new(0);
        let project = rewriting(&TWO_WINS).script(move |request| {
            let lucky = request.role == "runner"
                && request.system.contains("with NEW")
                && request.user.contains("H1");
            Ok(if lucky { run_reply(runs.replace(runs.get() + 1) < 2) } else { scripted(request, BETTER) })
        });
        let result = &project.evolve()["rewrite"]["not_accepted"][0]["result"];
        assert_eq!(
            (&result["wins"], &result["candidate_score"], &result["cases"][0]["unrepeated"]),
            (&json!(1), &json!(3), &json!(true))
        );
    }

    #[test]
    fn a_third_trial_or_vote_is_made_only_to_decide() {
        let project = rewriting(&TWO_WINS);
        project.evolve();
        // Two trials of two arms on five cases, and again on the two that differ.
        assert_eq!(project.model.calls("runner"), 2 * 2 * (5 + 2));

        let (runs, votes) = (Cell::new(0), Cell::new(0));
        let project = rewriting(&TWO_WINS).script(move |request| {
            Ok(match request.role.as_str() {
                "runner" if request.system.contains("with NEW") && request.user.contains("H1") => {
                    run_reply(runs.replace(runs.get() + 1) % 3 != 0)
                }
                "judge" if request.user.contains("H2") && request.user.contains("RIGHT") => {
                    json!({"pass": votes.replace(votes.get() + 1) % 3 != 0})
                }
                _ => scripted(request, BETTER),
            })
        });
        assert_eq!(project.evolve()["rewrite"]["accepted"][0]["result"]["wins"], 2);
        assert_eq!(project.model.calls("runner"), 2 * 2 * (5 + 2) + 2);
    }

    #[test]
    fn a_rejected_candidate_is_not_run_again_even_when_fresh() {
        let project = rewriting(&["NEW", "OLD", "OLD", "OLD", "OLD"]);
        project.evolve();
        let runs = project.model.calls("runner");
        let again = project.json("evolve", json!({"model": {"fresh": true}}));
        assert_eq!(
            (&again["rewrite"]["not_accepted"][0]["result"]["remembered"], project.model.calls("runner")),
            (&json!(true), runs)
        );
        assert_eq!(project.cases("AGENTS.md", &TWO_WINS).evolve()["rewrite"]["accepted"][0]["gated"], true);
    }

    #[test]
    fn nothing_of_a_holdout_case_reaches_the_writer() {
        let quoting = |build, quote| line(build, json!({"hash": sha256(RULE), "quote": quote}));
        let outcomes = [
            quoting("source-H1", "from-its-transcript"),
            quoting("b", "holdout-marker H2"),
            quoting("c", "an open quote"),
        ];
        let project = Project::new(&outcomes).cases("AGENTS.md", &TWO_WINS);
        project.evolve();
        let asked = project.model.asked.borrow();
        let prompts: String = asked
            .iter()
            .filter(|request| request.role == "writer")
            .map(|request| request.system.clone() + &request.user)
            .collect();
        let shown = [
            "holdout-marker",
            "holdout-rubric",
            "from-its-transcript",
            "train-marker",
            "train-rubric",
            "an open quote",
        ];
        assert_eq!(shown.map(|text| prompts.contains(text)), [false, false, false, true, true, true]);
    }

    #[test]
    fn too_few_or_unconfirmed_cases_cost_no_call() {
        let edited = rewriting(&TWO_WINS);
        let path = SetFile::of("AGENTS.md", None).path;
        let text = edited.read(&path).replace("NEVER", "ALWAYS");
        for (project, reason) in [
            (rewriting(&["NEW"; 4]), "insufficient_holdout"),
            (edited.with(&path, &text), "cases_unconfirmed"),
        ] {
            assert_eq!(
                (&project.evolve()["rewrite"]["skipped"][0]["reason"], project.calls()),
                (&json!(reason), 0)
            );
        }
    }

    #[test]
    fn train_results_never_count() {
        let project = rewriting(&["NEW", "OLD", "OLD", "OLD", "OLD"]);
        let (result, _, exit_code) = project.evaluate(
            "AGENTS.md",
            &RULES.replace(RULE, BETTER),
            json!({"splits": ["train", "holdout"]}),
        );
        assert_eq!(
            (&result["cases"][5]["candidate"], &result["wins"], &result["total"], exit_code),
            (&json!(true), &json!(1), &json!(5), 3)
        );
    }

    #[test]
    fn guards_reject_before_any_run() {
        let project = Project::new(&[]).cases("ship/SKILL.md", &WITHOUT_IT).with("other.md", "More.");
        let archived = SKILL.replace("name: ship\n", "name: ship\narchived: true\n");
        for (candidate, kind, reason, keys) in [
            (archived.clone(), "rewrite", "frontmatter_modified", json!(["archived"])),
            (archived.replace("ship", "sail"), "retire", "frontmatter_modified", json!(["name"])),
            (SKILL.replace("name: ", "name:  "), "rewrite", "frontmatter_modified", json!([])),
            ("Ship it.\n".into(), "rewrite", "frontmatter_modified", json!(["name"])),
            (SKILL.replace("ship", "[ship"), "rewrite", "frontmatter_unverifiable", json!([])),
            (format!("{SKILL}Delay is caused by the reviewer.\n"), "rewrite", "causal_language", json!([])),
            (format!("{SKILL}\n@../other.md\n"), "rewrite", "import_added", json!([])),
            ("---\nname: ship\n---\n".into(), "retire", "empty_candidate", json!([])),
            (SKILL.into(), "rewrite", "unchanged", json!([])),
        ] {
            let (result, _, exit_code) = project.evaluate("ship/SKILL.md", &candidate, json!({"kind": kind}));
            let rejection = &result["guard_rejection"];
            assert_eq!(
                (&rejection["reason"], &rejection["keys"], exit_code, project.calls()),
                (&json!(reason), &keys, 3, 0)
            );
        }
        assert_eq!(project.evaluate("ship/SKILL.md", &archived, json!({})).2, 3, "no kind means rewrite");
        assert_eq!(project.evaluate("ship/SKILL.md", &archived, json!({"kind": "retire"})).2, 0);
        let dropped = project.evaluate("AGENTS.md", "# Rules\n", json!({"kind": "retire"})).0;
        assert_eq!(dropped["guard_rejection"]["reason"], "never_pruneable");
    }

    #[test]
    fn untrusted_text_is_rewritten_ungated_and_never_run() {
        let importing = rewriting(&TWO_WINS).with("AGENTS.md", &format!("{RULES}\n@ship/SKILL.md\n"));
        for project in
            [rewriting(&TWO_WINS).config("untrusted = ['*.md']"), importing.config("untrusted = ['ship']")]
        {
            let proposal = &project.evolve()["rewrite"]["accepted"][0];
            assert!(project.read(proposal["file"].as_str().unwrap()).contains("holdout_candidate: null\n"));
            let result = project.evaluate("AGENTS.md", &RULES.replace(RULE, BETTER), json!({})).0;
            assert_eq!(
                (&proposal["gated"], &result["guard_rejection"]["reason"]),
                (&json!(false), &json!("overlay_not_sandboxable"))
            );
            assert_eq!(project.calls(), 1);
        }
    }

    #[test]
    fn at_a_spending_cap_what_was_earned_is_still_proposed() {
        let outcomes = [verified(1), builds(3, json!({"block": "Lint", "signal": "honored"}))].concat();
        let run = Project::new(&outcomes)
            .cases("AGENTS.md", &TWO_WINS)
            .json("evolve", json!({"model": {"spend_calls": 9}}));
        assert_eq!(
            [&run["rewrite"]["skipped"][0]["reason"], &run["score"]["accepted"][0]["proposal_kind"]],
            ["spend_cap", "reinforce"]
        );
    }
}

mod applying {
    use super::*;

    #[test]
    fn net_three_is_reinforced_ungated_with_no_model() {
        let project = Project::new(&builds(3, json!({"signal": "honored"})));
        let run: Value =
            serde_json::from_str(&block_on(commands::run(&project.host, "evolve", "{}")).unwrap().json)
                .unwrap();
        let proposal = &run["score"]["accepted"][0];
        let markdown = project.read(proposal["file"].as_str().unwrap());
        for text in [
            "holdout_baseline: null\nholdout_candidate: null\n",
            "proposal_kind: reinforce\ngated: false\nscore_provenance: {\"net_score\":3.0,",
            "ungated, no content change",
        ] {
            assert!(markdown.contains(text), "{markdown}");
        }
        project.apply(proposal).unwrap();
        let board = project.json("evolve-board", json!({"file": "AGENTS.md"}));
        assert_eq!(
            (project.read("AGENTS.md").as_str(), &board["blocks"][2]["reinforced"], project.calls()),
            (RULES, &json!(1), 0)
        );
    }

    #[test]
    fn a_retired_block_is_in_the_archive_exactly() {
        for ending in ["\n", "\r\n"] {
            let rule = format!("{RULE}\n  - Even  the slow ones.").replace('\n', ending);
            let rules = RULES.replace('\n', ending).replace(RULE, &rule);
            let project = retiring().with("AGENTS.md", &rules);
            let proposal = &project.evolve()["score"]["accepted"][0];
            assert!(project.read(proposal["file"].as_str().unwrap()).contains("archived, not deleted"));
            project.apply(proposal).unwrap();
            let archive = project.read(".loadbearing/archive/AGENTS.md");
            assert!(
                [&rule, "Rules > Checks", "Reason: Its net score was -3.00"]
                    .iter()
                    .all(|text| archive.contains(text)),
                "{archive}"
            );
            assert_eq!(project.read("AGENTS.md"), rules.replace(&format!("{rule}{ending}"), ""));
        }
    }

    #[test]
    fn a_retired_file_is_flagged_and_moved_unless_its_loader_obeys_the_flag() {
        for (in_place, home) in [(false, ".loadbearing/archive/ship/SKILL.md"), (true, "ship/SKILL.md")] {
            let project = Project::new(&builds(3, json!({"path": "ship/SKILL.md", "block": null})));
            let project =
                project.cases("ship/SKILL.md", &WITHOUT_IT).config(&format!("archive_in_place = {in_place}"));
            project.apply(&project.evolve()["score"]["accepted"][0]).unwrap();
            let text = project.read(home);
            assert!(
                text.starts_with("---\nname: ship\narchived: true\n---\n\n> Archived.")
                    && text.ends_with("with OLD.\n"),
                "{text}"
            );
            assert_eq!(project.read("ship/SKILL.md").is_empty(), !in_place);
            assert_eq!(project.evolve()["score"]["accepted"], json!([]), "it is not retired twice");
        }
    }

    #[test]
    fn never_retire_is_checked_again_at_apply() {
        let project = retiring();
        let proposal = project.evolve()["score"]["accepted"][0].clone();
        let project = project.config(&format!("never_retire = [{}]", proposal["principle_id"]));
        assert_eq!(
            (project.apply(&proposal).unwrap_err().code.as_str(), project.read("AGENTS.md").as_str()),
            ("never-retire", RULES)
        );
    }

    #[test]
    fn an_accepted_rewrite_supersedes_the_retire() {
        let run = Project::new(&verified(3)).cases("AGENTS.md", &WITHOUT_IT).evolve();
        assert_eq!(
            [&run["rewrite"]["accepted"][0]["apply_channel"], &run["score"]["skipped"][0]["reason"]],
            ["writer", "superseded"]
        );
    }

    #[test]
    fn a_skill_is_written_directly_and_an_unknown_class_by_hand() {
        const NEW: &str = "---\nname: ship\n---\n\nShip it with NEW, with OLD.\n";
        for (path, channel, after) in [("ship/SKILL.md", "direct", NEW), ("prompt.yaml", "manual", SKILL)] {
            let outcome =
                line("a", json!({"path": path, "block": null, "hash": sha256(SKILL), "signal": "stall"}));
            let project =
                Project::new(&[outcome]).with(path, SKILL).cases(path, &TWO_WINS).writing(NEW.trim_end());
            let proposal = &project.evolve()["rewrite"]["accepted"][0];
            assert!(project.read(proposal["file"].as_str().unwrap()).contains("failure_kind: stall\n"));
            project.apply(proposal).unwrap();
            assert_eq!((&proposal["apply_channel"], project.read(path).as_str()), (&json!(channel), after));
        }
    }

    /// Six builds an hour before the apply, three of them negative.
    fn applied_rewrite() -> (Project, Value) {
        let earlier = |build: usize| {
            let signal = if build < 3 { "violation" } else { "honored" };
            line(
                &build.to_string(),
                json!({"hash": sha256(RULE), "block": "somehow", "signal": signal, "at": time::format(NOW_MS - 3_600_000)}),
            )
        };
        let project = Project::new(&(0..6).map(earlier).collect::<Vec<_>>()).cases("AGENTS.md", &TWO_WINS);
        let proposal = project.evolve()["rewrite"]["accepted"][0].clone();
        assert_eq!(
            project.call("evolve-track", json!({"id": proposal["id"]})).unwrap_err().code,
            "not-applied"
        );
        project.apply(&proposal).unwrap();
        (project, json!({"id": proposal["id"]}))
    }

    #[test]
    fn tracking_compares_rates_once_each_side_has_five_builds() {
        for (count, negative, verdict) in [
            (4, 0, "insufficient"),
            (5, 1, "improvement_candidate"),
            (5, 3, "regression_candidate"),
            (8, 4, "no_signal_change"),
        ] {
            let (project, request) = applied_rewrite();
            project.later_builds(count, negative);
            let tracked = project.json("evolve-track", request);
            assert_eq!((&tracked["verdict"], &tracked["after"]["builds"]), (&json!(verdict), &json!(count)));
            assert_eq!(tracked["before"], json!({"builds": 6, "negative_builds": 3, "rate": 0.5}));
            assert_eq!(
                (&tracked["before_hash"], &tracked["holdout_candidate"]),
                (&json!(sha256(RULES)), &json!(4))
            );
        }
    }

    #[test]
    fn a_later_apply_on_the_target_makes_tracking_ambiguous() {
        let (project, request) = applied_rewrite();
        project.later_builds(5, 0);
        block_on(project.host.clock.sleep(5_000));
        project.apply(&project.evolve()["score"]["accepted"][0]).unwrap();
        assert_eq!(project.json("evolve-track", request)["verdict"], "ambiguous");
    }

    #[test]
    fn the_board_shows_a_score_as_it_stood_at_each_time() {
        let project = Project::new(&[
            line("a", json!({"at": "2026-06-12T12:00:00Z", "signal": "honored"})),
            line("b", json!({})),
        ]);
        let board: Board =
            serde_json::from_value(project.json("evolve-board", json!({"file": "AGENTS.md"}))).unwrap();
        let (rule, other) = (&board.blocks[2], &board.blocks[3]);
        assert_eq!(
            (rule.history[0], rule.history[23], rule.net_score, other.net_score),
            (1.0, -0.5, Some(-0.5), None)
        );
        assert_eq!(board.times[23], "2026-06-26T12:00:00Z");
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn a_rewrite_changes_no_byte_outside_its_block(text in "[a-c#>`*\\- \n]{0,20}[a-c]") {
            let project = Project::new(&[]).with("AGENTS.md", &RULES.replace('\n', "\r\n"));
            let artifact = evidence::Artifact::read(&*project.host.files, "AGENTS.md");
            let changed = candidate::rewrite(&evidence::Instruction::new(artifact.into(), Some(2)), &text, "").unwrap().document;
            let (before, after) = RULES.split_once(RULE).unwrap();
            prop_assert!(changed.text().starts_with(&before.replace('\n', "\r\n")));
            prop_assert!(changed.text().ends_with(&after.replace('\n', "\r\n")));
        }
    }
}

#[test]
fn a_line_from_the_future_or_a_newer_release_is_listed_and_changes_no_score() {
    let project = Project::new(&[
        line("a", json!({})),
        line("b", json!({"at": "2099-01-01T00:00:00Z"})),
        line("c", json!({"version": 2})),
    ]);
    let found = project.json("evolve-scores", json!({}));
    assert_eq!(found["scores"][0]["net_score"], -1.0);
    assert_eq!(
        [&found["malformed"][0]["detail"], &found["malformed"][1]["detail"]],
        [
            "`at` is 2099-01-01T00:00:00Z, over a day in the future",
            "format version 2 needs a newer release of loadbearing"
        ]
    );
    let listed =
        |now| project.json("evolve-scores", json!({"now": now}))["malformed"].as_array().unwrap().len();
    assert_eq!(["2000-01-01", "2098-12-30", "2098-12-31"].map(listed), [2, 2, 1]);
}
