//! What a report says, and in which order.

use super::account::Account;
use super::outline::Part::{self, Heading, Lead, List, Notice, Table, Text};
use super::outline::{Cell, Tone, badge, cell};
use super::{
    BlockLabel, BlockMap, Comparison, EditFate, Report, ReportEdit, ReportMode, Round, RoundAction, totals,
};
use crate::cases::LOW_COVERAGE_PERCENT;
use crate::diff::excerpt;
use crate::document::Size;
use crate::document::text::count;
use crate::document::text::grouped;
use crate::harness::{BaselineCase, CaseTrial, Trial};

const CAVEAT_LEAD: &str = "This distillation is valid over the transfer set above.";
const CAVEAT: &str = "Behaviour outside this coverage is not guaranteed equivalent. The transfer set is the \
    operational definition of the document's essence for this run - a smaller transfer set is a narrower \
    guarantee. Sections never exercised by any case were kept by conservative default, not proven removable.";

impl Report {
    pub(super) fn title(&self) -> String {
        match (&self.comparison, self.mode) {
            (Some(Comparison { old, new, .. }), _) => format!("A/B Comparison Report: {old} against {new}"),
            (_, ReportMode::Map) => format!("Load-Bearing Map: {}", self.original.path),
            _ => format!("A/B Distillation Report: {}", self.original.path),
        }
    }

    pub fn coverage_line(&self) -> String {
        let coverage = &self.coverage;
        format!(
            "{}/{} sections exercised ({}%)",
            coverage.sections_covered,
            coverage.sections_identified,
            coverage.percent()
        )
    }

    /// The header, line by line.
    pub(super) fn facts(&self) -> [Vec<(&'static str, String)>; 3] {
        let mut run = vec![("Run date", self.run_date.clone()), ("Mode", self.mode.name().to_owned())];
        run.push(("Verdict", self.verdict_line()));
        if self.mode.proposes() {
            run.push(("Rounds", self.rounds.len().to_string()));
        }
        let behaviour = if self.executed { "executed" } else { "stated, not executed" };
        let mut method = vec![("Model", self.model("runner").to_owned())];
        if self.model("judge") != self.model("runner") {
            method.push(("Judge", self.model("judge").to_owned()));
        }
        method.extend([("Rigor", self.rigor.name().to_owned()), ("Behaviour", behaviour.to_owned())]);
        method.extend(self.client.as_ref().map(|view| ("Client", view.client.name().to_owned())));
        [run, vec![("Coverage", self.coverage_line())], method]
    }

    /// What a reader must see before anything else.
    pub(super) fn opening(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        if self.recording {
            let text =
                "These replies were recorded earlier and replayed. No model was called for this report.";
            parts.push(Notice(Tone::Cool, "This is a recording.", text.to_owned()));
        }
        if let Some(view) = self.client.as_ref().filter(|view| !view.cut_sections.is_empty()) {
            let cut = format!("{} never reads all of: {}.", view.client.name(), view.cut_sections.join("; "));
            parts.push(Notice(Tone::Warn, "The original is over the client's cap.", cut));
            if self.delivered().is_some() && !view.brought_back.is_empty() {
                parts.push(Lead(
                    "Rules brought back.",
                    "It cuts these from the original, and loads them now:".to_owned(),
                ));
                parts.push(List(view.brought_back.clone()));
            }
        }
        let account = Account::of(self);
        parts.push(Lead("The account.", account.sentences(self).join(" ")));
        parts.extend(account.not_worth_it(self).map(|why| Notice(Tone::Warn, "", why)));
        parts.extend(self.notes.iter().cloned().map(Text));
        if !self.questions.is_empty() {
            parts.push(Lead(
                "Questions for you.",
                "To answer one, run clarify with --answer LINE=TEXT.".to_owned(),
            ));
            parts.push(List(self.questions.iter().map(ToString::to_string).collect()));
        }
        parts
    }

    /// What the client's cap cuts and the candidate brings back, for summaries.
    pub fn cut_lines(&self) -> Vec<String> {
        let Some(view) = self.client.as_ref().filter(|view| !view.cut_sections.is_empty()) else {
            return Vec::new();
        };
        let cut = format!("{} cuts the original in: {}.", view.client.name(), view.cut_sections.join("; "));
        [cut]
            .into_iter()
            .chain(view.brought_back.iter().map(|rule| format!("Brought back: {rule}")))
            .collect()
    }

    pub(super) fn body(&self) -> Vec<Part> {
        let sections = match (&self.comparison, &self.map) {
            (Some(comparison), _) => {
                vec![
                    self.changes(comparison),
                    self.verdicts(),
                    self.sizes(),
                    self.cases(),
                    self.truncations(),
                    self.weak_tests(),
                ]
            }
            (_, Some(map)) => vec![labels(map), self.cases(), self.truncations(), self.weak_tests()],
            _ => vec![
                self.sizes(),
                self.cases(),
                self.truncations(),
                self.verdicts(),
                self.weak_tests(),
                self.dropped(),
                self.kept(),
                self.set_aside(),
                self.guard_locks(),
                self.round_log(),
            ],
        };
        let details = when(self.map.is_none(), [Part::Diff, Part::Transcripts, Part::Heat]);
        sections.into_iter().chain([vec![self.runner_budget()], self.caveat(), details]).flatten().collect()
    }

    fn sizes(&self) -> Vec<Part> {
        let (before, after) = (self.original_size, self.candidate_size);
        let row = |name: &str, measure: fn(Size) -> usize, relative: bool| {
            let (before, after) = (measure(before), measure(after));
            vec![
                cell(name),
                cell(grouped(before)),
                cell(grouped(after)),
                cell(difference(before, after, relative)),
            ]
        };
        let mut rows = vec![
            row("Characters", |size| size.characters, true),
            row("Estimated tokens", |size| size.tokens_estimate, true),
            row("Lines", |size| size.lines, false),
        ];
        let account = Account::of(self);
        if let Some(saving) = account.counted_saving {
            rows.push(vec![
                cell("Tokens counted by the endpoint"),
                cell(""),
                cell(""),
                cell(signed(-saving)),
            ]);
        }
        let mut note = "Tokens are estimated as characters / 4.".to_owned();
        if account.on_demand > 0 {
            let moved = account.on_demand;
            rows.push(vec![
                cell("Estimated tokens loaded on demand"),
                cell(0),
                cell(grouped(moved)),
                cell(signed(moved as i64)),
            ]);
            note += " Every row but the last is what is always loaded.";
        }
        vec![Heading("Size Delta"), Table(&["Metric", "Original", "Final", "Δ"], rows), Text(note)]
    }

    fn cases(&self) -> Vec<Part> {
        let row = |case: &crate::cases::Case| {
            vec![
                cell(&case.id),
                cell(case.kind.name()),
                cell(excerpt(&case.input, 160)),
                cell(case.exercises_sections.join("; ")),
            ]
        };
        let columns = &["Case ID", "Type", "Input summary", "Exercises sections"];
        let mut parts =
            vec![Heading("Transfer Set"), Table(columns, self.transfer_set.cases.iter().map(row).collect())];
        parts.push(Lead("Coverage:", self.coverage_line()));
        match self.coverage.thin_coverage_warnings.as_slice() {
            [] => parts.push(Lead("Thin-coverage warnings:", "none".to_owned())),
            warnings => {
                parts.extend([Lead("Thin-coverage warnings:", String::new()), List(warnings.to_vec())])
            }
        }
        if self.coverage.percent() < LOW_COVERAGE_PERCENT {
            let text = format!(
                "The run went ahead under {LOW_COVERAGE_PERCENT}%, so it speaks for only part of the file."
            );
            parts.push(Notice(Tone::Warn, "Coverage is low.", text));
        }
        parts
    }

    fn truncations(&self) -> Vec<Part> {
        let row = |case: &BaselineCase| {
            let gate = case.truncation_point.as_ref()?;
            Some(vec![
                cell(&case.case_id),
                cell(&gate.gate_type),
                cell(&gate.prompt_text),
                badge("NOT MEASURED", Tone::Warn),
            ])
        };
        let rows: Vec<_> = self.baseline.cases.iter().filter_map(row).collect();
        let text = "These cases stopped at a question that had no scripted answer, and the verdict covers only \
            what came before it. Give each an entry in gate_responses, then run again.";
        when(
            !rows.is_empty(),
            [
                Heading("Gate-Truncated Coverage"),
                Table(&["Case", "Gate Type", "Truncation Point", "Behaviour Beyond Gate"], rows),
                Notice(Tone::Warn, "Coverage was gate-truncated.", text.to_owned()),
            ],
        )
    }

    fn verdicts(&self) -> Vec<Part> {
        let mut parts = vec![Heading("Per-Case Equivalence Verdicts")];
        let Some(trial) = &self.trial else {
            parts.push(Text("No candidate was tried.".to_owned()));
            return parts;
        };
        if self.delivered().is_none() {
            parts.push(Text(
                "These are the results of the last candidate tried. The original stands.".to_owned(),
            ));
        }
        parts.push(verdict_table(trial));
        if let Some(again) = &self.confirmation {
            parts.extend([Lead("Confirmation on new samples:", String::new()), verdict_table(again)]);
        }
        let key = "A regressed case fails the run. A diverged case lost nothing, but differs in a way you should read. \
            Directness, from 1 to 5, is how little the model had to interpret.";
        parts.push(Text(key.to_owned()));
        parts
    }

    fn weak_tests(&self) -> Vec<Part> {
        let mut lines = Vec::new();
        for case in &self.baseline.cases {
            if case.disciplines_enforced.is_empty() {
                lines.push(format!(
                    "Case {} showed no behaviour that the document asks for, so it tests nothing.",
                    case.case_id
                ));
            }
            for discipline in &case.disciplines_enforced {
                let why = match (case.habits.contains(&discipline.id), case.unstable.contains(&discipline.id))
                {
                    (true, _) => "is a habit (it holds with no document)",
                    (_, true) => "is unstable (the original did not repeat it)",
                    _ => continue,
                };
                lines.push(format!("{} {why}: {}", discipline.id, discipline.behaviour));
            }
        }
        when(!lines.is_empty(), [Heading("What the Cases Could Not Test"), List(lines)])
    }

    fn edits_that(&self, fate: EditFate) -> impl Iterator<Item = &ReportEdit> {
        self.edits.iter().filter(move |edit| edit.fate == fate)
    }

    fn dropped(&self) -> Vec<Part> {
        let row = |edit: &ReportEdit| {
            let op = edit.moved_to.as_ref().map_or(edit.op.clone(), |file| format!("{} to {file}", edit.op));
            let change = difference(edit.before.chars().count(), edit.after.chars().count(), false);
            vec![
                cell(&edit.id),
                cell(op),
                cell(&edit.section),
                cell(excerpt(edit.before.trim(), 120)),
                cell(change),
                cell(&edit.reason),
            ]
        };
        let rows: Vec<_> = self.edits_that(EditFate::Applied).map(row).collect();
        let heading = match self.mode {
            ReportMode::Clarify => "What Was Rewritten",
            _ => "What Was Dropped (Proven Behaviourally Inert)",
        };
        let basis = format!(
            "With all of these edits made, none of the {} lost a behaviour.",
            count(self.baseline.cases.len(), "case")
        );
        let columns = &["Edit", "Kind", "Section", "Original text", "Characters", "Reason"];
        when(
            self.delivered().is_some() && !rows.is_empty(),
            [Heading(heading), Text(basis), Table(columns, rows)],
        )
    }

    fn kept(&self) -> Vec<Part> {
        let mut lines: Vec<String> =
            self.edits_that(EditFate::Reverted).map(|edit| edit_line(edit, &edit.detail)).collect();
        let uncovered = self.coverage.thin_coverage_warnings.iter();
        lines.extend(uncovered.map(|warning| {
            let section = warning.split_once("\" ").map_or(warning.clone(), |(name, _)| format!("{name}\""));
            format!("{section}: kept (uncovered, conservative default)")
        }));
        when(!lines.is_empty(), [Heading("What Proved Load-Bearing (Kept or Added Back)"), List(lines)])
    }

    fn set_aside(&self) -> Vec<Part> {
        let offered: Vec<String> =
            self.edits_that(EditFate::Untested).map(|edit| edit_line(edit, &edit.reason)).collect();
        let refused: Vec<String> =
            self.edits_that(EditFate::Rejected).map(|edit| edit_line(edit, &edit.detail)).collect();
        let note = "No case covers these, and they are no part of the verdict. Each is applied only if you accept it.";
        let mut parts =
            when(!offered.is_empty(), [Heading("Untested Edits"), Text(note.to_owned()), List(offered)]);
        parts.extend(when(!refused.is_empty(), [Heading("Edits the Guard Refused"), List(refused)]));
        parts
    }

    fn guard_locks(&self) -> Vec<Part> {
        let Some(locks) = &self.locks else { return Vec::new() };
        let whole = self.original_size.characters;
        let row = |share: &super::LockShare| {
            vec![cell(&share.name), cell(grouped(share.characters)), cell(percent(share.characters, whole))]
        };
        let total = format!("The guard kept {} of the original verbatim.", percent(locks.characters, whole));
        let mut parts = vec![Heading("What the Guard Locked"), Text(total)];
        parts.extend(when(
            !locks.by_reason.is_empty(),
            [Table(&["Reason", "Characters", "Share"], locks.by_reason.iter().map(row).collect())],
        ));
        parts.extend(when(
            !locks.unlockable.is_empty(),
            [
                Text("New cases for these sections would unlock the most:".to_owned()),
                Table(
                    &["Section", "Characters", "Share"],
                    locks.unlockable.iter().take(8).map(row).collect(),
                ),
            ],
        ));
        parts
    }

    fn round_log(&self) -> Vec<Part> {
        let row = |round: &Round| {
            let action = match round.action {
                RoundAction::Shrink => "shrink",
                RoundAction::Rewrite => "rewrite",
                RoundAction::AddBack => "add-back",
                RoundAction::Converge => "converge",
            };
            let result = match round.ab_result {
                summary if summary.pass => badge("pass", Tone::Good),
                summary => badge(format!("regressed ({})", summary.regressions), Tone::Bad),
            };
            let size = grouped(round.candidate_size.characters);
            vec![
                cell(round.round),
                cell(action),
                cell(size),
                result,
                cell(&round.hypothesis),
                cell(&round.outcome),
            ]
        };
        let columns = &["Round", "Action", "Size (chars)", "A/B result", "Hypothesis", "Outcome"];
        when(
            !self.rounds.is_empty(),
            [Heading("Per-Round Log"), Table(columns, self.rounds.iter().map(row).collect())],
        )
    }

    fn runner_budget(&self) -> Part {
        let budget = &self.budget;
        let runs = self.map.as_ref().map(BlockMap::cost).unwrap_or_else(|| {
            format!(
                "estimated {} invocations; actual {}. Rechecks and controls: estimated at most {}; actual {}.",
                budget.estimated.runner_calls, budget.runner_calls, budget.estimated.recheck_calls, budget.recheck_calls
            )
        });
        Lead(
            "Runner budget:",
            format!("{runs} Of {} calls in all roles, {} were replayed.", budget.calls, budget.replayed),
        )
    }

    fn caveat(&self) -> Vec<Part> {
        let claim = match self.mode.proposes() {
            true => Notice(Tone::Plain, CAVEAT_LEAD, CAVEAT.to_owned()),
            false => Notice(
                Tone::Plain,
                "This result holds for the cases above.",
                "A task unlike them may depend on text that they never touched.".to_owned(),
            ),
        };
        let scope = match self.executed {
            true => "The behaviour is what your agent command did in a copy of the repository.".to_owned(),
            false => format!(
                "The behaviour is what {} said it would do; it had no tools. Another model may differ.",
                self.model("runner")
            ),
        };
        vec![Heading("Distribution-Shift Caveat"), claim, Text(scope)]
    }

    fn changes(&self, comparison: &Comparison) -> Vec<Part> {
        let row = |change: &super::InstructionChange| {
            let standing = comparison.standing(self, change);
            let tone = match standing {
                "tested" => Tone::Good,
                "untested" => Tone::Warn,
                "tested, lost" => Tone::Bad,
                _ => Tone::Plain,
            };
            let side = |text: &Option<String>| cell(excerpt(text.as_deref().unwrap_or_default(), 240));
            vec![
                cell(&change.id),
                badge(standing, tone),
                cell(&change.section),
                side(&change.before),
                side(&change.after),
            ]
        };
        let listing = match comparison.changes.as_slice() {
            [] => Text("No instruction was added, removed or changed.".to_owned()),
            changes => Table(&["ID", "Result", "Section", "Old", "New"], changes.iter().map(row).collect()),
        };
        let mut parts = vec![Heading("Instructions That Differ"), listing];
        parts.extend(when(
            !comparison.accepted.is_empty(),
            [Lead("Accepted as intended:", comparison.accepted.join(", "))],
        ));
        parts
    }
}

impl BlockMap {
    pub fn cost(&self) -> String {
        let (made, exhaustive) = (self.runner_calls, self.exhaustive_calls);
        format!(
            "{} runner calls, {} of blocks × cases ({}).",
            grouped(made),
            percent(made, exhaustive),
            grouped(exhaustive)
        )
    }
}

fn labels(map: &BlockMap) -> Vec<Part> {
    let totals = totals(&map.blocks);
    let whole = totals.iter().fold(0, |sum: usize, (.., tokens)| sum.saturating_add(*tokens));
    let row = |&(label, blocks, tokens): &(BlockLabel, usize, usize)| {
        vec![
            badge(label.name(), Tone::of_label(label)),
            cell(blocks),
            cell(grouped(tokens)),
            cell(percent(tokens, whole)),
        ]
    };
    vec![
        Heading("Labels"),
        Table(&["Label", "Blocks", "Tokens", "Share"], totals.iter().map(row).collect()),
        Part::Heat,
    ]
}

fn verdict_table(trial: &Trial) -> Part {
    let row = |case: &CaseTrial| -> Vec<Cell> {
        let signal = &case.efficiency_signal;
        let directness = format!("{}->{}", signal.original_directness, signal.candidate_directness);
        vec![
            cell(&case.case_id),
            badge(case.verdict.name(), Tone::of_case(case.verdict)),
            cell(directness),
            cell(&case.behaviour_delta),
        ]
    };
    Table(
        &["Case", "Verdict", "Directness (orig->cand)", "Behaviour delta"],
        trial.cases.iter().map(row).collect(),
    )
}

fn edit_line(edit: &ReportEdit, why: &str) -> String {
    format!("{} ({} in {}), \"{}\": {why}", edit.id, edit.op, edit.section, excerpt(edit.before.trim(), 100))
}

fn when<const N: usize>(wanted: bool, parts: [Part; N]) -> Vec<Part> {
    if wanted { parts.into() } else { Vec::new() }
}

fn percent(part: usize, whole: usize) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn signed(number: i64) -> String {
    format!("{}{}", if number > 0 { "+" } else { "" }, grouped(number))
}

pub(super) fn difference(before: usize, after: usize, relative: bool) -> String {
    let change = signed((after as i64).saturating_sub(before as i64));
    if relative {
        format!("{change} ({:.1}%)", 100.0 * before.abs_diff(after) as f64 / before.max(1) as f64)
    } else {
        change
    }
}
