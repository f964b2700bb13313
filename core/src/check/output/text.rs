//! The report for a terminal: the cost first, then each file's notices and findings.

use std::fmt::Write;

use super::{Emphasis, snippet};
use crate::check::clients::Client;
use crate::check::{CheckedFile, Verdict};
use crate::document::Document;
use crate::document::text::grouped;
use crate::document::text::{clip, count};
use crate::host::path;

const HEAVIEST_FILES: usize = 10;
const HEAVIEST_SECTIONS: usize = 3;

pub struct TextReport<'a> {
    emphasis: &'a Emphasis<'a>,
    /// Paths are shown from here, so that a terminal can open them.
    working_folder: &'a str,
    details: String,
}

impl<'a> TextReport<'a> {
    pub fn new(emphasis: &'a Emphasis, working_folder: &'a str) -> Self {
        Self { emphasis, working_folder, details: String::new() }
    }

    pub fn add(&mut self, file: &CheckedFile, document: &Document) {
        let name = self.shown(&file.path);
        let out = &mut self.details;
        for notice in &file.notices {
            let _ = writeln!(out, "{name}:{}: {}: {}\n", notice.line, notice.code.code(), notice.message);
        }
        let (listed, others) = self.emphasis.listed(file);
        for finding in listed {
            let (line, column, code) = (finding.line, finding.column, finding.pattern.code());
            let _ = writeln!(
                out,
                "{name}:{line}:{column}: {code} [{}] {}",
                finding.verdict.name(),
                finding.headline()
            );
            snippet::write(out, document, finding);
            out.push('\n');
        }
        if let Some(others) = others {
            let _ = writeln!(out, "{name}: {others}\n");
        }
    }

    pub fn finish(self, files: &[CheckedFile], failures: &[String], unreadable: usize) -> String {
        let mut out = String::with_capacity(self.details.len() + 2048);
        if files.is_empty() && unreadable == 0 {
            return "No instruction files found. Name one to check it whatever it is called.".to_owned();
        }
        by_client(&mut out, files);
        self.heaviest(&mut out, files);
        out.push_str(&self.details);
        self.summary(&mut out, files);
        if unreadable > 0 {
            let _ = write!(out, "\n{} could not be read.", count(unreadable, "file"));
        }
        for failure in failures {
            let _ = write!(out, "\nFailed: {failure}");
        }
        out
    }

    fn heaviest(&self, out: &mut String, files: &[CheckedFile]) {
        let is_always = |file: &CheckedFile| file.loads.iter().any(|load| load.tokens_on_demand == 0);
        let mut files: Vec<&CheckedFile> = files.iter().collect();
        files.sort_by_key(|file| std::cmp::Reverse((is_always(file), file.size.tokens_estimate)));
        for file in files.iter().take(HEAVIEST_FILES) {
            let when = match (file.loads.is_empty(), is_always(file)) {
                (true, _) => "",
                (false, true) => ", loaded always",
                (false, false) => ", loaded on demand",
            };
            let (tokens, lines) = (grouped(file.size.tokens_estimate), count(file.size.lines, "line"));
            let _ = writeln!(out, "{}: about {tokens} tokens in {lines}{when}", self.shown(&file.path));
            let mut sections: Vec<_> = file.sections.iter().collect();
            sections.sort_by_key(|section| std::cmp::Reverse(section.tokens_estimate));
            for section in sections.iter().take(if sections.len() > 1 { HEAVIEST_SECTIONS } else { 0 }) {
                let (tokens, name) = (grouped(section.tokens_estimate), clip(&section.name, 70));
                let _ = writeln!(out, "{tokens:>9}  {name} (line {})", section.line);
            }
        }
        if files.len() > HEAVIEST_FILES {
            let _ = writeln!(out, "… and {} more; --json lists all", grouped(files.len() - HEAVIEST_FILES));
        }
        if !files.is_empty() {
            out.push('\n');
        }
    }

    fn summary(&self, out: &mut String, files: &[CheckedFile]) {
        let findings = || files.iter().flat_map(|file| &file.findings);
        let with = |verdict| findings().filter(|finding| finding.verdict == verdict).count();
        let notices = files.iter().map(|file| file.notices.len()).sum();
        let (convert, confirm, preserve) =
            (with(Verdict::Convert), with(Verdict::Confirm), with(Verdict::Preserve));
        let _ = write!(out, "Checked {}: ", count(files.len(), "file"));
        if convert + confirm + notices == 0 {
            out.push_str("nothing to change.");
        } else {
            let _ = write!(out, "{convert} to convert, {confirm} to confirm, {}.", count(notices, "notice"));
        }
        if preserve > 0 && !self.emphasis.show_preserved {
            let scars = findings().filter(|finding| finding.is_battle_scar()).count();
            let _ = write!(
                out,
                "\n{preserve} preserved ({}, {} in doubt); --show-preserved lists them.",
                count(scars, "battle-scar"),
                preserve - scars
            );
        }
        if convert > 0 {
            out.push_str("\n`loadbearing clarify FILE` proposes rewrites and tests them.");
        }
    }

    fn shown(&self, file: &str) -> String {
        let (mut folder, mut up) = (self.working_folder, String::new());
        while !folder.is_empty() && !path::is_absolute(file) && !path::is_absolute(folder) {
            if let Some(rest) = file.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')) {
                return up + rest;
            }
            (folder, up) = (path::parent(folder), up + "../");
        }
        up + file
    }
}

fn by_client(out: &mut String, files: &[CheckedFile]) {
    let mut rows = String::new();
    for client in Client::ALL {
        let loads = || files.iter().flat_map(|file| &file.loads).filter(|load| load.client == client);
        if loads().next().is_some() {
            let always = grouped(loads().map(|load| load.tokens_always).sum::<usize>());
            let on_demand = grouped(loads().map(|load| load.tokens_on_demand).sum::<usize>());
            let _ = writeln!(rows, "  {:<12} {always:>9} {on_demand:>11}", client.name());
        }
    }
    if !rows.is_empty() {
        let _ = writeln!(out, "Tokens loaded     always   on demand\n{rows}");
    }
}
