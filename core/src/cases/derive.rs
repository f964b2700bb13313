//! Asking the deriver for cases.

use serde::Deserialize;

use super::{Case, CaseStatus, CaseType, GateResponse, TransferSet, section_named};
use crate::Result;
use crate::document::{BlockKind, Document};
use crate::model::{self, Models, Prompt, Role, schema};

/// More than this in one reply and the later cases get careless. Gaps can be drafted afterwards.
const MOST_PER_CALL: usize = 24;

/// What new cases are for.
pub enum Aim<'a> {
    /// A whole set, at least the minimum, aimed at every section that gives instructions.
    Everything,
    /// Cases for these sections, by name.
    Sections(&'a [String]),
    /// Cases that make the agent act on these instructions or situations.
    Passages(&'a [String]),
}

#[derive(Deserialize)]
struct Reply {
    cases: Vec<Drafted>,
}

#[derive(Deserialize)]
struct Drafted {
    #[serde(rename = "type")]
    kind: CaseType,
    input: String,
    exercises_sections: Vec<String>,
    #[serde(default)]
    gate_responses: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    gate_type: String,
    pattern: String,
    response: String,
}

/// One call. The cases have no ids yet: [`TransferSet::extend`] gives them theirs.
pub async fn derive(
    models: &Models,
    document: &Document,
    existing: &[Case],
    aim: Aim<'_>,
) -> Result<Vec<Case>> {
    let shared = format!("{}\n{}", include_str!("deriver.md"), model::fence("file", &document.lf_text()));
    let prompt =
        Prompt::new(Role::Deriver, shared, task(document, existing, &aim), reply_schema()).max_tokens(16_000);
    let validate = |reply: &Reply| {
        let mut set = TransferSet::new(Vec::new());
        set.extend(cases(document, reply)?);
        set.validate().map_err(|error| error.message)?;
        match (&aim, set.shortfall()) {
            (Aim::Everything, Some(shortfall)) => Err(shortfall),
            _ if set.cases.is_empty() => Err("The list of cases is empty.".to_owned()),
            _ => Ok(()),
        }
    };
    let reply = models.ask::<Reply>(&prompt, validate).await?.value;
    Ok(cases(document, &reply).unwrap_or_default())
}

fn task(document: &Document, existing: &[Case], aim: &Aim) -> String {
    let has_body = |section: &&crate::document::Section| {
        let kinds = document.blocks()[section.blocks.clone()].iter().map(|block| block.kind);
        kinds
            .into_iter()
            .any(|kind| !matches!(kind, BlockKind::Heading | BlockKind::Frontmatter | BlockKind::Comment))
    };
    let names: Vec<&str> =
        document.sections().iter().filter(has_body).map(|section| section.name.as_str()).collect();
    let mut task = model::fence("sections", &names.join("\n"));
    if !existing.is_empty() {
        let inputs: Vec<&str> = existing.iter().map(|case| case.input.as_str()).collect();
        task += &format!(
            "\n\nThese cases exist. Do not repeat them.\n{}",
            model::fence("cases", &inputs.join("\n\n"))
        );
    }
    let some = |targets: &[String]| targets.len().div_ceil(2).clamp(1, MOST_PER_CALL);
    task + &match aim {
        Aim::Everything => {
            let count = (names.len() / 4).max(document.size().characters / 2_400).clamp(6, MOST_PER_CALL);
            format!(
                "\n\nWrite about {count} cases, with at least one of each type. Between them they should exercise \
                 every section that gives instructions, and as many of its rules as they can."
            )
        }
        Aim::Sections(sections) => format!(
            "\n\nWrite about {} cases, of any type, that between them exercise the rules of these sections.\n{}",
            some(sections),
            model::fence("gaps", &sections.join("\n"))
        ),
        Aim::Passages(passages) => format!(
            "\n\nWrite about {} cases, of any type, so that each of these passages decides what the agent does in \
             at least one.\n{}",
            some(passages),
            model::fence("passages", &passages.join("\n\n"))
        ),
    }
}

fn cases(document: &Document, reply: &Reply) -> std::result::Result<Vec<Case>, String> {
    let section = |name: &String| {
        let found =
            section_named(document, name).ok_or_else(|| format!("{name:?} is not in the list of sections."));
        found.map(|index| document.sections()[index].name.clone())
    };
    let gate = |(answer, number): (&Answer, usize)| GateResponse {
        gate_id: format!("G{number}"),
        gate_type: answer.gate_type.clone(),
        pattern: answer.pattern.clone(),
        response: answer.response.clone(),
    };
    let case = |drafted: &Drafted| {
        Ok(Case {
            kind: drafted.kind,
            input: drafted.input.trim().to_owned(),
            exercises_sections: drafted
                .exercises_sections
                .iter()
                .map(section)
                .collect::<std::result::Result<_, String>>()?,
            status: CaseStatus::Derived,
            gate_responses: drafted.gate_responses.iter().zip(1..).map(gate).collect(),
            ..Case::default()
        })
    };
    reply.cases.iter().map(case).collect()
}

fn reply_schema() -> serde_json::Value {
    let gate = schema::object(&[
        ("gate_type", schema::string()),
        ("pattern", schema::string()),
        ("response", schema::string()),
    ]);
    let case = schema::object(&[
        ("type", schema::one_of(&CaseType::ALL.map(CaseType::name))),
        ("input", schema::string()),
        ("exercises_sections", schema::array(schema::string())),
        ("gate_responses", schema::array(gate)),
    ]);
    schema::object(&[("cases", schema::array(case))])
}
