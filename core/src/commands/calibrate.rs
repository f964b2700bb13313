//! The `calibrate` commands.

super::commands! {}
