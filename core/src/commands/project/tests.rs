use futures_executor::block_on;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::testing::{host, inputs, seeded};

const OUT: &str = "/out.json";

fn exported(from: &Host, files: &[&str]) -> Vec<u8> {
    let request =
        ExportRequest { files: files.iter().map(|&path| path.into()).collect(), output: OUT.into() };
    block_on(export(from, request)).unwrap();
    from.files.read(OUT).unwrap().unwrap()
}

fn imported(into: &Host, bundle: &[u8], request: ImportRequest) -> Result<ImportOutcome> {
    into.files.write(OUT, bundle).unwrap();
    block_on(import(into, ImportRequest { file: OUT.into(), ..request }))
}

fn bundle_of(path: &str, text: &str) -> Vec<u8> {
    store::to_json(&json!({ "format": FORMAT, "version": 1, "files": { path: { "text": text } } }))
}

fn text(host: &Host, path: &str) -> Option<String> {
    host.files.read(path).unwrap().map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn documents_arrive_byte_for_byte() {
    for (name, bytes) in inputs() {
        let (from, into) = (host(&[]), host(&[]));
        from.files.write("a.md", &bytes).unwrap();
        imported(&into, &exported(&from, &["a.md"]), ImportRequest::default()).unwrap();
        assert_eq!(into.files.read("a.md").unwrap().unwrap(), bytes, "{name}");
    }
}

#[test]
fn a_file_loaded_on_demand_travels_with_its_document() {
    let from = host(&[("s/SKILL.md", "Read `references/a.md`."), ("s/references/a.md", "Be brief.")]);
    let into = host(&[]);
    imported(&into, &exported(&from, &["s/SKILL.md"]), ImportRequest::default()).unwrap();
    assert_eq!(text(&into, "s/references/a.md").unwrap(), "Be brief.");
}

#[test]
fn an_export_takes_the_work_and_what_it_rests_on() {
    let from = host(&[
        ("docs/AGENTS.md", "See @style.md, @../.env and @AGENTS.md."),
        ("docs/style.md", "Be brief."),
        ("README.md", "Unrelated."),
        (".env", "KEY=1"),
        (".loadbearing/cases/docs/AGENTS.md.json", "{}"),
        (".loadbearing/cases/.env.json", "{}"),
        (".loadbearing/journal/1.json", "{}"),
        (".loadbearing/journal/.gitignore", "*"),
        (".loadbearing/private/outcomes.jsonl", ""),
    ]);
    let bundle: Bundle = serde_json::from_slice(&exported(&from, &[])).unwrap();
    let paths: Vec<_> = bundle.files.keys().filter(|path| !path.starts_with(CASES)).collect();
    assert_eq!(paths, [".loadbearing/journal/1.json", "docs/AGENTS.md", "docs/style.md"]);
    assert!(describe(&bundle).contains("2 documents, with 2 case sets, 0 proposals and 1 saved model call"));
}

#[test]
fn an_export_replaces_only_an_export() {
    let from = host(&[("a.md", "Mine.")]);
    assert_eq!(exported(&from, &["a.md"]), exported(&from, &["a.md"]));
    let onto_itself = ExportRequest { files: vec!["a.md".into()], output: "a.md".into() };
    assert_eq!(block_on(export(&from, onto_itself)).unwrap_err().code, "output-exists");
}

#[test]
fn a_file_that_differs_is_replaced_only_on_request_and_with_a_backup() {
    let (into, bundle) = (host(&[("a.md", "Ours.")]), bundle_of("a.md", "Theirs."));
    assert_eq!(imported(&into, &bundle, ImportRequest::default()).unwrap_err().code, "import-conflict");
    let preview = imported(&into, &bundle, ImportRequest { dry_run: true, ..Default::default() }).unwrap();
    assert_eq!((preview.replaced, text(&into, "a.md").unwrap()), (vec!["a.md".into()], "Ours.".into()));

    let done = imported(&into, &bundle, ImportRequest { overwrite: true, ..Default::default() }).unwrap();
    assert_eq!(text(&into, "a.md").unwrap(), "Theirs.");
    assert_eq!(text(&into, &format!("{}/a.md", done.backup.unwrap())).unwrap(), "Ours.");
}

#[test]
fn an_import_writes_nothing_but_instructions_and_portable_state() {
    let endpoint = "base_url = \"http://localhost:1\"";
    for path in [
        "../a.md",
        "/a.md",
        "C:/a.md",
        "a\\..\\..\\a.md",
        "a/../a.md",
        "",
        ".git/a.md",
        "package.json",
        ".claude/settings.json",
        ".loadbearing",
        ".loadbearing/../run.sh",
        ".loadbearing/pending.json",
        ".loadbearing/Pending.json",
        ".loadbearing/write.lock",
        ".loadbearing/.gitignore",
        ".loadbearing/a/.git/config",
        ".loadbearing/private/a.json",
        ".loadbearing/config.toml",
        ".LOADBEARING/config.toml",
    ] {
        let into = host(&[]);
        let outcome = imported(&into, &bundle_of(path, endpoint), ImportRequest::default()).unwrap();
        assert_eq!((outcome.skipped.len(), outcome.exit_code()), (1, 1), "{path}");
        assert_ne!(text(&into, path).as_deref(), Some(endpoint), "{path}");
    }
    let limits = bundle_of(".loadbearing/config.toml", "spend_calls = 5");
    assert_eq!(imported(&host(&[]), &limits, ImportRequest::default()).unwrap().state_files, 1);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let code = |json: &str| imported(&host(&[]), json.as_bytes(), ImportRequest::default()).unwrap_err().code;
    assert_eq!(code(r#"{"version": 1, "cases": []}"#), "not-a-project");
    assert_eq!(code(r#"{"format": "loadbearing-project", "version": 2}"#), "newer-format");
    assert_eq!(
        code(r#"{"format": "loadbearing-project", "files": {"a.md": {"base64": "?"}}}"#),
        "bad-project"
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn arbitrary_bytes_are_refused(bytes: Vec<u8>) {
        prop_assert!(imported(&host(&[]), &bytes, ImportRequest::default()).is_err());
    }

    #[test]
    fn no_path_leaves_the_project(path in r"(\.loadbearing|\.\.?|/|\\|a|\.md|\.git|:){1,7}") {
        let outcome = imported(&host(&[]), &bundle_of(&path, "x"), ImportRequest::default()).unwrap();
        prop_assert!(!outcome.skipped.is_empty() || store::is_ordinary_path(&path));
    }
}
