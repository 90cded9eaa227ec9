//! Gathers the locals of the calls in progress, for a thread or for the collector.

use super::{Core, Frame, Instr};

/// A call in progress.
pub(super) struct Waiting {
    pub frame: Frame,
    /// The instruction that made the next call.
    pub at: *const Instr,
    /// Those that it will never read again are zero, whatever was left in them.
    pub locals: Vec<u32>,
}

impl Core {
    /// The frames, innermost first, each with the instruction that it has reached.
    pub(super) fn calls(&self) -> impl Iterator<Item = (&Frame, *const Instr)> {
        let mut next = self.site.at;
        let mut interrupted = self.suspended.iter().rev().map(|outer| outer.site.at);
        self.frames[..self.depth].iter().rev().map(move |frame| {
            while next == self.main.code.host()
                && let Some(outer) = interrupted.next()
            {
                next = outer;
            }
            (frame, std::mem::replace(&mut next, frame.caller))
        })
    }

    /// Gives the innermost `count` calls, outermost first, and leaves the locals as they were
    /// before those. [`wind`](Self::wind) must follow.
    pub(super) fn gather(&mut self, count: usize) -> Vec<Waiting> {
        let calls = self.calls().take(count);
        let mut calls: Vec<_> =
            calls.map(|(&frame, at)| Waiting { frame, at, locals: Vec::new() }).collect();
        // A caller's locals show only once its callee's are restored.
        for Waiting { frame, at, locals } in &mut calls {
            let words = self.routines[frame.routine as usize].locals.range();
            self.memory.budget.spend(1 + words.len() / 16);
            locals.extend(words.map(|word| self.memory.get::<u32>(word)));
            let (function, program, _) = self.owner(frame.routine);
            let home = &program.homes[function.index()];
            let statement = program.code.statement(*at);
            for local in home.private.ones() {
                if !statement.is_some_and(|it| home.is_live_after(&program.progs, it, local)) {
                    locals[local] = 0;
                }
            }
            self.restore_locals(frame);
        }
        calls.reverse();
        calls
    }

    pub(super) fn wind(&mut self, calls: &[Waiting]) {
        for Waiting { frame, locals, .. } in calls {
            let first = self.routines[frame.routine as usize].locals.offset / 4;
            (first..).zip(locals).for_each(|(word, &bits)| self.memory.set(word, bits));
        }
    }

    /// Collects strings before a builtin runs. A builtin that has called back may hold any string
    /// that there was at the time, so those stay.
    #[cold]
    pub(crate) fn collect_in_call(&mut self) {
        let calls = self.gather(self.depth);
        let locals = calls.iter().flat_map(|call| call.locals.iter().copied());
        let pushed =
            self.memory.pushed(self.memory.stack.start)..self.memory.pushed(self.stack_top);
        let pushed = (pushed.start / 4..pushed.end / 4).map(|word| self.memory.get::<u32>(word));
        let held: Vec<u32> = locals.chain(pushed).collect();
        let callback = self.suspended.iter().skip(1).next_back();
        let scanned = self.memory.collect(&held, callback.map(|it| it.strings));
        self.memory.budget.sweep(scanned);
        self.wind(&calls);
    }
}
