//! The border between Rust and compiled code: going in, what it calls, and coming out.
//!
//! Compiled code gives a status. On any but [`RETURNED`], each compiled caller returns it too,
//! touching nothing. That loses no state, since at a call the machine is as the interpreter would
//! have left it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;

use super::compiler::Worker;
use super::decode::{MAX_UNFRAMED_DEPTH, MAX_UNFRAMED_LOCALS, SPILL_WORDS};
use super::tiers::Tiers;
use crate::exec::cursor::native_stack;
use crate::exec::{Core, Event, Handler, Instr, MAX_DEPTH, Outside, Stop};
use crate::{Error, Function, Program, Result, Str};

/// Takes the core, its memory and a selector: the function that is called, or [`RESUME`] and the
/// index of a point.
pub(super) type Code = unsafe extern "C" fn(*mut Core, *mut u8, u32) -> u32;
pub(super) const RESUME: u32 = 1 << 30;

/// The call at `site` has returned, and has paid for that.
pub(super) const RETURNED: u32 = 0;
/// The same, and the budget has lost its slack.
pub(super) const RETURNED_LOW: u32 = 1;
/// The statement at `site` is done, and going on from it costs a turn.
const DONE: u32 = 2;
/// The call at `site` has yet to begin.
const CALLING: u32 = 3;
const FAILED: u32 = 4;
pub(super) const MAX_EXITS: usize = 1 << 16;

/// The status for one of a unit's exits.
pub(super) fn exit_status(serial: u16, exit: usize) -> u32 {
    u32::from(serial) << 16 | exit as u32
}

/// Compiled code looks at the budget only at loops, returns and calls with frames, and runs only
/// while there is this much. A unit and a callee with no frame take less between them, so the
/// budget always runs out in the interpreter.
pub(super) const SLACK: u32 = 512;
/// Likewise it runs only while the stacks have room for the calls that have no frames.
pub(super) const MAX_NATIVE_DEPTH: usize = MAX_DEPTH - MAX_UNFRAMED_DEPTH as usize - 1;
pub(super) const STACK_MARGIN: u32 = MAX_UNFRAMED_DEPTH * MAX_UNFRAMED_LOCALS * 4;
/// How far it may grow the native stack, with the builtins that call back into it.
const NATIVE_STACK_BYTES: usize = 128 << 10;

/// Where compiled code finds the parts of a [`Core`].
pub(super) mod offsets {
    use std::mem::offset_of;

    use crate::exec::Core;
    use crate::memory::{Entities, Memory};

    pub(crate) const BUDGET: usize = offset_of!(Core, memory.budget);
    pub(crate) const ENTITY_COUNT: usize =
        offset_of!(Core, memory.entities) + Entities::COUNT_OFFSET;
    pub(crate) const TOP: usize = offset_of!(Core, memory) + Memory::TOP_OFFSET;
    pub(crate) const DEPTH: usize = offset_of!(Core, depth);
    pub(crate) const STACK_TOP: usize = offset_of!(Core, stack_top);
    pub(crate) const SITE: usize = offset_of!(Core, site.at);
    pub(crate) const CALLEE_AND_ARGUMENTS: usize = offset_of!(Core, site.callee);
    pub(crate) const SWITCH: [usize; 2] = [offset_of!(Core, switch.0), offset_of!(Core, switch.1)];
    pub(crate) const CLOCK_SEEN: usize = offset_of!(Core, clock_seen);
    pub(crate) const LINK: [usize; 2] =
        [offset_of!(Core, jit.link.call), offset_of!(Core, jit.link.to)];
    pub(crate) const DETOUR: usize = offset_of!(Core, jit.detour);
    pub(crate) const NATIVE_FLOOR: usize = offset_of!(Core, jit.native_floor);
    pub(crate) const SPILL: usize = offset_of!(Core, jit.spill);
}

/// The JIT's part of a [`Core`].
pub(crate) struct State {
    /// `None` if it is off.
    pub(super) tiers: Option<Box<Tiers>>,
    /// The instruction that stopped with [`Stop::Attend`].
    pub(super) attended: *const Instr,
    /// Where compiled code has just given up, and so must not be entered at once.
    pub(super) abandoned: *const Instr,
    /// Grows whenever compiled code that is running may have become wrong.
    pub(super) epoch: u64,
    /// How many entries into compiled code have yet to return.
    entries: usize,
    /// No call with a frame starts once the native stack has grown down to here.
    native_floor: usize,
    link: Link,
    failure: Option<Failure>,
    /// What a detour takes and gives.
    detour: [u32; 2],
    pub(super) spill: [u32; SPILL_WORDS],
}

impl Default for State {
    fn default() -> Self {
        extern "C" fn unlinked(_: *mut ()) -> u32 {
            CALLING
        }
        Self {
            tiers: None,
            attended: ptr::null(),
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

/// How compiled code runs the builtin at `site`: by calling `call` with `to`.
#[derive(Clone, Copy)]
struct Link {
    call: unsafe extern "C" fn(*mut ()) -> u32,
    to: *mut (),
}

/// Nothing unwinds through compiled code.
enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

/// One entry into compiled code.
struct Visit<'a, O> {
    outside: &'a mut O,
    /// Tells the machine from any that a builtin may put in its place.
    identity: *const Tiers,
    epoch: u64,
}

/// Compiled code that is ready to run. Only [`Core::attend`] makes one.
pub(crate) struct Native {
    pub(super) code: Code,
    pub(super) selector: u32,
}

impl Native {
    /// Runs it on the core that gave it, and goes on in the interpreter up to the next event.
    #[inline]
    pub(crate) fn run<O: Outside>(self, outside: &mut O) -> Result<Event> {
        let state = &outside.core().jit;
        let (identity, epoch) = (state.identity(), state.epoch);
        let mut visit = Visit { outside, identity, epoch };
        let to = &raw mut visit;
        // SAFETY: `to` is all that reaches the visit until the code returns.
        let core = unsafe { (*to).outside.core() };
        let outer =
            std::mem::replace(&mut core.jit.link, Link { call: builtin::<O>, to: to.cast() });
        if core.jit.entries == 0 {
            core.jit.native_floor = native_stack().saturating_sub(NATIVE_STACK_BYTES);
        }
        core.jit.entries += 1;
        let memory = core.memory.base();
        // SAFETY: `attend` chose the code for this core and checked what it assumes. It stays
        // mapped while `entries` counts it.
        let status = unsafe { (self.code)(core, memory, self.selector) };

        let core = visit.outside.core();
        if core.jit.identity() == identity {
            core.jit.link = outer;
            core.jit.entries -= 1;
        }
        if status <= RETURNED_LOW && core.site.at == core.main.code.host() {
            return Ok(Event::Returned);
        }
        core.land(status)
    }
}

impl State {
    #[inline(always)]
    fn identity(&self) -> *const Tiers {
        self.tiers.as_deref().map_or(ptr::null(), ptr::from_ref)
    }
}

impl Core {
    /// Whether compiled code would do just what the interpreter does. It keeps no lookout.
    #[inline(always)]
    pub(super) fn is_calm(&mut self) -> bool {
        *self.memory.budget.left() > SLACK
            && self.memory.constants.thawed.is_empty()
            && self.lookout.is_none()
    }

    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.depth <= MAX_NATIVE_DEPTH
            && self.stack_top + STACK_MARGIN <= self.memory.stack.end
            && (self.jit.entries == 0 || native_stack() > self.jit.native_floor)
    }

    #[inline(never)]
    fn land(&mut self, status: u32) -> Result<Event> {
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

    fn fail(&mut self, failure: Failure) -> u32 {
        self.jit.failure = Some(failure);
        FAILED
    }
}

/// # Safety
///
/// `visit` is the [`Visit`] of the code that calls, which holds no reference.
unsafe extern "C" fn builtin<O: Outside>(visit: *mut ()) -> u32 {
    // SAFETY: the caller's promise.
    let Visit { outside, identity, epoch } = unsafe { &mut *visit.cast::<Visit<'_, O>>() };
    let depth = outside.core().depth;
    let outcome = catch_unwind(AssertUnwindSafe(|| outside.call_builtin()));
    let core = outside.core();
    // A builtin may have put another machine in its place, or swapped it out and back.
    let is_same =
        core.jit.identity() == *identity && core.jit.link.to == visit && core.depth == depth;
    match outcome {
        Ok(Ok(())) if is_same && core.jit.epoch == *epoch && core.is_calm() => {
            *core.memory.budget.left() -= 1;
            RETURNED
        }
        Ok(Ok(())) => DONE,
        Ok(Err(error)) => core.fail(Failure::Error(error)),
        Err(panic) => core.fail(Failure::Panic(panic)),
    }
}

/// The [`Code`] of every function that has none of its own.
///
/// # Safety
///
/// Compiled code calls it with its own core, once it has set `site.at`.
pub(super) unsafe extern "C" fn uncompiled(core: *mut Core, _: *mut u8, function: u32) -> u32 {
    // SAFETY: the caller's promise.
    let core = unsafe { &mut *core };
    (core.site.callee, core.site.arguments) = (function, core.stopped().d as u32);
    if Function(function).program() != Program::MAIN
        || !core.main.entry(function as usize).is_null()
    {
        core.warm_by_exit(Function(function));
        return CALLING;
    }
    let Link { call, to } = core.jit.link;
    // SAFETY: the link is that of the innermost visit, and `core` is not used again.
    unsafe { call(to) }
}

/// Has the interpreter run the statement at `site`, which neither jumps nor calls.
///
/// # Safety
///
/// As for [`uncompiled`]. `handler` was chosen for that statement, and runs no other.
#[expect(improper_ctypes_definitions, reason = "compiled code only passes the handler on")]
pub(super) unsafe extern "C" fn perform(core: &mut Core, handler: Handler) -> u32 {
    let (ip, memory) = (core.site.at, core.memory.base());
    // SAFETY: the caller's promise.
    if unsafe { handler(ip, memory, core, 0.0, 0.0, 0.0) }.is_null() {
        debug_assert!(matches!(core.stop, Stop::Checked | Stop::Store { .. }));
        if let Err(error) = core.run_checked() {
            return core.fail(Failure::Error(error));
        }
    }
    match core.is_calm() && core.has_room() {
        true => RETURNED,
        false if core.ends_block() => DONE,
        false => RETURNED_LOW,
    }
}

/// Tells some watches of a store to an entity that exists.
pub(super) extern "C" fn record_store(core: &mut Core) {
    let [entity, watches] = core.jit.detour;
    core.memory.entities.record(crate::Entity(entity), watches as u16);
}

/// Tells the watches of a write through a pointer, unless that needs the checked path. Gives whether
/// the write may go on.
pub(super) extern "C" fn record_write(core: &mut Core) {
    let [address, words] = core.jit.detour;
    let words = address / 4..address.div_ceil(4) + words;
    let may_write = words.start >= core.memory.globals.start
        && !core.memory.constants.any(words.start, words.len() as u32);
    if may_write {
        core.memory.entities.note_words(words);
    }
    core.jit.detour[0] = may_write.into();
}

/// 1 if they have the same text, 0 if not, and 2 if the interpreter must tell.
pub(super) extern "C" fn same_text(core: &mut Core, a: u32, b: u32) -> u32 {
    let (budget, bad_string) = (*core.memory.budget.left(), core.memory.bad_string.take());
    let is_same = a == b || core.memory.same_text(Str(a), Str(b));
    let has_spent = std::mem::replace(core.memory.budget.left(), budget) != budget;
    if core.memory.bad_string.replace(bad_string).is_some() || has_spent {
        2
    } else {
        is_same.into()
    }
}

/// # Safety
///
/// Both runs of words are in memory.
pub(super) unsafe extern "C" fn copy_words(from: *const u32, to: *mut u32, words: u32) {
    // SAFETY: the caller's promise.
    unsafe { ptr::copy(from, to, words as usize) }
}
