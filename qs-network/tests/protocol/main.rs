//! Messages, their bytes and their text.

mod layouts;
mod round_trip;
mod samples;
mod translation;
