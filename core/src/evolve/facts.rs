//! What a proposal records about its target.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::{self, Candidate};
use super::{Kind, Target, WORKFLOW};
use crate::Result;
use crate::proposal::Applied;

/// What travels with a proposal into its applied record, for tracking.
pub(super) struct Facts {
    pub target: String,
    pub path: String,
    pub block: Option<String>,
    pub kind: String,
    /// Of the instruction before the change.
    pub hash: String,
    /// The block's old text, since outcomes can name it by an excerpt.
    pub old_text: String,
    pub new_blocks: Vec<String>,
}

impl Facts {
    pub fn of(record: &Applied) -> Option<Self> {
        let facts = record.items.values().next().filter(|_| record.workflow == WORKFLOW)?;
        let fact = |name: &str| facts.get(name).cloned();
        Some(Self {
            target: fact("target")?,
            path: fact("target_path")?,
            block: fact("block"),
            kind: fact("proposal_kind")?,
            hash: fact("hash")?,
            old_text: fact("old_text").unwrap_or_default(),
            new_blocks: fact("new_blocks")
                .unwrap_or_default()
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
        })
    }

    pub fn describe(target: &Target, candidate: Option<&Candidate>) -> Result<BTreeMap<String, String>> {
        let instruction = &target.instruction;
        let mut facts = vec![
            ("target", instruction.id.clone()),
            ("target_path", instruction.path().to_owned()),
            ("proposal_kind", target.kind.as_str().to_owned()),
            ("hash", instruction.hash().unwrap_or_default().to_owned()),
        ];
        if let Some(block) = instruction.block_id() {
            facts.extend([("block", block.to_owned()), ("old_text", instruction.text().to_owned())]);
        }
        if let Some(changed) =
            candidate.filter(|candidate| candidate.kind == Kind::Rewrite).map(|candidate| &candidate.document)
        {
            let original = candidate::document(instruction)?;
            let old: BTreeSet<&str> =
                (0..original.blocks().len()).map(|block| original.block_id(block)).collect();
            let new = (0..changed.blocks().len())
                .map(|block| changed.block_id(block))
                .filter(|id| !old.contains(id));
            facts.push(("new_blocks", new.collect::<Vec<_>>().join(" ")));
        }
        if target.kind == Kind::Reinforce {
            facts.push(("confidence_bump", "1".to_owned()));
        }
        Ok(facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }
}
