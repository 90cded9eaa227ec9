//! What a sieve keeps of a value, and what it is asked. An entity that a search would find always
//! passes. Few others do.

use std::hash::{BuildHasher, Hash};

use glam::Vec3;
use quakec_vm::{Machine, Str};
use rustc_hash::FxBuildHasher;

use super::sieve::Mesh;

/// Passes any mesh that something can.
const UNKNOWN: u64 = !0;

/// One bit in each half, which tells 1,024 classes apart.
#[inline]
fn hashed(value: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(value).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54;
    1 << (hash % 32) | 1 << (32 + hash / 32)
}

/// Asks for a bit of each half of a signature.
#[inline]
pub(super) fn halves(signature: u64) -> Mesh {
    Mesh([signature & u64::from(u32::MAX), signature & !u64::from(u32::MAX)])
}

#[inline]
pub(super) fn of_text(text: &[u8]) -> u64 {
    hashed(text)
}

#[inline]
pub(super) fn of_string(machine: &mut Machine, string: Str) -> u64 {
    if machine.rely_on_text(string) { of_text(machine.text(string)) } else { UNKNOWN }
}

/// The sign is left out, because as floats the two zeros are equal.
#[inline]
pub(super) fn of_word(word: u32) -> u64 {
    hashed(word << 1)
}

/// The columns and the rows of a grid that the box between two corners about `origin` may touch.
/// The grid repeats, so it serves any map.
#[inline]
pub(super) fn of_box(origin: Vec3, a: Vec3, b: Vec3) -> u64 {
    const CELL: f32 = 256.0;
    /// Within this of zero, a search rounds by far less than the margin.
    const FAR: f32 = 131_072.0;
    const MARGIN: f32 = 1.0;
    if ![origin, a, b].iter().all(|vector| vector.abs().cmple(Vec3::splat(FAR)).all()) {
        return UNKNOWN;
    }
    let cell = |place: f32| ((place + 4.0 * FAR) / CELL) as u32;
    let cells = |low: f32, high: f32| {
        let (first, last) = (cell(low - MARGIN), cell(high + MARGIN));
        u64::from((u32::MAX >> 31_u32.saturating_sub(last - first)).rotate_left(first))
    };
    let (low, high) = (origin + a.min(b), origin + a.max(b));
    cells(low.x, high.x) | cells(low.y, high.y) << 32
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn values_that_games_search_for_are_mostly_told_apart() {
        let classes = |signature: fn(u32) -> u64| (0..200).map(signature).collect::<BTreeSet<_>>();
        assert!(classes(of_word).len() > 150);
        assert!(classes(|whole| of_word((whole as f32).to_bits())).len() > 150);
        assert!(classes(|number| of_text(format!("t{number}").as_bytes())).len() > 150);
    }

    #[test]
    fn a_small_box_touches_few_cells() {
        let at = |x, y| of_box(Vec3::new(x, y, 0.0), Vec3::splat(-16.0), Vec3::splat(16.0));
        assert_eq!(at(300.0, 600.0), 0b10 | 0b100 << 32);
        assert_eq!(at(0.0, 8192.0 + 100.0), 1 | 1 << 31 | 1 << 32);
        assert_eq!([at(f32::NAN, 0.0), at(0.0, 1e9)], [UNKNOWN; 2]);
    }
}
