//! The `check` commands.

super::commands! {}
