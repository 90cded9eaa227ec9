//! Any game as a dedicated server that Quake's clients join.
//!
//! [`Server`] joins a [`Runner`](crate::Runner) to the protocol, with no socket and no clock. All
//! that it tells a player comes from the runner's messages, and a [`Policy`] adds only admission,
//! queries, `rcon` and downloads. With the `udp` feature, `Sockets` runs one in real time.

// Each of these depends only on those after it: udp, websocket, server, the rest.
mod inputs;
mod packets;
mod policy;
mod server;
mod signon;
#[cfg(feature = "udp")]
mod udp;
#[cfg(feature = "udp")]
mod upgrade;
#[cfg(feature = "udp")]
mod websocket;

pub use policy::{Moment, Policy, Warning};
pub use server::Server;
pub use signon::signon_of;
#[cfg(feature = "udp")]
pub use udp::{Sockets, random_secret, tcp_listener};
