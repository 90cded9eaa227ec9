//! Clips a move against one convex solid, eight planes at a time.
//!
//! Each lane does FTE's sums in FTE's order, so the bits are the same with any vector unit or none.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*, u32x8};
use glam::{Vec3, Vec3A, vec3};

use super::part::Side;
use crate::lanes::{LANES, Row, load, splat};
use crate::{Bounds, Contents, Plane, Surface};

/// How far short of a surface a move stops.
pub(super) const GAP: f64 = 1.0 / 32.0;

/// A sweep in a model's space, with its box centred.
pub(super) struct Move {
    pub start: Vec3A,
    pub end: Vec3A,
    mins: Vec3A,
    maxs: Vec3A,
    pub mask: Contents,
}

impl Move {
    #[inline]
    pub(super) fn new(start: Vec3A, end: Vec3A, size: Bounds, mask: Contents) -> Self {
        let (mins, maxs) = (Vec3A::from(size.mins), Vec3A::from(size.maxs));
        let centre = (maxs + mins) * 0.5;
        let (mins, maxs) = (mins - centre, maxs - centre);
        Self { start: start + centre, end: end + centre, mins, maxs, mask }
    }

    pub(super) fn is_point(&self) -> bool {
        self.mins == Vec3A::ZERO && self.maxs == Vec3A::ZERO
    }

    /// Whether its numbers are small enough that the index makes no NaN of them.
    #[inline]
    pub(super) fn is_modest(&self) -> bool {
        let sum = self.start.abs() + self.end.abs() + self.mins.abs() + self.maxs.abs();
        sum.cmplt(Vec3A::splat(1e15)).all()
    }

    /// From the centre to the furthest face, along each axis.
    #[inline]
    pub(super) fn extents(&self) -> Vec3A {
        self.maxs.max(-self.mins)
    }

    /// The extents, with room for rounding, which grows with the coordinates.
    #[inline]
    pub(super) fn padded_extents(&self) -> Vec3A {
        let extents = self.extents().max(Vec3A::ZERO);
        extents + ((self.start.abs().max(self.end.abs()) + extents) * 2e-6 + 1.0 / 512.0)
    }

    /// All that the move covers, and one unit more.
    pub(super) fn bounds(&self) -> Bounds {
        let low = self.start.min(self.end) + self.mins.min(self.maxs);
        let high = self.start.max(self.end) + self.mins.max(self.maxs);
        Bounds::new(low.into(), high.into()).grown(1.0)
    }
}

/// Where a move enters a solid.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// The fraction of the move at which it touches.
    pub enter: f32,
    /// The fraction at which it is [`GAP`] away.
    pub stop: f32,
    /// The number of the side among all the model's, which rises with that of its solid.
    pub side: u32,
    pub contents: Contents,
}

#[derive(Clone, Copy)]
pub(super) enum Clip {
    Miss,
    /// The move starts in the solid, and may end there too.
    Inside {
        stays: bool,
    },
    Hit(Hit),
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Planes {
    normal: [Row; 3],
    dist: Row,
}

impl Planes {
    /// Fills the lanes that a solid has no side for: every point is behind it.
    const PADDING: Plane = Plane::new(Vec3::ZERO, 1.0);

    #[inline(always)]
    fn dot<S: Simd>(&self, simd: S, [x, y, z]: [f32x8<S>; 3]) -> f32x8<S> {
        let [nx, ny, nz] = &self.normal;
        x * load(simd, nx) + y * load(simd, ny) + z * load(simd, nz)
    }

    /// How far in front of each plane the nearest corner of the box starts, and ends.
    #[inline(always)]
    fn heights<S: Simd>(&self, simd: S, moving: &Move) -> [f32x8<S>; 2] {
        let (mut corner, maxs) = (splat(simd, moving.mins.into()), splat(simd, moving.maxs.into()));
        for (axis, normal) in self.normal.iter().enumerate() {
            corner[axis] = load(simd, normal).simd_lt(0.0).select(maxs[axis], corner[axis]);
        }
        let dist = load(simd, &self.dist) - self.dot(simd, corner);
        let (start, end) = (splat(simd, moving.start.into()), splat(simd, moving.end.into()));
        [self.dot(simd, start) - dist, self.dot(simd, end) - dist]
    }

    #[inline]
    fn lane(&self, lane: usize) -> Plane {
        let [x, y, z] = &self.normal;
        Plane::new(vec3(x[lane], y[lane], z[lane]), self.dist[lane])
    }
}

/// A brush, or a facet of a patch, whose first plane is its face.
#[derive(Clone, Debug)]
pub(super) struct Solid {
    planes: Range<u32>,
    pub contents: Contents,
    pub is_facet: bool,
}

/// All the solids of a model.
#[derive(Clone, Debug, Default)]
pub(super) struct Solids {
    list: Vec<Solid>,
    planes: Vec<Planes>,
    /// Beside `planes`, and apart from them because only a hit reads it.
    surfaces: Vec<[Surface; LANES]>,
}

impl Solids {
    pub(super) fn len(&self) -> u32 {
        self.list.len() as u32
    }

    pub(super) fn push(&mut self, sides: &[Side], contents: Contents, is_facet: bool) {
        let first = self.planes.len() as u32;
        for some in sides.chunks(LANES) {
            let padding = Side { plane: Planes::PADDING, surface: Surface::default() };
            let sides: [_; LANES] = std::array::from_fn(|lane| *some.get(lane).unwrap_or(&padding));
            self.planes.push(Planes {
                normal: [0, 1, 2].map(|axis| sides.map(|side| side.plane.normal[axis])),
                dist: sides.map(|side| side.plane.dist),
            });
            self.surfaces.push(sides.map(|side| side.surface));
        }
        self.list.push(Solid { planes: first..self.planes.len() as u32, contents, is_facet });
    }

    /// How many rows of planes the solids from `first` on have.
    pub(super) fn rows_from(&self, first: u32) -> u32 {
        self.list.get(first as usize).map_or(0, |it| self.planes.len() as u32 - it.planes.start)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
        self.planes.shrink_to_fit();
        self.surfaces.shrink_to_fit();
    }

    #[inline]
    pub(super) fn get(&self, index: u32) -> &Solid {
        &self.list[index as usize]
    }

    #[inline]
    pub(super) fn side(&self, hit: Hit) -> Side {
        let (row, lane) = (hit.side as usize / LANES, hit.side as usize % LANES);
        Side { plane: self.planes[row].lane(lane), surface: self.surfaces[row][lane] }
    }

    /// Whether FTE would report two hits alike, down to the signs of zeros. It reports no texture.
    #[inline]
    pub(super) fn look_alike(&self, one: Hit, other: Hit) -> bool {
        let seen = |hit: Hit| {
            let Side { plane: Plane { normal, dist }, surface } = self.side(hit);
            let bits = (normal.x.to_bits(), normal.y.to_bits(), normal.z.to_bits(), dist.to_bits());
            (hit.stop, bits, surface.flags, hit.contents)
        };
        seen(one) == seen(other)
    }

    #[inline]
    fn planes(&self, solid: &Solid) -> &[Planes] {
        &self.planes[solid.planes.start as usize..solid.planes.end as usize]
    }

    #[inline(always)]
    pub(super) fn clip<S: Simd>(&self, simd: S, solid: &Solid, moving: &Move) -> Clip {
        let zero = f32x8::splat(simd, 0.0);
        let (mut enters, mut leaves) = (zero - 1.0, zero + 2.0);
        // Of the side that each lane enters last: its number and its heights.
        let mut numbers = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let (mut leads, mut lead_from, mut lead_fall) = (numbers, zero, zero);
        let (mut starts_out, mut ends_out) = (0, 0);
        for planes in self.planes(solid) {
            let [from, to] = planes.heights(simd, moving);
            let (from_out, to_out) = (from.simd_gt(zero), to.simd_gt(zero));
            if (from_out & to.simd_ge(from)).any_true() {
                return Clip::Miss;
            }
            let fall = from - to;
            let crossing = from / fall;
            let later = from_out & crossing.simd_gt(enters);
            (enters, leads) = (later.select(crossing, enters), later.select(numbers, leads));
            (lead_from, lead_fall) = (later.select(from, lead_from), later.select(fall, lead_fall));
            leaves = (to_out & !from_out & crossing.simd_lt(leaves)).select(crossing, leaves);
            numbers += LANES as u32;
            starts_out |= from_out.to_bitmask();
            ends_out |= to_out.to_bitmask();
        }
        if starts_out == 0 {
            return Clip::Inside { stays: ends_out == 0 && !solid.is_facet };
        }
        // No lane holds a NaN, which each processor would treat in its own way.
        let (enter, leave) = (enters.reduce_max(), leaves.reduce_min());
        if !(0.0..=1.0).contains(&enter) || enter > leave && !solid.is_facet {
            return Clip::Miss;
        }

        let last = enters.simd_eq(enter).select(leads, u32x8::splat(simd, u32::MAX));
        let lead = last.reduce_min();
        let lane = lead as usize % LANES;
        let stop = ((f64::from(lead_from[lane]) - GAP) / f64::from(lead_fall[lane])) as f32;
        // A facet has no depth, so it counts if the move comes within the gap before passing it.
        if stop > leave {
            return Clip::Miss;
        }
        Clip::Hit(Hit {
            enter,
            stop: if stop < 0.0 { 0.0 } else { stop },
            side: solid.planes.start * LANES as u32 + lead,
            contents: solid.contents,
        })
    }

    /// Whether the box is in the solid where it starts.
    #[inline(always)]
    pub(super) fn overlaps<S: Simd>(&self, simd: S, solid: &Solid, resting: &Move) -> bool {
        const THINNEST: f32 = 0.25;
        let all = self.planes(solid);
        for planes in all {
            if planes.heights(simd, resting)[0].simd_gt(0.0).any_true() {
                return false;
            }
        }
        // A box that is wholly behind a facet does not touch it.
        !solid.is_facet || {
            let (normal, mins, maxs) = (all[0].lane(0).normal, resting.mins, resting.maxs);
            let backwards = normal.cmplt(Vec3::ZERO);
            let along =
                |a: Vec3A, b: Vec3A| Vec3::select(backwards, a.into(), b.into()).dot(normal);
            let depth = along(mins, maxs) - along(maxs, mins);
            all[0].heights(simd, resting)[0][0] >= -depth.max(THINNEST)
        }
    }
}
