use serde::Deserialize;

use crate::host::{Files, path};
use crate::{Result, config};

/// The `[evolve]` table of the project's config.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Instruction ids. A file's id covers its blocks.
    pub never_retire: Vec<String>,
    /// Files, folders or patterns whose text is never given to the runner.
    pub untrusted: Vec<String>,
    /// Whether the loader of these files skips one with `archived: true`.
    pub archive_in_place: bool,
}

impl Settings {
    pub fn load(files: &dyn Files) -> Result<Self> {
        config::section(files, "evolve")
    }

    /// `file` has its symlinks resolved, so each entry is tried in both forms.
    pub fn is_untrusted(&self, files: &dyn Files, file: &str) -> bool {
        self.untrusted.iter().any(|entry| {
            covers(&path::normalise(entry), file)
                || files.resolve(entry).is_ok_and(|real| covers(&real, file))
        })
    }
}

/// `*` stands for part of a name and `**` for any folders. A folder covers all that it holds.
fn covers(pattern: &str, file: &str) -> bool {
    let wild = regex_lite::escape(pattern)
        .replace(r"\*\*/", "(?:.*/)?")
        .replace(r"\*\*", ".*")
        .replace(r"\*", "[^/]*");
    pattern.is_empty()
        || regex_lite::Regex::new(&format!("(?i)^{wild}(?:/|$)")).is_ok_and(|regex| regex.is_match(file))
}

#[test]
fn an_entry_is_a_file_a_folder_or_a_pattern() {
    for pattern in ["vendor/a/x.md", "vendor", "Vendor/**", "**/x.md", "vendor/*/*.md", ""] {
        assert!(covers(pattern, "vendor/a/x.md"), "{pattern}");
    }
    for pattern in ["vend", "*.md", "a", "vendor/a/x_md"] {
        assert!(!covers(pattern, "vendor/a/x.md"), "{pattern}");
    }
}
