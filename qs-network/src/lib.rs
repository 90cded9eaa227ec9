//! Entity delivery for a Quake server.
//!
#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod delivery;
mod game;
mod view;

pub use delivery::{Network, Update};
pub use game::{
    Changes, Effects, EntityId, Facts, Leaves, Program, PvsFlags, SendFlags, Sight, ViewerId,
    Viewpoint,
};
pub use view::{Reason, Verdict, View};
