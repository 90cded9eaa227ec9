//! Loads, verifies and runs compiled QuakeC.
