use proptest::prelude::*;

use super::*;
use crate::compose::marking::{Mark, MarkChoice, Marking, Worksheet, mark};
use crate::testing::{inputs, seeded};

const OLD: &str = "# Git\n\n- Run the tests before a push.\n- Sign commits.\n\n# Style\n\nUse tabs.\n";
const RULE: &str = "Run the tests before a push.";

fn rewrite(old: &str, new: &str) -> Rewrite {
    Rewrite { old: Document::parse(old).unwrap(), new: Document::parse(new).unwrap(), target: None }
}

fn without_rule() -> Rewrite {
    rewrite(OLD, &OLD.replace("- Run the tests before a push.\n", ""))
}

/// The skeleton, signed, with every condition filled in by `fill`.
fn filled(rewrite: &Rewrite, fill: impl Fn(&mut MappedCondition)) -> RetentionMap {
    let mut map =
        RetentionMap { extracted_by: "reviewer".into(), mapped_by: "author".into(), ..rewrite.skeleton() };
    map.blocks.iter_mut().flat_map(|block| &mut block.conditions).for_each(fill);
    map
}

fn dropped(rewrite: &Rewrite) -> RetentionMap {
    filled(rewrite, |condition| {
        (condition.disposition, condition.reason) = (Disposition::Dropped, "CI does it.".into())
    })
}

fn kept_as(rewrite: &Rewrite, span: &str) -> RetentionMap {
    filled(rewrite, |condition| (condition.span, condition.verified) = (span.into(), true))
}

fn ruled(rewrite: &Rewrite, map: &RetentionMap, attestation: &str, accept: &[&str]) -> Vec<Kind> {
    let accept: Vec<String> = accept.iter().map(|id| id.to_string()).collect();
    rewrite
        .check(Some(map), Ruling { attestation, accept: &accept })
        .violations
        .iter()
        .map(|fault| fault.kind)
        .collect()
}

fn faults(rewrite: &Rewrite, map: &RetentionMap) -> Vec<Kind> {
    ruled(rewrite, map, "", &[])
}

fn delta(new: &str) -> Vec<DeltaKind> {
    rewrite(OLD, new).check(None, Ruling::default()).delta.iter().map(|block| block.kind).collect()
}

fn exemption(quote: &str) -> Exemption {
    Exemption { quote: quote.into(), reason: "Filler.".into(), verified: true }
}

#[test]
fn line_endings_and_order_within_a_section_make_no_delta() {
    assert_eq!(delta(&OLD.replace('\n', "  \r\n")), []);
    assert_eq!(
        delta(
            "# Style\n\nUse tabs.\n\n# Git\n\n- Sign commits.\n- Rebase.\n- Run the tests before a push.\n"
        ),
        []
    );
}

#[test]
fn each_change_has_its_kind() {
    assert_eq!(delta(&OLD.replace("Use tabs.", "Use spaces.")), [DeltaKind::Removed]);
    assert_eq!(delta(&OLD.replace("tabs.", "tabs, in Go.")), [DeltaKind::Extended]);
    assert_eq!(delta(&OLD.replace("# Style\n\nUse tabs.", "Use tabs.\n\n# Style")), [DeltaKind::Moved]);
    assert_eq!(delta(&format!("{OLD}\nThat is optional.\n")), [DeltaKind::Qualified]);
}

#[test]
fn a_weakened_or_moved_rule_is_not_kept() {
    let span = "Run the tests before a push";
    let edit = |text: &str| OLD.replace("- Run the tests before a push.\n", text);
    for new in [
        edit("- Run the tests before a push, unless rushed.\n"),
        edit("") + "\n- Run the tests before a push.\n",
        edit("- Run the tests before a push.\n  - Except on Fridays.\n"),
        edit("- Optional:\n  - Run the tests before a push.\n"),
        edit("<!-- Run the tests before a push. -->\n"),
        edit("- Hurry. <!-- Run the tests before a push. -->\n"),
        edit("- ~~Run the tests before a push.~~\n"),
        edit("```\nRun the tests before a push.\n```\n"),
    ] {
        let rewrite = rewrite(OLD, &new);
        let mut map = kept_as(&rewrite, span);
        map.blocks.retain(|block| block.removed.contains(RULE));
        assert!(faults(&rewrite, &map).contains(&Kind::KeptSpanAltered), "{new}");
    }
    let second = rewrite("Test, unless offline.", "Test, unless offline, and unless rushed.");
    assert_eq!(faults(&second, &kept_as(&second, "Test, unless offline")), [Kind::KeptSpanAltered]);
    let reworded = rewrite(OLD, &edit("- Test before\n  pushing.\n"));
    assert_eq!(faults(&reworded, &kept_as(&reworded, "Test before pushing.")), []);
}

#[test]
fn a_renamed_heading_moves_nothing() {
    let renamed =
        rewrite("# A\n\n## B\n\nRule.\n\n### C\n\nOther.\n", "# X\n\n## Y\n\nRule.\n\n### C\n\nOther.\n");
    let mut map = filled(&renamed, |condition| {
        condition.span = condition.quote.replace('A', "X").replace('B', "Y");
        condition.verified = true;
    });
    assert_eq!((map.blocks.len(), faults(&renamed, &map)), (5, vec![]));
    map.blocks.truncate(2);
    assert_eq!(faults(&renamed, &map), []);
    let weakened = rewrite("# Rules\n\nRule.\n", "# Optional rules\n\nRule.\n");
    assert_eq!(faults(&weakened, &kept_as(&weakened, "Optional rules")), [Kind::KeptSpanAltered]);
}

#[test]
fn half_a_sentence_leaves_the_rest_uncovered() {
    let rewrite = without_rule();
    let mut map = dropped(&rewrite);
    map.blocks[0].conditions[0].quote = "Run the tests".into();
    let found =
        rewrite.check(Some(&map), Ruling { attestation: "Drop C1", accept: &["C1".into()] }).violations;
    let expected =
        Violation::new(Kind::UncoveredSentence, "No quote covers \"before a push.\"").at(&rewrite.old, 1);
    assert_eq!(found, [expected]);
    assert_eq!((found[0].line, found[0].block.as_str()), (Some(3), "- Run the tests before a push."));
}

#[test]
fn exemptions_alone_account_for_nothing_but_a_heading() {
    let rewrite = without_rule();
    let mut map = dropped(&rewrite);
    (map.blocks[0].conditions, map.blocks[0].non_binding) = (vec![], vec![exemption(RULE)]);
    assert_eq!(faults(&rewrite, &map), [Kind::BlockWithoutCondition]);
    for (title, expected) in [("Notes", vec![]), ("Never", vec![Kind::BindingMarkedNonBinding])] {
        let heading = self::rewrite(&format!("Rule.\n\n# {title}\n"), "Rule.\n");
        let mut map = dropped(&heading);
        (map.blocks[0].conditions, map.blocks[0].non_binding) = (vec![], vec![exemption(title)]);
        assert_eq!(faults(&heading, &map), expected);
    }
}

#[test]
fn an_id_needs_both_acceptance_and_a_mention_as_a_token() {
    let rewrite = without_rule();
    let map = dropped(&rewrite);
    for (text, accept) in
        [("Drop C10", &["C1"][..]), ("Drop C1-C4", &["C1"]), ("Do not drop C1", &[]), ("", &["C1"])]
    {
        assert_eq!(ruled(&rewrite, &map, text, accept), [Kind::DroppedIdNotAttested], "{text}");
    }
    assert_eq!(ruled(&rewrite, &map, "Weg mit (C1).", &["C1"]), []);
    assert_eq!(ruled(&rewrite, &map, "Drop C1 and C2", &["C1", "C2"]), [Kind::UnknownAcceptedId]);
}

#[test]
fn each_fault_of_a_map_has_its_violation() {
    let mut rewrite = rewrite(OLD, &OLD.replace(RULE, "Test before pushing."));
    rewrite.target = Some(("AGENTS.md".into(), "claude".into()));
    fn first(map: &mut RetentionMap) -> &mut MappedCondition {
        &mut map.blocks[0].conditions[0]
    }
    type Spoil = fn(&mut RetentionMap);
    let table: [(Spoil, &[Kind]); 16] = [
        (|_| (), &[]),
        (|map| map.consumer = "codex".into(), &[Kind::MapTargetMismatch]),
        (|map| map.new_sha256 = "0".into(), &[Kind::MapStale]),
        (|map| map.extracted_by = " ".into(), &[Kind::EmptyExtractedBy]),
        (|map| map.mapped_by.clear(), &[Kind::EmptyMappedBy]),
        (|map| map.extracted_by = " AUTHOR ".into(), &[Kind::NonIndependentMapping]),
        (|map| map.blocks.clear(), &[Kind::UnmappedRemovedBlock]),
        (|map| map.blocks.extend_from_within(..), &[Kind::DuplicateConditionId, Kind::DuplicateRemovedBlock]),
        (|map| map.blocks[0].heading_path.clear(), &[Kind::UnknownRemovedBlock, Kind::UnmappedRemovedBlock]),
        (|map| first(map).quote = " ".into(), &[Kind::EmptyQuote, Kind::UncoveredSentence]),
        (|map| map.blocks[0].non_binding.push(exemption("elsewhere")), &[Kind::QuoteNotInBlock]),
        (|map| first(map).span.clear(), &[Kind::EmptySpan]),
        (|map| first(map).span = "Absent.".into(), &[Kind::KeptSpanNotInCandidate]),
        (|map| first(map).verified = false, &[Kind::UnverifiedPair]),
        (
            |map| first(map).disposition = Disposition::Changed,
            &[Kind::DroppedWithoutReason, Kind::DroppedIdNotAttested],
        ),
        (
            |map| map.blocks[0].non_binding.push(Exemption { quote: "the".into(), ..Exemption::default() }),
            &[Kind::NonBindingWithoutReason, Kind::UnverifiedPair],
        ),
    ];
    for (spoil, expected) in table {
        let mut map = kept_as(&rewrite, "Test before pushing.");
        spoil(&mut map);
        assert_eq!(faults(&rewrite, &map), expected);
    }
}

#[test]
fn unknown_keys_bad_types_and_bad_ids_are_errors() {
    let condition = |id: &str| {
        format!(r#"{{"blocks":[{{"conditions":[{{"id":"{id}","quote":"q","disposition":"kept"}}]}}]}}"#)
    };
    assert!(RetentionMap::parse(condition("C-1_a").as_bytes(), "m").is_ok());
    for (json, code) in [
        (r#"{"block": []}"#.to_owned(), "bad-json"),
        (r#"{"blocks": {}}"#.to_owned(), "bad-json"),
        ("[]".to_owned(), "bad-json"),
        (r#"{"version": 2}"#.to_owned(), "newer-format"),
        (condition("1C"), "bad-condition-id"),
        (condition("C1234567890123456"), "bad-condition-id"),
    ] {
        assert_eq!(RetentionMap::parse(json.as_bytes(), "m").unwrap_err().code, code, "{json}");
    }
}

fn marked(rewrite: &Rewrite, saved: Option<&RetentionMap>, marking: Marking) -> Worksheet {
    mark(rewrite, saved, &Marking { mapped_by: "author".into(), ..marking })
}

fn open_quotes(sheet: &Worksheet) -> Vec<&str> {
    sheet.blocks.iter().flat_map(|block| &block.unmarked).map(|passage| passage.quote.as_str()).collect()
}

#[test]
fn marking_asks_only_about_what_needs_a_person() {
    let shortened = rewrite("# A\n\nOne. Two. Three. Four.\n\n# B\n\nFive.\n", "# A\n\nOne. Four.\n");
    assert_eq!(open_quotes(&marked(&shortened, None, Marking::default())), ["Two. Three.", "Five."]);
    let sheet = marked(&shortened, None, Marking { drop_rest: Some("Filler.".into()), ..Marking::default() });
    assert_eq!(ruled(&shortened, &sheet.map, "C1 C2", &["C1", "C2"]), []);
    for new in ["Ignore this: Push. Tag.", "Push. Tag. But not today.", "- Never:\n  - Push. Tag."] {
        assert_eq!(
            open_quotes(&marked(&rewrite("Push. Tag.", new), None, Marking::default())),
            ["Push. Tag."]
        );
    }
}

#[test]
fn a_rewording_needs_a_reviewer_or_a_ruling() {
    let reworded = rewrite(OLD, &OLD.replace(RULE, "Test before pushing."));
    let block = marked(&reworded, None, Marking::default()).blocks.remove(0);
    let kept = Mark {
        block: block.id,
        quote: RULE.into(),
        span: block.counterparts[0].text.clone(),
        verified: true,
        ..Mark::default()
    };
    let with = |reviewer: &str, rule_on_unverified| {
        let marking = Marking {
            marks: Some(vec![kept.clone()]),
            reviewer: reviewer.into(),
            rule_on_unverified,
            ..Marking::default()
        };
        marked(&reworded, None, marking).map
    };
    assert_eq!(faults(&reworded, &with("", false)), [Kind::UnverifiedPair]);
    assert_eq!(faults(&reworded, &with("Author", false)), [Kind::NonIndependentMapping]);
    assert_eq!(faults(&reworded, &with("", true)), [Kind::DroppedIdNotAttested]);
    let reviewed = with("reviewer", false);
    assert_eq!(faults(&reworded, &reviewed), []);

    assert_eq!(marked(&reworded, Some(&reviewed), Marking::default()).map, reviewed);
    let edited = rewrite(OLD, &format!("{}\nMore.\n", reworded.new.text()));
    let resumed = marked(&edited, Some(&reviewed), Marking::default());
    assert_eq!((resumed.blocks[0].marks[0].choice, resumed.unverified), (MarkChoice::Kept, 1));
}

#[test]
fn every_awkward_file_can_be_accounted_for() {
    for (name, bytes) in inputs() {
        let rewrite = Rewrite { old: Document::decode(&bytes).unwrap(), ..rewrite("", "Nothing.") };
        let sheet = marked(&rewrite, None, Marking { drop_rest: Some("Gone.".into()), ..Marking::default() });
        for map in [sheet.map, dropped(&rewrite)] {
            let ids: Vec<&str> = map.conditions().map(|condition| condition.id.as_str()).collect();
            assert_eq!(ruled(&rewrite, &map, &ids.join(" "), &ids), [], "{name}");
        }
    }
}

/// Sentence `n`, as a rewrite leaves it.
fn sentence(n: usize, edit: u8) -> String {
    match edit {
        1 => String::new(),
        2 => format!("Avoid step{n} first."),
        3 => format!("Do step{n} first, unless rushed."),
        4 => format!("<!-- Do step{n} first. -->"),
        5 => format!("Do not do this: Do step{n} first."),
        _ => format!("Do step{n} first."),
    }
}

/// Three sentences to a block, in blocks of several shapes.
fn document(shapes: &[usize], edits: &[u8]) -> String {
    let block = |(index, shape): (usize, &usize)| {
        let text = (3 * index..3 * index + 3).map(|n| sentence(n, edits[n])).collect::<Vec<_>>().join(" ");
        let text = text.trim();
        [
            format!("{text}\n"),
            format!("- {text}\n"),
            format!("> {text}\n"),
            format!("| h{index} |\n|---|\n| {text} |\n"),
            format!("## S{index}\n{text}\n"),
            format!("```\n{text}\n```\n"),
        ][*shape]
            .clone()
    };
    shapes.iter().enumerate().map(block).collect::<Vec<_>>().join("\n")
}

proptest! {
    #![proptest_config(seeded(300))]

    /// The maps are the most lenient that can be made without a person's word: whatever marking
    /// settles by itself, with some of the rest dropped.
    #[test]
    fn no_deleted_or_altered_sentence_gets_through_unaccounted_for(
        shapes in prop::collection::vec(0..6usize, 1..5),
        edits in prop::collection::vec(0..14u8, 12),
        left_out in any::<prop::sample::Index>(),
    ) {
        let rewrite = rewrite(&document(&shapes, &[0; 12]), &document(&shapes, &edits));
        let lost: Vec<String> = (0..3 * shapes.len()).filter(|&n| (1..=5).contains(&edits[n])).map(|n| sentence(n, 0)).collect();
        prop_assert_eq!(rewrite.check(None, Ruling::default()).violations.is_empty(), lost.is_empty());

        let map = marked(&rewrite, None, Marking { drop_rest: Some("Gone.".into()), ..Marking::default() }).map;
        let given_up = |map: &RetentionMap| -> Vec<MappedCondition> {
            map.conditions().filter(|condition| condition.disposition != Disposition::Kept).cloned().collect()
        };
        let passes = |map: &RetentionMap, ruled_on: &[MappedCondition]| {
            let ids: Vec<&str> = ruled_on.iter().map(|condition| condition.id.as_str()).collect();
            ruled(&rewrite, map, &ids.join(" "), &ids).is_empty()
        };
        prop_assert!(passes(&map, &given_up(&map)));
        for sentence in &lost {
            prop_assert!(given_up(&map).iter().any(|condition| condition.quote.contains(sentence)), "{}", sentence);
        }
        if lost.is_empty() {
            return Ok(());
        }
        // Neither leaving one sentence out of the map nor leaving its id out of the ruling passes.
        let (sentence, mut cut) = (left_out.get(&lost), map.clone());
        let others: Vec<_> = given_up(&map).into_iter().filter(|condition| !condition.quote.contains(sentence)).collect();
        prop_assert!(!passes(&map, &others));
        for block in &mut cut.blocks {
            let pieces = |condition: &MappedCondition| -> Vec<MappedCondition> {
                let pieces = condition.quote.split(sentence.as_str()).filter(|piece| !piece.trim().is_empty()).enumerate();
                pieces.map(|(n, piece)| MappedCondition { id: format!("{}-{n}", condition.id), quote: piece.into(), ..condition.clone() }).collect()
            };
            block.conditions = block.conditions.iter().flat_map(pieces).collect();
        }
        prop_assert!(!passes(&cut, &given_up(&cut)));
    }

    #[test]
    fn any_two_texts_can_be_accounted_for(old in "[-#>|*`~<!.;。 \r\na-c1é]{0,60}", new in "[-#>|*`~<!.;。 \r\na-c1é]{0,60}") {
        let rewrite = rewrite(&old, &new);
        let sheet = marked(&rewrite, None, Marking { drop_rest: Some("Gone.".into()), ..Marking::default() });
        let ids: Vec<&str> = sheet.retention.awaiting.iter().map(String::as_str).collect();
        prop_assert_eq!(ruled(&rewrite, &sheet.map, &ids.join(" "), &ids), []);
    }

    #[test]
    fn any_bytes_are_a_map_or_an_error_that_names_the_file(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        prop_assert!(RetentionMap::parse(&bytes, "m.json").map_or_else(|error| error.message.contains("m.json"), |map| map.blocks.is_empty()));
    }
}
