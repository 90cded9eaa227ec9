//! Finds which of 256 boxes may touch another, with six look-ups and no search.
//!
//! Two boxes touch if each of six faces passes a comparison. For each face and each of some steps
//! along its axis, a row has a bit for every box that passes. The answer is the `and` of six rows.

use fearless_simd::{f32x8, i32x8, prelude::*, u64x4};
use glam::Vec3A;

use crate::Bounds;
use crate::lanes::{Row, load};

const STEPS: usize = 128;
/// The lanes of [`faces`] that hold one.
const FACE_LANES: [usize; 6] = [0, 1, 2, 4, 5, 6];

/// A bit for each box.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Bits([u64; 4]);

#[derive(Debug)]
#[repr(C, align(64))]
pub(super) struct Sieve {
    /// The least of the boxes' [`faces`]. A query that is below it in any lane touches none.
    least: Row,
    /// Where each face's steps begin, and how many there are to a unit.
    origin: Row,
    scale: Row,
    rows: Box<[[Bits; STEPS]; 6]>,
}

/// The high faces are negated, so that a box touches a [`limits`] if no lane is greater.
fn faces(bounds: Bounds) -> Row {
    let Bounds { mins, maxs } = bounds;
    [mins.x, mins.y, mins.z, 0.0, -maxs.x, -maxs.y, -maxs.z, 0.0]
}

/// A box as [`Sieve::touching`] takes it.
#[inline(always)]
pub(super) fn limits<S: Simd>(simd: S, mins: Vec3A, maxs: Vec3A) -> f32x8<S> {
    let half = |corner: Vec3A| corner.extend(0.0).to_array().simd_into(simd);
    simd.combine_f32x4(half(maxs), half(-mins))
}

impl Sieve {
    pub(super) const CAPACITY: usize = 256;

    pub(super) fn new(boxes: &[Bounds]) -> Self {
        // A brush that is open on one side must not stretch the steps.
        const FURTHEST: f32 = 1e6;
        let all: Vec<_> = boxes.iter().copied().map(faces).collect();
        let rows = Box::new([[Bits::default(); STEPS]; 6]);
        let mut sieve = Self { least: [0.0; _], origin: [0.0; _], scale: [0.0; _], rows };
        for (rows, lane) in sieve.rows.iter_mut().zip(FACE_LANES) {
            let each = || all.iter().map(|faces| faces[lane]);
            let near = || each().filter(|face| face.abs() < FURTHEST);
            let origin = near().fold(FURTHEST, f32::min);
            let scale = (STEPS - 1) as f32 / (near().fold(origin, f32::max) - origin + 1.0);
            sieve.least[lane] = each().fold(f32::MAX, f32::min);
            (sieve.origin[lane], sieve.scale[lane]) = (origin, scale);
            for (index, face) in each().enumerate() {
                let step = (((face - origin) * scale) as usize).min(STEPS - 1);
                rows[step].0[index / 64] |= 1 << (index % 64);
            }
            for step in 1..STEPS {
                rows[step] = Bits(std::array::from_fn(|n| rows[step].0[n] | rows[step - 1].0[n]));
            }
        }
        sieve
    }

    /// Whether the box around all the boxes is within finite `limits`.
    #[inline(always)]
    pub(super) fn reaches<S: Simd>(&self, simd: S, limits: f32x8<S>) -> bool {
        !load(simd, &self.least).simd_gt(limits).any_true()
    }

    /// A bit for each box that is within finite `limits`, and for some that nearly are.
    #[inline(always)]
    pub(super) fn touching<S: Simd>(&self, simd: S, limits: f32x8<S>) -> u64x4<S> {
        let steps = (limits - load(simd, &self.origin)) * load(simd, &self.scale);
        let steps = steps.max(0.0).min((STEPS - 1) as f32).to_int::<i32x8<S>>().to_array();
        let mut passed = u64x4::splat(simd, u64::MAX);
        for (rows, lane) in self.rows.iter().zip(FACE_LANES) {
            passed &= u64x4::load_array_ref(simd, &rows[steps[lane] as usize % STEPS].0);
        }
        passed
    }
}
