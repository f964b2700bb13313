//! The `compose` module.
