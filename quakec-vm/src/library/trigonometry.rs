//! Sines, cosines and arctangents, worked out in 64 bits and rounded to 32 as FTE does.
//!
//! For a sine or cosine, a short series is within [`DOUBT`] of the truth, which nearly always
//! settles the rounding. When it does not, `libm` is asked. So the result is always `libm`'s.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// More than any estimate's error, in units of its last place.
const DOUBT: u32 = 1 << 12;

/// An estimate as a float, unless it is too near the middle of two floats to tell.
#[inline(always)]
fn settle(estimate: f64) -> Option<f32> {
    const DROPPED: u32 = (1 << 29) - 1;
    let from_middle = (estimate.to_bits() as u32).wrapping_add(DOUBT + (1 << 28)) & DROPPED;
    (from_middle > 2 * DOUBT).then_some(estimate as f32)
}

/// How many steps of [`SINES`] make a quarter turn.
const QUARTER: usize = 64;

/// The sine of each step of a turn. One quarter is summed and mirrored, so its zeros are exact.
static SINES: [f64; 4 * QUARTER] = {
    let (mut sines, mut step) = ([0.0; 4 * QUARTER], 1);
    while step <= QUARTER {
        let angle = step as f64 * (FRAC_PI_2 / QUARTER as f64);
        let (mut sum, mut power) = (1.0, 25.0);
        while power > 1.0 {
            sum = 1.0 - sum * angle * angle / (power * (power - 1.0));
            power -= 2.0;
        }
        sines[step] = sum * angle;
        sines[2 * QUARTER - step] = sum * angle;
        sines[2 * QUARTER + step] = -sum * angle;
        sines[4 * QUARTER - step] = -sum * angle;
        step += 1;
    }
    sines
};

/// The sine of `x` plus some steps, from the nearest step's sine and cosine.
#[inline(always)]
fn quick_sine(x: f32, more_steps: usize) -> Option<f32> {
    /// Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    /// The first 33 bits of a step, whose multiples are exact, and the rest of it.
    const STEP: [f64; 2] =
        [1.570_796_326_734_125_6 / QUARTER as f64, 6.077_100_506_506_192e-11 / QUARTER as f64];

    let rounded = f64::from(x) * (FRAC_2_PI * QUARTER as f64) + ROUNDER;
    let (count, step) = (rounded - ROUNDER, usize::from(rounded.to_bits() as u16) + more_steps);
    let (sine, cosine) = (SINES[step % SINES.len()], SINES[(step + QUARTER) % SINES.len()]);
    let rest = (f64::from(x) - count * STEP[0]) - count * STEP[1];
    let (square, slope) = (rest * rest, cosine * rest);
    let second = sine * (-1.0 / 2.0) + slope * (-1.0 / 6.0);
    let fourth = sine * (1.0 / 24.0) + slope * (1.0 / 120.0);
    let estimate = ((sine + slope) + second * square) + fourth * (square * square);
    settle(estimate).filter(|_| x.abs() < 16_384.0)
}

#[inline]
pub(super) fn sin(x: f32) -> f32 {
    if x == 0.0 { x } else { quick_sine(x, 0).unwrap_or_else(|| slowly(libm::sin, x)) }
}

#[inline]
pub(super) fn cos(x: f32) -> f32 {
    quick_sine(x, QUARTER).unwrap_or_else(|| slowly(libm::cos, x))
}

#[cold]
#[inline(never)]
fn slowly(function: fn(f64) -> f64, x: f32) -> f32 {
    function(x.into()) as f32
}

/// Most pitches and rolls are zero.
#[inline(always)]
pub(super) fn sin_cos(x: f32) -> (f32, f32) {
    if x == 0.0 { (x, 1.0) } else { (sin(x), cos(x)) }
}

#[inline]
pub(super) fn atan2(y: f64, x: f64) -> f32 {
    libm::atan2(y, x) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Floats of every kind, then of the sizes that games use.
    fn samples() -> impl Iterator<Item = f32> {
        let step =
            |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        let bits = std::iter::successors(step(&1), step).map(|state| (state >> 32) as u32);
        let ordinary = |bits: u32| (bits as i32) as f32 / (1_u32 << (16 + bits % 16)) as f32;
        bits.clone().take(200_000).map(f32::from_bits).chain(bits.take(2_000_000).map(ordinary))
    }

    const EDGES: [f32; 9] =
        [0.0, -0.0, 1.0, -1.0, 1e-42, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

    fn same(ours: f32, theirs: f64) -> bool {
        ours.to_bits() == (theirs as f32).to_bits() || ours.is_nan() && theirs.is_nan()
    }

    #[test]
    fn sines_and_cosines_round_as_libm_does() {
        let near_zeros = (0..21_000).map(|quarters| (f64::from(quarters) * FRAC_PI_2) as f32);
        for x in samples().chain(EDGES).chain(near_zeros) {
            let (sine, cosine) = sin_cos(x);
            assert!(same(sine, libm::sin(x.into())) && same(sin(x), sine.into()), "sin {x:e}");
            assert!(same(cosine, libm::cos(x.into())) && same(cos(x), cosine.into()), "cos {x:e}");
        }
    }

    #[test]
    fn an_estimate_between_two_floats_is_not_trusted() {
        let middle = 1.0 + f64::from(f32::EPSILON) / 2.0;
        assert_eq!(
            [middle.next_down(), middle.next_up(), 1.25].map(settle),
            [None, None, Some(1.25)]
        );
    }
}
