//! What is left of the work that one call from the host may do.

use std::cell::Cell;

/// How many bytes that are only scanned, copied or zeroed cost as much as one turn of a loop.
pub(crate) const BYTES_PER_TURN: usize = 1024;

/// Counts turns of a loop. It lives with the memory, since even reading a string spends it.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Budget(Cell<u32>);

impl Budget {
    #[inline(always)]
    pub(crate) fn left(&mut self) -> &mut u32 {
        self.0.get_mut()
    }

    #[inline]
    pub(crate) fn remaining(&self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn spend(&self, turns: usize) {
        self.0.set((self.0.get() as usize).saturating_sub(turns) as u32);
    }

    /// Charges one quick pass over `bytes`.
    #[inline]
    pub(crate) fn sweep(&self, bytes: usize) {
        if bytes >= BYTES_PER_TURN {
            std::hint::cold_path();
            self.spend(bytes / BYTES_PER_TURN);
        }
    }
}
