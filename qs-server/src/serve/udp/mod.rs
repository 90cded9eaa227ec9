//! The only part of the server that has sockets and reads a clock.

#[cfg(feature = "http")]
mod agones;
mod heartbeats;
mod http;
mod metrics;
mod qtv;
mod qtv_request;
mod service;

pub use service::{ConsoleSender, Service};
