//! `@path` references, which some clients replace with the file they name.

use super::{Document, Span};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Import {
    pub path: String,
    /// With the `@`.
    pub span: Span,
    pub block: usize,
    /// Whether it can only be a path. `@README` and `@octo/team` are imports if such a file exists,
    /// and mentions if not.
    pub certain: bool,
}

pub(super) fn find(document: &Document) -> Vec<Import> {
    let mut imports = Vec::new();
    for (index, block) in document.blocks().iter().enumerate() {
        for run in &block.prose {
            let text = document.slice(run);
            let starts_word = |at: &usize| text[..*at].chars().next_back().is_none_or(char::is_whitespace);
            for at in text.match_indices('@').map(|(at, _)| at).filter(starts_word) {
                let start = run.start + at;
                let word = text[at + 1..].split(char::is_whitespace).next().unwrap_or_default();
                let path = word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*', '"', '\'']);
                let plausible = path.starts_with(|c: char| c.is_alphanumeric() || "./~_".contains(c));
                if plausible && !holds(&block.code, start) && !holds(&block.html, start) {
                    let span = start..start + 1 + path.len();
                    imports.push(Import {
                        path: path.to_owned(),
                        span,
                        block: index,
                        certain: is_path(path),
                    });
                }
            }
        }
    }
    imports
}

fn holds(spans: &[Span], offset: usize) -> bool {
    spans.get(spans.partition_point(|span| span.end <= offset)).is_some_and(|span| span.start <= offset)
}

fn is_path(word: &str) -> bool {
    let extension =
        word.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map(|(_, extension)| extension);
    word.starts_with(['.', '/', '~'])
        || extension.is_some_and(|extension| {
            word.contains('/') && extension.chars().all(char::is_alphabetic)
                || ["md", "mdc", "markdown", "txt", "json", "yaml", "yml", "toml"].contains(&extension)
        })
}
