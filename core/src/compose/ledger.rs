//! `.loadbearing/ledger.jsonl`: one event for each write, in the transaction that makes the write.

use serde_json::{Value, json};

use crate::Result;
use crate::host::Host;
use crate::store::{self, Transaction};

pub const PATH: &str = ".loadbearing/ledger.jsonl";
pub const VERSION: u32 = 1;

/// The keys of each object in `facts` join the event's.
pub fn log(
    host: &Host,
    transaction: &mut Transaction,
    event: &str,
    facts: impl IntoIterator<Item = Value>,
) -> Result<()> {
    let mut row = json!({ "version": VERSION, "ts": host.timestamp(), "event": event });
    for (key, value) in facts.into_iter().filter_map(|facts| facts.as_object().cloned()).flatten() {
        row[key] = value;
    }
    transaction.append(PATH, &store::to_line(&row))
}

impl super::target::Target {
    pub fn log(&self, host: &Host, transaction: &mut Transaction, event: &str, facts: Value) -> Result<()> {
        log(host, transaction, event, [json!({ "surface": self.surface, "consumer": self.consumer }), facts])
    }
}
