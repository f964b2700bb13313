//! Staging a candidate. No instruction file changes.

use serde_json::json;

use super::budget::ByteEvidence;
use super::retention::{Rewrite, Violation};
use super::target::Target;
use crate::config::PROJECT_CONFIG;
use crate::host::Host;
use crate::store::Transaction;
use crate::{Error, Result};

/// One line for each breach, for people and for a model that must mend its draft.
pub fn describe(breaches: &[Violation]) -> String {
    let line = |breach: &Violation| match breach.block.as_str() {
        "" => format!("{}: {} {}", breach.kind.name(), breach.message, breach.remedy),
        block => {
            format!("{}: {} It reads \"{block}\". {}", breach.kind.name(), breach.message, breach.remedy)
        }
    };
    breaches.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// `target` was read after `transaction` began.
pub fn stage(
    host: &Host,
    mut transaction: Transaction,
    target: &Target,
    rewrite: &Rewrite,
) -> Result<ByteEvidence> {
    let text = rewrite.new.lf_text();
    if text.trim().is_empty() {
        return Err(Error::input(
            "empty-candidate",
            "The candidate is empty. Give it the text that the consumer should read.",
        ));
    }
    let breaches = target.breaches(&rewrite.old, &rewrite.new);
    if let Some(first) = breaches.first() {
        return Err(Error::input(
            &first.kind.name(),
            format!("Nothing was staged.\n{}", describe(&breaches)),
        ));
    }
    let evidence = target.evidence(text.len());
    if let Some(config) = &target.new_config {
        transaction.write(PROJECT_CONFIG, config.as_str());
    }
    transaction.write(&target.candidate_path(), text);
    target.log(host, &mut transaction, "composition_candidate_emitted", json!(evidence))?;
    transaction.commit()?;
    Ok(evidence)
}
