use proptest::prelude::*;

use super::delta::{Delta, Fate};
use super::*;
use crate::document::Document;
use crate::testing::{host, inputs, seeded};

const TS: &str = "2026-06-26T12:00:00Z";
const RULES: &str = "# Rules\n\n## Git\n\n- Never push to main.\n- Before a commit:\n  - run the tests\n\nKeep commits small.\n\n## Style\n\nUse tabs.\n";

fn parse(text: &str) -> Document {
    Document::parse(text).unwrap()
}

fn imported(text: &str) -> Corpus {
    let mut corpus = Corpus::default();
    corpus.import(&parse(text), TS).unwrap();
    corpus
}

fn ids(corpus: &Corpus, text: &str) -> Vec<String> {
    corpus.live().filter(|entry| entry.text.contains(text)).map(|entry| entry.id.clone()).collect()
}

#[test]
fn an_import_renders_back_to_the_file() {
    assert_eq!(imported(RULES).full().unwrap().document.text(), RULES);
    for (name, bytes) in inputs() {
        let document = Document::decode(&bytes).unwrap();
        let mut corpus = Corpus::default();
        corpus.import(&document, TS).unwrap();
        assert_eq!(corpus.full().unwrap().document.text().trim(), document.lf_text().trim(), "{name}");
        assert_eq!(corpus.import(&document, TS).unwrap(), [], "{name}");
    }
}

#[test]
fn a_second_import_places_hand_edits_and_revives_nothing() {
    let mut corpus = imported(RULES);
    corpus.retire(&ids(&corpus, "Use tabs"), "The formatter decides.", TS).unwrap();
    let edited = RULES.replace("tests\n", "tests\n  - run the linter\n");
    assert_eq!(corpus.import(&parse(&edited), TS).unwrap().len(), 1);
    assert_eq!(corpus.full().unwrap().document.text(), edited.replace("\nUse tabs.\n", ""));
}

#[test]
fn the_floor_keeps_what_an_invariant_stands_under() {
    let mut corpus = imported(RULES);
    assert_eq!(corpus.floor(), "");
    corpus.set_tier(&ids(&corpus, "run the tests"), Tier::Invariant, "", TS).unwrap();
    assert_eq!(corpus.floor(), "# Rules\n\n## Git\n\n- Before a commit:\n  - run the tests\n");
    let released = corpus.set_tier(&ids(&corpus, "run the tests"), Tier::Compressible, " ", TS);
    assert_eq!(released.unwrap_err().code, "reason-missing");
}

#[test]
fn an_entry_is_added_to_the_section_a_person_means() {
    let mut corpus = imported(RULES);
    corpus.add("git", "Sign commits.", Tier::Compressible, TS).unwrap();
    corpus.add("Secrets", "- Never print a key.", Tier::Invariant, TS).unwrap();
    corpus.add("Rules > Secrets", "- Rotate keys.", Tier::Invariant, TS).unwrap();
    let expected = RULES.replace("small.\n", "small.\n\nSign commits.\n")
        + "\n## Secrets\n\n- Never print a key.\n- Rotate keys.\n";
    assert_eq!(corpus.full().unwrap().document.text(), expected);
    for (text, code) in
        [(" ", "empty-entry"), ("# A", "heading-in-entry"), ("```\nopen", "entry-not-a-block")]
    {
        assert_eq!(corpus.clone().add("Git", text, Tier::Invariant, TS).unwrap_err().code, code);
    }
    let mut twins = imported("# A\n\n## Notes\n\n# B\n\n## Notes\n");
    assert_eq!(twins.add("Notes", "x", Tier::Invariant, TS).unwrap_err().code, "section-ambiguous");
}

#[test]
fn retiring_refuses_unknown_retired_and_parent_entries() {
    let mut corpus = imported(RULES);
    let (tabs, parent) = (ids(&corpus, "Use tabs"), ids(&corpus, "Before a commit"));
    corpus.retire(&tabs, "Obsolete.", TS).unwrap();
    for (ids, code) in
        [(tabs, "retired-entry"), (vec!["x".into()], "unknown-entry"), (parent, "entry-has-children")]
    {
        assert_eq!(corpus.retire(&ids, "Obsolete.", TS).unwrap_err().code, code);
    }
}

#[test]
fn an_invariant_is_broken_by_any_change_but_not_by_its_neighbours() {
    let row = r#"{"id":"a","section":["Rules","Git"],"tier":"invariant","text":"- Never push to main."}"#;
    let host = host(&[(".loadbearing/corpus/AGENTS.md.jsonl", row)]);
    assert_eq!(invariants(&*host.files, "OTHER.md").unwrap(), []);
    let fixed = invariants(&*host.files, "./AGENTS.md").unwrap();
    assert_eq!(holders(&fixed, &parse(RULES))[0].0, 2);
    assert_eq!((violated(&fixed, &parse(RULES)).len(), violated(&fixed, &parse("# Rules")).len()), (0, 1));
    let breaks = |text: &str| {
        broken(&fixed, &parse(RULES), &parse(&RULES.replace("- Never push to main.\n", text))).len()
    };
    for text in [
        "",
        "- Never push to main, mostly.\n",
        "<!--\n- Never push to main.\n-->\n",
        "```\n- Never push to main.\n```\n",
        "> - Never push to main.\n",
        "<obsolete>\n- Never push to main.\n</obsolete>\n",
        "- Old rules:\n  - Never push to main.\n",
        "- Never push to main.\n  - Unless it is urgent.\n",
        "- Never push to main.\n\n---\n\nThat no longer applies.\n",
    ] {
        assert_eq!(breaks(text), 1, "{text}");
    }
    assert_eq!(breaks("- Fetch first.\r\n- Never push to main.  \r\n- Rebase.\r\n"), 0);
}

#[test]
fn a_damaged_or_newer_corpus_is_an_error_and_never_an_empty_one() {
    for (row, code) in [("{\"id\":", "corpus-damaged"), ("{\"version\":2}", "newer-format")] {
        let host = host(&[(".loadbearing/corpus/A.md.jsonl", row)]);
        assert_eq!(invariants(&*host.files, "A.md").unwrap_err().code, code);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_markdown_survives_import(lines in prop::collection::vec(
        prop::sample::select(vec!["# A", "## B", "### A", "", "", "- x", "  - y", "1. z", "> q", "text", "```", "<t>", "</t>", "| a |", "|---|", "---"]), 0..14,
    )) {
        let document = parse(&lines.join("\n"));
        let full = imported(document.text()).full().unwrap().document;
        prop_assume!(!document.text().starts_with('\n'));
        prop_assert!(Delta::between(&document, &full).fates.iter().all(|fate| *fate == Fate::Unchanged), "{:?}", full.text());
    }

    #[test]
    fn any_bytes_load_or_give_an_error(bytes in prop::collection::vec(any::<u8>(), 1..200)) {
        let host = host(&[]);
        host.files.write(&path("A.md"), &bytes).unwrap();
        match Corpus::load(&*host.files, "A.md") {
            Ok(corpus) => prop_assert_eq!(corpus.unwrap().live().count(), 0),
            Err(error) => prop_assert!(error.message.contains("A.md.jsonl")),
        }
    }
}
