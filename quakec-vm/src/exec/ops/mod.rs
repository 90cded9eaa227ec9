//! The operations, one type each. [`select`](super::select) maps opcodes to them.

mod access;
mod arithmetic;
mod call;
mod control;

pub(super) use access::*;
pub(super) use arithmetic::*;
pub(super) use call::*;
pub(super) use control::*;
