//! The calls that wait for a later frame.

mod routes;
mod threads;

pub(crate) use routes::{Route, Routes, Waypoints};
pub(crate) use threads::{Sleeper, Threads};
