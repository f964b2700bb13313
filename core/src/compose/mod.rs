//! Smaller renditions of a corpus, one for each consumer, in which no condition disappears unless
//! a person gives it up. `docs/compose.md` describes it from the outside.

pub mod behavior;
pub mod budget;
pub mod commit;
pub mod draft;
pub mod extract;
pub mod ledger;
pub mod marking;
pub mod retention;
pub mod settings;
pub mod stage;
pub mod target;
pub mod trim;
