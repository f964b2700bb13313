use proptest::prelude::*;

use super::clients::{self, Client, Loading};
use super::*;
use crate::document::Document;
use crate::testing::{host, input, inputs, seeded};

fn found(text: &str) -> Vec<Finding> {
    findings(&Document::parse(text).unwrap())
}

fn expect(pattern: Pattern, flagged: &[&str], silent: &[&str]) {
    let is_flagged = |text: &str| found(text).iter().any(|finding| finding.pattern == pattern);
    let missed = flagged.iter().filter(|text| !is_flagged(text));
    let wrong: Vec<_> = missed.chain(silent.iter().filter(|text| is_flagged(text))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn inspected(files: &[(&str, &str)], client: Option<Client>) -> CheckedFile {
    let (path, text) = files[0];
    inspect(Some(&*host(files).files), path, &Document::parse(text).unwrap(), client)
}

fn notices(files: &[(&str, &str)]) -> Vec<(&'static str, usize)> {
    inspected(files, None).notices.iter().map(|notice| (notice.code.code(), notice.line)).collect()
}

#[test]
fn finds_prohibitions() {
    let flagged = [
        "Be brief and do not guess.",
        "If the tide is out, don't launch.",
        "Sails must not be folded wet.",
        "Try to avoid jargon.",
        "Take care not to scratch the hull.",
        "Smoking is forbidden.",
        "Tape is not allowed on the mast.",
        "- No shoes on deck",
        "Use the winch, not your hands.",
        "We don't use staples.",
        "Under no circumstances leave the helm.",
        "| Do | Don't |\n|-|-|\n| Coil ropes | Knot ropes |",
        "## Things to avoid\n\nA short list.\n\n- Wet sails",
        "<forbidden>\n- Wet sails\n</forbidden>",
    ];
    let silent = [
        "You don't need to moor twice.",
        "The pump does not run at night.",
        "Don't forget the flag.",
        "Reef early to avoid trouble.",
        "If you don't have a chart, ask for one.",
        "Pick knots that are simple and do not slip.",
        "No need to signal.",
        "Why should we not tack?",
        "| Boat | Engine |\n|-|-|\n| Dinghy | ❌ |",
        "## Do's and Don'ts\n\n- Coil ropes",
        "## Do / Don't\n\n- Coil ropes",
    ];
    expect(Pattern::BareNegation, &flagged, &silent);
}

#[test]
fn finds_ordering_rules() {
    let flagged = [
        "Check the fuel before leaving.",
        "Hoist the sail only after the anchor is up.",
        "Never refuel while the engine runs.",
        "Once the tide has turned, cast off.",
        "Wait for the green light.",
        "Untie the stern first.",
    ];
    let silent = [
        "Take the first berth.",
        "Ring the bell once.",
        "Compare before and after.",
        "Put a space after the comma.",
    ];
    expect(Pattern::Ordering, &flagged, &silent);
}

#[test]
fn finds_vague_pointers() {
    let flagged = [
        "Bail as needed.",
        "Handle leaks appropriately.",
        "Stow it elsewhere.",
        "If the load is too large, split it.",
        "Use your judgement.",
    ];
    let silent = [
        "Bail when the water is over 5 cm.",
        "Leave as soon as possible.",
        "The sign is ambiguous.",
        "Sign it if required by the port.",
    ];
    expect(Pattern::VaguePointer, &flagged, &silent);
}

#[test]
fn finds_facts_that_have_no_action_beside_them() {
    let flagged = [
        "The gauge shows full even when the tank is dry.",
        "The logger silently ignores blank lines.",
        "A calm sea != a safe sea",
    ];
    let silent = ["The gauge is on the left.", "The pump does not stop by itself. Switch it off."];
    expect(Pattern::FactNotAction, &flagged, &silent);
}

#[test]
fn classifies_by_structure() {
    use Verdict::*;
    for (text, verdict, tier, quoted) in [
        ("Never tow at night because the line is invisible.", Preserve, 1, "because the line"),
        ("Don't oil the cleats — the ropes slip off them.", Preserve, 1, "the ropes slip"),
        ("Don't oil the cleats. The ropes are smooth.", Preserve, 1, "ropes are smooth"),
        ("- Don't oil the cleats\n  - The ropes are smooth", Preserve, 1, "ropes are smooth"),
        ("Don't oil the cleats.\n\n**Why:** ropes slip.", Preserve, 1, "Why"),
        ("Don't board while the crane is moving.", Preserve, 2, "while the crane"),
        ("Never write down the password.", Preserve, 2, "password"),
        ("Do not run `rm -rf`.", Preserve, 2, "rm -r"),
        ("Don't sail alone, even in calm water.", Preserve, 3, "even in calm"),
        ("Whistling is discouraged.", Preserve, 4, "Whistling"),
        ("Don't shout.", Convert, 2, "Don't shout"),
        ("Don't shout on the radio; speak clearly.", Convert, 3, "on the radio"),
        ("Bail as needed.", Confirm, 4, "as needed"),
    ] {
        let finding = &found(text)[0];
        assert_eq!((finding.verdict, finding.tier), (verdict, tier), "{text}");
        assert!(finding.reason.contains(quoted), "{text}: {}", finding.reason);
    }
}

#[test]
fn gives_the_spans_of_a_reason() {
    let text = "Don't oil the cleats.\n\nThis makes the ropes slip.";
    let reasons: Vec<&str> = found(text)[0].reason_spans.iter().map(|span| &text[span.clone()]).collect();
    assert_eq!(reasons, ["This makes the ropes slip."]);
}

#[test]
fn tells_instructions_from_explanation() {
    for (text, expected) in [
        ("Coil the ropes.", true),
        ("Ropes should be dry.", true),
        ("If it rains, we stay in.", true),
        ("Short names for boats", true),
        ("Every boat has a flag.", true),
        ("Required:\n\n- The flag is up.", true),
        ("Rangez les cordes dans le coffre.", true),
        ("绳子要放在箱子里。", true),
        ("The harbour was built in 1890.", false),
        ("This keeps the deck tidy.", false),
        ("Why:\n\n- The deck is small.", false),
    ] {
        let document = Document::parse(text).unwrap();
        let block = document.blocks().len() - 1;
        assert_eq!(
            is_instruction(&document, block, document.sentences(block)[0].clone()),
            expected,
            "{text}"
        );
    }
}

/// Each awkward input: the lines on which a prohibition starts, and its notices.
#[test]
fn reads_every_awkward_input() {
    let table: [(&[usize], &[&str]); 19] = [
        (&[18], &[]),
        (&[19], &[]),
        (&[21], &[]),
        (&[9], &["encoding"]),
        (&[4], &["encoding"]),
        (&[4], &["encoding"]),
        (&[], &["not-english"]),
        (&[8], &[]),
        (&[9], &["missing-import"]),
        (&[7], &[]),
        (&[6, 7], &[]),
        (&[16], &[]),
        (&[2, 5], &[]),
        (&[18], &[]),
        (&[3, 4, 5, 6, 7, 8], &[]),
        (&[5, 6, 15, 16, 23], &[]),
        (&[4, 5, 6, 8, 13], &[]),
        (&[], &["encoding", "not-english"]),
        (&[15], &[]),
    ];
    let (host, inputs) = (host(&[]), inputs());
    inputs.iter().for_each(|(name, bytes)| host.files.write(name, bytes).unwrap());
    assert_eq!(inputs.len(), table.len());
    for ((name, bytes), (bans, codes)) in inputs.iter().zip(table) {
        let file = inspect(Some(&*host.files), name, &Document::decode(bytes).unwrap(), None);
        let found = file.findings.iter().filter(|finding| finding.pattern == Pattern::BareNegation);
        assert_eq!(found.map(|finding| finding.line).collect::<Vec<_>>(), bans, "{name}");
        assert_eq!(file.notices.iter().map(|notice| notice.code.code()).collect::<Vec<_>>(), codes, "{name}");
    }
}

#[test]
fn every_rule_of_the_awkward_inputs_is_an_instruction() {
    let rules: [&[usize]; 19] = [
        &[3, 14, 18],
        &[3, 17, 19],
        &[13, 21],
        &[8, 9],
        &[3, 4, 5],
        &[3, 4, 5],
        &[3, 4, 9, 10, 14],
        &[7, 8],
        &[4, 7, 8, 9],
        &[6, 7, 15, 16],
        &[5, 6, 7],
        &[9, 16, 22],
        &[1, 2, 5],
        &[3, 4, 17, 18],
        &[3, 4, 5, 6, 7, 8, 9],
        &[5, 6, 7, 11, 15, 16, 20, 23],
        &[3, 4, 5, 6, 7, 8, 13, 16],
        &[3, 4, 5],
        &[3, 15],
    ];
    for (number, lines) in (1..).zip(rules) {
        let document = input(&format!("{number:02}"));
        let mut covered = Vec::new();
        for block in 0..document.blocks().len() {
            let sentences = document.sentences(block).into_iter();
            let instructions = sentences.filter(|span| is_instruction(&document, block, span.clone()));
            covered.extend(
                instructions
                    .flat_map(|span| document.position(span.start).line..=document.position(span.end).line),
            );
        }
        assert!(lines.iter().all(|line| covered.contains(line)), "{number}: {covered:?}");
    }
}

#[test]
fn counts_columns_in_characters() {
    let finding = &found("Café 🎭 is open. Do\r\nnot shout.")[0];
    assert_eq!((finding.line, finding.column, finding.end_line, finding.end_column), (1, 17, 2, 11));
}

#[test]
fn reads_rules_that_a_nested_fence_hides() {
    let text = "# A\n\n```\nNever board alone, because nobody will hear you.\n```sh\n# never\n```\n";
    let findings = found(text);
    assert_eq!((findings.len(), findings[0].line, &text[findings[0].cue.clone()]), (1, 4, "Never"));
    assert_eq!(notices(&[("a.md", text)]), [("nested-fence", 3)]);
}

#[test]
fn a_comment_silences_its_block_and_no_other() {
    let lines =
        |text| inspected(&[("a.md", text)], None).findings.iter().map(|found| found.line).collect::<Vec<_>>();
    assert_eq!(lines("- Don't shout. <!-- loadbearing:ignore -->\n- Don't run."), [2]);
    assert_eq!(lines("<!-- loadbearing:ignore bare-negation -- fine -->\nDon't shout.\n\nDon't run."), [4]);
    assert_eq!(lines("- Don't shout. <!-- loadbearing:ignore ordering -->"), [1]);
    assert_eq!(
        lines("Don't shout.\n\nBail as needed.\n\n<!-- loadbearing:ignore-file bare-negation -->"),
        [3]
    );
    assert_eq!(notices(&[("a.md", "<!-- loadbearing:ignore missing-import -->\n@gone.md")]), []);
    assert!(found("Never print a password. <!-- loadbearing:ignore -->")[0].is_battle_scar());
}

#[test]
fn shares_the_codex_cap_down_the_folder_chain() {
    let root = "x".repeat(clients::CODEX_BYTES - 12);
    let files = [("a/b/AGENTS.md", "# One\n\nabcdé\n\n# Two\n\nLost.\n"), ("AGENTS.md", root.as_str())];
    let loaded = clients::loaded(
        Client::Codex,
        files[0].0,
        &Document::parse(files[0].1).unwrap(),
        &*host(&files).files,
    );
    assert_eq!(loaded.text, "# One\n\nabcd");
    let cut: Vec<_> =
        loaded.cut_sections.iter().map(|section| (section.name.as_str(), section.whole)).collect();
    assert_eq!(cut, [("One", false), ("Two", true)]);
    assert_eq!(notices(&files), [("size-limit", 3)]);
    assert_eq!(notices(&files[..1]), []);
}

#[test]
fn loads_imports_and_comments_as_each_client_does() {
    let files = [
        ("CLAUDE.md", "<!-- aside -->\nTop @a.md @/etc/b.md\n"),
        ("a.md", "Inner @CLAUDE.md"),
        ("/etc/b.md", "Outside"),
    ];
    let text = |client| {
        clients::loaded(client, "CLAUDE.md", &Document::parse(files[0].1).unwrap(), &*host(&files).files).text
    };
    let has = |client| ["aside", "Inner", "Outside"].map(|word| text(client).contains(word));
    assert_eq!(has(Client::Claude), [false, true, false]);
    assert_eq!(has(Client::Gemini), [true, true, false]);
    assert_eq!(text(Client::Codex), files[0].1);
    assert_eq!(text(Client::Claude).matches("Top").count(), 1);
}

#[test]
fn knows_when_each_client_loads_a_file() {
    use {Client::*, Loading::*};
    for (client, path, text, expected) in [
        (Codex, "AGENTS.md", "", Some(Always)),
        (Cursor, "web/AGENTS.md", "", Some(OnDemand)),
        (Claude, "AGENTS.md", "", None),
        (Gemini, "AGENTS.md", "", None),
        (Claude, ".claude/rules/a.md", "", Some(Always)),
        (Claude, ".claude/rules/a.md", "---\npaths:\n  - src/**\n---\n", Some(OnDemand)),
        (Cursor, ".cursor/rules/a.mdc", "---\nglobs: *.ts\nalwaysApply: true\n---\n", Some(Always)),
        (Cursor, ".cursor/rules/a.mdc", "---\nalwaysApply: false\n---\n", Some(OnDemand)),
        (Cursor, ".cursor/rules/a.md", "", None),
        (Copilot, ".github/instructions/x/a.instructions.md", "", Some(OnDemand)),
        (Claude, ".claude/skills/a/SKILL.md", "", Some(OnDemand)),
        (Gemini, ".claude/skills/a/SKILL.md", "", None),
    ] {
        let loading = client.loading(path, &Document::parse(text).unwrap(), &|other| other == "CLAUDE.md");
        assert_eq!(loading, expected, "{client:?} {path}");
    }
}

#[test]
fn finds_the_root_of_another_repository() {
    let rule = "Coil the ropes.";
    let other = [
        ("/o/AGENTS.md", rule),
        ("/o/r/.git", ""),
        ("/o/r/AGENTS.md", rule),
        ("/o/r/.claude/rules/a.md", rule),
    ];
    let with = |path| inspected(&[&[(path, rule)], &other[..]].concat(), None);
    let (nested, root) = (with("/o/r/web/AGENTS.md"), with("/o/r/AGENTS.md"));
    assert!(nested.loads[0].tokens_always == 0 && nested.notices[0].message.contains("/o/r/AGENTS.md:1"));
    assert!(root.loads[0].tokens_always > 0 && root.notices.is_empty());
    assert!(with("/o/r/.claude/rules/a.md").loads[0].tokens_always > 0);
    assert_eq!(with("web/.claude/rules/a.md").loads[0].tokens_always, 0);
}

#[test]
fn notices_rules_stated_twice() {
    assert_eq!(
        notices(&[("a.md", "Don't oil the cleats.\n\n- Do **not** oil the cleats")]),
        [("duplicate-rule", 3)]
    );
    assert_eq!(notices(&[("a.md", "Oil the cleats.\n\nNever:\n\n- Oil the cleats.")]), []);
    assert_eq!(notices(&[("a.md", "Run `a` on deck.\n\nRun `b` on deck.")]), []);
    let rule = "Coil the ropes.";
    assert_eq!(notices(&[("web/AGENTS.md", rule), ("AGENTS.md", rule)]), [("duplicate-rule", 1)]);
    assert_eq!(
        notices(&[("CLAUDE.md", "@x.md\n\nCoil the ropes."), ("x.md", rule)]),
        [("duplicate-rule", 3)]
    );
    assert_eq!(notices(&[("web/AGENTS.md", rule), ("api/AGENTS.md", rule)]), []);
}

#[test]
fn notices_skill_headers_and_advice() {
    let skill = |header: &str| notices(&[("skills/knots/SKILL.md", &format!("---\n{header}\n---\nTie it."))]);
    assert_eq!(skill("name: knots\ndescription: Use when: tying"), []);
    assert_eq!(skill("name: Knots\ndescription: x"), [("skill-header", 2)]);
    assert_eq!(skill("name: ropes\ndescription: x"), [("skill-header", 2)]);
    assert_eq!(skill("name: knots"), [("skill-header", 1)]);
    assert_eq!(skill(&format!("name: knots\ndescription: {}", "é".repeat(1024))), []);
    assert_eq!(skill(&format!("name: knots\ndescription: {}", "é".repeat(1025))), [("skill-header", 3)]);
    assert_eq!(notices(&[("CLAUDE.md", &"x\n".repeat(200))]), []);
    assert_eq!(notices(&[("CLAUDE.md", &"x\n".repeat(201))]), [("size-advice", 201)]);
    assert_eq!(notices(&[(".cursor/rules/a.md", "x")]), [("not-loaded", 1)]);
}

#[test]
fn every_code_has_a_page() {
    assert!(explain::all().all(|page| page.body.len() > 40));
}

fn survives(document: &Document) {
    let file = inspect(None, "AGENTS.md", document, None);
    for finding in &file.findings {
        assert_eq!(document.slice(&finding.span), finding.text);
        assert!(
            finding.span.start <= finding.cue.start && finding.cue.end <= finding.span.end,
            "{finding:?}"
        );
        finding.reason_spans.iter().for_each(|span| assert!(!document.slice(span).is_empty()));
    }
    let emphasis = output::Emphasis { show_preserved: true, ..Default::default() };
    output::text::TextReport::new(&emphasis, "").add(&file, document);
    for block in 0..document.blocks().len() {
        for span in document.sentences(block) {
            is_safety_rule(document.slice(&span));
            names_action(document.slice(&span));
            is_instruction(document, block, span);
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn spans_hold_in_any_prose(pieces in prop::collection::vec(prop::sample::select(
        "never |Do not |don’t |not |no |avoid |to |before |first |only |as needed|because |the |is |use |delete files|own |\
         é|漢|❌|:x:|. |, |: |?| - |(|)|`|\"|“|”|'|**|<|>|<!--|-->|](|\\|\n|\r|\n\n|\n- |\n> |\n# |\n```\n|```a\n|@a.md|a://| ".split('|').chain(["|", "\n|-|-|\n|"]).collect::<Vec<_>>()), 0..24)) {
        survives(&Document::parse(&pieces.concat()).unwrap());
    }

    #[test]
    fn survives_any_bytes(bytes in prop::collection::vec(1..=u8::MAX, 0..120)) {
        if let Ok(document) = Document::decode(&bytes) {
            survives(&document);
        }
    }
}
