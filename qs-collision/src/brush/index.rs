//! Finds the solids whose boxes a move passes: sieves give clusters, and each is tested at once.

use fearless_simd::{f32x8, prelude::*, u32x8, u64x4};
use glam::Vec3A;

use super::clip::{GAP, Move, Solids};
use super::cluster::{Item, clusters};
use super::sieve::{Sieve, limits};
use crate::Bounds;
use crate::lanes::{Boxes, LANES, load, ones, splat};

/// This many solids are not worth a sieve's memory, and few doors have more.
const FEW: usize = 128;
/// A long move is sieved in pieces, so that it seldom looks far past what stops it. Each piece is
/// this long, plus a share of the way to it.
const PIECE: f32 = 96.0;
const PIECE_GROWTH: f32 = 0.75;

#[derive(Debug)]
struct Cluster {
    boxes: Boxes,
    /// A lane with no solid has none.
    contents: [u32; LANES],
    solids: [u32; LANES],
}

impl Cluster {
    /// A bit for each solid that has some of the contents in `mask`.
    #[inline(always)]
    fn stopping<S: Simd>(&self, simd: S, mask: u32) -> u64 {
        !(u32x8::load_array_ref(simd, &self.contents) & mask).simd_eq(0).to_bitmask()
    }
}

#[derive(Debug)]
pub(super) struct Index {
    clusters: Vec<Cluster>,
    /// One for each [`Sieve::CAPACITY`] clusters, or none if the solids are [`FEW`].
    sieves: Vec<Sieve>,
    /// With no sieve, a bit for each cluster.
    unsieved: [u64; 4],
}

impl Index {
    pub(super) fn new(mut items: Vec<Item>, solids: &Solids) -> Self {
        let (mut packed, mut around) = (Vec::new(), Vec::new());
        for items in clusters(&mut items) {
            let mut cluster = Cluster { boxes: Boxes::EMPTY, contents: [0; _], solids: [0; _] };
            let mut all = Bounds::NOTHING;
            for (lane, item) in items.iter().enumerate() {
                let own = item.bounds();
                cluster.boxes.set(lane, own);
                cluster.contents[lane] = solids.get(item.solid).contents.bits();
                cluster.solids[lane] = item.solid;
                all = all.around(own);
            }
            packed.push(cluster);
            around.push(all);
        }
        packed.shrink_to_fit();
        let mut index = Self { clusters: packed, sieves: Vec::new(), unsieved: [0; _] };
        if items.len() > FEW {
            index.sieves = around.chunks(Sieve::CAPACITY).map(Sieve::new).collect();
        } else {
            (0..around.len()).for_each(|bit| index.unsieved[bit / 64] |= 1 << (bit % 64));
        }
        index
    }

    /// Visits the solids whose boxes touch a box at rest.
    #[inline(always)]
    pub(super) fn around<S: Simd>(&self, simd: S, resting: &Move, mut visit: impl FnMut(u32)) {
        let extents = resting.padded_extents();
        let (mins, maxs) = (resting.start - extents, resting.start + extents);
        let corners = [splat(simd, mins.into()), splat(simd, maxs.into())];
        self.clusters_within(
            simd,
            limits(simd, mins, maxs),
            None,
            #[inline(always)]
            |cluster| {
                let stopping = cluster.stopping(simd, resting.mask.bits());
                for lane in ones(cluster.boxes.touching(simd, &corners) & stopping) {
                    visit(cluster.solids[lane % LANES]);
                }
            },
        );
    }

    /// Visits the solids whose boxes a move passes, roughly the nearer ones first. `visit` gives
    /// the fraction of the move that is still of interest.
    #[inline(always)]
    pub(super) fn along<S: Simd>(&self, simd: S, moving: &Move, mut visit: impl FnMut(u32) -> f32) {
        let (step, extents) = (moving.end - moving.start, moving.padded_extents());
        let ray = Ray::new(simd, moving.start, step, extents);
        let first = limits(simd, moving.start - extents, moving.start + extents);
        let (drift, length) = (limits(simd, step, step), step.abs().max_element());
        let is_short = length <= PIECE || self.sieves.is_empty();
        let piece = if is_short { 1.0 } else { PIECE / length };
        let (mut from, mut to, mut reach, mut done) = (0.0, piece, 1.0, None);
        loop {
            let covered = first + (drift * from).max(drift * to);
            self.clusters_within(
                simd,
                covered,
                done,
                #[inline(always)]
                |cluster| {
                    let (entries, met) = ray.meets(simd, &cluster.boxes, reach);
                    for lane in ones(met & cluster.stopping(simd, moving.mask.bits())) {
                        if entries[lane % LANES] <= reach {
                            reach = visit(cluster.solids[lane % LANES]);
                        }
                    }
                },
            );
            if to >= reach {
                return;
            }
            (from, to, done) = (to, reach.min(to + piece + to * PIECE_GROWTH), Some(covered));
        }
    }

    /// Visits the clusters that may be within `limits`, but for those found within `done`.
    #[inline(always)]
    fn clusters_within<S: Simd>(
        &self,
        simd: S,
        limits: f32x8<S>,
        done: Option<f32x8<S>>,
        mut visit: impl FnMut(&Cluster),
    ) {
        for (number, clusters) in self.clusters.chunks(Sieve::CAPACITY).enumerate() {
            let found = match self.sieves.get(number) {
                None => u64x4::load_array_ref(simd, &self.unsieved),
                Some(sieve) if !sieve.reaches(simd, limits) => continue,
                Some(sieve) => match done {
                    Some(done) if sieve.reaches(simd, done) => {
                        sieve.touching(simd, limits) & !sieve.touching(simd, done)
                    }
                    _ => sieve.touching(simd, limits),
                },
            };
            let words = found.to_array();
            for word in ones(found.simd_eq(0).to_bitmask() ^ 0xf) {
                for bit in ones(words[word % 4]) {
                    visit(&clusters[word * 64 + bit]);
                }
            }
        }
    }
}

/// A move, made ready to meet eight boxes at once.
struct Ray<S: Simd> {
    /// For each axis, whether it meets the high face of a box first.
    falls: [bool; 3],
    /// Where the front of the moving box starts, and its back.
    front: [f32x8<S>; 3],
    back: [f32x8<S>; 3],
    /// The fraction of the move that each unit takes.
    pace: [f32x8<S>; 3],
}

impl<S: Simd> Ray<S> {
    #[inline(always)]
    fn new(simd: S, start: Vec3A, step: Vec3A, extents: Vec3A) -> Self {
        // Stands for no movement, and unlike zero makes no NaN.
        const STILL: Vec3A = Vec3A::splat(1e-18);
        let is_still = step.abs().cmplt(STILL);
        let step = Vec3A::select(is_still, STILL, step);
        let falls = step.cmplt(Vec3A::ZERO);
        // A solid within the gap can block a move, even if something else is touched first.
        let lead = extents + Vec3A::select(is_still, Vec3A::ZERO, Vec3A::splat(2.0 * GAP as f32));
        let (ahead, behind) = (lead.copysign(step), extents.copysign(step));
        Self {
            falls: falls.into(),
            front: splat(simd, (start + ahead).into()),
            back: splat(simd, (start - behind).into()),
            pace: splat(simd, step.recip().into()),
        }
    }

    /// The fraction at which the move enters each box, and a bit for each that it does enter.
    #[inline(always)]
    fn meets(&self, simd: S, boxes: &Boxes, reach: f32) -> ([f32; LANES], u64) {
        let (mut entries, mut exits) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, reach));
        for (axis, faces) in boxes.0.iter().enumerate() {
            let [first, last] = [self.falls[axis], !self.falls[axis]].map(usize::from);
            entries = entries.max((load(simd, &faces[first]) - self.front[axis]) * self.pace[axis]);
            exits = exits.min((load(simd, &faces[last]) - self.back[axis]) * self.pace[axis]);
        }
        (entries.to_array(), entries.simd_le(exits).to_bitmask())
    }
}
