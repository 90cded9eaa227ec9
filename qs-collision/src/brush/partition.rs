//! The map's own BSP tree, which fixes the order in which FTE meets brushes and patches.

use std::cmp::Ordering;

use glam::Vec3;

use super::clip::{GAP, Move};
use super::error::BrushError;
use super::limits::MAX_DEPTH;
use super::part::PartId;
use crate::{Bounds, Plane};

/// A plane that cuts a [`Partition`] in two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PartitionNode {
    /// The cut. A point on it is in front.
    pub plane: Plane,
    /// What is in front, then what is behind: node `n` as `n`, and leaf `n` as `-1 - n`.
    pub children: [i32; 2],
}

#[derive(Clone, Copy, Debug)]
struct Node {
    plane: Plane,
    children: [i32; 2],
    /// The axis that its plane faces up, if any.
    axis: Option<u8>,
}

impl Node {
    fn new(PartitionNode { plane, children }: PartitionNode) -> Self {
        Self { plane, children, axis: (0..3).find(|&axis| plane.normal[usize::from(axis)] >= 1.0) }
    }

    #[inline]
    fn height(&self, point: Vec3) -> f32 {
        self.axis.map_or_else(|| self.plane.normal.dot(point), |axis| point[usize::from(axis)])
            - self.plane.dist
    }
}

/// A BSP tree whose leaves list the brushes and patches that reach into them.
#[derive(Clone, Debug)]
pub struct Partition {
    nodes: Vec<Node>,
    /// Where each leaf's parts start, and where the last one's end.
    starts: Vec<usize>,
    parts: Vec<PartId>,
}

/// A piece of a move: each end, and the fraction of the whole at which it lies.
type Stretch = [(f32, Vec3); 2];

impl Partition {
    /// The most nodes between the root and a leaf.
    pub const MAX_DEPTH: usize = MAX_DEPTH;

    /// A tree whose root is node 0. With no nodes, all of space is leaf 0. Leaves that the root
    /// does not lead to are ignored: in a map, they list its doors and triggers.
    ///
    /// # Errors
    /// If a child does not exist, or the nodes are not a tree within [`Self::MAX_DEPTH`].
    pub fn new<Leaf: IntoIterator<Item = PartId>>(
        nodes: &[PartitionNode],
        leaves: impl IntoIterator<Item = Leaf>,
    ) -> Result<Self, BrushError> {
        let leaves: Vec<_> = leaves.into_iter().collect();
        let nodes = nodes.iter().copied().map(Node::new).collect();
        let mut tree = Self { nodes, starts: vec![0], parts: Vec::new() };
        let (mut reached, mut is_used) = (vec![false; tree.nodes.len()], vec![false; leaves.len()]);
        let mut unchecked = vec![(tree.root(), 0)];
        while let Some((child, depth)) = unchecked.pop() {
            let Ok(index) = u32::try_from(child) else {
                let leaf = !child as u32;
                *is_used.get_mut(leaf as usize).ok_or(BrushError::MissingLeaf(leaf))? = true;
                continue;
            };
            let node = tree.nodes.get(index as usize).ok_or(BrushError::MissingNode(index))?;
            if std::mem::replace(&mut reached[index as usize], true) {
                return Err(BrushError::NotATree(index));
            } else if depth == Self::MAX_DEPTH {
                return Err(BrushError::TooDeep);
            }
            unchecked.extend(node.children.map(|child| (child, depth + 1)));
        }
        for (leaf, is_used) in leaves.into_iter().zip(is_used) {
            if is_used {
                tree.parts.extend(leaf);
            }
            tree.starts.push(tree.parts.len());
        }
        Ok(tree)
    }

    pub(crate) fn single_leaf(parts: Vec<PartId>) -> Self {
        Self { nodes: Vec::new(), starts: vec![0, parts.len()], parts }
    }

    /// The parts of every leaf, with repeats.
    pub(super) fn parts(&self) -> &[PartId] {
        &self.parts
    }

    fn root(&self) -> i32 {
        if self.nodes.is_empty() { -1 } else { 0 }
    }

    /// A child is a node, or else a leaf's parts.
    #[inline]
    fn child(&self, child: i32) -> Result<&Node, &[PartId]> {
        self.nodes.get(child as usize).ok_or_else(|| {
            let leaf = !child as usize;
            &self.parts[self.starts[leaf]..self.starts[leaf + 1]]
        })
    }

    #[inline]
    pub(super) fn parts_at(&self, point: Vec3) -> &[PartId] {
        let mut child = self.root();
        loop {
            match self.child(child) {
                Ok(node) if node.height(point) < 0.0 => child = node.children[1],
                Ok(node) => child = node.children[0],
                Err(parts) => return parts,
            }
        }
    }

    /// Tries the leaves that a box reaches, front first, until one passes.
    pub(super) fn any_leaf(&self, bounds: Bounds, test: &mut impl FnMut(&[PartId]) -> bool) {
        self.any_leaf_under(self.root(), bounds, test);
    }

    fn any_leaf_under(
        &self,
        child: i32,
        bounds: Bounds,
        test: &mut impl FnMut(&[PartId]) -> bool,
    ) -> bool {
        let node = match self.child(child) {
            Ok(node) => node,
            Err(parts) => return test(parts),
        };
        let backwards = node.plane.normal.cmplt(Vec3::ZERO);
        let low = node.height(Vec3::select(backwards, bounds.maxs, bounds.mins));
        let high = node.height(Vec3::select(backwards, bounds.mins, bounds.maxs));
        let in_front = high > 0.0 || high == 0.0 && node.axis.is_none();
        in_front && self.any_leaf_under(node.children[0], bounds, test)
            || low < 0.0 && self.any_leaf_under(node.children[1], bounds, test)
    }

    /// Visits the leaves along a move. `visit` gives the fraction that is still of interest.
    pub(super) fn walk_move(&self, moving: &Move, visit: &mut impl FnMut(&[PartId]) -> f32) {
        let is_point = moving.is_point();
        let extents =
            if is_point { Vec3::splat(GAP as f32) } else { Vec3::from(moving.extents()) + 1.0 };
        let thickness = |node: &Node| match node.axis {
            Some(axis) => extents[usize::from(axis)],
            None if is_point => 0.0,
            None => (extents * node.plane.normal).abs().as_dvec3().element_sum() as f32,
        };
        let whole = [(0.0, moving.start.into()), (1.0, moving.end.into())];
        self.walk_under(self.root(), whole, 1.0, &thickness, visit);
    }

    fn walk_under(
        &self,
        mut child: i32,
        mut stretch: Stretch,
        mut reach: f32,
        thickness: &impl Fn(&Node) -> f32,
        visit: &mut impl FnMut(&[PartId]) -> f32,
    ) -> f32 {
        while reach > stretch[0].0 {
            let node = match self.child(child) {
                Ok(node) => node,
                Err(parts) => return visit(parts),
            };
            let [first @ (early, start), last @ (late, end)] = stretch;
            let (from, to, slab) = (node.height(start), node.height(end), thickness(node));
            if from >= slab && to >= slab {
                child = node.children[0];
            } else if from < -slab && to < -slab {
                child = node.children[1];
            } else {
                let cut = |height: f32, gap: f64| {
                    ((f64::from(height) + gap) * f64::from(1.0 / (from - to))) as f32
                };
                // The two sides overlap by the thickness of the box.
                let (near_side, near_ends, far_begins) = match from.partial_cmp(&to) {
                    Some(Ordering::Less) => (1, cut(from - slab, GAP), cut(from + slab, GAP)),
                    Some(Ordering::Greater) => (0, cut(from + slab, GAP), cut(from - slab, -GAP)),
                    _ => (0, 1.0, 0.0),
                };
                let at = |share: f32| {
                    let share = share.clamp(0.0, 1.0);
                    (early + (late - early) * share, start + (end - start) * share)
                };
                let near = [first, at(near_ends)];
                reach = self.walk_under(node.children[near_side], near, reach, thickness, visit);
                (child, stretch) = (node.children[1 - near_side], [at(far_begins), last]);
            }
        }
        reach
    }
}
