//! Markdown prose as words and punctuation. Code and quotations become one opaque token each, and
//! markup disappears, so that no rule has to know about either.

use super::lexicon::{self, Classes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// Inline code, a path or a URL.
    Code,
    Quotation,
    Comma,
    /// A full stop, a semicolon or an exclamation mark.
    Stop,
    Question,
    Colon,
    Dash,
    Arrow,
    Open,
    Close,
    /// ❌ and its kin.
    Cross,
    Tick,
    Unequal,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Lower case. A contraction is spelled out as two tokens that share one span.
    pub text: &'a str,
    pub classes: Classes,
    pub start: u32,
    pub end: u32,
}

impl Token<'_> {
    pub fn is(&self, classes: Classes) -> bool {
        self.classes & classes != 0
    }

    pub fn is_content(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Number | Kind::Code | Kind::Quotation)
    }

    /// Punctuation after which a new clause starts.
    pub fn is_break(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Stop | Question | Colon | Dash | Arrow | Open | Close)
    }
}

/// What ends each construct that is skipped or taken whole.
const CLOSERS: [&str; 10] = ["`", "``", "```", "\"", "”", "’", "'", ")", ">", "-->"];

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token<'a>>,
    /// Where each closer was last found. Unclosed openers would otherwise make the scan quadratic.
    closers: [usize; CLOSERS.len()],
}

/// The tokens of `lower[start..end]`, where `lower` is the text with ASCII letters in lower case.
pub fn tokenise(lower: &str, start: usize, end: usize) -> Vec<Token<'_>> {
    let tokens = Vec::with_capacity(((end - start) / 5).min(4096));
    let mut scanner = Scanner { text: &lower[..end], at: start, tokens, closers: [0; CLOSERS.len()] };
    while scanner.at < end {
        scanner.step();
    }
    scanner.tokens
}

impl<'a> Scanner<'a> {
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b' ')
    }

    fn follows_space(&self) -> bool {
        !self.byte(self.at.wrapping_sub(1)).is_ascii_alphanumeric()
    }

    fn emit(&mut self, kind: Kind, text: &'a str, end: usize) {
        let classes = if kind == Kind::Word { lexicon::classes(text) } else { 0 };
        self.tokens.push(Token { kind, text, classes, start: self.at as u32, end: end as u32 });
    }

    fn take(&mut self, kind: Kind, end: usize) {
        self.emit(kind, if kind == Kind::Number { &self.text[self.at..end] } else { "" }, end);
        self.at = end;
    }

    /// The end of the next `closer` at or after `from`.
    fn find(&mut self, closer: &str, from: usize) -> Option<usize> {
        let known = &mut self.closers[CLOSERS.iter().position(|listed| *listed == closer)?];
        if *known < from {
            let found = self.text.as_bytes()[from..]
                .windows(closer.len())
                .position(|window| window[0] == closer.as_bytes()[0] && window == closer.as_bytes());
            *known = found.map_or(usize::MAX, |at| from + at);
        }
        known.checked_add(closer.len())
    }

    fn step(&mut self) {
        let at = self.at;
        let next = self.byte(at + 1);
        match self.byte(at) {
            b' ' | b'*' | b'\n' => self.at += 1,
            b'a'..=b'z' | b'0'..=b'9' => self.word(),
            b'`' => self.code(),
            b'"' if self.opens_rule_message() => self.at += 1,
            b'"' => self.quotation(1, "\""),
            b'\'' => self.quotation(1, "'"),
            b'<' => self.markup(),
            b']' if next == b'(' => self.at = self.find(")", at + 2).unwrap_or(at + 1),
            b'[' if matches!(next, b'x' | b' ') && self.byte(at + 2) == b']' => self.at += 3,
            b'\\' if next.is_ascii_punctuation() => self.at += 2,
            b',' => self.take(Kind::Comma, at + 1),
            b'!' if next == b'=' => self.take(Kind::Unequal, at + 2),
            b'.' | b'/' | b'@' | b'$' if next.is_ascii_alphanumeric() && self.follows_space() => self.word(),
            b'.' | b';' | b'!' => self.take(Kind::Stop, at + 1),
            b'?' => self.take(Kind::Question, at + 1),
            b':' => self.colon(),
            b'-' | b'=' if next == b'>' => self.take(Kind::Arrow, at + 2),
            b'-' if next == b'-' && self.byte(at + 2).is_ascii_alphabetic() && self.follows_space() => {
                self.word()
            }
            b'-' if next == b'-' => self.take(Kind::Dash, at + 2),
            b'-' if next.is_ascii_whitespace() && self.follows_space() => self.take(Kind::Dash, at + 1),
            b'(' => self.take(Kind::Open, at + 1),
            b')' => self.take(Kind::Close, at + 1),
            0x80.. => self.symbol(),
            _ => self.at += 1,
        }
    }

    fn symbol(&mut self) {
        let Some(symbol) = self.text[self.at..].chars().next() else { return };
        let end = self.at + symbol.len_utf8();
        match symbol {
            '—' => self.take(Kind::Dash, end),
            '–' if !self.byte(end).is_ascii_digit() => self.take(Kind::Dash, end),
            '→' | '⇒' => self.take(Kind::Arrow, end),
            '≠' => self.take(Kind::Unequal, end),
            '❌' | '🚫' | '⛔' | '✗' | '✘' | '✖' | '❎' | '🛑' | '👎' => {
                self.take(Kind::Cross, end)
            }
            '✅' | '✓' | '✔' | '☑' | '👍' => self.take(Kind::Tick, end),
            '“' => self.quotation(3, "”"),
            '‘' => self.quotation(3, "’"),
            _ if symbol.is_alphabetic() => self.word(),
            _ => self.at = end,
        }
    }

    fn colon(&mut self) {
        let rest = &self.text[self.at..];
        for (code, kind) in [
            (":x:", Kind::Cross),
            (":no_entry:", Kind::Cross),
            (":no_entry_sign:", Kind::Cross),
            (":white_check_mark:", Kind::Tick),
            (":heavy_check_mark:", Kind::Tick),
        ] {
            if rest.starts_with(code) {
                return self.take(kind, self.at + code.len());
            }
        }
        self.take(Kind::Colon, self.at + 1);
    }

    fn code(&mut self) {
        let run = self.text[self.at..].bytes().take_while(|&byte| byte == b'`').count();
        match self.find(CLOSERS[run.min(3) - 1], self.at + run) {
            Some(end) => self.take(Kind::Code, end),
            None => self.at += run,
        }
    }

    /// Rules written as YAML put their instruction in `message: "…"`. That is no example.
    fn opens_rule_message(&self) -> bool {
        let key = self.text[..self.at].strip_suffix("message: ");
        key.is_some_and(|before| before.ends_with("  "))
    }

    fn quotation(&mut self, width: usize, closer: &str) {
        let inside = self.at + width;
        let after_code =
            self.tokens.last().is_some_and(|last| last.end as usize == self.at && last.is_content());
        let opens = self.follows_space() && !after_code && !self.byte(inside).is_ascii_whitespace();
        let mut end = if opens { self.find(closer, inside) } else { None };
        // An apostrophe inside a word closes nothing.
        while let Some(at) = end.filter(|&at| self.byte(at).is_ascii_alphabetic()) {
            end = self.find(closer, at);
        }
        match end.filter(|end| end - inside < 600) {
            Some(end) => self.take(Kind::Quotation, end),
            None => self.at = inside,
        }
    }

    fn markup(&mut self) {
        let next = self.byte(self.at + 1);
        let end = if self.text[self.at..].starts_with("<!--") {
            self.find("-->", self.at + 4)
        } else if next.is_ascii_alphabetic() || next == b'/' {
            self.find(">", self.at + 1).filter(|end| end - self.at < 80)
        } else {
            None
        };
        self.at = end.unwrap_or(self.at + 1);
    }

    fn word(&mut self) {
        let start = self.at;
        let mut end = start + self.text[start..].chars().next().map_or(1, char::len_utf8);
        let mut is_code = self.byte(start).is_ascii_punctuation();
        let mut apostrophe = None;
        loop {
            let joins = |width: usize| self.byte(end + width).is_ascii_alphanumeric();
            end += match self.byte(end) {
                b'a'..=b'z' | b'0'..=b'9' => 1,
                b'-' if joins(1) || end == start + 1 && is_code => 1,
                b'.' | b'/' | b'_' | b'@' if joins(1) => {
                    is_code = true;
                    1
                }
                b':' if self.text[end..].starts_with("://") => {
                    is_code = true;
                    self.text[end..].bytes().take_while(|b| !b.is_ascii_whitespace() && *b != b')').count()
                }
                b'\'' if joins(1) => {
                    apostrophe = Some((end, end + 1));
                    1
                }
                0x80.. => match self.text[end..].chars().next() {
                    Some('’') if joins(3) => {
                        apostrophe = Some((end, end + 3));
                        3
                    }
                    Some(letter) if letter.is_alphabetic() => letter.len_utf8(),
                    _ => break,
                },
                _ => break,
            };
        }
        let text = &self.text[start..end];
        match apostrophe {
            _ if matches!(text, "e.g" | "i.e" | "etc" | "vs") => {
                end += usize::from(self.byte(end) == b'.');
                self.emit(Kind::Word, text, end);
            }
            _ if self.byte(start).is_ascii_digit() => self.emit(Kind::Number, text, end),
            _ if is_code => self.emit(Kind::Code, "", end),
            Some((before, after)) => self.contraction(&self.text[start..before], &self.text[after..end], end),
            None if text == "cannot" => self.contraction(text, "t", end),
            None if text == "dont" => self.contraction("don", "t", end),
            None => self.emit(Kind::Word, text, end),
        }
        self.at = end;
    }

    fn contraction(&mut self, stem: &'a str, ending: &str, end: usize) {
        let (first, second) = match (stem, ending) {
            ("can" | "cannot", "t") => ("can", "not"),
            ("won", "t") => ("will", "not"),
            ("shan", "t") => ("shall", "not"),
            (_, "t" | "ts") => (stem.strip_suffix('n').unwrap_or(stem), "not"),
            ("it" | "that" | "there" | "what" | "here" | "he" | "she" | "who", "s") => (stem, "is"),
            (_, "re") => (stem, "are"),
            (_, "ll") => (stem, "will"),
            (_, "ve") => (stem, "have"),
            (_, "d") => (stem, "would"),
            (_, "m") => (stem, "am"),
            _ => {
                // A possessive is never a verb.
                self.emit(Kind::Word, stem, end);
                if let Some(last) = self.tokens.last_mut().filter(|_| stem != "let") {
                    last.classes &= !(lexicon::VERB | lexicon::FOREIGN);
                }
                return;
            }
        };
        self.emit(Kind::Word, first, end);
        self.emit(Kind::Word, second, end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(text: &str) -> String {
        let lower = text.to_ascii_lowercase();
        let name = |t: &Token| if t.kind == Kind::Word { t.text.to_owned() } else { format!("{:?}", t.kind) };
        tokenise(&lower, 0, lower.len()).iter().map(name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn hides_code_quotations_and_markup() {
        for (text, expected) in [
            ("Don’t **run** `never`, e.g. a.txt", "do not run Code Comma e.g Code"),
            ("Say \"do not\" or 'don't go' <!-- never -->", "say Quotation or Quotation"),
            ("See [the list](never.md) - it's long", "see the list Dash it is long"),
            ("The members' list and `x`'s size", "the members list and Code s size"),
            ("An \"open quote and `tick", "an open quote and tick"),
            (":x: Use --force", "Cross use Code"),
        ] {
            assert_eq!(shape(text), expected);
        }
    }
}
