//! Datagrams that belong to no connection: the handshake, queries and the remote console.

mod extensions;
mod rcon;
mod request;
mod status;
mod words;

pub(super) use extensions::{Extensions, PROTOCOL};
pub use rcon::Rcon;
pub(super) use rcon::{Proof, UsedSignatures};
pub(super) use request::Request;
pub use request::{Applicant, Query};
pub use status::{Pairs, PlayerStatus, Status};
pub(super) use words::words;
