//! Operations that touch nothing but their operands, and so cannot fail.

use std::marker::PhantomData;

use crate::exec::cursor::{Cursor, Flow, Op, Operand};
use crate::exec::{Float, dot};
use crate::{Str, to_int};

/// As [`to_int`], in the one instruction that it describes.
#[inline(always)]
pub(crate) fn int(x: f32) -> i32 {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm_cvttss_si32, _mm_set_ss};
        // SAFETY: every x86-64 processor has SSE.
        let int = unsafe { _mm_cvttss_si32(_mm_set_ss(x)) };
        debug_assert_eq!(int, to_int(x));
        int
    }
    #[cfg(not(target_arch = "x86_64"))]
    to_int(x)
}

fn long(x: f64) -> i64 {
    if x.abs() < 2f64.powi(63) { x as i64 } else { i64::MIN }
}

/// x86 has only the signed conversion, so C compilers take 2^63 off a large value and put it back.
fn unsigned_long(x: f64) -> u64 {
    if x >= 2f64.powi(63) { long(x - 2f64.powi(63)) as u64 ^ 1 << 63 } else { long(x) as u64 }
}

/// Whether a float's bits are neither 0 nor -0.
#[inline(always)]
fn truthy(bits: u32) -> bool {
    bits << 1 != 0
}

macro_rules! op {
    ($name:ident, $gives:expr, |$cx:ident| $work:expr) => {
        pub(crate) struct $name;

        // SAFETY: each covers one statement, and goes on to the next.
        unsafe impl Op for $name {
            const GIVES: u32 = $gives;

            #[inline(always)]
            fn run($cx: &mut Cursor<'_>) -> Flow {
                $work;
                $cx.next()
            }
        }
    };
}

/// Each reads the operands that it names, and writes the one after the arrow.
macro_rules! scalar {
    ($($name:ident($($operand:ident: $kind:ty),+) -> $to:ident = $value:expr;)+) => {$(
        op!($name, 0, |cx| {
            $(let $operand: $kind = cx.$operand().get();)+
            cx.$to().set($value)
        });
    )+};
}

/// Each makes the float `c` of the floats `a` and `b`.
macro_rules! float {
    ($($name:ident($a:ident, $b:ident) = $value:expr;)+) => {$(
        op!($name, 1, |cx| {
            let ($a, $b): (f32, f32) = (cx.a().get(), cx.b().get());
            cx.latest[0] = $value;
            cx.c().set(cx.latest[0])
        });
    )+};
}

float! {
    AddF(a, b) = a.plus(b);
    SubF(a, b) = a.minus(b);
    MulF(a, b) = a.times(b);
    DivF(a, b) = a.over(b);
    BitAndF(a, b) = (int(a) & int(b)) as f32;
    BitOrF(a, b) = (int(a) | int(b)) as f32;
}

scalar! {
    Move(a: u32) -> b = a;
    Move64(a: u64) -> b = a;
    MoveIToF(a: i32) -> b = a as f32;
    MoveFToI(a: f32) -> b = int(a);

    AddToF(a: f32, b: f32) -> b = b.plus(a);
    SubToF(a: f32, b: f32) -> b = b.minus(a);
    MulToF(a: f32, b: f32) -> b = b.times(a);
    DivToF(a: f32, b: f32) -> b = b.over(a);
    BitSetToF(a: f32, b: f32) -> b = (int(b) | int(a)) as f32;
    BitClearToF(a: f32, b: f32) -> b = (int(b) & !int(a)) as f32;

    AddI(a: i32, b: i32) -> c = a.wrapping_add(b);
    SubI(a: i32, b: i32) -> c = a.wrapping_sub(b);
    MulI(a: i32, b: i32) -> c = a.wrapping_mul(b);
    DivI(a: i32, b: i32) -> c = if b == 0 { 0 } else { a.saturating_div(b) };
    DivU(a: u32, b: u32) -> c = a.checked_div(b).unwrap_or(0);
    BitAndI(a: u32, b: u32) -> c = a & b;
    BitOrI(a: u32, b: u32) -> c = a | b;
    BitXorI(a: u32, b: u32) -> c = a ^ b;
    ShiftLeftI(a: i32, b: u32) -> c = a.wrapping_shl(b);
    ShiftRightI(a: i32, b: u32) -> c = a.wrapping_shr(b);
    ShiftRightU(a: u32, b: u32) -> c = a.wrapping_shr(b);
    AddWords(a: u32, b: u32) -> c = a.wrapping_add(b.wrapping_mul(4));
    AddBytes(a: i32, b: f32) -> c = a.wrapping_add(int(b));

    AddFI(a: f32, b: i32) -> c = a.plus(b as f32);
    SubFI(a: f32, b: i32) -> c = a.minus(b as f32);
    SubIF(a: i32, b: f32) -> c = (a as f32).minus(b);
    MulFI(a: f32, b: i32) -> c = a.times(b as f32);
    DivFI(a: f32, b: i32) -> c = a.over(b as f32);
    DivIF(a: i32, b: f32) -> c = (a as f32).over(b);
    BitAndFI(a: f32, b: i32) -> c = int(a) & b;
    BitOrFI(a: f32, b: i32) -> c = int(a) | b;

    AddL(a: i64, b: i64) -> c = a.wrapping_add(b);
    SubL(a: i64, b: i64) -> c = a.wrapping_sub(b);
    MulL(a: i64, b: i64) -> c = a.wrapping_mul(b);
    DivL(a: i64, b: i64) -> c = if b == 0 { 0 } else { a.saturating_div(b) };
    DivUL(a: u64, b: u64) -> c = a.checked_div(b).unwrap_or(0);
    BitAndL(a: u64, b: u64) -> c = a & b;
    BitOrL(a: u64, b: u64) -> c = a | b;
    BitXorL(a: u64, b: u64) -> c = a ^ b;
    ShiftLeftL(a: i64, b: u32) -> c = a.wrapping_shl(b);
    ShiftRightL(a: i64, b: u32) -> c = a.wrapping_shr(b);
    ShiftRightUL(a: u64, b: u32) -> c = a.wrapping_shr(b);
    AddD(a: f64, b: f64) -> c = a.plus(b);
    SubD(a: f64, b: f64) -> c = a.minus(b);
    MulD(a: f64, b: f64) -> c = a.times(b);
    DivD(a: f64, b: f64) -> c = a.over(b);

    IToF(a: i32) -> c = a as f32;
    FToI(a: f32) -> c = int(a);
    UToF(a: u32) -> c = a as f32;
    FToU(a: f32) -> c = long(a.into()) as u32;
    UToL(a: u32) -> c = i64::from(a);
    IToL(a: i32) -> c = i64::from(a);
    LToI(a: i64) -> c = a as i32;
    FToD(a: f32) -> c = f64::from(a);
    DToF(a: f64) -> c = a as f32;
    LToF(a: i64) -> c = a as f32;
    FToL(a: f32) -> c = long(a.into());
    LToD(a: i64) -> c = a as f64;
    DToL(a: f64) -> c = long(a);
    ULToD(a: u64) -> c = a as f64;
    DToUL(a: f64) -> c = unsigned_long(a);
    ULToF(a: u64) -> c = a as f32;
    FToUL(a: f32) -> c = unsigned_long(a.into());

    // `b` is the bit field's width + 256 * its position.
    BitsOfI(a: i32, b: u32) -> c = a.wrapping_shl(above(b)).wrapping_shr(32u32.wrapping_sub(b));
    BitsOfU(a: u32, b: u32) -> c = a.wrapping_shl(above(b)).wrapping_shr(32u32.wrapping_sub(b));
    BitsInto(a: u32, b: u32, c: u32) -> c = {
        let mask = (1u32.wrapping_shl(b) - 1).wrapping_shl(b >> 8);
        c & !mask | a.wrapping_shl(b >> 8) & mask
    };
}

/// How many bits lie above a bit field.
fn above(field: u32) -> u32 {
    32u32.wrapping_sub(field & 0xff).wrapping_sub(field >> 8)
}

/// Each goes one component at a time, which shows when operands overlap. A scalar is read first.
macro_rules! vector {
    ($gives:literal => $($name:ident($($each:ident),+ $(; $once:ident: $kind:ty)?) -> $to:ident = $value:expr;)+) => {$(
        op!($name, $gives, |cx| {
            $(let $once: $kind = cx.$once().get();)?
            let to = cx.$to();
            $(let $each = cx.$each();)+
            for index in 0..3 {
                $(let $each: f32 = $each.component(index);)+
                let value = $value;
                to.word(index).set(value);
                if $gives > 0 {
                    cx.latest[index] = value;
                }
            }
        });
    )+};
}

vector! { 3 =>
    AddV(a, b) -> c = a.plus(b);
    SubV(a, b) -> c = a.minus(b);
    MulVF(a; b: f32) -> c = a.times(b);
    MulVI(a; b: i32) -> c = a.times(b as f32);
    DivVF(a; b: f32) -> c = a.over(b);
}

vector! { 0 =>
    MoveV(a) -> b = a;
    AddToV(a, b) -> b = b.plus(a);
    SubToV(a, b) -> b = b.minus(a);
    MulToVF(b; a: f32) -> b = b.times(a);
}

#[inline(always)]
pub(crate) fn components(vector: Operand) -> [f32; 3] {
    [vector.component(0), vector.component(1), vector.component(2)]
}

op!(Dot, 1, |cx| {
    let (a, b) = (components(cx.a()), components(cx.b()));
    cx.latest[0] = dot(a.into(), b.into());
    cx.c().set(cx.latest[0])
});

/// A comparison or other test, which [`Set`] and [`Branch`](super::Branch) make into operations.
///
/// # Safety
///
/// `holds` leaves the cursor where it is, and keeps the invariants of the core.
pub(crate) unsafe trait Test: 'static {
    /// The word that stands for true.
    const TRUE: u32;

    fn holds(cx: &mut Cursor<'_>) -> bool;
}

macro_rules! tests {
    ($truth:expr => $($name:ident($($operand:ident: $kind:ty),+) = $holds:expr;)+) => {$(
        pub(crate) struct $name;

        // SAFETY: each only reads its operands.
        unsafe impl Test for $name {
            const TRUE: u32 = $truth;

            #[inline(always)]
            fn holds(cx: &mut Cursor<'_>) -> bool {
                $(let $operand: $kind = cx.$operand().get();)+
                $holds
            }
        }
    )+};
}

tests! { 1f32.to_bits() =>
    EqF(a: f32, b: f32) = a == b;
    NeF(a: f32, b: f32) = a != b;
    LtF(a: f32, b: f32) = a < b;
    LeF(a: f32, b: f32) = a <= b;
    AndF(a: u32, b: u32) = truthy(a) & truthy(b);
    OrF(a: u32, b: u32) = truthy(a | b);
    NotF(a: u32) = !truthy(a);
    EqV(a: [f32; 3], b: [f32; 3]) = a == b;
    NeV(a: [f32; 3], b: [f32; 3]) = a != b;
    NotV(a: [f32; 3]) = a == [0.0; 3];
    EqWord(a: u32, b: u32) = a == b;
    NeWord(a: u32, b: u32) = a != b;
    NotWord(a: u32) = a == 0;
    NotFunction(a: u32) = a << 8 == 0;
}

tests! { 1 =>
    EqI(a: i32, b: i32) = a == b;
    NeI(a: i32, b: i32) = a != b;
    LtI(a: i32, b: i32) = a < b;
    LeI(a: i32, b: i32) = a <= b;
    LtU(a: u32, b: u32) = a < b;
    LeU(a: u32, b: u32) = a <= b;
    AndI(a: i32, b: i32) = (a != 0) & (b != 0);
    OrI(a: i32, b: i32) = a | b != 0;
    NotI(a: i32) = a == 0;
    EqFI(a: f32, b: i32) = a == b as f32;
    NeFI(a: f32, b: i32) = a != b as f32;
    LtFI(a: f32, b: i32) = a < b as f32;
    LeFI(a: f32, b: i32) = a <= b as f32;
    GtFI(a: f32, b: i32) = a > b as f32;
    GeFI(a: f32, b: i32) = a >= b as f32;
    AndFI(a: f32, b: i32) = (a != 0.0) & (b != 0);
    OrFI(a: f32, b: i32) = (a != 0.0) | (b != 0);
    EqL(a: i64, b: i64) = a == b;
    NeL(a: i64, b: i64) = a != b;
    LtL(a: i64, b: i64) = a < b;
    LeL(a: i64, b: i64) = a <= b;
    LtUL(a: u64, b: u64) = a < b;
    LeUL(a: u64, b: u64) = a <= b;
    EqD(a: f64, b: f64) = a == b;
    NeD(a: f64, b: f64) = a != b;
    LtD(a: f64, b: f64) = a < b;
    LeD(a: f64, b: f64) = a <= b;
}

/// Whether two strings have the same text, or with `false`, whether they differ.
pub(crate) struct EqS<const EQUAL: bool>;

// SAFETY: it only reads its operands and their strings.
unsafe impl<const EQUAL: bool> Test for EqS<EQUAL> {
    const TRUE: u32 = 1f32.to_bits();

    #[inline(always)]
    fn holds(cx: &mut Cursor<'_>) -> bool {
        let (a, b) = (Str::from_bits(cx.a().get()), Str::from_bits(cx.b().get()));
        (a == b || cx.test_strings(|memory| memory.same_text(a, b))) == EQUAL
    }
}

pub(crate) struct NotS;

// SAFETY: it only reads its operand and its string.
unsafe impl Test for NotS {
    const TRUE: u32 = 1f32.to_bits();

    #[inline(always)]
    fn holds(cx: &mut Cursor<'_>) -> bool {
        let string = Str::from_bits(cx.a().get());
        cx.test_strings(|memory| memory.first_byte(string) == 0)
    }
}

/// Stores a test's outcome.
pub(crate) struct Set<T>(PhantomData<T>);

// SAFETY: the test leaves the cursor alone, and it goes on to the next statement.
unsafe impl<T: Test> Op for Set<T> {
    #[inline(always)]
    fn run(cx: &mut Cursor<'_>) -> Flow {
        let holds = T::holds(cx);
        cx.c().set(u32::from(holds) * T::TRUE);
        cx.next()
    }
}
