use proptest::prelude::*;

use super::BlockKind::*;
use super::*;
use crate::testing::{input, inputs, seeded};

fn lines(document: &Document, kind: BlockKind) -> Vec<(usize, usize)> {
    let line = |offset| document.position(offset).line;
    let blocks = document.blocks().iter().filter(|block| block.kind == kind);
    blocks.map(|block| (line(block.span.start), line(block.span.end))).collect()
}

fn sentences(document: &Document) -> Vec<&str> {
    let spans = (0..document.blocks().len()).flat_map(|block| document.sentences(block));
    spans.map(|span| document.slice(&span)).collect()
}

fn without(text: &str, blocks: Span) -> String {
    let document = Document::parse(text).unwrap();
    document.edited(&[document.replacement(&blocks, "")]).unwrap().text().to_owned()
}

#[test]
fn awkward_files_write_back_exactly_and_an_edit_changes_only_its_span() {
    assert_eq!(inputs().len(), 19);
    for (name, bytes) in inputs() {
        let document = Document::decode(&bytes).unwrap();
        assert_eq!(document.to_bytes(), bytes, "{name}");
        let at = document.blocks().last().unwrap().span.start;
        let grown = document.edited(&[Edit { span: at..at, text: "X".into() }]).unwrap();
        assert_eq!(
            grown.edited(&[Edit { span: at..at + 1, text: String::new() }]).unwrap().to_bytes(),
            bytes
        );
    }
}

#[test]
fn awkward_files_have_the_right_blocks() {
    type Expected = (&'static str, BlockKind, &'static [(usize, usize)]);
    let expected: &[Expected] = &[
        ("01", Code, &[(5, 12), (15, 17)]),
        ("01", Heading, &[(1, 1)]),
        ("02", Code, &[(5, 10), (14, 15)]),
        ("02", Paragraph, &[(3, 3), (12, 12), (19, 19)]),
        ("03", Frontmatter, &[(1, 9)]),
        ("03", Heading, &[(11, 11)]),
        ("03", Divider, &[(15, 15), (19, 19)]),
        ("04", Frontmatter, &[(1, 4)]),
        ("04", Code, &[(11, 13)]),
        ("05", ListItem, &[(3, 3), (4, 4), (5, 5)]),
        ("08", Comment, &[(3, 5), (14, 14), (16, 16)]),
        ("08", Code, &[(10, 12)]),
        ("09", Code, &[(11, 14)]),
        ("10", Tag, &[(1, 1), (3, 3), (5, 5), (8, 8), (10, 10), (13, 13)]),
        ("10", ListItem, &[(6, 6), (7, 7)]),
        ("11", TableHead, &[(3, 4)]),
        ("11", TableRow, &[(5, 5), (6, 6), (7, 7), (8, 8)]),
        ("12", Heading, &[(1, 2), (4, 5), (7, 7), (11, 12), (14, 14), (20, 20)]),
        ("14", Code, &[(12, 15)]),
        ("19", Code, &[(6, 11)]),
        ("19", Paragraph, &[(3, 3), (12, 12), (15, 15)]),
    ];
    for (name, kind, spans) in expected {
        assert_eq!(lines(&input(name), *kind), *spans, "{name} {kind:?}");
    }
    assert_eq!(input("02").blocks().last().unwrap().parent, Some(5));
    assert_eq!(input("11").blocks()[2].prose.len(), 3);
    assert!(input("04").frontmatter().unwrap().starts_with("name: seed-catalogue"));
    assert!(input("05").text().contains("€ and ₹") && input("06").text().contains("Don’t"));
}

#[test]
fn repeated_headings_get_their_own_names_and_ids() {
    let document = input("12");
    let testing: Vec<_> = document.sections().iter().filter(|section| section.title == "Testing").collect();
    let names: Vec<_> = testing.iter().map(|section| section.name.as_str()).collect();
    assert_eq!(names, ["Server > Testing", "Phone app > Testing", "Phone app > Testing (2)"]);
    let ids: std::collections::HashSet<_> =
        testing.iter().map(|s| document.block_id(s.blocks.start)).collect();
    assert_eq!(ids.len(), 3);
    assert_eq!(document.heading_path(3), ["Bike hire", "Server", "Testing"]);
}

#[test]
fn finds_imports_and_not_their_look_alikes() {
    let paths: Vec<_> =
        input("09").imports().into_iter().map(|import| (import.path, import.certain)).collect();
    let expected = ["10-xml-tags.md", "./13-no-headings.md", "missing/winter-routes.md"];
    assert_eq!(paths, expected.map(|path| (path.to_owned(), true)));
    assert!(!Document::parse("Ask @octo/team.").unwrap().imports()[0].certain);
}

#[test]
fn splits_sentences_across_wraps_and_around_code() {
    assert_eq!(
        sentences(&input("13"))[2..4],
        [
            "Do\nnot name a hirer without their consent, unless the booking is public.",
            "Use the 24-hour clock, e.g. 19.30, and never abbreviate a month."
        ]
    );
    let document = Document::parse("- **Stop.** Run `a. B` now. <!-- why. -->\n\n先读。再写。").unwrap();
    assert_eq!(sentences(&document), ["**Stop.**", "Run `a. B` now.", "先读。", "再写。"]);
}

#[test]
fn removing_blocks_leaves_their_neighbours_apart() {
    assert_eq!(without("a\n\nb\n\nc\n", 1..2), "a\n\nc\n");
    assert_eq!(without("a\n\n- b\n- c\n", 1..2), "a\n\n- c\n");
    assert_eq!(without("- a\n- b\n\nc\n", 1..2), "- a\n\nc\n");
    assert_eq!(without("- a\r\n  - b\r\n- c", 1..2), "- a\r\n- c");
    assert_eq!(without("a:\n```\nb\n```\nc\n", 1..2), "a:\n\nc\n");
    assert_eq!(without("a\n\nb", 1..2), "a");
    assert_eq!(without("a\n\nb\n", 0..1), "b\n");
}

#[test]
fn new_text_takes_the_local_line_ending_and_must_fit_the_encoding() {
    let document = input("18");
    let edited = document.edited(&[document.replacement(&(2..3), "- a\n- b")]).unwrap();
    assert!(edited.text().contains("- a\r\n- b\r\n"));
    let fault = document.edited(&[document.replacement(&(2..3), "- a → b")]).unwrap_err();
    assert_eq!(fault.code, "unwritable-character");
}

#[test]
fn refuses_what_is_past_the_limits_or_not_text() {
    let code = |bytes: &[u8]| Document::decode(bytes).unwrap_err().code;
    assert_eq!(code(&vec![b'a'; MAX_BYTES + 1]), "document-too-large");
    assert_eq!(code(">".repeat(201).as_bytes()), "nesting-too-deep");
    assert_eq!(code(b"\x89PNG\0\0"), "unreadable-encoding");
    assert_eq!(code(b"\xff\xfea"), "unreadable-encoding");
}

#[test]
fn positions_count_characters_and_utf16_units() {
    let document = Document::parse("a\r\né🎭x").unwrap();
    assert_eq!(document.position(9), Position { line: 2, column: 3, utf16_column: 4, utf16_offset: 6 });
    assert_eq!(document.size(), Size { characters: 6, tokens_estimate: 2, lines: 2 });
}

#[test]
fn quotes_ignore_spacing_and_emphasis_but_not_words() {
    let text = "Do **not**\n  run `rm`. Don’t.";
    let quotable = text::Quotable::new(text);
    assert_eq!(&text[quotable.find_all("not run rm.")[0].clone()], "not**\n  run `rm`.");
    assert!(quotable.has("Don't") && !quotable.has("Do run") && !quotable.has(" ** "));
}

fn markdown() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n", "\n", "\n\n", "\r\n", "\r", "- ", "1. ", "  ", "    ", "\t", "# ", "> ", "```", "---", "|",
        "|-|-|", "<a>", "</a>", "<div>", "<!--", "-->", "`", "*", "\\", "[x]: y", "[", "]", "[ ] ", "Go. ",
        "é", "。", "@a.md", "k: v", "\u{a0}", "===", "&amp;",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_bytes_are_refused_or_write_back_exactly(
        prefix in prop::sample::select(vec![&b""[..], b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf"]),
        body in prop::collection::vec(any::<u8>(), 0..40),
    ) {
        let bytes = [prefix, &body].concat();
        match Document::decode(&bytes) {
            Ok(document) => prop_assert_eq!(document.to_bytes(), bytes),
            Err(error) => prop_assert_eq!(error.code, "unreadable-encoding"),
        }
    }

    #[test]
    fn blocks_are_ordered_and_hold_every_word(text in markdown()) {
        let document = Document::parse(&text).unwrap();
        let is_blank = |gap: &str| gap.chars().all(|c| c == '>' || c.is_whitespace());
        let mut covered = 0;
        for (index, block) in document.blocks().iter().enumerate() {
            prop_assert!(is_blank(&text[covered..block.span.start]));
            covered = block.span.end;
            for sentence in document.sentences(index) {
                prop_assert!(!document.slice(&sentence).is_empty());
                prop_assert!(block.span.start <= sentence.start && sentence.end <= block.span.end);
            }
            prop_assert!(document.edited(&[document.replacement(&(index..index + 1), "")]).is_ok());
        }
        prop_assert!(is_blank(&text[covered..]));
        prop_assert!(document.imports().iter().all(|import| document.slice(&import.span).starts_with('@')));
    }
}
