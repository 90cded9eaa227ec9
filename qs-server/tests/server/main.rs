//! The server, run on small programs from `tests/programs` and on the demo.

mod clients;
mod console;
mod demo;
mod files;
mod handover;
mod lifecycle;
mod physics;
mod saved_games;
mod scene;
mod searching;
mod self_saving;
mod signon;
mod surfaces;
