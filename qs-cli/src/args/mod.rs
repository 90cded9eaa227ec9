//! The arguments that several commands share, and what they set up.

pub(crate) mod debugged;
pub(crate) mod game;
mod home;
pub(crate) mod paths;
pub(crate) mod places;
mod quake;
pub(crate) mod source;
mod values;

pub(crate) use quake::QuakeArgs;
pub(crate) use values::{Usage, player, seconds};
