use super::*;
use crate::document::text::Quotable;
use crate::testing::{host, input};

const FILE: &str = "# Build

Run `make test` in about 2 shells, unless it is clean. The suite is an old friend of ours.

Sort the imports by name.

Do not rename a public module.

Never print an API key.

The suite starts like this.

```sh
make test
```

Run the slow integration tests on Linux for each merge.

Run the slow integration tests on Windows for each merge.

Run the commands below to clean up.

```bash
make clean
```

```zsh
make distclean
```

Steps for a release:

- Tag the commit

It looks like this:

```text
v1
```

Pin the image, because an upgrade deleted 40 volumes.

Sort the imports by name.

# Style

The house style is plain.
";

const TESTED: [&str; 4] =
    ["Run `make test` in about", "Do not rename a public module.", "Tag the commit", "Steps for a release:"];

/// The rule that replacing the block that starts with `opening` breaks, or `ok`.
fn ruling(opening: &str, text: &str) -> &'static str {
    let document = Document::parse(FILE).unwrap();
    let guard = Guard::new(&*host(&[]).files, "AGENTS.md", &document).unwrap();
    let tested: Vec<Span> = TESTED.iter().flat_map(|quote| Quotable::new(FILE).find_all(quote)).collect();
    let block = (0..).find(|&block| document.block_text(block).starts_with(opening)).unwrap();
    let edit = document.replacement(&(block..block + 1), text);
    let span = edit.span.start..edit.span.start + edit.text.len();
    let checked = guard
        .check(&[edit])
        .and_then(|new| Passages::new(&guard, &tested).check_rewrite(&(block..block + 1), &new, &span));
    checked.map_or_else(|breach| breach.rule, |()| "ok")
}

#[test]
fn a_tagged_example_goes_whole_and_a_section_is_covered_by_its_subsections() {
    let file = "# Shop\n\nThe shop is old.\n\n## Cycle\n\nThe cycle is short.\n\n### Test\n\nWrite one test.\n\n\
                <Bad>\n```js\ntest()\n```\nVague name\n</Bad>\n\n<Good>\n```js\nit()\n```\nName the behaviour.\n</Good>\n";
    let document = Document::parse(file).unwrap();
    let guard = Guard::new(&*host(&[]).files, "AGENTS.md", &document).unwrap();
    let passages = Passages::new(&guard, &Quotable::new(file).find_all("Write one test."));
    let dropping = |blocks: Span| {
        let edit = document.replacement(&blocks, "");
        let span = edit.span.start..edit.span.start + edit.text.len();
        let checked = passages.check_rewrite(&blocks, &guard.check(&[edit]).unwrap(), &span);
        checked.map_or_else(|breach| breach.rule, |()| "ok")
    };
    assert_eq!(
        [1..2, 3..4, 6..10, 7..8, 6..9, 10..14].map(dropping),
        ["uncovered-section", "ok", "ok", "example", "example", "structure"]
    );
}

#[test]
fn each_rule_of_distill_rejects_by_name() {
    let table = [
        ("Run", "Run `make test` in 2 shells, unless clean.", "ok"),
        ("Run", "The suite is old.", "tested-instruction"),
        ("Run", "Run the tests in about 2 shells, unless it is clean.", "lost-detail"),
        ("Run", "Run `make test` in 20 shells, unless clean.", "lost-detail"),
        ("Run", "Run `make test` in 2 shells, if clean.", "lost-qualifier"),
        ("Run", "Run `make test` and `make lint` in about 2 shells, unless it is clean.", "invented-detail"),
        ("Run", "Here is the shorter text: run `make test`.", "chat-preamble"),
        ("Run", "Run `make test before you push.", "broken-markdown"),
        ("Run", "```\nRun it.", "broken-markdown"),
        ("Do not", "Rename a public module.", "lost-qualifier"),
        ("Never", "Never print keys.", "safety-rule"),
        ("Sort", "", "ok"),
        ("```sh", "```sh\nmake\n```", "code-block"),
        ("```sh", "", "ok"),
        ("Steps", "", "lead-in"),
        ("```text", "", "lead-in"),
        ("Pin", "Pin the image; an upgrade deleted 40 volumes.", "battle-scar"),
        ("Run the slow", "", "untested-instruction"),
        ("```bash", "", "untested-instruction"),
        ("```zsh", "", "untested-instruction"),
        ("# Style", "# Look", "structure"),
        ("The house", "", "uncovered-section"),
    ];
    for (opening, text, rule) in table {
        assert_eq!(ruling(opening, text), rule, "{opening} -> {text}");
    }
}

#[test]
fn kept_and_generated_regions_stay() {
    let rule = |document: &Document, opening: &str| {
        let block = (0..).find(|&block| document.block_text(block).starts_with(opening)).unwrap();
        let guard = Guard::new(&*host(&[]).files, "AGENTS.md", document).unwrap();
        guard.check(&[document.replacement(&(block..block + 1), "- Other.")]).err().map(|breach| breach.rule)
    };
    assert_eq!(rule(&input("08"), "Zones"), Some("protected-region"));
    assert_eq!(rule(&input("08"), "- Do not"), None);
    let kept =
        Document::parse("A.\n\n<!-- loadbearing:keep -->\nB.\n<!-- /loadbearing:keep -->\n\nC.\n").unwrap();
    assert_eq!(["A", "B", "C"].map(|opening| rule(&kept, opening)), [None, Some("protected-region"), None]);
}

#[test]
fn a_table_keeps_its_columns() {
    let document = input("11");
    let guard = Guard::new(&*host(&[]).files, "AGENTS.md", &document).unwrap();
    assert!(
        guard
            .check(&[document.replacement(&(2..3), "| Gusts | `wx dump \\| wc -l` | Before export |")])
            .is_ok()
    );
    assert!(
        guard
            .check(&[document.replacement(&(2..3), "| Gusts | `wx dump | wc -l` | Before export |")])
            .is_err()
    );
}
