//! The call sequence. A call finds the callee's entry, the entry pushes a frame and takes the
//! arguments, and a return pops the frame.

use crate::exec::cursor::{Cursor, Flow, Op, Operand};
use crate::exec::{Frame, Site, Stop};

#[inline(always)]
fn copy_vector(from: Operand, to: Operand) {
    (0..3).for_each(|index| to.word(index).set(from.word(index).get::<u32>()));
}

/// Copies a few words between two offsets in memory, more cheaply than a call of `memcpy`.
///
/// # Safety
///
/// Both runs of words are in memory.
#[inline(always)]
unsafe fn copy_words(cx: &Cursor<'_>, from: u32, to: u32, words: u32) {
    if words == 0 {
        return;
    }
    let (from, to, bytes) = (cx.raw(from), cx.raw(to), words as usize * 4);
    cx.core.check_bytes(from, bytes);
    cx.core.check_bytes(to, bytes);
    // SAFETY: every load and store below ends at or before `bytes`.
    unsafe {
        let word = |at: usize| to.add(at).cast::<u32>().write(from.add(at).cast::<u32>().read());
        let four = |at: usize| {
            to.add(at).cast::<u128>().write_unaligned(from.add(at).cast::<u128>().read_unaligned());
        };
        if words >= 4 {
            let mut at = 0;
            while at + 16 < bytes {
                four(at);
                at += 16;
                // Keeps the loop from becoming `memcpy`, whose call would spill every register.
                std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
            }
            four(bytes - 16);
        } else {
            word(0);
            word(words as usize / 2 * 4);
            word(bytes - 4);
        }
    }
}

/// Calls `a`, after copying the first `OPERANDS` arguments from `b` and `c`.
pub(crate) struct Call<const OPERANDS: usize>;

// SAFETY: it goes to an entry of the main program, or stops.
unsafe impl<const OPERANDS: usize> Op for Call<OPERANDS> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        if OPERANDS > 1 {
            copy_vector(cx.c(), cx.parameter(1));
        }
        if OPERANDS > 0 {
            copy_vector(cx.b(), cx.parameter(0));
        }
        let callee = cx.a().get();
        let entry = cx.core.main.entry(callee as usize);
        if entry.is_null() {
            cx.core.site = Site { at: cx.ip, callee, arguments: cx.instr().d as u32 };
            return cx.stop(Stop::Call);
        }
        cx.core.site.at = cx.ip;
        cx.ip = entry;
        Flow::Far
    }
}

/// Stands for any parameters in [`Enter`].
pub(crate) const ANY_PARAMETERS: usize = usize::MAX;

/// Enters a function with `COUNT` parameters, which are vectors where `VECTORS` has a bit.
pub(crate) struct Enter<const COUNT: usize, const VECTORS: u8>;

// SAFETY: `b` leads back to an instruction, and the frame that it pushes is whole.
unsafe impl<const COUNT: usize, const VECTORS: u8> Op for Enter<COUNT, VECTORS> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let index = cx.instr().d as u32;
        let core = &mut *cx.core;
        core.check_routine(index);
        let Some(frame) = core.frames.get_mut(core.depth) else {
            std::hint::cold_path();
            return cx.stop(Stop::Overflow);
        };
        // SAFETY: by invariant 2, `d` is a routine's index.
        let routine = unsafe { core.routines.get_unchecked_mut(index as usize) };
        let stack = core.stack_top;
        // Locals that are not saved count too, so that the limit is the same however they lie.
        let top = stack as usize + routine.locals.words as usize * 4;
        if top > core.memory.stack.end as usize {
            std::hint::cold_path();
            return cx.stop(Stop::Overflow);
        }
        core.stack_top = top as u32;
        core.depth += 1;
        routine.calls += 1;
        let saved = std::mem::replace(&mut routine.next_saved, routine.locals);
        *frame = Frame { caller: core.site.at, saved, routine: index, stack };
        let sizes = routine.parameter_words;
        // SAFETY: the locals are in memory by invariant 4, and the stack has room for all of them.
        unsafe { copy_words(cx, saved.offset, stack, saved.words) };

        let mut local = cx.raw(cx.instr().a).cast::<u32>();
        for (parameter, &size) in sizes.iter().enumerate().take(COUNT) {
            let size =
                if COUNT == ANY_PARAMETERS { size } else { 1 + 2 * (VECTORS >> parameter & 1) };
            for word in 0..usize::from(size).min(3) {
                cx.core.check_bytes(local.cast(), 4);
                // SAFETY: by invariant 4 the parameters are in memory, and this entry was chosen
                // for their sizes.
                unsafe {
                    local.write(cx.parameter(parameter).word(word).get());
                    local = local.add(1);
                }
            }
        }
        cx.ip = cx.ip.wrapping_byte_sub(cx.instr().b as usize);
        Flow::Jump
    }
}

/// Enters a function with so many locals that saving them adds to the runaway counter.
pub(crate) struct EnterLarge;

impl EnterLarge {
    pub(crate) const MIN_LOCALS: usize = 256;
}

// SAFETY: it does what `Enter` does.
unsafe impl Op for EnterLarge {
    fn run(cx: &mut Cursor<'_>) -> Flow {
        // All count, saved or not, so that the budget is the same however they lie.
        let locals = cx.core.routines[cx.instr().d as usize].locals;
        cx.core.memory.budget.sweep(locals.words as usize * 4);
        Enter::<ANY_PARAMETERS, 0>::run(cx)
    }
}

pub(crate) struct Return;

// SAFETY: an instruction follows every call, by invariant 3.
unsafe impl Op for Return {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        copy_vector(cx.a(), cx.result());
        let core = &mut *cx.core;
        let Some(&frame) = core.frames.get(core.depth.wrapping_sub(1)) else {
            std::hint::cold_path();
            return cx.stop(Stop::Halt);
        };
        core.depth -= 1;
        core.stack_top = frame.stack;
        core.check_routine(frame.routine);
        // SAFETY: a frame holds a routine's index.
        unsafe { core.routines.get_unchecked_mut(frame.routine as usize) }.next_saved = frame.saved;
        // SAFETY: whoever made the frame copied the same words the other way.
        unsafe { copy_words(cx, frame.stack, frame.saved.offset, frame.saved.words) };
        cx.ip = frame.caller.wrapping_add(1);
        Flow::Far
    }
}
