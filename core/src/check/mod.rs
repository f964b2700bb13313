//! Offline findings: four patterns that hide an action, a classifier that keeps battle-scars from
//! being rewritten, and what each client loads.

mod classify;
pub mod clients;
mod english;
mod fences;
mod finding;
mod header;
mod instruction;
mod patterns;
mod reading;
mod safety;
mod silence;

pub use finding::{Finding, Pattern, Verdict, findings};
pub use instruction::is_instruction;
pub use safety::is_safety_rule;
