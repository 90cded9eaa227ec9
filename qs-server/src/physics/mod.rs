//! Physics frames, and the commands that move players.

mod command;
#[allow(dead_code)]
mod forces;
mod frame;
#[allow(dead_code)]
mod slide;
mod think;
#[allow(dead_code)]
mod water;

pub(crate) use command::run_command;
pub(crate) use frame::{run_frame, start_frame};
