//! The hook that adds up one level's samples of time, by stack.

use std::sync::Arc;

use parking_lot::Mutex;
use quakec_vm::{Function, Hook, Machine, Trace};
use rustc_hash::FxHashMap;

use crate::world::Meter;

/// Bounds the memory of a profile: the calls in all its stacks together. Past it, a new stack is cut
/// to its innermost call, which keeps each function's own figure right.
const MAX_STORED_CALLS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Samples {
    times: FxHashMap<Vec<Function>, u64>,
    stored_calls: usize,
}

impl Samples {
    pub(super) fn add(&mut self, stack: &[Function], time: u64) {
        if let Some(total) = self.times.get_mut(stack) {
            *total = total.saturating_add(time);
        } else if stack.len() > 1 && self.stored_calls + stack.len() > MAX_STORED_CALLS {
            self.add(&stack[stack.len() - 1..], time);
        } else {
            self.stored_calls += stack.len();
            self.times.insert(stack.to_vec(), time);
        }
    }

    /// Each stack in order, outermost call first, with its time.
    pub(super) fn into_sorted(self) -> Vec<(Vec<Function>, u64)> {
        let mut times = Vec::from_iter(self.times);
        times.sort_unstable();
        times
    }
}

pub(super) struct Sampler {
    pub samples: Samples,
    pub meter: Arc<Mutex<Meter>>,
}

impl Hook for Sampler {
    fn trace(&self) -> Trace {
        Trace::Off
    }

    fn sample(&mut self, _: &mut Machine, stack: &[Function], time: u64) {
        if !stack.is_empty() {
            self.samples.add(stack, time);
            self.meter.lock().add_quakec(time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_profile_charges_new_stacks_to_their_innermost_call() {
        let mut samples = Samples { stored_calls: MAX_STORED_CALLS - 2, ..Samples::default() };
        let [main, first, second, third] = [1, 2, 3, 4].map(Function::from_bits);
        for callee in [first, second, first, third] {
            samples.add(&[main, callee], 1);
        }
        let kept = [(vec![main, first], 2), (vec![second], 1), (vec![third], 1)];
        assert_eq!(samples.into_sorted(), kept);
    }
}
