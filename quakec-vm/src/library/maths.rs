//! Builtins on floats. Each works in 64 bits where FTE does, and rounds once.

use super::rounded::{atan2, cos, pow, sin};
use crate::exec::Float;
use crate::{Builtins, Machine, Rest, to_int};

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(7, "random", random_between)
        .add(36, "rint", rint)
        .add(37, "floor", floor)
        .add(38, "ceil", |x: f32| -floor(-x))
        .add(43, "fabs", f32::abs)
        .add(60, "sin", sin)
        .add(61, "cos", cos)
        .add(62, "sqrt", f32::sqrt)
        .add(94, "min", |machine: &mut Machine, a: f32, b: f32, rest: Rest| {
            extreme(machine, a, b, rest, |x, y| x < y)
        })
        .add(95, "max", |machine: &mut Machine, a: f32, b: f32, rest: Rest| {
            extreme(machine, a, b, rest, |x, y| x > y)
        })
        .add(96, "bound", bound)
        .add(97, "pow", pow)
        .add(102, "anglemod", wrap_angle)
        .add(218, "bitshift", bitshift)
        .add(245, "mod", remainder)
        .add(471, "asin", |x: f32| libm::asin(x.into()) as f32)
        .add(472, "acos", |x: f32| libm::acos(x.into()) as f32)
        .add(473, "atan", |x: f32| libm::atan(x.into()) as f32)
        .add(474, "atan2", |y: f32, x: f32| atan2(y.into(), x.into()))
        .add(475, "tan", |x: f32| libm::tan(x.into()) as f32)
        .add(532, "log", logarithm)
        .add(0, "modulo", remainder)
        .add(0, "logarithm", logarithm)
        .add(0, "anglesub", anglesub);
}

/// What the `random` builtin gives: one of 32,768 evenly spaced values, never 0 or 1.
#[inline]
pub fn random(machine: &mut Machine) -> f32 {
    ((machine.random_bits() >> 17) as f32 + 0.5) / 32_768.0
}

#[inline]
fn random_between(machine: &mut Machine, first: Option<f32>, second: Option<f32>) -> f32 {
    let fraction = random(machine);
    match (first, second) {
        (Some(low), Some(high)) => low + fraction * (high - low),
        (Some(high), None) => fraction * high,
        _ => fraction,
    }
}

/// Halves go away from zero, and the result passes through an int.
#[inline]
pub(super) fn rint(x: f32) -> f32 {
    let nudged = f64::from(x) + 0.5_f64.copysign(x.into());
    if nudged.abs() < 2_147_483_648.0 { nudged as i32 as f32 } else { i32::MIN as f32 }
}

/// As `f32::floor`, which is a library call on processors that may lack SSE4.
#[inline]
fn floor(x: f32) -> f32 {
    const ALWAYS_WHOLE: f32 = 8_388_608.0;
    if x.abs() < ALWAYS_WHOLE {
        let nearest = ((x.abs() + ALWAYS_WHOLE) - ALWAYS_WHOLE).copysign(x);
        nearest - f32::from(nearest > x)
    } else {
        // As the instruction that compiled code uses, this quiets a NaN.
        x.plus(0.0)
    }
}

/// A tie or a NaN gives the second of two arguments, but the earliest of more.
#[inline]
fn extreme(machine: &Machine, a: f32, b: f32, rest: Rest, beats: impl Fn(f32, f32) -> bool) -> f32 {
    let better = |best, x| if beats(x, best) { x } else { best };
    if rest.indices().is_empty() {
        better(b, a)
    } else {
        rest.values(machine).fold(better(a, b), better)
    }
}

#[inline]
fn bound(low: f32, x: f32, high: f32) -> f32 {
    let raised = if x < low { low } else { x };
    if x > high { high } else { raised }
}

fn wrap_angle(angle: f32) -> f32 {
    if (0.0..360.0).contains(&angle) {
        return angle;
    }
    let rest = angle % 360.0;
    rest + if rest < 0.0 { 360.0 } else { 0.0 }
}

/// The shortest turn from `old` to `new`.
fn anglesub(new: f32, old: f32) -> f32 {
    let turn = new - old;
    if turn.abs() <= 180.0 {
        return turn;
    }
    let rest = turn % 360.0;
    rest + if rest.abs() > 180.0 { 360.0_f32.copysign(-rest) } else { 0.0 }
}

fn bitshift(bits: f32, left: f32) -> f32 {
    let (bits, left) = (to_int(bits), to_int(left));
    let count = left.unsigned_abs();
    (if left < 0 { bits.wrapping_shr(count) } else { bits.wrapping_shl(count) }) as f32
}

fn remainder(machine: &mut Machine, dividend: f32, divisor: f32) -> f32 {
    if divisor == 0.0 {
        machine.warn("mod by zero");
        return 0.0;
    }
    dividend - divisor * to_int(dividend / divisor) as f32
}

fn logarithm(x: f32, base: Option<f32>) -> f32 {
    (libm::log(x.into()) / base.map_or(1.0, |base| libm::log(base.into()))) as f32
}
