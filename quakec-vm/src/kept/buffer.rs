//! A string buffer: a list of strings, with holes.

use super::storage::Allowance;
#[cfg(feature = "snapshots")]
use crate::image::v1;
use crate::{Error, Result};

/// FTE allows the index 2^20.
const MAX_SLOTS: usize = (1 << 20) + 1;
/// What a slot and its allocation count as, beyond their text.
const SLOT_BYTES: usize = 32;

pub(crate) type Slot = Option<Box<[u8]>>;

#[derive(Clone, Default)]
pub(crate) struct Buffer {
    slots: Vec<Slot>,
    /// No slot before this one is a hole.
    filled: usize,
    bytes: usize,
}

pub(crate) fn size(slot: &Slot) -> usize {
    slot.as_ref().map_or(0, |text| text.len())
}

impl Buffer {
    pub(crate) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// What it takes of the allowance.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Fills a slot, after any holes that lead up to it. Gives the bytes that it has added.
    pub(crate) fn put(
        &mut self,
        stored: &mut Allowance,
        index: usize,
        text: &[u8],
    ) -> Result<usize> {
        if index >= MAX_SLOTS {
            return Err(Error::limit("strings in a buffer", MAX_SLOTS));
        }
        let new_slots = (index + 1).saturating_sub(self.slots.len());
        let added = new_slots * SLOT_BYTES + text.len();
        let wanted = self.bytes + added - self.slots.get(index).map_or(0, size);
        stored.resize(&mut self.bytes, wanted)?;
        self.slots.resize(self.slots.len() + new_slots, None);
        self.slots[index] = Some(text.into());
        Ok(added)
    }

    /// Leaves a hole, even at the end.
    pub(crate) fn free(&mut self, stored: &mut Allowance, index: usize) {
        if let Some(slot) = self.slots.get_mut(index) {
            stored.release(&mut self.bytes, size(&slot.take()));
            self.filled = self.filled.min(index);
        }
    }

    /// The first hole or else the end, and how many slots were passed to find it.
    pub(crate) fn first_hole(&mut self) -> (usize, usize) {
        let passed = self.slots[self.filled..].iter().take_while(|slot| slot.is_some()).count();
        self.filled += passed;
        (self.filled, passed)
    }

    /// Closes the holes, and sorts by the first `prefix` bytes. Ties keep their order.
    pub(crate) fn sort(&mut self, stored: &mut Allowance, prefix: usize, backward: bool) {
        fn key(slot: &Slot, prefix: usize) -> Option<&[u8]> {
            slot.as_deref().map(|text| text.get(..prefix).unwrap_or(text))
        }
        let before = self.slots.len();
        self.slots.retain(Option::is_some);
        self.slots.shrink_to_fit();
        self.filled = self.slots.len();
        stored.release(&mut self.bytes, (before - self.filled) * SLOT_BYTES);
        self.slots.sort_by(|a, b| {
            let order = key(a, prefix).cmp(&key(b, prefix));
            if backward { order.reverse() } else { order }
        });
    }
}

#[cfg(feature = "snapshots")]
impl Buffer {
    pub(crate) fn image(&self) -> v1::Buffer {
        self.slots.iter().map(|slot| slot.as_deref().map(<[u8]>::to_vec)).collect()
    }

    pub(crate) fn restore(image: v1::Buffer, stored: &mut Allowance) -> Result<Self> {
        let slots: Vec<Slot> = image.into_iter().map(|slot| slot.map(Box::from)).collect();
        let mut bytes = 0;
        stored.resize(&mut bytes, slots.iter().map(|slot| SLOT_BYTES + size(slot)).sum())?;
        Ok(Self { slots, filled: 0, bytes })
    }
}
