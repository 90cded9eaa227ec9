//! Operations on fields, pointers and arrays, of `N` words. Each covers the case that needs no
//! warning, record or error.

use std::marker::PhantomData;

use crate::exec::Float;
use crate::exec::cursor::{Cursor, Flow, Op};
use crate::exec::ops::int;

macro_rules! access {
    ($($(#[$doc:meta])* $name:ident $(<$n:ident>)?, |$cx:ident| $work:expr;)+) => {$(
        $(#[$doc])*
        pub(crate) struct $name$(<const $n: usize>)?;

        // SAFETY: each covers one statement, and goes on to the next or stops.
        unsafe impl$(<const $n: usize>)? Op for $name$(<$n>)? {
            #[inline(always)]
            fn run($cx: &mut Cursor<'_>) -> Flow {
                match $work {
                    Some(()) => $cx.next(),
                    None => $cx.slow(),
                }
            }
        }
    )+};
}

/// `index` words past a pointer.
#[inline(always)]
fn indexed(pointer: u32, index: u32) -> u32 {
    pointer.wrapping_add(index.wrapping_mul(4))
}

access! {
    LoadPointer<N>, |cx| cx
        .visible_pointee::<N>(indexed(cx.a().get(), cx.b().get()))
        .map(|pointee| pointee.copy_to(cx.c()));

    StorePointer<N>, |cx| cx.unwatched_pointee::<N>(cx.b().get()).map(|at| at.copy_from(cx.a()));

    StoreIndexed<N>, |cx| cx
        .unwatched_pointee::<N>(indexed(cx.b().get(), cx.c().get()))
        .map(|pointee| pointee.copy_from(cx.a()));

    LoadArray<N>, |cx| cx
        .element::<N>((cx.instr().a / 4).wrapping_add(cx.b().get()))
        .map(|element| element.copy_to(cx.c()));

    /// For a lower bound of 0.
    CheckBound, |cx| if cx.a().get::<u32>() < cx.instr().d as u32 { Some(()) } else { None };
}

pub(crate) struct LoadField<const N: usize>;

// SAFETY: it covers one statement, and goes on to the next or stops.
unsafe impl<const N: usize> Op for LoadField<N> {
    const GIVES: u32 = N as u32;

    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let Some(field) = cx.field::<N>(cx.a().get(), cx.b().get()) else { return cx.slow() };
        let to = cx.c();
        for index in 0..N {
            let bits: u32 = field.word(index).get();
            to.word(index).set(bits);
            cx.latest[index] = f32::from_bits(bits);
        }
        cx.next()
    }
}

pub(crate) struct StoreField<const N: usize>;

// SAFETY: it covers one statement, and goes on to the next or stops.
unsafe impl<const N: usize> Op for StoreField<N> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let Some((field, _)) = cx.unwatched_field::<N>(cx.a().get(), cx.b().get()) else {
            return cx.slow_store::<N>();
        };
        field.copy_from(cx.c());
        cx.next()
    }
}

pub(crate) struct Address;

// SAFETY: it covers one statement, and goes on to the next or stops.
unsafe impl Op for Address {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let Some((_, address)) = cx.unwatched_field::<1>(cx.a().get(), cx.b().get()) else {
            return cx.slow_store::<1>();
        };
        cx.c().set(address);
        cx.next()
    }
}

pub(crate) struct GlobalAddress;

// SAFETY: it covers one statement, and goes on to the next or stops.
unsafe impl Op for GlobalAddress {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        cx.c().set(indexed(cx.instr().a, cx.b().get()));
        cx.next()
    }
}

/// `ADDRESS`, and a `STOREP` through its result.
pub(crate) struct AddressAndStore<const N: usize>;

// SAFETY: it covers two statements, and goes on past them or stops at the first.
unsafe impl<const N: usize> Op for AddressAndStore<N> {
    const STATEMENTS: usize = 2;

    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let Some((field, address)) = cx.unwatched_field::<N>(cx.a().get(), cx.b().get()) else {
            return cx.slow_store::<N>();
        };
        cx.c().set(address);
        cx.next();
        field.copy_from(cx.a());
        cx.next()
    }
}

/// What Hexen 2's opcodes do to a float through a pointer.
pub(crate) trait Update: 'static {
    /// Whether the new value also goes to `c`.
    const GIVES_RESULT: bool;

    fn apply(old: f32, by: f32) -> f32;
}

macro_rules! updates {
    ($($name:ident, $gives:literal, |$old:ident, $by:ident| $new:expr;)+) => {$(
        pub(crate) struct $name;

        impl Update for $name {
            const GIVES_RESULT: bool = $gives;

            #[inline(always)]
            fn apply($old: f32, $by: f32) -> f32 {
                $new
            }
        }
    )+};
}

updates! {
    Add, true, |old, by| old.plus(by);
    Subtract, true, |old, by| old.minus(by);
    Multiply, true, |old, by| old.times(by);
    Divide, true, |old, by| old.over(by);
    SetBits, false, |old, by| (int(old) | int(by)) as f32;
    ClearBits, false, |old, by| (int(old) & !int(by)) as f32;
}

pub(crate) struct UpdatePointer<U>(PhantomData<U>);

// SAFETY: it covers one statement, and goes on to the next or stops.
unsafe impl<U: Update> Op for UpdatePointer<U> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let Some(pointee) = cx.unwatched_pointee::<1>(cx.b().get()) else { return cx.slow() };
        let new = U::apply(pointee.word(0).get(), cx.a().get());
        pointee.word(0).set(new);
        if U::GIVES_RESULT {
            cx.c().set(new);
        }
        cx.next()
    }
}

/// When a state function runs next.
#[inline(always)]
pub(crate) fn next_think(time: f32) -> f32 {
    (f64::from(time) + 0.1) as f32
}

#[inline(always)]
fn set_state(cx: &Cursor<'_>) -> Option<()> {
    let words = cx.core.state?;
    let this = cx.global::<1>(words.this)?.word(0).get();
    let time = cx.global::<1>(words.time)?.word(0).get();
    let (nextthink, _) = cx.unwatched_field::<1>(this, words.nextthink)?;
    let (think, _) = cx.unwatched_field::<1>(this, words.think)?;
    let (frame, _) = cx.unwatched_field::<1>(this, words.frame)?;
    nextthink.word(0).set(next_think(time));
    think.copy_from(cx.b());
    frame.copy_from(cx.a());
    Some(())
}

access! {
    State, |cx| set_state(cx);
}
