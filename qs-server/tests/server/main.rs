//! The server, run on small programs from `tests/programs` and on the demo.

mod checking;
mod clients;
mod console;
mod demo;
mod explain;
mod files;
mod front_page;
mod handover;
mod inspecting;
mod lifecycle;
mod limits;
mod physics;
mod profile;
mod recordings;
mod routes;
mod saved_games;
mod scene;
mod searching;
mod self_saving;
mod serve;
mod services;
mod several_programs;
mod signon;
mod stale;
mod surfaces;
mod viewing;
