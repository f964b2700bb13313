//! Components that screens share. Plain classes are in `style/components.css`.

mod editor;
mod fields;
mod files;
mod layout;
mod needs;

use loadbearing_core::harness::WorstCase;

pub use editor::EditorHandle;
pub use fields::{Checkbox, ClientSelect, Select, TextArea, TextField, options};
pub use files::{FilePicker, PickedFile, read_files};
pub use layout::{Badge, Empty, Meter, Notice, Page, Stat};
pub use needs::{NeedsDocument, NeedsEndpoint, NoDocument};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tone {
    #[default]
    Neutral,
    Info,
    Good,
    Warn,
    Bad,
    /// Only the author can settle it.
    Ask,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Info => "info",
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
            Self::Ask => "ask",
        }
    }
}

/// `12,345`.
pub fn count(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// What a run can cost, to follow "takes".
pub fn cost(worst: WorstCase) -> String {
    format!("at most {} and about {}", counted(worst.calls, "call"), counted(worst.tokens, "token"))
}

/// `1 case`, `2 cases`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}
