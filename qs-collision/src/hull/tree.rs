//! Checks a map's clipping nodes and packs them for the walk.

use std::sync::Arc;

use glam::Vec3;

use crate::{Bounds, Contents, Plane};

/// A trace may visit every node below the root, and a shared one each time that it is reached. So
/// that count may be this many times the number of nodes, or in a small tree, the second number.
const MAX_SHARING: usize = 16;
const ALWAYS_REACHABLE: usize = 1 << 18;

/// What lies on one side of a [`ClipNode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Child {
    /// Another node, by its index.
    Node(u32),
    /// A leaf, by its Quake contents number: see [`Contents::from_quake`]. Unknown ones are solid.
    Leaf(i32),
}

/// A plane that cuts space in two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClipNode {
    /// The cut. A point on it is in front.
    pub plane: Plane,
    /// What is in front, then what is behind.
    pub children: [Child; 2],
}

/// Why nodes do not make a [`HullTree`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HullError {
    /// A child or a root is out of range.
    #[error("node {0} does not exist")]
    MissingNode(u32),
    /// A node leads back to itself.
    #[error("node {0} is its own descendant")]
    Cycle(u32),
    /// A plane holds a NaN or an infinity.
    #[error("the plane of node {0} is not finite")]
    BadPlane(u32),
    /// The tree is past [`HullTree::MAX_NODES`].
    #[error("more than {} nodes", HullTree::MAX_NODES)]
    TooLarge,
    /// Shared nodes would make a trace far more work than the size of the tree does.
    #[error("node {node} leads to more than {limit} nodes, counting a shared one each time")]
    #[non_exhaustive]
    TooShared {
        /// The node at fault.
        node: u32,
        /// The limit for a tree of this size.
        limit: usize,
    },
}

/// The index of a node, or below zero, the contents number of a leaf.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Link(i32);

impl Link {
    pub(super) const EMPTY: Self = Self(-1);
    pub(super) const SOLID: Self = Self(-2);
    /// Leaves are numbered from -1 down to minus this.
    const LEAF_KINDS: usize = 32;

    #[inline]
    pub(super) fn node(index: u32) -> Self {
        Self(index as i32)
    }

    pub(super) fn new(child: Child, count: usize) -> Result<Self, HullError> {
        match child {
            Child::Node(index) if (index as usize) < count => Ok(Self::node(index)),
            Child::Node(index) => Err(HullError::MissingNode(index)),
            Child::Leaf(number) if Contents::from_quake(number).is_some() => Ok(Self(number)),
            Child::Leaf(_) => Ok(Self::SOLID),
        }
    }

    /// Out of range for a leaf, so that one bounds check also tells a leaf from a node.
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as u32 as usize
    }

    pub(super) fn extent(self, extents: &[Bounds]) -> Bounds {
        match extents.get(self.index()) {
            Some(&extent) => extent,
            None if self.0 == Self::EMPTY.0 => Bounds::NOTHING,
            None => Bounds::new(Vec3::MIN, Vec3::MAX),
        }
    }

    pub(super) fn quake_contents(self) -> i32 {
        self.0
    }

    #[inline]
    pub(super) fn traced_contents(self) -> Contents {
        const TABLE: [Contents; Link::LEAF_KINDS] = {
            let mut table = [Contents::SOLID; Link::LEAF_KINDS];
            let mut kind = 0;
            while kind < table.len() {
                table[kind] = Contents::of_leaf_in_trace(!(kind as i32));
                kind += 1;
            }
            table
        };
        TABLE[!self.0 as usize % Self::LEAF_KINDS]
    }
}

/// A node with its plane beside it, so that a step of the walk reads one place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) plane: Plane,
    pub(super) children: [Link; 2],
}

impl Node {
    /// Its extent, from its children's. Only a plane across an axis narrows those.
    fn extent(&self, extents: &[Bounds]) -> Bounds {
        let [mut front, mut back] = self.children.map(|child| child.extent(extents));
        if let Some(axis) = Vec3::AXES.iter().position(|&axis| axis == self.plane.normal) {
            front.mins[axis] = front.mins[axis].max(self.plane.dist);
            back.maxs[axis] = back.maxs[axis].min(self.plane.dist);
        }
        front.around(back)
    }
}

/// Checked nodes, which the hulls of all a map's models share. A node may have several parents.
#[derive(Clone, Debug)]
pub struct HullTree {
    pub(super) nodes: Arc<[Node]>,
    /// For each node, a box around the leaves under it that are not empty.
    pub(super) extents: Arc<[Bounds]>,
}

impl HullTree {
    /// The most nodes in a tree.
    pub const MAX_NODES: usize = 1 << 24;

    /// Checks and packs nodes.
    ///
    /// # Errors
    /// If a child does not exist, a plane is not finite, or the nodes loop, are too many or are
    /// shared too often.
    pub fn new(nodes: &[ClipNode]) -> Result<Self, HullError> {
        if nodes.len() > Self::MAX_NODES {
            return Err(HullError::TooLarge);
        }
        let pack = |(&ClipNode { plane, children }, index): (&ClipNode, u32)| {
            if !plane.normal.is_finite() || !plane.dist.is_finite() {
                return Err(HullError::BadPlane(index));
            }
            let [front, back] = children.map(|child| Link::new(child, nodes.len()));
            Ok(Node { plane, children: [front?, back?] })
        };
        let nodes: Vec<Node> = nodes.iter().zip(0..).map(pack).collect::<Result<_, _>>()?;
        Ok(Self { extents: survey(&nodes)?.into(), nodes: nodes.into() })
    }
}

/// Counts the nodes below each node, depth first, which also finds cycles. Gives their extents.
fn survey(nodes: &[Node]) -> Result<Vec<Bounds>, HullError> {
    const UNSEEN: u32 = 0;
    const ON_PATH: u32 = u32::MAX;
    let mut sizes = vec![UNSEEN; nodes.len()];
    let mut extents = vec![Bounds::NOTHING; nodes.len()];
    let mut path = Vec::new();
    let limit = (nodes.len() * MAX_SHARING).clamp(ALWAYS_REACHABLE, HullTree::MAX_NODES);
    // Compilers write parents first, so from the end each child is already counted.
    for root in (0..nodes.len()).rev() {
        path.push(root);
        while let Some(&at) = path.last() {
            sizes[at] = ON_PATH;
            let children = nodes[at].children.map(Link::index);
            if let Some(&child) = children.iter().find(|&&c| sizes.get(c) == Some(&UNSEEN)) {
                path.push(child);
                continue;
            }
            let below = children.map(|child| sizes.get(child).copied().unwrap_or(0));
            if below.contains(&ON_PATH) {
                return Err(HullError::Cycle(at as u32));
            }
            sizes[at] = 1 + below[0] + below[1];
            if sizes[at] as usize > limit {
                return Err(HullError::TooShared { node: at as u32, limit });
            }
            extents[at] = nodes[at].extent(&extents);
            path.pop();
        }
    }
    Ok(extents)
}
