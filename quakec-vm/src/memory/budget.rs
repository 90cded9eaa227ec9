//! What is left of the work that one call from the host may do.

use std::cell::Cell;

/// How many bytes that are only scanned, copied or zeroed add 1 to the runaway counter.
pub(crate) const BYTES_PER_COUNT: usize = 1024;

/// Counts down from the budget at each loop, call and return. It lives with the memory, since even
/// reading a string spends it.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct RunawayCounter(Cell<u32>);

impl RunawayCounter {
    #[inline(always)]
    pub(crate) fn left(&mut self) -> &mut u32 {
        self.0.get_mut()
    }

    pub(super) fn set(&self, left: u32) {
        self.0.set(left);
    }

    #[inline]
    pub(crate) fn remaining(&self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn spend(&self, counts: usize) {
        self.0.set((self.0.get() as usize).saturating_sub(counts) as u32);
    }

    /// Charges one quick pass over `bytes`.
    #[inline]
    pub(crate) fn sweep(&self, bytes: usize) {
        if bytes >= BYTES_PER_COUNT {
            std::hint::cold_path();
            self.spend(bytes / BYTES_PER_COUNT);
        }
    }
}
