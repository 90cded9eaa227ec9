//! Counts calls, and charges a clock that the host advances to the calls in progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Core;
use crate::Function;

/// The calls in progress, outermost first, and how far the clock moved while the last one ran.
pub(crate) type Sample = (Vec<Function>, u64);

impl Core {
    pub(crate) fn start_sampling(&mut self, clock: Arc<AtomicU64>) {
        self.routines.iter_mut().for_each(|routine| routine.calls = 0);
        self.clock_seen = clock.load(Ordering::Relaxed);
        self.discard_compiled();
        self.clock = Some(clock);
        self.set_pause_mask();
    }

    pub(crate) fn stop_sampling(&mut self) -> Vec<(Function, u64)> {
        if self.clock.take().is_none() {
            return Vec::new();
        }
        self.tracing.samples.clear();
        self.discard_compiled();
        self.set_pause_mask();
        let called = self.routines.iter().zip(0..).filter(|(routine, _)| routine.calls > 0);
        called.map(|(routine, index)| (self.owner(index).0, routine.calls)).collect()
    }

    #[inline(always)]
    pub(super) fn is_sampling(&self) -> bool {
        self.clock.is_some()
    }

    /// Counts a call of a builtin.
    #[inline(always)]
    pub(crate) fn count_call(&mut self, builtin: Function) {
        let first = self.program(builtin.program()).map(|program| program.first_routine as usize);
        if let Some(routine) = first.and_then(|at| self.routines.get_mut(at + builtin.index())) {
            routine.calls += 1;
        }
    }

    /// Charges the time since the last poll to the calls in progress, and `innermost` within them.
    #[inline(always)]
    pub(crate) fn poll_clock(&mut self, innermost: Option<Function>) {
        if let Some(clock) = &self.clock {
            let now = clock.load(Ordering::Relaxed);
            if now != self.clock_seen {
                self.charge(now, innermost);
            }
        }
    }

    #[cold]
    fn charge(&mut self, now: u64, innermost: Option<Function>) {
        // Each call from the host but the first was made by a builtin.
        let mut builtins = self.suspended.iter().skip(1).peekable();
        let mut stack = Vec::new();
        for depth in 0..=self.depth {
            while let Some(outer) = builtins.next_if(|outer| outer.depth <= depth) {
                stack.push(Function(outer.site.callee));
            }
            stack.extend(self.frames[..self.depth].get(depth).map(|at| self.owner(at.routine).0));
        }
        stack.extend(innermost);
        let passed = now.saturating_sub(std::mem::replace(&mut self.clock_seen, now));
        self.tracing.samples.push((stack, passed));
    }
}
