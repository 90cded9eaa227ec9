//! [`Leeway`]: how far a box can move before it may touch other leaves.

use glam::Vec3;

/// A range of boxes that all touch the same leaves. A mover that stays in it needs no new link.
///
/// The default holds no box.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Leeway {
    /// The corners of a box that must enclose the mover.
    pub(crate) outer: [Vec3; 2],
    /// The mover's low corner must be under the first of these, and its high one over the second.
    pub(crate) inner: [Vec3; 2],
}

impl Leeway {
    pub(crate) const ANY: Self = Self {
        outer: [Vec3::NEG_INFINITY, Vec3::INFINITY],
        inner: [Vec3::INFINITY, Vec3::NEG_INFINITY],
    };

    /// Whether the box from `min` to `max` is sure to touch the same leaves.
    #[inline]
    pub fn holds(&self, min: Vec3, max: Vec3) -> bool {
        let lows = min.cmpge(self.outer[0]) & min.cmplt(self.inner[0]);
        let highs = max.cmple(self.outer[1]) & max.cmpgt(self.inner[1]);
        (lows & highs).all()
    }

    /// Keeps only the boxes whose every side is within `reach` of this one's.
    pub(crate) fn near(self, min: Vec3, max: Vec3, reach: f32) -> Self {
        // Several times what rounding can add to a height, at either place.
        let reach = reach * 0.99 - min.abs().max(max.abs()).max_element() * 2e-6;
        if !(min + max + reach).is_finite() {
            return Self::default();
        }
        Self {
            outer: [self.outer[0].max(min - reach), self.outer[1].min(max + reach)],
            inner: [self.inner[0].min(min + reach), self.inner[1].max(max - reach)],
        }
    }
}
