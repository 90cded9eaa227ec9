//! The server, run on small programs from `tests/programs` and on the demo.

mod changes;
mod checking;
mod clients;
mod console;
mod console_text;
mod demo;
mod embedding;
mod explain;
mod files;
#[cfg(unix)]
mod folders;
mod front_page;
mod handover;
mod hooks;
mod inspecting;
mod lifecycle;
mod limits;
mod packet_log;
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
mod stored;
mod surfaces;
mod text_saves;
mod unsupported;
mod viewing;
