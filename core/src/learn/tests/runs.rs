use super::*;

#[test]
fn a_finding_needs_a_real_block_and_a_quote_from_a_real_turn() {
    let world = World::new(AGENTS);
    let quoting = |quote| with(negative("b2", "harm"), "quote", quote);
    world.ran(
        "a",
        &[
            quoting("words that nobody said"),
            quoting("Install packages with pnpm"),
            quoting("run a"),
            negative("b99", "harm"),
            negative("b2.1", "harm"),
            with(gap(FIXTURES), "quote", "more invented words"),
            with(negative("b3", "harm"), "quote", "what  run\na said"),
        ],
    );
    let say = |text: &str| json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": text}});
    let injected = say(&format!("# AGENTS.md instructions for /r\n<INSTRUCTIONS>{AGENTS}</INSTRUCTIONS>"));
    world.write("t/a.jsonl", &format!("{injected}\n{}\n{}\n", say(&said("a")), say("thanks")));
    let learned = world.learn();
    assert_eq!((learned.dropped, learned.evidence.blocks[1].harm), (6, 0));
    assert_eq!(learned.evidence.blocks[2].quotes[0].text, "what run a said");
}

#[test]
fn sentences_of_a_long_block_have_ids() {
    let world = World::new(&"This sentence is one of many in a long block. ".repeat(12));
    world.ran("a", &[negative("b1.12", "harm"), negative("b1.13", "harm")]);
    let learned = world.learn();
    assert_eq!((learned.dropped, learned.evidence.blocks[0].harm), (1, 1));
    assert!(world.model.asked.borrow()[0].system.contains("block. [b1.12] This"));
}

#[test]
fn a_key_across_the_cut_reaches_neither_model_nor_disk() {
    let world = World::new(AGENTS);
    let output = format!("{} {}-{}", "o".repeat(190), "sk", "Q7z".repeat(12));
    let finding = with(gap(FIXTURES), "quote", &"o".repeat(190));
    world.ran_with("a", "", json!({"tool": "env", "input": "", "result": output}), &[finding]);
    world.learn();
    let sent = world.model.asked.borrow().iter().map(|request| request.user.clone()).collect::<String>();
    let stored = world.files.snapshot().into_iter().filter(|(path, _)| !path.starts_with("t/"));
    let stored: String = stored.map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect();
    assert!(sent.contains("ooo [redacted") && stored.contains("ooo"));
    assert!(!sent.contains("Q7z") && !stored.contains("Q7z"));
}

#[test]
fn unchanged_inputs_cost_nothing_and_a_changed_file_is_analysed_again() {
    let world = World::new(AGENTS);
    (0..9).for_each(|id| world.ran(&id.to_string(), &[gap(FIXTURES)]));
    let learn = || world.request(|request| request.transcripts.limit = 4).unwrap().files.remove(0);
    let first = learn();
    world.wait(1);
    let second = learn();
    assert_eq!((first.evidence, first.cached, second.cached), (second.evidence, 0, 4));
    assert_eq!((world.model.calls("analyst"), world.model.calls("writer")), (4, 1));
    world.write("AGENTS.md", "Be brief.\n");
    assert_eq!(learn().cached, 0);
}

#[test]
fn a_failed_analysis_is_reported_and_tried_again() {
    let world = World::with_gap(AGENTS);
    world.script.borrow_mut().analyses.insert("b".into(), json!("I cannot help."));
    let outcome = world.request(|_| ()).unwrap();
    assert_eq!((commands::Outcome::exit_code(&outcome), outcome.files[0].failures.len()), (1, 1));
    world.ran("b", &[gap(FIXTURES)]);
    let learned = world.learn();
    assert_eq!((learned.cached, learned.evidence.gaps.len()), (1, 1));
}

#[test]
fn a_dry_run_needs_no_model_writes_nothing_and_shows_what_is_sent() {
    let world = World::with_gap(AGENTS);
    let dry_run = || {
        let before = world.files.snapshot();
        let outcome =
            world.request(|request| (request.dry_run, request.model) = (true, Default::default())).unwrap();
        assert_eq!(world.files.snapshot(), before);
        outcome.prompts.into_iter().map(|prompt| (prompt.system, prompt.user)).collect::<Vec<_>>()
    };
    let mut shown = dry_run();
    world.learn();
    shown.extend(dry_run());
    let sent: Vec<_> =
        world.model.asked.borrow().iter().map(|it| (it.system.clone(), it.user.clone())).collect();
    assert_eq!((shown.len(), shown), (3, sent));
}

#[test]
fn findings_become_outcomes_for_evolve() {
    let world = World::new(AGENTS);
    world.ran(
        "a",
        &[negative("b3", "harm"), negative("b2", "irrelevant"), ("positive", json!({"instruction": "b5"}))],
    );
    world.learn();
    assert_eq!(world.read(".loadbearing/private/outcomes.jsonl").lines().count(), 2);
}

#[test]
fn the_target_is_the_first_file_that_is_more_than_a_pointer() {
    for (agents, claude, expected, warns) in [
        (AGENTS, "@AGENTS.md\n", "AGENTS.md", false),
        ("# Agents\n\nSee [CLAUDE.md](CLAUDE.md).\n", AGENTS, "CLAUDE.md", false),
        (AGENTS, AGENTS, "AGENTS.md", true),
    ] {
        let world = World::with_gap(agents);
        world.write("CLAUDE.md", claude);
        assert_eq!((&*world.learn().path, world.warned("both hold")), (expected, warns));
    }
}

#[test]
fn a_nested_file_has_its_own_budget_and_its_own_runs() {
    let world = World::with_gap(AGENTS);
    world.write("api/AGENTS.md", "Be brief.\n");
    world.write(SKILL, SKILL_TEXT);
    for (id, input) in [("c", "/src/shop/api/main.go"), ("d", "old-api/main.go")] {
        world.ran_with(id, "", json!({"tool": "read", "input": input}), &[]);
    }
    let learn = |project: Option<&str>| {
        let outcome = world.request(|request| {
            request.files = vec!["AGENTS.md".into(), "api/AGENTS.md".into()];
            request.transcripts.environment.project = project.map(str::to_owned);
        });
        outcome.unwrap().files
    };
    assert_eq!(learn(None)[1].evidence.analysed, 4, "a text in memory takes every run it is given");
    let files = learn(Some("/src/shop"));
    assert_eq!((files[0].evidence.analysed, files[1].evidence.analysed, files[1].tokens), (4, 1, 3));
}

#[test]
fn one_skill_or_one_file_can_be_the_whole_target() {
    let world = World::with_gap(AGENTS);
    world.write(SKILL, SKILL_TEXT);
    world.script.borrow_mut().edits = vec![add("Then upload it.")];
    let learned = world.request(|request| request.skill = Some("ship".into())).unwrap().files.remove(0);
    assert_eq!(learned.proposal.unwrap().summary.paths, [SKILL]);

    let change = json!([{"op": "extract", "blocks": ["b5"], "skill": "tags", "text": "Tags."}]);
    world.script.borrow_mut().edits = vec![edit("extract", change, &["q1"])];
    let learned = world.request(|request| request.no_skills = true).unwrap().files.remove(0);
    assert!(learned.refusal.unwrap().contains("only this one file"));
}

#[test]
fn a_user_level_file_learns_from_every_project() {
    let world = World::with_gap(AGENTS);
    world.write("/h/.codex/AGENTS.md", "Be brief.\n");
    let outcome = world.request(|request| {
        (request.user, request.transcripts.strict) = (true, true);
        request.transcripts.environment.home = Some("/h".into());
    });
    let learned = outcome.unwrap().files.remove(0);
    assert_eq!((&*learned.path, learned.evidence.gaps.len()), ("/h/.codex/AGENTS.md", 1));
}

#[test]
fn a_project_without_a_file_is_offered_a_starter() {
    let world = World::empty();
    world.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    world.ran("a", &[gap(FIXTURES), gap("Lint first.")]);
    world.ran("b", &[gap(FIXTURES)]);
    world.apply(&[]);
    let expected = format!(
        "# Instructions for agents\n\n## Commands\n\n- To test, run `npm run test`.\n\n## Rules\n\n- {FIXTURES}\n"
    );
    assert_eq!(world.read("AGENTS.md"), expected);
}

#[test]
fn settings_come_from_the_request_and_then_the_config() {
    let world = World::with_gap(AGENTS);
    world.write(".loadbearing/config.toml", "[learn]\nmin_evidence = 3\n");
    assert!(world.learn().evidence.gaps.is_empty());
    let outcome = world.request(|request| request.settings.min_evidence = Some(2)).unwrap();
    assert_eq!(outcome.files[0].evidence.gaps.len(), 1);
    world.write(".loadbearing/config.toml", "[learn]\nskills_dir = \"../other\"\n");
    assert_eq!(world.request(|_| ()).unwrap_err().code, "bad-config");
}
