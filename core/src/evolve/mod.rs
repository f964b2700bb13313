//! The `evolve` module.
