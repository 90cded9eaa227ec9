//! Bounds the physics of one frame. The runaway budget counts only within a call of QuakeC, and the
//! work between calls grows with the square of a crowd.

use quakec_vm::{Error, Machine, Result};

/// How many entities have been tested, and how much QuakeC has run, since the frame or the command began.
#[derive(Clone, Default)]
pub(crate) struct Steps(u64);

impl Steps {
    pub(crate) const MAX: u64 = 1 << 26;
    const COUNTS_IN_A_STEP: u32 = 32;

    pub(crate) fn reset(&mut self) {
        self.0 = 0;
    }

    #[inline]
    pub(crate) fn add(&mut self, steps: usize) {
        self.0 += steps as u64;
    }

    /// Counts the call that has just returned. Each has a budget of its own, and a frame may make
    /// thousands. One within another is part of that other.
    #[inline]
    pub(crate) fn add_call(&mut self, machine: &Machine) {
        if !machine.is_running() {
            self.0 += u64::from(machine.runaway_count() / Self::COUNTS_IN_A_STEP);
        }
    }

    pub(crate) fn taken(&self) -> u64 {
        self.0
    }

    /// Each loop that may search a crowd for every member of it asks this.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.0 > Self::MAX {
            return Err(Error::limit("steps of physics in one frame", Self::MAX as usize));
        }
        Ok(())
    }
}
