//! Why brushes, patches or a partition are refused.

use super::limits::{MAX_CONTROLS, MAX_DEPTH, MAX_SIDES};

/// Why brushes, patches or a partition make no model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BrushError {
    /// A plane or a point holds a NaN or an infinity.
    #[error("a number is not finite")]
    NotFinite,
    /// The points do not fill the columns and rows, or end in half a curve.
    #[error("{points} points in {} columns and {} rows make no patch", size[0], size[1])]
    #[non_exhaustive]
    BadPatch {
        /// The columns and rows.
        size: [usize; 2],
        /// How many control points were given.
        points: usize,
    },
    /// A patch is past [`Patch::MAX_CONTROLS`](crate::Patch::MAX_CONTROLS).
    #[error("a patch has more than {MAX_CONTROLS} control points")]
    TooManyControls,
    /// A model or a patch is past [`Brushes::MAX_SIDES`](crate::Brushes::MAX_SIDES).
    #[error("more than {MAX_SIDES} sides")]
    TooLarge,
    /// A child is out of range.
    #[error("node {0} does not exist")]
    MissingNode(u32),
    /// A child is out of range.
    #[error("leaf {0} does not exist")]
    MissingLeaf(u32),
    /// A leaf lists a part of some other model.
    #[error("part {0} does not exist")]
    MissingPart(u32),
    /// A node has two parents, or leads back to itself.
    #[error("node {0} is reached twice")]
    NotATree(u32),
    /// The partition is past [`Partition::MAX_DEPTH`](crate::Partition::MAX_DEPTH).
    #[error("more than {MAX_DEPTH} nodes deep")]
    TooDeep,
}
