//! What a person said about each item, and which items that selects.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Item, ItemLabel, Proposal, ProposalEvidence, stored};
use crate::host::Host;
use crate::{Error, Result, store};

const VERSION: u32 = 1;
/// Stands for every item that the same request does not name otherwise.
const ALL: &str = "all";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ItemChoice"))]
#[serde(rename_all = "kebab-case")]
pub enum Choice {
    Accepted,
    Rejected,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ItemDecision"))]
pub struct Decision {
    pub choice: Choice,
    pub reason: Option<String>,
    pub decided_at: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decisions {
    version: u32,
    /// By item id.
    pub items: BTreeMap<String, Decision>,
}

/// The items that would be applied.
pub struct Selection<'a> {
    pub items: Vec<&'a Item>,
    /// Tested items that were rejected. Without them the result is not what passed the gate.
    pub left_out: Vec<&'a Item>,
}

impl Selection<'_> {
    /// Whether the result is exactly the candidate that passed a gate.
    pub fn is_tested(&self) -> bool {
        !self.items.is_empty()
            && self.left_out.is_empty()
            && self.items.iter().all(|item| item.label == ItemLabel::Tested)
    }
}

impl Decisions {
    fn path(proposal: &Proposal) -> String {
        format!("{}/decisions.json", stored::folder(&proposal.id))
    }

    pub fn load(host: &Host, proposal: &Proposal) -> Result<Self> {
        Ok(store::read_json(&*host.files, &Self::path(proposal), VERSION)?.unwrap_or_default())
    }

    /// The path and bytes of the stored form.
    pub(super) fn file(&self, proposal: &Proposal) -> (String, Vec<u8>) {
        (Self::path(proposal), store::to_json(&Self { version: VERSION, ..self.clone() }))
    }

    pub fn save(&self, host: &Host, proposal: &Proposal) -> Result<()> {
        let (path, bytes) = self.file(proposal);
        store::write(&*host.files, &path, &bytes)
    }

    /// Adds decisions on the named items, or on `all`. `reason` goes with the rejections.
    pub fn decide(
        &mut self,
        host: &Host,
        proposal: &Proposal,
        accept: &[String],
        reject: &[String],
        reason: Option<&str>,
    ) -> Result<()> {
        check_names(proposal, accept, reject)?;
        let choice_for = |name: &str| {
            let named = |names: &[String]| names.iter().any(|other| other == name);
            named(accept).then_some(Choice::Accepted).or(named(reject).then_some(Choice::Rejected))
        };
        for item in &proposal.items {
            let Some(choice) = choice_for(&item.id).or(choice_for(ALL)) else { continue };
            let reason = reason.filter(|text| choice == Choice::Rejected && !text.trim().is_empty());
            let decision =
                Decision { choice, reason: reason.map(str::to_owned), decided_at: host.timestamp() };
            self.items.insert(item.id.clone(), decision);
        }
        self.select(proposal).map(drop)
    }

    /// Tested items unless rejected, and untested ones if accepted.
    pub fn select<'a>(&self, proposal: &'a Proposal) -> Result<Selection<'a>> {
        let tested = |item: &Item| item.label == ItemLabel::Tested;
        let (items, mut left_out): (Vec<&Item>, Vec<&Item>) = proposal.items.iter().partition(|item| {
            self.items.get(&item.id).map_or(tested(item), |decision| decision.choice == Choice::Accepted)
        });
        left_out.retain(|item| tested(item));
        if !proposal.is_divisible() && !left_out.is_empty() && !items.is_empty() {
            let message = format!(
                "The evidence of {} holds only for its edits together. Accept all of them or reject all.",
                proposal.id
            );
            return Err(Error::refused("proposal-indivisible", message));
        }
        Ok(Selection { items, left_out })
    }
}

impl Proposal {
    /// Whether a person may take some items and leave others.
    pub fn is_divisible(&self) -> bool {
        matches!(self.evidence, ProposalEvidence::Equivalence { .. } | ProposalEvidence::None)
    }
}

fn check_names(proposal: &Proposal, accept: &[String], reject: &[String]) -> Result<()> {
    let ids: Vec<&str> = proposal.items.iter().map(|item| item.id.as_str()).collect();
    if let Some(name) = accept.iter().chain(reject).find(|name| *name != ALL && !ids.contains(&name.as_str()))
    {
        let message =
            format!("{} has no edit {name:?}. Name one of {}, or all.", proposal.id, ids.join(", "));
        return Err(Error::usage("unknown-item", message));
    }
    match accept.iter().find(|name| reject.contains(name)) {
        Some(name) => Err(Error::usage(
            "conflicting-decision",
            format!("{name} is both accepted and rejected. Choose one."),
        )),
        None => Ok(()),
    }
}

pub struct Rejection {
    pub proposal_id: String,
    pub item: Item,
    pub decision: Decision,
}

/// Every item of this workflow's proposals that stands rejected, oldest proposal first.
pub fn rejections(host: &Host, workflow: &str) -> Result<Vec<Rejection>> {
    let mut found = Vec::new();
    for proposal in stored::list(host)?.into_iter().filter(|proposal| proposal.workflow == workflow) {
        let mut decisions = Decisions::load(host, &proposal)?;
        for item in proposal.items {
            if let Some(decision) = decisions.items.remove(&item.id).filter(|d| d.choice == Choice::Rejected)
            {
                found.push(Rejection { proposal_id: proposal.id.clone(), item, decision });
            }
        }
    }
    Ok(found)
}
