//! A copy of the text, byte for byte as long, that CommonMark reads the way a model reads the
//! original: XML-style tags do not swallow the Markdown between them, and frontmatter is no divider.

use super::Span;

pub(super) struct Shadow {
    pub text: String,
    pub frontmatter: Option<Span>,
    /// Lines that hold only tags, blanked in `text`. Some may turn out to lie in code.
    pub tags: Vec<Span>,
}

pub(super) fn cast(original: &str) -> Shadow {
    let mut bytes = original.as_bytes().to_vec();
    if original.contains('\r') {
        for (at, _) in original.match_indices('\r').filter(|(at, _)| !original[at + 1..].starts_with('\n')) {
            bytes[at] = b'\n';
        }
    }
    let lines = String::from_utf8(bytes.clone()).expect("only ASCII was replaced");
    let frontmatter = frontmatter(&lines);
    let body = frontmatter.as_ref().map_or(0, |span| span.end);
    bytes[..body].fill(b'\n');

    let mut tags = Vec::new();
    let mut next = body;
    for line in lines[body..].split_inclusive('\n') {
        let start = next + line.len() - line.trim_start_matches([' ', '\t']).len();
        next += line.len();
        let content = line.trim_matches([' ', '\t', '\r', '\n']);
        if tag_name(content).is_none_or(is_verbatim_element) {
            continue;
        }
        if only_tags(content) {
            bytes[start..start + content.len()].fill(b' ');
            tags.push(start..start + content.len());
        } else {
            bytes[start] = b'x';
        }
    }
    Shadow { text: String::from_utf8(bytes).expect("whole characters were replaced"), frontmatter, tags }
}

fn frontmatter(text: &str) -> Option<Span> {
    let mut lines = text.split_inclusive('\n');
    let mut end = lines.next().filter(|line| line.trim_end() == "---")?.len();
    // Two dividers with prose between them are not frontmatter: YAML opens with a key.
    let mut content = lines.clone().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    content.next().filter(|line| line.contains(':') || *line == "---")?;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return Some(0..end + 3);
        }
        end += line.len();
    }
    None
}

/// The name of the opening or closing tag that `text` starts with.
pub(super) fn tag_name(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("</").or_else(|| text.strip_prefix('<'))?;
    let end = rest.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')?;
    let well_formed = rest.starts_with(char::is_alphabetic) && rest[end..].starts_with([' ', '\t', '>', '/']);
    well_formed.then(|| &rest[..end])
}

fn is_verbatim_element(name: &str) -> bool {
    ["pre", "script", "style", "textarea"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn only_tags(line: &str) -> bool {
    line.ends_with('>') && line.split_inclusive('>').all(|tag| tag_name(tag.trim_start()).is_some())
}
