//! A dedicated server that Quake's clients join.
//!
//! [`Server`] is all of it but the sockets and the clock, so a test can drive it datagram by
//! datagram. With the `udp` feature, `Service` runs one on UDP in real time.

// Each of these depends only on those after it: udp, server, policy, the rest.
mod admission;
mod archives;
mod downloads;
mod horizon;
#[cfg_attr(not(feature = "udp"), allow(dead_code, reason = "only a service sends heartbeats"))]
mod masters;
mod policy;
mod queries;
mod server;
#[cfg(feature = "udp")]
mod udp;

pub use server::Server;
#[cfg(feature = "udp")]
pub use udp::{ConsoleSender, Service};
