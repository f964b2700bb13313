//! The `calibrate` command.

use serde::Deserialize;

use super::Outcome;
use crate::calibrate::{Calibration, CalibrationCase, Fault, Miss};
use crate::config::ModelSettings;
use crate::document::text;
use crate::harness::{Harness, Loader, Rigor};
use crate::host::Host;
use crate::model::Models;
use crate::{Error, Result, store};

super::commands! {
    "calibrate" => calibrate(CalibrateRequest) -> Calibration,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CalibrateRequest {
    pub file: String,
    pub cases: Option<String>,
    pub model: ModelSettings,
    pub rigor: Rigor,
    /// How many rules to remove, and how many to reverse. 4 if absent.
    pub plants: Option<usize>,
}

pub async fn calibrate(host: &Host, request: CalibrateRequest) -> Result<Calibration> {
    let each = request.plants.unwrap_or(4);
    if each > 25 {
        return Err(Error::usage(
            "too-many-plants",
            format!("{each} plants of each kind are over the limit of 25. Ask for fewer."),
        ));
    }
    let document = store::read_document(&*host.files, &request.file)?;
    let set = super::cases::confirmed(host, &request.file, request.cases.as_deref(), &document)?;
    let models = Models::open(host, &request.model)?;
    let harness = Harness::new(host, &models, &set, &request.file, request.rigor);
    let loader = Loader { files: &*host.files, path: &request.file, client: None };
    crate::calibrate::calibrate(&harness, loader, &document, each).await
}

impl Outcome for Calibration {
    fn text(&self) -> String {
        let alarms: Vec<&CalibrationCase> = self.unchanged.iter().filter(|case| case.alarm).collect();
        let mut lines = vec![
            format!("The gate on {}, with {} at {} rigor:\n", self.file, self.model, self.rigor.name()),
            format!(
                "  Unchanged file  {} in {}",
                text::count(alarms.len(), "false alarm"),
                text::count(self.unchanged.len(), "comparison")
            ),
        ];
        let mut misses = Vec::new();
        for (fault, label) in [(Fault::Removed, "Rule removed "), (Fault::Reversed, "Rule reversed")] {
            let plants: Vec<_> = self.plants.iter().filter(|plant| plant.fault == fault).collect();
            let cases: Vec<_> =
                plants.iter().flat_map(|plant| plant.cases.iter().map(move |case| (plant, case))).collect();
            lines.push(format!(
                "  {label}   caught and named in {} of {} copies ({} of {})",
                plants.iter().filter(|plant| plant.cases.iter().any(|case| case.caught)).count(),
                plants.len(),
                cases.iter().filter(|(_, case)| case.caught).count(),
                text::count(cases.len(), "comparison"),
            ));
            misses.extend(cases.iter().filter_map(|(plant, case)| {
                let why = match case.miss? {
                    Miss::StillShown => "the model still showed the behaviour",
                    Miss::Unstable => "the original did not repeat the behaviour",
                };
                Some(format!(
                    "Missed in {}: line {}, \"{}\" ({}): {why}.{}",
                    case.case_id,
                    plant.line,
                    text::excerpt(&plant.rule),
                    label.trim().to_lowercase(),
                    if case.alarm { " Another rule was named." } else { "" }
                ))
            }));
        }
        lines.push(format!(
            "\nThe model follows {} of the {} by habit, with no document; those were left out. This took {}.",
            self.habit_rules,
            text::count(self.habit_rules + self.other_rules, "exercised rule"),
            text::count(self.calls, "call")
        ));
        lines.extend(
            alarms.iter().map(|case| format!("False alarm in {}: {}", case.case_id, case.behaviour_delta)),
        );
        [lines, misses].concat().join("\n")
    }
}
