//! Clipping hulls: BSP trees whose leaves are contents.

mod tree;
mod walk;

use std::sync::Arc;

use glam::Vec3;

use crate::{Bounds, Contents, Plane, Trace};
pub use tree::{Child, ClipNode, HullError, HullTree};
use tree::{Link, Node};

/// The space in which the origin of a box of one size can move. [`HullTree::hull`] makes one.
#[derive(Clone, Debug)]
pub struct Hull {
    nodes: Arc<[Node]>,
    root: Link,
    size: Bounds,
}

impl Hull {
    /// The box that the hull was made for.
    pub fn size(&self) -> Bounds {
        self.size
    }

    pub(crate) fn contents(&self, point: Vec3) -> Contents {
        Contents::of_leaf_at_point(walk::leaf_at(&self.nodes, self.root, point).quake_contents())
    }

    #[inline]
    pub(crate) fn trace(&self, start: Vec3, end: Vec3, mask: Contents) -> Trace {
        walk::trace(&self.nodes, self.root, start, end, mask)
    }
}

/// Traces a point against a solid box. The box is walked as a hull, as Quake has always done,
/// because corners and starts inside it must come out as they do there.
pub(crate) fn trace_box(solid: Bounds, start: Vec3, end: Vec3) -> Trace {
    let nodes: [Node; 6] = std::array::from_fn(|face| {
        let (axis, is_low) = (face / 2, face % 2 == 1);
        let inside = if face == 5 { Link::SOLID } else { Link::node(face as u32 + 1) };
        let (corner, children) = match is_low {
            true => (solid.mins, [inside, Link::EMPTY]),
            false => (solid.maxs, [Link::EMPTY, inside]),
        };
        Node { plane: Plane::new(Vec3::AXES[axis], corner[axis]), children }
    });
    walk::trace(&nodes, Link::node(0), start, end, Contents::SOLID)
}
