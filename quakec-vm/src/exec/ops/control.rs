//! Jumps within a function, and the ways in which operations are joined.

use std::marker::PhantomData;

use crate::Str;
use crate::exec::Stop;
use crate::exec::cursor::{Cursor, Flow, Op};
use crate::exec::ops::{Test, components};
use crate::progs::Opcode;

macro_rules! control {
    ($($(#[$doc:meta])* $name:ident $(<$flag:ident>)?, |$cx:ident| $flow:expr;)+) => {$(
        $(#[$doc])*
        pub(crate) struct $name$(<const $flag: bool>)?;

        // SAFETY: each covers one statement, and jumps only by the `d` of a jumping instruction.
        unsafe impl$(<const $flag: bool>)? Op for $name$(<$flag>)? {
            #[inline(always)]
            fn run($cx: &mut Cursor<'_>) -> Flow {
                $flow
            }
        }
    )+};
}

control! {
    Jump, |cx| cx.jump();

    /// A jump back, or out of the block.
    FarJump, |cx| {
        cx.jump();
        Flow::Far
    };

    If<WHEN>, |cx| cx.jump_if((cx.a().get::<u32>() != 0) == WHEN);

    /// As [`If`], with -0 false.
    IfFloat<WHEN>, |cx| cx.jump_if((cx.a().get::<u32>() << 1 != 0) == WHEN);

    Case, |cx| {
        let (value, case) = (cx.switched(), cx.a());
        let matches = match cx.core.switch.0 {
            Opcode::SWITCH_F => value.get::<f32>() == case.get::<f32>(),
            Opcode::SWITCH_V => components(value) == components(case),
            Opcode::SWITCH_S => {
                let (value, case) = (Str::from_bits(value.get()), Str::from_bits(case.get()));
                value == case || cx.test_strings(|memory| memory.same_text(value, case))
            }
            _ => value.get::<u32>() == case.get::<u32>(),
        };
        cx.jump_if(matches)
    };

    CaseRange, |cx| {
        let (value, low, high) = (cx.switched(), cx.a(), cx.b());
        let within = |index| {
            let [value, low, high] = [value, low, high].map(|x| x.word(index).get::<f32>());
            value >= low && value <= high
        };
        let matches = match cx.core.switch.0 {
            Opcode::SWITCH_F => within(0),
            Opcode::SWITCH_V => within(0) && within(1) && within(2),
            Opcode::SWITCH_S => return cx.slow(),
            _ => (low.get::<i32>()..=high.get()).contains(&value.get()),
        };
        cx.jump_if(matches)
    };

    /// A statement that only the slow path runs.
    Slow, |cx| cx.slow();

    Halt, |cx| cx.stop(Stop::Halt);
}

/// Remembers a value, and how the `SWITCH` opcode numbered `KIND` compares it.
pub(crate) struct Switch<const KIND: u32>;

// SAFETY: it jumps by its own `d`, and remembers an operand.
unsafe impl<const KIND: u32> Op for Switch<KIND> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        cx.core.switch = (Opcode::from_number(KIND).unwrap_or(Opcode::SWITCH_E), cx.instr().a);
        cx.jump()
    }
}

/// A test, and a branch on its outcome that is taken if that is `WHEN`.
pub(crate) struct Branch<T, const WHEN: bool>(PhantomData<T>);

// SAFETY: the test leaves the cursor alone, and the second statement is a jump.
unsafe impl<T: Test, const WHEN: bool> Op for Branch<T, WHEN> {
    const STATEMENTS: usize = 2;

    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let (holds, outcome) = (T::holds(cx), cx.c());
        cx.next();
        let flow = cx.jump_if(holds == WHEN);
        outcome.set(if (flow == Flow::Jump) == WHEN { T::TRUE } else { 0 });
        flow
    }
}

/// An operation whose operand `a`, or `b`, is the result of the statement before it.
pub(crate) struct Fed<O, const A: bool, const B: bool>(PhantomData<O>);

// SAFETY: it does what `O` does.
unsafe impl<O: Op, const A: bool, const B: bool> Op for Fed<O, A, B> {
    const STATEMENTS: usize = O::STATEMENTS;
    const GIVES: u32 = O::GIVES;

    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        cx.fed = [A, B];
        let flow = O::run(cx);
        cx.fed = [false; 2];
        flow
    }
}

/// Two operations for the price of one dispatch.
pub(crate) struct Then<A, B>(PhantomData<(A, B)>);

// SAFETY: `B` starts only where `A` has gone on to its statement.
unsafe impl<A: Op, B: Op> Op for Then<A, B> {
    const STATEMENTS: usize = A::STATEMENTS + B::STATEMENTS;

    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        match A::run(cx) {
            Flow::Next => B::run(cx),
            flow => flow,
        }
    }
}
