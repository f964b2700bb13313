//! The `clarify` module.
