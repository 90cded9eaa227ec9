//! The server, run on small programs from `tests/programs` and on the demo.

mod demo;
mod lifecycle;
mod scene;
mod signon;
