//! The plain arrays that a map's loader hands over. They follow the BSP formats, and do not grow.

use glam::Vec3;

/// A leaf's place in the map's array of leaves. On a Quake map, leaf 0 is all that is solid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LeafId(pub u32);

/// A bit of a [`Row`](crate::Row). On a Quake map leaf `n` is cluster `n - 1`; on a Quake III map
/// several leaves share a cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId(pub u32);

/// The points `p` for which `normal.dot(p) == dist`. Its front is where the product is greater.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plane {
    /// A unit vector that points to the front.
    pub normal: Vec3,
    /// How far the plane lies from the origin, along its normal.
    pub dist: f32,
}

impl Plane {
    /// The plane with this normal at this distance.
    pub const fn new(normal: Vec3, dist: f32) -> Self {
        Self { normal, dist }
    }
}

/// One split of space. Node 0 is the root; nodes that it does not lead to are ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Node {
    /// An index into the planes.
    pub plane: u32,
    /// What lies in front of the plane, then what lies behind it.
    pub children: [Child; 2],
}

/// What lies on one side of a [`Node`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Child {
    /// An index into the nodes.
    Node(u32),
    /// A leaf.
    Leaf(LeafId),
}

impl Child {
    /// Reads a child as BSP files store it: node `n` as `n`, and leaf `n` as `-1 - n`.
    pub const fn from_index(index: i32) -> Self {
        if index < 0 { Self::Leaf(LeafId(!index as u32)) } else { Self::Node(index as u32) }
    }
}

/// A leaf of a Quake or Half-Life map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leaf {
    /// Its contents are `CONTENTS_SOLID`. Leaf 0 counts as solid whatever this says.
    pub solid: bool,
    /// Where its row starts in [`LeafRows::bytes`]. With none it sees everything.
    pub row: Option<u32>,
}

/// The visibility data of a Quake or Half-Life map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LeafRows<'a> {
    /// The bits in a row: the world model's `visleafs`.
    pub visible_leaves: u32,
    /// The rows, in which a zero byte is followed by how many it stands for. With no bytes, every
    /// leaf sees everything.
    pub bytes: &'a [u8],
}

/// The visibility data of a Quake III map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClusterRows<'a> {
    /// The number of rows, and of bits in each. With none, every leaf sees everything.
    pub clusters: u32,
    /// From the start of one row to the start of the next.
    pub row_bytes: u32,
    /// The rows, uncompressed.
    pub bytes: &'a [u8],
}
