//! Chores of the qs workspace.

fn main() {}
