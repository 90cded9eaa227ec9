//! Connectionless packets: the handshake, queries and the remote console.

mod control;
mod extensions;
mod rcon;
mod reply;
mod request;
mod status;
mod words;

pub(super) use control::{Control, Knock};
pub(super) use extensions::Extensions;
pub(super) use rcon::{Proof, UsedSignatures};
pub use rcon::{Rcon, RconRules};
pub(super) use reply::Reply;
pub(super) use request::Connectionless;
pub use request::{ConnectRequest, Query};
pub use status::{Pairs, PlayerStatus, Status};
pub(super) use words::{number, words};
