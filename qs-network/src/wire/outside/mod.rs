//! Datagrams that belong to no connection: the handshake, queries and the remote console.

mod rcon;
mod request;
mod status;

pub use rcon::Rcon;
pub use request::{Applicant, Query};
pub(super) use request::{Extensions, PROTOCOL, Request, words};
pub use status::{PlayerStatus, Status};
