//! The `evidence` module.
