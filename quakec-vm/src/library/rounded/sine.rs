//! Sines and cosines, from a table of steps and a short series.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::{ROUNDER, settle};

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

#[inline(always)]
pub(crate) fn sin(x: f32) -> f32 {
    if x == 0.0 { x } else { quick_sine(x, 0).unwrap_or_else(|| slowly(libm::sin, x)) }
}

#[inline(always)]
pub(crate) fn cos(x: f32) -> f32 {
    quick_sine(x, QUARTER).unwrap_or_else(|| slowly(libm::cos, x))
}

#[cold]
#[inline(never)]
fn slowly(function: fn(f64) -> f64, x: f32) -> f32 {
    function(x.into()) as f32
}

/// Most pitches and rolls are zero.
#[inline(always)]
pub(crate) fn sin_cos(x: f32) -> (f32, f32) {
    if x == 0.0 { (x, 1.0) } else { (sin(x), cos(x)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::rounded::tests::{EDGES, same, samples};

    #[test]
    fn sines_and_cosines_round_as_libm_does() {
        let near_zeros = (0..21_000).map(|quarters| (f64::from(quarters) * FRAC_PI_2) as f32);
        for x in samples(1).chain(EDGES).chain(near_zeros) {
            let (sine, cosine) = sin_cos(x);
            assert!(same(sine, libm::sin(x.into())) && same(sin(x), sine.into()), "sin {x:e}");
            assert!(same(cosine, libm::cos(x.into())) && same(cos(x), cosine.into()), "cos {x:e}");
        }
    }
}
