//! The call sequence. A call finds the callee's entry, the entry pushes a frame and takes the
//! arguments, and a return pops the frame.

use std::ptr;

use crate::exec::cursor::{Cursor, Flow, Op, Operand};
use crate::exec::{Frame, MAX_DEPTH, Site, Stop};

#[inline(always)]
fn copy_vector(from: Operand, to: Operand) {
    (0..3).for_each(|index| to.word(index).set(from.word(index).get::<u32>()));
}

/// Copies a few words, more cheaply than a call of `memcpy`.
///
/// # Safety
///
/// Both runs of words are in memory.
#[inline(always)]
unsafe fn copy_words(from: *const u8, to: *mut u8, words: u32) {
    let bytes = words as usize * 4;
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
        } else if words > 0 {
            word(0);
            word(words as usize / 2 * 4);
            word(bytes - 4);
        }
    }
}

/// Calls `a`, after copying the first `OPERANDS` arguments from `b` and `c`.
pub struct Call<const OPERANDS: usize>;

impl<const OPERANDS: usize> Op for Call<OPERANDS> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        if OPERANDS > 1 {
            copy_vector(cx.c(), cx.parameter(1));
        }
        if OPERANDS > 0 {
            copy_vector(cx.b(), cx.parameter(0));
        }
        let callee = cx.a().get();
        cx.core.site = Site { at: cx.ip, callee, arguments: cx.instr().d as u32 };
        let routine = cx.core.routines.get(callee as usize);
        cx.bounce(routine.map_or(ptr::null(), |routine| routine.entry))
    }
}

/// Stands for any parameters in [`Enter`].
pub const ANY_PARAMETERS: usize = usize::MAX;

/// Enters a function with `COUNT` parameters, which are vectors where `VECTORS` has a bit.
pub struct Enter<const COUNT: usize, const VECTORS: u8>;

impl<const COUNT: usize, const VECTORS: u8> Op for Enter<COUNT, VECTORS> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let (index, mut local) = (cx.instr().d as u32, cx.raw(cx.instr().a).cast::<u32>());
        let core = &mut *cx.core;
        // SAFETY: by invariant 2, `d` is a routine's index.
        let routine = unsafe { core.routines.get_unchecked_mut(index as usize) };
        let stack = core.stack_top;
        // Locals that are not saved count too, so that the limit is the same however they lie.
        let top = stack as usize + routine.locals.words as usize * 4;
        if core.depth >= MAX_DEPTH || top > core.memory.stack.end as usize {
            std::hint::cold_path();
            return cx.stop(Stop::Overflow);
        }
        let was_active = std::mem::replace(&mut routine.active, true);
        let saved = if was_active { routine.locals } else { routine.always_saved };
        let (body, sizes) = (routine.body, routine.parameter_words);
        core.frames[core.depth] =
            Frame { caller: core.site.at, routine: index, was_active, saved, stack };
        core.depth += 1;
        core.stack_top = top as u32;
        // SAFETY: the locals are in memory by invariant 4, and the stack has room for all of them.
        unsafe { copy_words(cx.raw(saved.offset), cx.raw(stack), saved.words) };

        for (parameter, &size) in sizes.iter().enumerate().take(COUNT) {
            let size =
                if COUNT == ANY_PARAMETERS { size } else { 1 + 2 * (VECTORS >> parameter & 1) };
            for word in 0..usize::from(size).min(3) {
                // SAFETY: by invariant 4 the parameters are in memory, and this entry was chosen
                // for their sizes.
                unsafe {
                    local.write(cx.parameter(parameter).word(word).get());
                    local = local.add(1);
                }
            }
        }
        cx.ip = body;
        Flow::Jump
    }
}

pub struct Return;

impl Op for Return {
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
        // SAFETY: `Enter` made the frame, from a routine's index.
        unsafe { core.routines.get_unchecked_mut(frame.routine as usize) }.active =
            frame.was_active;
        // SAFETY: `Enter` copied the same words the other way.
        unsafe { copy_words(cx.raw(frame.stack), cx.raw(frame.saved.offset), frame.saved.words) };
        cx.bounce(frame.caller.wrapping_add(1))
    }
}
