//! Entity delivery for a Quake server.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

mod delivery;
mod game;
mod history;
#[cfg(feature = "protocol")]
pub mod protocol;
mod verdict;
mod view;
#[cfg(feature = "wire")]
pub mod wire;

pub use delivery::{Network, Terms, Update};
pub use game::{
    Changes, Effects, EntityId, Facts, IdError, Leaves, Program, PvsFlags, SendFlags, Sight,
    ViewerId, Viewpoint,
};
pub use verdict::{Grounds, Reason, Verdict};
pub use view::View;
pub use {bitflags, glam};
