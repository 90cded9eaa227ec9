//! Eight boxes side by side, for vector instructions.
//!
//! Code that is generic over [`Simd`] is compiled for each instruction set, and `dispatch!` chooses
//! at run time. It must be inlined into that call, closures too, or it loses the instructions.

use fearless_simd::{f32x8, prelude::*};
use glam::{Vec3, vec3};

use crate::Bounds;

pub(crate) const LANES: usize = 8;

/// One number for each lane.
pub(crate) type Row = [f32; LANES];

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, row: &Row) -> f32x8<S> {
    f32x8::load_array_ref(simd, row)
}

/// Each coordinate in every lane.
#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, point: Vec3) -> [f32x8<S>; 3] {
    [f32x8::splat(simd, point.x), f32x8::splat(simd, point.y), f32x8::splat(simd, point.z)]
}

/// The places of a word's set bits, lowest first.
#[inline(always)]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then_some(word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(place)
    })
}

/// For each axis, the boxes' low faces and then their high ones.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Boxes(pub [[Row; 2]; 3]);

impl Boxes {
    /// Every lane is inside out, so that no finite box touches it.
    pub(crate) const EMPTY: Self = Self([[[f32::MAX; LANES], [f32::MIN; LANES]]; 3]);

    #[inline]
    pub(crate) fn get(&self, lane: usize) -> Bounds {
        let [x, y, z] = &self.0;
        let corner = |side: usize| vec3(x[side][lane], y[side][lane], z[side][lane]);
        Bounds::new(corner(0), corner(1))
    }

    #[inline]
    pub(crate) fn set(&mut self, lane: usize, bounds: Bounds) {
        for (axis, [low, high]) in self.0.iter_mut().enumerate() {
            (low[lane], high[lane]) = (bounds.mins[axis], bounds.maxs[axis]);
        }
    }

    /// A bit for each box that [touches](Bounds::touches) the one between these corners.
    #[inline(always)]
    pub(crate) fn touching<S: Simd>(&self, simd: S, [mins, maxs]: &[[f32x8<S>; 3]; 2]) -> u64 {
        let [x, y, z] = &self.0;
        let apart = load(simd, &x[0]).simd_gt(maxs[0])
            | load(simd, &x[1]).simd_lt(mins[0])
            | load(simd, &y[0]).simd_gt(maxs[1])
            | load(simd, &y[1]).simd_lt(mins[1])
            | load(simd, &z[0]).simd_gt(maxs[2])
            | load(simd, &z[1]).simd_lt(mins[2]);
        apart.to_bitmask() ^ 0xff
    }
}

/// Every instruction set that this processor has, and none at all.
#[cfg(test)]
pub(crate) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::{Fallback, Level};
    let best = Level::new();
    let mut levels = vec![Level::Fallback(Fallback::new())];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(best.as_sse2().map(Level::Sse2));
        levels.extend(best.as_sse4_2().map(Level::Sse4_2));
        levels.extend(best.as_avx2().map(Level::Avx2));
    }
    levels.push(best);
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}
