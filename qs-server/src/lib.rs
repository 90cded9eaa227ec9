//! A Quake server that runs QuakeC games.

#![forbid(unsafe_code)]

pub mod console;
