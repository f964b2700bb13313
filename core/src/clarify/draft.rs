//! From released sentences to rewrites that are fit to be tried, and questions for the author.

use super::accept::{self, Acceptance};
use super::targets::Target;
use super::writer::{self, BATCH, Written};
use crate::Result;
use crate::check::Pattern;
use crate::document::{Document, Edit, text};
use crate::guard::Guard;
use crate::model::{self, Models};
use crate::report::{AuthorQuestion, EditFate, ReportEdit};

#[derive(Debug, Clone)]
pub(super) struct Rewrite {
    pub target: Target,
    pub text: String,
    pub reason: String,
    /// [`EditFate::Applied`] while it is in the running.
    pub fate: EditFate,
    pub detail: String,
}

impl Rewrite {
    pub fn is_live(&self) -> bool {
        self.fate == EditFate::Applied
    }

    pub fn set_aside(&mut self, fate: EditFate, detail: impl Into<String>) {
        (self.fate, self.detail) = (fate, detail.into());
    }

    pub fn edit(&self) -> Edit {
        Edit { span: self.target.span.clone(), text: self.text.clone() }
    }

    pub fn describe(&self, document: &Document, number: usize) -> ReportEdit {
        let Target { span, block, patterns, .. } = &self.target;
        ReportEdit {
            id: format!("e{number}"),
            op: patterns[0].code().to_owned(),
            section: document.sections()[document.blocks()[*block].section].name.clone(),
            start: span.start,
            end: span.end,
            before: document.slice(span).to_owned(),
            after: self.text.clone(),
            moved_to: None,
            reason: self.reason.clone(),
            fate: self.fate,
            detail: self.detail.clone(),
        }
    }
}

#[derive(Default)]
pub(super) struct Drafts {
    pub rewrites: Vec<Rewrite>,
    pub questions: Vec<AuthorQuestion>,
}

/// The groups in which targets go to the writer. Vague pointers go apart, and without their answers
/// first, so that the calls that raised the questions replay from the journal once they are answered.
pub(super) fn batches(targets: &[Target]) -> Vec<Vec<Target>> {
    let (vague, plain): (Vec<Target>, Vec<Target>) =
        targets.iter().cloned().partition(|target| target.vague.is_some());
    let answered: Vec<Target> = vague.iter().filter(|target| target.answer.is_some()).cloned().collect();
    let open = vague.chunks(BATCH).filter(|batch| batch.iter().any(|target| target.answer.is_none()));
    let unanswered =
        |batch: &[Target]| batch.iter().map(|target| Target { answer: None, ..target.clone() }).collect();
    plain
        .chunks(BATCH)
        .chain(answered.chunks(BATCH))
        .map(<[Target]>::to_vec)
        .chain(open.map(unanswered))
        .collect()
}

pub(super) async fn write(
    models: &Models,
    document: &Document,
    guard: &Guard<'_>,
    targets: &[Target],
) -> Result<Drafts> {
    let acceptance = Acceptance::new(document, guard);
    let batches = batches(targets);
    let drafted = batches.iter().map(|batch| async {
        let written = writer::rewrite(models, document, batch).await?;
        // A target that has since been answered is drafted in another batch.
        let is_current = |target: &Target| {
            targets.iter().any(|now| now.span == target.span && now.answer == target.answer)
        };
        let mut drafts = Drafts::default();
        for (target, written) in batch.iter().zip(written).filter(|(target, _)| is_current(target)) {
            drafts.add(document, &acceptance, target, written);
        }
        read_back(models, document, &mut drafts.rewrites).await?;
        Ok(drafts)
    });
    let mut all = Drafts::default();
    for drafts in model::all(drafted).await? {
        all.rewrites.extend(drafts.rewrites);
        all.questions.extend(drafts.questions);
    }
    all.rewrites.sort_by_key(|rewrite| rewrite.target.span.start);
    all.questions.sort_by_key(|question| question.line);
    Ok(all)
}

impl Drafts {
    fn add(&mut self, document: &Document, acceptance: &Acceptance, target: &Target, mut written: Written) {
        written.text = text::fold_whitespace(&written.text);
        let sentence = text::fold_whitespace(document.slice(&target.span));
        if let Some(words) = target.vague.as_ref().filter(|_| !acceptance.has_referent(target, &written)) {
            let question = match text::fold_whitespace(&written.question) {
                none if none.is_empty() => {
                    format!("What does \"{}\" mean here?", text::excerpt(document.slice(words)))
                }
                asked => text::clip(&asked, 300),
            };
            self.questions.push(AuthorQuestion { line: target.line, sentence: sentence.clone(), question });
        }
        if written.text.is_empty() || written.text == sentence {
            return;
        }
        let checked = acceptance.check(target, &written);
        let (target, Written { text, reason, .. }) = (target.clone(), written);
        let mut rewrite = Rewrite { target, text, reason, fate: EditFate::Applied, detail: String::new() };
        if let Err(breach) = checked {
            rewrite.set_aside(EditFate::Rejected, breach.to_string());
        }
        self.rewrites.push(rewrite);
    }
}

/// Rejects each reworded prohibition or constraint that a fresh reader cannot turn back into the original.
async fn read_back(models: &Models, document: &Document, rewrites: &mut [Rewrite]) -> Result<()> {
    let is_reworded = |rewrite: &&mut Rewrite| {
        let target = &rewrite.target;
        let is_rule = target.has(Pattern::BareNegation) || target.has(Pattern::Ordering);
        rewrite.is_live()
            && is_rule
            && target.vague.is_none()
            && !accept::repeats(&rewrite.text, document.slice(&target.span))
    };
    let reworded: Vec<&mut Rewrite> = rewrites.iter_mut().filter(is_reworded).collect();
    let shown: Vec<(&Target, &str)> =
        reworded.iter().map(|rewrite| (&rewrite.target, rewrite.text.as_str())).collect();
    let originals = writer::reconstruct(models, &shown).await?;
    for (rewrite, original) in reworded.into_iter().zip(originals) {
        if let Err(breach) = accept::is_reversible(document.slice(&rewrite.target.span), &original) {
            rewrite.set_aside(EditFate::Rejected, breach.to_string());
        }
    }
    Ok(())
}
