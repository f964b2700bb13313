//! A report as Markdown.

use super::Report;
use super::outline::{Cell, Part, cell};
use crate::diff::{excerpt, printable};
use crate::document::text::fold_whitespace;

impl Report {
    pub fn markdown(&self) -> String {
        let line = |facts: &Vec<(&str, String)>| {
            facts
                .iter()
                .map(|(name, value)| format!("**{name}:** {}", inert(value)))
                .collect::<Vec<_>>()
                .join("  ")
        };
        let header = self.facts().iter().map(line).collect::<Vec<_>>().join("  \n");
        let mut blocks = vec![format!("# {}", inert(&self.title())), header, inert_block(&self.conclusion)];
        blocks.extend(self.opening().iter().chain(&self.body()).map(|part| self.part_markdown(part)));
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }

    fn part_markdown(&self, part: &Part) -> String {
        match part {
            Part::Heading(title) => format!("## {title}"),
            Part::Text(text) | Part::Notice(_, "", text) => inert_block(text),
            Part::Lead(lead, text) | Part::Notice(_, lead, text) => {
                format!("**{lead}** {}", inert(text)).trim_end().to_owned()
            }
            Part::List(items) => {
                items.iter().map(|item| format!("- {}", inert_block(item))).collect::<Vec<_>>().join("\n")
            }
            Part::Table(columns, rows) => {
                let texts = |row: &Vec<Cell>| row.iter().map(|cell| cell.text.clone()).collect();
                table(columns, &rows.iter().map(texts).collect::<Vec<_>>())
            }
            Part::Heat if self.map.is_some() => {
                let row = |block: super::MappedBlock| {
                    let cells = [
                        cell(block.line),
                        cell(block.label.name()),
                        cell(block.tokens),
                        cell(excerpt(&block.text, 100)),
                        cell(block.evidence),
                    ];
                    cells.map(|cell| cell.text).into()
                };
                let rows: Vec<Vec<String>> = self.heat().into_iter().map(row).collect();
                format!("## Heat Map\n\n{}", table(&["Line", "Label", "Tokens", "Block", "Evidence"], &rows))
            }
            Part::Diff | Part::Transcripts | Part::Heat => String::new(),
        }
    }
}

/// A Markdown table whose every cell is inert.
pub fn table(columns: &[&str], rows: &[Vec<String>]) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let head =
        [line(columns.iter().map(|name| inert(name)).collect()), line(vec!["---".to_owned(); columns.len()])];
    let body = rows.iter().map(|row| line(row.iter().map(|text| inert(text)).collect()));
    head.into_iter().chain(body).collect::<Vec<_>>().join("\n")
}

/// Text on one line that renders as itself: no markup, HTML, link, image or mention.
pub fn inert(text: &str) -> String {
    let text = printable(&fold_whitespace(text));
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let special = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' | '&' | '$' | '#' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            ':' => after.starts_with("//"),
            '.' => before.get(at.saturating_sub(3)..).is_some_and(|word| word.eq_ignore_ascii_case("www")),
            _ => false,
        };
        if special {
            escaped.push('\\');
        }
        escaped.push(c);
        // A backslash does not stop a forge from notifying `@name` or linking an address; a word joiner does.
        if c == '@' {
            escaped.push('\u{2060}');
        }
    }
    escaped
}

/// As [`inert`], for text that starts a line, where more characters have a meaning.
pub fn inert_block(text: &str) -> String {
    let mut text = inert(text);
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let markers: &[char] = if digits == 0 { &['-', '+', '>', '='] } else { &['.', ')'] };
    if text[digits..].starts_with(markers) {
        text.insert(digits, '\\');
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]
        #[test]
        fn any_text_renders_as_itself(text in "[ -~é\n]{0,24}|[_*a1.#>\\-\\[\\]()!<`\\\\ ]{0,12}") {
            let (markdown, mut shown) = (inert_block(&text), String::new());
            for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH) {
                match event {
                    Event::Text(text) => shown += &text,
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{other:?} in {markdown:?}"),
                }
            }
            prop_assert_eq!(shown.replace('\u{2060}', ""), fold_whitespace(&text));
        }
    }
}
