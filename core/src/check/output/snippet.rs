//! A line of source with a finding underlined.

use std::fmt::Write;

use crate::check::Finding;
use crate::document::{Document, Span};

/// The most bytes of a line that are shown, and how many of them may precede the cue.
const WINDOW: usize = 100;
const LEAD: usize = 60;

/// The sentence is underlined with `-` and the words that gave it away with `^`.
pub fn write(out: &mut String, document: &Document, finding: &Finding) {
    let text = document.text();
    let (shown, cut_before, cut_after) = window(text, finding);
    let number = document.position(finding.cue.start).line.to_string();
    let gutter = " ".repeat(number.len());
    let mut marks = String::from(if cut_before { " " } else { "" });
    for (at, character) in text[shown.clone()].char_indices() {
        let inside = |span: &Span| span.contains(&(shown.start + at));
        let mark = if inside(&finding.cue) {
            '^'
        } else if inside(&finding.span) {
            '-'
        } else {
            ' '
        };
        marks.extend(std::iter::repeat_n(mark, width(character)));
    }
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    let source = text[shown].replace('\t', " ");
    let _ = writeln!(out, "{gutter} |\n{number} | {}{source}{}", ellipsis(cut_before), ellipsis(cut_after));
    let _ = writeln!(out, "{gutter} | {}", marks.trim_end());
    let _ = writeln!(out, "{gutter} = why: {}\n{gutter} = help: {}", finding.reason, finding.help);
}

/// The part of the cue's line to show, and whether the line goes on before and after it.
fn window(text: &str, finding: &Finding) -> (Span, bool, bool) {
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let (bytes, cue) = (text.as_bytes(), finding.cue.start);
    let earliest = text.ceil_char_boundary(cue.saturating_sub(LEAD));
    let line_start = bytes[earliest..cue].iter().rposition(is_break).map(|at| earliest + at + 1);
    let line_start = line_start.or((earliest == 0).then_some(0));
    let word_start = || {
        bytes[earliest..cue].iter().position(|&byte| byte == b' ').map_or(earliest, |at| earliest + at + 1)
    };
    let start = line_start.unwrap_or_else(|| word_start().max(finding.span.start.min(cue)));
    let latest = text.floor_char_boundary(start + WINDOW);
    let end = bytes[cue..latest].iter().position(is_break).map_or(latest, |at| cue + at);
    (start..end, line_start.is_none(), bytes.get(end).is_some_and(|byte| !is_break(byte)))
}

/// Terminal cells, near enough for the scripts and emoji that these files hold.
fn width(character: char) -> usize {
    match character {
        '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}' => 0,
        '✅' | '❌' | '⛔' | '\u{2e80}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff60}' | '\u{1f300}'.. => 2,
        _ => 1,
    }
}
