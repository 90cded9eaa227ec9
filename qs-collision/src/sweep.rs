//! A moving box, and its trace against another.

use glam::{Vec3, Vec3A, Vec3Swizzles};

use crate::{Bounds, Contents, Trace, hull};

/// A box that moves along a line: the question that a [`Trace`] answers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sweep {
    /// Where the box's origin starts.
    pub start: Vec3,
    /// Where it ends if nothing stops it.
    pub end: Vec3,
    /// The box, around its origin.
    pub size: Bounds,
    /// What stops it.
    pub mask: Contents,
    /// The hull to use, counted from 0, where a model has it. Otherwise `size` chooses.
    pub hull: Option<usize>,
}

impl Sweep {
    /// A point that moves, stopped by [`Contents::STOPS_POINT`].
    #[inline]
    pub fn line(start: Vec3, end: Vec3) -> Self {
        Self { start, end, size: Bounds::POINT, mask: Contents::STOPS_POINT, hull: None }
    }

    /// A box that moves, stopped by [`Contents::STOPS_BOX`].
    #[inline]
    pub fn of_box(start: Vec3, end: Vec3, size: Bounds) -> Self {
        Self { start, end, size, mask: Contents::STOPS_BOX, hull: None }
    }

    /// The same move, stopped by other contents.
    #[inline]
    #[must_use]
    pub fn with_mask(self, mask: Contents) -> Self {
        Self { mask, ..self }
    }

    /// The same move by another box.
    #[inline]
    #[must_use]
    pub fn with_size(self, size: Bounds) -> Self {
        Self { size, ..self }
    }

    /// The same move through a chosen hull.
    #[inline]
    #[must_use]
    pub fn with_hull(self, hull: Option<usize>) -> Self {
        Self { hull, ..self }
    }

    /// All that the move covers and one unit more: the box to ask the broad phase about.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        let rises = self.end.cmpgt(self.start);
        let low = Vec3::select(rises, self.start, self.end);
        let high = Vec3::select(rises, self.end, self.start);
        Bounds::new(low + self.size.mins, high + self.size.maxs).grown(1.0)
    }

    /// A quick test before [`Sweep::against_box`]. If true, that would give a whole move through
    /// open space. It may be false of a move that passes close by.
    #[inline]
    pub fn misses_box(&self, size: Bounds, origin: Vec3) -> bool {
        self.mask.contains(Contents::BODY) && self.passes(self.size, size, origin)
    }

    /// Whether a box of `size` on this line stays well clear of an obstacle that stands at `origin`.
    #[inline]
    pub(crate) fn passes(&self, size: Bounds, obstacle: Bounds, origin: Vec3) -> bool {
        const FURTHEST: Vec3A = Vec3A::splat(1e9);
        let (start, end) = (Vec3A::from(self.start), Vec3A::from(self.end));
        let (mins, maxs) = (Vec3A::from(size.mins), Vec3A::from(size.maxs));
        let (low, high) = (Vec3A::from(obstacle.mins), Vec3A::from(obstacle.maxs));
        let origin = Vec3A::from(origin);
        let scale = (start.abs() + end.abs() + origin.abs())
            + (mins.abs() + maxs.abs())
            + (low.abs() + high.abs());
        // All three are doubled. The margin is for rounding.
        let extents = (high - low).abs() + (maxs - mins).abs() + (scale * 1e-5 + 0.25);
        let apart = (start + end) + (mins + maxs) - (low + high) - origin * 2.0;
        let step = end - start;
        // What separates a line from a box is an axis, or lies across both the line and an axis.
        let across = extents.yzx() * step.abs().zxy() + extents.zxy() * step.abs().yzx();
        (apart.abs().cmpgt(extents + step.abs()) | apart.cross(step).abs().cmpgt(across)).any()
            && scale.cmplt(FURTHEST).all()
    }

    /// Traces against a box of [`Contents::BODY`] that stands at `origin`.
    ///
    /// As in FTE, a mask without `BODY` or an end that is not finite gives a whole move that has
    /// both `all_solid` and `in_open`, and `in_open` is set whatever happens.
    pub fn against_box(&self, size: Bounds, origin: Vec3) -> Trace {
        if !self.end.is_finite() || !self.mask.contains(Contents::BODY) {
            return Trace::refused(self.end);
        }
        let obstacle = Bounds::new(size.mins - self.size.maxs, size.maxs - self.size.mins);
        let mut trace = hull::trace_box(obstacle, self.start - origin, self.end - origin);
        trace.end += origin;
        trace.in_open = true;
        if !trace.contents.is_empty() {
            trace.contents = Contents::BODY;
        }
        trace
    }
}
