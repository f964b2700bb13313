//! Masks credentials. A hand-written scan, since every byte of a transcript passes through it and
//! `regex-lite` is far too slow for that.

use std::ops::Range;

pub const MASK: &str = "[redacted]";
pub const MIN_VALUE: usize = 8;

/// Openings of keys, each with the least number of key characters that must follow.
const KEY_PREFIXES: &[(&str, usize)] = &[
    ("sk-", 8),
    ("sk_live_", 8),
    ("rk_live_", 8),
    ("ghp_", 8),
    ("gho_", 8),
    ("ghu_", 8),
    ("ghs_", 8),
    ("ghr_", 8),
    ("github_pat_", 8),
    ("glpat-", 8),
    ("xoxa-", 8),
    ("xoxb-", 8),
    ("xoxp-", 8),
    ("xoxo-", 8),
    ("xoxs-", 8),
    ("xoxr-", 8),
    ("AKIA", 12),
    ("ASIA", 16),
    ("AIza", 30),
];
/// Compared with a name's letters alone, so `api-key`, `apiKey` and `API_KEY` are one.
const SECRET_NAMES: &[&str] = &["SECRET", "TOKEN", "PASSWORD", "PASSWD", "APIKEY", "ACCESSKEY", "PRIVATEKEY"];
/// After `Authorization:` and one of these, even a plain word is a credential.
const SCHEMES: &[&str] = &["bearer", "basic", "token", "apikey", "api-key", "key", "bot"];
/// The most that is searched for a name, or for a name and its type.
const MAX_NAME: usize = 128;

/// The text without terminal escapes, and with each credential replaced by `[redacted]`.
pub fn redact(text: &str) -> String {
    // A colour code in front of a key would hide where the key starts.
    let text = strip_escapes(text);
    let (mut masked, mut copied, mut at) = (String::with_capacity(text.len()), 0, 0);
    while at < text.len() {
        let Some(secret) = secret_at(text.as_bytes(), at) else {
            at += 1;
            continue;
        };
        masked.push_str(&text[copied..secret.start]);
        masked.push_str(MASK);
        (copied, at) = (secret.end, secret.end);
    }
    masked + &text[copied..]
}

fn strip_escapes(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let parameters =
            piece.strip_prefix('[').map(|rest| rest.trim_start_matches(|c| matches!(c, ' '..='?')));
        plain.push_str(parameters.and_then(|rest| rest.get(1..)).unwrap_or(piece));
    }
    plain
}

/// Ranges begin and end beside ASCII bytes, so they are character boundaries.
fn secret_at(text: &[u8], at: usize) -> Option<Range<usize>> {
    match text[at] {
        b'-' => private_key(text, at).or_else(|| flag_value(text, at)),
        b':' if text[at..].starts_with(b"://") => url_password(text, at + 3),
        b':' | b'=' => assigned_value(text, at),
        b'e' => json_web_token(text, at),
        b'B' | b'b' => after_scheme(text, at),
        b's' | b'r' | b'g' | b'x' | b'A' => prefixed_key(text, at),
        _ => None,
    }
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

fn run_end(text: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text[from..].iter().take_while(|byte| belongs(**byte)).count()
}

fn find(text: &[u8], from: usize, needle: &[u8]) -> Option<usize> {
    text[from..].windows(needle.len()).position(|window| window == needle).map(|at| from + at)
}

fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

fn prefixed_key(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !matches!(text.get(at + 1), Some(b'k' | b'h' | b'i' | b'l' | b'o' | b'K' | b'S' | b'I')) {
        return None;
    }
    let (prefix, least) =
        KEY_PREFIXES.iter().find(|(prefix, _)| text[at..].starts_with(prefix.as_bytes()))?;
    // Ordinary words end in these letters: `task-list`, `highs_and_lows`.
    if matches!(*prefix, "sk-" | "ghs_") && !starts_word(text, at) {
        return None;
    }
    let end = run_end(text, at + prefix.len(), is_key_byte);
    (end - at - prefix.len() >= *least).then_some(at..end)
}

fn json_web_token(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !text[at..].starts_with(b"eyJ") || !starts_word(text, at) {
        return None;
    }
    let end = run_end(text, at, |byte| is_key_byte(byte) || byte == b'.');
    (end - at >= 20).then_some(at..end)
}

fn credential(text: &[u8], from: usize) -> Range<usize> {
    from..run_end(text, from, |byte| is_key_byte(byte) || b"._~+/=".contains(&byte))
}

fn is_opaque(credential: &[u8]) -> bool {
    credential.len() >= 12 && !credential[1..].iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'.')
}

/// `Bearer VALUE` or `Basic VALUE`, wherever it stands. In lower case, "basic" is an everyday word.
fn after_scheme(text: &[u8], at: usize) -> Option<Range<usize>> {
    let is_bearer = text.get(at..at + 7).is_some_and(|word| word.eq_ignore_ascii_case(b"bearer "));
    if !is_bearer && !text[at..].starts_with(b"Basic ") {
        return None;
    }
    let value = credential(text, at + if is_bearer { 7 } else { 6 });
    is_opaque(&text[value.clone()]).then_some(value)
}

/// The value of an `Authorization` header, with any scheme or none.
fn header_credential(text: &[u8], from: usize) -> Option<Range<usize>> {
    let first = credential(text, run_end(text, from, |byte| b"\"'`\\".contains(&byte)));
    if is_opaque(&text[first.clone()]) {
        return Some(first);
    }
    let second = credential(text, run_end(text, first.end, |byte| byte == b' '));
    let is_scheme = SCHEMES.iter().any(|scheme| text[first.clone()].eq_ignore_ascii_case(scheme.as_bytes()));
    (is_opaque(&text[second.clone()]) || (is_scheme && second.len() >= MIN_VALUE)).then_some(second)
}

/// A key whose end was cut off is masked to the end of the text.
fn private_key(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !text[at..].starts_with(b"-----BEGIN ") {
        return None;
    }
    let label = find(&text[..text.len().min(at + 50)], at, b"PRIVATE KEY")?;
    let close = find(text, label, b"-----END ").and_then(|end| find(text, end + 5, b"-----"));
    Some(at..close.map_or(text.len(), |dashes| dashes + 5))
}

fn url_password(text: &[u8], host: usize) -> Option<Range<usize>> {
    let authority = &text[host..run_end(text, host, |byte| byte != b'/' && !byte.is_ascii_whitespace())];
    let end = authority.iter().rposition(|byte| *byte == b'@')?;
    let colon = authority[..end].iter().position(|byte| *byte == b':')?;
    Some(host + colon + 1..host + end)
}

pub fn is_secret_name(name: &[u8]) -> bool {
    let letters = name.iter().filter(|byte| byte.is_ascii_alphabetic());
    let letters: String = letters.map(|byte| char::from(byte.to_ascii_uppercase())).collect();
    SECRET_NAMES.iter().any(|word| letters.contains(word))
}

/// The longest end of `text` whose bytes all belong, up to [`MAX_NAME`].
fn tail(text: &[u8], belongs: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.len() - text.iter().rev().take(MAX_NAME).take_while(|byte| belongs(**byte)).count()..]
}

/// The name that `text` ends in, past its quotes and the start of an operator such as `?=` or `||=`.
fn last_name(text: &[u8]) -> &[u8] {
    let padding = tail(text, |byte| b" \t\"'`\\]*?+|:".contains(&byte));
    tail(&text[..text.len() - padding.len()], is_key_byte)
}

fn assigned_value(text: &[u8], sign: usize) -> Option<Range<usize>> {
    let name = last_name(&text[..sign]);
    let start = || run_end(text, sign + 1, |byte| b"=> \t".contains(&byte));
    if name.len() >= 13 && name[name.len() - 13..].eq_ignore_ascii_case(b"authorization") {
        return header_credential(text, start());
    }
    if name.len() < 5 || !is_secret_name(name) {
        return declared_value(text, sign);
    }
    let value = value_from(text, start())?;
    // In `key: SecretStr="..."` that was the type, which must not swallow the sign.
    declared_value(text, value.end - 1).map(|declared| value.start..declared.end).or(Some(value))
}

/// A string after `name: Type =`, `var name type =` or `name[64] =`.
fn declared_value(text: &[u8], sign: usize) -> Option<Range<usize>> {
    if text[sign] != b'=' {
        return None;
    }
    let left = tail(&text[..sign], |byte| is_key_byte(byte) || b" \t:&'<>[]|?*.,;".contains(&byte));
    if !is_secret_name(declared_name(left.trim_ascii_end())?) {
        return None;
    }
    let value = string_from(text, run_end(text, sign + 1, |byte| b" \t".contains(&byte)))?;
    // Otherwise the sign is base64 padding, and the quote closes a string.
    (value.len() >= MIN_VALUE && !b" ,;)]}".contains(&text[value.start])).then_some(value)
}

fn declared_name(left: &[u8]) -> Option<&[u8]> {
    let mut depth = 0;
    for (at, byte) in left.iter().enumerate().rev() {
        match byte {
            b']' | b'>' => depth += 1,
            b'[' | b'<' => depth -= 1,
            b',' | b';' if depth == 0 => break,
            b':' if !left[..at].ends_with(b":") && left.get(at + 1) != Some(&b':') => {
                return Some(last_name(&left[..at]));
            }
            _ => {}
        }
    }
    let mut words = left.rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    match (words.next()?, words.next(), words.next()) {
        (array @ [.., b']'], ..) => array.split(|byte| *byte == b'[').next(),
        (_, name, Some(b"var" | b"const")) => name,
        _ => None,
    }
}

/// `--password VALUE`.
fn flag_value(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !text[at..].starts_with(b"--") || (at > 0 && is_key_byte(text[at - 1])) {
        return None;
    }
    let end = run_end(text, at, is_key_byte);
    let has_value = text.get(end) == Some(&b' ') && text.get(end + 1) != Some(&b'-');
    (has_value && is_secret_name(&text[at..end])).then(|| value_from(text, end + 1))?
}

fn value_from(text: &[u8], from: usize) -> Option<Range<usize>> {
    let bare = || from..run_end(text, from, |byte| !byte.is_ascii_whitespace() && byte != b'"');
    let value = string_from(text, from).unwrap_or_else(bare);
    (value.len() >= MIN_VALUE).then_some(value)
}

/// The inside of a string literal, which may be prefixed or wrapped: `b"..."`, `SecretStr("...")`.
fn string_from(text: &[u8], from: usize) -> Option<Range<usize>> {
    let near = &text[..text.len().min(from + MAX_NAME)];
    let word = run_end(near, from, |byte| byte.is_ascii_alphabetic() || b"_:.#@".contains(&byte));
    let literal = match text[from..word] {
        _ if text.get(word) == Some(&b'(') => word + 1,
        [b'b' | b'r' | b'f' | b'u' | b'L' | b'@'] | [b'r', b'#'] => word,
        _ => from,
    };
    let opening = literal + usize::from(text[literal..].starts_with(b"\\\""));
    let quote = text.get(opening).filter(|byte| b"\"'`".contains(byte))?;
    let mut end = opening + 1;
    // A quote after a backslash is part of the value, unless the value opened that way too.
    while end < text.len()
        && text[end] != b'\n'
        && (text[end] != *quote || (opening == literal && text[end - 1] == b'\\'))
    {
        end += 1;
    }
    Some(opening + 1..end)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn body() -> String {
        "Q7z".repeat(12)
    }

    #[test]
    fn masks_every_kind_of_key() {
        for (prefix, _) in KEY_PREFIXES {
            assert_eq!(redact(&format!("é {prefix}{}, then", body())), "é [redacted], then", "{prefix}");
        }
        assert_eq!(redact(&format!("{}J{1}.{1}.{1} ok", "ey", body())), "[redacted] ok");
        assert_eq!(redact(&format!("\x1b[31m{}-{}\x1b[0m", "sk", body())), "[redacted]");
        assert_eq!(redact(&format!("a\\n{}-{}", "sk", body())), "a\\n[redacted]");
    }

    #[test]
    fn masks_private_keys_even_when_cut_off() {
        let fence = |word| format!("-----{word} RSA PRIVATE {}-----", "KEY");
        let opened = format!("a\n{}\n{}", fence("BEGIN"), body());
        assert_eq!(redact(&format!("{opened}\n{}\nb", fence("END"))), "a\n[redacted]\nb");
        assert_eq!(redact(&opened), "a\n[redacted]");
    }

    #[test]
    fn masks_values_of_secret_names() {
        for form in [
            "DB_PASSWORD=@ next",
            "export api_key = '@' next",
            r#"{"clientSecret": "@"}"#,
            "x-api-key: @\nnext",
            "env['AUTH_TOKEN'] := `@`",
            ":passwd => \"@\"",
            "login --access-key @ now",
            "Authorization: Bearer @",
            "curl -H 'authorization: token @' x",
            r#"{"Proxy-Authorization": "Custom @"}"#,
            "Authorization=@ next",
            "send bearer @ or BEARER @",
            r#"api_key: str = "@""#,
            "def f(user: str, token: str | None = '@'):",
            r#"const apiKey: string = "@";"#,
            r#"const API_KEY: &str = "@";"#,
            r#"static TOKEN: &[u8; 36] = b"@";"#,
            r#"let secret: String = String::from("@");"#,
            r#"password = SecretStr("@")"#,
            r#"var apiKey string = "@""#,
            r#"char api_key[64] = "@";"#,
            "TOKEN ?= @",
            "TOKEN += @",
            "TOKEN ::= @",
            "token ||= '@'",
        ] {
            assert_eq!(redact(&form.replace('@', &body())), form.replace('@', MASK));
        }
        assert_eq!(redact(r#"token: Optional[str] = "two words""#), r#"token: [redacted] = "[redacted]""#);
        assert_eq!(redact(r#"token: SecretStr="two words""#), r#"token: [redacted]""#);
        assert_eq!(
            redact(r#""x-api-key: YWJjZGVmZw==" -o out.json"#),
            r#""x-api-key: [redacted]" -o out.json"#
        );
        assert_eq!(redact("Authorization: token lowercase"), "Authorization: token [redacted]");
        assert_eq!(redact(r#"password="two \" words here" x"#), r#"password="[redacted]" x"#);
        assert_eq!(redact(&format!(r#"\"token\":\"{}\"}}"#, body())), r#"\"token\":\"[redacted]"}"#);
        assert_eq!(redact(&format!("postgres://app:{}@db/x", body())), "postgres://app:[redacted]@db/x");
    }

    #[test]
    fn leaves_near_misses() {
        for text in [
            "the task-runner-config and disk-usage-report",
            "TOKEN=short",
            "max_tokens: 4096",
            "Basic configuration",
            "a basic src/config/file.ts, with bearer authentication.",
            "Authorization: requires administrator rights",
            r#"def f(token: str, name: str = "somebody else")"#,
            r#"f(token: a, name="somebody else")"#,
            "https://example.com:8080/a@b",
            "-----BEGIN CERTIFICATE-----",
            "--token-file --verbose-output",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(400))]
        #[test]
        fn a_key_is_masked_whatever_surrounds_it(
            before in r#"(token|Authorization|\(|\[|\]|=|:|//|"|\\|é|漢|@|--|\x1b\[1m|Bearer | |eyJ|-----BEGIN ){0,8}"#,
            after in "\\PC{0,20}",
        ) {
            let masked = redact(&format!("{before} {}_{} {after}", "ghp", body()));
            prop_assert!(!masked.contains("Q7zQ7z"), "{masked}");
        }
    }
}
