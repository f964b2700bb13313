//! The `map` commands.

super::commands! {}
