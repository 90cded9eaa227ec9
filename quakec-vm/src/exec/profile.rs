//! Counts calls, and charges a clock that the host advances to the calls in progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::Core;
use crate::Function;

/// Bounds the memory of a profile: the calls in all its stacks together.
const MAX_STORED_CALLS: usize = 1 << 22;

/// Where a program's time went. See [`Machine::start_profile`](crate::Machine::start_profile).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Each function or builtin that was called, in order, and how often.
    pub calls: Vec<(Function, u64)>,
    /// Each stack, outermost call first, and how far the clock moved while its last call ran. The
    /// empty stack has the time between calls from the host. Once the stacks hold 4,194,304 calls
    /// in all, a new one is cut to its outermost call.
    pub times: Vec<(Vec<Function>, u64)>,
}

pub(super) struct Profiler {
    pub clock: Arc<AtomicU64>,
    times: FxHashMap<Vec<Function>, u64>,
    stored_calls: usize,
}

impl Profiler {
    fn add(&mut self, mut stack: Vec<Function>, time: u64) {
        if !self.times.contains_key(&stack) {
            if self.stored_calls + stack.len() > MAX_STORED_CALLS {
                stack = stack.first().copied().into_iter().collect();
            }
            self.stored_calls += stack.len();
        }
        let total = self.times.entry(stack).or_default();
        *total = total.saturating_add(time);
    }
}

impl Core {
    pub(crate) fn start_profile(&mut self, clock: Arc<AtomicU64>) {
        self.routines.iter_mut().for_each(|routine| routine.calls = 0);
        self.clock_seen = clock.load(Ordering::Relaxed);
        self.discard_compiled();
        self.profiler =
            Some(Box::new(Profiler { clock, times: FxHashMap::default(), stored_calls: 0 }));
        self.set_pause_mask();
    }

    pub(crate) fn take_profile(&mut self) -> Profile {
        let Some(profiler) = self.profiler.take() else { return Profile::default() };
        self.discard_compiled();
        self.set_pause_mask();
        let called = self.routines.iter().zip(0..).filter(|(routine, _)| routine.calls > 0);
        let calls = called.map(|(routine, index)| (self.owner(index).0, routine.calls)).collect();
        let mut times: Vec<_> = profiler.times.into_iter().collect();
        times.sort_unstable();
        Profile { calls, times }
    }

    #[inline(always)]
    pub(crate) fn is_profiling(&self) -> bool {
        self.profiler.is_some()
    }

    /// Counts a call of a builtin.
    pub(crate) fn count_call(&mut self, builtin: Function) {
        let first = self.program(builtin.program()).map(|program| program.first_routine as usize);
        if let Some(routine) = first.and_then(|at| self.routines.get_mut(at + builtin.index())) {
            routine.calls += 1;
        }
    }

    /// Charges the time since the last poll to the calls in progress, and `innermost` within them.
    #[inline(always)]
    pub(crate) fn poll_clock(&mut self, innermost: Option<Function>) {
        if let Some(profiler) = &self.profiler {
            let now = profiler.clock.load(Ordering::Relaxed);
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
        if let Some(profiler) = &mut self.profiler {
            profiler.add(stack, passed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_profile_charges_new_stacks_to_their_outermost_call() {
        let (clock, times) = Default::default();
        let mut profiler = Profiler { clock, times, stored_calls: MAX_STORED_CALLS - 2 };
        for stack in [[1, 2], [1, 3], [1, 2], [1, 4]] {
            profiler.add(stack.map(Function).into(), 1);
        }
        let time = |stack: &[Function]| profiler.times[stack];
        assert_eq!([time(&[1, 2].map(Function)), time(&[Function(1)])], [2, 2]);
    }
}
