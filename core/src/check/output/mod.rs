//! The results of `check` for terminals, code scanning and GitHub's annotations.

pub mod github;
pub mod sarif;
mod snippet;
pub mod text;

use super::{CheckedFile, Finding, NoticeCode, Verdict};
use crate::document::text::grouped;

/// Findings listed for one file, except in JSON. Nobody reads more, and CI systems refuse them.
const MOST_LISTED: usize = 1_000;

/// What to report beyond the files' findings and notices.
#[derive(Default)]
pub struct Emphasis<'a> {
    pub show_preserved: bool,
    /// Codes that fail the run.
    pub denied: &'a [String],
    pub max_tokens: Option<usize>,
}

impl Emphasis<'_> {
    fn shows(&self, finding: &Finding) -> bool {
        self.show_preserved || finding.verdict != Verdict::Preserve
    }

    /// The findings to list, and a sentence about any others.
    fn listed<'f>(&self, file: &'f CheckedFile) -> (Vec<&'f Finding>, Option<String>) {
        let mut shown = file.findings.iter().filter(|finding| self.shows(finding));
        let listed = shown.by_ref().take(MOST_LISTED).collect();
        let others = shown.count();
        (listed, (others > 0).then(|| format!("{} more are not listed; --json has all.", grouped(others))))
    }

    /// A preserved finding never fails a run, or the only way to pass would be to delete a scar.
    pub fn denies(&self, finding: &Finding) -> bool {
        finding.verdict != Verdict::Preserve && self.denied.iter().any(|code| code == finding.pattern.code())
    }

    pub fn denies_notice(&self, code: NoticeCode) -> bool {
        self.denied.iter().any(|denied| denied == code.code())
    }

    pub fn over_budget(&self, file: &CheckedFile) -> Option<String> {
        let most = self.max_tokens.filter(|most| file.size.tokens_estimate > *most)?;
        let (tokens, most) = (grouped(file.size.tokens_estimate), grouped(most));
        Some(format!("The file has about {tokens} tokens, over --max-tokens {most}. Shorten it."))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Level {
    Note,
    Warning,
    Error,
}

/// A finding, a notice or a blown budget, as CI systems take them.
struct Diagnostic<'a> {
    code: &'static str,
    level: Level,
    line: usize,
    finding: Option<&'a Finding>,
    message: String,
}

fn diagnostics<'a>(file: &'a CheckedFile, emphasis: &Emphasis) -> Vec<Diagnostic<'a>> {
    let whole = |code, level, line, message| Diagnostic { code, level, line, finding: None, message };
    let budget = emphasis.over_budget(file).map(|message| whole("max-tokens", Level::Error, 1, message));
    let notices = file.notices.iter().map(|notice| {
        let level = match notice.code {
            code if emphasis.denies_notice(code) => Level::Error,
            NoticeCode::SizeAdvice | NoticeCode::NotEnglish => Level::Note,
            _ => Level::Warning,
        };
        whole(notice.code.code(), level, notice.line, notice.message.clone())
    });
    let (listed, others) = emphasis.listed(file);
    let findings = listed.into_iter().map(|finding| Diagnostic {
        code: finding.pattern.code(),
        level: if emphasis.denies(finding) { Level::Error } else { Level::Note },
        line: finding.line,
        finding: Some(finding),
        message: format!("{}. {} {}", finding.headline(), finding.reason, finding.help),
    });
    let mut all: Vec<Diagnostic> = budget.into_iter().chain(notices).chain(findings).collect();
    if let (Some(last), Some(others)) = (all.last_mut(), others) {
        last.message = format!("{} {others}", last.message);
    }
    all
}
