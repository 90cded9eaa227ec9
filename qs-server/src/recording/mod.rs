//! Recordings: all that a game took from outside, with checksums of what it made of that.
//!
//! Give a [`Recorder`] to [`Run::recorded`](crate::headless::Run::recorded) or
//! [`Server::recorded`](crate::serve::Server::recorded). With the feature `tools`,
//! `tools::Replay` plays the [`Recording`] again.

// Each of these depends only on those after it: recorder, pins, reader, censor, the rest, format.
mod audit;
mod blocks;
mod censor;
mod folders;
pub(crate) mod format;
mod inputs;
mod pins;
mod reader;
mod recorder;
mod secrets;
mod settings;
mod witness;

pub(crate) use audit::{Auditor, Datagrams};
pub(crate) use blocks::Entries;
pub use folders::Folders;
pub(crate) use inputs::{command, edit, request};
pub(crate) use pins::Pins;
pub use reader::Recording;
pub use recorder::Recorder;

pub use crate::error::recording::Problem;
