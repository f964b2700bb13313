//! The `learn` commands.

super::commands! {}
