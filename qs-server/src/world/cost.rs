//! What the engine's work adds to a call's runaway counter. An iteration of a loop adds 1.
//!
//! A count stands for at most some 100 ns, so that an endless loop round any builtin ends in seconds.
//! The prices are no higher than that needs, since a program may trace millions of times in a call.
//! They must not depend on the machine or on the data folder, or a replay could end differently.

/// Visiting a tree or a table: linking an entity, a point's contents, a look-up by name.
pub(crate) const LOOKUP: usize = 4;
/// A trace through the map and past a few entities.
pub(crate) const TRACE: usize = 10;
/// Work that allocates, or that formats or parses a short text.
pub(crate) const CHORE: usize = 16;
/// Asking for a file by its name.
pub(crate) const FILE_LOOKUP: usize = 512;
/// Storing a file, which may wait for a disk.
pub(crate) const FILE_WRITE: usize = 20_000;
/// Adding to a file, which does not wait.
pub(crate) const FILE_APPEND: usize = 1_000;
/// Loading a program, or reaching another machine.
pub(crate) const ERRAND: usize = 1_000_000;

/// Copying or searching bytes.
#[inline]
pub(crate) const fn copying(bytes: usize) -> usize {
    bytes / 256
}

/// Going through bytes one by one, or inflating them.
#[inline]
pub(crate) const fn scanning(bytes: usize) -> usize {
    bytes / 32
}

/// Console text, which the embedder may keep.
pub(crate) const fn printing(bytes: usize) -> usize {
    4 * CHORE + bytes
}

/// Queueing a message for some players.
#[inline]
pub(crate) const fn sending(players: usize, bytes: usize) -> usize {
    LOOKUP + players * (2 + copying(bytes)) + copying(bytes)
}

/// Working out where bones are.
#[inline]
pub(crate) const fn posing(bones: usize) -> usize {
    2 * bones
}
