//! Drives a game level by a clock, with players and level changes.
