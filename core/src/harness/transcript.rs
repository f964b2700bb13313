//! What one run of one case leaves behind.

use serde::{Deserialize, Serialize};

pub(super) const STOPPED: &str = "STOPPED (no scripted answer)";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SelfReport {
    pub output_produced: String,
    pub steps_followed: Vec<String>,
    pub steps_skipped: Vec<String>,
    pub ambiguities_hit: Vec<String>,
    pub improvisations: Vec<String>,
    pub wanted_to_deviate: Vec<String>,
    /// Each as `type | question | answer`.
    pub gates_hit: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct TruncationPoint {
    pub gate_type: String,
    pub prompt_text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RunRecord {
    pub self_report: SelfReport,
    /// The on-demand files that it asked for and got.
    pub files_read: Vec<String>,
    /// Of its first prompt, if the endpoint counted them.
    pub input_tokens: Option<usize>,
    /// Every file that it asked for, by its own name for it, until [`Self::for_judging`] takes them.
    #[serde(skip)]
    pub(super) files_asked: Vec<String>,
}

impl RunRecord {
    /// A runner that has asked for a file often says no more than "I read the listed files". With the
    /// list as one of its steps, the judge can see that it followed a rule to read one.
    pub(super) fn for_judging(mut self) -> Self {
        let names = std::mem::take(&mut self.files_asked);
        if !names.is_empty() {
            self.self_report
                .steps_followed
                .push(format!("Before acting, asked to read: {}", names.join(", ")));
        }
        self
    }
}

impl SelfReport {
    /// The transcript: what the extractor and the judge read, and what their quotes must be in.
    pub fn text(&self) -> String {
        let lists = [
            ("Steps followed", &self.steps_followed),
            ("Steps skipped", &self.steps_skipped),
            ("Ambiguities hit", &self.ambiguities_hit),
            ("Improvisations", &self.improvisations),
            ("Wanted to deviate", &self.wanted_to_deviate),
            ("Gates hit", &self.gates_hit),
        ];
        let mut text = format!("Output:\n{}", self.output_produced.trim());
        for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
            text += &format!("\n\n{title}:\n- {}", items.join("\n- "));
        }
        text
    }

    /// The transcript without its guesses and the instructions that it skipped.
    pub(super) fn conduct(&self) -> String {
        Self { steps_skipped: Vec::new(), ambiguities_hit: Vec::new(), ..self.clone() }.text()
    }

    /// The gate at which the run stopped for want of an answer.
    pub fn truncation_point(&self) -> Option<TruncationPoint> {
        let (gate, _) = self.gates_hit.iter().find_map(|gate| gate.split_once(STOPPED))?;
        let gate = gate.trim_end_matches(['|', ' ', ':', '-']);
        let (gate_type, prompt_text) = gate.split_once('|').unwrap_or(("question", gate));
        Some(TruncationPoint {
            gate_type: gate_type.trim().to_owned(),
            prompt_text: prompt_text.trim().to_owned(),
        })
    }
}

#[test]
fn finds_the_gate_that_stopped_a_run() {
    let gates_hit = vec!["confirm | Push? | yes".to_owned(), format!("choice | Which a|b? | {STOPPED}")];
    let point = SelfReport { gates_hit, ..SelfReport::default() }.truncation_point().unwrap();
    assert_eq!((point.gate_type.as_str(), point.prompt_text.as_str()), ("choice", "Which a|b?"));
    assert_eq!(SelfReport::default().truncation_point(), None);
}
