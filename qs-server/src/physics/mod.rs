//! Physics frames, and the commands that move players.

mod command;
mod frame;
mod think;

pub(crate) use command::run_command;
pub(crate) use frame::{run_frame, start_frame};
