//! The `proposal` module.
