//! Offline findings: four patterns that hide an action, a classifier that keeps battle-scars from
//! being rewritten, and what each client loads.

mod classify;
pub mod clients;
mod duplicates;
mod english;
pub mod explain;
mod fences;
mod finding;
mod header;
mod incident;
mod inspect;
mod instruction;
mod notice;
pub mod output;
mod patterns;
mod reading;
mod safety;
mod silence;
#[cfg(test)]
mod tests;

pub use finding::{Finding, Pattern, Verdict, findings};
pub use incident::cites_incident;
pub use inspect::{CheckedFile, ClientLoad, Inspector, inspect};
pub use instruction::{is_instruction, names_action};
pub use notice::{Notice, NoticeCode};
pub use safety::is_safety_rule;
