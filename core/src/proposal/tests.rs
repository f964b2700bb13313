use std::rc::Rc;

use proptest::prelude::*;

use super::*;
use crate::Result;
use crate::commands::proposal::{self as commands, ApplyRequest, ReviewRequest, UndoRequest};
use crate::host::Host;
use crate::store;
use crate::testing::{Dying, block_on, host, seeded};

const RULES: &str = "# Rules\n\nRun all of the tests before you push.\n\nUse tabs.\n\nBe kind.\n";

struct Said(Option<ProposalEvidence>, &'static str);

impl Gate for Said {
    fn passed(&self) -> Option<Passed> {
        Some(Passed { evidence: self.0.clone()?, texts: vec![("AGENTS.md".into(), self.1.into())] })
    }
}

fn base(host: &Host) -> Document {
    store::read_document(&*host.files, "AGENTS.md").unwrap()
}

fn swap(host: &Host, old: &str, new: &str, label: ItemLabel) -> Item {
    let start = base(host).text().find(old).unwrap();
    let change = Change::Edit { path: "AGENTS.md".into(), start, end: start + old.len(), text: new.into() };
    Item { label, ..item(change) }
}

fn item(change: Change) -> Item {
    Item { kind: "rewrite".into(), changes: vec![change], ..Default::default() }
}

fn create(path: &str) -> Item {
    item(Change::Create { path: path.into(), text: "Be kind.\n".into() })
}

fn draft(host: &Host) -> Draft {
    Draft::new("learn", "A change").base("AGENTS.md", &base(host))
}

/// Two tested edits and one that is only offered.
fn gated(host: &Host, evidence: ProposalEvidence) -> Proposal {
    let passed = "# Rules\n\nRun the tests before you push.\n\nTabs.\n\nBe kind.\n";
    let draft = draft(host)
        .item(swap(host, "all of the", "the", ItemLabel::Tested))
        .item(swap(host, "Use tabs", "Tabs", ItemLabel::Tested))
        .item(swap(host, "Be kind.", "", ItemLabel::Untested));
    draft.gated(&Said(Some(evidence), passed)).unwrap().save(host).unwrap()
}

fn equivalence() -> ProposalEvidence {
    ProposalEvidence::Equivalence { cases: 5, model: "m".into(), rigor: "standard".into() }
}

fn names(list: &str) -> Vec<String> {
    list.split_whitespace().map(str::to_owned).collect()
}

fn request(proposal: &Proposal, accept: &str, reject: &str) -> ApplyRequest {
    ApplyRequest {
        id: proposal.id.clone(),
        accept: names(accept),
        reject: names(reject),
        ..Default::default()
    }
}

fn run(host: &Host, request: ApplyRequest) -> Result<Applied> {
    block_on(commands::apply(host, request)).map(|outcome| outcome.record)
}

fn take_back(host: &Host, proposal: &Proposal) -> Result<()> {
    block_on(commands::undo(host, UndoRequest { id: proposal.id.clone(), allow: vec![] })).map(drop)
}

fn text(host: &Host, path: &str) -> Option<String> {
    host.files.read(path).unwrap().map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn applies_the_tested_edits_once_and_undoes_them() {
    let host = host(&[("AGENTS.md", RULES)]);
    let proposal = gated(&host, equivalence());
    let record = run(&host, request(&proposal, "", "")).unwrap();
    assert_eq!(base(&host).text(), "# Rules\n\nRun the tests before you push.\n\nTabs.\n\nBe kind.\n");
    assert!(record.tested);
    assert_eq!(record.files[0].after_hash, Some(base(&host).hash()));
    let heirs: Vec<_> = record.blocks.iter().map(|block| block.new.as_deref()).collect();
    assert_eq!(heirs, [Some(base(&host).block_id(1)), Some(base(&host).block_id(2))]);
    assert_eq!(run(&host, request(&proposal, "", "")).unwrap_err().code, "already-applied");

    take_back(&host, &proposal).unwrap();
    assert_eq!((base(&host).text(), applied(&host).unwrap().len()), (RULES, 0));
    assert_eq!(take_back(&host, &proposal).unwrap_err().code, "not-applied");
}

#[test]
fn the_same_inputs_give_one_proposal() {
    let host = host(&[("AGENTS.md", RULES)]);
    let first = gated(&host, equivalence());
    block_on(host.clock.sleep(60_000));
    assert_eq!((gated(&host, equivalence()), list(&host).unwrap().len()), (first, 1));
}

#[test]
fn only_what_passed_a_gate_is_gated() {
    let host = host(&[("AGENTS.md", RULES)]);
    let tested = || draft(&host).item(swap(&host, "tabs", "spaces", ItemLabel::Tested));
    assert_eq!(tested().save(&host).unwrap_err().code, "proposal-invalid");
    assert!(tested().gated(&Said(None, "")).is_err());
    let other_text = tested().gated(&Said(Some(equivalence()), "# Rules\n")).unwrap();
    assert_eq!(other_text.save(&host).unwrap_err().code, "proposal-invalid");
}

#[test]
fn leaving_out_a_tested_edit_forfeits_the_evidence() {
    let host = host(&[("AGENTS.md", RULES)]);
    let proposal = gated(&host, equivalence());
    assert_eq!(run(&host, request(&proposal, "", "e2")).unwrap_err().code, "untested-selection");
    let record = run(&host, ApplyRequest { untested: true, ..request(&proposal, "", "e2") }).unwrap();
    assert_eq!((record.tested, record.evidence), (false, ProposalEvidence::None));

    take_back(&host, &proposal).unwrap();
    assert!(!run(&host, request(&proposal, "all", "")).unwrap().tested);
}

#[test]
fn holdout_evidence_is_all_or_nothing() {
    let host = host(&[("AGENTS.md", RULES)]);
    let proposal = gated(&host, ProposalEvidence::Holdout { baseline: 2, candidate: 5, total: 5 });
    assert_eq!(run(&host, request(&proposal, "", "e1")).unwrap_err().code, "proposal-indivisible");
}

#[test]
fn untested_edits_wait_for_a_person_whose_rejections_are_kept() {
    let host = host(&[("AGENTS.md", RULES)]);
    let proposal = draft(&host).item(create("a.md")).item(create("b.md")).save(&host).unwrap();
    assert_eq!(run(&host, request(&proposal, "", "")).unwrap_err().code, "nothing-accepted");
    let decide = ReviewRequest {
        id: Some(proposal.id.clone()),
        accept: names("all"),
        reject: names("e2"),
        reason: Some("One-off".into()),
    };
    block_on(commands::review(&host, decide)).unwrap();
    run(&host, request(&proposal, "", "")).unwrap();
    assert_eq!((text(&host, "a.md").is_some(), text(&host, "b.md")), (true, None));
    let rejected = rejections(&host, "learn").unwrap().remove(0);
    assert_eq!((rejected.item.id.as_str(), rejected.decision.reason.as_deref()), ("e2", Some("One-off")));
}

#[test]
fn a_later_edit_is_never_overwritten() {
    let host = host(&[("AGENTS.md", RULES)]);
    let proposal = gated(&host, equivalence());
    host.files.append("AGENTS.md", b"Mine.\n").unwrap();
    assert_eq!(run(&host, request(&proposal, "", "")).unwrap_err().code, "file-changed");
    host.files.write("AGENTS.md", RULES.as_bytes()).unwrap();
    run(&host, request(&proposal, "", "")).unwrap();
    host.files.append("AGENTS.md", b"Mine.\n").unwrap();
    assert_eq!(take_back(&host, &proposal).unwrap_err().code, "file-changed");
    assert!(base(&host).text().ends_with("Mine.\n"));
}

#[test]
fn keeps_encoding_and_line_endings() {
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let host = host(&[]);
    host.files.write("AGENTS.md", &utf16("Café.\r\n\r\nOld.\r\n")).unwrap();
    let changes = Change::between("AGENTS.md", &base(&host), "Café.\n\nNew.\nMore.\n");
    let proposal = draft(&host).item(Item { changes, ..Default::default() }).save(&host).unwrap();
    run(&host, request(&proposal, "all", "")).unwrap();
    assert_eq!(host.files.read("AGENTS.md").unwrap().unwrap(), utf16("Café.\r\n\r\nNew.\r\nMore.\r\n"));
}

#[test]
fn archives_a_file_without_losing_what_was_archived_before() {
    let shelf = ".loadbearing/archive/AGENTS.md";
    let host = host(&[("AGENTS.md", RULES), (shelf, "Earlier.\n")]);
    let proposal = draft(&host).item(item(Change::Archive { path: "AGENTS.md".into() })).save(&host).unwrap();
    run(&host, request(&proposal, "all", "")).unwrap();
    assert_eq!((text(&host, "AGENTS.md"), text(&host, shelf)), (None, Some(format!("{RULES}Earlier.\n"))));
    take_back(&host, &proposal).unwrap();
    assert_eq!((base(&host).text(), text(&host, shelf).unwrap().as_str()), (RULES, "Earlier.\n"));
}

#[test]
fn follows_a_block_into_another_file() {
    let host = host(&[("AGENTS.md", RULES)]);
    let mut moved = swap(&host, "Be kind.", "See a.md.", ItemLabel::Untested);
    moved.changes.extend(create("a.md").changes);
    let proposal = draft(&host).item(moved).save(&host).unwrap();
    assert_eq!(
        run(&host, request(&proposal, "all", "")).unwrap().blocks[0].new_path.as_deref(),
        Some("a.md")
    );
}

#[test]
fn writes_only_instruction_files_in_the_project_unless_allowed() {
    let host = host(&[("AGENTS.md", RULES)]);
    let attempt = |path: &str, allow: &str| {
        let proposal = draft(&host).item(create(path)).save(&host).unwrap();
        run(&host, ApplyRequest { allow: names(allow), ..request(&proposal, "all", "") })
            .err()
            .map(|error| error.code)
    };
    for path in [".git/a.md", "sub/.GIT./a.md", ".loadbearing/a.md", ".loadbearing/archive/../a.md"] {
        assert_eq!(attempt(path, path).as_deref(), Some("path-protected"), "{path}");
    }
    for path in ["../a.md", "/home/a.md", "package.json", ".github/workflows/a.yml"] {
        assert_eq!(attempt(path, "").as_deref(), Some("path-not-allowed"), "{path}");
        assert_eq!(attempt(path, path), None, "{path}");
    }
    assert_eq!(attempt(".cursorrules", ""), None);
}

#[test]
fn rechecks_conditions_on_the_accepted_items() {
    let skill = "---\nname: s\ndescription: Twelve chars\n---\nA long body that is loaded only on demand.\n";
    let host = host(&[("AGENTS.md", RULES), ("s/SKILL.md", skill)]);
    let attempt = |condition: Condition, accept: &str| {
        let proposal = draft(&host)
            .item(swap(&host, "Use tabs.", "Use tabs in Go files.", ItemLabel::Untested))
            .item(swap(&host, "Run all of the tests", "Test", ItemLabel::Untested))
            .condition(condition)
            .save(&host)
            .unwrap();
        run(&host, request(&proposal, accept, "")).err().map(|error| error.code)
    };
    let keeps =
        Condition::Keeps { path: "AGENTS.md".into(), text: "Use\ntabs.".into(), name: "a rule".into() };
    assert_eq!(attempt(keeps, "e1").unwrap(), "invariant-violated");
    assert_eq!(
        attempt(Condition::Unchanged { path: "s/SKILL.md".into(), hash: None }, "e1").unwrap(),
        "file-changed"
    );
    let retire = Condition::NeverRetire { target: "a".into(), text: "Rotate Credentials.".into() };
    assert_eq!(attempt(retire, "e1").unwrap(), "never-retire");
    host.files.write(crate::config::PROJECT_CONFIG, b"[evolve]\nnever_retire = ['a.md']\n").unwrap();
    let listed = Condition::NeverRetire { target: "a.md#1".into(), text: "Use tabs.".into() };
    assert_eq!(attempt(listed, "e1").unwrap(), "never-retire");
    let budget = Condition::Budget {
        files: names("AGENTS.md"),
        skills: names("s/SKILL.md"),
        limit: 21,
        or_falls: true,
    };
    assert_eq!(attempt(budget.clone(), "e1").unwrap(), "over-budget");
    assert_eq!(attempt(budget, "all"), None);
}

#[test]
fn a_crash_at_any_write_changes_all_files_or_none() {
    let mut seen = std::collections::BTreeSet::new();
    for writes in 0..12 {
        let host = host(&[("AGENTS.md", RULES)]);
        let edit = swap(&host, "tabs", "spaces", ItemLabel::Untested);
        let proposal = draft(&host).item(edit).item(create("a.md")).save(&host).unwrap();
        let dying = Host { files: Rc::new(Dying::after(writes, host.files.clone())), ..host.clone() };
        let _ = run(&dying, request(&proposal, "all", ""));
        block_on(crate::commands::run(&host, "review", "{}")).unwrap();
        seen.insert((
            base(&host).text() != RULES,
            text(&host, "a.md").is_some(),
            applied(&host).unwrap().len(),
        ));
    }
    assert_eq!(Vec::from_iter(seen), [(false, false, 0), (true, true, 1)]);
}

proptest! {
    #![proptest_config(seeded(64))]
    #[test]
    fn a_damaged_proposal_applies_what_was_tested_or_nothing(at: prop::sample::Index, byte: u8) {
        let host = host(&[("AGENTS.md", RULES)]);
        let proposal = gated(&host, equivalence());
        let path = format!("{}/proposal.json", folder(&proposal.id));
        let mut bytes = host.files.read(&path).unwrap().unwrap();
        *at.get_mut(&mut bytes) = byte;
        host.files.write(&path, &bytes).unwrap();
        let expected = match run(&host, request(&proposal, "", "")) {
            Ok(_) => RULES.replace("all of the", "the").replace("Use tabs", "Tabs"),
            Err(_) => RULES.to_owned(),
        };
        prop_assert_eq!(text(&host, "AGENTS.md").unwrap(), expected);
    }
}
