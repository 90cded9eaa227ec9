//! The only part of the server that has sockets and reads a clock.

mod http;
mod metrics;
mod service;

pub use service::{ConsoleSender, Service};
