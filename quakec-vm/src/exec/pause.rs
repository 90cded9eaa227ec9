//! Pauses of the interpreter, in which the JIT samples it and it looks at the host's clock.

use super::{Core, Instr, Stop};
use crate::Result;

/// How many counts apart the interpreter looks at the host's clock.
const CLOCK_COUNTS: u32 = 16;

impl Core {
    /// Pauses before `ip`, and gives whether that has to wait for the hooks.
    #[inline(never)]
    pub(super) fn pause(&mut self, ip: *const Instr) -> Result<bool> {
        if *self.memory.budget.left() == 0 {
            return Err(self.runaway(ip));
        }
        self.poll_clock(None);
        let counts = self.pause_mask.saturating_add(1);
        if !self.tracing.interprets {
            self.sample(ip, counts);
        }
        self.plan_pause(counts / 2);
        if self.tracing.samples.is_empty() {
            return Ok(false);
        }
        (self.stop, self.tracing.next) = (Stop::Sampled, ip);
        Ok(true)
    }

    /// Plans a pause after `least` counts and up to `pause_mask` more.
    #[inline(always)]
    pub(super) fn plan_pause(&mut self, least: u32) {
        self.pause_phase = self.pause_phase.wrapping_add(0x9e37_79b9);
        let counts = match self.pause_mask {
            u32::MAX => u32::MAX,
            mask => least + (self.pause_phase >> 24 & mask),
        };
        self.pause_at = self.memory.budget.left().saturating_sub(counts);
    }

    pub(super) fn set_pause_mask(&mut self) {
        let periods =
            self.sample_period().into_iter().chain(self.is_sampling().then_some(CLOCK_COUNTS));
        self.pause_mask = periods.min().map_or(u32::MAX, |counts| counts - 1);
    }
}
