//! Changes the interpreter's instructions, so that they run alone or stop for the JIT.

use std::ops::Range;

use crate::FunctionInfo;
use crate::exec::code::{Code, ends_block};
use crate::exec::cursor::{Cursor, Flow, Op, handler};
use crate::exec::select::Choice;
use crate::exec::{Handler, Instr, Loaded, Stop};
use crate::progs::Progs;

/// The handler that stops for the JIT before its instruction runs.
fn patchpoint() -> Handler {
    struct Patchpoint;

    // SAFETY: it only stops.
    unsafe impl Op for Patchpoint {
        #[inline(always)]
        fn run(cx: &mut Cursor<'_>) -> Flow {
            cx.core.jit.patchpoint = cx.ip;
            cx.stop(Stop::Patchpoint)
        }
    }

    handler::<Patchpoint>
}

impl Loaded {
    pub(super) fn patch(&mut self, statements: Range<usize>, stops: bool) {
        statements.for_each(|index| self.code.patch(&self.progs, index, stops));
    }

    pub(super) fn patch_entry(&mut self, function: usize, stops: bool) {
        self.code.patch_entry(&self.progs.functions()[function], self.entries[function], stops);
    }
}

impl Code {
    /// Makes a statement run alone, if `stops` is false, and otherwise stop for the JIT first.
    fn patch(&mut self, progs: &Progs, index: usize, stops: bool) {
        self.set_handler(index, if stops { patchpoint() } else { Self::unfused(progs, index) });
    }

    pub(crate) fn unfused(progs: &Progs, index: usize) -> Handler {
        let single = Self::single(progs, index);
        if ends_block(index) { single.ending_block } else { single.alone }
    }

    /// Makes a function's entry run as it first did, if `stops` is false, and otherwise stop.
    fn patch_entry(&mut self, function: &FunctionInfo, entry: *const Instr, stops: bool) {
        let Some(index) = self.index(entry) else { return };
        self.set_handler(index, if stops { patchpoint() } else { Choice::entry(function) });
    }

    fn set_handler(&mut self, index: usize, handler: Handler) {
        assert!(index < self.instrs.len());
        // SAFETY: the index is in bounds. Going by a pointer leaves those to instructions valid.
        unsafe { (*self.instrs.as_mut_ptr().add(index)).handler = handler };
    }
}
