//! The `compose` commands.

super::commands! {}
