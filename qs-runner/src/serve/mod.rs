//! Any game as a dedicated server that FTE's clients join.
//!
//! [`Server`] joins a [`Runner`](crate::Runner) to the protocol, with no socket and no clock. All
//! that it tells a player comes from the runner's messages, and a [`Policy`] adds only admission,
//! queries, `rcon` and downloads. With the `udp` feature, `Sockets` runs one in real time.

// Each of these depends only on those after it: udp, server, the rest.
mod inputs;
mod packets;
mod policy;
mod server;
mod signon;
#[cfg(feature = "udp")]
mod udp;

pub use policy::{Moment, Policy, Warning};
pub use server::Server;
#[cfg(feature = "udp")]
pub use udp::{Sockets, random_secret};
