//! `verify`, and `report`, which renders a stored or linked report for reading and sharing.

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::diff::printable;
use crate::host::Host;
use crate::report::{Opened, SavedReport, link};
use crate::{Error, Result, store};

super::commands! {
    "verify" => verify(VerifyRequest) -> VerifyOutcome,
    "report" => report(ReportRequest) -> ReportOutcome,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct VerifyRequest {
    /// A report's JSON, HTML or Markdown file.
    pub path: Option<String>,
    /// In place of `path`: a share link, or the part of it that holds the report.
    pub link: Option<String>,
    /// A file that should be the report's original or its candidate.
    pub file: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct VerifyOutcome {
    pub verified: bool,
    /// The report's own verdict.
    pub verdict: String,
    pub faults: Vec<String>,
    /// `original` or `candidate`, if a file was given and is one of them.
    pub file_is: Option<String>,
    pub message: String,
}

fn open(host: &Host, path: Option<&str>, link: Option<&str>) -> Result<Opened> {
    match (path, link) {
        (Some(path), None) => Opened::from_file(&*host.files, path),
        (None, Some(link)) => Opened::from_link(link),
        _ => Err(Error::usage("no-report", "Name one report: either its file or a link.")),
    }
}

pub async fn verify(host: &Host, request: VerifyRequest) -> Result<VerifyOutcome> {
    let mut opened = open(host, request.path.as_deref(), request.link.as_deref())?;
    let mut fit = None;
    if let Some(file) = &request.file {
        fit = opened.side_of(&store::read_document(&*host.files, file)?).map(|side| (file.as_str(), side));
        if fit.is_none() {
            opened.faults.push(format!("{file} is neither the original nor the candidate of this report."));
        }
    }
    Ok(verification(&opened, fit))
}

fn verification(opened: &Opened, fit: Option<(&str, &str)>) -> VerifyOutcome {
    let (verified, verdict) = (opened.faults.is_empty(), opened.report.verdict_line());
    let message = if verified {
        let fits = fit.map(|(file, side)| format!(" {file} is its {side}.")).unwrap_or_default();
        format!(
            "Verified: the report on {} is intact, and its verdict, {verdict}, follows from its replies.{fits} \
            This does not show who made it.",
            opened.report.original.path
        )
    } else {
        "Not verified. Do not rely on this report; ask for the original, or run it again.".to_owned()
    };
    VerifyOutcome {
        verified,
        verdict,
        faults: opened.faults.clone(),
        file_is: fit.map(|(_, side)| side.to_owned()),
        message,
    }
}

impl Outcome for VerifyOutcome {
    fn text(&self) -> String {
        printable(
            &self.faults.iter().fold(self.message.clone(), |text, fault| format!("{text}\n  - {fault}")),
        )
    }

    fn exit_code(&self) -> u8 {
        if self.verified { 0 } else { 3 }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ReportRequest {
    pub path: Option<String>,
    pub link: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ReportOutcome {
    /// For downloads, without an extension.
    pub file_name: String,
    pub summary: String,
    pub html: String,
    pub markdown: String,
    pub json: String,
    pub verification: VerifyOutcome,
    /// What goes after the last `/` of a share link's fragment. `None` if the link would be too long.
    pub link: Option<String>,
    /// What a link or file gives away. To be shown before it is shared.
    pub contents: String,
}

pub async fn report(host: &Host, request: ReportRequest) -> Result<ReportOutcome> {
    let opened = open(host, request.path.as_deref(), request.link.as_deref())?;
    let [markdown_name, ..] = opened.report.file_names();
    Ok(ReportOutcome {
        file_name: crate::host::path::stem(&markdown_name).to_owned(),
        summary: opened.report.summary(),
        html: opened.html(),
        markdown: opened.report.markdown(),
        verification: verification(&opened, None),
        link: link::encode(&opened.json),
        contents: opened.contents(),
        json: opened.json,
    })
}

impl Outcome for ReportOutcome {
    fn text(&self) -> String {
        format!("{}\n\n{}", self.summary, self.verification.text())
    }

    fn exit_code(&self) -> u8 {
        self.verification.exit_code()
    }
}

impl Outcome for SavedReport {
    fn text(&self) -> String {
        let heat = self.report.map.as_ref().map(|map| crate::map::heat_text(map) + "\n\n");
        heat.unwrap_or_default() + &SavedReport::text(self)
    }

    fn exit_code(&self) -> u8 {
        SavedReport::exit_code(self)
    }
}
