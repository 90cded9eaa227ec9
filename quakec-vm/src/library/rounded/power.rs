//! Powers, through the logarithm to base 2.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{ROUNDER, settle};

const FRACTION_BITS: u32 = 52;

/// The sum of `terms[n] * x^n`, by pairs so that few steps wait for one another.
#[inline(always)]
fn polynomial(terms: [f64; 12], x: f64) -> f64 {
    let (square, fourth) = (x * x, (x * x) * (x * x));
    let pairs: [f64; 6] = from_fn(|at| terms[2 * at] + terms[2 * at + 1] * x);
    let [low, middle, high] = from_fn(|at| pairs[2 * at] + pairs[2 * at + 1] * square);
    low + (middle + high * fourth) * fourth
}

/// For a positive and finite `x`.
#[inline(always)]
fn log2(x: f64) -> f64 {
    let exponent = (x.to_bits() as i64 - FRAC_1_SQRT_2.to_bits() as i64) >> FRACTION_BITS;
    let near_one = f64::from_bits((x.to_bits() as i64 - (exponent << FRACTION_BITS)) as u64);
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let terms = from_fn(|at| 2.0 * LOG2_E / (2 * at + 1) as f64);
    exponent as f64 + ratio * polynomial(terms, ratio * ratio)
}

/// `None` unless `x` is positive and the power is among the normal floats.
#[inline(always)]
fn estimate(x: f32, y: f32) -> Option<f64> {
    const FACTORIALS: [u32; 12] =
        [1, 1, 2, 6, 24, 120, 720, 5040, 40_320, 362_880, 3_628_800, 39_916_800];
    let log = (x > 0.0 && x.is_finite()).then(|| f64::from(y) * log2(x.into()));
    let log = log.filter(|log| log.abs() < 125.0)?;
    let rounded = log + ROUNDER;
    let rest = (log - (rounded - ROUNDER)) * LN_2;
    let near_one = polynomial(FACTORIALS.map(|factorial| 1.0 / f64::from(factorial)), rest);
    Some(f64::from_bits(near_one.to_bits().wrapping_add(rounded.to_bits() << FRACTION_BITS)))
}

pub(crate) fn pow(x: f32, y: f32) -> f32 {
    if y == 2.0 && x.is_finite() {
        return x * x;
    }
    estimate(x, y).and_then(settle).unwrap_or_else(|| libm::pow(x.into(), y.into()) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::rounded::tests::{is_close, pairs, same, samples};

    #[test]
    fn powers_round_as_libm_does() {
        let squares = samples(3).take(200_000).map(|x| (x, 2.0));
        let near_one = pairs().step_by(8).map(|(x, y)| (1.0 + x / 32_768.0, y));
        for (x, y) in pairs().chain(squares).chain(near_one) {
            let truth = libm::pow(x.into(), y.into());
            assert!(estimate(x, y).is_none_or(|power| is_close(power, truth)), "{x:e} {y:e}");
            assert!(same(pow(x, y), truth), "{x:e} {y:e}");
        }
    }
}
