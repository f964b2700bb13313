//! Moving text, verbatim, to a file that is loaded on demand, and proving that none was lost.

use std::collections::HashMap;

use crate::Result;
use crate::document::text::fold_whitespace;
use crate::host::{Files, path};

/// The non-blank lines of `removed` that `carried` lacks, repeats counted. Spacing and the style of
/// dashes may differ.
pub fn lost_lines<'a>(removed: &'a str, carried: &[&str]) -> Vec<&'a str> {
    let key = |line: &str| fold_whitespace(&line.replace(['–', '—'], "-"));
    let mut available: HashMap<String, usize> = HashMap::new();
    carried
        .iter()
        .flat_map(|text| text.lines())
        .for_each(|line| *available.entry(key(line)).or_default() += 1);
    let mut take =
        |line: &str| available.get_mut(&key(line)).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    removed.lines().filter(|line| !line.trim().is_empty() && !take(line)).collect()
}

/// A model's suggestion as a name that is safe in a path and valid for a skill.
pub fn safe_name(suggestion: &str) -> String {
    let ascii: String = path::stem(suggestion)
        .chars()
        .map(|c| if c.is_ascii() { c.to_ascii_lowercase() } else { ' ' })
        .take(56)
        .collect();
    Some(path::slug(&ascii)).filter(|name| !name.is_empty()).unwrap_or_else(|| "notes".to_owned())
}

/// A new `SKILL.md` that holds `body` as it is.
pub fn skill_file(name: &str, description: &str, body: &str) -> String {
    // A JSON string is a valid YAML scalar, whatever the model put in it.
    let description = serde_json::Value::from(fold_whitespace(description));
    format!(
        "---\nname: {}\ndescription: {description}\n---\n\n{}\n",
        safe_name(name),
        body.trim_matches(['\n', '\r'])
    )
}

/// Where a reference file of a document goes.
pub struct Reference {
    /// In the project.
    pub path: String,
    /// As the document should name it.
    pub link: String,
}

impl Reference {
    /// A path that is not in `taken` and that no file has. No client loads these folders unasked,
    /// which is why nothing goes beside a rule file.
    pub fn for_document(files: &dyn Files, document: &str, name: &str, taken: &[&str]) -> Result<Self> {
        let file_name = path::file_name(document).to_lowercase();
        let (base, folder) = match file_name.as_str() {
            _ if file_name.ends_with("skill.md") => (path::parent(document), "references"),
            "agents.md" | "claude.md" | "gemini.md" => (path::parent(document), ".agents/references"),
            _ => ("", ".agents/references"),
        };
        let name = safe_name(name);
        let mut link = format!("{folder}/{name}.md");
        for number in 2.. {
            let path = path::join(base, &link);
            if !taken.contains(&path.as_str()) && files.stat(&path)?.is_none() {
                break;
            }
            link = format!("{folder}/{name}-{number}.md");
        }
        Ok(Self { path: path::join(base, &link), link })
    }

    /// The file's text: `body` as it is, under a line that keeps its relative paths meaningful.
    pub fn text(document: &str, body: &str) -> String {
        let source = path::file_name(document);
        format!(
            "Part of `{source}`, and as binding. Paths here mean what they mean there.\n\n{}\n",
            body.trim_matches(['\n', '\r'])
        )
    }
}

#[test]
fn counts_repeats_and_keeps_names_harmless() {
    assert_eq!(lost_lines("- a\n\n- a\nb — c", &["- a", "b  - c"]), ["- a"]);
    assert_eq!((safe_name("../../.git/Hooks X.md"), safe_name("規則")), ("hooks-x".into(), "notes".into()));
    let host = crate::testing::host(&[("s/references/a.md", "")]);
    let reference =
        Reference::for_document(&*host.files, "s/SKILL.md", "a", &["s/references/a-2.md"]).unwrap();
    assert_eq!(
        (reference.path.as_str(), reference.link.as_str()),
        ("s/references/a-3.md", "references/a-3.md")
    );
}
