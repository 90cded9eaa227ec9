//! The server, run on small programs from `tests/programs` and on the demo.

mod clients;
mod console;
mod demo;
mod lifecycle;
mod physics;
mod scene;
mod signon;
mod surfaces;
