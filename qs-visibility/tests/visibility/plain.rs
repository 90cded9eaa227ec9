//! The rules read plainly, by recursion over the arrays as they were given.

use std::collections::BTreeSet;

use glam::Vec3;
use qs_visibility::{Child, Plane};

use crate::map::Map;

impl Map {
    /// Visits the leaves reached by taking the sides, front and back, that `sides` allows.
    fn walk(&self, from: Child, sides: &impl Fn(Plane) -> [bool; 2], visit: &mut impl FnMut(u32)) {
        match from {
            Child::Leaf(leaf) => visit(leaf.0),
            Child::Node(node) => {
                let node = self.nodes[node as usize];
                for (child, taken) in
                    node.children.into_iter().zip(sides(self.planes[node.plane as usize]))
                {
                    if taken {
                        self.walk(child, sides, visit);
                    }
                }
            }
        }
    }

    pub(crate) fn plain_leaf_at(&self, point: Vec3) -> u32 {
        let sides = |plane: Plane| {
            let height = plane.normal.dot(point) - plane.dist;
            [height > 0.0, height <= 0.0]
        };
        let mut found = 0;
        self.walk(Child::Node(0), &sides, &mut |leaf| found = leaf);
        found
    }

    /// Replaces `clusters` with those of the leaves that a box reaches, however many.
    pub(crate) fn plain_link(&self, min: Vec3, max: Vec3, clusters: &mut Vec<u32>) {
        let sides = |Plane { normal, dist }| {
            let (at_min, at_max) = (normal * min, normal * max);
            let (low, high) = (at_min.min(at_max).element_sum(), at_min.max(at_max).element_sum());
            let lies_against = high == dist && low < dist && Vec3::AXES.contains(&normal);
            [high >= dist && !lies_against, low < dist]
        };
        clusters.clear();
        self.walk(Child::Node(0), &sides, &mut |leaf| {
            if !self.leaves[leaf as usize].solid {
                clusters.push(leaf - 1);
            }
        });
    }

    pub(crate) fn plain_pvs(&self, leaf: u32) -> BTreeSet<u32> {
        let all = 0..self.visible_leaves;
        let Some(start) = self.leaves[leaf as usize].row else { return all.collect() };
        let (mut row, mut packed) = (Vec::new(), self.bytes[start as usize..].iter());
        while row.len() * 8 < all.len() {
            match *packed.next().unwrap() {
                0 => row.resize(row.len() + usize::from(*packed.next().unwrap()), 0),
                byte => row.push(byte),
            }
        }
        all.filter(|&cluster| row[cluster as usize / 8] & 1 << (cluster % 8) != 0).collect()
    }

    pub(crate) fn plain_fat_pvs(&self, point: Vec3) -> BTreeSet<u32> {
        let sides = |plane: Plane| {
            let height = plane.normal.dot(point) - plane.dist;
            [height >= -8.0, height <= 8.0]
        };
        let mut seen = BTreeSet::new();
        self.walk(Child::Node(0), &sides, &mut |leaf| {
            if !self.leaves[leaf as usize].solid {
                seen.extend(self.plain_pvs(leaf));
            }
        });
        seen
    }

    pub(crate) fn plain_phs(&self, leaf: u32) -> BTreeSet<u32> {
        let seen = self.plain_pvs(leaf);
        seen.iter().flat_map(|cluster| self.plain_pvs(cluster + 1)).chain(seen.clone()).collect()
    }
}
