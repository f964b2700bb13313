//! Top-level values of a file's frontmatter.
//!
//! Clients read these headers more loosely than YAML allows (`globs: *.ts` and a description with a
//! colon in it are both common), so a strict parser would report faults that cost nobody anything.

use crate::document::Document;

/// The value of `key` as text, with its continuation lines.
pub fn value(document: &Document, key: &str) -> Option<String> {
    let mut lines = document.frontmatter()?.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let first = lines.find_map(|line| {
        let (name, value) = line.split_once(':')?;
        (name.trim_end().trim_matches(['"', '\'']) == key).then_some(value.trim())
    })?;
    let is_block = first.starts_with(['|', '>']) && first.len() <= 3;
    let first =
        if first.starts_with(['"', '\'']) { first } else { first.split(" #").next().unwrap_or(first) };
    let rest = lines.take_while(|line| line.starts_with([' ', '\t', '-'])).map(str::trim);
    let joined =
        (!is_block).then_some(first.trim_end()).into_iter().chain(rest).collect::<Vec<_>>().join(" ");
    let joined = joined.trim();
    let unquoted = ['"', '\''].iter().find_map(|&quote| joined.strip_prefix(quote)?.strip_suffix(quote));
    Some(unquoted.unwrap_or(joined).to_owned())
}

/// The line that sets `key`, or 1 if none does.
pub fn line(document: &Document, key: &str) -> usize {
    let sets_key = |line: &str| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':'));
    document.frontmatter().and_then(|yaml| yaml.lines().position(sets_key)).map_or(1, |index| index + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_people_write() {
        let header = "---\r\nname: \"a-b\"\r\ndescription: >-\r\n  Use when: asked\r\n  twice\r\npaths:\r\n- src\r\non: true # yes\r\n---\r\n";
        let document = Document::parse(header).unwrap();
        for (key, expected) in
            [("name", "a-b"), ("description", "Use when: asked twice"), ("paths", "- src"), ("on", "true")]
        {
            assert_eq!(value(&document, key).as_deref(), Some(expected));
        }
        assert_eq!(value(&document, "twice"), None);
    }
}
