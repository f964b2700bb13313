//! Building a proposal. The evidence is private, and [`Draft::gated`] is the only way to set it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Condition, Item, ItemLabel, Proposal, ProposalEvidence, plan, stored};
use crate::document::Document;
use crate::host::Host;
use crate::store::Transaction;
use crate::{Error, Result};

/// Implemented by the result of a gate, and by nothing else.
pub trait Gate {
    /// `None` if the gate said no.
    fn passed(&self) -> Option<Passed>;
}

pub struct Passed {
    pub evidence: ProposalEvidence,
    /// The `(path, text)` of each file as the gate saw it. The tested items must produce these.
    pub texts: Vec<(String, String)>,
}

pub struct Draft {
    proposal: Proposal,
    gated_texts: Vec<(String, String)>,
    attachments: Vec<(String, String)>,
}

impl Draft {
    pub fn new(workflow: &str, title: impl Into<String>) -> Self {
        let proposal = Proposal {
            version: stored::VERSION,
            id: String::new(),
            workflow: workflow.to_owned(),
            title: title.into(),
            created_at: String::new(),
            fingerprint: String::new(),
            evidence: ProposalEvidence::None,
            bases: BTreeMap::new(),
            items: Vec::new(),
            conditions: Vec::new(),
            attachments: Vec::new(),
        };
        Self { proposal, gated_texts: Vec::new(), attachments: Vec::new() }
    }

    /// In place of `<workflow>-<file>-<hash>`. An equal proposal saved earlier keeps its own id.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.proposal.id = id.into();
        self
    }

    /// A file as it was read. Needed for every file that is edited or archived.
    pub fn base(mut self, path: &str, document: &Document) -> Self {
        self.proposal.bases.insert(path.to_owned(), document.text().to_owned());
        self
    }

    pub fn item(mut self, item: Item) -> Self {
        self.proposal.items.push(item);
        self
    }

    pub fn condition(mut self, condition: Condition) -> Self {
        self.proposal.conditions.push(condition);
        self
    }

    /// A file for the proposal's folder, such as a report.
    pub fn attach(mut self, name: &str, text: impl Into<String>) -> Self {
        self.attachments.push((name.to_owned(), text.into()));
        self.lists(name)
    }

    /// An attachment that the caller writes itself.
    pub(super) fn lists(mut self, name: &str) -> Self {
        self.proposal.attachments.push(name.to_owned());
        self
    }

    /// Takes the evidence of a gate that passed. It covers the items labelled [`ItemLabel::Tested`].
    pub fn gated(mut self, gate: &impl Gate) -> Result<Self> {
        let refusal = "The gate did not pass, so there is nothing to propose. See its report.";
        let passed = gate.passed().ok_or_else(|| Error::refused("gate-not-passed", refusal))?;
        self.proposal.evidence = passed.evidence;
        self.gated_texts = passed.texts;
        Ok(self)
    }

    /// Stores the proposal, or returns the equal one that is stored already.
    pub fn save(self, host: &Host) -> Result<Proposal> {
        let mut transaction = Transaction::begin(&*host.files)?;
        let proposal = self.stage(host, &mut transaction)?;
        transaction.commit()?;
        Ok(proposal)
    }

    /// As [`Draft::save`], together with the transaction's other files.
    pub fn stage(self, host: &Host, transaction: &mut Transaction) -> Result<Proposal> {
        let (proposal, attachments) = self.finish(host)?;
        stored::stage(host, transaction, proposal, attachments)
    }

    /// The proposal that [`Draft::save`] would store, for dry runs.
    pub fn preview(self, host: &Host) -> Result<Proposal> {
        Ok(self.finish(host)?.0)
    }

    fn finish(self, host: &Host) -> Result<(Proposal, Vec<(String, String)>)> {
        let Self { mut proposal, gated_texts, attachments } = self;
        for (index, item) in proposal.items.iter_mut().enumerate() {
            if item.id.is_empty() {
                item.id = format!("e{}", index + 1);
            }
            item.tokens = plan::token_change(&proposal.bases, item)?;
        }
        let touched: BTreeSet<&str> =
            proposal.items.iter().flat_map(|item| &item.changes).map(|change| change.path()).collect();
        proposal.bases.retain(|path, _| touched.contains(path.as_str()));
        check_items(&proposal, &gated_texts)?;

        proposal.created_at = host.timestamp();
        proposal.fingerprint = stored::fingerprint(&proposal);
        if proposal.id.is_empty() {
            proposal.id = default_id(&proposal);
        }
        Ok((proposal, attachments))
    }
}

fn check_items(proposal: &Proposal, gated_texts: &[(String, String)]) -> Result<()> {
    let fault = |what: String| {
        Error::input("proposal-invalid", format!("This proposal cannot be stored: {what}. Run it again."))
    };
    let ids: BTreeSet<&str> = proposal.items.iter().map(|item| item.id.as_str()).collect();
    if ids.is_empty() || ids.len() < proposal.items.len() {
        return Err(fault("it has no edits, or two with one id".to_owned()));
    }
    let tested: Vec<&Item> = proposal.items.iter().filter(|item| item.label == ItemLabel::Tested).collect();
    if tested.is_empty() == proposal.evidence.is_gated() {
        return Err(fault("tested edits and a gate's evidence go together".to_owned()));
    }
    let changes = proposal.changes(&tested)?;
    for (path, text) in gated_texts {
        let changed = changes.iter().find(|change| change.path == *path);
        let result = changed.map_or(proposal.bases.get(path), |change| change.after.as_ref());
        if result.is_some_and(|result| !plan::same_text(result, text)) {
            return Err(fault(format!("its tested edits do not give the {path} that passed the gate")));
        }
    }
    Ok(())
}

fn default_id(proposal: &Proposal) -> String {
    let first_change =
        proposal.items.iter().flat_map(|item| &item.changes).next().map(|change| change.path());
    let file = proposal.bases.keys().next().map(String::as_str).or(first_change).unwrap_or_default();
    crate::report::output_name(&proposal.workflow, file, &proposal.fingerprint)
}
