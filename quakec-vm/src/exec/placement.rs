//! Where a program's globals lie in memory.

use std::ops::Range;

use rustc_hash::FxHashMap;

pub(crate) struct Placement {
    /// The words of the file's globals. The plan's moved locals follow them.
    pub globals: Range<u32>,
    /// The globals that stand for another program's word.
    pub links: FxHashMap<u32, u32>,
}

impl Placement {
    /// The word of memory that a global names.
    #[inline]
    pub(crate) fn word(&self, global: u32) -> u32 {
        self.links.get(&global).copied().unwrap_or(self.globals.start + global)
    }

    /// As [`word`](Self::word), for a number that may name no global.
    pub(crate) fn checked_word(&self, global: u32) -> Option<u32> {
        ((global as usize) < self.globals.len()).then(|| self.word(global))
    }
}
