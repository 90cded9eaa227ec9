//! The runner's rules, one test each, shown on a game written in plain Rust.

mod changes;
mod clock;
mod commands;
mod ending;
mod faults;
mod game;
mod handoff;
mod joining;
mod packets;
mod scene;
mod thread;
mod virtual_clock;
