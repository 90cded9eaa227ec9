//! The plain values that go into a runner and come out of it.

mod command;
mod handoff;
mod input;
mod message;
mod packet;
mod text;

use std::fmt;

pub use command::{Buttons, Command};
pub(crate) use handoff::push_event;
pub use handoff::{Event, Handoff, SetAngle};
pub use input::{Input, Request, Value};
pub use message::{Info, LightStyle, Message, Names, ServerData, Snapshot};
pub use packet::{Messages, Packet, Updates};
pub use text::Text;

/// A player's number, from 1 to 255. It is also the player's slot and entity.
pub type PlayerId = qs_network::ViewerId;

/// Which of a runner's levels is meant. It counts up from 1 with each level started or resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LevelId(u32);

impl LevelId {
    /// The level with this number, as a client names it.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The level's number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for LevelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
