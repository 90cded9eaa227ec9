//! Clips a move against one convex solid, four planes at a time.
//!
//! Each lane does FTE's sums in FTE's order, so the bits are the same with any vector unit or none.

use std::ops::Range;

use glam::{Vec3, Vec4, vec3};

use super::{Part, Side};
use crate::{Bounds, Contents, Plane, Surface};

/// How far short of a surface a move stops.
pub(super) const GAP: f64 = 1.0 / 32.0;

/// A sweep in a model's space, with its box centred.
pub(super) struct Move {
    pub start: Vec3,
    pub end: Vec3,
    pub size: Bounds,
    pub is_point: bool,
    pub mask: Contents,
}

impl Move {
    #[inline]
    pub fn new(start: Vec3, end: Vec3, size: Bounds, mask: Contents) -> Self {
        let centre = (size.maxs + size.mins) * 0.5;
        let size = size.moved(-centre);
        let is_point = size == Bounds::POINT;
        Self { start: start + centre, end: end + centre, size, is_point, mask }
    }

    #[inline]
    pub fn point(at: Vec3) -> Self {
        Self { start: at, end: at, size: Bounds::POINT, is_point: true, mask: Contents::all() }
    }

    /// From the centre to the furthest face, along each axis.
    #[inline]
    pub fn extents(&self) -> Vec3 {
        self.size.maxs.max(-self.size.mins)
    }

    /// All that the move covers, and one unit more.
    pub fn bounds(&self) -> Bounds {
        let Bounds { mins, maxs } = self.size;
        let (low, high) = (self.start.min(self.end), self.start.max(self.end));
        Bounds::new(low + mins.min(maxs), high + mins.max(maxs)).grown(1.0)
    }
}

/// Where a move enters a solid.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// The fraction of the move at which it touches.
    pub enter: f32,
    /// The fraction at which it is [`GAP`] away.
    pub stop: f32,
    pub plane: Plane,
    pub surface: Surface,
    pub contents: Contents,
}

impl Hit {
    /// Whether FTE would report the two alike, down to the signs of zeros. It reports no texture.
    pub fn looks_like(&self, other: &Self) -> bool {
        let bits = |Plane { normal, dist }| normal.extend(dist).to_array().map(f32::to_bits);
        let seen = |hit: &Self| (hit.stop, bits(hit.plane), hit.surface.flags, hit.contents);
        seen(self) == seen(other)
    }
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

/// Four planes, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Planes {
    normal: [Vec4; 3],
    dist: Vec4,
}

impl Planes {
    /// Fills the lanes that a solid has no side for: every point is behind it.
    const PADDING: Plane = Plane::new(Vec3::ZERO, 1.0);

    #[inline]
    fn dot(&self, [x, y, z]: [Vec4; 3]) -> Vec4 {
        x * self.normal[0] + y * self.normal[1] + z * self.normal[2]
    }

    /// How far in front of each plane the nearest corner of the box starts, and ends.
    #[inline]
    fn heights(&self, moving: &Move) -> [Vec4; 2] {
        let mut dist = self.dist;
        if !moving.is_point {
            let (mins, maxs) = (splat(moving.size.mins), splat(moving.size.maxs));
            let corner =
                |n: usize| Vec4::select(self.normal[n].cmplt(Vec4::ZERO), maxs[n], mins[n]);
            dist -= self.dot([corner(0), corner(1), corner(2)]);
        }
        [self.dot(splat(moving.start)) - dist, self.dot(splat(moving.end)) - dist]
    }

    #[inline]
    fn lane(&self, lane: usize) -> Plane {
        let [x, y, z] = &self.normal;
        Plane::new(vec3(x[lane], y[lane], z[lane]), self.dist[lane])
    }
}

#[inline]
pub(super) fn splat(point: Vec3) -> [Vec4; 3] {
    [Vec4::splat(point.x), Vec4::splat(point.y), Vec4::splat(point.z)]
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
    surfaces: Vec<[Surface; 4]>,
}

impl Solids {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn push(&mut self, sides: &[Side], contents: Contents, is_facet: bool) {
        let first = self.planes.len() as u32;
        for four in sides.chunks(4) {
            let plane = |lane| four.get(lane).map_or(Planes::PADDING, |side: &Side| side.plane);
            let planes = [0, 1, 2, 3].map(plane);
            self.planes.push(Planes {
                normal: [0, 1, 2].map(|axis| planes.map(|plane| plane.normal[axis]).into()),
                dist: planes.map(|plane| plane.dist).into(),
            });
            self.surfaces.push([0, 1, 2, 3].map(|lane| four[lane % four.len()].surface));
        }
        self.list.push(Solid { planes: first..self.planes.len() as u32, contents, is_facet });
    }

    pub fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
        self.planes.shrink_to_fit();
        self.surfaces.shrink_to_fit();
    }

    #[inline]
    pub fn get(&self, index: u32) -> &Solid {
        &self.list[index as usize]
    }

    #[inline]
    pub fn of(&self, part: &Part) -> &[Solid] {
        &self.list[part.solids.clone()]
    }

    #[inline]
    fn planes(&self, solid: &Solid) -> &[Planes] {
        &self.planes[solid.planes.start as usize..solid.planes.end as usize]
    }

    #[inline]
    pub fn clip(&self, solid: &Solid, moving: &Move) -> Clip {
        let planes = self.planes(solid);
        let (mut enters, mut leaves) = (Vec4::NEG_ONE, Vec4::splat(2.0));
        // The number of the side that each lane enters last, kept as a float to stay in the lanes.
        let (mut leads, mut numbers) = (Vec4::ZERO, Vec4::new(0.0, 1.0, 2.0, 3.0));
        let (mut starts_out, mut ends_out) = (0, 0);
        for four in planes {
            let [from, to] = four.heights(moving);
            let (from_out, to_out) = (from.cmpgt(Vec4::ZERO), to.cmpgt(Vec4::ZERO));
            if (from_out & to.cmpge(from)).any() {
                return Clip::Miss;
            }
            let crossing = from / (from - to);
            let later = from_out & crossing.cmpgt(enters);
            enters = Vec4::select(later, crossing, enters);
            leads = Vec4::select(later, numbers, leads);
            leaves = Vec4::select(to_out & !from_out & crossing.cmplt(leaves), crossing, leaves);
            numbers += 4.0;
            starts_out |= from_out.bitmask();
            ends_out |= to_out.bitmask();
        }
        if starts_out == 0 {
            return Clip::Inside { stays: ends_out == 0 && !solid.is_facet };
        }
        let (enter, leave) = (enters.max_element(), leaves.min_element());
        if !(0.0..=1.0).contains(&enter) || enter > leave && !solid.is_facet {
            return Clip::Miss;
        }

        let is_last = enters.cmpeq(Vec4::splat(enter));
        let lead = Vec4::select(is_last, leads, Vec4::MAX).min_element() as usize;
        let (four, lane) = (&planes[lead / 4], lead % 4);
        let [from, to] = four.heights(moving);
        let (from, to) = (from[lane], to[lane]);
        let stop = ((f64::from(from) - GAP) / f64::from(from - to)) as f32;
        // A facet has no depth, so it counts if the move comes within the gap before passing it.
        if stop > leave {
            return Clip::Miss;
        }
        Clip::Hit(Hit {
            enter,
            stop: if stop < 0.0 { 0.0 } else { stop },
            plane: four.lane(lane),
            surface: self.surfaces[solid.planes.start as usize + lead / 4][lane],
            contents: solid.contents,
        })
    }

    /// Whether the box is in the solid where it starts.
    #[inline]
    pub fn overlaps(&self, solid: &Solid, resting: &Move) -> bool {
        const THINNEST: f32 = 0.25;
        let planes = self.planes(solid);
        if planes.iter().any(|four| four.heights(resting)[0].cmpgt(Vec4::ZERO).any()) {
            return false;
        }
        // A box that is wholly behind a facet does not touch it.
        !solid.is_facet || {
            let (normal, Bounds { mins, maxs }) = (planes[0].lane(0).normal, resting.size);
            let along = |a, b| Vec3::select(normal.cmplt(Vec3::ZERO), a, b).dot(normal);
            let depth = along(mins, maxs) - along(maxs, mins);
            planes[0].heights(resting)[0].x >= -depth.max(THINNEST)
        }
    }
}
