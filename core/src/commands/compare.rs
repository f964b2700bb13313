//! The `compare` commands.

super::commands! {}
