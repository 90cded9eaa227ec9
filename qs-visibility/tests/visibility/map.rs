//! Small maps for tests, as the arrays that a loader would give.

use glam::{UVec2, Vec3};
use qs_visibility::{Child, Error, Leaf, LeafId, LeafRows, Node, Plane, Visibility};

/// The width of a cell.
pub(crate) const CELL: f32 = 128.0;
pub(crate) const SOLID: Child = Child::Leaf(LeafId(0));

#[derive(Debug, Clone)]
pub(crate) struct Map {
    pub planes: Vec<Plane>,
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    pub visible_leaves: u32,
    pub bytes: Vec<u8>,
}

impl Map {
    /// Leaf 0 and nothing else.
    pub(crate) fn new() -> Self {
        let leaves = vec![Leaf { solid: true, row: None }];
        Self { planes: Vec::new(), nodes: Vec::new(), leaves, visible_leaves: 0, bytes: Vec::new() }
    }

    /// Cells from the origin on, with solid at negative x. Cell `(x, y)` is cluster `y * width + x`,
    /// and sees `reach` cells in each direction.
    pub(crate) fn grid(width: u32, height: u32, reach: u32) -> Self {
        let mut map = Self::new();
        map.visible_leaves = width * height;
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let near = |at: u32, size: u32| at.saturating_sub(reach)..size.min(at + reach + 1);
            map.add_leaf(
                false,
                near(y, height).flat_map(|y| near(x, width).map(move |x| y * width + x)),
            );
        }
        map.split(Vec3::X, 0.0, |map| {
            [map.cells(UVec2::ZERO, UVec2::new(width, height), width), SOLID]
        });
        map
    }

    fn cells(&mut self, first: UVec2, end: UVec2, width: u32) -> Child {
        if end - first == UVec2::ONE {
            return Child::Leaf(LeafId(1 + first.y * width + first.x));
        }
        let axis = (end - first).max_position();
        let (mut back_end, mut front_first) = (end, first);
        back_end[axis] = first[axis].midpoint(end[axis]);
        front_first[axis] = back_end[axis];
        self.split(Vec3::AXES[axis], back_end[axis] as f32 * CELL, |map| {
            [map.cells(front_first, end, width), map.cells(first, back_end, width)]
        })
    }

    pub(crate) fn split(
        &mut self,
        normal: Vec3,
        dist: f32,
        children: impl FnOnce(&mut Self) -> [Child; 2],
    ) -> Child {
        let index = self.nodes.len();
        self.planes.push(Plane { normal, dist });
        self.nodes.push(Node { plane: index as u32, children: [SOLID; 2] });
        self.nodes[index].children = children(self);
        Child::Node(index as u32)
    }

    /// Adds a leaf that sees these clusters, given in order. Set `visible_leaves` first.
    pub(crate) fn add_leaf(&mut self, solid: bool, sees: impl IntoIterator<Item = u32>) {
        self.leaves.push(Leaf { solid, row: Some(self.bytes.len() as u32) });
        let mut written = 0;
        for cluster in sees {
            if cluster / 8 >= written {
                self.add_zeros(cluster / 8 - written);
                self.bytes.push(0);
                written = cluster / 8 + 1;
            }
            *self.bytes.last_mut().unwrap() |= 1 << (cluster % 8);
        }
        self.add_zeros(self.visible_leaves.div_ceil(8) - written);
    }

    fn add_zeros(&mut self, count: u32) {
        for left in (1..=count).rev().step_by(255) {
            self.bytes.extend([0, left.min(255) as u8]);
        }
    }

    pub(crate) fn load(&self) -> Result<Visibility, Error> {
        let rows = LeafRows { visible_leaves: self.visible_leaves, bytes: &self.bytes };
        Visibility::from_leaves(&self.planes, &self.nodes, &self.leaves, rows)
    }
}
