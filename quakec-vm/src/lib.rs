//! A virtual machine for QuakeC.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("quakec-vm needs a 64-bit little-endian target");

mod bytes;
#[cfg(feature = "snapshots")]
mod checkpoint;
mod config;
mod error;
mod exec;
#[cfg(feature = "snapshots")]
mod image;
mod kept;
pub mod library;
mod link;
mod machine;
mod memory;
mod progs;
#[cfg(feature = "snapshots")]
mod snapshot;
mod text;
mod value;
mod vm;

pub use {bstr, glam};

#[cfg(feature = "snapshots")]
pub use checkpoint::Checkpoint;
pub use config::{Config, Jit};
pub use error::{Cause, Error, Location, Mistake, Result, Warning};
pub use exec::{Answer, Thread};
pub use machine::{Call, Change, Edict, Hook, Machine, Trace, Variable, Watchpoint};
pub use memory::Watch;
pub use progs::{
    Defect, Definition, FunctionInfo, LoadError, Outline, Progs, Reachable, Reference, Uses,
};
pub use value::{
    Double, Entity, Field, Function, Global, Pointer, Program, Str, Type, Value, Variant, to_int,
};
pub use vm::{
    Arguments, Builtin, Builtins, Host, IntoBuiltin, Parameter, Rest, Returned, Signature, Vm,
};
