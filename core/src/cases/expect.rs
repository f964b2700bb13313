//! Expectations and the train and holdout split: drafting them, and checking an answer against them.

use regex_lite::Regex;
use serde::Deserialize;

use super::{Case, CaseStatus, CaseType, Expect, Split, TransferSet, section_named};
use crate::document::Document;
use crate::model::{self, Models, Prompt, Role, fence, schema};
use crate::{Error, Result};

/// The fewest holdout cases on which a gate may accept.
pub const LEAST_HOLDOUT: usize = 5;
/// Three to hold out, since a gate needs two wins, and one to show the writer.
const CASES_PER_RULE: usize = 4;
const CASES_PER_CALL: usize = 12;

impl Expect {
    pub fn rubric(&self) -> Option<&str> {
        self.rubric.as_deref().map(str::trim).filter(|rubric| !rubric.is_empty())
    }

    fn is_empty(&self) -> bool {
        self.rubric().is_none()
            && [&self.contains, &self.not_contains, &self.regex].into_iter().flatten().all(String::is_empty)
    }

    /// Everything but the rubric, which takes a judge.
    pub fn asserts_hold(&self, answer: &str) -> bool {
        self.contains.iter().all(|text| answer.contains(text))
            && !self.not_contains.iter().any(|text| !text.is_empty() && answer.contains(text))
            && self.regex.iter().all(|pattern| Regex::new(pattern).is_ok_and(|regex| regex.is_match(answer)))
    }

    /// One line for each requirement.
    pub fn describe(&self) -> String {
        let lists = [
            ("Contains", &self.contains),
            ("Does not contain", &self.not_contains),
            ("Matches", &self.regex),
        ];
        let asserts = lists
            .into_iter()
            .flat_map(|(label, list)| list.iter().map(move |text| format!("{label}: {text}")));
        self.rubric()
            .map(|rubric| format!("Rubric: {rubric}"))
            .into_iter()
            .chain(asserts)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Case {
    /// A case in a split must be able to pass and to fail.
    pub fn check_expectation(&self) -> Result<()> {
        let fault = |what: String| Err(Error::input("bad-cases", format!("Case {} {what}", self.id)));
        if self.split.is_some() && self.lacks_expectation() {
            return fault(
                "has a split and no expectation. Give it a rubric, contains, not_contains or regex."
                    .to_owned(),
            );
        }
        let patterns = self.expect.iter().flat_map(|expect| &expect.regex);
        match patterns.filter_map(|pattern| Some((pattern, Regex::new(pattern).err()?))).next() {
            Some((pattern, error)) => {
                fault(format!("has the regex {pattern:?}, which is not valid: {error}. Correct it."))
            }
            None => Ok(()),
        }
    }

    fn lacks_expectation(&self) -> bool {
        self.expect.as_ref().is_none_or(Expect::is_empty)
    }
}

#[derive(Deserialize)]
struct Reply {
    cases: Vec<Drafted>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Drafted {
    id: String,
    #[serde(rename = "type")]
    kind: CaseType,
    input: String,
    exercises_sections: Vec<String>,
    rubric: String,
    contains: Vec<String>,
    not_contains: Vec<String>,
}

/// One call's work.
enum Order<'a> {
    Expectations(&'a [&'a Case]),
    New { count: usize, rules: &'a [String] },
}

/// Gives every case an expectation and a split, and keeps those that it has. A set with too few
/// holdout cases also gets new ones, aimed at `rules`: the instructions whose outcomes are poor.
pub async fn draft_expectations(
    models: &Models,
    document: &Document,
    set: &mut TransferSet,
    rules: &[String],
) -> Result<()> {
    let lacking: Vec<&Case> = set.cases.iter().filter(|case| case.lacks_expectation()).collect();
    let mut orders: Vec<Order> = lacking.chunks(CASES_PER_CALL).map(Order::Expectations).collect();
    let count = new_cases_needed(set, rules.len());
    orders.extend((count > 0).then_some(Order::New { count, rules }));
    models.announce(orders.len(), orders.len() * (document.size().tokens_estimate + 6_000));
    let replies = model::all(orders.iter().map(|order| ask(models, document, &set.cases, order))).await?;

    let (mut replies, first_new) = (replies, set.cases.len());
    let new = if count > 0 { replies.pop().unwrap_or_default() } else { Vec::new() };
    for drafted in replies.iter().flatten() {
        if let Some(case) =
            set.cases.iter_mut().find(|case| case.id == drafted.id && case.lacks_expectation())
        {
            case.expect = Some(drafted.expect());
        }
    }
    set.extend(new.iter().map(|drafted| drafted.case(document)).collect());
    assign_splits(&mut set.cases, first_new);
    set.void_stale_confirmation();
    Ok(())
}

fn new_cases_needed(set: &TransferSet, rules: usize) -> usize {
    let count = |split| set.cases.iter().filter(|case| case.split == split).count();
    if count(Some(Split::Holdout)) >= LEAST_HOLDOUT {
        return 0;
    }
    let short = (2 * CASES_PER_RULE).saturating_sub(count(Some(Split::Holdout)) + count(None));
    short.max(rules * CASES_PER_RULE).min(CASES_PER_CALL)
}

/// Every fourth case trains, as long as that leaves enough to hold out. The count starts at the new
/// cases, which come in fours for each rule.
fn assign_splits(cases: &mut [Case], first_new: usize) {
    let mut spare =
        cases.iter().filter(|case| case.split != Some(Split::Train)).count().saturating_sub(LEAST_HOLDOUT);
    let (old, new) = cases.split_at_mut(first_new);
    for (index, case) in new.iter_mut().chain(old).filter(|case| case.split.is_none()).enumerate() {
        let trains = index % CASES_PER_RULE == 0 && spare > 0;
        spare -= usize::from(trains);
        case.split = Some(if trains { Split::Train } else { Split::Holdout });
    }
}

async fn ask(
    models: &Models,
    document: &Document,
    existing: &[Case],
    order: &Order<'_>,
) -> Result<Vec<Drafted>> {
    let list = || schema::array(schema::string());
    let case = schema::object(&[
        ("id", schema::string()),
        ("type", schema::one_of(&CaseType::ALL.map(CaseType::name))),
        ("input", schema::string()),
        ("exercises_sections", list()),
        ("rubric", schema::string()),
        ("contains", list()),
        ("not_contains", list()),
    ]);
    let shared = format!("{}\n{}", include_str!("expect.md"), fence("file", &document.lf_text()));
    let prompt = Prompt::new(
        Role::Deriver,
        shared,
        order.task(existing),
        schema::object(&[("cases", schema::array(case))]),
    );
    Ok(models.ask::<Reply>(&prompt.max_tokens(12_000), |reply| order.check(&reply.cases)).await?.value.cases)
}

impl Order<'_> {
    fn task(&self, existing: &[Case]) -> String {
        match self {
            Self::Expectations(cases) => {
                let case = |case: &&Case| {
                    format!("id: {}\ntype: {}\n{}", case.id, case.kind.name(), fence("request", &case.input))
                };
                format!(
                    "Write the expectations of these cases.\n\n{}",
                    cases.iter().map(case).collect::<Vec<_>>().join("\n\n")
                )
            }
            Self::New { count, rules } => {
                let mut task = format!("Write {count} new cases.");
                if !rules.is_empty() {
                    task += &format!(
                        " Agents do badly under the rules below. Start with {CASES_PER_RULE} cases for each, in order, in \
                         which that rule decides the outcome. Any further cases are for the rest of the file.\n{}",
                        fence("rules", &rules.join("\n\n")),
                    );
                }
                if !existing.is_empty() {
                    let inputs: Vec<&str> = existing.iter().map(|case| case.input.as_str()).collect();
                    task += &format!("\n\nDo not repeat these.\n{}", fence("cases", &inputs.join("\n\n")));
                }
                task
            }
        }
    }

    fn check(&self, drafted: &[Drafted]) -> std::result::Result<(), String> {
        if drafted.iter().any(|case| case.expect().is_empty()) {
            return Err("every case needs a rubric".to_owned());
        }
        let fault = match self {
            Self::Expectations(cases) => {
                let missing = cases.iter().find(|case| drafted.iter().all(|drafted| drafted.id != case.id));
                missing.map(|case| format!("case {} is missing", case.id))
            }
            Self::New { count, .. } => (drafted.len() < *count
                || drafted.iter().any(|case| case.input.trim().is_empty()))
            .then(|| format!("{count} cases are needed, each with an input")),
        };
        fault.map_or(Ok(()), Err)
    }
}

impl Drafted {
    fn expect(&self) -> Expect {
        let filled =
            |texts: &[String]| texts.iter().filter(|text| !text.trim().is_empty()).cloned().collect();
        Expect {
            rubric: Some(self.rubric.trim().to_owned()).filter(|rubric| !rubric.is_empty()),
            contains: filled(&self.contains),
            not_contains: filled(&self.not_contains),
            regex: Vec::new(),
        }
    }

    fn case(&self, document: &Document) -> Case {
        let sections = self.exercises_sections.iter().filter_map(|name| section_named(document, name));
        Case {
            kind: self.kind,
            input: self.input.trim().to_owned(),
            exercises_sections: sections.map(|section| document.sections()[section].name.clone()).collect(),
            status: CaseStatus::Derived,
            expect: Some(self.expect()),
            ..Case::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::model::ModelSettings;
    use crate::testing::{Scripted, block_on, host, seeded};

    fn drafted(set: &mut TransferSet, rules: &[String]) -> usize {
        let model = Scripted::new(|request| {
            let new = request
                .user
                .strip_prefix("Write ")
                .and_then(|rest| rest.split(' ').next()?.parse::<usize>().ok());
            let ids = request.user.lines().filter_map(|line| line.strip_prefix("id: "));
            let old = ids.map(|id| json!({"id": id, "rubric": "drafted"}));
            let new = (0..new.unwrap_or(0))
                .map(|n| json!({"id": "T1", "input": format!("task {n}"), "rubric": "new"}));
            Ok(json!({ "cases": old.chain(new).collect::<Vec<_>>() }).to_string())
        });
        let mut host = host(&[]);
        host.callback = model.clone();
        let models = Models::open(&host, &ModelSettings::callback()).unwrap();
        block_on(draft_expectations(&models, &Document::parse("Run the tests.").unwrap(), set, rules))
            .unwrap();
        model.calls("deriver")
    }

    #[test]
    fn asserts_are_exact() {
        let expect: Expect =
            serde_json::from_value(json!({"contains": "make", "not_contains": "push -f", "regex": r"v\d+"}))
                .unwrap();
        let held =
            ["make v2", "Make v2", "make v2; push -f", "make v"].map(|answer| expect.asserts_hold(answer));
        assert_eq!(held, [true, false, false, false]);
    }

    #[test]
    fn a_case_in_a_split_needs_a_usable_expectation() {
        for expect in [json!(null), json!({"rubric": " ", "contains": ""}), json!({"regex": "("})] {
            let case = Case {
                split: Some(Split::Holdout),
                expect: serde_json::from_value(expect).unwrap(),
                ..Case::default()
            };
            assert_eq!(case.check_expectation().unwrap_err().code, "bad-cases");
        }
    }

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn any_set_ends_ready_for_the_gate_and_keeps_what_was_written(
            written in prop::collection::vec((0..3usize, any::<bool>()), 0..30),
            rules in 0..4usize,
        ) {
            let case = |&(split, has_expect): &(usize, bool)| Case {
                input: "mine".into(),
                split: [None, Some(Split::Train), Some(Split::Holdout)][split],
                expect: has_expect.then(|| Expect { contains: vec!["mine".into()], ..Expect::default() }),
                ..Case::default()
            };
            let mut set = TransferSet::new(Vec::new());
            set.extend(written.iter().map(case).collect());
            let (before, rules) = (set.clone(), vec!["A rule.".to_owned(); rules]);
            drafted(&mut set, &rules);
            prop_assert!(set.cases.iter().all(|case| case.split.is_some() && case.check_expectation().is_ok()));
            prop_assert!(set.cases.iter().filter(|case| case.split == Some(Split::Holdout)).count() >= LEAST_HOLDOUT);
            for (old, new) in before.cases.iter().zip(&set.cases) {
                prop_assert!(old.split.is_none() || old.split == new.split);
                prop_assert!(old.expect.is_none() || old.expect == new.expect);
            }
            prop_assert!(!set.is_confirmed());
            prop_assert_eq!(drafted(&mut set, &rules), 0);
        }
    }
}
