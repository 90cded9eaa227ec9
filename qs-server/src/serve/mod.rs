//! A dedicated server that FTE's clients join.
//!
//! [`Server`] is all of it but the sockets and the clock, so a test can drive it datagram by
//! datagram. [`Service`] runs one on UDP in real time.

// Each of these depends only on those after it: service, monitor, server, the rest.
mod admission;
mod downloads;
mod monitor;
mod packets;
mod queries;
mod server;
mod service;
mod stats;

pub use server::Server;
pub use service::Service;

/// Text that cannot break a line of the log, or steer a terminal.
fn logged(text: &[u8]) -> String {
    text.escape_ascii().to_string()
}
