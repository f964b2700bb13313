//! The `calibrate` module.
