//! QuakeC games on a server.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]
// The server's hooks for the tools have no other user.
#![cfg_attr(not(feature = "tools"), allow(dead_code, unused_imports))]

// Each of these depends only on those after it: tools, serve, headless, client, recording, game, saved,
// level, builtins, physics, world, error, console, console_text, outside, output, surface,
// saved_form, stored, text.
mod builtins;
mod checkpoint;
pub mod client;
pub mod console;
mod console_text;
pub mod demo;
mod error;
mod game;
pub mod headless;
mod level;
mod output;
mod outside;
mod physics;
pub mod recording;
mod saved;
mod saved_form;
pub mod serve;
mod stored;
mod surface;
mod text;
#[cfg(feature = "tools")]
pub mod tools;
mod world;

pub use builtins::reference::{builtin_type, builtins_header, builtins_page};
pub use console_text::ConsoleText;
pub use error::{Cause, Error, Result};
pub use game::Game;
pub use level::{Edit, Level, LevelSave};
pub use output::Output;
pub use qs_assets::Files;
pub use qs_network::protocol::Stat;
pub use quakec_vm::Jit;
pub use surface::surface_page;
pub use text::printable;
pub use world::{Builtins, World};
pub use {bstr, qs_animation, qs_assets, qs_network, qs_runner, quakec_vm};

/// What the server calls itself.
const ENGINE_NAME: &str = concat!("qs ", env!("CARGO_PKG_VERSION"));
