//! Asks for edits, holds them to the gates, and makes a proposal of those that pass.

use std::cell::RefCell;
use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;

use super::edit::{Checked, Drafted};
use super::gates::{Gates, Kind, Vetted};
use super::history::{History, edit_facts};
use super::issued::{Issued, Subject};
use super::target::Target;
use super::{LearnSettings, WORKFLOW};
use crate::document::text::{clip, count, excerpt, fold_whitespace};
use crate::host::Host;
use crate::model::{Models, Prompt, Role, fence, schema};
use crate::proposal::{self, Change, Condition, Draft, Item, ItemQuote, Proposal};
use crate::{Error, Result};

#[derive(Deserialize)]
struct Reply {
    edits: Vec<Drafted>,
}

#[derive(Default)]
pub struct Synthesis {
    pub items: Vec<Item>,
    /// Titles of edits that were rejected before.
    pub suppressed: Vec<String>,
}

pub fn prompt(target: &Target, issued: &Issued, history: &History, settings: &LearnSettings) -> Prompt {
    let tokens = target.loaded_tokens();
    let mut text = format!(
        "{}\nLimit: {} edits. Runs required: {}. Always loaded (the file and its skills' descriptions): {tokens} \
         tokens, of a budget of {}. A token is 4 characters.\n",
        target.scope(),
        settings.max_edits(tokens),
        settings.min_evidence(),
        settings.budget()
    );
    if target.skills_dir.is_none() {
        text += "Only this file may change, so nothing can be extracted.\n";
    }
    for file in &target.files {
        let label = if file.is_skill() {
            format!("skill {}", file.skill_name())
        } else {
            "instruction file".to_owned()
        };
        let _ = write!(text, "\n{}\n", fence(&label, &file.outline(false)));
    }
    let _ = write!(
        text,
        "\n{}\n\n{}",
        fence("evidence", &issued.text),
        fence("rejected edits", &history.describe())
    );
    Prompt::new(Role::Writer, include_str!("prompts/synthesise.md").to_owned(), text, reply_schema())
}

fn reply_schema() -> Value {
    let (string, strings) = (schema::string, || schema::array(schema::string()));
    let op = schema::one_of(&["insert", "replace", "delete", "move", "extract", "describe"]);
    let change =
        [("op", op), ("blocks", strings()), ("after", string()), ("skill", string()), ("text", string())];
    let edit = schema::object(&[
        ("kind", schema::one_of(&Kind::NAMES)),
        ("title", string()),
        ("rationale", string()),
        ("changes", schema::array(schema::object(&change))),
        ("evidence", strings()),
    ]);
    schema::object(&[("edits", schema::array(edit))])
}

/// A breach goes back to the writer twice. After that it is a refusal, and nothing is proposed.
pub async fn synthesise(models: &Models, gates: &Gates<'_>, history: &History) -> Result<Synthesis> {
    let verdict = RefCell::new(Ok(Synthesis::default()));
    let check = |reply: &Reply| {
        *verdict.borrow_mut() = judge(gates, history, &reply.edits);
        verdict.borrow().as_ref().map(drop).map_err(String::clone)
    };
    let answer =
        models.ask::<Reply>(&prompt(gates.target, gates.issued, history, gates.settings), check).await;
    match (answer, verdict.into_inner()) {
        (Err(fault), Err(breach)) if fault.code == "malformed-reply" => {
            let message = format!(
                "The writer's edits were refused three times, so nothing is proposed. {breach}. The analyses are \
                 kept: run it again, or with a more capable writer."
            );
            Err(Error::refused("gate-breached", message))
        }
        (answer, synthesis) => answer.map(|_| synthesis.unwrap_or_default()),
    }
}

fn judge(gates: &Gates, history: &History, edits: &[Drafted]) -> Checked<Synthesis> {
    let (mut synthesis, mut passed, mut breaches) = (Synthesis::default(), Vec::new(), Vec::new());
    for drafted in edits {
        match gates.vet(drafted).map(|edit| (item(gates, &edit), edit)) {
            Ok((item, _)) if history.suppresses(&item.facts) => synthesis.suppressed.push(item.title),
            Ok((item, edit)) => {
                synthesis.items.push(item);
                passed.push(edit);
            }
            Err(breach) => breaches.push(format!("The edit {:?} breaks {breach}", excerpt(&drafted.title))),
        }
    }
    if !breaches.is_empty() {
        return Err(breaches.join(". "));
    }
    gates.vet_together(&passed).map_err(|breach| format!("Together the edits break {breach}"))?;
    Ok(synthesis)
}

fn item(gates: &Gates, edit: &Vetted) -> Item {
    let (target, fold) = (gates.target, gates.issued.fold);
    let edited =
        edit.measured.spans.iter().map(|(file, span)| Change::edit(&target.files[*file].path, span.clone()));
    let created = edit.measured.created.iter().cloned().map(|(path, text)| Change::Create { path, text });
    let quotes = edit.quotes.iter().map(|(_, quote)| ItemQuote {
        text: quote.text.clone(),
        source: format!("{}, {}", quote.class, quote.source),
    });
    let mut reason = clip(&fold_whitespace(&edit.rationale), 800);
    // A wrong merge makes one-offs look like a pattern, so the reviewer sees what was merged.
    for subject in &edit.subjects {
        if let Subject::Gap(index) = subject {
            let gap = &fold.gaps[*index];
            let (runs, phrasings) = (count(gap.transcripts, "run"), gap.phrasings.join("” “"));
            let _ = write!(reason, " Gap {}, seen in {runs} as: “{phrasings}”", gap.ids[0]);
        }
    }
    let title = clip(&fold_whitespace(&edit.title), 120);
    Item {
        kind: edit.kind.name().to_owned(),
        title: if title.is_empty() { format!("Edit {}", target.main().path) } else { title },
        reason,
        quotes: quotes.collect(),
        changes: edited.chain(created).collect(),
        facts: edit_facts(edit, target, fold),
        ..Item::default()
    }
}

/// Stores the items, with the budget as a condition that `apply` checks on those accepted.
pub fn propose(host: &Host, target: &Target, items: Vec<Item>, settings: &LearnSettings) -> Result<Proposal> {
    let main = target.main();
    let created =
        items.iter().flat_map(|item| &item.changes).filter(|change| matches!(change, Change::Create { .. }));
    let created = created.map(Change::path).filter(|path| *path != main.path);
    let budget = Condition::Budget {
        files: if main.is_skill() { Vec::new() } else { vec![main.path.clone()] },
        skills: target.skills().map(|skill| skill.path.as_str()).chain(created).map(str::to_owned).collect(),
        limit: settings.budget(),
        or_falls: true,
    };
    let title = format!("{} to {} from past runs", count(items.len(), "edit"), main.path);
    let mut draft = Draft::new(WORKFLOW, title).condition(budget);
    for file in target.files.iter().filter(|_| target.exists) {
        draft = draft.base(&file.path, &file.document);
    }
    // Testing relabels a proposal's items. The same edits made again are still that proposal.
    let is_same = |old: &Proposal| {
        let same_item = |(old, new): (&Item, &Item)| old.changes == new.changes && old.quotes == new.quotes;
        let unchanged =
            |(path, text)| target.files.iter().any(|file| &file.path == path && file.document.text() == text);
        old.items.iter().any(|item| item.facts.contains_key(super::measure::EFFECT))
            && old.items.len() == items.len()
            && old.items.iter().zip(&items).all(same_item)
            && old.bases.iter().all(unchanged)
    };
    match proposal::list(host)?.into_iter().find(|old| old.workflow == WORKFLOW && is_same(old)) {
        Some(tested) => Ok(tested),
        None => items.into_iter().fold(draft, Draft::item).save(host),
    }
}
