//! The plain values that go into a runner and come out of it.

mod command;
mod event;
mod handoff;
mod ids;
mod input;
mod message;
mod messages;
mod packet;
mod pieces;
mod stats;
mod text;

pub use command::{Buttons, Command};
pub use event::Event;
pub(crate) use event::Events;
pub(crate) use handoff::Gathered;
pub use handoff::{Handoff, SetAngle};
pub use ids::{LevelId, PlayerId};
pub use input::{Input, Request, Value};
pub use message::{Info, LightStyle, Message, Names, ServerData, Snapshot};
pub use messages::Messages;
pub use packet::{Damage, Packet, Updates};
pub use stats::Stats;
pub use text::Text;
