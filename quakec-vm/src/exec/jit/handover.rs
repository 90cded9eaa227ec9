//! Where the interpreter and compiled code report to the tiers.

use super::abi::{Native, RESUME};
use super::tiers::{Place, Stage, Tiers};
use super::unit::Reason;
use crate::exec::select::Choice;
use crate::exec::{self, Core, Instr, Loaded};
use crate::{Function, Jit};

/// How much an exit warms a function, in counts of the runaway counter.
const EXIT_COUNTS: u32 = 8;
/// A guard that has failed this often is irregular.
const MAX_FAILURES: u8 = 32;

impl Core {
    pub(crate) fn compiled_functions(&self) -> usize {
        let tiers = self.jit.tiers.iter().flat_map(|tiers| &tiers.tiers);
        tiers.filter(|tier| tier.installed != 0).count()
    }

    /// How many counts apart the interpreter is to be sampled, if at all.
    pub(in crate::exec) fn sample_period(&self) -> Option<u32> {
        match self.jit.tiers.as_ref()?.mode {
            Jit::Hot => Some(256),
            _ => Some(2),
        }
    }

    /// Lends out the tiers, so that they and the rest of the core can be used together.
    fn with_tiers<T: Default>(&mut self, work: impl FnOnce(&mut Tiers, &mut Self) -> T) -> T {
        let Some(mut tiers) = self.jit.tiers.take() else { return T::default() };
        let result = work(&mut tiers, self);
        self.jit.tiers = Some(tiers);
        result
    }

    pub(super) fn place(&self, routine: u32) -> Place {
        let (function, ..) = self.owner(routine);
        Place { routine, program: function.program().index(), function: function.index() }
    }

    pub(super) fn loaded(&mut self, program: usize) -> &mut Loaded {
        if program == 0 { &mut self.main } else { &mut self.added[program - 1] }
    }

    /// The interpreter has run for some counts, and is about to run `ip`.
    pub(in crate::exec) fn sample(&mut self, ip: *const Instr, counts: u32) {
        let entered = self.locate(ip).and_then(|(_, loaded, index)| loaded.code.entered(index));
        if let Some(routine) = entered.or(self.innermost()) {
            self.with_tiers(|tiers, core| tiers.warm(core, routine, counts));
        }
    }

    /// Compiled code has had to stop because `callee` has none.
    pub(super) fn warm_by_exit(&mut self, callee: Function) {
        let program = self.program(callee.program());
        let program = program.filter(|program| !program.entry(callee.index()).is_null());
        if let Some(routine) = program.map(|program| program.first_routine + callee.index() as u32)
        {
            self.with_tiers(|tiers, core| tiers.warm(core, routine, EXIT_COUNTS));
        }
    }

    pub(in crate::exec) fn discard_compiled(&mut self) {
        self.with_tiers(|tiers, core| tiers.discard(core, |_| true));
    }

    /// The code for the call from the host that was just opened, if it is ready to run.
    #[inline(always)]
    pub(in crate::exec) fn compiled_callee(&mut self) -> Option<Native> {
        let tiers = self.jit.tiers.as_ref()?;
        let targets = &tiers.targets[..tiers.intrinsics.len()];
        let code = *targets.get(self.site.callee as usize)?;
        let is_compiled = tiers.tiers[self.site.callee as usize].installed != 0;
        (is_compiled && self.can_run_compiled() && self.has_room())
            .then_some(Native { code, selector: 0 })
    }

    /// Acts on [`Stop::Patchpoint`](exec::Stop::Patchpoint). Gives code to run, or else runs the
    /// instruction and gives where to go on.
    #[inline(never)]
    pub(in crate::exec) fn at_patchpoint(&mut self) -> Result<Native, *const Instr> {
        let ip = self.jit.patchpoint;
        let was_abandoned = std::mem::take(&mut self.jit.abandoned) == ip;
        let native = self.with_tiers(|tiers, core| tiers.code_at(core, ip));
        match native.filter(|_| !was_abandoned && self.can_run_compiled() && self.has_room()) {
            Some(native) => {
                // The code pays for its own call.
                *self.memory.budget.left() += u32::from(native.selector < RESUME);
                Ok(native)
            }
            None => Err(self.interpret_patchpoint()),
        }
    }

    /// Runs the instruction that stopped for the JIT, and gives where to go on.
    fn interpret_patchpoint(&mut self) -> *const Instr {
        let ip = self.jit.patchpoint;
        let (number, program, index) = self.locate(ip).expect("by the interpreter's invariant 5");
        let handler = match program.code.entered(index) {
            Some(routine) => Choice::entry(self.owner(routine).2),
            None => {
                let handler = exec::code::Code::unfused(&program.progs, index);
                self.with_tiers(|tiers, core| tiers.probed(core, number.index(), index));
                handler
            }
        };
        let memory = self.memory.base();
        // SAFETY: the handler is the one for this instruction alone, and `memory` is this core's.
        unsafe { handler(ip, memory, self, 0.0, 0.0, 0.0) }
    }

    /// Gives frames to the calls that had none at an exit, and gives where to go on.
    pub(super) fn take_exit(&mut self, serial: u16, exit: u16) -> *const Instr {
        self.with_tiers(|tiers, core| {
            let record = &mut tiers.records[usize::from(serial) - 1];
            let (place, (exit, failures)) =
                (core.place(record.routine), &mut record.exits[usize::from(exit)]);
            if exit.reason == Reason::Declined {
                return core.loaded(place.program).entry(place.function);
            }
            // The frames cost nothing more, and going on is free.
            let budget = *core.memory.budget.left() - exit.counts + 1;
            for call in &exit.calls {
                if let Some(statement) = call.caller {
                    core.site.at = core.loaded(place.program).code.at(statement);
                }
                core.push_frame(call.routine);
                for &(spilled, word) in &call.locals {
                    core.memory.set(word, core.jit.spill[spilled as usize]);
                }
            }
            *core.memory.budget.left() = budget;
            core.poll_clock(None);

            let (statement, reason) = (exit.statement, exit.reason);
            *failures = failures.saturating_add(1);
            let is_news = reason == Reason::Cold
                || reason == Reason::Guard
                    && *failures >= MAX_FAILURES
                    && !tiers.notes[place.program].is_irregular.put(statement);
            let tier = &mut tiers.tiers[place.routine as usize];
            if is_news && tier.asked == serial {
                tier.stage = Stage::Warm;
            }
            tiers.warm(core, place.routine, EXIT_COUNTS);
            core.loaded(place.program).code.at(statement)
        })
    }
}
