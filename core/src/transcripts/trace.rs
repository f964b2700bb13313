//! The numbered text of a run that a model reads.

use super::event::{Event, Speaker};

/// 12,000 tokens.
const TRACE_CHARS: usize = 48_000;
const END_CHARS: usize = TRACE_CHARS * 45 / 100;

/// The first `limit` characters.
pub fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty())
}

/// One line of at most `limit` characters, and `…` if there were more.
pub fn clip_line(text: &str, limit: usize) -> String {
    let line = words(text).take(limit).map(|word| head(word, limit + 1)).collect::<Vec<_>>().join(" ");
    let kept = head(&line, limit);
    if kept.len() < line.len() { format!("{kept}…") } else { line }
}

/// Too little happened to learn from.
pub fn is_trivial(turns: &[(usize, Event)]) -> bool {
    let count = |speaker| turns.iter().filter(|(_, event)| event.speaker == speaker).count();
    count(Speaker::User) < 2 && count(Speaker::Assistant) < 4 && count(Speaker::Tool) < 3
}

pub fn render(turns: &[(usize, Event)]) -> String {
    let lines: Vec<String> = turns.iter().map(|(number, event)| line(*number, event)).collect();
    if fitting(lines.iter(), TRACE_CHARS) == lines.len() {
        return lines.concat();
    }
    let first = fitting(lines.iter(), END_CHARS);
    let tail = lines.len() - fitting(lines.iter().rev(), END_CHARS);
    let number = |index: usize| turns.get(index).map_or(0, |(number, _)| *number);
    let gap = format!("[turns {} to {} left out]\n", number(first), number(tail).saturating_sub(1));
    [lines[..first].concat(), gap, lines[tail..].concat()].concat()
}

fn fitting<'a>(lines: impl Iterator<Item = &'a String>, limit: usize) -> usize {
    let mut used = 0;
    let fits = |line: &&String| {
        used += line.chars().count();
        used <= limit
    };
    lines.take_while(fits).count()
}

fn line(number: usize, event: &Event) -> String {
    let speaker = match event.speaker {
        Speaker::User => "user",
        Speaker::Assistant => "assistant",
        Speaker::Tool => "tool",
    };
    // Later lines are indented, so that no message can pose as another turn.
    let text = event.text.lines().collect::<Vec<_>>().join("\n  ");
    let text = text.replace(|c: char| c.is_control() && c != '\n', " ");
    let result = event.result.as_ref().map(|result| format!(" -> {result}")).unwrap_or_default();
    format!("[{number}] {speaker}: {text}{result}\n")
}
