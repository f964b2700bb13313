//! The gate's outcomes for a terminal.

use super::ComposeOutcome;
use super::retain::RetainOutcome;
use crate::commands::Outcome;
use crate::compose::behavior::{Behavior, RenditionTest};
use crate::compose::commit::CommitOutcome;
use crate::compose::marking::Worksheet;
use crate::compose::retention::{Disposition, Kind, MappedCondition, Retention, RetentionMap, Violation};
use crate::document::text::{count, excerpt, fold_whitespace};
use crate::store;

impl Outcome for ComposeOutcome {
    fn text(&self) -> String {
        let target = arguments(&self.surface, &self.consumer);
        let next = match self.delta_blocks {
            0 => format!("No block is removed or changed. Next: loadbearing commit {target}"),
            blocks => {
                format!("{} to account for. Next: loadbearing compose map {target}", count(blocks, "block"))
            }
        };
        paragraphs([
            format!("Staged {}", self.candidate),
            format!(
                "  invariant     {} bytes\n  compressible  {} bytes, from {}\n  total         {} bytes, of a {} budget of {}",
                self.invariant_bytes,
                self.compressible_bytes_after,
                self.compressible_bytes_before,
                self.total_bytes,
                self.setpoint.name(),
                self.budget
            ),
            next,
        ])
    }
}

impl Outcome for RetentionMap {
    fn text(&self) -> String {
        String::from_utf8_lossy(&store::to_json(self)).into_owned()
    }
}

impl Outcome for Worksheet {
    fn text(&self) -> String {
        if self.blocks.is_empty() {
            return "No block is removed or changed, so no map is needed.".to_owned();
        }
        // What is unmarked or not ruled on is work to come, and is counted instead.
        let is_fault = |violation: &&Violation| match violation.kind {
            Kind::DroppedIdNotAttested => false,
            Kind::UnmappedRemovedBlock | Kind::UncoveredSentence => self.unmarked == 0,
            _ => true,
        };
        let state = match self.unmarked {
            0 => format!("Every passage of {} is marked.", count(self.blocks.len(), "block")),
            left => format!("{} left to mark. Run this again to go on.", count(left, "passage")),
        };
        paragraphs([
            violations(self.retention.violations.iter().filter(is_fault)),
            self.saved.as_ref().map_or(state.clone(), |path| format!("Saved {path}\n{state}")),
            awaiting(&self.retention),
        ])
    }
}

impl Outcome for RenditionTest {
    fn text(&self) -> String {
        let case = |case: &crate::compose::behavior::RenditionCase| {
            format!("{}  {}  {}", case.id, case.verdict.name(), fold_whitespace(&case.difference))
                .trim_end()
                .to_owned()
        };
        let (cases, model, rigor) = (count(self.cases.len(), "case"), &self.model, self.rigor.name());
        paragraphs([
            self.cases.iter().map(case).collect::<Vec<_>>().join("\n"),
            format!("Behaviour: {}, on {cases} with {model}, at {rigor} rigor.", self.behavior.name()),
            self.behavior.violation(false).map(|violation| violation.remedy).unwrap_or_default(),
        ])
    }

    fn exit_code(&self) -> u8 {
        exit_code(self.behavior == Behavior::Equivalent)
    }
}

impl Outcome for RetainOutcome {
    fn text(&self) -> String {
        let unmapped =
            self.retention.violations.iter().any(|violation| violation.kind == Kind::MissingRetentionMap);
        let verdict = match (self.passed, self.retention.delta.len()) {
            (true, 0) => "Passed: no block is removed or changed.".to_owned(),
            (true, blocks) => format!("Passed: {} accounted for.", count(blocks, "block")),
            _ if unmapped => refusal(&self.retention) + " To make a map, add --map.",
            _ => refusal(&self.retention),
        };
        paragraphs([account(&self.retention), verdict])
    }

    fn exit_code(&self) -> u8 {
        exit_code(self.passed)
    }
}

impl Outcome for CommitOutcome {
    fn text(&self) -> String {
        let Self { output, bytes, retention, .. } = self;
        let facts =
            format!("{} bytes of {}, behaviour {}", bytes.total_bytes, bytes.budget, self.behavior.name());
        let unmapped = [Kind::MissingRetentionMap, Kind::UnmappedRemovedBlock, Kind::MapStale];
        let verdict = match (&self.provenance, &self.proposal) {
            _ if retention.violations.iter().any(|violation| unmapped.contains(&violation.kind)) => {
                let target = arguments(&self.surface, &self.consumer);
                format!("{} Nothing was written.\nNext: loadbearing compose map {target}", refusal(retention))
            }
            _ if !self.passed => format!("{} Nothing was written.", refusal(retention)),
            (None, _) => format!("The commit would pass ({facts}). Nothing was written."),
            (Some(_), None) => format!("Committed ({facts}). {output} holds this text already."),
            (Some(_), Some(id)) => {
                format!(
                    "Committed ({facts}). {output} changes when you apply it.\nNext: loadbearing apply {id}"
                )
            }
        };
        paragraphs([account(retention), verdict])
    }

    fn exit_code(&self) -> u8 {
        exit_code(self.passed)
    }
}

fn exit_code(passed: bool) -> u8 {
    if passed { 0 } else { 3 }
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn list(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("\n  {line}")).collect();
    if lines.is_empty() { lines } else { format!("{title}{lines}") }
}

/// For a command that can be pasted into a shell.
fn arguments(surface: &str, consumer: &str) -> String {
    let surface = if surface.starts_with('-') { format!("./{surface}") } else { surface.to_owned() };
    match surface.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c)) {
        true => format!("{surface} --consumer {consumer}"),
        false => format!("'{}' --consumer {consumer}", surface.replace('\'', "'\\''")),
    }
}

fn refusal(retention: &Retention) -> String {
    format!("Refused: {}.", count(retention.violations.len(), "violation"))
}

fn awaiting(retention: &Retention) -> String {
    match retention.awaiting.as_slice() {
        [] => String::new(),
        ids => format!("Awaiting a ruling: {}", ids.join(",")),
    }
}

/// Every pair, drop and exemption, what was added, and what is wrong.
fn account(retention: &Retention) -> String {
    let Retention { extracted_by, mapped_by, conditions, exemptions, added, .. } = retention;
    let verdict = |verified: bool| if verified { "verified" } else { "not verified" };
    let condition = |MappedCondition { id, quote, disposition, span, reason, verified }: &MappedCondition| {
        let [quote, span, reason] = [quote, span, reason].map(|text| fold_whitespace(text));
        match disposition {
            Disposition::Kept => format!("{id} kept, {}: {quote}\n      now: {span}", verdict(*verified)),
            Disposition::Changed => format!("{id} changed: {quote}\n      now: {span}\n      why: {reason}"),
            Disposition::Dropped => format!("{id} dropped: {quote}\n      why: {reason}"),
        }
    };
    let exemptions = exemptions.iter().map(|exemption| {
        let [quote, reason] = [&exemption.quote, &exemption.reason].map(|text| fold_whitespace(text));
        format!("exempt, {}: {quote}\n      why: {reason}", verdict(exemption.verified))
    });
    let [mapped_by, extracted_by] = [mapped_by, extracted_by].map(|name| fold_whitespace(name));
    paragraphs([
        list(
            &format!("Mapped by {mapped_by}, reviewed by {extracted_by}:"),
            conditions.iter().map(condition).chain(exemptions),
        ),
        list("Added:", added.iter().map(|block| format!("line {}: {}", block.line, excerpt(&block.text)))),
        violations(retention.violations.iter()),
        awaiting(retention),
    ])
}

/// By kind, so that each remedy is said once.
fn violations<'a>(all: impl Iterator<Item = &'a Violation>) -> String {
    let mut all: Vec<&Violation> = all.collect();
    all.sort_by_key(|violation| violation.kind as u8);
    let line = |Violation { block, line, message, .. }: &Violation| match line {
        Some(line) => format!("line {line}: {block}\n      {message}"),
        None if block.is_empty() => message.clone(),
        None => format!("{block}\n      {message}"),
    };
    let group = |group: &[&Violation]| {
        let remedy = format!("Remedy: {}", group[0].remedy);
        list(&group[0].kind.name(), group.iter().copied().map(line).chain([remedy]))
    };
    paragraphs(all.chunk_by(|one, next| one.kind == next.kind).map(group))
}
