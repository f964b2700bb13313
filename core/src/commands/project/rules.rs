//! Which files may travel between projects.

use serde::Deserialize;

use crate::config;
use crate::host::{Files, Host, MemoryFiles};
use crate::{proposal, store};

pub(super) fn is_state(path: &str) -> bool {
    path.split('/').next() == Some(store::DIR)
}

/// Whether every platform reads the path as these very parts, inside the project.
fn is_plain(path: &str) -> bool {
    let plain = |part: &str| {
        !part.is_empty()
            && !part.ends_with(['.', ' '])
            && !part.contains(|c: char| c.is_control() || matches!(c, '\\' | ':' | '~'))
    };
    path.split('/').all(plain)
}

/// Leaves out what is drawn from transcripts, what belongs to a running process, and dotfiles that
/// steer git, which could have the journal committed.
pub(super) fn is_portable_state(path: &str) -> bool {
    // macOS ignores case and joiners in names.
    let folded: String = path.to_lowercase().chars().filter(char::is_ascii).collect();
    let parts: Vec<&str> = folded.split('/').skip(1).collect();
    let steers_git = |part: &&str| matches!(*part, ".git" | ".gitignore" | ".gitattributes" | ".gitmodules");
    is_state(path)
        && is_plain(path)
        && parts.first().is_some_and(|first| !matches!(*first, "private" | "pending.json"))
        && !parts.iter().any(steers_git)
        && !folded.ends_with(".lock")
}

/// Whether it is an instruction file of this project, also once symlinks are followed.
pub(super) fn is_document(host: &Host, path: &str) -> bool {
    is_plain(path) && proposal::writable(host, path, &[]).is_ok()
}

/// Why an import may not write this file, if it may not.
pub(super) fn import_fault(host: &Host, path: &str, bytes: &[u8]) -> Option<&'static str> {
    if !is_state(path) {
        (!is_document(host, path)).then_some("it is not an instruction file inside the project")
    } else if !is_portable_state(path) {
        Some("such state never leaves the project that made it")
    } else if path.eq_ignore_ascii_case(config::PROJECT_CONFIG) && !is_project_config(bytes) {
        Some("it names an endpoint, a command or a key, or cannot be read")
    } else {
        None
    }
}

fn is_project_config(bytes: &[u8]) -> bool {
    #[derive(Default, Deserialize)]
    struct Anything {}
    let alone = MemoryFiles::default();
    alone.write(config::PROJECT_CONFIG, bytes).is_ok()
        && config::section::<Anything>(&alone, "import").is_ok()
}
