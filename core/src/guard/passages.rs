//! Every sentence and code block of a document, with what `distill` may do to it.

use super::Guard;
use crate::check;
use crate::document::text::fold_whitespace;
use crate::document::{BlockKind, Document, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockReason {
    /// Frontmatter, headings, imports, comments and tags.
    Structure,
    Protected,
    Safety,
    BattleScar,
    Uncovered,
    Untested,
    /// It may not be shortened, since a code block stays whole.
    TestedCode,
}

impl LockReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Structure => "frontmatter, headings and imports",
            Self::Protected => "invariants and kept regions",
            Self::Safety => "rules on secrets, security and data loss",
            Self::BattleScar => "battle-scars and their reasons",
            Self::Uncovered => "sections that no case covers",
            Self::Untested => "untested instructions",
            Self::TestedCode => "tested code blocks",
        }
    }

    pub(super) fn rule(self) -> &'static str {
        [
            "structure",
            "protected-region",
            "safety-rule",
            "battle-scar",
            "uncovered-section",
            "untested-instruction",
            "tested-code",
        ][self as usize]
    }

    /// Whether more cases would lift it.
    pub fn wants_cases(self) -> bool {
        matches!(self, Self::Uncovered | Self::Untested)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// Stays verbatim.
    Locked(LockReason),
    /// May be shortened, never dropped.
    Tested,
    /// Explanation or an example.
    Free,
}

#[derive(Debug, Clone)]
pub struct Passage {
    pub block: usize,
    pub span: Span,
    pub standing: Standing,
    pub is_instruction: bool,
}

#[derive(Debug, Clone)]
pub struct Passages<'a> {
    pub(super) document: &'a Document,
    all: Vec<Passage>,
    /// The blocks of each tagged example.
    pub(super) examples: Vec<Span>,
    /// By section: whether cases exercise it.
    covered: Vec<bool>,
}

/// Marks which bytes some spans cover.
struct Marks(Vec<bool>);

impl Marks {
    fn new(document: &Document, spans: impl IntoIterator<Item = Span>) -> Self {
        let mut marks = vec![false; document.text().len()];
        spans.into_iter().for_each(|span| marks[span].fill(true));
        Self(marks)
    }

    fn touch(&self, span: &Span) -> bool {
        self.0[span.clone()].contains(&true)
    }
}

impl<'a> Passages<'a> {
    /// `tested` holds the quotes of the baseline's disciplines.
    pub fn new(guard: &Guard<'a>, tested: &[Span]) -> Self {
        let document = guard.document;
        let (covered, examples) = (covered_sections(document, tested), super::examples::find(document));
        let scars = check::findings(document).into_iter().filter(check::Finding::is_battle_scar);
        let scars =
            Marks::new(document, scars.flat_map(|scar| scar.reason_spans.into_iter().chain([scar.span])));
        let imports = Marks::new(
            document,
            document.imports().into_iter().filter(|i| i.certain).map(|import| import.span),
        );
        let (protected, tested) =
            (Marks::new(document, guard.protected()), Marks::new(document, tested.to_vec()));

        let mut all: Vec<Passage> = Vec::new();
        for (index, block) in document.blocks().iter().enumerate() {
            let is_code = block.kind == BlockKind::Code;
            let is_prose =
                matches!(block.kind, BlockKind::Paragraph | BlockKind::ListItem | BlockKind::TableRow);
            let example = examples.get(examples.partition_point(|example| example.end <= index));
            let in_example = example.is_some_and(|example| example.contains(&index));
            let is_structure = !is_prose
                && !in_example
                && !matches!(block.kind, BlockKind::Code | BlockKind::Divider | BlockKind::TableHead);
            for span in if is_prose { document.sentences(index) } else { vec![block.span.clone()] } {
                // Code that follows an untested instruction is the rest of that instruction.
                let introduced = |lead: &Passage| lead.is_instruction && !tested.touch(&lead.span);
                let is_instruction = match is_code {
                    true => all.last().is_some_and(introduced),
                    false => is_prose && !in_example && check::is_instruction(document, index, span.clone()),
                };
                let standing = match () {
                    _ if protected.touch(&span) => Standing::Locked(LockReason::Protected),
                    _ if is_structure || imports.touch(&span) => Standing::Locked(LockReason::Structure),
                    _ if (is_instruction || is_prose) && check::is_safety_rule(document.slice(&span)) => {
                        Standing::Locked(LockReason::Safety)
                    }
                    _ if scars.touch(&span) => Standing::Locked(LockReason::BattleScar),
                    _ if is_instruction && is_prose && check::cites_incident(document.slice(&span)) => {
                        Standing::Locked(LockReason::BattleScar)
                    }
                    _ if !covered[block.section] => Standing::Locked(LockReason::Uncovered),
                    _ if tested.touch(&span) && is_code => Standing::Locked(LockReason::TestedCode),
                    _ if tested.touch(&span) => Standing::Tested,
                    _ if is_instruction => Standing::Locked(LockReason::Untested),
                    _ => Standing::Free,
                };
                all.push(Passage { block: index, span, standing, is_instruction });
            }
        }
        Self { document, all, examples, covered }
    }

    /// As if every instruction were tested, for edits that are offered without evidence.
    pub fn assuming_tested(&self) -> Self {
        let mut lifted = self.clone();
        for passage in &mut lifted.all {
            let is_code = self.document.blocks()[passage.block].kind == BlockKind::Code;
            match passage.standing {
                Standing::Locked(reason) if reason.wants_cases() && !passage.is_instruction => {
                    passage.standing = Standing::Free
                }
                Standing::Locked(reason) if reason.wants_cases() && !is_code => {
                    passage.standing = Standing::Tested
                }
                _ => {}
            }
        }
        lifted
    }

    /// Whether putting `text` in place of `blocks` touches what no case tests, and leaves what one does.
    pub fn is_untested_edit(&self, blocks: &Span, text: &str) -> bool {
        let text = fold_whitespace(text);
        let is_changed =
            |passage: &&Passage| !text.contains(&fold_whitespace(self.document.slice(&passage.span)));
        let changed = || self.in_blocks(blocks).iter().filter(is_changed).map(|passage| passage.standing);
        changed().all(|standing| standing != Standing::Tested)
            && changed().any(|standing| matches!(standing, Standing::Locked(reason) if reason.wants_cases()))
    }

    pub fn all(&self) -> &[Passage] {
        &self.all
    }

    pub fn in_blocks(&self, blocks: &Span) -> &[Passage] {
        let from = |block: usize| self.all.partition_point(|passage| passage.block < block);
        &self.all[from(blocks.start)..from(blocks.end)]
    }

    pub fn is_covered(&self, section: usize) -> bool {
        self.covered[section]
    }
}

/// A section is covered if it holds a tested passage, or if all its subsections are covered. The
/// title's section speaks for the whole file, so it needs a passage of its own.
fn covered_sections(document: &Document, tested: &[Span]) -> Vec<bool> {
    let sections = document.sections();
    let mut covered = vec![false; sections.len()];
    for block in tested.iter().flat_map(|span| document.blocks_in(span)) {
        covered[document.blocks()[block].section] = true;
    }
    let mut all_below: Vec<Option<bool>> = vec![None; sections.len()];
    for (index, section) in sections.iter().enumerate().skip(1).rev() {
        let is_title = section.parent.is_none() && section.level == 1;
        covered[index] |= !is_title && all_below[index] == Some(true);
        if let Some(parent) = section.parent {
            all_below[parent] = Some(all_below[parent].unwrap_or(true) && covered[index]);
        }
    }
    covered
}

/// Whether the sentence introduces what follows it.
pub(super) fn leads_in(sentence: &str) -> bool {
    sentence.trim_end_matches(['*', '_', ' ']).ends_with([':', '：'])
}
