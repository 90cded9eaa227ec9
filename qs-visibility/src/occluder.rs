//! [`Occluder`]: a piece of solid that is quick to test a line against.

use glam::{Vec3, Vec4};

/// Its faces lie this far inside the solid, which is far more than rounding moves them.
const MARGIN: f32 = 0.125;

/// A convex part of a map's solid. What stopped one line of sight usually stops the next between
/// the same two places, and testing that is many times quicker than a walk through the tree.
///
/// [`Visibility::occluder_at`](crate::Visibility::occluder_at) gives one. The default stops nothing.
#[derive(Debug, Clone, Copy)]
pub struct Occluder {
    mins: Vec3,
    maxs: Vec3,
    /// Planes that cut the box. The solid is where `normal · point + w` is positive.
    slants: [[f32; 4]; 2],
}

impl Default for Occluder {
    fn default() -> Self {
        Self { mins: Vec3::ZERO, maxs: Vec3::ZERO, slants: [[0.0, 0.0, 0.0, -1.0]; 2] }
    }
}

impl Occluder {
    /// A box, less what is behind any of some planes. `None` if too many of those cut it.
    pub(crate) fn new(mins: Vec3, maxs: Vec3, planes: impl Iterator<Item = Vec4>) -> Option<Self> {
        let (mins, maxs) = (mins + MARGIN, maxs - MARGIN);
        let mut slants = [Vec4::W.to_array(); 2];
        let mut free = slants.iter_mut();
        for plane in planes.map(|plane| plane - Vec4::W * MARGIN * plane.truncate().length()) {
            let lowest = Vec3::select(plane.truncate().cmplt(Vec3::ZERO), maxs, mins);
            if plane.dot(lowest.extend(1.0)) < 0.0 {
                *free.next()? = plane.to_array();
            }
        }
        mins.cmplt(maxs).all().then_some(Self { mins, maxs, slants })
    }

    /// A point at which a line is within it, if the line passes through it.
    #[inline]
    pub fn meets(&self, start: Vec3, end: Vec3) -> Option<Vec3> {
        let along = end - start;
        let [low, high] = [self.mins, self.maxs].map(|corner| (corner - start) / along);
        let mut enters = low.min(high).max_element().max(0.0);
        let mut leaves = low.max(high).min_element().min(1.0);
        let slants = self.slants.map(Vec4::from_array);
        for plane in slants {
            let (height, rise) = (plane.dot(start.extend(1.0)), plane.dot(along.extend(0.0)));
            enters = if rise > 0.0 { enters.max(-height / rise) } else { enters };
            leaves = if rise < 0.0 { leaves.min(-height / rise) } else { leaves };
        }
        // The answer rests on the point alone, so a line along a face needs no care.
        let share = (enters + leaves) / 2.0;
        let point = start + along * share;
        let is_inside = (point.cmpge(self.mins) & point.cmple(self.maxs)).all()
            && slants.iter().all(|plane| plane.dot(point.extend(1.0)) >= 0.0);
        (is_inside && (0.0..=1.0).contains(&share)).then_some(point)
    }
}
