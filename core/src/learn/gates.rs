//! The eight gates. They judge what an edit does, whatever the writer calls it.

use std::collections::{BTreeMap, BTreeSet};

use super::LearnSettings;
use super::edit::{Checked, Drafted, Measured};

use super::issued::{Cited, Issued, Subject};
use super::successor::has_successor;
use super::target::{Target, frontmatter_value, loaded_tokens};
use crate::document::text::excerpt;
use crate::document::{BlockKind, Document, Edit};
use crate::guard::Guard;
use crate::guard::relocation::lost_lines;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Add,
    Remove,
    Rewrite,
    Extract,
    Move,
}

impl Kind {
    pub const NAMES: [&str; 5] = ["add", "remove", "rewrite", "extract", "move"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// It puts text elsewhere, and neither adds nor loses any.
    pub fn relocates(self) -> bool {
        matches!(self, Self::Extract | Self::Move)
    }
}

/// An edit that passed the gates that judge edits one by one.
pub struct Vetted<'a> {
    pub title: String,
    pub rationale: String,
    pub kind: Kind,
    pub measured: Measured,
    pub quotes: Vec<Cited<'a>>,
    /// The gaps and blocks for which it cites enough runs.
    pub subjects: Vec<Subject>,
}

pub struct Gates<'a> {
    pub target: &'a Target,
    pub issued: &'a Issued<'a>,
    pub settings: &'a LearnSettings,
    /// One for each of the target's files.
    pub guards: Vec<Guard<'a>>,
}

impl<'a> Gates<'a> {
    pub fn vet(&self, edit: &Drafted) -> Checked<Vetted<'a>> {
        let measured =
            Measured::of(self.target, &edit.changes).map_err(|fault| format!("G2, G8: {fault}"))?;
        let quotes = self.quotes(edit)?;
        if measured.spans.is_empty() || quotes.is_empty() {
            return Err("G2: every edit needs a change and a quote".to_owned());
        }
        let (removed, added) = (measured.removed_text(), measured.added.join("\n"));
        let lost = lost_lines(&removed, &[&added]).first().copied();
        let new = lost_lines(&added, &[&removed]).first().copied();
        let kind = shape(&measured, lost.is_some(), new.is_some(), added.is_empty());
        if let Some(line) = lost.or(new).filter(|_| edit.kind == "move" && kind == Kind::Rewrite) {
            return Err(format!("G6: a move keeps every line as it is, but {:?} differs", excerpt(line)));
        }
        match kind {
            Kind::Extract => self.check_extraction(&measured, lost.or(new))?,
            Kind::Remove | Kind::Rewrite => self.check_losses(&measured, &added)?,
            Kind::Add | Kind::Move => {}
        }
        let subjects = self.backed_subjects(&quotes);
        if subjects.is_empty() && !kind.relocates() {
            let needed = self.settings.min_evidence();
            return Err(format!(
                "G3: it needs quotes from {needed} different runs, all under one gap or one block"
            ));
        }
        self.result(&[&measured])?;
        Ok(Vetted {
            title: edit.title.clone(),
            rationale: edit.rationale.clone(),
            kind,
            measured,
            quotes,
            subjects,
        })
    }

    /// The gates that judge the edits together.
    pub fn vet_together(&self, edits: &[Vetted]) -> Checked<()> {
        let (before, budget) = (self.target.loaded_tokens(), self.settings.budget());
        let limit = self.settings.max_edits(before);
        if edits.len() > limit {
            return Err(format!("G1: there are {} edits, over the limit of {limit}", edits.len()));
        }
        let files = self.result(&edits.iter().map(|edit| &edit.measured).collect::<Vec<_>>())?;
        let after: usize = files.iter().map(|(path, document)| loaded_tokens(path, document)).sum();
        if !edits.is_empty() && after > budget && after >= before {
            return Err(format!(
                "G7: the edits leave {after} tokens always loaded (now {before}), over the budget of {budget}"
            ));
        }
        Ok(())
    }

    fn quotes(&self, edit: &Drafted) -> Checked<Vec<Cited<'a>>> {
        let mut quotes = Vec::new();
        for id in &edit.evidence {
            let quote =
                self.issued.quote(id).ok_or_else(|| format!("G3: there is no quote {:?}", excerpt(id)))?;
            if !quotes.contains(&quote) {
                quotes.push(quote);
            }
        }
        Ok(quotes)
    }

    fn backed_subjects(&self, quotes: &[Cited]) -> Vec<Subject> {
        let mut families: BTreeMap<Subject, BTreeSet<&str>> = BTreeMap::new();
        for (subject, quote) in quotes {
            families.entry(*subject).or_default().insert(&quote.family);
        }
        families.retain(|_, families| families.len() >= self.settings.min_evidence());
        families.into_keys().collect()
    }

    /// G4. Being ignored, or unused, never shows that an instruction is wrong; only harm does.
    fn check_losses(&self, measured: &Measured, added: &str) -> Checked<()> {
        for &(index, block) in &measured.removed {
            let (file, needed) = (&self.target.files[index], self.settings.min_evidence());
            let document = &file.document;
            let section = document.blocks()[block].section;
            let mut below =
                (block..document.blocks().len()).take_while(|at| document.blocks()[*at].section == section);
            let is_emptied_heading = document.blocks()[block].kind == BlockKind::Heading
                && below.clone().count() > 1
                && below.all(|at| measured.removed.contains(&(index, at)));
            let harm = if index == 0 { self.issued.fold.blocks[block].harm } else { 0 };
            let name = format!("{} ({:?})", file.label(block), excerpt(document.block_text(block)));
            if file.is_skill() && added.is_empty() {
                return Err(format!("G4: it deletes {name} from a skill"));
            }
            if harm < needed && !is_emptied_heading && !has_successor(document, block, added) {
                return Err(format!(
                    "G4: it loses {name} or part of it, which takes harm in {needed} runs; there is harm in {harm}"
                ));
            }
        }
        Ok(())
    }

    /// G5.
    fn check_extraction(&self, measured: &Measured, changed_line: Option<&str>) -> Checked<()> {
        if measured.removed.is_empty() || measured.describes {
            return Err("G5: only an extraction may touch two files; make it separate edits".to_owned());
        }
        if measured.removed.iter().any(|(file, _)| *file != 0) {
            return Err("G5: a skill keeps all of its old lines".to_owned());
        }
        if let Some(line) = changed_line {
            return Err(format!(
                "G5: the skill must carry exactly the lines taken out, but {:?} differs",
                excerpt(line)
            ));
        }
        let skills = measured.files().len() - 1 + measured.created.len();
        if skills > 1 && measured.removed.windows(2).any(|pair| pair[0].1 + 1 != pair[1].1) {
            return Err("G5: skills share an edit only if their blocks are adjacent; make it separate edits"
                .to_owned());
        }
        let mut extended = measured.files().into_iter().skip(1).map(|index| &self.target.files[index]);
        let lacks = |document, key| frontmatter_value(document, key).is_empty();
        match extended.find(|skill| lacks(&skill.document, "name") || lacks(&skill.document, "description")) {
            Some(skill) => {
                Err(format!("G5: {} needs a name and a description before it takes more text", skill.path))
            }
            None => Ok(()),
        }
    }

    /// Every file as the edits leave it, if they fit together and pass the guard.
    fn result(&self, edits: &[&Measured]) -> Checked<BTreeMap<String, Document>> {
        let removed: Vec<_> = edits.iter().flat_map(|edit| &edit.removed).collect();
        if removed.iter().collect::<BTreeSet<_>>().len() < removed.len() {
            return Err("G2: two changes touch the same block".to_owned());
        }
        let mut files = BTreeMap::new();
        for (index, file) in self.target.files.iter().enumerate() {
            let spans = edits.iter().flat_map(|edit| &edit.spans).filter(|(other, _)| *other == index);
            let spans: Vec<Edit> = spans.map(|(_, edit)| edit.clone()).collect();
            let after = match spans.is_empty() {
                true => file.document.clone(),
                false => self.guards[index].check(&spans).map_err(|breach| format!("the guard, {breach}"))?,
            };
            files.insert(file.path.clone(), after);
        }
        for (path, text) in edits.iter().flat_map(|edit| &edit.created) {
            if files.insert(path.clone(), Document::parse(text).map_err(|fault| fault.message)?).is_some() {
                return Err(format!("G2: two changes create {path}; list all of its blocks in one"));
            }
        }
        Ok(files)
    }
}

fn shape(measured: &Measured, loses_line: bool, gains_line: bool, adds_nothing: bool) -> Kind {
    match () {
        () if measured.files().len() + measured.created.len() > 1 => Kind::Extract,
        () if measured.describes => Kind::Rewrite,
        () if measured.removed.is_empty() => Kind::Add,
        () if adds_nothing => Kind::Remove,
        () if !loses_line && !gains_line => Kind::Move,
        () => Kind::Rewrite,
    }
}
