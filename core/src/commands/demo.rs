//! The `demo` command.

use serde::Deserialize;

use crate::host::{Host, ProgressEvent, path};
use crate::report::SavedReport;
use crate::{Result, demo, store};

super::commands! {
    "demo" => demo(DemoRequest) -> SavedReport,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct DemoRequest {}

/// Leaves the sample, its smaller version and the report. It proposes nothing, since the sample is
/// not the user's file.
pub async fn demo(host: &Host, _: DemoRequest) -> Result<SavedReport> {
    let message = "This is a recording: a real model's replies, replayed through the real engine. Nothing is sent anywhere.";
    host.progress.emit(ProgressEvent::Note { message: message.to_owned() });
    store::write(&*host.files, demo::PATH, demo::DOCUMENT.as_bytes())?;
    let mut saved = demo::replay(host).await?.save(host)?;
    if let Some(candidate) = &saved.report.candidate {
        let path = path::join(path::parent(&saved.json_path), "candidate.md");
        store::write(&*host.files, &path, candidate.text.as_bytes())?;
        saved.candidate_path = Some(path);
    }
    Ok(saved)
}
