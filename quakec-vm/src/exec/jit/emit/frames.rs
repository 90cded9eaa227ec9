//! Calls and returns. They leave the machine just as the interpreter's do.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use fixedbitset::FixedBitSet;

use super::{Emitter, MEMORY};
use crate::exec::checks::IS_CHECKED;
use crate::exec::jit::abi::{self, offsets};
use crate::exec::jit::unit::{Callee, Exit, Framing, Reason};
use crate::exec::jit::{checks, runtime};
use crate::exec::{Frame, Instr, Routine, Span};
use crate::memory::BYTES_PER_COUNT;

/// More words than this are copied by a call.
const MAX_INLINE_COPY: u32 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Save,
    Restore,
}

impl Emitter<'_, '_> {
    fn routine(&mut self, index: u32) -> Value {
        self.address(self.unit.layout.routines + index as usize * size_of::<Routine>())
    }

    fn frame(&mut self, depth: Value) -> Value {
        let frames = self.address(self.unit.layout.frames);
        let offset = self.ins().imul_imm_u(depth, size_of::<Frame>() as i64);
        self.ins().iadd(frames, offset)
    }

    pub(super) fn prologue(&mut self) {
        // Whoever calls has made sure of the slack and the room that a call with no frame needs.
        self.cache.counts = 1;
        let Some(framing @ Framing { locals, .. }) = self.unit.framing else { return };
        self.cache.counts += locals.words * 4 / BYTES_PER_COUNT as u32;

        let declined = self.cold_block();
        let depth = self.load_core(I64, offsets::DEPTH);
        let [stack, budget] =
            [offsets::STACK_TOP, offsets::BUDGET].map(|at| self.load_core(I32, at));
        let room = self.unit.layout.stack_end.saturating_sub(locals.words * 4 + abi::STACK_MARGIN);
        for (order, value, limit) in [
            (IntCC::UnsignedLessThan, depth, abi::MAX_NATIVE_DEPTH as u32),
            (IntCC::UnsignedLessThanOrEqual, stack, room),
            (IntCC::UnsignedGreaterThanOrEqual, budget, abi::SLACK + self.cache.counts),
        ] {
            let flag = self.ins().icmp_imm_u(order, value, i64::from(limit));
            self.unless(flag, declined);
        }
        let (pointer, floor) =
            (self.ins().get_stack_pointer(I64), self.load_core(I64, offsets::NATIVE_FLOOR));
        let is_above = self.ins().icmp(IntCC::UnsignedGreaterThan, pointer, floor);
        self.unless(is_above, declined);
        let accepted = self.b.current_block().expect("`unless` made it");
        self.b.switch_to_block(declined);
        self.leave_by(Exit {
            statement: 0,
            reason: Reason::Declined,
            counts: 0,
            calls: Vec::new(),
        });
        self.b.switch_to_block(accepted);

        let (index, next_saved) = (self.unit.scopes[0].routine, offset_of!(Routine, next_saved));
        let (frame, routine) = (self.frame(depth), self.routine(index));
        let saved = self.ins().load(I64, MEMORY, routine, next_saved as i32);
        let all = self.ins().iconst(I64, i64::from(locals.words) << 32 | i64::from(locals.offset));
        self.ins().store(MEMORY, all, routine, next_saved as i32);
        for (offset, value) in [
            (offset_of!(Frame, caller), self.load_core(I64, offsets::SITE)),
            (offset_of!(Frame, saved), saved),
            (offset_of!(Frame, routine), self.int(index)),
            (offset_of!(Frame, stack), stack),
        ] {
            self.ins().store(MEMORY, value, frame, offset as i32);
        }
        let deeper = self.ins().iadd_imm_u(depth, 1);
        self.store_core(offsets::DEPTH, deeper);
        let top = self.ins().iadd_imm_u(stack, i64::from(locals.words) * 4);
        self.store_core(offsets::STACK_TOP, top);
        self.copy_locals(framing, saved, stack, Direction::Save);
    }

    pub(super) fn epilogue(&mut self, left: Value) {
        if let Some(framing) = self.unit.framing {
            let depth = self.load_core(I64, offsets::DEPTH);
            let depth = self.ins().iadd_imm_s(depth, -1);
            self.store_core(offsets::DEPTH, depth);
            let (frame, routine) = (self.frame(depth), self.routine(self.unit.scopes[0].routine));
            let caller = self.ins().load(I64, MEMORY, frame, offset_of!(Frame, caller) as i32);
            self.store_core(offsets::SITE, caller);
            let stack = self.ins().load(I32, MEMORY, frame, offset_of!(Frame, stack) as i32);
            self.store_core(offsets::STACK_TOP, stack);
            let saved = self.ins().load(I64, MEMORY, frame, offset_of!(Frame, saved) as i32);
            self.ins().store(MEMORY, saved, routine, offset_of!(Routine, next_saved) as i32);
            self.copy_locals(framing, saved, stack, Direction::Restore);
        }
        self.store_core(offsets::BUDGET, left);
        const { assert!(abi::RETURNED == 0 && abi::RETURNED_LOW == 1) };
        let is_low = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, left, i64::from(abi::SLACK));
        let status = self.ins().uextend(I32, is_low);
        self.ins().return_(&[status]);
    }

    /// `saved` is a [`Span`]: all the locals in a recursion, and otherwise those always saved.
    fn copy_locals(&mut self, framing: Framing, saved: Value, stack: Value, direction: Direction) {
        let Framing { locals, always_saved, recurses, .. } = framing;
        let stack = self.ins().uextend(I64, stack);
        let stack = self.b.ins().iadd(self.memory, stack);
        if always_saved.words == locals.words {
            return self.copy(locals, stack, direction, 4);
        }
        let recursion = if recurses { self.b.create_block() } else { self.cold_block() };
        let done = self.b.create_block();
        let words = self.ins().ushr_imm_u(saved, 32);
        let is_first = self.ins().icmp_imm_u(IntCC::NotEqual, words, i64::from(locals.words));
        self.unless(is_first, recursion);
        self.copy(always_saved, stack, direction, 4);
        self.ins().jump(done, &[]);

        self.b.switch_to_block(recursion);
        match direction {
            _ if !recurses => self.copy_by_call(locals, stack, direction),
            // They were just stored one by one, and a wider load would wait for them all.
            Direction::Save => self.copy(locals, stack, direction, 1),
            Direction::Restore => self.copy(locals, stack, direction, 4),
        }
        self.ins().jump(done, &[]);
        self.b.switch_to_block(done);
    }

    /// Copies between locals and the stack, `width` words at a time if there are so many.
    fn copy(&mut self, locals: Span, stack: Value, direction: Direction, width: u32) {
        if locals.words > MAX_INLINE_COPY {
            return self.copy_by_call(locals, stack, direction);
        }
        let (width, kind) = if width == 4 && locals.words >= 4 { (4, I32X4) } else { (1, I32) };
        for word in (0..locals.words).step_by(width as usize) {
            let offset = word.min(locals.words - width) as i32 * 4;
            let (home, kept) = ((self.memory, locals.offset as i32 + offset), (stack, offset));
            let (from, to) = if direction == Direction::Save { (home, kept) } else { (kept, home) };
            let value = self.ins().load(kind, MEMORY, from.0, from.1);
            self.ins().store(MEMORY, value, to.0, to.1);
        }
    }

    fn copy_by_call(&mut self, locals: Span, stack: Value, direction: Direction) {
        let home = self.b.ins().iadd_imm_u(self.memory, i64::from(locals.offset));
        let (from, to) = if direction == Direction::Save { (home, stack) } else { (stack, home) };
        if IS_CHECKED {
            let check = self.address(checks::check as *const () as usize);
            let bytes = self.address(locals.words as usize * 4);
            for first in [from, to] {
                self.call(check, &[self.core, first, bytes], None);
            }
        }
        let function = self.address(runtime::copy_words as *const () as usize);
        let words = self.int(locals.words);
        self.call(function, &[from, to, words], None);
    }

    pub(super) fn count(&mut self, routine: u32) {
        let (routine, offset) = (self.routine(routine), offset_of!(Routine, calls) as i32);
        let calls = self.ins().load(I64, MEMORY, routine, offset);
        let calls = self.ins().iadd_imm_u(calls, 1);
        self.ins().store(MEMORY, calls, routine, offset);
    }

    /// Brings the machine up to date, as it would be with the interpreter at this statement.
    fn settle(&mut self) {
        self.flush(|_| true);
        self.cache.forget_clean();
        self.pay();
        let statement = self.unit.steps[self.step].statement;
        let at = self.address(self.unit.layout.instrs + statement * size_of::<Instr>());
        self.store_core(offsets::SITE, at);
    }

    /// Calls code that gives a status, and passes on any but the one that lets this unit go on.
    fn call_with_status(&mut self, code: Value, arguments: &[Value]) {
        let status = self.call(code, arguments, Some(I32)).expect("it has a result");
        let next = self.b.create_block();
        self.b.ins().brif(status, self.leave, &[status.into()], next, &[]);
        self.b.switch_to_block(next);
    }

    /// `live` is what is needed after the call.
    pub(super) fn call_out(&mut self, callee: &Callee, live: &FixedBitSet) {
        let layout = self.unit.layout;
        let function = match *callee {
            Callee::Function(function) | Callee::Builtin { function, .. } => self.int(function),
            Callee::Value(ref value) => self.value(value, I32),
        };
        self.flush_shared();
        self.cache.keep(live);
        self.settle();
        let target = match *callee {
            Callee::Builtin { function, arguments } => {
                let both = self.ins().iconst(I64, i64::from(arguments) << 32 | i64::from(function));
                self.store_core(offsets::CALLEE_AND_ARGUMENTS, both);
                let [code, link] = offsets::LINK.map(|offset| self.load_core(I64, offset));
                return self.call_with_status(code, &[link]);
            }
            Callee::Function(function) => self.address(layout.targets + function as usize * 8),
            Callee::Value(_) => {
                // The last target is for every function that the main program lacks.
                let last = self.int(layout.functions);
                let index = self.ins().umin(function, last);
                let index = self.ins().uextend(I64, index);
                let (targets, offset) =
                    (self.address(layout.targets), self.ins().ishl_imm_u(index, 3));
                self.ins().iadd(targets, offset)
            }
        };
        let code = self.ins().load(I64, MEMORY, target, 0);
        self.call_with_status(code, &[self.core, self.memory, function]);
    }

    pub(super) fn perform(&mut self, handler: usize) {
        self.settle();
        let [code, handler] =
            [runtime::perform as *const () as usize, handler].map(|at| self.address(at));
        self.call_with_status(code, &[self.core, handler]);
    }
}
