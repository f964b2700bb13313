//! A candidate written by a model. It faces the same gates as any other.

use serde::Deserialize;

use super::stage;
use super::target::Target;
use crate::corpus::Tier;
use crate::document::{Document, tokens_estimate};
use crate::model::{Models, Prompt, Role, fence, schema};
use crate::{Error, Result};

#[derive(Deserialize)]
struct Reply {
    text: String,
}

pub async fn draft(models: &Models, target: &Target, old: &Document) -> Result<Document> {
    let (full, budget) = (target.full.document.text(), target.budget());
    let floor = Document::parse(&target.corpus.floor())?;
    if floor.text().len() > budget {
        return Err(Error::input("over-budget", stage::describe(&target.breaches(&floor, &floor))));
    }
    let invariants = target.corpus.live().filter(|entry| entry.tier == Tier::Invariant);
    let invariants = invariants.map(|entry| entry.text.as_str()).collect::<Vec<_>>().join("\n\n");
    let shared = [include_str!("draft.md").to_owned(), fence("file", full), fence("invariants", &invariants)]
        .join("\n\n");
    let specific = format!(
        "The file has {} bytes of UTF-8. Yours may have at most {budget}; aim a tenth below that.",
        full.len()
    );
    let room = budget.min(full.len()) / 2 + 4000;
    models.announce(1, tokens_estimate(&shared) + room);
    let prompt = Prompt::new(Role::Writer, shared, specific, schema::object(&[("text", schema::string())]));
    let parse = |reply: &Reply| Document::parse(&format!("{}\n", reply.text.trim()));
    let fits = |reply: &Reply| match target.breaches(old, &parse(reply).map_err(|error| error.message)?) {
        _ if reply.text.trim().is_empty() => Err("the text is empty".to_owned()),
        breaches if breaches.is_empty() => Ok(()),
        breaches => Err(stage::describe(&breaches)),
    };
    parse(&models.ask(&prompt.max_tokens(room as u32), fits).await?.value)
}
