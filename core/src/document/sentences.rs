//! Splits prose into sentences in one pass. Unicode's own algorithm costs four times the Markdown
//! parse in wasm, and knows neither inline code nor soft line breaks.

use super::{Block, Span};

const ABBREVIATIONS: [&str; 9] = ["e.g", "i.e", "eg", "ie", "vs", "cf", "approx", "incl", "resp"];

pub(super) fn split(text: &str, block: &Block) -> Vec<Span> {
    let mut opaque: Vec<&Span> = block.code.iter().chain(&block.html).collect();
    opaque.sort_by_key(|span| span.start);
    let mut opaque = opaque.into_iter().peekable();
    let mut sentences = Vec::new();
    let mut push = |span: Span| {
        let sentence = text[span.clone()].trim_end();
        let lead =
            sentence.len() - sentence.trim_start_matches(|c: char| c.is_whitespace() || c == '>').len();
        if lead < sentence.len() {
            sentences.push(span.start + lead..span.start + sentence.len());
        }
    };
    for run in &block.prose {
        let (mut start, mut at) = (run.start, run.start);
        while at < run.end {
            if let Some(skipped) = opaque.next_if(|span| span.start <= at) {
                at = at.max(skipped.end);
                if text[skipped.clone()].starts_with("<!--")
                    && text[start..skipped.start.max(start)].trim().is_empty()
                {
                    start = at;
                }
                continue;
            }
            let mark = match text.as_bytes()[at] {
                byte @ (b'.' | b'!' | b'?') => char::from(byte),
                0xe3 | 0xef if text[at..].starts_with(['。', '！', '？']) => '。',
                _ => {
                    at += 1;
                    continue;
                }
            };
            let before = &text[start..at];
            let after = text[at + mark.len_utf8()..run.end].trim_start_matches(is_closer);
            at = run.end - after.len();
            if mark == '。' || ends_sentence(before, mark, after) {
                push(start..at);
                start = at;
            }
        }
        push(start.min(run.end)..run.end);
    }
    sentences
}

fn is_closer(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '*' | '_' | '~' | ')' | ']' | '"' | '\'' | '”' | '’' | '」' | '）')
}

fn ends_sentence(before: &str, mark: char, after: &str) -> bool {
    if !after.starts_with(char::is_whitespace) {
        return false;
    }
    let next_is_lower_case = after.trim_start().starts_with(char::is_lowercase);
    if mark != '.' {
        return !next_is_lower_case;
    }
    let word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or_default();
    let numbering = word.len() == before.trim_start_matches(['*', '_', ' ']).len()
        && !word.is_empty()
        && word.bytes().all(|byte| byte.is_ascii_digit());
    let abbreviated = ABBREVIATIONS.iter().any(|known| word.eq_ignore_ascii_case(known));
    !(numbering || abbreviated || (word == "etc" && next_is_lower_case))
}
