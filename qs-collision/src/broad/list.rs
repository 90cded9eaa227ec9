//! Boxes in a plain list, which a query tests eight at a time.

use fearless_simd::Simd;

use super::names::BoxId;
use crate::Bounds;
use crate::lanes::{Boxes, LANES, ones, splat};

#[derive(Clone, Debug, Default)]
pub(super) struct List {
    /// The lanes past the last id hold anything.
    boxes: Vec<Boxes>,
    ids: Vec<BoxId>,
}

impl List {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn bounds(&self, slot: u32) -> Bounds {
        self.boxes[slot as usize / LANES].get(slot as usize % LANES)
    }

    pub(super) fn insert(&mut self, id: BoxId, bounds: Bounds) -> u32 {
        let slot = self.ids.len() as u32;
        self.ids.push(id);
        self.boxes.resize(self.ids.len().div_ceil(LANES), Boxes::EMPTY);
        self.update(slot, bounds);
        slot
    }

    #[inline]
    pub(super) fn update(&mut self, slot: u32, bounds: Bounds) {
        self.boxes[slot as usize / LANES].set(slot as usize % LANES, bounds);
    }

    /// Returns the box that now has the slot, if any.
    pub(super) fn remove(&mut self, slot: u32) -> Option<BoxId> {
        self.update(slot, self.bounds(self.ids.len() as u32 - 1));
        self.ids.swap_remove(slot as usize);
        self.boxes.truncate(self.ids.len().div_ceil(LANES));
        self.ids.get(slot as usize).copied()
    }

    #[inline(always)]
    pub(super) fn query<S: Simd>(&self, simd: S, bounds: &Bounds, found: &mut Vec<BoxId>) {
        let corners = [splat(simd, bounds.mins), splat(simd, bounds.maxs)];
        // A word of results at a time, so that a list with nothing near takes no branch on its boxes.
        for (boxes, ids) in self.boxes.chunks(64 / LANES).zip(self.ids.chunks(64)) {
            let mut touching = 0;
            for boxes in boxes.iter().rev() {
                touching = touching << LANES | boxes.touching(simd, &corners);
            }
            for slot in ones(touching & u64::MAX >> (64 - ids.len())) {
                found.push(ids[slot]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use glam::Vec3;
    use proptest::prelude::*;

    use super::*;
    use crate::lanes::{levels, seeded};

    fn bounds() -> impl Strategy<Value = Bounds> {
        let number = || prop_oneof![9 => (0..4u8).prop_map(f32::from), 1 => prop::num::f32::ANY];
        let corner = move || [number(), number(), number()].prop_map(Vec3::from);
        (corner(), corner()).prop_map(|(mins, size)| Bounds::new(mins, mins + size))
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn every_instruction_set_finds_the_boxes_that_touch(
            boxes in prop::collection::vec(bounds(), 0..140),
            query in bounds(),
        ) {
            let (mut list, mut touching) = (List::default(), Vec::new());
            for (id, bounds) in (0..).map(BoxId).zip(boxes) {
                list.insert(id, bounds);
                touching.extend(bounds.touches(query).then_some(id));
            }
            for level in levels() {
                let mut found = Vec::new();
                dispatch!(level, simd => list.query(simd, &query, &mut found));
                prop_assert_eq!(&found, &touching, "{:?}", level);
            }
        }
    }
}
