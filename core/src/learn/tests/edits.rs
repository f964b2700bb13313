use proptest::prelude::*;

use super::*;

fn remove(block: &str) -> Value {
    edit("remove", json!([{"op": "delete", "blocks": [block]}]), &["q1", "q2"])
}

fn rewrite(blocks: &[&str], text: &str) -> Value {
    edit("rewrite", json!([{"op": "replace", "blocks": blocks, "text": text}]), &["q1", "q2"])
}

fn extract(description: &str) -> Value {
    let change =
        json!({"op": "extract", "blocks": ["b4", "b5", "b6"], "skill": "releases", "text": description});
    edit("extract", json!([change]), &["q1"])
}

fn padded(tokens: usize) -> String {
    format!("{AGENTS}\n{}\n", "x".repeat(tokens * 4 - AGENTS.len() - 2))
}

#[test]
fn an_ignored_rule_is_never_removed_but_can_be_reinforced() {
    let world = World::new(AGENTS);
    let classes = [["non-compliance"; 5].as_slice(), &["", "harmful?", "harm"]].concat();
    classes.iter().enumerate().for_each(|(id, class)| world.ran(&id.to_string(), &[negative("b3", class)]));
    let row = world.learn().evidence.blocks.remove(2);
    assert_eq!((row.negative, row.ignored, row.harm), (8, 5, 1));
    let mut mislabelled = remove("b3");
    mislabelled["kind"] = "rewrite".into();
    for attempt in [
        remove("b3"),
        mislabelled,
        rewrite(&["b3"], "- Keep builds quick."),
        rewrite(&["b2", "b3"], "- Install packages with pnpm, always."),
    ] {
        assert!(world.refusal(&[attempt]).contains("G4: it loses b3"));
    }
    let stronger = rewrite(&["b3"], "- Clear the cache folder before each build, even a small one.");
    assert_eq!(world.passing(&[stronger]).1[0].kind, "rewrite");
}

#[test]
fn removal_takes_harm_in_two_transcripts() {
    let world = World::new(AGENTS);
    world.ran("a", &[negative("b3", "harm"), negative("b3", "harm")]);
    world.ran("b", &[negative("b3", "irrelevant")]);
    assert!(world.refusal(&[remove("b3")]).contains("there is harm in 1"));
    world.ran("b", &[negative("b3", "harm")]);
    assert!(world.refusal(&[remove("b2")]).contains("G4"), "harm to one block licenses no other");
    world.apply(&[remove("b3")]);
    assert_eq!(world.read("AGENTS.md"), AGENTS.replace("- Clear the cache folder before each build.\n", ""));
}

#[test]
fn an_edit_needs_issued_quotes_from_enough_runs_on_one_subject() {
    let world = World::with_gap(AGENTS);
    world.ran("c", &[negative("b3", "harm")]);
    let citing = |quotes: &[&str]| [edit("add", json!([{"op": "insert", "text": "Do it."}]), quotes)];
    assert!(world.refusal(&citing(&[])).contains("G2"));
    for quotes in [["q1", "q1"], ["q1", "q3"], ["q1", "q9"]] {
        assert!(world.refusal(&citing(&quotes)).contains("G3"), "{quotes:?}");
    }
}

#[test]
fn a_breach_goes_back_to_the_writer_twice_and_then_exits_3() {
    let world = World::with_gap(AGENTS);
    world.script.borrow_mut().edits = vec![remove("b3")];
    assert_eq!(commands::Outcome::exit_code(&world.request(|_| ()).unwrap()), 3);
    assert_eq!(world.model.calls("writer"), 3);
    assert!(world.model.asked.borrow().last().unwrap().user.contains("breaks G4"));
}

#[test]
fn an_extraction_carries_every_line() {
    let world = World::with_gap(AGENTS);
    world.write(SKILL, SKILL_TEXT);
    let by_hand = json!([{"op": "delete", "blocks": ["b5", "b6"]}, {"op": "insert", "after": "s1b2", "text": "- Tag the commit."}]);
    let refusal = world.refusal(&[edit("extract", by_hand, &["q1"])]);
    assert!(refusal.contains("G5") && refusal.contains("- Publish the tag."), "{refusal}");
    assert!(world.refusal(&[extract("")]).contains("description"));

    assert_eq!(world.apply(&[extract("Use when: releasing.")])[0].kind, "extract");
    let moved = "## Releases\n\n- Tag the commit.\n- Publish the tag.\n";
    assert_eq!(world.read("AGENTS.md"), AGENTS.replace(&format!("{moved}\n"), ""));
    let skill = format!("---\nname: releases\ndescription: \"Use when: releasing.\"\n---\n\n{moved}");
    assert_eq!(world.read(".agents/skills/releases/SKILL.md"), skill);
}

#[test]
fn a_move_keeps_every_word() {
    let world = World::with_gap(AGENTS);
    let by_hand = json!([{"op": "delete", "blocks": ["b6"]}, {"op": "insert", "after": "b2", "text": "- Publish a tag."}]);
    assert!(world.refusal(&[edit("move", by_hand, &["q1", "q2"])]).contains("G6"));
    let items =
        world.apply(&[edit("add", json!([{"op": "move", "blocks": ["b6"], "after": "b1"}]), &["q1"])]);
    assert_eq!(items[0].kind, "move");
    assert!(world.read("AGENTS.md").starts_with("# Shop\n\n- Publish the tag.\n- Install"));
}

#[test]
fn five_edits_at_most_and_more_when_over_budget() {
    let world = World::with_gap(AGENTS);
    let edits: Vec<_> = (0..6).map(|number| add(&format!("- Rule {number}."))).collect();
    assert!(world.refusal(&edits).contains("G1"));
    assert_eq!(world.passing(&edits[..5]).1.len(), 5);
    world.write("AGENTS.md", &padded(5400));
    world.propose(&[]);
    assert!(world.model.asked.borrow().last().unwrap().user.contains("Limit: 10 edits"));
    let settings = crate::learn::LearnSettings { max_edits: Some(2), ..Default::default() };
    assert_eq!((settings.max_edits(5400), crate::learn::LearnSettings::default().max_edits(9000)), (2, 20));
}

#[test]
fn skill_descriptions_count_against_the_budget() {
    let world = World::with_gap(&padded(4990));
    let change = json!([{"op": "extract", "blocks": ["b5"], "skill": "tags", "text": "d".repeat(80)}]);
    assert!(world.refusal(&[edit("extract", change, &["q1"])]).contains("G7"));

    world.write("AGENTS.md", &padded(5400));
    assert!(world.refusal(&[add("- More.")]).contains("G7"));
    let (id, _) = world.passing(&[add("- More."), extract("Releases.")]);
    let alone = world.command("apply", json!({"id": id, "accept": ["e1"]}));
    assert_eq!(alone.unwrap_err().code, "over-budget");
}

#[test]
fn only_the_file_and_its_skills_change() {
    let world = World::with_gap(&AGENTS.replace("Ask the", "<!-- loadbearing:keep -->\n\nAsk the"));
    world.write(SKILL, SKILL_TEXT);
    let mut escaping = extract("Releases.");
    escaping["changes"][0]["skill"] = "../../src".into();
    assert!(world.refusal(&[escaping]).contains("G8"));
    assert!(world.refusal(&[remove("s1b2")]).contains("from a skill"));
    assert!(world.refusal(&[rewrite(&["s1b1"], "name ship")]).contains("frontmatter"));
    assert!(
        world.refusal(&[rewrite(&["b8"], "Ask the owner about all dates.")]).contains("protected-region")
    );
    let twice = rewrite(&["b5"], "- Tag the commit now.");
    assert!(world.refusal(&[twice.clone(), twice]).contains("G2"));
}

#[test]
fn a_skill_that_went_unused_gets_a_better_description() {
    let world = World::new(AGENTS);
    world.write(SKILL, SKILL_TEXT);
    let unused = with(gap("Sign each archive with the team key."), "coveredBySkill", "ship");
    ["a", "b"].iter().for_each(|id| world.ran(id, std::slice::from_ref(&unused)));
    assert_eq!(world.learn().evidence.gaps[0].skill.as_deref(), Some("ship"));
    world.apply(&[edit(
        "rewrite",
        json!([{"op": "describe", "skill": "ship", "text": "Use for archives."}]),
        &["q1", "q2"],
    )]);
    assert_eq!(world.read(SKILL), SKILL_TEXT.replace(">\n  Shipping\n  notes.", "\"Use for archives.\""));
}

#[test]
fn crlf_reads_like_lf_and_stays_crlf() {
    let [lf, crlf] = [AGENTS.to_owned(), AGENTS.replace('\n', "\r\n")].map(|text| {
        let world = World::with_gap(&text);
        world.apply(&[add("- One.\n- Two."), extract("Releases.")]);
        let prompt = world.model.asked.borrow()[0].system.clone();
        (prompt, world.read("AGENTS.md"))
    });
    assert_eq!((lf.0, lf.1.replace('\n', "\r\n")), crlf);
}

#[test]
fn a_rejected_edit_returns_only_with_more_evidence() {
    let world = World::with_gap(AGENTS);
    let (id, _) = world.passing(&[add("- Regenerate fixtures."), extract("Releases.")]);
    world.command("review", json!({"id": id, "reject": ["all"], "reason": "The hook does it."})).unwrap();
    let reworded = [add("- Keep test data in step with the models."), extract("For cutting a release.")];
    let learned = world.propose(&reworded);
    assert_eq!((learned.proposal.is_none(), learned.suppressed.len()), (true, 2));
    assert!(world.model.asked.borrow().last().unwrap().user.contains("The hook does it."));
    world.ran("c", &[gap(FIXTURES)]);
    assert_eq!(world.passing(&reworded).1.iter().map(|item| &*item.kind).collect::<Vec<_>>(), ["add"]);
}

#[test]
fn nothing_is_written_without_approval_or_after_the_file_changes() {
    let world = World::with_gap(AGENTS);
    let (id, _) = world.passing(&[extract("Releases.")]);
    assert!(world.command("apply", json!({"id": id})).is_err());
    assert_eq!(world.read("AGENTS.md"), AGENTS);
    let changed = format!("{AGENTS}\nNew.\n");
    world.write("AGENTS.md", &changed);
    assert!(world.command("apply", json!({"id": id, "accept": ["all"]})).is_err());
    assert_eq!(world.read("AGENTS.md"), changed);
    assert!(world.files.snapshot().keys().all(|path| !path.starts_with(".agents")));
}

#[test]
fn an_insertion_respects_lists_and_tables() {
    let file = "- a\n  - b\n\n| h |\n|---|\n| 1 |\n| 2 |\n\n# T\nText.\n";
    for (after, text, expected) in [
        ("b1", "- new", "- a\n  - b\n- new\n\n|"),
        ("b2", "- new", "  - b\n  - new\n"),
        ("b4", "| new |", "| 1 |\n| new |\n| 2 |"),
        ("b4", "New.", "| 2 |\n\nNew.\n\n# T"),
        ("b6", "New.", "# T\n\nNew.\n\nText."),
        ("", "New.", "Text.\n\nNew.\n"),
    ] {
        let world = World::with_gap(file);
        world.apply(&[edit("add", json!([{"op": "insert", "after": after, "text": text}]), &["q1", "q2"])]);
        assert!(world.read("AGENTS.md").contains(expected), "{}", world.read("AGENTS.md"));
    }
}

fn any_change() -> impl Strategy<Value = Value> {
    let op = prop::sample::select(vec!["insert", "replace", "delete", "move", "extract", "describe"]);
    let blocks = prop::collection::vec("(s1)?b[0-8]", 0..3);
    (op, blocks, "(b[1-7])?", "ship|new", "(- |# |é| Tag| the|\n){0,4}").prop_map(|(op, blocks, after, skill, text)| {
        json!({"op": op, "blocks": blocks, "after": after, "skill": skill, "text": text})
    })
}

proptest! {
    #![proptest_config(testing::seeded(150))]
    #[test]
    fn without_harm_no_reply_loses_an_instruction(changes in prop::collection::vec(any_change(), 1..3)) {
        let world = World::with_gap(AGENTS);
        world.write(SKILL, SKILL_TEXT);
        if let Some(view) = world.propose(&[edit("rewrite", json!(changes), &["q1", "q2"])]).proposal {
            world.command("apply", json!({"id": view.summary.id, "accept": ["all"]})).unwrap();
        }
        let files = world.files.snapshot().into_iter().filter(|(path, _)| !path.starts_with(".loadbearing"));
        let all: String = files.map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect();
        for words in ["pnpm", "cache folder", "Tag the commit", "Publish", "owner", "team key"] {
            prop_assert!(all.contains(words), "{words}");
        }
    }
}
