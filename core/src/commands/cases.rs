//! The `cases` commands.

super::commands! {}
