//! Where a proposal may write. Proposals, records and symlinks can all arrive with a cloned
//! repository, so nothing stored counts as the user's permission.

use super::ARCHIVE;
use crate::host::{Host, path};
use crate::{Error, Result};

const INSTRUCTION_EXTENSIONS: [&str; 5] = [".md", ".mdc", ".mdx", ".markdown", ".txt"];

/// The real path of `written`, if it may be changed. `allowed` holds paths the user has just named.
pub(crate) fn writable(host: &Host, written: &str, allowed: &[String]) -> Result<String> {
    let real = host.files.resolve(written)?;
    let shown = if real == written { real.clone() } else { format!("{written} leads to {real}, which") };
    if is_private(written) || is_private(&real) {
        let message =
            format!("{shown} belongs to git or to loadbearing, and is never changed. Delete this proposal.");
        return Err(Error::input("path-protected", message));
    }
    for named in allowed {
        let named = host.files.resolve(named)?;
        if real.strip_prefix(&named).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) {
            return Ok(real);
        }
    }
    let why = if !path::is_inside(&real) {
        "is outside the project"
    } else if !is_instruction_file(&real) {
        "does not look like an instruction file"
    } else {
        return Ok(real);
    };
    let message = format!("{shown} {why}. If you do want it changed, add --allow {real}");
    Err(Error::input("path-not-allowed", message))
}

fn is_private(file: &str) -> bool {
    let file = path::normalise(&file.replace('\\', "/")).to_lowercase();
    let rest = file.strip_prefix(&format!("{ARCHIVE}/")).unwrap_or(&file);
    rest.split('/').any(|part| {
        // Windows drops trailing dots, spaces and stream names; macOS ignores joiners.
        let part: String = part.split(':').next().unwrap_or(part).chars().filter(char::is_ascii).collect();
        matches!(part.trim_end_matches(['.', ' ']), ".git" | "git~1" | ".loadbearing")
    })
}

pub(crate) fn is_instruction_file(file: &str) -> bool {
    let name = path::file_name(file).to_lowercase();
    let rules_dotfile = name.starts_with('.') && name.ends_with("rules");
    let build_file = name == "cmakelists.txt" || (name.starts_with("requirements") && name.ends_with(".txt"));
    rules_dotfile || (!build_file && INSTRUCTION_EXTENSIONS.iter().any(|extension| name.ends_with(extension)))
}
