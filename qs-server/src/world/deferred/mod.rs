//! The calls that wait for a later frame.

mod http;
mod routes;
mod threads;

pub(crate) use http::{Http, Request};
pub(crate) use routes::Routes;
pub(crate) use threads::Threads;
