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
    /// Outside this box every leaf is empty.
    pub(crate) extent: Bounds,
}

impl HullTree {
    /// The hull that starts at `root` and was made for a box of this size.
    ///
    /// # Errors
    /// If the root does not exist.
    pub fn hull(&self, root: Child, size: Bounds) -> Result<Hull, HullError> {
        let root = Link::new(root, self.nodes.len())?;
        Ok(Hull { root, nodes: self.nodes.clone(), size, extent: root.extent(&self.extents) })
    }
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
#[inline]
pub(crate) fn trace_box(solid: Bounds, start: Vec3, end: Vec3) -> Trace {
    if start == end && end.is_finite() {
        let is_inside = (end.cmplt(solid.maxs) & !end.cmplt(solid.mins)).all();
        return walk::rest(if is_inside { Link::SOLID } else { Link::EMPTY }, end, Contents::SOLID);
    }
    let high = |axis, dist, inside| Node {
        plane: Plane::new(axis, dist),
        children: [Link::EMPTY, inside],
    };
    let low = |axis, dist, inside| Node {
        plane: Plane::new(axis, dist),
        children: [inside, Link::EMPTY],
    };
    let nodes = [
        high(Vec3::X, solid.maxs.x, Link::node(1)),
        low(Vec3::X, solid.mins.x, Link::node(2)),
        high(Vec3::Y, solid.maxs.y, Link::node(3)),
        low(Vec3::Y, solid.mins.y, Link::node(4)),
        high(Vec3::Z, solid.maxs.z, Link::node(5)),
        low(Vec3::Z, solid.mins.z, Link::SOLID),
    ];
    walk::trace(&nodes, Link::node(0), start, end, Contents::SOLID)
}
