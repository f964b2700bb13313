//! The `distill` commands.

super::commands! {}
