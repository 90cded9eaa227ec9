//! The hook that adds up one level's samples of time, by stack.

use quakec_vm::{Function, Hook, Machine, Trace};
use rustc_hash::FxHashMap;

/// Bounds the memory of a profile: the calls in all its stacks together. Past it, a new stack is cut
/// to its outermost call.
const MAX_STORED_CALLS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Samples {
    times: FxHashMap<Vec<Function>, u64>,
    stored_calls: usize,
}

impl Samples {
    fn add(&mut self, mut stack: &[Function], time: u64) {
        if !self.times.contains_key(stack) {
            if self.stored_calls + stack.len() > MAX_STORED_CALLS {
                stack = &stack[..1];
            }
            self.stored_calls += stack.len();
        }
        let total = self.times.entry(stack.to_vec()).or_default();
        *total = total.saturating_add(time);
    }

    /// Each stack in order, outermost call first, with its time.
    pub(super) fn into_sorted(self) -> Vec<(Vec<Function>, u64)> {
        let mut times = Vec::from_iter(self.times);
        times.sort_unstable();
        times
    }
}

impl Hook for Samples {
    fn trace(&self) -> Trace {
        Trace::Off
    }

    fn sample(&mut self, _: &mut Machine, stack: &[Function], time: u64) {
        if !stack.is_empty() {
            self.add(stack, time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_profile_charges_new_stacks_to_their_outermost_call() {
        let mut samples = Samples { stored_calls: MAX_STORED_CALLS - 2, ..Samples::default() };
        let [main, first, second, third] = [1, 2, 3, 4].map(Function::from_bits);
        for callee in [first, second, first, third] {
            samples.add(&[main, callee], 1);
        }
        assert_eq!(samples.into_sorted(), [(vec![main], 2), (vec![main, first], 2)]);
    }
}
