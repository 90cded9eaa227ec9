//! Lets a tool see each call of a `Write` builtin.

use quakec_vm::Machine;

use super::Destination;

/// A kind of value in a game's own message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named for its builtin")]
pub enum Datum {
    Byte,
    Char,
    Short,
    Long,
    Int,
    UInt,
    Int64,
    UInt64,
    Float,
    Double,
    Coord,
    Angle,
    Entity,
    String,
    UnterminatedString,
    Picture,
}

pub(crate) trait WriteLog: Send + Sync {
    fn write(&self, machine: &Machine, to: Destination, datum: Datum, bytes: &[u8]);

    /// What was written there has been sent.
    fn end(&self, to: Destination);
}
