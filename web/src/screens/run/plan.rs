//! What the person has chosen for a run, and the request that it makes.

use leptos::prelude::*;
use serde_json::{Value, json};

use crate::bridge;
use crate::endpoint::number;
use crate::state::App;

const UNFINISHED: &str = "unfinished-run";
const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Distill,
    Clarify,
    Compare,
    Map,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Distill, Self::Clarify, Self::Compare, Self::Map];

    pub fn command(self) -> &'static str {
        ["distill", "clarify", "compare", "map"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Distill", "Clarify", "Compare", "Map"][self as usize]
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Distill => "A smaller file that behaves the same.",
            Self::Clarify => "Rules rewritten to name their action.",
            Self::Compare => "What your own edit gains or loses.",
            Self::Map => "Which blocks carry weight.",
        }
    }
}

type Text = RwSignal<String>;

#[derive(Clone, Copy)]
pub struct Plan {
    /// A [`Mode::command`].
    pub mode: Text,
    pub rigor: Text,
    pub rounds: Text,
    pub target: Text,
    pub extract: RwSignal<bool>,
    pub untested: RwSignal<bool>,
    /// For a clarify: a JSON object of the author's answers.
    pub answers: Text,
    /// For a comparison: the new version's path, runner models, and ids of intended changes.
    pub other: Text,
    pub runners: Text,
    pub intended: Text,
    client: Text,
}

/// The items of a list typed with commas.
pub fn items(typed: &str) -> Vec<&str> {
    typed.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
}

impl Plan {
    pub fn new() -> Self {
        let text = |value: &str| RwSignal::new(value.to_owned());
        Self {
            mode: text("distill"),
            rigor: text("standard"),
            rounds: text(""),
            target: text(""),
            extract: RwSignal::default(),
            untested: RwSignal::default(),
            answers: text(""),
            other: text(""),
            runners: text(""),
            intended: text(""),
            client: App::get().client,
        }
    }

    pub fn mode(self) -> Mode {
        Mode::ALL.into_iter().find(|mode| mode.command() == *self.mode.read()).unwrap_or(Mode::Distill)
    }

    pub fn request(self, app: App, file: &str) -> Value {
        let mut request = match self.mode() {
            Mode::Distill => json!({
                "file": file,
                "rounds": number(&self.rounds.get()),
                "target": number(self.target.get().trim().trim_end_matches('%')),
                "extract": self.extract.get(),
                "untested": self.untested.get(),
            }),
            Mode::Compare => json!({
                "old": file,
                "new": self.other.get(),
                "runners": items(&self.runners.get()),
                "accept": items(&self.intended.get()),
            }),
            Mode::Clarify => {
                json!({ "file": file, "answers": super::answers::by_line(app, file, &self.answers.get()) })
            }
            Mode::Map => json!({ "file": file }),
        };
        request["rigor"] = self.rigor.get().into();
        request["client"] = json!(app.chosen_client());
        request["prices"] = app.endpoint.prices();
        request["model"] = app.endpoint.settings();
        request
    }

    fn texts(self) -> [(&'static str, Text); 9] {
        [
            ("mode", self.mode),
            ("rigor", self.rigor),
            ("rounds", self.rounds),
            ("target", self.target),
            ("other", self.other),
            ("runners", self.runners),
            ("intended", self.intended),
            ("client", self.client),
            ("answers", self.answers),
        ]
    }

    fn switches(self) -> [(&'static str, RwSignal<bool>); 2] {
        [("extract", self.extract), ("untested", self.untested)]
    }

    /// Kept until [`Self::forget`], so that the same run can be made again after a reload.
    pub fn remember(self, file: &str) {
        let mut stored = json!({ "version": VERSION, "file": file });
        self.texts().into_iter().for_each(|(name, text)| stored[name] = text.get_untracked().into());
        self.switches().into_iter().for_each(|(name, switch)| stored[name] = switch.get_untracked().into());
        bridge::write_preference(UNFINISHED, Some(&stored.to_string()));
    }

    pub fn forget() {
        bridge::write_preference(UNFINISHED, None);
    }

    /// Takes up the choices of an unfinished run, and gives its file.
    pub fn recall(self) -> Option<String> {
        let stored: Value = serde_json::from_str(&bridge::read_preference(UNFINISHED)?).ok()?;
        let file = stored["file"].as_str().filter(|_| stored["version"] == VERSION)?;
        self.texts()
            .into_iter()
            .for_each(|(name, text)| text.set(stored[name].as_str().unwrap_or_default().to_owned()));
        self.switches().into_iter().for_each(|(name, switch)| switch.set(stored[name] == true));
        Some(file.to_owned())
    }
}
