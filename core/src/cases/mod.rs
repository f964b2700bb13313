//! The `cases` module.
