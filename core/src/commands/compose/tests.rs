use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::Result;
use crate::cases::{Case, CaseType, SetFile, TransferSet};
use crate::document::sha256;
use crate::host::{Files, Host, MemoryFiles};
use crate::store;
use crate::testing::simulated::Simulated;
use crate::testing::{self, Dying, Scripted, block_on, inputs};

const RULES: &str = "# Rules\n\n- Never push to main.\n- Sign commits.\n- Keep commits small.\n";
const SHORTER: &str = "# Rules\n\n- Never push to main.\n- Keep commits small.\n";
const STATE: &str = ".loadbearing/renditions/AGENTS.md/claude";

struct Project {
    host: Host,
    memory: Rc<MemoryFiles>,
}

/// The exit code and the JSON of a command that gave no error.
type Ran = (u8, Value);

impl Project {
    fn holding(files: BTreeMap<String, Vec<u8>>) -> Self {
        let memory = Rc::new(MemoryFiles::default());
        files.iter().for_each(|(path, bytes)| memory.write(path, bytes).unwrap());
        Self { host: Host { files: memory.clone(), ..testing::host(&[]) }, memory }
    }

    fn imported(bytes: impl Into<Vec<u8>>) -> Self {
        let project = Self::holding([("AGENTS.md".to_owned(), bytes.into())].into());
        project.run("corpus-import", json!({})).unwrap();
        project
    }

    /// With one invariant, and a candidate that loses "Sign commits."
    fn staged() -> Self {
        let project = Self::imported(RULES);
        project.run("corpus-tier", json!({ "matching": ["never  PUSH"], "tier": "invariant" })).unwrap();
        project.run("compose", json!({ "text": SHORTER, "setpoint": "heavy" })).unwrap();
        project
    }

    /// With that loss marked as C1.
    fn marked() -> Self {
        let project = Self::staged();
        let marking = json!({ "mapped_by": "author", "drop_rest": "The server signs.", "save": true });
        project.run("compose-mark", json!({ "marking": marking })).unwrap();
        project
    }

    fn run(&self, name: &str, mut request: Value) -> Result<Ran> {
        let defaults = match name.split('-').next() {
            Some("corpus") => &[("surface", "AGENTS.md")][..],
            Some("compose" | "commit") => &[("surface", "AGENTS.md"), ("consumer", "claude")],
            _ => &[],
        };
        for &(key, value) in defaults {
            request.as_object_mut().unwrap().entry(key).or_insert(value.into());
        }
        let response = block_on(crate::commands::run(&self.host, name, &request.to_string()))?;
        Ok((response.exit_code, serde_json::from_str(&response.json).unwrap()))
    }

    fn commit(&self, changes: Value) -> Result<Ran> {
        let mut request = json!({ "attestor": "operator", "attestation_text": "Drop C1", "accept": ["C1"] });
        request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.run("commit", request)
    }

    /// The code of the error, or the kinds of the violations, of a call that must write nothing.
    fn refusal(&self, call: impl Fn(&Self) -> Result<Ran>) -> (u8, Vec<String>) {
        let before = self.memory.snapshot();
        let refusal = call(self)
            .map_or_else(|error| (error.exit_code(), vec![error.code]), |ran| (ran.0, kinds(&ran.1)));
        assert_eq!(self.memory.snapshot(), before);
        refusal
    }

    fn read(&self, path: &str) -> Option<String> {
        self.memory.read(path).unwrap().map(|bytes| String::from_utf8(bytes).unwrap())
    }

    fn write(&self, path: &str, text: impl ToString) {
        self.memory.write(path, text.to_string().as_bytes()).unwrap();
    }

    fn last_event(&self) -> Value {
        serde_json::from_str(self.read(".loadbearing/ledger.jsonl").unwrap().lines().last().unwrap()).unwrap()
    }

    /// As if `compose test` had run, on the project's cases or on `others`.
    fn store_test(&self, behavior: &str, new: &str, others: Option<&str>) {
        let own = SetFile::of("AGENTS.md", None).read(&*self.memory).unwrap().map(|set| set.hash());
        let test = json!({ "version": 1, "old_sha256": sha256(RULES), "new_sha256": sha256(new), "model": "m",
            "cases_sha256": others.or(own.as_deref()), "own_cases_sha256": own,
            "rigor": "standard", "behavior": behavior, "cases": [] });
        store::append_line(&*self.memory, &format!("{STATE}.tests.jsonl"), &test).unwrap();
    }

    fn behavior(&self) -> Value {
        self.commit(json!({ "dry_run": true })).unwrap().1["behavior"].clone()
    }

    fn confirm_cases(&self) {
        let mut set = TransferSet::new(Vec::new());
        set.extend(
            (0..5)
                .map(|n| Case {
                    kind: CaseType::ALL[n % 4],
                    input: format!("Task {n} needs #lint"),
                    ..Case::default()
                })
                .collect(),
        );
        set.confirm(self.host.timestamp()).unwrap();
        SetFile::of("AGENTS.md", None).write(&*self.memory, &set).unwrap();
    }
}

fn kinds(outcome: &Value) -> Vec<String> {
    let violations = outcome["retention"]["violations"].as_array().unwrap();
    violations.iter().map(|violation| violation["kind"].as_str().unwrap().to_owned()).collect()
}

fn exit(code: u8, names: &[&str]) -> (u8, Vec<String>) {
    (code, names.iter().map(|name| name.to_string()).collect())
}

#[test]
fn a_valid_candidate_is_staged_and_logged_with_no_model_call() {
    let mut project = Project::imported(RULES);
    let model = Scripted::new(|_| Ok(String::new()));
    project.host.callback = model.clone();
    let request = json!({ "text": SHORTER, "setpoint": "heavy", "model": { "callback": true } });
    let (code, outcome) = project.run("compose", request).unwrap();
    assert_eq!((code, model.asked.borrow().len()), (0, 0));
    assert_eq!(project.read(&format!("{STATE}.candidate.md")).unwrap(), SHORTER);
    assert_eq!(project.read("AGENTS.md").unwrap(), RULES);
    let event = project.last_event();
    assert_eq!(
        (&event["event"], &event["consumer"]),
        (&json!("composition_candidate_emitted"), &json!("claude"))
    );
    for (key, bytes) in
        [("total_bytes", SHORTER.len()), ("compressible_bytes_before", RULES.len()), ("budget", RULES.len())]
    {
        assert_eq!((&event[key], &outcome[key]), (&json!(bytes), &json!(bytes)), "{key}");
    }
}

#[test]
fn a_bad_candidate_or_target_exits_1_and_stages_nothing() {
    let project = Project::staged();
    for (request, code) in [
        (json!({ "text": RULES.replace("Never push", "Do not push") }), "invariant-violated"),
        (json!({ "text": "# Rules\n\n<!--\n- Never push to main.\n-->\n" }), "invariant-violated"),
        (json!({ "text": " \n" }), "empty-candidate"),
        (json!({ "setpoint": "lite" }), "over-budget"),
        (json!({ "consumer": "codex" }), "undeclared-setpoint"),
        (json!({ "consumer": "../x" }), "bad-consumer"),
        (json!({ "surface": "OTHER.md" }), "no-corpus"),
        (json!({ "surface": "../AGENTS.md" }), "path-outside-project"),
        (json!({ "output": ".git/hooks/pre-push" }), "path-outside-project"),
    ] {
        assert_eq!(project.refusal(|project| project.run("compose", request.clone())), exit(1, &[code]));
    }
}

#[test]
fn lite_allows_the_floor_and_four_tenths_of_the_rest() {
    let invariant = "i".repeat(99);
    let project = Project::imported(format!("{invariant}\n\n{}\n", "c".repeat(998)));
    project.run("corpus-tier", json!({ "matching": ["iii"], "tier": "invariant" })).unwrap();
    let compose = |bytes: usize| json!({ "text": format!("{invariant}\n\n{}\n", "c".repeat(bytes - 102)), "setpoint": "lite" });
    assert_eq!(project.refusal(|project| project.run("compose", compose(501))), exit(1, &["over-budget"]));
    let (_, outcome) = project.run("compose", compose(500)).unwrap();
    let sizes = ["invariant_bytes", "compressible_bytes_before", "compressible_bytes_after", "budget"];
    assert_eq!(sizes.map(|key| outcome[key].as_u64().unwrap()), [100, 1000, 400, 500]);
}

#[test]
fn settings_given_to_compose_are_saved_beside_the_users_own_lines() {
    let project = Project::imported(RULES);
    project.write(".loadbearing/config.toml", "# Ours\nmodel = \"m\"\n");
    project.run("compose", json!({ "setpoint": "heavy" })).unwrap();
    project.run("compose", json!({ "setpoint": "medium", "output": "CLAUDE.md", "trim": true })).unwrap();
    let expected = "# Ours\nmodel = \"m\"\n\n[compose.\"AGENTS.md\".claude]\noutput = \"CLAUDE.md\"\nsetpoint = \"medium\"\n";
    assert_eq!(project.read(".loadbearing/config.toml").unwrap(), expected);
    project.write(".loadbearing/config.toml", "[compose]\n'AGENTS.md'.claude.setpoint = 'lite'\n");
    let heavy = |project: &Project| project.run("compose", json!({ "setpoint": "heavy" }));
    assert_eq!(project.refusal(heavy), exit(1, &["config-not-updated"]));
}

#[test]
fn trimming_fits_the_budget_and_adds_nothing() {
    for (name, bytes) in inputs() {
        let project = Project::imported(bytes);
        for setpoint in ["medium", "heavy"] {
            match project.run("compose", json!({ "setpoint": setpoint, "trim": true })) {
                Err(error) => {
                    assert_eq!((setpoint, error.code.as_str()), ("medium", "empty-candidate"), "{name}")
                }
                Ok(_) => {
                    let (_, outcome) = project.run("commit", json!({ "dry_run": true })).unwrap();
                    assert_eq!(outcome["retention"]["added"], json!([]), "{name}");
                }
            }
        }
    }
    let project = Project::imported("Some history of this project.\n\nSteps:\n\n- Fetch.\n- Never force.\n");
    project.run("compose", json!({ "setpoint": "medium", "trim": true })).unwrap();
    assert_eq!(
        project.read(&format!("{STATE}.candidate.md")).unwrap(),
        "Steps:\n\n- Fetch.\n- Never force.\n"
    );
}

#[test]
fn an_invariant_added_after_compose_stops_the_commit() {
    let project = Project::marked();
    project
        .run("corpus-add", json!({ "section": "Rules", "text": "- Never print a key.", "tier": "invariant" }))
        .unwrap();
    assert_eq!(project.refusal(|project| project.commit(json!({}))), exit(3, &["invariant-violated"]));
}

#[test]
fn a_first_commit_that_loses_a_block_needs_a_map() {
    let refusal = Project::staged().refusal(|project| project.commit(json!({ "accept": [] })));
    assert_eq!(refusal, exit(3, &["missing-retention-map"]));
}

#[test]
fn a_sound_map_and_a_ruling_give_a_rendition_a_map_and_a_proposal() {
    let project = Project::marked();
    let unaccepted = json!({ "attestation_text": "Do not drop C1", "accept": [] });
    assert_eq!(
        project.refusal(|project| project.commit(unaccepted.clone())),
        exit(3, &["dropped-id-not-attested"])
    );
    assert_eq!(
        project.refusal(|project| project.commit(json!({ "attestor": " " }))),
        exit(1, &["attestation-missing"])
    );

    let (code, outcome) = project.commit(json!({})).unwrap();
    assert_eq!((code, project.read(&format!("{STATE}.md")).unwrap().as_str()), (0, SHORTER));
    assert!(project.read(&format!("{STATE}.retention.json")).unwrap().contains("The server signs."));
    let provenance: Value =
        serde_json::from_str(&project.read(&format!("{STATE}.corpus.json")).unwrap()).unwrap();
    assert_eq!(
        provenance["corpus_fingerprint"],
        sha256(project.read(".loadbearing/corpus/AGENTS.md.jsonl").unwrap())
    );
    assert_eq!([&provenance["attestation_text"], &provenance["behavior"]], ["Drop C1", "unmeasured"]);
    assert_eq!(project.last_event()["ruled"][0]["quote"], "Sign commits.");
    assert_eq!(project.read("AGENTS.md").unwrap(), RULES);
    project.run("apply", json!({ "id": outcome["proposal"] })).unwrap();
    assert_eq!(project.read("AGENTS.md").unwrap(), SHORTER);
}

#[test]
fn three_faults_are_reported_together() {
    let project = Project::marked();
    let mut map: Value =
        serde_json::from_str(&project.read(&format!("{STATE}.candidate.retention.json")).unwrap()).unwrap();
    (map["mapped_by"], map["consumer"]) = (json!(""), json!("codex"));
    map["blocks"][0]["conditions"][0]["reason"] = json!(" ");
    project.write("map.json", map);
    let refusal = project.refusal(|project| project.commit(json!({ "retention_map": "map.json" })));
    assert_eq!(refusal, exit(3, &["map-target-mismatch", "empty-mapped-by", "dropped-without-reason"]));
}

#[test]
fn a_waiver_covers_a_missing_or_diverged_test_and_never_a_regression() {
    let project = Project::marked();
    project.confirm_cases();
    let dry = |waiver: Value| {
        project.refusal(|project| project.commit(json!({ "dry_run": true, "waive_behavior": waiver })))
    };
    assert_eq!(
        [dry(json!(null)), dry(json!("No model here."))],
        [exit(3, &["behavior-untested"]), exit(0, &[])]
    );
    let store = |behavior: &str, new: &str| project.store_test(behavior, new, None);
    store("diverged", SHORTER);
    assert_eq!([dry(json!(null)), dry(json!("Harmless."))], [exit(3, &["behavior-diverged"]), exit(0, &[])]);
    store("regressed", SHORTER);
    store("equivalent", "another candidate");
    let waived = project.refusal(|project| project.commit(json!({ "waive_behavior": "I insist." })));
    assert_eq!(waived, exit(3, &["behavior-regressed"]));
}

#[test]
fn a_failed_test_stands_until_changed_cases_are_confirmed() {
    for (failure, others) in [("regressed", None), ("regressed", Some("hard")), ("diverged", None)] {
        let (project, file) = (Project::marked(), SetFile::of("AGENTS.md", None));
        project.confirm_cases();
        project.store_test(failure, SHORTER, others);
        project.store_test("equivalent", SHORTER, Some("easy"));
        project.store_test("equivalent", SHORTER, None);
        assert_eq!(project.behavior(), failure);

        let mut set = file.require(&*project.memory).unwrap();
        project.memory.remove(&file.path).unwrap();
        assert_eq!(project.behavior(), failure);
        set.cases[0].input = "A better task".into();
        file.write(&*project.memory, &set).unwrap();
        assert_eq!(project.behavior(), failure);
        set.confirm(project.host.timestamp()).unwrap();
        file.write(&*project.memory, &set).unwrap();
        assert_eq!(project.behavior(), "untested");
        project.store_test("equivalent", SHORTER, None);
        assert_eq!(project.behavior(), "equivalent");
    }
}

#[test]
fn a_pass_on_other_cases_counts_only_where_the_project_has_none() {
    let project = Project::marked();
    project.store_test("equivalent", SHORTER, Some("easy"));
    assert_eq!(project.behavior(), "equivalent");
    project.confirm_cases();
    assert_eq!(project.behavior(), "untested");
}

#[test]
fn a_nul_in_the_corpus_is_refused_with_its_line() {
    let (project, path) = (Project::imported(RULES), crate::corpus::path("AGENTS.md"));
    project.write(&path, project.read(&path).unwrap().replace("Sign commits.", "Sign.\\u0000"));
    assert!(project.run("corpus-list", json!({})).unwrap_err().message.contains("line 3: it holds a NUL"));
}

#[test]
fn a_listing_shows_terminal_escapes_and_does_not_obey_them() {
    let project = Project::imported("Be \x1b[8mbrief.\n");
    let listed = block_on(crate::commands::run(&project.host, "corpus-list", r#"{"surface": "AGENTS.md"}"#));
    assert!(listed.unwrap().text.contains("Be <U+001B>[8mbrief."));
}

#[test]
fn a_dry_run_needs_no_attestation_and_writes_nothing() {
    let project = Project::marked();
    let dry = |project: &Project| project.run("commit", json!({ "dry_run": true }));
    assert_eq!(project.refusal(dry), exit(3, &["dropped-id-not-attested"]));
    assert_eq!(dry(&project).unwrap().1["retention"]["awaiting"], json!(["C1"]));
    project.run("compose", json!({})).unwrap();
    assert_eq!(project.refusal(dry), exit(0, &[]));
}

#[test]
fn an_attestation_carries_over_but_rules_on_nothing() {
    let project = Project::marked();
    project.commit(json!({})).unwrap();
    let (code, outcome) = project.run("commit", json!({})).unwrap();
    assert_eq!((code, &outcome["provenance"]["attestor"]), (0, &json!("operator")));
    assert_eq!(project.read(&format!("{STATE}.retention.json")), None);

    project.run("compose", json!({ "text": "# Rules\n\n- Never push to main.\n" })).unwrap();
    project
        .run(
            "compose-mark",
            json!({ "marking": { "mapped_by": "author", "drop_rest": "Taste.", "save": true } }),
        )
        .unwrap();
    let carried = |project: &Project| project.run("commit", json!({ "accept": ["C1"] }));
    assert_eq!(project.refusal(carried), exit(3, &["dropped-id-not-attested"]));
    project.run("corpus-add", json!({ "section": "Rules", "text": "- Rebase." })).unwrap();
    assert_eq!(project.refusal(carried), exit(1, &["attestation-missing"]));
    assert_eq!(project.run("compose-status", json!({})).unwrap().1["consumers"][0]["corpus_changed"], true);
}

#[test]
fn a_hand_edit_of_the_output_must_be_accounted_for() {
    let project = Project::marked();
    project.commit(json!({})).unwrap();
    project.write("AGENTS.md", format!("{SHORTER}- Added by hand.\n"));
    let (code, outcome) = project.run("commit", json!({})).unwrap();
    assert_eq!((code, &outcome["retention"]["delta"][0]["text"]), (3, &json!("- Added by hand.")));
}

#[test]
fn a_consumer_can_have_a_file_of_its_own() {
    let project = Project::imported(RULES);
    project.run("compose", json!({ "setpoint": "heavy", "output": "CLAUDE.md" })).unwrap();
    let (_, outcome) = project.commit(json!({ "accept": [] })).unwrap();
    project.run("apply", json!({ "id": outcome["proposal"] })).unwrap();
    assert_eq!(project.read("CLAUDE.md").unwrap(), RULES);
}

#[test]
fn a_kill_at_any_write_of_a_commit_leaves_all_of_it_or_none() {
    let (start, whole) = (Project::marked().memory.snapshot(), Project::marked());
    whole.commit(json!({})).unwrap();
    let survived = |writes| {
        let mut project = Project::holding(start.clone());
        project.host.files = Rc::new(Dying::after(writes, project.memory.clone()));
        let done = project.commit(json!({})).is_ok();
        store::recover(&*project.memory).unwrap();
        assert_eq!(
            project.memory.snapshot(),
            if done { whole.memory.snapshot() } else { start.clone() },
            "{writes}"
        );
        done
    };
    assert!((0..40).position(survived).unwrap() > 6);
}

#[test]
fn retain_needs_no_project_and_names_the_lost_block() {
    let project =
        Project::holding([("a.md".to_owned(), RULES.into()), ("b.md".to_owned(), SHORTER.into())].into());
    let retain = |project: &Project| project.run("retain", json!({ "old": "a.md", "new": "b.md" }));
    assert_eq!(project.refusal(retain), exit(3, &["missing-retention-map"]));
    assert_eq!(retain(&project).unwrap().1["retention"]["violations"][0]["block"], "- Sign commits.");
    let onto_a_file =
        json!({ "old": "a.md", "new": "b.md", "retention_map": "a.md", "marking": { "save": true } });
    assert_eq!(
        project.refusal(|project| project.run("retain-mark", onto_a_file.clone())),
        exit(1, &["bad-json"])
    );
}

#[test]
fn a_draft_that_breaks_an_invariant_is_sent_back() {
    let mut project = Project::staged();
    let writer = Scripted::new(|call| {
        let text = if call.user.contains("invariant-violated") {
            "# Rules\n\n- Never push to main."
        } else {
            "# Rules"
        };
        Ok(json!({ "text": text }).to_string())
    });
    project.host.callback = writer.clone();
    project
        .run("compose", json!({ "draft": true, "setpoint": "lite", "model": { "callback": true } }))
        .unwrap();
    assert_eq!(writer.calls("writer"), 2);
    assert_eq!(project.read(&format!("{STATE}.candidate.md")).unwrap(), "# Rules\n\n- Never push to main.\n");
}

#[test]
fn an_extracted_map_faces_the_same_gate() {
    for (new, agrees, expected) in [
        ("- Sign them.", true, exit(0, &[])),
        ("- Sign them.", false, exit(3, &["unverified-pair"])),
        ("- Sign them, unless late.", true, exit(3, &["dropped-id-not-attested"])),
    ] {
        let mut project = Project::imported("- Sign commits.\n");
        project.run("compose", json!({ "text": new, "setpoint": "heavy", "max_bytes": 99 })).unwrap();
        project.host.callback = Scripted::new(move |call| {
            let reply = match (call.role.as_str(), call.schema.contains("claims")) {
                ("writer", _) => {
                    json!({ "conditions": [{ "disposition": "kept", "span": "Sign them", "reason": "" }] })
                }
                (_, true) => json!({ "claims": [agrees] }),
                _ => json!({ "conditions": ["Sign commits."], "non_binding": [] }),
            };
            Ok(reply.to_string())
        });
        let (_, map) =
            project.run("compose-map", json!({ "extract": true, "model": { "callback": true } })).unwrap();
        assert!(map["extracted_by"].as_str().unwrap().contains("fresh context"));
        assert_eq!(project.refusal(|project| project.run("commit", json!({ "dry_run": true }))), expected);
    }
}

#[test]
fn a_kept_region_survives_trimming_and_no_candidate_may_lose_it() {
    let region = "<!-- loadbearing:keep -->\nSome story.\n<!-- /loadbearing:keep -->\n";
    let project = Project::imported(format!("{}\n\n{region}", "Never do this. ".repeat(9)));
    project.run("compose", json!({ "setpoint": "lite", "trim": true })).unwrap();
    assert_eq!(project.read(&format!("{STATE}.candidate.md")).unwrap(), region);
    assert_eq!(
        project.refusal(|project| project.run("compose", json!({ "text": "Never." }))),
        exit(1, &["guard-breached"])
    );
}

#[test]
fn the_commit_reads_what_the_test_stored() {
    let (rule, story) = ("Run the linter for `#lint`.\n", "It has a long history.\n");
    for (old, candidate, tested, committed) in [
        (rule, rule, (0, "equivalent"), exit(0, &[])),
        (rule, story, (3, "regressed"), exit(3, &["behavior-regressed"])),
        ("Nothing to do.\n", story, (3, "inconclusive"), exit(3, &["behavior-untested"])),
    ] {
        let mut project = Project::imported(format!("{old}\n{story}"));
        Simulated::default().install(&mut project.host);
        project.confirm_cases();
        project.run("compose", json!({ "text": candidate, "setpoint": "heavy" })).unwrap();
        project
            .run(
                "compose-mark",
                json!({ "marking": { "mapped_by": "author", "drop_rest": "Long.", "save": true } }),
            )
            .unwrap();
        let result = match project.run("compose-test", json!({ "model": { "callback": true } })) {
            Ok((code, outcome)) => (code, outcome["behavior"].clone()),
            Err(error) => (error.exit_code(), json!(error.code)),
        };
        assert_eq!(result, (tested.0, json!(tested.1)));
        assert_eq!(project.refusal(|project| project.commit(json!({ "dry_run": true }))), committed);
    }
}
