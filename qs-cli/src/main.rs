//! The command line of the qs Quake server.

fn main() {}
