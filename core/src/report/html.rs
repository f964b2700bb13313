//! A report as one HTML file that runs nothing and loads nothing.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::account::{Account, amount};
use super::outline::{Cell, Part, Tone};
use super::{EditFate, MappedBlock, Passage, Report, ReportMode, link, totals};
use crate::diff::{self, DiffPiece, DiffSide, excerpt, printable};
use crate::document::sha256;
use crate::document::text::count;
use crate::document::text::grouped;
use crate::harness::{BaselineCase, CaseTrial, CaseVerdict, DisciplineStatus};

const STYLE: &str = include_str!("report.css");
/// The page ends with this, the SHA-256 of all before it, a space, the packed report and [`DATA_END`].
pub(super) const DATA_START: &str = "<template id=\"loadbearing-report\">";
pub(super) const DATA_END: &str = "</template>\n</body>\n</html>\n";
/// Unchanged lines shown on each side of a change.
const CONTEXT_LINES: usize = 2;

/// Appends to a string. Every argument that is not ours goes through [`escape`].
macro_rules! put {
    ($page:expr, $($format:tt)*) => {{ let _ = write!($page, $($format)*); }};
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn badge(text: &str, tone: Tone) -> String {
    format!("<span class=\"badge {}\">{}</span>", tone.class(), escape(text))
}

impl Report {
    pub fn html(&self) -> String {
        self.html_with(&[], &self.json())
    }

    /// `faults` are what verification found; `json` is the report as it was read.
    pub(super) fn html_with(&self, faults: &[String], json: &str) -> String {
        let style = STYLE.replace("\r\n", "\n");
        let (title, style_hash) = (escape(&self.title()), STANDARD.encode(Sha256::digest(&style)));
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
            <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
            style-src 'sha256-{style_hash}'; base-uri 'none'; form-action 'none'\">\n\
            <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
            <title>{title}</title>\n<style>{style}</style>\n</head>\n<body>\n<main>\n<h1>{title}</h1>\n"
        );
        if !faults.is_empty() {
            let warning = Part::Notice(
                Tone::Bad,
                "This report does not verify.",
                "Do not rely on what follows.".to_owned(),
            );
            self.put_parts(&mut page, &[warning, Part::List(faults.to_vec())]);
        }
        self.put_header(&mut page);
        self.put_parts(&mut page, &self.opening());
        self.put_parts(&mut page, &self.body());
        page += "</main>\n<footer class=\"soft\">Made by loadbearing. This file holds the documents, the cases and \
            the replies; <code>loadbearing verify</code> rechecks it offline.</footer>\n";
        format!("{page}{DATA_START}{} {}{DATA_END}", sha256(&page), link::pack(json))
    }

    fn put_header(&self, page: &mut String) {
        let verdict = badge(&self.verdict_line(), Tone::of_verdict(self.verdict));
        put!(page, "<p class=\"headline\">{verdict} {}</p>\n", escape(&self.conclusion));
        let facts = self.facts().into_iter().flatten().filter(|(name, _)| *name != "Verdict");
        for (class, pairs) in [("facts", facts.collect()), ("figures", self.figures())] {
            put!(page, "<dl class=\"{class}\">");
            for (name, value) in pairs {
                put!(page, "<div><dt>{name}</dt><dd>{}</dd></div>", escape(&value));
            }
            page.push_str("</dl>\n");
        }
    }

    fn figures(&self) -> Vec<(&'static str, String)> {
        let account = Account::of(self);
        let mut figures = Vec::new();
        if self.mode == ReportMode::Distill {
            let (before, after) = (self.original_size.characters, self.candidate_size.characters);
            figures.push((
                "Smaller by",
                format!("{}%", before.saturating_sub(after).saturating_mul(100) / before.max(1)),
            ));
            figures.push(("Tokens saved per load", grouped(account.saving())));
            figures
                .push(("Loads to break even", account.break_even_loads.map_or("never".to_owned(), grouped)));
        } else if let Some(map) = &self.map {
            figures
                .extend([("Blocks", grouped(map.blocks.len())), ("Runner calls", grouped(map.runner_calls))]);
        } else if let Some(trial) = &self.trial {
            figures
                .push(("Cases regressed", format!("{} of {}", trial.summary.regressions, trial.cases.len())));
        }
        figures.push(("Tokens this run cost", grouped(account.run_tokens)));
        figures.extend(account.run_money.map(|money| ("Cost at your prices", amount(money))));
        figures
    }

    fn put_parts(&self, page: &mut String, parts: &[Part]) {
        for part in parts {
            match part {
                Part::Heading(title) => put!(page, "<h2>{title}</h2>"),
                Part::Text(text) => put!(page, "<p>{}</p>", escape(text)),
                Part::Lead(lead, text) => put!(page, "<p><strong>{lead}</strong> {}</p>", escape(text)),
                Part::Notice(tone, lead, text) => {
                    put!(
                        page,
                        "<p class=\"notice {}\"><strong>{lead}</strong> {}</p>",
                        tone.class(),
                        escape(text)
                    );
                }
                Part::List(items) => {
                    put!(
                        page,
                        "<ul>{}</ul>",
                        items.iter().map(|item| format!("<li>{}</li>", escape(item))).collect::<String>()
                    );
                }
                Part::Table(columns, rows) => put_table(page, columns, rows),
                Part::Diff => self.put_diff(page),
                Part::Transcripts => self.put_transcripts(page),
                Part::Heat => put_heat(page, &self.heat(), self.map.is_some()),
            }
            page.push('\n');
        }
    }

    fn put_diff(&self, page: &mut String) {
        let shown =
            self.edits.iter().filter(|edit| matches!(edit.fate, EditFate::Applied | EditFate::Untested));
        let lf = |text: &str| text.replace("\r\n", "\n").trim_matches('\n').to_owned();
        let mut cards = String::new();
        for edit in shown {
            let label = match (edit.fate, self.delivered()) {
                (EditFate::Untested, _) => badge("untested", Tone::Warn),
                (_, Some(_)) => badge("tested", Tone::Good),
                (_, None) => badge("not proposed", Tone::Bad),
            };
            let moved = edit.moved_to.as_ref().map(|file| format!(" to {file}")).unwrap_or_default();
            let name = escape(&format!("{}: {}{moved} in {}.", edit.id, edit.op, edit.section));
            put!(
                cards,
                "<div class=\"card\"><p>{label} <strong>{name}</strong> {}</p>",
                escape(&edit.reason)
            );
            put_words(&mut cards, &diff::words(&lf(&edit.before), &lf(&edit.after)));
            cards += "</div>\n";
        }
        let (before, after) =
            (lf(self.original.loaded_text()), self.candidate.as_ref().map(|new| lf(new.loaded_text())));
        if let Some(after) = after.filter(|after| cards.is_empty() && *after != before) {
            cards += "<div class=\"card\">";
            put_words(&mut cards, &diff::words(&before, &after));
            cards += "</div>";
        }
        if !cards.is_empty() {
            put!(page, "<h2>The Changes, Word by Word</h2>\n{cards}");
        }
    }

    fn put_transcripts(&self, page: &mut String) {
        *page += "<h2>Transcripts</h2>\n<p>Marked words are the quotes that decided each verdict: \
            <mark class=\"good\">kept</mark> or <mark class=\"bad\">lost</mark>.</p>\n";
        for base in &self.baseline.cases {
            // A confirmation that regressed is what decided the run.
            let tried =
                self.trials().flat_map(|trial| &trial.cases).filter(|case| case.case_id == base.case_id);
            let tried = tried.min_by_key(|case| case.verdict != CaseVerdict::CandidateRegressed);
            let case = self.transfer_set.cases.iter().find(|case| case.id == base.case_id);
            put_case(page, case.map_or("", |case| &case.input), base, tried);
        }
    }
}

fn put_table(page: &mut String, columns: &[&str], rows: &[Vec<Cell>]) {
    let is_short = |column: usize| rows.iter().all(|row| row[column].text.chars().count() <= 18);
    let short: Vec<bool> = (0..columns.len()).map(is_short).collect();
    // On a phone, a table with prose past its first column becomes a list of records.
    put!(
        page,
        "<table{}><thead><tr>",
        if short[1..].contains(&false) || columns.len() > 4 { " class=\"wide\"" } else { "" }
    );
    columns.iter().for_each(|name| put!(page, "<th>{}</th>", escape(name)));
    *page += "</tr></thead><tbody>\n";
    for row in rows {
        *page += "<tr>";
        for ((cell, name), short) in row.iter().zip(columns).zip(&short) {
            let content = cell.tone.map_or_else(|| escape(&cell.text), |tone| badge(&cell.text, tone));
            put!(
                page,
                "<td{} data-name=\"{}\">{content}</td>",
                if *short { " class=\"short\"" } else { "" },
                escape(name)
            );
        }
        *page += "</tr>\n";
    }
    *page += "</tbody></table>";
}

fn put_words(page: &mut String, pieces: &[DiffPiece]) {
    *page += "<pre class=\"quoted\">";
    for (index, piece) in pieces.iter().enumerate() {
        match piece.side {
            DiffSide::Removed => put!(page, "<del>{}</del>", escape(&piece.text)),
            DiffSide::Added => put!(page, "<ins>{}</ins>", escape(&piece.text)),
            DiffSide::Same => put_context(page, &piece.text, [index > 0, index + 1 < pieces.len()]),
        }
    }
    *page += "</pre>";
}

/// Unchanged text, folded but for the ends at which a change lies.
fn put_context(page: &mut String, text: &str, beside_change: [bool; 2]) {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let [head, tail] = beside_change.map(|beside| if beside { CONTEXT_LINES + 1 } else { 0 });
    match lines.len().checked_sub(head + tail).filter(|hidden| *hidden > CONTEXT_LINES) {
        None => *page += &escape(text),
        Some(hidden) => {
            let [head, tail] = [&lines[..head], &lines[head + hidden..]].map(|lines| escape(&lines.concat()));
            put!(page, "{head}<span class=\"soft\">⋯ {hidden} unchanged lines ⋯</span>\n{tail}");
        }
    }
}

fn put_case(page: &mut String, input: &str, base: &BaselineCase, tried: Option<&CaseTrial>) {
    let open = if tried.is_some_and(|case| case.verdict != CaseVerdict::Equivalent) { " open" } else { "" };
    let verdict =
        tried.map(|case| badge(case.verdict.name(), Tone::of_case(case.verdict))).unwrap_or_default();
    put!(
        page,
        "<details class=\"card\"{open}><summary><strong>{}</strong> {verdict} ",
        escape(&base.case_id)
    );
    put!(
        page,
        "{}</summary>\n<h3>Input</h3><pre class=\"quoted\">{}</pre>\n",
        escape(&excerpt(input, 90)),
        escape(input)
    );
    put!(page, "<h3>{}</h3><ul>", count(base.disciplines_enforced.len(), "discipline"));
    for discipline in &base.disciplines_enforced {
        let label = tried.map(|case| fate(case, &discipline.id)).unwrap_or_default();
        put!(
            page,
            "<li>{label} <span class=\"soft\">{}</span> {}</li>",
            escape(&discipline.id),
            escape(&discipline.behaviour)
        );
    }
    *page += "</ul>\n<div class=\"pair\"><div>";
    put_passages(page, "Original", &Report::original_passages(base, tried));
    *page += "</div><div>";
    for (index, attempt) in tried.iter().flat_map(|case| &case.attempts).enumerate() {
        let title = if index == 0 { "Candidate".to_owned() } else { format!("Candidate, recheck {index}") };
        put_passages(page, &title, &Report::candidate_passages(base, attempt));
    }
    *page += "</div></div></details>\n";
}

fn fate(case: &CaseTrial, id: &String) -> String {
    let contradicted =
        case.attempts.iter().any(|attempt| attempt.status(id) == DisciplineStatus::Contradicted);
    match (case.lost.contains(id), case.unstable.contains(id)) {
        (true, _) => badge(if contradicted { "contradicted" } else { "lost" }, Tone::Bad),
        (_, true) => badge("unstable", Tone::Warn),
        _ => badge("kept", Tone::Good),
    }
}

fn put_passages(page: &mut String, title: &str, passages: &[Passage]) {
    put!(page, "<h3>{title}</h3><pre>");
    for Passage { text, mark } in passages {
        match mark {
            None => *page += &escape(text),
            Some(mark) => {
                let (tone, fate) = if mark.lost { (Tone::Bad, "lost") } else { (Tone::Good, "kept") };
                put!(
                    page,
                    "<mark class=\"{}\" title=\"{} {fate}\">{}</mark>",
                    tone.class(),
                    escape(&mark.discipline),
                    escape(text)
                );
            }
        }
    }
    *page += "</pre>";
}

fn put_heat(page: &mut String, blocks: &[MappedBlock], open: bool) {
    let legend = |&(label, blocks, tokens): &(_, usize, usize)| {
        let name = badge(super::BlockLabel::name(label), Tone::of_label(label));
        format!("{name} {}, {} tokens", count(blocks, "block"), grouped(tokens))
    };
    let (mut bars, mut width) = (String::new(), 0_usize);
    for block in blocks {
        put!(
            bars,
            "<rect class=\"{}\" x=\"{width}\" width=\"{}\" height=\"1\"/>",
            Tone::of_label(block.label).class(),
            block.tokens
        );
        width = width.saturating_add(block.tokens);
    }
    put!(
        page,
        "<h2>Heat Map</h2>\n<svg class=\"strip\" viewBox=\"0 0 {width} 1\" preserveAspectRatio=\"none\" \
        shape-rendering=\"crispEdges\" role=\"img\" aria-label=\"The file from start to end, coloured by label\">{bars}</svg>\n"
    );
    if !open {
        put!(page, "<p>{}</p>\n", totals(blocks).iter().map(legend).collect::<Vec<_>>().join(" &nbsp; "));
    }
    put!(
        page,
        "<details{}><summary>The original, block by block</summary>\n",
        if open { " open" } else { "" }
    );
    for MappedBlock { line, text, tokens, label, evidence, .. } in blocks {
        put!(page, "<div class=\"block {}\"><p><b>{}</b> ", Tone::of_label(*label).class(), label.name());
        put!(
            page,
            "<span class=\"soft\">line {line}, {}</span></p><div><pre>{}</pre>",
            count(*tokens, "token"),
            escape(text)
        );
        if !evidence.is_empty() {
            put!(page, "<p class=\"soft\">{}</p>", escape(evidence));
        }
        *page += "</div></div>\n";
    }
    *page += "</details>";
}
