//! How much the guard leaves to cut, and which cases would leave more.

use std::collections::{BTreeMap, BTreeSet};

use super::extract;
use crate::document::Document;
use crate::guard::{Passage, Passages, Standing};
use crate::report::{LockShare, Locks};

fn characters(document: &Document, passage: &Passage) -> usize {
    document.slice(&passage.span).chars().count()
}

pub(super) fn locks(document: &Document, passages: &Passages) -> Locks {
    let (mut by_reason, mut unlockable) = (BTreeMap::new(), BTreeMap::new());
    for passage in passages.all() {
        let Standing::Locked(reason) = passage.standing else { continue };
        *by_reason.entry(reason.name()).or_default() += characters(document, passage);
        if reason.wants_cases() {
            let section = &document.sections()[document.blocks()[passage.block].section];
            *unlockable.entry(section.name.as_str()).or_default() += characters(document, passage);
        }
    }
    let ranked = |shares: BTreeMap<&str, usize>| {
        let mut shares: Vec<LockShare> = shares
            .into_iter()
            .map(|(name, characters)| LockShare { name: name.to_owned(), characters })
            .collect();
        shares.sort_by_key(|share| std::cmp::Reverse(share.characters));
        shares
    };
    Locks {
        characters: by_reason.values().sum(),
        by_reason: ranked(by_reason),
        unlockable: ranked(unlockable).into_iter().take(5).collect(),
    }
}

/// What to tell the user before any round is paid for.
pub(super) fn forecast(
    document: &Document,
    passages: &Passages,
    may_extract: bool,
    target: Option<u32>,
) -> String {
    let percent = |characters: usize| characters * 100 / document.size().characters.max(1);
    let sum = |wanted: &dyn Fn(&Passage) -> bool| {
        passages.all().iter().filter(|p| wanted(p)).map(|p| characters(document, p)).sum::<usize>()
    };
    let (free, tested) = (sum(&|p| p.standing == Standing::Free), sum(&|p| p.standing == Standing::Tested));
    let mut permitted = free + tested;
    let mut text = format!(
        "The guard permits dropping {}% of the file (explanation and examples) and shortening {}% more (tested instructions).",
        percent(free),
        percent(tested)
    );
    if may_extract {
        let movable = (0..document.sections().len())
            .filter(|&section| extract::is_movable(document, passages, section));
        let mut moves = vec![false; document.blocks().len()];
        for blocks in movable.map(|section| &document.sections()[section].blocks) {
            moves[blocks.clone()].fill(true);
            extract::pinned(document, passages, blocks, &BTreeSet::new())
                .into_iter()
                .for_each(|block| moves[block] = false);
        }
        permitted = sum(&|p| moves[p.block] || !matches!(p.standing, Standing::Locked(_)));
        text += &format!(" {}% may move to on-demand files.", percent(sum(&|p| moves[p.block])));
    }
    if let Some(target) = target.filter(|&target| target as usize > percent(permitted)) {
        let remedy = if may_extract { "more cases" } else { "more cases or --extract" };
        text += &format!("\nThe target of {target}% is out of reach without {remedy}.");
    }
    let unlockable = locks(document, passages).unlockable;
    if !unlockable.is_empty() {
        text += "\nNew cases would unlock most in:";
        unlockable
            .iter()
            .for_each(|share| text += &format!("\n  {} ({}%)", share.name, percent(share.characters).max(1)));
    }
    text
}
