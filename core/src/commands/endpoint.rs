//! The `endpoint` commands.

super::commands! {}
