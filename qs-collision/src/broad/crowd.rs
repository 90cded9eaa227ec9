//! The boxes of one group: the first few in a list, and the rest in grids by their size.

use fearless_simd::{Level, dispatch};

use super::layer::Layer;
use super::list::List;
use super::names::BoxId;
use crate::Bounds;
use crate::lanes::ones;

/// Up to this many boxes are quicker to test than to look up. The list also takes any number of
/// those that fit no grid.
const FEW: usize = 64;
/// The side of a cell in each layer. A box lives in the first layer whose cells can hold it.
const CELL_SIZES: [f32; 5] = [16.0, 64.0, 256.0, 1024.0, 4096.0];

/// Where a box is kept.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    /// `None` for the list.
    layer: Option<u8>,
    slot: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Crowd {
    list: List,
    /// A bit for each layer that holds anything.
    in_use: u8,
    layers: [Layer; CELL_SIZES.len()],
}

impl Crowd {
    pub(super) fn new() -> Self {
        Self { list: List::default(), in_use: 0, layers: CELL_SIZES.map(Layer::new) }
    }

    pub(super) fn bounds(&self, Seat { layer, slot }: Seat) -> Bounds {
        match layer {
            None => self.list.bounds(slot),
            Some(layer) => self.layers[usize::from(layer)].bounds(slot),
        }
    }

    #[inline]
    fn layer_for(&self, bounds: Bounds) -> Option<u8> {
        self.layers.iter().position(|layer| layer.holds(bounds)).map(|layer| layer as u8)
    }

    pub(super) fn insert(&mut self, id: BoxId, bounds: Bounds) -> Seat {
        let layer = self.layer_for(bounds).filter(|_| self.list.len() >= FEW);
        let slot = match layer {
            None => self.list.insert(id, bounds),
            Some(layer) => {
                self.in_use |= 1 << layer;
                self.layers[usize::from(layer)].insert(id, bounds)
            }
        };
        Seat { layer, slot }
    }

    /// Moves a box. False if it needs another seat for that, which it also does to leave a grid
    /// once there is room in the list.
    #[inline]
    pub(super) fn update(&mut self, Seat { layer, slot }: Seat, bounds: Bounds) -> bool {
        let listed = self.list.len();
        match layer {
            None if listed <= FEW || self.layer_for(bounds).is_none() => {
                self.list.update(slot, bounds);
            }
            Some(own) if listed >= FEW && self.layer_for(bounds) == layer => {
                self.layers[usize::from(own)].update(slot, bounds);
            }
            _ => return false,
        }
        true
    }

    /// Returns the box that now has the seat, if any.
    pub(super) fn remove(&mut self, Seat { layer, slot }: Seat) -> Option<BoxId> {
        let Some(number) = layer else { return self.list.remove(slot) };
        let layer = &mut self.layers[usize::from(number)];
        let moved = layer.remove(slot);
        self.in_use &= !(u8::from(layer.is_empty()) << number);
        moved
    }

    #[inline]
    pub(super) fn query(&self, level: Level, bounds: &Bounds, found: &mut Vec<BoxId>) {
        if self.list.len() > 0 {
            self.query_list(level, bounds, found);
        }
        for layer in ones(self.in_use.into()) {
            self.layers[layer].query(*bounds, found);
        }
    }

    fn query_list(&self, level: Level, bounds: &Bounds, found: &mut Vec<BoxId>) {
        dispatch!(level, simd => self.list.query(simd, bounds, found));
    }
}
