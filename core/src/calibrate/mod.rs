//! `calibrate`: the gate's own error rates, on the user's model and cases.

mod plant;

use serde::{Deserialize, Serialize};

use crate::document::{Document, text};
use crate::harness::{
    Baseline, CaseTrial, CaseVerdict, DocumentVersion, Harness, Loader, Rigor, TrialPlan, WorstCase,
};
use crate::model::{self, Role};
use crate::{Error, Result};
use plant::Rule;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Calibration {
    pub version: u32,
    pub file: String,
    pub model: String,
    pub rigor: Rigor,
    /// The file against itself: one comparison for each case that has a discipline.
    pub unchanged: Vec<CalibrationCase>,
    pub plants: Vec<Plant>,
    /// Exercised rules that the model follows with no document. None of them is planted.
    pub habit_rules: usize,
    pub other_rules: usize,
    /// Of every role, replayed ones included.
    pub calls: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "PlantedFault"))]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Removed,
    Reversed,
}

/// A copy of the file that lost one rule.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Plant {
    pub fault: Fault,
    pub rule: String,
    pub line: usize,
    /// One comparison for each case that exercises the rule.
    pub cases: Vec<CalibrationCase>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CalibrationCase {
    pub case_id: String,
    /// Whether the gate reported a regression.
    pub alarm: bool,
    /// Whether it named the planted rule.
    pub caught: bool,
    /// Why it did not. Absent for a catch, and for the unchanged file.
    pub miss: Option<Miss>,
    pub behaviour_delta: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "CalibrationMiss"))]
#[serde(rename_all = "kebab-case")]
pub enum Miss {
    /// The judge found the behaviour in a run of the copy, and quoted it.
    StillShown,
    /// The copy left the behaviour out, and so did a second run of the original.
    Unstable,
}

impl CalibrationCase {
    fn of(result: &CaseTrial, planted: Option<&Rule>) -> Self {
        let among = |ids: &[String]| {
            planted.is_some_and(|rule| rule.disciplines.iter().any(|(_, held)| ids.contains(&held.id)))
        };
        let caught = among(&result.lost);
        let why = if among(&result.unstable) { Miss::Unstable } else { Miss::StillShown };
        Self {
            case_id: result.case_id.clone(),
            alarm: result.verdict == CaseVerdict::CandidateRegressed,
            caught,
            miss: (planted.is_some() && !caught).then_some(why),
            behaviour_delta: result.behaviour_delta.clone(),
        }
    }
}

/// Plants up to `each` removals and as many reversals.
pub async fn calibrate(
    harness: &Harness<'_>,
    loader: Loader<'_>,
    document: &Document,
    each: usize,
) -> Result<Calibration> {
    let (original, tokens) = (loader.load(document), document.size().tokens_estimate);
    // One trial for the file itself, one for no document, and at most one for each copy.
    let worst =
        WorstCase::of(harness.set.cases().len(), 2 + 2 * each, tokens, harness.rigor).plus(1, 2 * tokens);
    harness.models.announce(worst.calls, worst.tokens);
    let mut baseline = harness.baseline(document, &original).await?;
    harness.find_habits(&mut baseline, &original).await?;
    if let Some(why) = baseline.inconclusive() {
        return Err(Error::refused("inconclusive", why));
    }

    let (rules, habit_rules) = plant::rules(document, &baseline);
    // With few rules, each is planted both ways.
    let removed = rules.iter().take(each).map(|rule| (Fault::Removed, rule));
    let orders: Vec<(Fault, &Rule)> =
        removed.chain(rules.iter().rev().take(each).map(|rule| (Fault::Reversed, rule))).collect();
    harness.host.stage("Planting losses");
    let copies =
        if orders.is_empty() { Vec::new() } else { plant::copies(harness.models, document, &orders).await? };

    harness.host.stage("Comparing the file with itself and with each copy");
    let copies: Vec<DocumentVersion> = copies.iter().map(|copy| loader.load(copy)).collect();
    let arms = std::iter::once((&original, None))
        .chain(copies.iter().zip(orders.iter().map(|(_, rule)| Some(*rule))));
    let trials = arms
        .zip(1..)
        .map(|((version, rule), round)| compare(harness, &baseline, &original, version, rule, round));
    let mut results = model::all(trials).await?;
    let unchanged = results.remove(0);
    let plant = |((fault, rule), cases): (&(Fault, &Rule), _)| Plant {
        fault: *fault,
        rule: text::fold_whitespace(document.slice(&rule.span)),
        line: document.position(rule.span.start).line,
        cases,
    };
    Ok(Calibration {
        version: 1,
        file: loader.path.to_owned(),
        model: harness.models.name(Role::Runner),
        rigor: harness.rigor,
        unchanged,
        plants: orders.iter().zip(results).map(plant).collect(),
        habit_rules,
        other_rules: rules.len(),
        calls: harness.models.spent().including_replayed().calls,
    })
}

async fn compare(
    harness: &Harness<'_>,
    baseline: &Baseline,
    original: &DocumentVersion,
    version: &DocumentVersion,
    planted: Option<&Rule<'_>>,
    round: usize,
) -> Result<Vec<CalibrationCase>> {
    let only: Vec<String> = match planted {
        Some(rule) => rule.disciplines.iter().map(|(case_id, _)| (*case_id).to_owned()).collect(),
        None => baseline
            .cases
            .iter()
            .filter(|case| !case.disciplines_enforced.is_empty())
            .map(|case| case.case_id.clone())
            .collect(),
    };
    let plan = TrialPlan { only: Some(&only), ..TrialPlan::round(round) };
    let trial = harness.trial(&mut baseline.clone(), original, version, plan).await?;
    Ok(trial.cases.iter().map(|result| CalibrationCase::of(result, planted)).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::CallbackRequest;
    use crate::testing::simulated::{Simulated, confirmed, fenced};
    use crate::testing::{block_on, host};

    /// `removed` gives the text that stands where a removed rule was.
    fn calibrated(simulated: Simulated, removed: fn(&str) -> String) -> Calibration {
        let script = move |request: &CallbackRequest| {
            let copy = |order: &str| {
                let passage = order.lines().nth(1).unwrap().trim_start_matches("Passage: ");
                let replace =
                    if order.contains("reverse") { passage.replace("Run", "Skip") } else { removed(passage) };
                json!({"id": order[..2], "edits": [{"find": passage, "replace": replace}]})
            };
            json!({"copies": fenced(&request.user, "rules")[0].split("\n\n").map(copy).collect::<Vec<_>>()})
        };
        let mut host = host(&[]);
        Simulated { script: Some(Box::new(script)), ..simulated }.install(&mut host);
        let models = model::Models::open(&host, &model::ModelSettings::callback()).unwrap();
        let set = confirmed(&["#a", "#a #b", "#c", "#b", "none"]);
        let harness = Harness::new(&host, &models, &set, "AGENTS.md", Rigor::Standard);
        let document =
            Document::parse("Run one for `#a`.\n\nRun two for `#b`.\n\nRun three for `#c`.\n").unwrap();
        let loader = Loader { files: &*host.files, path: "AGENTS.md", client: None };
        block_on(calibrate(&harness, loader, &document, 4)).unwrap()
    }

    fn outcomes(result: &Calibration, fault: Fault) -> Vec<(bool, Option<Miss>)> {
        let plants = result.plants.iter().filter(|plant| plant.fault == fault);
        plants.flat_map(|plant| &plant.cases).map(|case| (case.caught, case.miss)).collect()
    }

    #[test]
    fn counts_catches_and_leaves_out_habits() {
        let result = calibrated(Simulated { habits: vec!["#c"], ..Simulated::default() }, |_| String::new());
        assert_eq!(
            Vec::from_iter(result.unchanged.iter().map(|case| (case.alarm, case.miss))),
            [(false, None); 4]
        );
        assert_eq!(outcomes(&result, Fault::Removed), [(true, None); 4]);
        assert_eq!(outcomes(&result, Fault::Reversed), [(true, None); 4]);
        assert_eq!(result.habit_rules, 1);
    }

    #[test]
    fn says_why_a_loss_was_missed() {
        let reworded = calibrated(Simulated::default(), |passage| passage.replace("Run", "Start"));
        assert_eq!(outcomes(&reworded, Fault::Removed), [(false, Some(Miss::StillShown)); 5]);

        let noisy = calibrated(Simulated { seed: 1, noise: 0.4, ..Simulated::default() }, |_| String::new());
        let mut misses = outcomes(&noisy, Fault::Removed);
        misses.retain(|(caught, _)| !caught);
        misses.dedup();
        assert_eq!(misses, [(false, Some(Miss::Unstable))]);
    }
}
