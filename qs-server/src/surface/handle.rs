//! What names a variable, and what marks it.

use bitflags::bitflags;

/// A handle on a variable, good for as long as the table that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VarId(pub(crate) u32);

impl VarId {
    /// Handles are numbered from 0 without gaps, so this can index a side table.
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

bitflags! {
    /// What is special about a variable.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct VarFlags: u8 {
        /// Marked for saving, as by `seta`.
        const ARCHIVE = 1;
        /// A password: the game may not read it.
        const PRIVATE = 1 << 1;
        /// Made by the engine, and not taken over by `set` since.
        const ENGINE = 1 << 2;
        /// Only `Vars::force` changes it.
        const READ_ONLY = 1 << 3;
        /// Mirrored in the server info.
        const SERVERINFO = 1 << 4;
        /// Its number follows its text only at `Vars::latch`.
        const LATCHED = 1 << 5;
        /// It belongs to whoever runs the server, so no saved game holds it.
        const UNSAVED = 1 << 6;
        /// The game may not change it.
        const OPERATORS = 1 << 7;
    }
}
