//! Sorts a model's solids into clusters of up to eight that lie close together.

use glam::Vec3A;

use crate::Bounds;
use crate::lanes::LANES;

/// Down to this depth a set is cut where that is cheapest to search, and below it in the middle.
const FREE_DEPTH: usize = 24;

/// A box, and how many solids are in it.
#[derive(Clone, Copy)]
struct Volume {
    mins: Vec3A,
    maxs: Vec3A,
    count: u32,
}

impl Volume {
    const EMPTY: Self = Self { mins: Vec3A::MAX, maxs: Vec3A::MIN, count: 0 };

    fn with(self, other: Self) -> Self {
        Self {
            mins: self.mins.min(other.mins),
            maxs: self.maxs.max(other.maxs),
            count: self.count + other.count,
        }
    }

    /// The chance that a move meets the box, times the clusters inside it.
    fn cost(self) -> f32 {
        const USUAL_MOVE: f32 = 96.0;
        let size = (self.maxs - self.mins).max(Vec3A::ZERO) + USUAL_MOVE;
        size.element_product() * self.count.div_ceil(LANES as u32) as f32
    }
}

/// A solid and its box.
#[derive(Clone, Copy)]
pub(super) struct Item {
    mins: Vec3A,
    maxs: Vec3A,
    pub solid: u32,
}

impl Item {
    pub(super) fn new(solid: u32, bounds: Bounds) -> Self {
        Self { mins: bounds.mins.into(), maxs: bounds.maxs.into(), solid }
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds::new(self.mins.into(), self.maxs.into())
    }

    fn centre(&self) -> Vec3A {
        (self.mins + self.maxs) * 0.5
    }
}

/// The clusters, with neighbours near each other in the list.
pub(super) fn clusters(items: &mut [Item]) -> Vec<&[Item]> {
    let (mut done, mut uncut) = (Vec::new(), vec![(0, items)]);
    while let Some((depth, items)) = uncut.pop() {
        if items.len() > LANES {
            let at = (depth < FREE_DEPTH).then(|| cut_cheaply(items)).flatten();
            let at = at.unwrap_or_else(|| cut_evenly(items));
            let (low, high) = items.split_at_mut(at);
            uncut.extend([(depth + 1, high), (depth + 1, low)]);
        } else if !items.is_empty() {
            done.push(&*items);
        }
    }
    done
}

/// The box around the items' centres.
fn centres(items: &[Item]) -> (Vec3A, Vec3A) {
    let each = items.iter().map(Item::centre);
    each.fold((Vec3A::MAX, Vec3A::MIN), |(low, high), centre| (low.min(centre), high.max(centre)))
}

fn cut_evenly(items: &mut [Item]) -> usize {
    let (low, high) = centres(items);
    let axis = (high - low).max_position();
    items.sort_by(|a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
    (items.len() / 2).next_multiple_of(LANES)
}

/// Tries some cuts along each axis, and gives the number of items that it put before the best.
fn cut_cheaply(items: &mut [Item]) -> Option<usize> {
    const BINS: usize = 12;
    let (low, high) = centres(items);
    let scale = BINS as f32 / (high - low + 1.0);
    let bin =
        |item: &Item, axis: usize| (((item.centre() - low) * scale)[axis] as usize).min(BINS - 1);
    let mut best = (f32::INFINITY, None);
    for axis in 0..3 {
        let mut bins = [Volume::EMPTY; BINS];
        for item in &*items {
            let bin = &mut bins[bin(item, axis)];
            *bin = bin.with(Volume { mins: item.mins, maxs: item.maxs, count: 1 });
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
