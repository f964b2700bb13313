//! What a run could not settle without the file's author.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct AuthorQuestion {
    pub line: usize,
    pub sentence: String,
    pub question: String,
}

impl std::fmt::Display for AuthorQuestion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Line {}, \"{}\": {}",
            self.line,
            crate::document::text::clip(&self.sentence, 160),
            self.question
        )
    }
}
