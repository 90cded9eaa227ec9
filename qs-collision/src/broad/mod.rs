//! The broad phase: which boxes touch a box.
//!
//! Finding and ordering are separate. `crowd` finds, in a list and in grids that suit the boxes.
//! `order` then sorts the few that were found as FTE's one coarse grid would have met them.

mod crowd;
mod layer;
mod list;
mod names;
mod order;

use std::ops::RangeInclusive;

use fearless_simd::Level;

use crate::Bounds;
use crowd::{Crowd, Seat};
pub use names::{BoxId, Group};
use order::{AreaGrid, Rank};

#[derive(Clone, Copy, Debug)]
struct Linked {
    group: Group,
    seat: Seat,
    rank: Rank,
}

/// A set of boxes that move. The cost of a move or a query depends on what is near, not on how
/// many boxes there are. Any numbers may be given, NaN and infinity included.
#[derive(Clone, Debug)]
pub struct BroadPhase {
    /// One for each group, up to the highest in use.
    crowds: Vec<Crowd>,
    linked: Vec<Option<Linked>>,
    areas: AreaGrid,
    /// The vector instructions to use.
    level: Level,
}

impl BroadPhase {
    /// An empty set. The bounds of the world's model affect only the order of results.
    pub fn new(world: Bounds) -> Self {
        let areas = AreaGrid::new(world);
        Self { crowds: Vec::new(), linked: Vec::new(), areas, level: Level::new() }
    }

    /// Adds a box to the default group or moves it there. It becomes the most recently linked.
    pub fn link(&mut self, id: BoxId, bounds: Bounds) {
        self.link_in(Group::default(), id, bounds);
    }

    /// As [`BroadPhase::link`], in any group.
    pub fn link_in(&mut self, group: Group, id: BoxId, bounds: Bounds) {
        let rank = self.areas.rank(bounds);
        if let Some(Some(linked)) = self.linked.get_mut(id.0 as usize)
            && linked.group == group
            && self.crowds[usize::from(group.0)].update(linked.seat, bounds)
        {
            linked.rank = rank;
        } else {
            self.reseat(group, id, bounds, rank);
        }
    }

    /// Moves a box to another group, if it is in the set. Its place in the order stays.
    pub fn regroup(&mut self, id: BoxId, group: Group) {
        if let Some(&Some(old)) = self.linked.get(id.0 as usize)
            && old.group != group
        {
            let bounds = self.crowds[usize::from(old.group.0)].bounds(old.seat);
            self.reseat(group, id, bounds, old.rank);
        }
    }

    fn reseat(&mut self, group: Group, id: BoxId, bounds: Bounds, rank: Rank) {
        self.unlink(id);
        let (index, crowd) = (id.0 as usize, usize::from(group.0));
        self.linked.resize(self.linked.len().max(index + 1), None);
        self.crowds.resize_with(self.crowds.len().max(crowd + 1), Crowd::new);
        let seat = self.crowds[crowd].insert(id, bounds);
        self.linked[index] = Some(Linked { group, seat, rank });
    }

    /// Removes a box, if it is there.
    pub fn unlink(&mut self, id: BoxId) {
        let Some(old) = self.linked.get_mut(id.0 as usize).and_then(Option::take) else { return };
        if let Some(moved) = self.crowds[usize::from(old.group.0)].remove(old.seat)
            && let Some(linked) = &mut self.linked[moved.0 as usize]
        {
            linked.seat = old.seat;
        }
    }

    /// The box as it was last linked, if it is in the set.
    pub fn bounds(&self, id: BoxId) -> Option<Bounds> {
        let linked = self.linked.get(id.0 as usize)?.as_ref()?;
        Some(self.crowds[usize::from(linked.group.0)].bounds(linked.seat))
    }

    /// Every box, the one linked longest ago first. Linking them in this order makes a set that
    /// gives the same results.
    pub fn boxes(&self) -> Vec<(BoxId, Bounds)> {
        let linked = self.linked.iter().zip(0..);
        let mut ages: Vec<_> = linked
            .filter_map(|(linked, id)| Some((linked.as_ref()?.rank.age, BoxId(id))))
            .collect();
        ages.sort_unstable();
        ages.into_iter().filter_map(|(_, id)| Some((id, self.bounds(id)?))).collect()
    }

    /// Replaces the contents of `found` with the boxes that [touch](Bounds::touches) `bounds`.
    ///
    /// They come in the order in which FTE meets them, which a program can observe: a trace takes
    /// the first of two equal hits, and triggers are touched from the last to the first. FTE cuts
    /// the map into columns, 128 units wide on all but huge maps. Boxes over more than 16 columns
    /// or at the grid's far edge come first. The rest follow by the first column, in x then y, that
    /// they share with the query. Within each group the box linked longest ago leads.
    ///
    /// As in FTE, a NaN or a number past 2³⁸ in x or y counts as the first column, so such a box
    /// misses most of what it touches.
    pub fn query(&self, bounds: Bounds, found: &mut Vec<BoxId>) {
        self.query_where(Group(0)..=Group(u8::MAX), bounds, found, |_| true);
    }

    /// As [`BroadPhase::query`], but only the boxes in `groups` that `keep` accepts, which saves
    /// finding or ordering the others. `keep` sees the boxes in no particular order.
    #[inline]
    pub fn query_where(
        &self,
        groups: RangeInclusive<Group>,
        bounds: Bounds,
        found: &mut Vec<BoxId>,
        mut keep: impl FnMut(BoxId) -> bool,
    ) {
        found.clear();
        let [first, last] = [groups.start(), groups.end()].map(|group| usize::from(group.0));
        for crowd in self.crowds.get(first..self.crowds.len().min(last + 1)).unwrap_or_default() {
            crowd.query(self.level, &bounds, found);
        }
        if found.is_empty() {
            return;
        }
        found.retain(|&id| keep(id));
        if !found.is_empty() {
            self.put_in_order(bounds, found);
        }
    }

    fn put_in_order(&self, bounds: Bounds, found: &mut Vec<BoxId>) {
        let columns = self.areas.columns(bounds);
        let turn = |id: &BoxId| self.linked[id.0 as usize]?.rank.turn(columns);
        found.retain(|id| turn(id).is_some());
        found.sort_unstable_by_key(turn);
    }
}
