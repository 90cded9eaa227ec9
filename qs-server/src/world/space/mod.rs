//! What a move meets: traces, contents and touches.

mod contents;
mod hitmodel;
mod lag;
mod line_of_sight;
mod motion;
mod movevars;
mod network_solids;
mod portal;
mod surroundings;
mod touch;
mod trace;
mod trace_globals;

pub(crate) use contents::quake_contents;
pub(crate) use hitmodel::MeshCache;
pub(crate) use lag::Lag;
pub(crate) use line_of_sight::LineOfSight;
pub(crate) use motion::{CheckClient, Motion, Place, Scratch};
pub(crate) use movevars::{MoveVars, step_height};
pub(crate) use network_solids::NetworkSolids;
pub(crate) use portal::Crossing;
pub(crate) use surroundings::Surroundings;
pub(crate) use trace::{Hit, MoveKind};
pub(crate) use trace_globals::TraceGlobals;
