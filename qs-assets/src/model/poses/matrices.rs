//! A list of matrices, in which those that turn or move alike share those numbers.
//!
//! Most bones of a character hold still or repeat themselves, so this takes well under half the
//! memory of a plain list.

use std::hash::BuildHasher;

use glam::{Affine3, Mat3, Vec3};
use rustc_hash::FxBuildHasher;

/// How many earlier values are looked among.
const REMEMBERED: usize = 1 << 15;

#[derive(Clone, Debug, Default)]
pub(in crate::model) struct Matrices {
    axes: Box<[[f32; 9]]>,
    origins: Box<[[f32; 3]]>,
    /// For each matrix, its place in those two.
    places: Vec<[u32; 2]>,
}

impl Matrices {
    pub(in crate::model) fn len(&self) -> usize {
        self.places.len()
    }

    #[inline]
    pub(in crate::model) fn get(&self, index: usize) -> Option<Affine3> {
        let &[axes, origin] = self.places.get(index)?;
        Some(Affine3 {
            matrix3: Mat3::from_cols_array(&self.axes[axes as usize]),
            translation: Vec3::from(self.origins[origin as usize]),
        })
    }
}

impl FromIterator<Affine3> for Matrices {
    fn from_iter<I: IntoIterator<Item = Affine3>>(matrices: I) -> Self {
        let matrices = matrices.into_iter();
        let remembered = matrices.size_hint().0.clamp(1, REMEMBERED).next_power_of_two();
        let (mut axes, mut origins) = (Pool::new(remembered), Pool::new(remembered));
        let place = |it: Affine3| {
            [axes.add(it.matrix3.to_cols_array()), origins.add(it.translation.into())]
        };
        let places = matrices.map(place).collect();
        Self { axes: axes.values.into(), origins: origins.values.into(), places }
    }
}

/// Values, of which few are there twice.
struct Pool<const N: usize> {
    values: Vec<[f32; N]>,
    /// For each hash, the last value that had it. With no search, no file can make adding slow.
    last: Vec<u32>,
}

impl<const N: usize> Pool<N> {
    fn new(remembered: usize) -> Self {
        Self { values: Vec::new(), last: vec![0; remembered] }
    }

    fn add(&mut self, value: [f32; N]) -> u32 {
        let bits = value.map(f32::to_bits);
        let hash = FxBuildHasher.hash_one(bits) as usize & (self.last.len() - 1);
        let last = &mut self.last[hash];
        if self.values.get(*last as usize).is_none_or(|it| it.map(f32::to_bits) != bits) {
            *last = self.values.len() as u32;
            self.values.push(value);
        }
        *last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_is_kept_and_what_repeats_is_kept_once() {
        let numbers = [0.0, -0.0, 1.5, f32::NAN, -f32::NAN];
        let matrix = |index: usize| {
            let axes = Mat3::from_cols_array(&[numbers[index % numbers.len()]; 9]);
            Affine3 { matrix3: axes, translation: Vec3::splat((index / 2) as f32) }
        };
        let matrices: Matrices = (0..10_000).map(matrix).collect();
        let bits = |it: Affine3| it.to_cols_array().map(f32::to_bits);
        assert!((0..10_000).all(|it| matrices.get(it).map(bits) == Some(bits(matrix(it)))));
        assert_eq!((matrices.axes.len(), matrices.origins.len()), (5, 5000));
        assert_eq!((matrices.len(), matrices.get(10_000)), (10_000, None));
    }
}
