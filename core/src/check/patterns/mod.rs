//! The four shapes that leave an action for the reader to work out. Each finder returns the tokens
//! that gave it away. They aim at recall; the classifier decides what may be rewritten.

pub mod fact;
pub mod negation;
pub mod ordering;
pub mod vague;
