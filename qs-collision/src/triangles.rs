//! Moves against loose triangles, such as a model's.

use glam::Vec3;

use crate::{Bounds, Plane, Sweep};

/// How far short of a triangle a move stops, and how far past its edges it still counts.
const MARGIN: f32 = 1.0 / 32.0;

/// The first triangle that a move met.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangleHit {
    /// The number that it was given with.
    pub number: usize,
    /// How much of the move was made.
    pub fraction: f32,
    /// Its plane, moved out by the box.
    pub plane: Plane,
}

/// How far the box reaches against a direction.
fn reach(size: Bounds, direction: Vec3) -> f32 {
    direction.dot(Vec3::select(direction.cmpgt(Vec3::ZERO), size.mins, size.maxs))
}

impl Sweep {
    /// Meets numbered triangles from the side on which their corners run clockwise. They have no
    /// inside, so a move never starts in them.
    ///
    /// As in FTE, a box meets a triangle's plane within its edges and its bounds, each moved out by
    /// the box. So it can touch a sharp corner early.
    #[doc(alias = "Mod_Trace_Trisoup")]
    pub fn against_triangles(
        &self,
        triangles: impl IntoIterator<Item = (usize, [Vec3; 3])>,
    ) -> Option<TriangleHit> {
        let (mut nearest, mut hit) = (1.0, None);
        for (number, [a, b, c]) in triangles {
            let Some(normal) = (a - b).cross(c - b).try_normalize() else { continue };
            let dist = a.dot(normal) - reach(self.size, normal);
            let [before, after] = [self.start, self.end].map(|it| it.dot(normal));
            let exact = (before - dist) / (before - after);
            if !(before >= dist && after <= dist && exact < nearest) {
                continue;
            }
            let point = self.start + (self.end - self.start) * exact;
            let is_near = point.cmple(a.max(b).max(c) - self.size.mins + MARGIN).all()
                && point.cmpge(a.min(b).min(c) - self.size.maxs - MARGIN).all();
            let is_within = |(from, to): (Vec3, Vec3)| {
                let outwards = normal.cross(to - from).normalize_or_zero();
                point.dot(outwards) <= to.dot(outwards) - reach(self.size, outwards) + MARGIN
            };
            if is_near && [(a, b), (b, c), (c, a)].into_iter().all(is_within) {
                let fraction = ((before - (dist + MARGIN)) / (before - after)).max(0.0);
                nearest = exact;
                hit = Some(TriangleHit { number, fraction, plane: Plane::new(normal, dist) });
            }
        }
        hit
    }
}

#[test]
fn a_triangle_stops_what_comes_at_its_front_within_its_edges() {
    let floor = [Vec3::ZERO, Vec3::Y * 10.0, Vec3::X * 10.0];
    let fall = |x: f32, from: f32, half: f32| {
        let size = Bounds::new(Vec3::splat(-half), Vec3::splat(half));
        let sweep = Sweep::of_box(Vec3::new(x, 2.0, from), Vec3::new(x, 2.0, -from), size);
        sweep.against_triangles([(7, floor)]).map(|it| (it.number, it.fraction * 16.0))
    };
    assert_eq!(fall(2.0, 8.0, 0.0), Some((7, 8.0 - MARGIN)));
    assert_eq!([fall(2.0, -8.0, 0.0), fall(9.0, 8.0, 0.0), fall(-1.0, 8.0, 0.0)], [None; 3]);
    assert_eq!(fall(-1.0, 8.0, 2.0), Some((7, 6.0 - MARGIN)));
}
