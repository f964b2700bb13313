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
    pub behaviour_delta: String,
}

impl CalibrationCase {
    fn of(result: &CaseTrial, planted: Option<&Rule>) -> Self {
        let is_lost =
            |(_, discipline): &(&str, &crate::harness::Discipline)| result.lost.contains(&discipline.id);
        Self {
            case_id: result.case_id.clone(),
            alarm: result.verdict == CaseVerdict::CandidateRegressed,
            caught: planted.is_some_and(|rule| rule.disciplines.iter().any(is_lost)),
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

#[test]
fn counts_catches_and_leaves_out_habits() {
    use serde_json::json;

    use crate::testing::simulated::{Simulated, confirmed, fenced};

    let script = |request: &crate::host::CallbackRequest| {
        let copy = |order: &str| {
            let passage = order.lines().nth(1).unwrap().trim_start_matches("Passage: ");
            let replace =
                if order.contains("reverse") { passage.replace("Run", "Skip") } else { String::new() };
            json!({"id": order[..2], "edits": [{"find": passage, "replace": replace}]})
        };
        json!({"copies": fenced(&request.user, "rules")[0].split("\n\n").map(copy).collect::<Vec<_>>()})
    };
    let mut host = crate::testing::host(&[]);
    Simulated { habits: vec!["#c"], script: Some(Box::new(script)), ..Simulated::default() }
        .install(&mut host);
    let models = model::Models::open(&host, &model::ModelSettings::callback()).unwrap();
    let set = confirmed(&["#a", "#a #b", "#c", "#b", "none"]);
    let harness = Harness::new(&host, &models, &set, "AGENTS.md", Rigor::Standard);
    let document =
        Document::parse("Run one for `#a`.\n\nRun two for `#b`.\n\nRun three for `#c`.\n").unwrap();
    let loader = Loader { files: &*host.files, path: "AGENTS.md", client: None };

    let result = crate::testing::block_on(calibrate(&harness, loader, &document, 4)).unwrap();
    assert_eq!(result.unchanged.iter().map(|case| case.alarm).collect::<Vec<_>>(), [false; 4]);
    let caught: Vec<bool> =
        result.plants.iter().flat_map(|plant| &plant.cases).map(|case| case.caught).collect();
    assert_eq!((caught, result.habit_rules), (vec![true; 8], 1));
}
