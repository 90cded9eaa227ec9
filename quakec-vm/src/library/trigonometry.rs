//! Sines, cosines and arctangents, worked out in 64 bits and rounded to 32 as FTE does.
//!
//! A short series is within [`DOUBT`] of the truth, which nearly always settles the rounding. When
//! it does not, `libm` is asked. So the result is always `libm`'s.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, FRAC_PI_8, PI, SQRT_2};

/// More than any estimate's error, in units of its last place.
const DOUBT: u32 = 1 << 12;

/// An estimate as a float, unless it is too near the middle of two floats to tell.
#[inline(always)]
fn settle(estimate: f64) -> Option<f32> {
    const DROPPED: u32 = (1 << 29) - 1;
    let from_middle = (estimate.to_bits() as u32).wrapping_add(DOUBT + (1 << 28)) & DROPPED;
    (from_middle > 2 * DOUBT).then_some(estimate as f32)
}

/// A polynomial in `x`, summed as a tree so that its steps overlap.
#[inline(always)]
fn series(x: f64, c: [f64; 8]) -> f64 {
    let square = x * x;
    let low = (c[0] + c[1] * x) + (c[2] + c[3] * x) * square;
    let high = (c[4] + c[5] * x) + (c[6] + c[7] * x) * square;
    low + high * (square * square)
}

/// Taylor's coefficients for the powers `first`, `first + 2` and so on of a sine or cosine.
const fn taylor(first: usize) -> [f64; 8] {
    let (mut terms, mut index) = ([1.0; 8], 1);
    while index < terms.len() {
        let power = first + 2 * index;
        terms[index] = -terms[index - 1] / (power * (power - 1)) as f64;
        index += 1;
    }
    terms
}

/// The sine of `x` plus some quarter turns.
#[inline(always)]
fn quick_sine(x: f32, more_quarters: u64) -> Option<f32> {
    /// Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    /// The first 33 bits of a quarter turn, whose multiples are exact, and the rest of it.
    const QUARTER: [f64; 2] = [1.570_796_326_734_125_6, 6.077_100_506_506_192e-11];
    static SERIES: [[f64; 8]; 2] = [taylor(1), taylor(0)];

    let rounded = f64::from(x) * FRAC_2_PI + ROUNDER;
    let (count, quadrant) = (rounded - ROUNDER, rounded.to_bits().wrapping_add(more_quarters));
    let rest = (f64::from(x) - count * QUARTER[0]) - count * QUARTER[1];
    let odd = (quadrant & 1) as usize;
    let size = series(rest * rest, SERIES[odd]) * [rest, 1.0][odd];
    settle(f64::from_bits(size.to_bits() ^ (quadrant & 2) << 62)).filter(|_| x.abs() < 32_768.0)
}

#[inline]
pub(super) fn sin(x: f32) -> f32 {
    quick_sine(x, 0).unwrap_or_else(|| libm::sin(x.into()) as f32)
}

#[inline]
pub(super) fn cos(x: f32) -> f32 {
    quick_sine(x, 1).unwrap_or_else(|| libm::cos(x.into()) as f32)
}

/// Most pitches and rolls are zero.
#[inline]
pub(super) fn sin_cos(x: f32) -> (f32, f32) {
    if x == 0.0 { (x, 1.0) } else { (sin(x), cos(x)) }
}

#[inline(always)]
fn quick_atan2(y: f64, x: f64) -> Option<f32> {
    /// Angles to measure from, each with its tangent.
    static MARKS: [(f64, f64); 3] = [(0.0, 0.0), (FRAC_PI_8, SQRT_2 - 1.0), (FRAC_PI_4, 1.0)];
    /// Where each octant above the axis starts, and which way it runs.
    static OCTANTS: [(f64, f64); 4] = [(0.0, 1.0), (FRAC_PI_2, -1.0), (PI, -1.0), (FRAC_PI_2, 1.0)];
    const SERIES: [f64; 8] =
        [-1. / 3., 1. / 5., -1. / 7., 1. / 9., -1. / 11., 1. / 13., -1. / 15., 1. / 17.];

    let steep = y.abs() > x.abs();
    let (short, long) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let (mark, slope) = MARKS[usize::from(short > 0.2 * long) + usize::from(short > 0.67 * long)];
    let tangent = (short - slope * long) / (long + slope * short);
    let square = tangent * tangent;
    let (start, direction) = OCTANTS[usize::from(steep) + 2 * usize::from(x < 0.0)];
    let angle = start + direction * (mark + tangent + tangent * square * series(square, SERIES));
    // A NaN fails this, and so does a result that would round as a subnormal.
    settle(angle.copysign(y)).filter(|_| angle > 1e-30 || angle == 0.0)
}

/// Both arguments must be within the range of a float.
#[inline]
pub(super) fn atan2(y: f64, x: f64) -> f32 {
    quick_atan2(y, x).unwrap_or_else(|| libm::atan2(y, x) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Floats of every kind, then of the sizes that games use.
    fn samples(seed: u64) -> impl Iterator<Item = f32> {
        let step =
            |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        let bits = std::iter::successors(step(&seed), step).map(|state| (state >> 32) as u32);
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
        for x in samples(1).chain(EDGES).chain(near_zeros) {
            let (sine, cosine) = sin_cos(x);
            assert!(same(sine, libm::sin(x.into())) && same(sin(x), sine.into()), "sin {x:e}");
            assert!(same(cosine, libm::cos(x.into())) && same(cos(x), cosine.into()), "cos {x:e}");
        }
    }

    #[test]
    fn arctangents_round_as_libm_does() {
        let edges = EDGES.into_iter().flat_map(|y| EDGES.map(|x| (y, x)));
        for (y, x) in samples(2).zip(samples(3)).chain(edges) {
            let (y, x) = (y.into(), x.into());
            assert!(same(atan2(y, x), libm::atan2(y, x)), "atan2({y:e}, {x:e})");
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
