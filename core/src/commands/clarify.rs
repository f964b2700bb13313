//! The `clarify` commands.

super::commands! {}
