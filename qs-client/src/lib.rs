//! A Quake client with no screen, which runs a game's CSQC.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

// Each of these depends only on those after it: check, reference, crowd, party, players, replay, client, tape, session,
// builtins, host, incoming, prediction, keys, screen, findings, error.
mod builtins;
#[cfg(feature = "tools")]
mod check;
mod client;
mod crowd;
mod error;
mod findings;
mod host;
mod incoming;
mod keys;
mod party;
mod players;
mod prediction;
mod reference;
mod replay;
mod screen;
mod session;
mod tape;

#[cfg(feature = "tools")]
pub use check::check;
pub use client::{Client, Options};
pub use crowd::Crowd;
pub use error::{Error, Result};
pub use findings::{Call, Correction, FieldChange, Findings, Mismatch};
pub use party::Party;
pub use reference::builtins_page;
pub use replay::{Replay, Replayed};
pub use screen::{Picture, SceneEntity, Screen, Sound, Text, View};
pub use tape::Tape;
pub use {qs_network, qs_server, quakec_vm};
