//! Physics frames, and the commands that move players.

mod command;
mod forces;
mod frame;
mod monster;
mod push;
#[allow(dead_code)]
mod slide;
mod think;
mod toss;
#[allow(dead_code)]
mod water;

pub(crate) use command::run_command;
pub(crate) use frame::{run_frame, start_frame};
pub(crate) use monster::{Monster, change_yaw, drop_to_floor, has_footing, turned};
pub(crate) use push::push;
pub(crate) use toss::trace_toss;
