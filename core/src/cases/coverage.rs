//! Which sections the cases reach.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::TransferSet;
use crate::check;
use crate::document::{BlockKind, Document, text};

/// Under this, a run warns and offers cases for the gaps.
pub const LOW_COVERAGE_PERCENT: usize = 70;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default)]
pub struct Coverage {
    pub sections_identified: usize,
    pub sections_covered: usize,
    pub thin_coverage_warnings: Vec<String>,
}

/// One section that gives instructions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SectionCoverage {
    pub name: String,
    pub line: usize,
    pub end_line: usize,
    pub tokens: usize,
    /// The cases that say they exercise it.
    pub case_ids: Vec<String>,
}

impl Coverage {
    /// `gap` says why a section is uncovered, or `None` if it is covered.
    pub fn score(document: &Document, gap: impl Fn(usize) -> Option<String>) -> Self {
        let sections = instruction_sections(document);
        let warning = |&(section, ref instruction): &(usize, String)| {
            let name = &document.sections()[section].name;
            gap(section).map(|why| format!("Section \"{name}\" {why}. Untested, for one: \"{instruction}\""))
        };
        let thin_coverage_warnings: Vec<String> = sections.iter().filter_map(warning).collect();
        let sections_covered = sections.len() - thin_coverage_warnings.len();
        Self { sections_identified: sections.len(), sections_covered, thin_coverage_warnings }
    }

    /// Rounded down. Nothing to cover counts as 0.
    pub fn percent(&self) -> usize {
        self.sections_covered.saturating_mul(100).checked_div(self.sections_identified).unwrap_or(0)
    }
}

/// Each section that tells its reader something to do, with an excerpt of its first instruction.
pub fn instruction_sections(document: &Document) -> Vec<(usize, String)> {
    let instruction = |block: usize| match document.blocks()[block].kind {
        BlockKind::Heading => None,
        BlockKind::Code => Some(document.block_text(block).trim_matches(['`', '~'])),
        _ => (document.sentences(block).into_iter())
            .find(|sentence| check::is_instruction(document, block, sentence.clone()))
            .map(|sentence| document.slice(&sentence)),
    };
    let sections = document.sections().iter().enumerate();
    sections
        .filter_map(|(index, section)| {
            Some((index, text::excerpt(section.blocks.clone().find_map(instruction)?)))
        })
        .collect()
}

/// The section with this name or, failing that, this title. Case, `#` and inline marks are ignored.
pub fn section_named(document: &Document, name: &str) -> Option<usize> {
    let plain = |name: &str| {
        text::fold_whitespace(&name.trim_start_matches('#').replace(['`', '*'], "")).to_lowercase()
    };
    let (sections, wanted) = (document.sections(), plain(name));
    (sections.iter().position(|section| section.name == name))
        .or_else(|| sections.iter().position(|section| plain(&section.name) == wanted))
        .or_else(|| sections.iter().position(|section| !wanted.is_empty() && plain(&section.title) == wanted))
}

impl TransferSet {
    /// The ids of the cases that name each section, by its index.
    pub fn claims(&self, document: &Document) -> HashMap<usize, Vec<String>> {
        let mut claims: HashMap<usize, Vec<String>> = HashMap::new();
        for case in &self.cases {
            for section in case.exercises_sections.iter().filter_map(|name| section_named(document, name)) {
                claims.entry(section).or_default().push(case.id.clone());
            }
        }
        claims
    }

    /// Scores what the cases claim against the document as it is now.
    pub fn rescore(&mut self, document: &Document) {
        let claims = self.claims(document);
        self.coverage = Coverage::score(document, |section| {
            (!claims.contains_key(&section)).then(|| "has no case".to_owned())
        });
        self.document_hash = Some(document.hash());
    }

    pub fn sections(&self, document: &Document) -> Vec<SectionCoverage> {
        let mut claims = self.claims(document);
        let describe = |(index, _)| {
            let section: &crate::document::Section = &document.sections()[index];
            SectionCoverage {
                name: section.name.clone(),
                line: document.position(section.span.start).line,
                end_line: document.position(document.blocks()[section.blocks.end - 1].span.end).line,
                tokens: crate::document::tokens_estimate(document.slice(&section.span)),
                case_ids: claims.remove(&index).unwrap_or_default(),
            }
        };
        instruction_sections(document).into_iter().map(describe).collect()
    }

    /// One warning for each section name that the document does not have.
    pub fn unknown_sections(&self, document: &Document) -> Vec<String> {
        let named = self
            .cases
            .iter()
            .flat_map(|case| case.exercises_sections.iter().map(move |name| (&case.id, name)));
        let unknown = named.filter(|(_, name)| section_named(document, name).is_none());
        unknown
            .map(|(id, name)| format!("Case {id} names \"{name}\", which is no section of the document."))
            .collect()
    }
}

#[test]
fn counts_only_sections_that_instruct() {
    let text = "# Shop\n\n## Build\n\nRun `make`.\n\n## `Ship`\n\nNever ship on Friday.\n\n## Past\n\nThe shop is old.\n";
    let document = Document::parse(text).unwrap();
    let exercises_sections = vec!["## ship".into(), "Gone".into()];
    let mut set =
        TransferSet::new(vec![super::Case { id: "T1".into(), exercises_sections, ..Default::default() }]);
    set.rescore(&document);
    assert_eq!((set.coverage.sections_identified, set.coverage.percent()), (2, 50));
    assert_eq!(
        set.coverage.thin_coverage_warnings,
        ["Section \"Build\" has no case. Untested, for one: \"Run `make`.\""]
    );
    assert_eq!(set.unknown_sections(&document).len(), 1);
    assert_eq!((set.sections(&document)[1].line, set.sections(&document)[1].end_line), (7, 9));
}
