//! What the engine knows of the program: its fields, globals, hooks and variables.

mod autocvars;
mod fields;
mod globals;
mod known_vars;
mod values;
mod watchpoint;

pub(crate) use autocvars::Autocvars;
pub(crate) use fields::{Fields, Watches};
pub(crate) use globals::{Globals, Hooks};
pub(crate) use known_vars::KnownVars;
pub(crate) use values::{Flags, MoveType, Solid};
pub(crate) use watchpoint::Watchpoint;
