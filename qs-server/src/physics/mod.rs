//! Physics frames, and the commands that move players.
//!
//! `frame` runs `command`, which runs `player`, which like `frame` gives entities their `turn`. The
//! other modules are the move types, and what those share.

mod command;
mod forces;
mod frame;
mod monster;
mod nudge;
mod player;
mod portal;
mod push;
mod slide;
mod think;
mod toss;
mod turn;
mod walk;
mod water;

pub(crate) use command::{run_bots, run_command};
#[cfg(test)]
pub(crate) use frame::run_entities;
pub(crate) use frame::{run_frame, start_frame};
pub(crate) use monster::{Monster, change_yaw, drop_to_floor, has_footing, turned};
pub(crate) use nudge::nudge_out_of_solid;
pub(crate) use player::predict::predict;
pub(crate) use player::quakeworld::run_standard_physics;
pub(crate) use push::push;
pub(crate) use toss::trace_toss;
