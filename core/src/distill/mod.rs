//! The `distill` module.
