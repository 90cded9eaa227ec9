//! The library's edge cases and limits, through calls of its builtins.

mod collections;
mod harness;
mod limits;
mod numbers;
mod reflection;
mod sharing;
mod strings;
