//! What the engine knows of the program: its fields, globals, hooks and variables.

mod added;
mod autocvars;
mod known_vars;
mod values;
mod watches;
mod watchpoint;

pub(crate) use autocvars::Autocvars;
pub(crate) use known_vars::KnownVars;
pub(crate) use values::{Flags, MoveType, Solid};
pub(crate) use watches::Watches;
pub(crate) use watchpoint::Watchpoint;

pub(crate) use crate::surface::{Fields, Globals, Hooks};
