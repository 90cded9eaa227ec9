//! The Rust functions that compiled code calls.

use std::any::Any;
use std::ptr;

use super::abi::{
    CALLING, DONE, FAILED, MAX_NATIVE_DEPTH, RETURNED, RETURNED_LOW, SLACK, STACK_MARGIN,
};
use crate::exec::cursor::native_stack;
use crate::exec::{Core, Handler, Stop};
use crate::{Error, Function, Program, Str};

/// How compiled code runs the builtin at `site`: by calling `call` with `to`.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub call: unsafe extern "C" fn(*mut ()) -> u32,
    pub to: *mut (),
}

/// Nothing unwinds through compiled code.
pub(super) enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

impl Core {
    /// Whether compiled code would do just what the interpreter does. It tells no hook anything.
    #[inline(always)]
    pub(super) fn can_run_compiled(&mut self) -> bool {
        *self.memory.budget.left() > SLACK
            && self.memory.marks.thawed.is_empty()
            && !self.tracing.interprets
    }

    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.depth <= MAX_NATIVE_DEPTH
            && self.stack_top + STACK_MARGIN <= self.memory.stack.end
            && (self.jit.entries == 0 || native_stack() > self.jit.native_floor)
    }

    pub(super) fn fail(&mut self, failure: Failure) -> u32 {
        self.jit.failure = Some(failure);
        FAILED
    }
}

/// The [`Code`](super::abi::Code) of every function that has none of its own.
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
    // SAFETY: the link is that of the innermost activation, and `core` is not used again.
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
        debug_assert!(matches!(core.stop, Stop::Slow | Stop::Store { .. }));
        if let Err(error) = core.run_slow() {
            return core.fail(Failure::Error(error));
        }
    }
    match core.can_run_compiled() && core.has_room() {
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

/// Tells the watches of a write through a pointer, unless that needs the slow path. Gives whether
/// the write may go on.
pub(super) extern "C" fn record_write(core: &mut Core) {
    let [address, words] = core.jit.detour;
    let entities = &core.memory.entities;
    if address as usize >= entities.used().start * 4
        && entities.is_unwatched_address(address, words)
    {
        core.jit.detour[0] = 1;
        return;
    }
    let words = address / 4..address.div_ceil(4) + words;
    let may_write = words.start >= core.memory.globals.start
        && !core.memory.marks.any(words.start, words.len() as u32);
    if may_write {
        core.memory.entities.note_words(words);
    }
    core.jit.detour[0] = may_write.into();
}

/// 1 if they have the same text, 0 if not, and 2 if the interpreter must tell.
pub(super) extern "C" fn same_text(core: &mut Core, a: u32, b: u32) -> u32 {
    let budget = *core.memory.budget.left();
    let is_same = a == b || core.memory.same_text(Str::from_bits(a), Str::from_bits(b));
    let has_spent = std::mem::replace(core.memory.budget.left(), budget) != budget;
    if core.memory.deferred.take().is_some() || has_spent { 2 } else { is_same.into() }
}

/// # Safety
///
/// Both runs of words are in memory.
pub(super) unsafe extern "C" fn copy_words(from: *const u32, to: *mut u32, words: u32) {
    // SAFETY: the caller's promise.
    unsafe { ptr::copy(from, to, words as usize) }
}
