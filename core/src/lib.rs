//! Every rule, prompt, decision and message of loadbearing. `docs/ARCHITECTURE.md` is the map.
//!
//! This crate is internal to the page and the npm package, and is not published.

pub mod calibrate;
pub mod cases;
pub mod check;
pub mod clarify;
pub mod commands;
pub mod compare;
pub mod compose;
pub mod config;
pub mod corpus;
pub mod demo;
pub mod diff;
pub mod distill;
pub mod document;
pub mod evidence;
pub mod evolve;
pub mod guard;
pub mod harness;
pub mod host;
pub mod learn;
pub mod map;
pub mod model;
pub mod proposal;
pub mod report;
pub mod store;
pub mod transcripts;

mod error;
#[cfg(test)]
mod testing;

pub use error::{Error, ErrorKind, Result};
