//! Brushes and patches, as a model and its partition list them.

use std::ops::Range;

use crate::{Bounds, Contents, Plane, Surface};

/// One face of a brush.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Side {
    /// The brush lies behind it.
    pub plane: Plane,
    /// What a trace that hits it reports.
    pub surface: Surface,
}

impl Side {
    /// The face in this plane, made of this.
    pub const fn new(plane: Plane, surface: Surface) -> Self {
        Self { plane, surface }
    }
}

/// A brush or a patch that was added to [`Brushes`](crate::Brushes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PartId(pub(super) u32);

impl PartId {
    pub(super) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A brush or a patch: what a leaf of the partition lists.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub bounds: Bounds,
    pub contents: Contents,
    /// The brush, or the facets of the patch.
    pub solids: Range<u32>,
    /// How many rows of planes those have: the work of trying it.
    pub rows: u32,
}
