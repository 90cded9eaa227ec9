//! Strings made at run time: their bytes end to end, and a table that gives each a stable index.

use fixedbitset::FixedBitSet;

use super::Budget;
use crate::progs::until_nul;
use crate::snapshot::v1;
use crate::{Error, Result};

/// How far a write through a pointer may grow a string.
const MAX_GROWTH: usize = 1 << 20;
/// What a string counts as beyond its bytes, so that empty ones are limited too.
const OVERHEAD: usize = 16;
/// The least that must be made between two collections, in bytes.
const MIN_INTERVAL: usize = 128 << 10;

#[derive(Clone, Copy)]
struct Slot {
    start: u32,
    size: u32,
    /// The bytes before the first NUL.
    length: u32,
}

/// A free slot starts past any arena's end, so looking it up fails like any bad index.
const FREE: Slot = Slot { start: u32::MAX, size: 0, length: 0 };

pub(super) struct Arena {
    bytes: Vec<u8>,
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// The bytes and overhead of all strings, dead or alive.
    load: usize,
    collect_at: usize,
    limit: usize,
    /// Kept between collections so that they do not allocate.
    spare_bytes: Vec<u8>,
    marks: FixedBitSet,
}

impl Arena {
    pub fn new(limit: u32) -> Self {
        let limit = limit.min(1 << 31) as usize;
        Self {
            bytes: Vec::new(),
            slots: Vec::new(),
            free: Vec::new(),
            load: 0,
            collect_at: MIN_INTERVAL.min(limit / 2),
            limit,
            spare_bytes: Vec::new(),
            marks: FixedBitSet::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    #[inline]
    pub fn text(&self, index: u32) -> Option<&[u8]> {
        let slot = self.slots.get(index as usize)?;
        self.bytes.get(slot.start as usize..slot.start as usize + slot.length as usize)
    }

    /// The string as a buffer, with whatever follows its first NUL.
    pub fn bytes(&self, index: u32) -> Option<&[u8]> {
        let slot = self.slots.get(index as usize)?;
        self.bytes.get(slot.start as usize..slot.start as usize + slot.size as usize)
    }

    #[inline]
    fn charge(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.limit - self.load {
            return Err(Error::limit("bytes of strings", self.limit));
        }
        self.load += bytes;
        Ok(())
    }

    #[inline]
    pub fn add(&mut self, bytes: &[u8]) -> Result<u32> {
        self.charge(bytes.len() + OVERHEAD)?;
        let (start, size) = (self.bytes.len() as u32, bytes.len() as u32);
        let slot = Slot { start, size, length: until_nul(bytes).len() as u32 };
        self.bytes.extend_from_slice(bytes);
        Ok(match self.free.pop() {
            Some(index) => {
                self.slots[index as usize] = slot;
                index
            }
            None => {
                self.slots.push(slot);
                self.slots.len() as u32 - 1
            }
        })
    }

    /// Writes into a string, growing it with zeros. False if it does not exist or cannot grow so far.
    pub fn write(
        &mut self,
        index: u32,
        offset: usize,
        data: &[u8],
        budget: &Budget,
    ) -> Result<bool> {
        let end = offset + data.len();
        if self.bytes(index).is_none_or(|bytes| end > bytes.len().max(MAX_GROWTH)) {
            return Ok(false);
        }
        let mut slot = self.slots[index as usize];
        if end > slot.size as usize {
            // A read past the end gives zeros too, so the program cannot see the extra room.
            let (old, start, size) =
                (slot.start as usize, self.bytes.len(), end.next_power_of_two());
            self.charge(size)?;
            self.bytes.extend_from_within(old..old + slot.size as usize);
            self.bytes.resize(start + size, 0);
            (slot.start, slot.size) = (start as u32, size as u32);
        }
        let bytes = &mut self.bytes[slot.start as usize..][..slot.size as usize];
        bytes[offset..end].copy_from_slice(data);
        let length = slot.length as usize;
        if offset <= length && (end > length || data.contains(&0)) {
            slot.length = (offset + until_nul(&bytes[offset..]).len()) as u32;
            budget.sweep(slot.length as usize - offset);
        }
        self.slots[index as usize] = slot;
        Ok(true)
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.load >= self.collect_at
    }

    /// Keeps only the strings in `named`, which were found by scanning `scanned` words.
    pub fn retain(&mut self, named: impl Iterator<Item = u32>, scanned: usize) {
        self.marks.grow(self.slots.len());
        self.marks.clear();
        let exists =
            |&index: &u32| self.slots.get(index as usize).is_some_and(|s| s.start != FREE.start);
        named.filter(exists).for_each(|index| self.marks.insert(index as usize));

        self.slots.truncate(self.marks.maximum().map_or(0, |last| last + 1));
        self.free.clear();
        self.spare_bytes.clear();
        for (index, slot) in self.slots.iter_mut().enumerate().rev() {
            if self.marks.contains(index) {
                let bytes = &self.bytes[slot.start as usize..][..slot.size as usize];
                slot.start = self.spare_bytes.len() as u32;
                self.spare_bytes.extend_from_slice(bytes);
            } else {
                *slot = FREE;
                self.free.push(index as u32);
            }
        }
        self.bytes.clear();
        self.bytes.extend_from_slice(&self.spare_bytes);
        self.load = self.bytes.len() + self.count() * OVERHEAD;
        let interval = MIN_INTERVAL.max(self.load).max(scanned / 2);
        self.collect_at = self.load + interval.min((self.limit - self.load).div_ceil(2));
    }
}

/// Snapshots.
impl Arena {
    pub fn image(&self) -> v1::Strings {
        let slots = (0..self.slots.len() as u32).map(|index| self.bytes(index).map(<[u8]>::to_vec));
        let (load, collect_at) = (self.load as u64, self.collect_at as u64);
        v1::Strings { slots: slots.collect(), load, collect_at }
    }

    /// Fills an empty arena.
    pub fn restore(&mut self, image: v1::Strings) -> Result<()> {
        for slot in &image.slots {
            match slot {
                Some(bytes) => _ = self.add(bytes)?,
                None => self.slots.push(FREE),
            }
        }
        let indices = (0..image.slots.len() as u32).rev();
        self.free.extend(indices.filter(|&index| image.slots[index as usize].is_none()));
        self.load = (image.load as usize).clamp(self.load, self.limit);
        self.collect_at = image.collect_at as usize;
        Ok(())
    }
}
