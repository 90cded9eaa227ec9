//! The plain readings that the fast paths are held to.
#![allow(dead_code, reason = "each test file uses one half")]

use std::collections::BTreeMap;

use glam::Vec3;
use proptest::test_runner::{Config, RngSeed};
use qs_collision::{Bounds, BoxId, Child, ClipNode, Contents, Plane};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1996), failure_persistence: None, ..Config::default() }
}

/// A leaf that a line passes through.
struct Visit {
    contents: Contents,
    /// The plane that was crossed to get here, facing the start.
    entry: Option<Plane>,
    /// The leaf is all that the line meets beyond that plane, within the plane's node.
    is_alone: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    pub fraction: f32,
    pub plane: Plane,
    pub contents: Contents,
    /// All solid, start solid, in open, in water.
    pub flags: [bool; 4],
}

/// Lists every leaf on a line of some length, then reads the result from the list.
pub(crate) fn trace(nodes: &[ClipNode], start: Vec3, end: Vec3, mask: Contents) -> Outcome {
    let visits = leaves(nodes, Child::Node(0), [start, end], [(0.0, start), (1.0, end)]);
    let stops = |visit: &Visit| visit.contents.intersects(mask);
    let (buried, rest) = visits.split_at(visits.iter().take_while(|v| stops(v)).count());
    let (open, beyond) = rest.split_at(rest.iter().take_while(|v| !stops(v)).count());
    let wet = |visit: &Visit| visit.contents.intersects(Contents::FLUID);

    let mut outcome = Outcome {
        fraction: 1.0,
        contents: beyond.first().or(buried.last()).map(|v| v.contents).unwrap_or_default(),
        flags: [open.is_empty(), !buried.is_empty(), !open.iter().all(wet), open.iter().any(wet)],
        ..Outcome::default()
    };
    let hit = beyond.first().or(buried.iter().rfind(|visit| visit.is_alone));
    if let Some(plane) = hit.and_then(|visit| visit.entry) {
        let (near, far) = (plane.distance_to(start), plane.distance_to(end));
        let fraction = ((f64::from(near) - 0.03125) / f64::from(near - far)) as f32;
        outcome.fraction = if fraction.is_nan() { 0.0 } else { fraction.clamp(0.0, 1.0) };
        outcome.plane = plane;
    }
    outcome
}

fn leaves(nodes: &[ClipNode], at: Child, line: [Vec3; 2], piece: [(f32, Vec3); 2]) -> Vec<Visit> {
    let ClipNode { plane, children } = match at {
        Child::Node(index) => nodes[index as usize],
        Child::Leaf(number) => {
            let contents = Contents::from_quake(number).unwrap();
            return vec![Visit { contents, entry: None, is_alone: false }];
        }
    };
    let side = |point| usize::from(plane.distance_to(point) < 0.0);
    if side(piece[0].1) == side(piece[1].1) {
        return leaves(nodes, children[side(piece[0].1)], line, piece);
    }
    let [near, far] = line.map(|point| plane.distance_to(point));
    let fraction = (near / (near - far)).clamp(piece[0].0, piece[1].0);
    let cut = (fraction, line[0] + (line[1] - line[0]) * fraction);
    let mut before = leaves(nodes, children[side(line[0])], line, [piece[0], cut]);
    let mut after = leaves(nodes, children[1 - side(line[0])], line, [cut, piece[1]]);
    after[0].entry = Some([plane, Plane::new(-plane.normal, -plane.dist)][side(line[0])]);
    after[0].is_alone = after.len() == 1;
    before.append(&mut after);
    before
}

type Column = (i32, i32);

/// One list of boxes for each of 128 by 128 columns, and one for the boxes that are kept apart.
pub(crate) struct ColumnLists {
    world: Bounds,
    lists: BTreeMap<Option<Column>, Vec<(BoxId, Bounds)>>,
}

impl ColumnLists {
    pub(crate) fn new(world: Bounds) -> Self {
        Self { world, lists: BTreeMap::new() }
    }

    fn columns(&self, bounds: Bounds) -> Vec<Column> {
        let [xs, ys] = [0, 1].map(|axis| {
            let fitted = self.world.size()[axis] / 128.0;
            let corner = self.world.mins[axis] - (128.0 - fitted).max(0.0) * 64.0;
            let [first, last] = [bounds.mins[axis], bounds.maxs[axis]].map(|at| {
                let column = ((at - corner) / fitted.max(128.0)).floor() as i64;
                i32::try_from(column).unwrap_or(i32::MIN).clamp(0, 127)
            });
            first..=last.max(first)
        });
        xs.flat_map(|x| ys.clone().map(move |y| (x, y))).collect()
    }

    pub(crate) fn unlink(&mut self, id: BoxId) {
        self.lists.values_mut().for_each(|list| list.retain(|entry| entry.0 != id));
    }

    pub(crate) fn link(&mut self, id: BoxId, bounds: Bounds) {
        self.unlink(id);
        let columns = self.columns(bounds);
        let is_apart = columns.len() > 16 || columns.iter().any(|&(x, y)| x == 127 || y == 127);
        let lists = if is_apart { vec![None] } else { columns.into_iter().map(Some).collect() };
        for list in lists {
            self.lists.entry(list).or_default().push((id, bounds));
        }
    }

    pub(crate) fn query(&self, bounds: Bounds) -> Vec<BoxId> {
        let columns = self.columns(bounds);
        let (first, last) = (columns[0], columns[columns.len() - 1]);
        let under = |(x, y)| (first.0..=last.0).contains(&x) && (first.1..=last.1).contains(&y);
        let lists = self.lists.iter().filter(|(column, _)| column.is_none_or(under));
        let mut found = Vec::new();
        for (id, other) in lists.flat_map(|(_, list)| list) {
            if other.touches(bounds) && !found.contains(id) {
                found.push(*id);
            }
        }
        found
    }
}
