//! The calls that wait for a later frame.

mod routes;
mod threads;

pub(crate) use routes::Routes;
pub(crate) use threads::Threads;
