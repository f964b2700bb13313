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
        b'B' => authorization(text, at),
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

fn authorization(text: &[u8], at: usize) -> Option<Range<usize>> {
    let scheme = [&b"Bearer "[..], b"Basic "].into_iter().find(|scheme| text[at..].starts_with(scheme))?;
    let start = at + scheme.len();
    let end = run_end(text, start, |byte| is_key_byte(byte) || b"._~+/=".contains(&byte));
    let is_word = text[start..end].iter().skip(1).all(|byte| byte.is_ascii_lowercase() || *byte == b'.');
    (end - start >= 12 && !is_word).then_some(start..end)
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

fn assigned_value(text: &[u8], sign: usize) -> Option<Range<usize>> {
    let name_end = sign - text[..sign].iter().rev().take_while(|byte| b" \t\"'`\\]*".contains(byte)).count();
    let length = text[..name_end].iter().rev().take(128).take_while(|byte| is_key_byte(**byte)).count();
    if length < 5 || !is_secret_name(&text[name_end - length..name_end]) {
        return None;
    }
    value_from(text, run_end(text, sign + 1, |byte| b"=> \t".contains(&byte)))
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
    let opening = from + usize::from(text[from..].starts_with(b"\\\""));
    let value = match text.get(opening)? {
        quote @ (b'"' | b'\'' | b'`') => {
            let mut end = opening + 1;
            // A quote after a backslash is part of the value, unless the value opened that way too.
            while end < text.len()
                && text[end] != b'\n'
                && (text[end] != *quote || (opening == from && text[end - 1] == b'\\'))
            {
                end += 1;
            }
            opening + 1..end
        }
        _ => from..run_end(text, from, |byte| !byte.is_ascii_whitespace() && byte != b'"'),
    };
    (value.len() >= MIN_VALUE).then_some(value)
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
        ] {
            assert_eq!(redact(&form.replace('@', &body())), form.replace('@', MASK));
        }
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
            before in r#"(token|=|:|//|"|\\|é|漢|@|--|\x1b\[1m|Bearer | |eyJ|-----BEGIN ){0,8}"#,
            after in "\\PC{0,20}",
        ) {
            let masked = redact(&format!("{before} {}_{} {after}", "ghp", body()));
            prop_assert!(!masked.contains("Q7zQ7z"), "{masked}");
        }
    }
}
