//! The broad phase: which boxes touch a box.
//!
//! Finding and ordering are separate. `layer` finds, in grids that suit the sizes of the boxes.
//! `order` then sorts the few that were found as FTE's one coarse grid would have met them.

mod layer;
mod order;

use std::ops::RangeInclusive;

use crate::Bounds;
use layer::Layer;
use order::{AreaGrid, Rank};

/// The caller's name for a box, such as an entity's number. Memory grows with the highest in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BoxId(pub u32);

/// A class of boxes that can be searched without the others, such as triggers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Group(pub u8);

/// The side of a cell in each layer. A box lives in the first layer whose cells can hold it.
const CELL_SIZES: [f32; 5] = [16.0, 64.0, 256.0, 1024.0, 4096.0];
/// One for each cell size, then one without cells for whatever fits no other.
const LAYERS: usize = CELL_SIZES.len() + 1;

#[derive(Clone, Copy, Debug)]
struct Linked {
    layer: u16,
    slot: u32,
    rank: Rank,
}

/// A set of boxes that move. The cost of a move or a query depends on what is near, not on how
/// many boxes there are. Any numbers may be given, NaN and infinity included.
#[derive(Clone, Debug)]
pub struct BroadPhase {
    /// [`LAYERS`] for each group, up to the highest in use.
    layers: Vec<Layer>,
    linked: Vec<Option<Linked>>,
    areas: AreaGrid,
}

impl BroadPhase {
    /// An empty set. The bounds of the world's model affect only the order of results.
    pub fn new(world: Bounds) -> Self {
        Self { layers: Vec::new(), linked: Vec::new(), areas: AreaGrid::new(world) }
    }

    /// Adds a box to the default group or moves it there. It becomes the most recently linked.
    pub fn link(&mut self, id: BoxId, bounds: Bounds) {
        self.link_in(Group::default(), id, bounds);
    }

    /// As [`BroadPhase::link`], in any group.
    pub fn link_in(&mut self, group: Group, id: BoxId, bounds: Bounds) {
        let rank = self.areas.rank(bounds);
        self.place(group, id, bounds, rank);
    }

    /// Moves a box to another group, if it is in the set. Its place in the order stays.
    pub fn regroup(&mut self, id: BoxId, group: Group) {
        if let Some(&Some(old)) = self.linked.get(id.0 as usize)
            && usize::from(old.layer) / LAYERS != group.0.into()
        {
            self.place(group, id, self.layers[usize::from(old.layer)].bounds(old.slot), old.rank);
        }
    }

    #[inline]
    fn place(&mut self, group: Group, id: BoxId, bounds: Bounds, rank: Rank) {
        let (index, first) = (id.0 as usize, usize::from(group.0) * LAYERS);
        if index >= self.linked.len() {
            self.linked.resize(index + 1, None);
        }
        for layer in self.layers.len()..first + LAYERS {
            self.layers.push(Layer::new(CELL_SIZES.get(layer % LAYERS).copied()));
        }
        let fitting = self.layers[first..][..LAYERS].iter().position(|layer| layer.holds(bounds));
        let layer = first + fitting.unwrap_or(CELL_SIZES.len());
        let slot = match self.linked[index] {
            Some(old) if usize::from(old.layer) == layer => {
                self.layers[layer].update(old.slot, bounds);
                old.slot
            }
            _ => {
                self.unlink(id);
                self.layers[layer].insert(id, bounds)
            }
        };
        self.linked[index] = Some(Linked { layer: layer as u16, slot, rank });
    }

    /// Removes a box, if it is there.
    pub fn unlink(&mut self, id: BoxId) {
        let Some(old) = self.linked.get_mut(id.0 as usize).and_then(Option::take) else { return };
        if let Some(moved) = self.layers[usize::from(old.layer)].remove(old.slot)
            && let Some(linked) = &mut self.linked[moved.0 as usize]
        {
            linked.slot = old.slot;
        }
    }

    /// The box as it was last linked, if it is in the set.
    pub fn bounds(&self, id: BoxId) -> Option<Bounds> {
        let linked = self.linked.get(id.0 as usize)?.as_ref()?;
        Some(self.layers[usize::from(linked.layer)].bounds(linked.slot))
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
    pub fn query_where(
        &self,
        groups: RangeInclusive<Group>,
        bounds: Bounds,
        found: &mut Vec<BoxId>,
        mut keep: impl FnMut(BoxId) -> bool,
    ) {
        found.clear();
        let [first, last] = [groups.start(), groups.end()].map(|group| usize::from(group.0));
        for layer in self.layers.iter().take((last + 1) * LAYERS).skip(first * LAYERS) {
            layer.query(bounds, found);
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
