//! The BSP tree, checked and packed, and the walks that find the leaves at a point, box or ball.

use std::ops::ControlFlow;

use glam::{Vec3, Vec4};

use crate::error::{Error, Item, check_count};
use crate::input::{Child, LeafId, Node, Plane};
use crate::leeway::Leeway;
use crate::limits::MAX_NODES;
use crate::occluder::Occluder;

/// A walk that must go both ways takes the smaller side first. Each side that it puts off then
/// halves what is left, so this many suffice however deep the tree is.
const MAX_PUT_OFF: usize = MAX_NODES.ilog2() as usize + 1;

/// `Split::direction` below this is an axis, and from here on an index into `Tree::normals`.
const AXES: u32 = 3;

/// A polygon that passes a plane by no more than this is not cut by it.
const ON_PLANE: f32 = 0.1;

/// A node with its plane, four to a cache line.
#[derive(Debug, Clone, Copy)]
struct Split {
    dist: f32,
    /// The direction, shifted up one bit over the index of the smaller child.
    packed: u32,
    /// Front, then back: an index into `Tree::splits`, or a leaf's number inverted.
    children: [i32; 2],
}

impl Split {
    #[inline]
    fn direction(&self) -> u32 {
        self.packed >> 1
    }

    #[inline]
    fn smaller_child(&self) -> usize {
        (self.packed & 1) as usize
    }
}

/// The sides of a plane that a shape reaches.
#[derive(Clone, Copy)]
enum Sides {
    Front,
    Back,
    Both,
    /// Only a box that is inside out, or not a number, does this.
    Neither,
}

#[derive(Debug, Clone)]
pub(crate) struct Tree {
    /// The root first, and every node before its children.
    splits: Vec<Split>,
    normals: Vec<Vec3>,
    /// The most that a height over a slanted plane changes as each coordinate changes by 1.
    steepest: f32,
}

impl Tree {
    pub(crate) fn new(planes: &[Plane], nodes: &[Node], leaf_count: usize) -> Result<Self, Error> {
        check_count(Item::Node, nodes.len(), MAX_NODES)?;
        if nodes.is_empty() {
            return Err(Error::NoNodes);
        }
        let mut tree = Self { splits: Vec::new(), normals: Vec::new(), steepest: 1.0 };
        let mut reached = vec![false; nodes.len()];
        // Each node with the packed parent, and the side of it, that must point to it.
        let mut to_pack: Vec<(u32, Option<(usize, usize)>)> = vec![(0, None)];
        while let Some((node, parent)) = to_pack.pop() {
            if std::mem::replace(&mut reached[node as usize], true) {
                return Err(Error::NotATree { node });
            }
            let check = |what, index: u32, count| match (index as usize) < count {
                true => Ok(index),
                false => Err(Error::BadIndex { node, what, index, count }),
            };
            let here = tree.splits.len();
            if let Some((parent, side)) = parent {
                tree.splits[parent].children[side] = here as i32;
            }
            let Node { plane, children } = nodes[node as usize];
            tree.push(planes[check(Item::Plane, plane, planes.len())? as usize]);
            for side in [1, 0] {
                match children[side] {
                    Child::Node(child) => {
                        to_pack.push((check(Item::Node, child, nodes.len())?, Some((here, side))));
                    }
                    Child::Leaf(LeafId(leaf)) => {
                        tree.splits[here].children[side] =
                            !check(Item::Leaf, leaf, leaf_count)? as i32;
                    }
                }
            }
        }
        tree.mark_smaller_children();
        Ok(tree)
    }

    fn push(&mut self, Plane { normal, dist }: Plane) {
        let direction = Vec3::AXES.iter().position(|&axis| axis == normal).unwrap_or_else(|| {
            self.normals.push(normal);
            self.steepest = self.steepest.max(normal.abs().element_sum());
            AXES as usize + self.normals.len() - 1
        });
        self.splits.push(Split { dist, packed: (direction as u32) << 1, children: [0; 2] });
    }

    fn mark_smaller_children(&mut self) {
        let mut sizes = vec![0; self.splits.len()];
        for (index, split) in self.splits.iter_mut().enumerate().rev() {
            let [front, back] =
                split.children.map(|it| usize::try_from(it).map_or(0, |it| sizes[it]));
            sizes[index] = 1 + front + back;
            split.packed |= u32::from(back < front);
        }
    }

    /// Every leaf that the root leads to.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = LeafId> {
        let children = self.splits.iter().flat_map(|split| split.children);
        children.filter(|&child| child < 0).map(|child| LeafId(!child as u32))
    }

    pub(crate) fn leaf_at(&self, point: Vec3, is_front: impl Fn(f32) -> bool) -> LeafId {
        let point = point.to_array();
        let mut child = 0;
        while child >= 0 {
            let split = &self.splits[child as usize];
            let in_front = is_front(self.height(split, &point));
            child = split.children[usize::from(!in_front)];
        }
        LeafId(!child as u32)
    }

    /// The leaf at a point, and as much of its space as an occluder can stand for.
    pub(crate) fn cell_at(&self, point: Vec3) -> Option<(LeafId, Occluder)> {
        const MAX_SLANTED: usize = 16;
        /// Keeps the box finite, and holds all that a line can meet nearby.
        const REACH: f32 = 1024.0;
        let (mut mins, mut maxs) = ((point - REACH).to_array(), (point + REACH).to_array());
        let (mut slanted, mut count) = ([Vec4::ZERO; MAX_SLANTED], 0);
        let (point, mut child) = (point.to_array(), 0);
        while child >= 0 {
            let split = &self.splits[child as usize];
            let is_behind = self.height(split, &point) < 0.0;
            match split.direction() as usize {
                axis @ ..3 if is_behind => maxs[axis] = maxs[axis].min(split.dist),
                axis @ ..3 => mins[axis] = mins[axis].max(split.dist),
                index => {
                    let plane = self.normals[index - AXES as usize].extend(-split.dist);
                    *slanted.get_mut(count)? = if is_behind { -plane } else { plane };
                    count += 1;
                }
            }
            child = split.children[usize::from(is_behind)];
        }
        let planes = slanted[..count].iter().copied();
        Some((LeafId(!child as u32), Occluder::new(mins.into(), maxs.into(), planes)?))
    }

    /// The share of a line that lies before the first leaf on it that `stops` it.
    pub(crate) fn first_stop(
        &self,
        start: Vec3,
        end: Vec3,
        stops: impl Fn(LeafId) -> bool,
    ) -> Option<f32> {
        /// A line that has more planes than this ahead of it at once counts as clear.
        const MAX_PENDING: usize = 128;
        let ends = [start.to_array(), end.to_array()];
        let (mut pending, mut count) = ([(0, 0.0); MAX_PENDING], 0);
        let (mut child, mut from, mut to) = (0, 0.0, 1.0);
        loop {
            while child >= 0 {
                let split = &self.splits[child as usize];
                let [first, last] = ends.each_ref().map(|point| self.height(split, point));
                let [near, far] = [from, to].map(|share| first + (last - first) * share < 0.0);
                if near != far {
                    *pending.get_mut(count)? = (split.children[usize::from(far)], to);
                    (count, to) = (count + 1, (first / (first - last)).max(from).min(to));
                }
                child = split.children[usize::from(near)];
            }
            if to > from && stops(LeafId(!child as u32)) {
                return Some(from);
            }
            count = count.checked_sub(1)?;
            (from, (child, to)) = (to, pending[count]);
        }
    }

    /// Visits the leaves that a box reaches. Gives the boxes for which the walk would be the same.
    #[inline]
    pub(crate) fn walk_box(
        &self,
        min: Vec3,
        max: Vec3,
        visit: impl FnMut(LeafId) -> ControlFlow<()>,
    ) -> Leeway {
        let (lows, highs) = (min.to_array(), max.to_array());
        let (mut leeway, mut clearance) = (Leeway::ANY, None);
        let sides = |split: &Split| {
            let (axis, dist) = (split.direction() as usize, split.dist);
            let Some(slanted) = axis.checked_sub(AXES as usize) else {
                let Leeway { outer: [floor, ceiling], inner: [under, over] } = &mut leeway;
                let raise = |bound: &mut f32| *bound = if dist > *bound { dist } else { *bound };
                let lower = |bound: &mut f32| *bound = if dist < *bound { dist } else { *bound };
                // A box that only lies against an axial plane stays on its own side, as in Quake.
                if dist <= lows[axis] {
                    raise(&mut floor[axis]);
                    return Sides::Front;
                }
                lower(&mut under[axis]);
                if dist >= highs[axis] {
                    lower(&mut ceiling[axis]);
                    return Sides::Back;
                }
                raise(&mut over[axis]);
                return Sides::Both;
            };
            let normal = self.normals[slanted];
            let negative = normal.cmplt(Vec3::ZERO);
            let highest = normal.dot(Vec3::select(negative, min, max));
            let lowest = normal.dot(Vec3::select(negative, max, min));
            let gap = (highest - dist).abs().min((lowest - dist).abs());
            clearance = Some(clearance.map_or(gap, |least| gap.min(least)));
            match (highest >= dist, lowest < dist) {
                (true, false) => Sides::Front,
                (false, true) => Sides::Back,
                (true, true) => Sides::Both,
                (false, false) => Sides::Neither,
            }
        };
        self.walk(sides, visit);
        clearance.map_or(leeway, |gap| leeway.near(min, max, gap / self.steepest))
    }

    /// Visits the leaves on both sides of every plane that is within `radius` of a point. Gives the
    /// points for which the walk would be the same.
    #[inline]
    pub(crate) fn walk_near(
        &self,
        point: Vec3,
        radius: f32,
        visit: impl FnMut(LeafId) -> ControlFlow<()>,
    ) -> Leeway {
        let (parts, mut leeway, mut clearance) = (point.to_array(), Leeway::ANY, None);
        let sides = |split: &Split| {
            let height = self.height(split, &parts);
            let (sides, lowest, highest) = match height {
                _ if height > radius => (Sides::Front, radius, f32::INFINITY),
                _ if height < -radius => (Sides::Back, f32::NEG_INFINITY, -radius),
                _ => (Sides::Both, -radius, radius),
            };
            if let axis @ ..AXES = split.direction() {
                // Several times what rounding can add to a height.
                let margin = (split.dist.abs() + radius) * 1e-6;
                let ([floor, ceiling], axis) = (&mut leeway.outer, axis as usize);
                floor[axis] = floor[axis].max(split.dist + lowest + margin);
                ceiling[axis] = ceiling[axis].min(split.dist + highest - margin);
            } else {
                let gap = (height.abs() - radius).abs() - radius * 1e-5;
                clearance = Some(clearance.map_or(gap, |least| gap.min(least)));
            }
            sides
        };
        self.walk(sides, visit);
        clearance.map_or(leeway, |gap| leeway.near(point, point, gap / self.steepest))
    }

    /// Visits each piece that the planes cut a convex polygon into, with its leaf.
    pub(crate) fn cut(
        &self,
        polygon: &[Vec3],
        steps: &mut usize,
        mut visit: impl FnMut(LeafId, &[Vec3]),
    ) {
        let mut waiting = vec![(0, polygon.to_vec())];
        while let Some((child, piece)) = waiting.pop() {
            *steps = steps.saturating_sub(piece.len().max(1));
            if *steps == 0 {
                return;
            }
            let Ok(index) = usize::try_from(child) else {
                visit(LeafId(!child as u32), &piece);
                continue;
            };
            let split = &self.splits[index];
            let heights = piece.iter().map(|point| (*point, self.height(split, &point.to_array())));
            let reaches = |sign: f32| heights.clone().any(|(_, height)| height * sign > ON_PLANE);
            if !(reaches(1.0) && reaches(-1.0)) {
                let side = usize::from(!reaches(1.0));
                waiting.push((split.children[side], piece));
                continue;
            }
            let mut sides = [Vec::new(), Vec::new()];
            for ((from, here), (to, next)) in heights.clone().zip(heights.cycle().skip(1)) {
                sides[0].extend((here >= 0.0).then_some(from));
                sides[1].extend((here <= 0.0).then_some(from));
                if here * next < 0.0 {
                    let crossing = from.lerp(to, here / (here - next));
                    sides.iter_mut().for_each(|side| side.push(crossing));
                }
            }
            waiting.extend(split.children.into_iter().zip(sides));
        }
    }

    #[inline]
    fn height(&self, split: &Split, point: &[f32; 3]) -> f32 {
        let along = match split.direction() {
            axis @ ..AXES => point[axis as usize],
            slanted => self.normals[(slanted - AXES) as usize].dot(Vec3::from_array(*point)),
        };
        along - split.dist
    }

    #[inline]
    fn walk(
        &self,
        mut sides: impl FnMut(&Split) -> Sides,
        mut visit: impl FnMut(LeafId) -> ControlFlow<()>,
    ) {
        let mut put_off = [0; MAX_PUT_OFF];
        let mut count = 0;
        let mut child = 0;
        loop {
            // Branches beat indexing by side here: a mover takes the same path as in the last frame.
            while child >= 0 {
                let split = &self.splits[child as usize];
                child = match sides(split) {
                    Sides::Front => split.children[0],
                    Sides::Back => split.children[1],
                    Sides::Both => {
                        put_off[count] = split.children[1 - split.smaller_child()];
                        count += 1;
                        split.children[split.smaller_child()]
                    }
                    Sides::Neither => break,
                };
            }
            if child < 0 && visit(LeafId(!child as u32)).is_break() {
                return;
            }
            let Some(last) = count.checked_sub(1) else { return };
            (count, child) = (last, put_off[last]);
        }
    }
}
