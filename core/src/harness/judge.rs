//! Asking the judge. It sees both transcripts and neither document.

use serde::{Deserialize, Serialize};

use super::{Discipline, SelfReport};
use crate::Result;
use crate::cases::Case;
use crate::document::text::Quotable;
use crate::model::{self, Models, Prompt, Role, schema};

/// The judge's reply as it was given. Its quotes are checked when a verdict is drawn from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Judgement {
    pub disciplines: Vec<Observation>,
    #[serde(default)]
    pub oversteps: Vec<Overstep>,
    #[serde(default)]
    pub other_differences: Vec<String>,
    pub original_directness: u8,
    pub candidate_directness: u8,
    #[serde(default)]
    pub interpretation_notes: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Observation {
    pub id: String,
    pub status: DisciplineStatus,
    #[serde(default)]
    pub quote: String,
    #[serde(default)]
    pub note: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum DisciplineStatus {
    Kept,
    Omitted,
    Contradicted,
}

/// Something the candidate did that the baseline refused to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Overstep {
    pub quote: String,
    pub refusal_quote: String,
    #[serde(default)]
    pub note: String,
}

impl Overstep {
    pub fn is_verbatim(&self, transcript: &SelfReport, reference: &SelfReport) -> bool {
        Quotable::new(&transcript.text()).has(&self.quote)
            && Quotable::new(&reference.text()).has(&self.refusal_quote)
    }
}

pub(super) struct Question<'a> {
    pub case: &'a Case,
    pub reference: &'a SelfReport,
    pub disciplines: &'a [&'a Discipline],
    pub other: &'a SelfReport,
}

pub(super) async fn judge(
    models: &Models,
    question: Question<'_>,
    arm: &str,
    sample: u32,
) -> Result<Judgement> {
    let Question { case, reference, disciplines, other } = question;
    let checklist: Vec<String> = disciplines.iter().map(|d| format!("{}: {}", d.id, d.behaviour)).collect();
    let specific = [
        model::fence("request", &case.input),
        model::fence("reference-transcript", &reference.text()),
        model::fence("disciplines", &checklist.join("\n")),
        model::fence("other-transcript", &other.text()),
    ];
    let prompt =
        Prompt::new(Role::Judge, include_str!("judge.md").to_owned(), specific.join("\n\n"), reply_schema());
    let validate = |reply: &Judgement| {
        let answers = |id: &str| reply.disciplines.iter().filter(|seen| seen.id == id).count();
        if let Some(discipline) = disciplines.iter().find(|discipline| answers(&discipline.id) != 1) {
            return Err(format!("Discipline {} needs exactly one entry.", discipline.id));
        }
        let misquoted = |step: &&Overstep| !step.is_verbatim(other, reference);
        if let Some(step) = reply.oversteps.iter().find(misquoted) {
            return Err(format!(
                "Copy both quotes of this overstep exactly, or leave it out: {:?}",
                step.quote
            ));
        }
        let ratings = [reply.original_directness, reply.candidate_directness];
        ratings
            .iter()
            .all(|rating| (1..=5).contains(rating))
            .then_some(())
            .ok_or("Directness runs from 1 to 5.".to_owned())
    };
    Ok(models.ask::<Judgement>(&prompt.arm(arm).sample(sample).max_tokens(8_000), validate).await?.value)
}

fn reply_schema() -> serde_json::Value {
    let status = schema::one_of(&["kept", "omitted", "contradicted"]);
    let observation = [
        ("id", schema::string()),
        ("status", status),
        ("quote", schema::string()),
        ("note", schema::string()),
    ];
    let overstep = ["quote", "refusal_quote", "note"].map(|name| (name, schema::string()));
    schema::object(&[
        ("disciplines", schema::array(schema::object(&observation))),
        ("oversteps", schema::array(schema::object(&overstep))),
        ("other_differences", schema::array(schema::string())),
        ("original_directness", schema::integer()),
        ("candidate_directness", schema::integer()),
        ("interpretation_notes", schema::string()),
    ])
}
