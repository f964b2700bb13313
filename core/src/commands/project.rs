//! The `project` commands.

super::commands! {}
