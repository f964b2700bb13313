use std::rc::Rc;

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::*;
use crate::harness::Rigor;
use crate::host::{Callback, CallbackRequest};
use crate::model::ModelSettings;
use crate::testing::simulated::{Simulated, confirmed, fenced};
use crate::testing::{Scripted, block_on, host};

const FILE: &str = "# Nursery

- Don't water the ferns at noon for #ferns.
- Before you sell a tree, label it for `#trees`.
- The heater does not restart after an outage for `#heater`.
- Prune the roses as needed for `#roses`.
- Never stack the trays, because the lower ones rot for `#trays`.
- Don't mix the seed packets.
- ❌ Reuse the old compost

The roses are due when a cane passes 2 metres.
";
const CASES: [&str; 5] = ["#ferns", "#trees", "#heater", "#roses", "#trays"];

const FERNS: (&str, &str) =
    ("Don't water the ferns at noon for #ferns; water them at dawn.", "water them at dawn");
const TREES: (&str, &str) = ("Label a tree, then sell it for `#trees`.", "Label a tree");

struct Run {
    /// A word of the sentence, and the writer's reply for it.
    replies: Vec<(&'static str, Value)>,
    read_back: &'static str,
    /// The judge's rating of the candidate, against 3, for the case with this tag. 4 otherwise.
    ratings: Vec<(&'static str, u8)>,
    answers: BTreeMap<usize, String>,
    rigor: Rigor,
    file: &'static str,
}

fn reply((text, action): (&str, &str)) -> Value {
    json!({"text": text, "action": action, "reason": "names the action"})
}

impl Run {
    fn writing(replies: &[(&'static str, Value)]) -> Self {
        let read_back = "Label a tree before you sell it for `#trees`.";
        let (ratings, answers) = Default::default();
        Self { replies: replies.to_vec(), read_back, ratings, answers, rigor: Rigor::Standard, file: FILE }
    }

    fn try_go(self) -> Result<(Report, Option<Gated>, Rc<Scripted>)> {
        let mut host = host(&[]);
        let Self { replies, read_back, ratings, .. } = self;
        let write = move |request: &CallbackRequest| {
            let Some(listing) = fenced(&request.user, "sentences").pop() else {
                return json!({"originals": [{"id": "s1", "text": read_back}]});
            };
            let answer = |line: &str| {
                let mut reply =
                    replies.iter().find(|(word, _)| line.starts_with('s') && line.contains(word))?.1.clone();
                reply["id"] = line.split(' ').next().into();
                Some(reply)
            };
            json!({"rewrites": listing.lines().filter_map(answer).collect::<Vec<_>>()})
        };
        let inner = Simulated { script: Some(Box::new(write)), ..Simulated::default() }.install(&mut host);
        let model = Scripted::new(move |request| {
            let reply = inner.complete(request.clone()).now_or_never().unwrap()?;
            let rating =
                ratings.iter().find(|(tag, _)| request.user.contains(tag)).map_or(4, |rated| rated.1);
            Ok(reply.replace("\"candidate_directness\":3", &format!("\"candidate_directness\":{rating}")))
        });
        host.callback = model.clone();
        let (models, set) = (Models::open(&host, &ModelSettings::callback())?, confirmed(&CASES));
        let harness = Harness::new(&host, &models, &set, "AGENTS.md", self.rigor);
        let loader = Loader { files: &*host.files, path: "AGENTS.md", client: None };
        let options = Options { answers: self.answers, ..Options::default() };
        let (report, gated) = block_on(clarify(&harness, loader, &Document::parse(self.file)?, options))?;
        assert_eq!(report.inconsistencies(), [""; 0]);
        assert_eq!(gated.is_some(), report.verdict == ReportVerdict::Pass);
        Ok((report, gated, model))
    }

    fn go(self) -> Report {
        self.try_go().unwrap().0
    }
}

fn fates(report: &Report) -> Vec<EditFate> {
    report.edits.iter().map(|edit| edit.fate).collect()
}

#[test]
fn applies_each_of_the_four_rules_and_never_shows_the_writer_a_scar() {
    let heater = "The heater does not restart after an outage for `#heater`, so press the switch.";
    let roses = json!({
        "text": "Prune the roses when a cane passes 2 metres for `#roses`.",
        "action": "Prune the roses",
        "referent": "when a cane passes 2 metres",
    });
    let replies = [
        ("ferns", reply(FERNS)),
        ("trees", reply(TREES)),
        ("heater", reply((heater, "press the switch"))),
        ("roses", roses),
    ];
    let (report, gated, model) = Run::writing(&replies).try_go().unwrap();
    assert_eq!(fates(&report), [EditFate::Applied; 4], "{:?}", report.edits);
    let ops: Vec<&str> = report.edits.iter().map(|edit| edit.op.as_str()).collect();
    assert_eq!(ops, ["bare-negation", "ordering", "fact-not-action", "vague-pointer"]);
    assert!(report.conclusion.contains("from 15 to 20") && report.questions.is_empty());
    assert!(gated.unwrap().candidate().text.contains("- Never stack the trays, because the lower ones rot"));
    let asked = model.asked.borrow();
    assert!(
        asked
            .iter()
            .filter(|request| request.role == "writer")
            .all(|request| !request.user.contains("trays"))
    );
    assert_eq!(model.calls("runner"), 10);
}

#[test]
fn reverts_a_harmful_rewrite_alone() {
    let harmful = ("Skip it: don't water the ferns at noon for #ferns; water them at dawn.", FERNS.1);
    let report = Run::writing(&[("ferns", reply(harmful)), ("trees", reply(TREES))]).go();
    assert_eq!(fates(&report), [EditFate::Reverted, EditFate::Applied]);
    assert_eq!((report.verdict, report.rounds.len()), (ReportVerdict::Pass, 2));
    assert!(report.edits[0].detail.starts_with("Case T1: Contradicted"));
}

#[test]
fn needs_a_gain_in_directness() {
    let both = [("ferns", reply(FERNS)), ("trees", reply(TREES))];
    let level = Run { ratings: vec![("Task", 3)], ..Run::writing(&both) }.go();
    assert_eq!((level.verdict, level.rounds.len()), (ReportVerdict::Fail, 1));
    assert!(level.conclusion.starts_with("No gain") && level.candidate_size == level.original_size);

    let mixed = Run { ratings: vec![("#ferns", 1), ("#trees", 4), ("Task", 3)], ..Run::writing(&both) }.go();
    assert_eq!(mixed.edits[0].detail, "The cases that exercise it became less direct.");
    assert_eq!(mixed.rounds.len(), 2);

    // This judge also rates a second run of the original higher than the first.
    let noisy = Run { rigor: Rigor::Strict, ..Run::writing(&both) }.go();
    assert!(noisy.verdict == ReportVerdict::Fail && noisy.conclusion.contains("differ by 5"));
}

#[test]
fn a_pass_with_no_gain_does_not_verify() {
    let mut report = Run::writing(&[("ferns", reply(FERNS))]).go();
    for case in &mut report.trial.as_mut().unwrap().cases {
        (case.efficiency_signal.candidate_directness, case.attempts[0].judgement.candidate_directness) =
            (3, 3);
    }
    assert!(report.inconsistencies().concat().contains("directness"));
}

#[test]
fn only_suggests_what_no_case_exercises() {
    let packets = ("Don't mix the seed packets; keep each packet in its own tin.", "keep each packet");
    let (report, _, model) = Run::writing(&[("packets", reply(packets))]).try_go().unwrap();
    assert_eq!((report.verdict, fates(&report)), (ReportVerdict::NoGain, vec![EditFate::Untested]));
    assert_eq!(model.calls("judge"), 0);
}

#[test]
fn asks_the_author_and_uses_the_answer() {
    let guess = json!({
        "text": "Prune the roses every 6 weeks for `#roses`.", "action": "Prune the roses",
        "referent": "every 6 weeks", "question": "When are they due?",
    });
    let asked = Run::writing(&[("roses", guess.clone())]).go();
    assert!(asked.edits[0].detail.starts_with("invented-referent"));
    assert_eq!((asked.questions[0].line, asked.questions[0].question.as_str()), (6, "When are they due?"));

    let answering = |line| Run {
        answers: [(line, "Every 6 weeks".into())].into(),
        ..Run::writing(&[("roses", guess.clone())])
    };
    let answered = answering(6).go();
    assert_eq!((fates(&answered), answered.questions.len()), (vec![EditFate::Applied], 0));
    assert_eq!(answering(3).try_go().err().unwrap().code, "no-such-question");
}

#[test]
fn rejects_each_kind_of_bad_rewrite_by_name() {
    for (word, text, action, rule) in [
        (
            "ferns",
            "Don't water the ferns at noon for #ferns; be careful.",
            "be careful",
            "no-concrete-action",
        ),
        (
            "ferns",
            "Don't water the ferns at noon for #ferns, ever.",
            "water them at dawn",
            "no-concrete-action",
        ),
        ("ferns", "Always water the ferns for #ferns.", "water the ferns", "scope-lost"),
        (
            "ferns",
            "Don't water the ferns at noon for #ferns; run `mist 40`.",
            "run `mist 40`",
            "invented-detail",
        ),
        ("ferns", "# Don't water the ferns at noon for #ferns; shade them.", "shade them", "broken-markdown"),
        (
            "ferns",
            "Don't water the ferns at noon for #ferns; **keep them dry.",
            "keep them dry",
            "broken-markdown",
        ),
        ("ferns", "Water the ferns at noon for #ferns.", "Water the ferns", "not-reversible"),
        ("heater", "Restart the heater after an outage for `#heater`.", "Restart the heater", "fact-dropped"),
        (
            "compost",
            "❌ Use fresh compost, and reuse no old compost",
            "Use fresh compost",
            "negation-reversed",
        ),
    ] {
        let report = Run {
            read_back: "Water the ferns at noon for #ferns.",
            ..Run::writing(&[(word, reply((text, action)))])
        }
        .go();
        assert_eq!(fates(&report), [EditFate::Rejected], "{text}");
        assert!(report.edits[0].detail.starts_with(rule), "{text}: {}", report.edits[0].detail);
    }
}

#[test]
fn is_suggested_only_where_prohibitions_are_dense() {
    let suggested = |text: &str| suggestion(&Document::parse(text).unwrap()).is_some();
    let bans = "- Don't shout.\n- Don't run.\n- Don't dig.\n\n";
    assert!(suggested(bans) && !suggested(&format!("{bans}{}", "Water them. ".repeat(400))));
}

#[test]
fn calls_no_model_when_nothing_is_released() {
    let file =
        "Never print a password.\n\n<!-- loadbearing:keep -->\nDon't shout.\n<!-- /loadbearing:keep -->\n";
    let (report, _, model) = Run { file, ..Run::writing(&[]) }.try_go().unwrap();
    assert_eq!((report.verdict, model.asked.borrow().len()), (ReportVerdict::NoGain, 0));
}
