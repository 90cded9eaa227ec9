//! What stands for the JIT in a build without it.

use super::{BuiltinRunner, Core, Event, Instr, Intrinsic};
use crate::{Config, Result};

/// There is never any compiled code to enter.
pub(crate) enum Native {}

impl Native {
    pub(crate) fn run(self, _: &mut impl BuiltinRunner) -> Result<Event> {
        match self {}
    }
}

impl Core {
    pub(crate) fn start_jit(&mut self, _: &Config, _: Vec<Option<Intrinsic>>) {}

    pub(crate) fn can_keep_code(&self, _: &[Option<Intrinsic>]) -> bool {
        true
    }

    pub(crate) fn compiled_functions(&self) -> usize {
        0
    }

    pub(super) fn sample_period(&self) -> Option<u32> {
        None
    }

    pub(super) fn compiled_callee(&mut self) -> Option<Native> {
        None
    }

    pub(super) fn sample(&mut self, _: *const Instr, _: u32) {}

    pub(super) fn discard_compiled(&mut self) {}

    pub(super) fn introduce_to_jit(&mut self) {}
}
