//! Entity animation, sent only when a client cannot predict it.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

mod animation;
mod game;
mod sample;
mod state;

pub use animation::Animation;
pub use game::{Animated, EntityId, Pose};
pub use state::State;
