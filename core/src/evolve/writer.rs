//! Drafts a rewrite. Nothing of a holdout case is passed to the model.

use serde::Deserialize;

use super::Target;
use super::candidate::{self, Candidate};
use crate::Result;
use crate::cases::{Case, Split};
use crate::document::text::{Quotable, clip};
use crate::evidence::{Record, Signal};
use crate::model::{Models, Prompt, Role, fence, schema};

const MOST_QUOTES: usize = 8;
const MOST_EXAMPLES: usize = 12;
const QUOTE_LENGTH: usize = 600;

#[derive(Deserialize)]
struct Reply {
    reason: String,
    text: String,
}

pub(super) async fn draft(models: &Models, target: &Target<'_>, cases: &[Case]) -> Result<Candidate> {
    let instruction = &target.instruction;
    let document = candidate::document(instruction)?;
    let shared = format!("{}\n{}", include_str!("writer.md"), fence("file", &document.lf_text()));
    let subject = match instruction.block {
        Some(_) => format!(
            "Replace this instruction.\n{}",
            fence("instruction", &instruction.text().replace("\r\n", "\n"))
        ),
        None => "The instruction is the whole file.".to_owned(),
    };
    let holdout = Holdout::of(cases);
    let task = [subject, observations(target, &holdout), examples(cases, &holdout)].join("\n\n");
    let shape = schema::object(&[("reason", schema::string()), ("text", schema::string())]);
    let room = u32::try_from(instruction.text().len() / 2).unwrap_or_default();
    let prompt =
        Prompt::new(Role::Writer, shared, task.trim_end().to_owned(), shape).max_tokens(8_000 + room);
    let has_text =
        |reply: &Reply| if reply.text.trim().is_empty() { Err("`text` is empty".to_owned()) } else { Ok(()) };
    let reply = models.ask::<Reply>(&prompt, has_text).await?.value;
    candidate::rewrite(instruction, &reply.text, reply.reason.trim())
}

/// What would give a holdout case away.
struct Holdout<'a> {
    sources: Vec<&'a String>,
    inputs: Vec<(&'a str, Quotable)>,
}

impl<'a> Holdout<'a> {
    fn of(cases: &'a [Case]) -> Self {
        let held = || cases.iter().filter(|case| case.split == Some(Split::Holdout));
        Self {
            sources: held().flat_map(|case| &case.source).collect(),
            inputs: held().map(|case| (case.input.as_str(), Quotable::new(&case.input))).collect(),
        }
    }

    fn is_source(&self, build: &String) -> bool {
        self.sources.contains(&build)
    }

    fn overlaps(&self, text: &str) -> bool {
        let quotable = Quotable::new(text);
        self.inputs.iter().any(|(input, held)| held.has(text) || quotable.has(input))
    }
}

fn observations(target: &Target, holdout: &Holdout) -> String {
    let what = |record: &Record| match (record.observation.signal, record.observation.ignored) {
        (Signal::Stall, _) => "The agent stopped without its output",
        (_, Some(true)) => "The agent ignored it",
        _ => "A violation or harm",
    };
    let visible = target
        .quotes()
        .filter(|(quote, record)| !holdout.is_source(&record.observation.build) && !holdout.overlaps(quote));
    let lines: Vec<String> = visible
        .take(MOST_QUOTES)
        .map(|(quote, record)| format!("- {}: {}", what(record), clip(quote, QUOTE_LENGTH)))
        .collect();
    match (lines.is_empty(), target.failure_kind()) {
        (false, _) => format!("What was observed:\n{}", fence("observations", &lines.join("\n"))),
        (true, Some("stall")) => {
            "Agents stopped without their output under it. There are no quotes.".to_owned()
        }
        (true, _) => "Violations of it were reported. There are no quotes.".to_owned(),
    }
}

fn examples(cases: &[Case], holdout: &Holdout) -> String {
    let train = cases.iter().filter(|case| {
        case.split == Some(Split::Train)
            && !case.source.iter().any(|build| holdout.is_source(build))
            && !holdout.overlaps(&case.input)
    });
    let describe = |case: &Case| {
        format!(
            "Task: {}\n{}",
            case.input,
            case.expect.as_ref().map(|expect| expect.describe()).unwrap_or_default()
        )
    };
    let examples: Vec<String> = train.take(MOST_EXAMPLES).map(describe).collect();
    if examples.is_empty() {
        String::new()
    } else {
        format!("Example tasks:\n{}", fence("examples", &examples.join("\n\n")))
    }
}
