//! Runs the four patterns over a document and classifies what they find.

use serde::{Deserialize, Serialize};

use super::classify::{Rule, Ruling};
use super::fences::{self, Misnested};
use super::patterns::negation::Form;
use super::patterns::{fact, ordering, vague};
use super::reading::{self, Line, Passage};
use super::silence;
use crate::document::{BlockKind, Document, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "FindingPattern"))]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    BareNegation,
    FactNotAction,
    VaguePointer,
    Ordering,
}

impl Pattern {
    pub const ALL: [Self; 4] = [Self::BareNegation, Self::FactNotAction, Self::VaguePointer, Self::Ordering];

    pub fn code(self) -> &'static str {
        match self {
            Self::BareNegation => "bare-negation",
            Self::FactNotAction => "fact-not-action",
            Self::VaguePointer => "vague-pointer",
            Self::Ordering => "ordering",
        }
    }

    /// What is wrong, in one line.
    pub fn summary(self) -> &'static str {
        match self {
            Self::BareNegation => "Leads with what not to do",
            Self::FactNotAction => "States a fact and leaves the action unsaid",
            Self::VaguePointer => "Leaves a place, threshold or action unnamed",
            Self::Ordering => "Gives a constraint in place of the steps",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "FindingVerdict"))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Safe to rewrite.
    Convert,
    /// A battle-scar, or doubt.
    Preserve,
    /// Only the author knows the referent.
    Confirm,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Convert => "convert",
            Self::Preserve => "preserve",
            Self::Confirm => "confirm",
        }
    }
}

/// One pattern in one sentence. Lines and columns start at 1 and count Unicode scalar values; the
/// end is just past the last character.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Finding {
    pub pattern: Pattern,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    pub text: String,
    pub verdict: Verdict,
    pub tier: u8,
    /// Why it got this verdict, quoting the words that decided it.
    pub reason: String,
    /// What to do about it.
    pub help: String,
    /// The sentence's bytes.
    #[serde(skip)]
    pub span: Span,
    /// The bytes of the words that gave it away.
    #[serde(skip)]
    pub cue: Span,
    #[serde(skip)]
    pub block: usize,
    /// The sentences that explain a battle-scar. They may be its own, or lie in another block.
    #[serde(skip)]
    pub reason_spans: Vec<Span>,
    /// Whether its negation is an emoji, a lead-in or a heading, so that its words read as an order.
    #[serde(skip)]
    pub inherits_negation: bool,
    /// Whether a comment asks that it not be reported. A silenced battle-scar is still one.
    #[serde(skip)]
    pub silenced: bool,
}

impl Finding {
    /// One line that says what was found.
    pub fn headline(&self) -> &'static str {
        match self.verdict {
            Verdict::Preserve if self.is_battle_scar() => "A battle-scar",
            Verdict::Preserve => "Held back in doubt",
            _ => self.pattern.summary(),
        }
    }

    /// Whether it was preserved for a reason found in the text, and not for doubt.
    pub fn is_battle_scar(&self) -> bool {
        self.verdict == Verdict::Preserve && self.tier <= 2
    }
}

/// Every finding in file order, silenced ones included.
pub fn findings(document: &Document) -> Vec<Finding> {
    let lower = document.text().to_ascii_lowercase();
    in_passages(document, &lower, &reading::read(document, &lower))
}

pub(super) fn in_passages(document: &Document, lower: &str, passages: &[Passage]) -> Vec<Finding> {
    let mut findings = in_prose(document, lower, passages);
    let misnested = fences::misnested(document);
    if !misnested.is_empty() {
        findings.extend(misnested.iter().flat_map(|fence| in_misnested_fence(document, fence)));
        findings.sort_by_key(|finding| finding.span.start);
    }
    let everywhere = silence::in_file(document);
    for in_block in findings.chunk_by_mut(|a, b| a.block == b.block) {
        let here = silence::at_block(document, in_block[0].block);
        for finding in in_block {
            let code = finding.pattern.code();
            finding.silenced = here.covers(code) || everywhere.covers(code);
        }
    }
    findings
}

fn in_misnested_fence(document: &Document, fence: &Misnested) -> Vec<Finding> {
    let text = document.slice(&fence.prose);
    let Some(inner) = Document::parse(text).ok().filter(|inner| inner.text().len() == text.len()) else {
        return Vec::new();
    };
    let lower = text.to_ascii_lowercase();
    let mut findings = in_prose(&inner, &lower, &reading::read(&inner, &lower));
    let lines_above = document.position(fence.prose.start).line - 1;
    for finding in &mut findings {
        (finding.line, finding.end_line) = (finding.line + lines_above, finding.end_line + lines_above);
        finding.block = fence.block;
        for span in [&mut finding.span, &mut finding.cue].into_iter().chain(&mut finding.reason_spans) {
            *span = span.start + fence.prose.start..span.end + fence.prose.start;
        }
    }
    findings
}

fn in_prose(document: &Document, lower: &str, passages: &[Passage]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (block, passage) in passages.iter().enumerate() {
        let first = findings.len();
        for line in (0..passage.lines.len()).filter(|&line| !passage.lines[line].foreign) {
            let rule = |cue| Rule { document, lower, passages, block, line, cue };
            in_sentence(&rule, &mut findings);
        }
        hold_beside_scars(&mut findings[first..]);
    }
    findings
}

fn in_sentence<'a>(rule: &dyn Fn(Span) -> Rule<'a>, findings: &mut Vec<Finding>) {
    let here = rule(0..0);
    let Line { sentence, ban, .. } = &here.passages[here.block].lines[here.line];
    let kind = here.document.blocks()[here.block].kind;
    let mut held = None;
    if let Some(ban) = ban {
        let rule = rule(ban.cue.clone());
        findings.push(finding(&rule, Pattern::BareNegation, held.insert(rule.classify()).clone()));
    }
    if matches!(kind, BlockKind::Heading | BlockKind::TableHead) {
        return;
    }
    if let Some(rule) = ordering::find(sentence, ban.is_some()).map(rule) {
        let ruling = held.get_or_insert_with(|| rule.classify()).clone();
        findings.push(finding(&rule, Pattern::Ordering, ruling));
    }
    if let Some(rule) = vague::find(sentence, ban.is_some()).map(rule) {
        let reason = format!("Only the author knows what {} means here.", rule.quote_tokens(&rule.cue));
        findings.push(finding(&rule, Pattern::VaguePointer, Ruling::new(Verdict::Confirm, 4, reason)));
    }
    if held.is_none() && !has_instruction_nearby(&here) {
        findings.extend(fact::find(sentence).map(rule).map(|rule| {
            let reason = format!(
                "{} tells of behaviour to allow for, and no action follows.",
                rule.quote_tokens(&rule.cue)
            );
            let ruling = rule.high_stakes().unwrap_or_else(|| Ruling::new(Verdict::Convert, 3, reason));
            finding(&rule, Pattern::FactNotAction, ruling)
        }));
    }
}

/// A fact beside an instruction is that instruction's reason.
fn has_instruction_nearby(rule: &Rule) -> bool {
    let lines = &rule.passages[rule.block].lines;
    let near = &lines[rule.line.saturating_sub(1)..lines.len().min(rule.line + 3)];
    near.iter().any(|line| line.ban.is_some() || line.sentence.is_directive())
}

/// Rules that share a block with a prohibition's scar tend to be parts of the same lesson.
fn hold_beside_scars(block: &mut [Finding]) {
    let is_scar = |finding: &Finding| finding.is_battle_scar() && finding.pattern == Pattern::BareNegation;
    if !block.iter().any(is_scar) {
        return;
    }
    for finding in block.iter_mut().filter(|finding| finding.verdict == Verdict::Convert) {
        let words = crate::document::text::excerpt(&finding.text.replace('*', ""));
        finding.reason = format!("\"{words}\" shares its block with a battle-scar.");
        (finding.verdict, finding.tier) = (Verdict::Preserve, 4);
        finding.help = help(finding.pattern, Verdict::Preserve, false).to_owned();
    }
}

fn finding(rule: &Rule, pattern: Pattern, ruling: Ruling) -> Finding {
    let Line { sentence, ban, .. } = &rule.passages[rule.block].lines[rule.line];
    let (start, end) =
        (rule.document.position(sentence.span.start), rule.document.position(sentence.span.end));
    let inherits_negation = ban.as_ref().is_some_and(|ban| ban.form == Form::Inherited);
    Finding {
        pattern,
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
        text: rule.document.slice(&sentence.span).to_owned(),
        verdict: ruling.verdict,
        tier: ruling.tier,
        reason: ruling.reason,
        help: help(pattern, ruling.verdict, inherits_negation).to_owned(),
        span: sentence.span.clone(),
        cue: sentence.bytes(&rule.cue),
        block: rule.block,
        reason_spans: ruling.reason_spans,
        inherits_negation,
        silenced: false,
    }
}

fn help(pattern: Pattern, verdict: Verdict, inherits_negation: bool) -> &'static str {
    match pattern {
        _ if verdict == Verdict::Preserve => "Keep it as it is written.",
        Pattern::BareNegation if inherits_negation => "Keep the item, and add what to do instead.",
        Pattern::BareNegation => "Name the action to take, beside the prohibition or in its place.",
        Pattern::FactNotAction => "Keep the fact, and add the action that it calls for.",
        Pattern::VaguePointer => "Name the file, the threshold or the action that you mean.",
        Pattern::Ordering => "Write the steps in the order in which they happen.",
    }
}
