//! Going into compiled code, and coming out.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;

use super::abi::{CALLING, DONE, FAILED, Native, RETURNED, RETURNED_LOW};
use super::compiler::Worker;
use super::decode::SPILL_WORDS;
use super::runtime::{Failure, Link};
use super::tiers::Tiers;
use crate::Result;
use crate::exec::cursor::native_stack;
use crate::exec::{BuiltinRunner, Core, Event, Instr};

/// How far compiled code may grow the native stack, with the builtins that call back into it.
const NATIVE_STACK_BYTES: usize = 128 << 10;

/// The JIT's part of a [`Core`].
pub(crate) struct State {
    /// `None` if it is off.
    pub(super) tiers: Option<Box<Tiers>>,
    /// The instruction that stopped with [`Stop::Patchpoint`](crate::exec::Stop::Patchpoint).
    pub(super) patchpoint: *const Instr,
    /// Where compiled code has just given up, and so must not be entered at once.
    pub(super) abandoned: *const Instr,
    /// Grows whenever compiled code that is running may have become wrong.
    pub(super) epoch: u64,
    /// How many entries into compiled code have yet to return.
    pub(super) entries: usize,
    /// No call with a frame starts once the native stack has grown down to here.
    pub(super) native_floor: usize,
    pub(super) link: Link,
    pub(super) failure: Option<Failure>,
    /// What a detour takes and gives.
    pub(super) detour: [u32; 2],
    pub(super) spill: [u32; SPILL_WORDS],
}

impl Default for State {
    fn default() -> Self {
        extern "C" fn unlinked(_: *mut ()) -> u32 {
            CALLING
        }
        Self {
            tiers: None,
            patchpoint: ptr::null(),
            abandoned: ptr::null(),
            epoch: 0,
            entries: 0,
            native_floor: 0,
            link: Link { call: unlinked, to: ptr::null_mut() },
            failure: None,
            detour: [0; 2],
            spill: [0; SPILL_WORDS],
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        let Some(mut tiers) = self.tiers.take() else { return };
        let compiler = tiers.worker.take().and_then(Worker::dismiss);
        if self.entries > 0 {
            // A builtin has replaced the machine that called it, and will return into its code.
            std::mem::forget((tiers, compiler));
        } else if let Some(compiler) = compiler {
            // SAFETY: no code is running, and nothing is left that could enter it.
            unsafe { compiler.free() };
        }
    }
}

/// One entry into compiled code.
struct Activation<'a, O> {
    runner: &'a mut O,
    /// Where the code takes its core to be.
    place: *const Core,
    /// Tells the machine from any that a builtin may put in its place.
    identity: *const Tiers,
    epoch: u64,
}

impl Native {
    /// Runs it on the core that gave it, and goes on in the interpreter up to the next event.
    #[inline(always)]
    pub(crate) fn run<O: BuiltinRunner>(self, runner: &mut O) -> Result<Event> {
        let core = runner.core();
        let (place, identity, epoch) = (ptr::from_ref(core), core.jit.identity(), core.jit.epoch);
        let mut activation = Activation { runner, place, identity, epoch };
        let to = &raw mut activation;
        // SAFETY: `to` is all that reaches the activation until the code returns.
        let core = unsafe { (*to).runner.core() };
        let outer =
            std::mem::replace(&mut core.jit.link, Link { call: builtin::<O>, to: to.cast() });
        if core.jit.entries == 0 {
            core.jit.native_floor = native_stack().saturating_sub(NATIVE_STACK_BYTES);
        }
        core.jit.entries += 1;
        let memory = core.memory.base();
        // SAFETY: `at_patchpoint` chose the code for this core and checked what it assumes. It stays
        // mapped while `entries` counts it.
        let status = unsafe { (self.code)(core, memory, self.selector) };

        let core = activation.runner.core();
        if core.jit.identity() == identity {
            core.jit.link = outer;
            core.jit.entries -= 1;
        }
        if status <= RETURNED_LOW && core.site.at == core.main.code.host() {
            return Ok(Event::Returned);
        }
        core.after_compiled(status)
    }
}

impl State {
    #[inline(always)]
    fn identity(&self) -> *const Tiers {
        self.tiers.as_deref().map_or(ptr::null(), ptr::from_ref)
    }
}

impl Core {
    #[inline(never)]
    fn after_compiled(&mut self, status: u32) -> Result<Event> {
        self.plan_pause(0);
        match status {
            RETURNED | RETURNED_LOW => self.refund(),
            DONE => {}
            CALLING => return self.start(),
            FAILED => match self.jit.failure.take() {
                Some(Failure::Error(error)) => return Err(error),
                Some(Failure::Panic(panic)) => resume_unwind(panic),
                None => unreachable!("whoever fails leaves the cause"),
            },
            _ => {
                self.jit.abandoned = self.take_exit((status >> 16) as u16, status as u16);
                return self.run(self.jit.abandoned);
            }
        }
        self.resume()
    }
}

/// # Safety
///
/// `activation` is the [`Activation`] of the code that calls, which holds no reference.
unsafe extern "C" fn builtin<O: BuiltinRunner>(activation: *mut ()) -> u32 {
    // SAFETY: the caller's promise.
    let Activation { runner, place, identity, epoch } =
        unsafe { &mut *activation.cast::<Activation<'_, O>>() };
    let depth = runner.core().depth;
    let outcome = catch_unwind(AssertUnwindSafe(|| runner.call_builtin()));
    let core = runner.core();
    assert!(ptr::eq(core, *place), "the core has moved from under compiled code");
    // A builtin may have put another machine in its place, or swapped it out and back.
    let is_same =
        core.jit.identity() == *identity && core.jit.link.to == activation && core.depth == depth;
    match outcome {
        Ok(Ok(())) if is_same && core.jit.epoch == *epoch && core.can_run_compiled() => {
            *core.memory.budget.left() -= 1;
            RETURNED
        }
        Ok(Ok(())) => DONE,
        Ok(Err(error)) => core.fail(Failure::Error(error)),
        Err(panic) => core.fail(Failure::Panic(panic)),
    }
}
