//! What players are sent.

mod cameras;
mod client_data;
mod curl;
mod demo_frame;
mod entity_state;
mod netquake;
mod packet_entities;
mod prints;
mod routing;
mod signon;
mod sound;
mod write_log;

pub(crate) use cameras::Cameras;
pub(crate) use client_data::ClientData;
pub(crate) use demo_frame::Onlooker;
pub(crate) use entity_state::LIGHT_EFFECTS;
pub(crate) use packet_entities::PacketEntities;
pub(crate) use prints::Watched;
pub(crate) use qs_network::protocol::{PrintLevel, Svc};
pub(crate) use routing::{Audience, Destination, Pending, slot_of};
pub(crate) use signon::Signon;
pub(crate) use sound::{Sound, SoundFlags};
pub use write_log::Datum;
pub(crate) use write_log::WriteLog;
