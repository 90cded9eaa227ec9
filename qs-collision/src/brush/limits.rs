//! How large a model of brushes may be, and how much work one trace may be.

pub(super) const MAX_SIDES: usize = 1 << 24;
/// About as many sides as the facets and bevels around a point of a patch's grid have.
pub(super) const SIDES_PER_POINT: usize = 16;
pub(super) const MAX_CONTROLS: usize = 4096;
pub(super) const MAX_DEPTH: usize = 512;
/// The entries of leaves and rows of planes that a query may go through in FTE's order. Past that,
/// the index's order settles ties.
pub(super) const MAX_ORDERED_STEPS: usize = 1 << 22;
