//! The `evolve` commands.

super::commands! {}
