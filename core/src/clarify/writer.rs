//! Asking the model for rewrites, and asking it to read them back.

use serde::Deserialize;

use super::targets::Target;
use crate::Result;
use crate::check::Pattern;
use crate::document::{Document, text};
use crate::model::{self, Models, Prompt, Role, schema};

/// Sentences to a call. Calls run side by side, and a short reply is seldom cut off.
pub(super) const BATCH: usize = 20;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Written {
    id: String,
    pub text: String,
    pub action: String,
    pub referent: String,
    pub question: String,
    pub reason: String,
}

#[derive(Deserialize)]
struct Rewrites {
    rewrites: Vec<Written>,
}

#[derive(Deserialize)]
struct Originals {
    originals: Vec<Written>,
}

fn id(index: usize) -> String {
    format!("s{}", index + 1)
}

fn reply_schema(list: &str, fields: &[&str]) -> serde_json::Value {
    let fields: Vec<_> = fields.iter().map(|field| (*field, schema::string())).collect();
    schema::object(&[(list, schema::array(schema::object(&fields)))])
}

fn has_known_ids(replies: &[Written], count: usize) -> std::result::Result<(), String> {
    let unknown = replies.iter().find(|reply| !(0..count).any(|index| id(index) == reply.id));
    unknown.map_or(Ok(()), |reply| Err(format!("There is no id {:?}.", reply.id)))
}

/// One for each of `count` ids, blank where the model gave none.
fn in_order(replies: &[Written], count: usize) -> Vec<Written> {
    (0..count)
        .map(|index| replies.iter().find(|reply| reply.id == id(index)).cloned().unwrap_or_default())
        .collect()
}

/// One reply for each target of the batch.
pub(super) async fn rewrite(models: &Models, document: &Document, batch: &[Target]) -> Result<Vec<Written>> {
    let describe = |(index, target): (usize, &Target)| {
        let mut notes: Vec<String> =
            target.patterns.iter().map(|pattern| pattern.code().to_owned()).collect();
        notes.extend(
            target
                .vague
                .as_ref()
                .map(|words| format!("vague words \"{}\"", text::excerpt(document.slice(words)))),
        );
        notes.extend(target.inherits_negation.then(|| "negated from outside".to_owned()));
        let sentence = text::fold_whitespace(document.slice(&target.span));
        let answer = target
            .answer
            .as_ref()
            .map(|answer| format!("\n  The author's answer: {}", text::fold_whitespace(answer)));
        format!(
            "{} (line {}; {}): {sentence}{}",
            id(index),
            target.line,
            notes.join(", "),
            answer.unwrap_or_default()
        )
    };
    let listing = batch.iter().enumerate().map(describe).collect::<Vec<_>>().join("\n");
    let shared = format!("{}\n{}", include_str!("writer.md"), model::fence("file", &document.lf_text()));
    let task = format!("Rewrite these sentences.\n{}", model::fence("sentences", &listing));
    let fields = ["id", "text", "action", "referent", "question", "reason"];
    let prompt = Prompt::new(Role::Writer, shared, task, reply_schema("rewrites", &fields)).max_tokens(8_000);
    let reply = models.ask::<Rewrites>(&prompt, |reply| has_known_ids(&reply.rewrites, batch.len())).await?;
    Ok(in_order(&reply.value.rewrites, batch.len()))
}

/// What a reader who sees only each rewrite takes its original to have been.
pub(super) async fn reconstruct(models: &Models, rewrites: &[(&Target, &str)]) -> Result<Vec<String>> {
    if rewrites.is_empty() {
        return Ok(Vec::new());
    }
    let describe = |(index, (target, text)): (usize, &(&Target, &str))| {
        let kind = if target.has(Pattern::BareNegation) { "prohibition" } else { "constraint" };
        format!("{} ({kind}): {text}", id(index))
    };
    let listing = rewrites.iter().enumerate().map(describe).collect::<Vec<_>>().join("\n");
    let task = format!("Reconstruct the originals.\n{}", model::fence("lines", &listing));
    let schema = reply_schema("originals", &["id", "text"]);
    let prompt =
        Prompt::new(Role::Writer, include_str!("reader.md").to_owned(), task, schema).max_tokens(4_000);
    let reply =
        models.ask::<Originals>(&prompt, |reply| has_known_ids(&reply.originals, rewrites.len())).await?;
    Ok(in_order(&reply.value.originals, rewrites.len()).into_iter().map(|original| original.text).collect())
}
