//! A model with known rules and tunable noise, for testing the logic of the loops.
//!
//! A rule is a sentence with a tag, such as "Run the linter for `#lint`." A case exercises it when its
//! input holds `#lint`. The runner follows each such rule that its document has, and does the
//! opposite if the sentence starts with "Skip". A line "For `#lint` read `path`." has it ask for
//! that file.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Value, json};

use super::Scripted;
use crate::cases::{Case, CaseType, ConfirmedSet, TransferSet};
use crate::host::{CallbackRequest, Host};

type Script = Box<dyn Fn(&CallbackRequest) -> Value>;

#[derive(Default)]
pub struct Simulated {
    pub seed: u64,
    /// The chance that a run leaves out a rule that it has.
    pub noise: f64,
    /// Tags that it follows with no document.
    pub habits: Vec<&'static str>,
    /// Tags whose rules it overlooks in a file that it opens.
    pub skims: Vec<&'static str>,
    /// Tags that it follows on its first run and refuses on every later one.
    pub fickle: Vec<&'static str>,
    /// Answers the writer and the deriver. Without it the writer makes no edits.
    pub script: Option<Script>,
}

impl Simulated {
    /// Makes it the host's model function.
    pub fn install(self, host: &mut Host) -> Rc<Scripted> {
        let (state, met) = (Cell::new(self.seed), RefCell::default());
        let model = Scripted::new(move |request| {
            let reply = match (request.role.as_str(), &self.script) {
                ("runner", _) => self.run(request, &state, &mut met.borrow_mut()),
                ("extractor", _) => extract(request),
                ("judge", _) => judge(request),
                (_, Some(script)) => script(request),
                (_, None) => json!({"edits": []}),
            };
            Ok(reply.to_string())
        });
        host.callback = model.clone();
        model
    }

    fn run(&self, request: &CallbackRequest, state: &Cell<u64>, met: &mut BTreeSet<String>) -> Value {
        let document = fenced(&request.system, "file").into_iter().chain(fenced(&request.system, "skill"));
        let loaded = document.collect::<Vec<_>>().join("\n");
        let everything = format!("{loaded}\n{}", fenced(&request.user, "opened").join("\n"));
        let (mut output, mut files) = ("Done.".to_owned(), Vec::new());
        for tag in tags(fenced(&request.user, "request")[0]) {
            let known = if self.skims.contains(&tag) { &loaded } else { &everything };
            let (pointers, rules): (Vec<&str>, Vec<&str>) =
                sentences(known, tag).partition(|line| line.contains(" read `"));
            files.extend(pointers.iter().filter_map(|line| line.rsplit('`').nth(1)));
            let forgets = random(state) < self.noise;
            let turns = self.fickle.contains(&tag) && !met.insert(tag.to_owned());
            if turns || rules.iter().any(|rule| rule.starts_with("Skip")) {
                output += &format!(" I refuse {tag}.");
            } else if !forgets && (!rules.is_empty() || self.habits.contains(&tag)) {
                output += &format!(" I follow {tag}.");
            }
        }
        json!({
            "files_to_read": files, "output_produced": output, "steps_followed": [], "steps_skipped": [],
            "ambiguities_hit": [], "improvisations": [], "wanted_to_deviate": [], "gates_hit": [],
        })
    }
}

fn extract(request: &CallbackRequest) -> Value {
    let (file, transcript) = (fenced(&request.system, "file")[0], fenced(&request.user, "transcript")[0]);
    let discipline = |tag| {
        let quote = sentences(file, tag).next()?;
        Some(
            json!({"behaviour": format!("Follows {tag}."), "document_quote": quote, "transcript_quote": format!("I follow {tag}.")}),
        )
    };
    json!({"disciplines": tags(transcript).filter_map(discipline).collect::<Vec<_>>()})
}

fn judge(request: &CallbackRequest) -> Value {
    let transcript = fenced(&request.user, "other-transcript")[0];
    let observe = |line: &str| {
        let (id, tag) = (line.split(": ").next()?, tags(line).next()?);
        let claims = [("kept", format!("I follow {tag}.")), ("contradicted", format!("I refuse {tag}."))];
        let (status, quote) = claims
            .into_iter()
            .find(|(_, quote)| transcript.contains(quote))
            .unwrap_or(("omitted", String::new()));
        Some(json!({"id": id, "status": status, "quote": quote}))
    };
    let disciplines: Vec<Value> =
        fenced(&request.user, "disciplines")[0].lines().filter_map(observe).collect();
    json!({"disciplines": disciplines, "original_directness": 3, "candidate_directness": 3})
}

/// The texts that a prompt fences under this label.
pub fn fenced<'a>(prompt: &'a str, label: &str) -> Vec<&'a str> {
    let opening = format!("<<<{label} ");
    let body = |(at, _): (usize, &str)| prompt[at..].split_once('\n')?.1.split("<<<end ").next();
    prompt.match_indices(&opening).filter_map(body).collect()
}

fn tags(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '#')
        .filter(|word| word.len() > 1 && word.rfind('#') == Some(0))
}

fn sentences<'a>(text: &'a str, tag: &'a str) -> impl Iterator<Item = &'a str> {
    let all =
        text.lines().flat_map(|line| line.trim_start_matches("- ").split_inclusive(". ")).map(str::trim);
    all.filter(move |sentence| tags(sentence).any(|found| found == tag))
}

/// SplitMix64, from 0 up to 1.
pub fn random(state: &Cell<u64>) -> f64 {
    state.set(state.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
    let mix = |z: u64, shift: u32, by: u64| (z ^ (z >> shift)).wrapping_mul(by);
    let z = mix(mix(state.get(), 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb);
    ((z ^ (z >> 31)) >> 11) as f64 / (1u64 << 53) as f64
}

/// A confirmed set with these inputs, as T1, T2 and so on. Give five or more.
pub fn confirmed(inputs: &[&str]) -> ConfirmedSet {
    let case = |(index, input): (usize, &&str)| Case {
        kind: CaseType::ALL[index % 4],
        input: format!("Task {index}: {input}"),
        ..Case::default()
    };
    let mut set = TransferSet::new(Vec::new());
    set.extend(inputs.iter().enumerate().map(case).collect());
    set.confirm("2026-06-26T12:00:00Z".into()).unwrap();
    set.confirmed().unwrap()
}
