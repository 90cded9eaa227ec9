//! What a move meets: traces, contents and touches.

mod contents;
mod motion;
mod surroundings;
mod touch;
mod trace;
mod trace_globals;
mod tuning;

pub(crate) use contents::quake_contents;
pub(crate) use motion::{Motion, Place, Quarry};
pub(crate) use surroundings::Surroundings;
pub(crate) use trace::{Hit, MoveKind};
pub(crate) use trace_globals::TraceGlobals;
pub(crate) use tuning::Tuning;
