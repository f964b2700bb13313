//! GitHub Actions workflow commands.

use super::{Emphasis, Level, diagnostics};
use crate::check::CheckedFile;

pub fn render(files: &[CheckedFile], emphasis: &Emphasis) -> String {
    let mut lines = Vec::new();
    for file in files {
        for found in diagnostics(file, emphasis) {
            let command = match found.level {
                Level::Note => "notice",
                Level::Warning => "warning",
                Level::Error => "error",
            };
            // GitHub rejects columns on an annotation that spans lines.
            let extent = match found.finding {
                Some(at) if at.line == at.end_line => {
                    format!(",col={},endColumn={}", at.column, at.end_column)
                }
                Some(at) => format!(",endLine={}", at.end_line),
                None => String::new(),
            };
            let path = escape(&file.path).replace(':', "%3A").replace(',', "%2C");
            let (line, code, message) = (found.line, found.code, escape(&found.message));
            lines.push(format!(
                "::{command} file={path},line={line}{extent},title=loadbearing ({code})::{message}"
            ));
        }
    }
    lines.join("\n")
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
