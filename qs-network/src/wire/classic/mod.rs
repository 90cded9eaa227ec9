//! What the classic protocols need that the others do not: limits, baselines, and whole frames.

mod limits;
mod packet_entities;
mod players;

pub(super) use limits::Limits;
pub use limits::classic_limits;
pub(super) use packet_entities::{Baselines, PacketEntities, Sighted};
pub(super) use players::{Moves, split_model, whole_player};
