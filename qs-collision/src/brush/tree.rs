//! A tree of boxes around a model's solids, four to a node.

use glam::{Vec3, Vec3A, Vec4};

use super::clip::{Move, splat};
use crate::{Bounds, Contents};

/// Down to this depth a node splits where that is cheapest to walk, and below it in the middle.
const FREE_DEPTH: usize = 9;
/// Splitting in the middle takes this many levels more for the most solids that a model may have.
const MAX_DEPTH: usize = FREE_DEPTH + super::Brushes::MAX_SIDES.ilog2().div_ceil(2) as usize + 1;
/// Marks a child as a solid.
const SOLID: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Node {
    /// For each axis, the children's low faces and then their high ones.
    faces: [[Vec4; 2]; 3],
    /// All that is in each child. A lane with no child has none.
    contents: [u32; 4],
    children: [u32; 4],
}

#[derive(Debug)]
pub(super) struct BoxTree {
    /// The root first.
    nodes: Vec<Node>,
}

/// A box and what is in it.
#[derive(Clone, Copy)]
struct Volume {
    mins: Vec3A,
    maxs: Vec3A,
    count: u32,
    contents: u32,
}

impl Volume {
    const EMPTY: Self = Self { mins: Vec3A::MAX, maxs: Vec3A::MIN, count: 0, contents: 0 };

    fn around(items: &[Item]) -> Self {
        items.iter().fold(Self::EMPTY, |all, item| all.with(item.volume))
    }

    fn with(self, other: Self) -> Self {
        Self {
            mins: self.mins.min(other.mins),
            maxs: self.maxs.max(other.maxs),
            count: self.count + other.count,
            contents: self.contents | other.contents,
        }
    }

    fn centre(self) -> Vec3A {
        (self.mins + self.maxs) * 0.5
    }

    /// The chance that a move meets the box, which follows its area, times the work inside it.
    fn cost(self) -> f32 {
        const USUAL_MOVER: f32 = 16.0;
        let [x, y, z] = ((self.maxs - self.mins).max(Vec3A::ZERO) + USUAL_MOVER).to_array();
        (x * y + y * z + z * x) * self.count as f32
    }
}

#[derive(Clone, Copy)]
pub(super) struct Item {
    volume: Volume,
    solid: u32,
}

impl Item {
    pub fn new(solid: usize, bounds: Bounds, contents: Contents) -> Self {
        let (mins, maxs) = (bounds.mins.into(), bounds.maxs.into());
        let volume = Volume { mins, maxs, count: 1, contents: contents.bits() };
        Self { volume, solid: solid as u32 }
    }
}

impl BoxTree {
    pub fn new(mut items: Vec<Item>) -> Self {
        let mut nodes = vec![Node::default()];
        let mut unbuilt = vec![(0, 0, &mut items[..])];
        while let Some((index, depth, items)) = unbuilt.pop() {
            for (lane, group) in quarter(items, depth < FREE_DEPTH).into_iter().enumerate() {
                let volume = Volume::around(group);
                let child = match group {
                    [] => continue,
                    [only] => only.solid | SOLID,
                    _ => {
                        unbuilt.push((nodes.len(), depth + 1, group));
                        nodes.push(Node::default());
                        nodes.len() as u32 - 1
                    }
                };
                let node = &mut nodes[index];
                (node.children[lane], node.contents[lane]) = (child, volume.contents);
                for (axis, [low, high]) in node.faces.iter_mut().enumerate() {
                    (low[lane], high[lane]) = (volume.mins[axis], volume.maxs[axis]);
                }
            }
        }
        nodes.shrink_to_fit();
        Self { nodes }
    }

    /// Visits the solids whose boxes a move passes, the nearer ones first. `visit` gives the
    /// fraction of the move that is still of interest.
    #[inline]
    pub fn walk(&self, moving: &Move, mut visit: impl FnMut(u32) -> f32) {
        let ray = Ray::new(moving);
        let mut waiting = [(0.0, 0); 3 * MAX_DEPTH + 1];
        let (mut count, mut next, mut reach) = (0, 0, 1.0);
        loop {
            if next & SOLID != 0 {
                reach = visit(next & !SOLID);
            } else {
                let node = &self.nodes[next as usize];
                let (entries, mut met) = ray.meets(node, reach);
                let mut take = || {
                    let lane = (met != 0).then_some(met.trailing_zeros() as usize % 4)?;
                    met &= met - 1;
                    Some((entries[lane], node.children[lane]))
                };
                if let Some(mut nearest) = take() {
                    while let Some(other) = take() {
                        let other_is_nearer = other.0 < nearest.0;
                        waiting[count] = if other_is_nearer { nearest } else { other };
                        nearest = if other_is_nearer { other } else { nearest };
                        count += 1;
                    }
                    next = nearest.1;
                    continue;
                }
            }
            next = loop {
                let Some(last) = count.checked_sub(1) else { return };
                count = last;
                if waiting[last].0 <= reach {
                    break waiting[last].1;
                }
            };
        }
    }
}

/// A move, made ready to meet four boxes at once.
struct Ray {
    /// For each axis, which face of a box it meets first.
    first_face: [bool; 3],
    /// Where the front of the moving box starts, and its back.
    front: [Vec4; 3],
    back: [Vec4; 3],
    /// The fraction of the move that each unit takes.
    pace: [Vec4; 3],
    mask: u32,
}

impl Ray {
    #[inline]
    fn new(moving: &Move) -> Self {
        // Stands for no movement, and unlike zero makes no NaN.
        const STILL: Vec3A = Vec3A::splat(1e-18);
        let (start, end) = (Vec3A::from(moving.start), Vec3A::from(moving.end));
        let step = Vec3A::select((end - start).abs().cmplt(STILL), STILL, end - start);
        // A solid counts from the gap before it, and rounding grows with the coordinates.
        let margin = 1.0 / 16.0 + start.abs().max(end.abs()).max_element() * 1e-6;
        let extents = Vec3A::from(moving.extents().max(Vec3::ZERO)) + margin;
        let falls = step.cmplt(Vec3A::ZERO);
        let ahead = Vec3A::select(falls, -extents, extents);
        Self {
            first_face: falls.into(),
            front: splat((start + ahead).into()),
            back: splat((start - ahead).into()),
            pace: splat(step.recip().into()),
            mask: moving.mask.bits(),
        }
    }

    /// The fraction at which the move enters each child, and a bit for each that it does enter.
    #[inline]
    fn meets(&self, node: &Node, reach: f32) -> ([f32; 4], u32) {
        let (mut entries, mut exits) = (Vec4::ZERO, Vec4::splat(reach));
        for (axis, faces) in node.faces.iter().enumerate() {
            let first = usize::from(self.first_face[axis]);
            let entry = (faces[first] - self.front[axis]) * self.pace[axis];
            let exit = (faces[1 - first] - self.back[axis]) * self.pace[axis];
            // `max` and `min` treat a NaN differently from one processor to the next.
            entries = Vec4::select(entry.cmpgt(entries), entry, entries);
            exits = Vec4::select(exit.cmplt(exits), exit, exits);
        }
        let stops = |lane: usize| u32::from(node.contents[lane] & self.mask != 0) << lane;
        let wanted = stops(0) | stops(1) | stops(2) | stops(3);
        (entries.to_array(), entries.cmple(exits).bitmask() & wanted)
    }
}

/// Sorts items into at most four groups, by halving the dearest group each time.
fn quarter(items: &mut [Item], is_free: bool) -> Vec<&mut [Item]> {
    if items.len() <= 4 {
        return items.chunks_mut(1).collect();
    }
    let rated = |group: &[Item]| match group.len() {
        1 => -1.0,
        count if !is_free => count as f32,
        _ => Volume::around(group).cost(),
    };
    let mut groups = vec![(0f32, items)];
    while groups.len() < 4 {
        groups.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, dearest)) = groups.pop() else { break };
        let at = is_free.then(|| split_cheaply(dearest)).flatten();
        let at = at.unwrap_or_else(|| split_evenly(dearest));
        let (low, high) = dearest.split_at_mut(at);
        groups.extend([(rated(low), low), (rated(high), high)]);
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// The box around the items' centres.
fn centres(items: &[Item]) -> (Vec3A, Vec3A) {
    let each = items.iter().map(|item| item.volume.centre());
    each.fold((Vec3A::MAX, Vec3A::MIN), |(low, high), centre| (low.min(centre), high.max(centre)))
}

fn split_evenly(items: &mut [Item]) -> usize {
    let (low, high) = centres(items);
    let axis = (high - low).max_position();
    items.sort_by(|a, b| a.volume.centre()[axis].total_cmp(&b.volume.centre()[axis]));
    items.len() / 2
}

/// Tries some cuts along each axis, and gives the number of items that it put before the best.
fn split_cheaply(items: &mut [Item]) -> Option<usize> {
    const BINS: usize = 12;
    let (low, high) = centres(items);
    let scale = BINS as f32 / (high - low + 1.0);
    let bin = |item: &Item, axis: usize| {
        (((item.volume.centre() - low) * scale)[axis] as usize).min(BINS - 1)
    };
    let mut best = (f32::INFINITY, None);
    for axis in 0..3 {
        let mut bins = [Volume::EMPTY; BINS];
        for item in &*items {
            let bin = &mut bins[bin(item, axis)];
            *bin = bin.with(item.volume);
        }
        let mut from = bins;
        (1..BINS).rev().for_each(|cut| from[cut - 1] = from[cut - 1].with(from[cut]));
        let mut before = Volume::EMPTY;
        for cut in 1..BINS {
            before = before.with(bins[cut - 1]);
            if bins[cut - 1].count == 0 || from[cut].count == 0 {
                continue;
            }
            let cost = before.cost() + from[cut].cost();
            if cost < best.0 {
                best = (cost, Some((axis, cut)));
            }
        }
    }
    let (axis, cut) = best.1?;
    let mut count = 0;
    for index in 0..items.len() {
        if bin(&items[index], axis) < cut {
            items.swap(count, index);
            count += 1;
        }
    }
    Some(count)
}
