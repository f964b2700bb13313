//! The `transcripts` module.
