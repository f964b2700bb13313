//! Promoting a staged candidate to a rendition, and proposing it for the output file.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::behavior::{self, Behavior};
use super::budget::ByteEvidence;
use super::retention::{Disposition, Retention, RetentionMap, Rewrite, Ruling, text_hash};
use super::target::{PROVENANCE_VERSION, Provenance, Target, read_if_present};
use crate::document::text::count;
use crate::document::{Document, sha256};
use crate::host::{Files, Host};
use crate::proposal::{Change, Condition, Draft, Gate, Item, ItemLabel, ItemQuote, Passed, ProposalEvidence};
use crate::store::{self, Transaction};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CommitRequest {
    pub surface: String,
    pub consumer: String,
    pub attestor: Option<String>,
    pub attestation_text: Option<String>,
    /// In place of the map that marking saved.
    pub retention_map: Option<String>,
    pub accept: Vec<String>,
    /// Why the commit may go ahead with behaviour that diverged or is untested.
    pub waive_behavior: Option<String>,
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CommitOutcome {
    pub surface: String,
    pub consumer: String,
    pub output: String,
    pub passed: bool,
    pub bytes: ByteEvidence,
    pub behavior: Behavior,
    /// Its violations are those of every gate.
    pub retention: Retention,
    /// `None` unless it was committed.
    pub provenance: Option<Provenance>,
    /// `None` also if the output file holds the rendition already.
    pub proposal: Option<String>,
}

/// A candidate that has been through every gate.
struct Judged {
    target: Target,
    rewrite: Rewrite,
    map: Option<RetentionMap>,
    outcome: CommitOutcome,
}

pub fn commit(host: &Host, request: &CommitRequest) -> Result<CommitOutcome> {
    let files = &*host.files;
    if request.dry_run {
        return Ok(judge(files, request)?.outcome);
    }
    // Taking the lock makes the state folder, which a mistyped surface should not leave behind.
    Target::open(files, &request.surface, &request.consumer)?;
    let transaction = Transaction::begin(files)?;
    let judged = judge(files, request)?;
    let attestation = attestation(files, &judged.target, request)?;
    if !judged.outcome.passed {
        return Ok(judged.outcome);
    }
    record(host, transaction, judged, attestation, request)
}

fn judge(files: &dyn Files, request: &CommitRequest) -> Result<Judged> {
    if request.waive_behavior.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
        return Err(Error::input("reason-missing", "The waiver is blank. Say why the test is waived."));
    }
    let target = Target::open(files, &request.surface, &request.consumer)?;
    let rewrite = target.rewrite(files)?;
    let map = match &request.retention_map {
        Some(path) => Some(RetentionMap::read(files, path)?),
        None => RetentionMap::read_if_present(files, &target.candidate_map_path())?,
    };
    let ruling = Ruling {
        attestation: request.attestation_text.as_deref().unwrap_or_default(),
        accept: &request.accept,
    };
    let mut retention = rewrite.check(map.as_ref(), ruling);
    retention.violations.splice(0..0, target.breaches(&rewrite.old, &rewrite.new));
    let behavior = behavior::stored(files, &target, &rewrite)?;
    retention.violations.extend(behavior.violation(request.waive_behavior.is_some()));
    let outcome = CommitOutcome {
        surface: target.surface.clone(),
        consumer: target.consumer.clone(),
        output: target.output.clone(),
        passed: retention.violations.is_empty(),
        bytes: target.evidence(rewrite.new.lf_text().len()),
        behavior,
        retention,
        provenance: None,
        proposal: None,
    };
    Ok(Judged { target, rewrite, map, outcome })
}

/// The attestor and their words. The last commit's carry over while the corpus is the same, but
/// only whole: new words are never put in an earlier attestor's mouth.
fn attestation(files: &dyn Files, target: &Target, request: &CommitRequest) -> Result<(String, String)> {
    let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
    let previous =
        target.provenance(files)?.filter(|last| last.corpus_fingerprint == target.corpus.fingerprint);
    match (given(&request.attestor), given(&request.attestation_text), previous) {
        (Some(attestor), Some(text), _) => Ok((attestor.trim().to_owned(), text)),
        (None, None, Some(previous)) => Ok((previous.attestor, previous.attestation_text)),
        _ => Err(Error::input(
            "attestation-missing",
            "A commit needs your name and your own words: give --attestor and --attestation-text. \
            To see what awaits a ruling first, use --dry-run.",
        )),
    }
}

fn record(
    host: &Host,
    mut transaction: Transaction,
    judged: Judged,
    (attestor, attestation_text): (String, String),
    request: &CommitRequest,
) -> Result<CommitOutcome> {
    let Judged { target, rewrite, map, mut outcome } = judged;
    let (text, output) = (rewrite.new.lf_text(), read_if_present(&*host.files, &target.output)?);
    let provenance = Provenance {
        version: PROVENANCE_VERSION,
        corpus_fingerprint: target.corpus.fingerprint.clone(),
        corpus_entry_count: target.corpus.live().count(),
        rendition_fingerprint: sha256(&text),
        output_fingerprint: output.as_ref().map(text_hash),
        committed_ts: host.timestamp(),
        attestor,
        attestation_text,
        behavior: outcome.behavior,
        waiver: request.waive_behavior.clone().filter(|_| outcome.behavior.violation(false).is_some()),
    };
    transaction.write(&target.rendition_path(), text.as_str());
    transaction.write(&target.provenance_path(), store::to_json(&provenance));
    match map.filter(|_| !outcome.retention.delta.is_empty()) {
        Some(map) => transaction.write(&target.map_path(), store::to_json(&map)),
        None => transaction.remove(&target.map_path()),
    }
    transaction.remove(&target.candidate_map_path());
    if provenance.output_fingerprint.as_ref() != Some(&provenance.rendition_fingerprint) {
        let attested = Attested { outcome: &outcome, provenance: &provenance, text: &text };
        outcome.proposal = Some(attested.draft(&target, output.as_ref())?.stage(host, &mut transaction)?.id);
    }
    // The next commit replaces the map, so the ledger keeps what was given up.
    let ruled: Vec<_> = outcome
        .retention
        .conditions
        .iter()
        .filter(|condition| condition.disposition != Disposition::Kept)
        .collect();
    let mut facts = json!(provenance);
    (facts["ruled"], facts["proposal"]) = (json!(ruled), json!(outcome.proposal));
    facts["version"] = json!(super::ledger::VERSION);
    target.log(host, &mut transaction, "rendition_committed", facts)?;
    transaction.commit()?;
    Ok(CommitOutcome { provenance: Some(provenance), ..outcome })
}

struct Attested<'a> {
    outcome: &'a CommitOutcome,
    provenance: &'a Provenance,
    text: &'a str,
}

impl Gate for Attested<'_> {
    fn passed(&self) -> Option<Passed> {
        let Provenance { attestor, behavior, waiver, .. } = self.provenance;
        let waived = waiver.as_ref().map(|reason| format!(", waived: {reason}")).unwrap_or_default();
        self.outcome.passed.then(|| Passed {
            evidence: ProposalEvidence::Retention {
                attestor: attestor.clone(),
                behavior: format!("{}{waived}", behavior.name()),
            },
            texts: vec![(self.outcome.output.clone(), self.text.to_owned())],
        })
    }
}

impl Attested<'_> {
    /// One item, since the ruling covers the rendition as a whole.
    fn draft(&self, target: &Target, output: Option<&Document>) -> Result<Draft> {
        let Target { surface, consumer, setpoint, output: path, .. } = target;
        let title = format!("The {} rendition of {surface} for {consumer}", setpoint.name());
        let conditions = &self.outcome.retention.conditions;
        let kept = conditions.iter().filter(|condition| condition.disposition == Disposition::Kept).count();
        let item = Item {
            kind: "rendition".to_owned(),
            title: title.clone(),
            reason: format!(
                "{} kept, {} changed or dropped by ruling.",
                count(kept, "condition"),
                conditions.len() - kept
            ),
            quotes: vec![ItemQuote {
                text: self.provenance.attestation_text.clone(),
                source: self.provenance.attestor.clone(),
            }],
            label: ItemLabel::Tested,
            changes: match output {
                Some(output) => Change::between(path, output, self.text),
                None => vec![Change::Create { path: path.clone(), text: self.text.to_owned() }],
            },
            ..Item::default()
        };
        // A later commit supersedes this one.
        let current = Condition::Unchanged { path: target.rendition_path(), hash: Some(sha256(self.text)) };
        let draft = Draft::new("compose", title).item(item).condition(current);
        output.into_iter().fold(draft, |draft, output| draft.base(path, output)).gated(self)
    }
}
