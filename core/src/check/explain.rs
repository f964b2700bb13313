//! The page behind each code.

use super::{NoticeCode, Pattern};
use crate::{Error, Result};

/// A `# code` line, then that code's page.
const PAGES: &str = include_str!("explain.md");

pub struct Page {
    pub code: &'static str,
    pub summary: &'static str,
    pub body: &'static str,
}

pub fn all() -> impl Iterator<Item = Page> {
    let patterns = Pattern::ALL.into_iter().map(|pattern| (pattern.code(), pattern.summary()));
    let notices = NoticeCode::ALL.into_iter().map(|notice| (notice.code(), notice.summary()));
    patterns.chain(notices).chain([("max-tokens", "A file is over the budget that you set")]).map(
        |(code, summary)| {
            let mut pages =
                PAGES.split("\n# ").filter_map(|page| page.trim_start_matches("# ").split_once('\n'));
            let body = pages.find(|(title, _)| title.trim() == code).map_or("", |(_, body)| body.trim());
            Page { code, summary, body }
        },
    )
}

pub fn page(code: &str) -> Result<Page> {
    all().find(|page| page.code == code).ok_or_else(|| {
        let codes: Vec<&str> = all().map(|page| page.code).collect();
        Error::usage("unknown-code", format!("There is no code {code:?}. Use one of: {}.", codes.join(", ")))
    })
}
