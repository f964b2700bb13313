//! The sentences that `check` releases for rewriting.

use crate::check::{self, Finding, Pattern, Verdict};
use crate::document::{BlockKind, Document, Span};

#[derive(Debug, Clone)]
pub(super) struct Target {
    pub span: Span,
    pub block: usize,
    pub line: usize,
    pub patterns: Vec<Pattern>,
    pub inherits_negation: bool,
    /// The words of a vague pointer.
    pub vague: Option<Span>,
    /// What the author says those words mean.
    pub answer: Option<String>,
}

impl Target {
    pub fn has(&self, pattern: Pattern) -> bool {
        self.patterns.contains(&pattern)
    }
}

pub(super) fn overlap(a: &Span, b: &Span) -> bool {
    a.start < b.end && b.start < a.end
}

/// In file order. `protected` is what the guard keeps byte for byte.
pub(super) fn find(document: &Document, protected: &[Span]) -> Vec<Target> {
    let findings = check::findings(document);
    let mut is_held = vec![false; document.text().len()];
    let preserved = findings.iter().filter(|finding| finding.verdict == Verdict::Preserve);
    let scars = preserved.flat_map(|finding| finding.reason_spans.iter().chain([&finding.span]));
    scars.chain(protected).for_each(|span| is_held[span.clone()].fill(true));

    let target = |in_sentence: &[Finding]| {
        let first = &in_sentence[0];
        let open: Vec<&Finding> = in_sentence.iter().filter(|finding| !finding.silenced).collect();
        // A lead-in gives its meaning to the lines under it.
        let is_lead_in = first.text.trim_end_matches(['*', '_']).ends_with(':');
        let is_prose = !matches!(document.blocks()[first.block].kind, BlockKind::Code | BlockKind::Heading);
        let is_free = !is_held[first.span.clone()].contains(&true) && !check::is_safety_rule(&first.text);
        (is_free && is_prose && !is_lead_in && !open.is_empty()).then(|| Target {
            span: first.span.clone(),
            block: first.block,
            line: first.line,
            patterns: open.iter().map(|finding| finding.pattern).collect(),
            inherits_negation: first.inherits_negation,
            vague: open
                .iter()
                .find(|found| found.pattern == Pattern::VaguePointer)
                .map(|found| found.cue.clone()),
            answer: None,
        })
    };
    findings.chunk_by(|a, b| a.span == b.span).filter_map(target).collect()
}
