//! Just enough English grammar to tell an order from a statement.

pub mod lexicon;
mod sentence;
mod token;

pub use sentence::{Clause, Mood, Sentence};
pub use token::{Kind, Token, tokenise};
