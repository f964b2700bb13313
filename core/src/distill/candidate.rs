//! From a set of edits to a guarded candidate.

use super::change::{self, Change, Op};
use super::extract;
use crate::document::{Document, Edit};
use crate::guard::relocation::Reference;
use crate::guard::{Breach, Guard, Passages};
use crate::harness::OnDemandFile;
use crate::host::Files;
use crate::report::{EditFate, ReportEdit};

/// The original with edits that the guard accepts, each alone and all together.
#[derive(Clone)]
pub(super) struct Candidate {
    pub document: Document,
    /// In file order, as are `edits` and `files`, which have one entry for each.
    pub changes: Vec<Change>,
    edits: Vec<Edit>,
    files: Vec<Option<OnDemandFile>>,
}

pub(super) struct Builder<'a> {
    pub files: &'a dyn Files,
    pub path: &'a str,
    pub original: &'a Document,
    pub guard: &'a Guard<'a>,
}

impl Builder<'_> {
    /// Takes each edit in turn, and sets aside those that breach the guard.
    pub fn admit(&self, passages: &Passages, changes: Vec<Change>) -> (Candidate, Vec<(Change, Breach)>) {
        let mut candidate = Candidate {
            document: self.original.clone(),
            changes: Vec::new(),
            edits: Vec::new(),
            files: Vec::new(),
        };
        let mut rejected = Vec::new();
        // A batch that fails is halved, so that a few bad edits among many cost few builds.
        let mut batches = vec![changes];
        while let Some(mut batch) = batches.pop() {
            match self.build(passages, [candidate.changes.clone(), batch.clone()].concat()) {
                Ok(larger) => candidate = larger,
                Err(_) if batch.len() > 1 => batches.extend([batch.split_off(batch.len() / 2), batch]),
                Err(breach) => rejected.extend(batch.pop().map(|change| (change, breach))),
            }
        }
        (candidate, rejected)
    }

    fn build(&self, passages: &Passages, mut changes: Vec<Change>) -> Result<Candidate, Breach> {
        let original = self.original;
        changes.sort_by_key(|change| change.blocks.start);
        if changes.windows(2).any(|pair| pair[0].overlaps(&pair[1])) {
            return Err(Breach::new("overlap", "Another edit has some of these blocks."));
        }
        let (mut replacements, mut files) = (Vec::new(), Vec::<Option<OnDemandFile>>::new());
        for change in &changes {
            let (text, file) = match change.op {
                Op::Extract => {
                    let taken: Vec<&str> = files.iter().flatten().map(|file| file.path.as_str()).collect();
                    let reference = Reference::for_document(self.files, self.path, &change.file, &taken);
                    let reference = reference.map_err(|error| Breach::new("unwritable", error.message))?;
                    let (stays, file) = extract::carry_out(original, self.path, passages, change, reference)?;
                    (stays, Some(file))
                }
                _ => (change.text.clone(), None),
            };
            replacements.push((change.blocks.clone(), text));
            files.push(file);
        }
        let edits = change::edits(original, &replacements);
        let document = self.guard.check(&edits)?;
        // Where each edit's text has landed.
        let (mut old_end, mut new_end) = (0, 0);
        for (change, edit) in changes.iter().zip(&edits) {
            let start = new_end + edit.span.start - old_end;
            let landed = original.as_written(edit);
            (old_end, new_end) = (edit.span.end, start + landed.len());
            if change.op != Op::Extract {
                passages.check_rewrite(&change.blocks, &document, &(start..new_end))?;
            }
            if landed.chars().count() >= original.slice(&edit.span).chars().count() {
                return Err(Breach::new("not-shorter", "The edit saves nothing."));
            }
        }
        Ok(Candidate { document, changes, edits, files })
    }

    /// An edit that is in no candidate, for the report.
    pub fn describe(&self, change: &Change, fate: EditFate, detail: String) -> ReportEdit {
        describe(
            self.original,
            change,
            &self.original.replacement(&change.blocks, &change.text),
            fate,
            detail,
        )
    }
}

impl Candidate {
    pub fn characters(&self) -> usize {
        self.document.size().characters
    }

    pub fn on_demand(&self) -> Vec<OnDemandFile> {
        self.files.iter().flatten().cloned().collect()
    }

    /// Where the change at `index` moved its text, if it did.
    pub fn moved_to(&self, index: usize) -> Option<&String> {
        self.files[index].as_ref().map(|file| &file.path)
    }

    /// Its edits for the report, in the order of `changes`.
    pub fn describe(&self, original: &Document, fate: EditFate) -> Vec<ReportEdit> {
        let describe = |((change, edit), file): ((&Change, &Edit), &Option<OnDemandFile>)| ReportEdit {
            moved_to: file.as_ref().map(|file| file.path.clone()),
            ..describe(original, change, edit, fate, String::new())
        };
        self.changes.iter().zip(&self.edits).zip(&self.files).map(describe).collect()
    }
}

fn describe(original: &Document, change: &Change, edit: &Edit, fate: EditFate, detail: String) -> ReportEdit {
    ReportEdit {
        id: String::new(),
        op: change.op.name().to_owned(),
        section: original.sections()[original.blocks()[change.blocks.start].section].name.clone(),
        start: edit.span.start,
        end: edit.span.end,
        before: original.slice(&edit.span).to_owned(),
        after: original.as_written(edit),
        moved_to: None,
        reason: change.reason.clone(),
        fate,
        detail,
    }
}
