//! Functions that FTE works out in 64 bits and rounds to 32.
//!
//! A short series is within [`DOUBT`] of the truth, which nearly always settles the rounding. When
//! it does not, `libm` is asked. So the result is always `libm`'s.

mod arctangent;
mod power;
mod sine;

pub(super) use arctangent::{atan2, whole_degrees};
pub(super) use power::pow;
pub(super) use sine::{cos, sin, sin_cos};

/// More than any estimate's error, in units of its last place.
const DOUBT: u32 = 1 << 12;

/// Adding this rounds to a whole number, and leaves that in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// An estimate as a float, unless it is too near the middle of two floats to tell. It must be zero
/// or among the normal floats.
#[inline(always)]
fn settle(estimate: f64) -> Option<f32> {
    const DROPPED: u32 = (1 << 29) - 1;
    let from_middle = (estimate.to_bits() as u32).wrapping_add(DOUBT + (1 << 28)) & DROPPED;
    (from_middle > 2 * DOUBT).then_some(estimate as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Floats of every kind, then of the sizes that games use.
    pub(super) fn samples(seed: u64) -> impl Iterator<Item = f32> {
        let step =
            |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        let bits = std::iter::successors(step(&seed), step).map(|state| (state >> 32) as u32);
        let ordinary = |bits: u32| (bits as i32) as f32 / (1_u32 << (16 + bits % 16)) as f32;
        bits.clone().take(200_000).map(f32::from_bits).chain(bits.take(1_000_000).map(ordinary))
    }

    pub(super) const EDGES: [f32; 9] =
        [0.0, -0.0, 1.0, -1.0, 1e-42, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

    /// Pairs of samples, of edges, and of small whole numbers.
    pub(super) fn pairs() -> impl Iterator<Item = (f32, f32)> {
        let plain = || (-70..=70).map(|whole| whole as f32).chain(EDGES).chain([0.5, -0.5]);
        samples(1).zip(samples(2)).chain(plain().flat_map(move |a| plain().map(move |b| (a, b))))
    }

    pub(super) fn same(ours: f32, theirs: f64) -> bool {
        ours.to_bits() == (theirs as f32).to_bits() || ours.is_nan() && theirs.is_nan()
    }

    /// Whether an estimate is far nearer to the truth than it need be.
    pub(super) fn is_close(estimate: f64, truth: f64) -> bool {
        estimate.to_bits().abs_diff(truth.to_bits()) < u64::from(DOUBT / 4)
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
