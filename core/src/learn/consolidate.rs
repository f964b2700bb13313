//! Asks which gaps are one gap in different words, which word overlap cannot tell.

use serde::Deserialize;

use super::ledger::{Entry, Ledger};
use crate::host::Host;
use crate::model::{Models, Prompt, Role, fence, schema};
use crate::{ErrorKind, Result};

#[derive(Deserialize)]
struct Reply {
    merges: Vec<Vec<String>>,
}

/// `None` if there is nothing to compare.
pub fn prompt(ledger: &Ledger, path: &str) -> Option<Prompt> {
    let line = |entry: &&Entry| {
        let mistake = entry.transcripts.values().next().map_or("", |sighting| &sighting.mistake);
        format!("{}: {} (Mistake: {mistake})\n", entry.id, entry.proposed_instruction)
    };
    let entries = ledger.open(path);
    let shape = schema::object(&[("merges", schema::array(schema::array(schema::string())))]);
    let list = fence("gaps", &entries.iter().map(line).collect::<String>());
    (entries.len() >= 2)
        .then(|| Prompt::new(Role::Analyst, include_str!("prompts/consolidate.md").to_owned(), list, shape))
}

/// A failure only leaves gaps apart, so the run goes on.
pub async fn consolidate(host: &Host, models: &Models, ledger: Ledger, path: &str) -> Result<Ledger> {
    let Some(prompt) = prompt(&ledger, path) else { return Ok(ledger) };
    match models.ask::<Reply>(&prompt, |_| Ok(())).await {
        Ok(answer) => Ledger::update(host, &mut |ledger| {
            ledger.merge(&answer.value.merges);
            Ok(())
        }),
        Err(fault) if fault.kind == ErrorKind::Model => {
            host.warn(format!("Gaps were not consolidated, so one may be counted as several. {fault}"));
            Ok(ledger)
        }
        Err(fault) => Err(fault),
    }
}
