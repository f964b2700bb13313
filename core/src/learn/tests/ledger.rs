use super::*;
use crate::learn::similarity::similarity;
use crate::learn::{Target, analysis::Gap};
use crate::transcripts::Run;

const PARAPHRASE: &str = "Regenerate the fixtures whenever you edit models.";

fn id_of(world: &World, instruction: &str) -> String {
    let ledger = world.ledger();
    ledger
        .entries
        .values()
        .find(|entry| entry.phrasings.iter().any(|text| text == instruction))
        .unwrap()
        .id
        .clone()
}

#[test]
fn one_transcript_analysed_three_times_counts_once() {
    let world = World::new(AGENTS);
    world.ran("a", &[gap(FIXTURES)]);
    for _ in 0..3 {
        let learned = world.propose(&[add("- Regenerate fixtures.")]);
        assert!(learned.proposal.is_none() && learned.evidence.gaps.is_empty());
        assert_eq!((learned.evidence.uncorroborated, world.sightings()), (1, vec![1]));
    }
    assert_eq!((world.model.calls("analyst"), world.model.calls("writer")), (3, 0));
}

#[test]
fn a_second_transcript_a_week_later_allows_an_addition() {
    let world = World::new(AGENTS);
    world.ran("a", &[gap(FIXTURES)]);
    world.learn();
    world.wait(7);
    world.ran("b", &[gap(FIXTURES)]);
    assert_eq!(world.apply(&[add("- Regenerate fixtures.")])[0].kind, "add");
    assert_eq!(world.read("AGENTS.md"), AGENTS.replace("pnpm.\n", "pnpm.\n- Regenerate fixtures.\n"));
    assert!(world.learn().evidence.gaps.is_empty(), "an applied edit closes its gap, however it is worded");
}

#[test]
fn a_parent_its_fork_and_its_subagent_count_once() {
    let world = World::new(AGENTS);
    for (id, parent) in [("parent", ""), ("fork", "parent"), ("subagent", "fork")] {
        world.ran_with(
            id,
            parent,
            json!({"role": "user", "text": id}),
            &[gap(FIXTURES), negative("b3", "harm")],
        );
    }
    let evidence = world.learn().evidence;
    assert_eq!((evidence.analysed, evidence.gaps.len(), evidence.blocks[2].harm), (1, 0, 1));
    assert_eq!(world.command("learn-status", json!({})).unwrap()["gaps"][0]["transcripts"], 1);
}

#[test]
fn orchestration_is_counted_and_never_clustered() {
    let world = World::new(AGENTS);
    ["a", "b", "c"].iter().for_each(|id| world.ran(id, &[with(gap(FIXTURES), "domain", "orchestration")]));
    world.ran("d", &[gap(FIXTURES)]);
    let evidence = world.learn().evidence;
    assert_eq!((evidence.orchestration, evidence.gaps.len(), evidence.uncorroborated), (3, 0, 1));
}

#[test]
fn a_citation_beats_similarity_and_an_unknown_id_does_not() {
    let wording = "Run the full browser suite before you merge any change to checkout";
    let close = format!("{wording} pages");
    assert!(similarity(wording, &close) >= 0.9);
    for cites_first in [true, false] {
        let world = World::new(AGENTS);
        world.ran("a", &[gap(FIXTURES), gap(wording)]);
        world.learn();
        let (first, second) = (id_of(&world, FIXTURES), id_of(&world, wording));
        world.ran(
            "b",
            &[with(gap(&close), "matchesGap", if cites_first { &first } else { "feedfeedfeedfeed" })],
        );
        world.learn();
        assert_eq!(id_of(&world, &close), if cites_first { first } else { second });
    }
}

fn merged() -> (World, [String; 2]) {
    assert!((0.25..0.35).contains(&similarity(FIXTURES, PARAPHRASE)));
    let world = World::new(AGENTS);
    world.ran("a", &[gap(PARAPHRASE)]);
    world.ran("b", &[gap(FIXTURES)]);
    assert!(world.learn().evidence.gaps.is_empty());
    let ids = [id_of(&world, PARAPHRASE), id_of(&world, FIXTURES)];
    world.script.borrow_mut().merges = Some(json!({"merges": [ids]}).to_string());
    (world, ids)
}

#[test]
fn merged_paraphrases_count_together_and_review_shows_both() {
    let (world, [survivor, absorbed]) = merged();
    let (_, items) = world.passing(&[add("- Regenerate fixtures.")]);
    assert!(items[0].reason.contains(FIXTURES) && items[0].reason.contains(PARAPHRASE));
    let ledger = world.ledger();
    let entry = ledger.find(&absorbed).unwrap();
    assert_eq!((&entry.id, entry.transcripts.len(), &*entry.proposed_instruction), (&survivor, 2, FIXTURES));
}

#[test]
fn a_split_undoes_a_merge_for_good() {
    for phrasing in [1, 2] {
        let (world, [survivor, _]) = merged();
        world.propose(&[]);
        world.command("learn-split", json!({"gap": survivor, "phrasing": phrasing})).unwrap();
        let ids: Vec<String> = world.ledger().entries.into_keys().collect();
        world.script.borrow_mut().merges = Some(json!({"merges": [ids]}).to_string());
        assert!(world.propose(&[]).evidence.gaps.is_empty());
        assert_eq!(world.sightings(), [1, 1]);
        let refused = world.command("learn-split", json!({"gap": survivor, "phrasing": 1}));
        assert_eq!(refused.unwrap_err().code, "unknown-phrasing");
    }
}

#[test]
fn a_merge_across_files_or_with_one_known_id_changes_nothing() {
    let (world, mut ledger) = (World::new(AGENTS), Ledger::default());
    for file in ["AGENTS.md", "api/AGENTS.md"] {
        let target = Target::open(&world.host, file, None, false).unwrap();
        ledger.record(
            target.main(),
            &Run::default(),
            &Gap { instruction: FIXTURES.into(), ..Gap::default() },
            "now",
        );
    }
    let (before, ids) = (ledger.clone(), ledger.entries.keys().cloned().collect::<Vec<_>>());
    ledger.merge(&[ids.clone(), vec![ids[0].clone(), "unknown".into()], vec![ids[1].clone(); 2]]);
    assert_eq!((ledger, ids.len()), (before, 2));
}

#[test]
fn prose_from_consolidation_is_a_warning() {
    let world = World::with_gap(AGENTS);
    world.ran("c", &[gap("Lint first.")]);
    world.script.borrow_mut().merges = Some("These all look different to me.".into());
    assert_eq!(world.passing(&[add("- Regenerate fixtures.")]).1.len(), 1);
    assert!(world.warned("not consolidated"));
}

#[test]
fn a_sighting_expires_from_when_it_was_first_seen() {
    let world = World::new(AGENTS);
    world.ran("a", &[gap(FIXTURES)]);
    world.learn();
    world.wait(89);
    world.propose(&[]);
    assert_eq!(world.sightings(), [1]);
    world.wait(2);
    world.propose(&[]);
    assert!(world.sightings().is_empty());
    world.learn();
    assert!(world.sightings().is_empty(), "the stored analysis does not bring it back");
}

#[test]
fn a_block_like_any_old_phrasing_prunes_the_gap_and_silence_does_not() {
    let (world, _) = merged();
    world.propose(&[]);
    ["a", "b"].iter().for_each(|id| world.ran(id, &[]));
    world.write("AGENTS.md", &format!("{AGENTS}\nBe brief.\n"));
    world.learn();
    assert_eq!(world.sightings(), [2]);
    let block = "Fixtures whenever you edit.";
    assert!(similarity(block, PARAPHRASE) >= 0.6 && similarity(block, FIXTURES) < 0.6);
    world.write("AGENTS.md", &format!("{AGENTS}\n{block}\n"));
    world.learn();
    assert!(world.sightings().is_empty());
}

#[test]
fn unrelated_chinese_gaps_stay_apart() {
    let world = World::new(AGENTS);
    world.ran("a", &[gap("提交之前先运行全部测试。")]);
    world.ran("b", &[gap("不要手动修改生成的文件。")]);
    world.learn();
    assert_eq!(world.sightings(), [1, 1]);
}

#[test]
fn a_damaged_ledger_is_rebuilt_and_a_newer_one_is_left_alone() {
    let (world, file) = (World::with_gap(AGENTS), ".loadbearing/private/learn/gaps.json");
    world.learn();
    world.write(file, "{\"entries\": [");
    assert_eq!((world.learn().cached, world.sightings()), (2, vec![2]));
    assert!(world.warned("damaged"));
    world.write(file, "{\"version\": 2}");
    assert_eq!(world.request(|_| ()).unwrap_err().code, "newer-format");
}
