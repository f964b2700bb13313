//! The `proposal` commands.

super::commands! {}
