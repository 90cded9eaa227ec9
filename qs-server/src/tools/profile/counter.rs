//! The hook that counts one level's statements, by stack.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use quakec_vm::{Function, Hook, Machine, Result, Trace};

use super::samples::Samples;

pub(super) struct Counter {
    /// The count over all levels. It stands in for a clock.
    total: Arc<AtomicU64>,
    stack: Vec<Function>,
    /// The statements since `stack` last changed.
    pending: u64,
    pub samples: Samples,
}

impl Counter {
    pub(super) fn new(total: Arc<AtomicU64>) -> Self {
        Self { total, stack: Vec::new(), pending: 0, samples: Samples::default() }
    }

    fn settle(&mut self) {
        let count = std::mem::take(&mut self.pending);
        if count > 0 {
            self.total.fetch_add(count, Ordering::Relaxed);
            self.samples.add(&self.stack, count);
        }
    }
}

impl Hook for Counter {
    fn trace(&self) -> Trace {
        Trace::Statements
    }

    fn statement(&mut self, _: &mut Machine, _: Function, _: u32) -> Result<()> {
        self.pending += 1;
        Ok(())
    }

    fn enter(&mut self, _: &mut Machine, function: Function) {
        self.settle();
        self.stack.push(function);
    }

    fn leave(&mut self, _: &mut Machine, _: Function) {
        self.settle();
        self.stack.pop();
    }
}
