//! What a person has already decided. An edit is known by its subject, not its wording, and returns
//! only when more runs back it than did then.

use std::collections::BTreeMap;

use super::WORKFLOW;
use super::fold::{Fold, GapCluster};
use super::gates::{Kind, Vetted};
use super::issued::Subject;
use super::target::Target;
use crate::Result;
use crate::document::sha256;
use crate::document::text::excerpt;
use crate::host::Host;
use crate::proposal::{self, Rejection};

/// An item's `facts`. They hold ids and counts, and no text from a transcript.
pub type Facts = BTreeMap<String, String>;

pub const TARGET: &str = "target";
const SUBJECTS: &str = "subjects";
const TRANSCRIPTS: &str = "transcripts";
const SHOWN_REJECTIONS: usize = 30;

pub struct History {
    rejected: Vec<Rejection>,
    applied: Vec<Facts>,
}

impl History {
    pub fn load(host: &Host, path: &str) -> Result<Self> {
        let is_ours = |facts: &Facts| facts.get(TARGET).is_some_and(|target| target == path);
        let mut rejected = proposal::rejections(host, WORKFLOW)?;
        rejected.retain(|rejection| is_ours(&rejection.item.facts));
        let records = proposal::applied(host)?.into_iter().filter(|record| record.workflow == WORKFLOW);
        Ok(Self {
            rejected,
            applied: records.flat_map(|record| record.items.into_values()).filter(is_ours).collect(),
        })
    }

    pub fn suppresses(&self, facts: &Facts) -> bool {
        self.rejected.iter().any(|rejection| settles(&rejection.item.facts, facts))
    }

    /// Whether an applied edit answered this gap, in words too unlike its own for pruning to see.
    pub fn has_closed(&self, gap: &GapCluster) -> bool {
        let facts = gap_facts(std::slice::from_ref(gap));
        self.applied.iter().any(|applied| settles(applied, &facts))
    }

    /// The latest rejections, for the writer.
    pub fn describe(&self) -> String {
        let line = |Rejection { item, decision, .. }: &Rejection| {
            let reason = decision.reason.as_deref().map_or("no reason given".to_owned(), excerpt);
            format!(
                "{}: {} (backed by {} runs then; {reason})\n",
                item.kind,
                item.title,
                backing(&item.facts)
            )
        };
        self.rejected.iter().rev().take(SHOWN_REJECTIONS).map(line).collect()
    }
}

fn backing(facts: &Facts) -> usize {
    facts.get(TRANSCRIPTS).and_then(|count| count.parse().ok()).unwrap_or(0)
}

fn settles(earlier: &Facts, now: &Facts) -> bool {
    let subjects = |facts| Facts::get(facts, SUBJECTS).into_iter().flat_map(|list| list.split(' '));
    backing(now) <= backing(earlier)
        && subjects(now).any(|subject| subjects(earlier).any(|old| old == subject))
}

fn facts(subjects: Vec<String>, transcripts: usize) -> Facts {
    Facts::from([
        (SUBJECTS.to_owned(), subjects.join(" ")),
        (TRANSCRIPTS.to_owned(), transcripts.to_string()),
    ])
}

pub fn gap_facts(gaps: &[GapCluster]) -> Facts {
    let subjects = gaps.iter().flat_map(|gap| &gap.ids).map(|id| format!("gap:{id}"));
    facts(subjects.collect(), gaps.iter().map(|gap| gap.transcripts).max().unwrap_or(0))
}

pub fn edit_facts(edit: &Vetted, target: &Target, fold: &Fold) -> Facts {
    let kind = edit.kind.name();
    let touched: Vec<usize> =
        edit.measured.removed.iter().filter(|(file, _)| *file == 0).map(|(_, block)| *block).collect();
    let (mut gaps, mut cited) = (Vec::new(), Vec::new());
    for subject in &edit.subjects {
        match subject {
            Subject::Gap(index) => gaps.push(fold.gaps[*index].clone()),
            Subject::Block(index) => cited.push(*index),
        }
    }
    let rows = if touched.is_empty() { cited } else { touched }.into_iter().map(|block| &fold.blocks[block]);
    // Runs that followed a block are no argument for changing it.
    let against = rows.clone().map(|row| if edit.kind == Kind::Remove { row.harm } else { row.negative });
    let against = against.max().unwrap_or(0);
    let mut facts = match edit.kind {
        Kind::Extract | Kind::Move => {
            let bytes = sha256(edit.measured.removed_text());
            facts(vec![format!("{kind}:{}", &bytes[..16])], against)
        }
        Kind::Add | Kind::Rewrite if !gaps.is_empty() => gap_facts(&gaps),
        _ => facts(rows.map(|row| format!("{kind}:{}", row.block)).collect(), against),
    };
    facts.insert(TARGET.to_owned(), target.main().path.clone());
    facts
}
