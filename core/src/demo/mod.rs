//! A recorded `distill`, replayed through the real engine. `docs/development.md` says how to record it.

use crate::Result;
use crate::cases::SetFile;
use crate::distill::{self, Options};
use crate::document::Document;
use crate::harness::{Harness, Loader, Rigor};
use crate::host::Host;
use crate::model::Models;
use crate::report::Report;

/// Under `.loadbearing/`, so that no agent takes it for the project's own rules.
pub const PATH: &str = ".loadbearing/demo/AGENTS.md";
pub const DOCUMENT: &str = include_str!("document.md");
const CASES: &str = include_str!("cases.json");
const RECORDING: &str = include_str!("recording.jsonl");

pub async fn replay(host: &Host) -> Result<Report> {
    run(host, &Models::replay(host, RECORDING)?).await
}

async fn run(host: &Host, models: &Models) -> Result<Report> {
    let set = SetFile::of(PATH, None).parse(CASES.as_bytes())?.confirmed()?;
    let harness = Harness::new(host, models, &set, PATH, Rigor::Standard);
    let loader = Loader { files: &*host.files, path: PATH, client: None };
    let (report, _) =
        distill::distill(&harness, loader, &Document::parse(DOCUMENT)?, Options::default()).await?;
    Ok(Report { recording: true, ..report })
}

#[test]
fn the_recording_answers_todays_prompts_and_holds_nothing_else() {
    let host = crate::testing::host(&[]);
    let models = Models::replay(&host, RECORDING).unwrap();
    let report = crate::testing::block_on(run(&host, &models)).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(report.verdict, crate::report::ReportVerdict::Pass);
    assert!(DOCUMENT.len() >= 6 * 1024 && report.delta.characters_removed > 0);
    assert_eq!(models.recording().lines().count(), RECORDING.lines().count(), "some replies are never used");
}
