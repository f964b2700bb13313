//! What every candidate must respect: the invariants, its budget and the guard.

use serde::{Deserialize, Serialize};

use super::retention::{Kind, Violation};
use super::settings::Setpoint;
use super::target::Target;
use crate::corpus::Tier;
use crate::corpus::delta::{Delta, Fate};
use crate::document::{Document, Edit};
use crate::guard::Guard;
use crate::host::MemoryFiles;

/// Sizes in bytes of UTF-8, with LF line endings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ByteEvidence {
    /// The invariants, with the headings and items that they stand under.
    pub invariant_bytes: usize,
    pub compressible_bytes_before: usize,
    pub compressible_bytes_after: usize,
    pub total_bytes: usize,
    pub budget: usize,
    pub setpoint: Setpoint,
}

impl Target {
    pub fn budget(&self) -> usize {
        self.evidence(0).budget
    }

    pub fn evidence(&self, total_bytes: usize) -> ByteEvidence {
        let floor = self.corpus.floor().len();
        let compressible = self.full.document.text().len().saturating_sub(floor);
        ByteEvidence {
            invariant_bytes: floor,
            compressible_bytes_before: compressible,
            compressible_bytes_after: total_bytes.saturating_sub(floor),
            total_bytes,
            budget: self.max_bytes.unwrap_or(floor + (compressible * self.setpoint.tenths()).div_ceil(10)),
            setpoint: self.setpoint,
        }
    }

    /// Every `invariant-violated`, then `over-budget`, then `guard-breached`.
    pub fn breaches(&self, old: &Document, candidate: &Document) -> Vec<Violation> {
        let (delta, mut breaches) = (Delta::between(&self.full.document, candidate), Vec::new());
        for (index, entry) in
            self.corpus.entries().iter().enumerate().filter(|(_, entry)| entry.tier == Tier::Invariant)
        {
            let what = match self
                .full
                .blocks(index)
                .map(|block| delta.fates[block])
                .find(|fate| *fate != Fate::Unchanged)
            {
                Some(Fate::Qualified(word)) => {
                    format!("is weakened by \"{word}\" in a new block in or right after it")
                }
                Some(Fate::Moved) => "stands under another heading, item, tag or quote".to_owned(),
                Some(_) => "is missing or reworded".to_owned(),
                None => continue,
            };
            breaches.push(
                Violation::new(Kind::InvariantViolated, format!("Invariant {} {what}.", entry.id))
                    .about(&entry.text),
            );
        }
        let ByteEvidence { total_bytes, budget, invariant_bytes, setpoint, .. } =
            self.evidence(candidate.lf_text().len());
        if total_bytes > budget {
            let limit = if self.max_bytes.is_some() { "max_bytes" } else { setpoint.name() };
            let mut message = format!(
                "The candidate has {total_bytes} bytes, {} over the {limit} budget of {budget}.",
                total_bytes - budget
            );
            if invariant_bytes > budget {
                message += &format!(" The invariants alone take {invariant_bytes}.");
            }
            breaches.push(Violation::new(Kind::OverBudget, message));
        }
        breaches.extend(guard_breach(old, candidate).map(|why| Violation::new(Kind::GuardBreached, why)));
        breaches
    }
}

/// The guard of every proposal, without its invariants: here those are checked against the corpus.
pub(super) fn guard(document: &Document) -> Option<Guard<'_>> {
    Guard::new(&MemoryFiles::default(), "", document).ok()
}

fn guard_breach(old: &Document, candidate: &Document) -> Option<String> {
    let old = Document::parse(&old.lf_text()).ok()?;
    let whole = Edit { span: 0..old.text().len(), text: candidate.lf_text() };
    guard(&old)?.check(&[whole]).err().map(|breach| breach.detail)
}
