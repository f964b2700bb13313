//! A report's three files, and what a terminal says about it.

use serde::{Deserialize, Serialize};

use super::content::difference;
use super::outline::Part;
use super::{Prices, Report, ReportVerdict};
use crate::diff::printable;
use crate::document::sha256;
use crate::document::text::grouped;
use crate::host::{Host, path};
use crate::{Result, config, store};

/// A report left beside a rule file could be loaded as rules, so all outputs go here.
pub const OUTPUTS: &str = ".loadbearing/proposals";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SavedReport {
    pub report: Report,
    /// What `review` and `apply` take, if the run has something to propose.
    pub proposal_id: Option<String>,
    /// A copy of the candidate that passed, in the original's encoding.
    pub candidate_path: Option<String>,
    pub markdown_path: String,
    pub html_path: String,
    pub json_path: String,
    /// The verdict and the account in a few lines.
    pub summary: String,
}

/// As in `distill-agents-1a2b3c4d`.
pub fn output_name(workflow: &str, file: &str, hash: &str) -> String {
    let subject: String = path::stem(file).chars().take(32).collect();
    path::slug(&format!("{workflow} {subject} {}", &hash[..8])).to_lowercase()
}

impl Report {
    /// The names of the Markdown, HTML and JSON files.
    pub fn file_names(&self) -> [String; 3] {
        let kind = ["distillation", "distillation", "comparison", "map"][self.mode as usize];
        let name: String = path::stem(&self.original.path).chars().take(48).collect();
        ["md", "html", "json"]
            .map(|extension| format!("{}.{extension}", path::slug(&format!("{name} {kind} report"))))
    }

    /// Seals and writes a report that proposes nothing. A repeat of the run replaces it.
    pub fn save(self, host: &Host) -> Result<SavedReport> {
        let run = (
            &self.original,
            &self.candidate,
            &self.baseline.transfer_set_hash,
            &self.models,
            self.rigor,
            self.verdict,
        );
        let hash = sha256(serde_json::to_vec(&run).expect("reports have string keys"));
        let id = output_name(self.mode.name(), &self.original.path, &hash);
        self.save_in(host, &id)
    }

    /// As [`Report::save`], into the folder with this id.
    pub fn save_in(mut self, host: &Host, id: &str) -> Result<SavedReport> {
        self.prices = self.prices.or_else(|| configured_prices(host));
        let report = self.sealed();
        let [markdown_path, html_path, json_path] =
            report.file_names().map(|name| format!("{OUTPUTS}/{id}/{name}"));
        for (path, text) in
            [(&json_path, report.json()), (&markdown_path, report.markdown()), (&html_path, report.html())]
        {
            store::write(&*host.files, path, text.as_bytes())?;
        }
        Ok(SavedReport {
            summary: report.summary(),
            report,
            proposal_id: None,
            candidate_path: None,
            markdown_path,
            html_path,
            json_path,
        })
    }

    /// The verdict and the account in a few lines.
    pub fn summary(&self) -> String {
        let mut lines =
            vec![format!("{}  {}", self.verdict_line(), self.original.path), self.conclusion.clone()];
        if self.delivered().is_some() {
            let (before, after) = (self.original_size.characters, self.candidate_size.characters);
            lines.push(format!(
                "Size: {} to {} characters, {}",
                grouped(before),
                grouped(after),
                difference(before, after, true)
            ));
        }
        lines.push(format!("Coverage: {}", self.coverage_line()));
        let behaviour = if self.executed { "executed" } else { "stated" };
        lines.push(format!(
            "Behaviour {behaviour} by {}, at {} rigor.",
            self.model("runner"),
            self.rigor.name()
        ));
        let notable =
            self.trials().flat_map(|trial| &trial.cases).filter(|case| !case.behaviour_delta.is_empty());
        lines.extend(notable.map(|case| {
            format!(
                "  {} {}: {}",
                case.case_id,
                case.verdict.name(),
                crate::diff::excerpt(&case.behaviour_delta, 300)
            )
        }));
        for part in self.opening() {
            match part {
                Part::Lead(lead, text) | Part::Notice(_, lead, text) => {
                    lines.push(format!("{lead} {text}").trim().to_owned())
                }
                Part::Text(text) => lines.push(text),
                Part::List(items) => lines.extend(items.iter().map(|item| format!("  - {item}"))),
                _ => {}
            }
        }
        lines.retain(|line| !line.is_empty());
        printable(&lines.join("\n"))
    }
}

/// A fault in `[prices]` must not cost the user a finished run.
fn configured_prices(host: &Host) -> Option<Prices> {
    config::section::<Option<Prices>>(&*host.files, "prices").unwrap_or_else(|error| {
        host.warn(error.message);
        None
    })
}

impl SavedReport {
    pub fn text(&self) -> String {
        let mut text =
            format!("{}\n\nReport: {}\n        {}", self.summary, self.markdown_path, self.html_path);
        if let Some(id) = &self.proposal_id {
            let next = if self.report.verdict == ReportVerdict::Pass {
                format!("\n        loadbearing apply {id}")
            } else {
                String::new()
            };
            text += &format!("\nNext:   loadbearing review {id}{next}");
        }
        text
    }

    pub fn exit_code(&self) -> u8 {
        self.report.verdict.exit_code()
    }
}
