//! Strings made at run time: their bytes end to end, and a table that gives each a stable index.
//!
//! A string cut from another shares its bytes. One that a pointer writes to gets its own first.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::{RunawayCounter, TEMPORARY};
use crate::bytes::{in_chunk, until_nul};
#[cfg(feature = "snapshots")]
use crate::image::v1;
use crate::{Error, Result};

/// How far a write through a pointer may grow a string.
const MAX_GROWTH: usize = 1 << 20;
/// What a string counts as beyond its bytes, so that empty ones are limited too.
const OVERHEAD: usize = 16;
/// The least that must be made between two collections, in bytes.
const MIN_INTERVAL: usize = 128 << 10;
/// How much more must be made for a collection not to wait until the call has ended.
const URGENT_INTERVAL: usize = 32 << 20;
/// A short text is copied with whatever follows it, in one move of this many bytes.
pub(crate) const SHORT: usize = 32;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum State {
    Free,
    /// Its bytes never change, and may be another string's too.
    Shared,
    /// As `Shared`, and the host has worked something out from its text.
    ReliedOn,
    /// A pointer has written to it. Its bytes are its own.
    Written,
}

#[derive(Clone, Copy)]
struct Slot {
    start: u32,
    size: u32,
    /// The bytes before the first NUL.
    length: u32,
    state: State,
}

/// A free slot starts past any arena's end, so looking it up fails like any bad index.
const FREE: Slot = Slot { start: u32::MAX, size: 0, length: 0, state: State::Free };

impl Slot {
    #[inline]
    fn of_text(text: Range<usize>) -> Self {
        let length = (text.end - text.start) as u32;
        Self { start: text.start as u32, size: length, length, state: State::Shared }
    }

    #[inline]
    fn text(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }

    fn bytes(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.size as usize
    }
}

/// The text of a string in the making. It ends at or past the arena's last byte in use.
pub(super) struct Draft(Range<usize>);

impl Draft {
    #[inline]
    pub(super) fn length(&self) -> usize {
        self.0.end - self.0.start
    }
}

/// Stands for the strings that there were at some time, so that a collection can spare them.
#[derive(Clone, Copy)]
pub(crate) struct Generation {
    first_free: usize,
    collections: u32,
}

pub(super) struct Arena {
    /// Those past `used` are room.
    bytes: Vec<u8>,
    used: usize,
    slots: Vec<Slot>,
    /// No slot before this one is free.
    first_free: usize,
    /// The bytes and overhead of all strings, dead or alive, as if none were shared.
    load: usize,
    collect_at: usize,
    urgent_at: usize,
    pub collections: u32,
    /// For each index, the last collection that found it unused.
    freed_by: Vec<u32>,
    limit: usize,
    /// How many strings were written to while the host relied on them.
    pub broken_promises: u64,
    /// Kept between collections so that they do not allocate.
    spare_bytes: Vec<u8>,
    /// Every string from `first_free` on is marked: it has outlived a collection.
    marks: FixedBitSet,
    /// Those that were marked since the last collection that spared none, each with its collection.
    young: Vec<(usize, u32)>,
}

/// Reading.
impl Arena {
    pub(super) fn new(limit: u32) -> Self {
        let limit = limit.min(1 << 31) as usize;
        let mut arena = Self {
            bytes: Vec::new(),
            used: 0,
            slots: Vec::new(),
            first_free: 0,
            load: 0,
            collect_at: 0,
            urgent_at: 0,
            collections: 0,
            freed_by: Vec::new(),
            limit,
            broken_promises: 0,
            spare_bytes: Vec::new(),
            marks: FixedBitSet::new(),
            young: Vec::new(),
        };
        arena.plan_collection(MIN_INTERVAL.min(limit / 2));
        arena
    }

    pub(super) fn count(&self) -> usize {
        self.slots.iter().filter(|slot| slot.state != State::Free).count()
    }

    /// One more than the highest index in use.
    pub(super) fn index_limit(&self) -> u32 {
        self.slots.len() as u32
    }

    #[inline(always)]
    pub(super) fn text(&self, index: u32) -> Option<&[u8]> {
        self.bytes.get(self.slots.get(index as usize)?.text())
    }

    /// The length of a string's text, which is found without reading that.
    #[inline(always)]
    pub(super) fn length(&self, index: u32) -> Option<usize> {
        let slot = self.slots.get(index as usize).filter(|slot| slot.state != State::Free)?;
        Some(slot.length as usize)
    }

    /// The string as a buffer, with whatever follows its first NUL.
    pub(super) fn bytes(&self, index: u32) -> Option<&[u8]> {
        self.bytes.get(self.slots.get(index as usize)?.bytes())
    }

    /// Whether the string exists and was never written to. Its first write will be counted.
    #[inline]
    pub(super) fn rely_on(&mut self, index: u32) -> bool {
        let slot = self.slots.get_mut(index as usize);
        let unwritten = slot.filter(|slot| matches!(slot.state, State::Shared | State::ReliedOn));
        unwritten.map(|slot| slot.state = State::ReliedOn).is_some()
    }
}

/// Making and changing.
impl Arena {
    #[inline(always)]
    fn charge(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.limit - self.load {
            return Err(self.full());
        }
        self.load += bytes;
        Ok(())
    }

    #[cold]
    fn full(&self) -> Error {
        Error::limit("bytes of strings", self.limit)
    }

    /// Puts a slot at the lowest free index.
    #[inline(always)]
    fn place(&mut self, slot: Slot) -> u32 {
        let mut index = self.first_free;
        loop {
            match self.slots.get_mut(index) {
                Some(free) if free.state == State::Free => break *free = slot,
                Some(_) => index += 1,
                None => break self.slots.push(slot),
            }
        }
        self.first_free = index + 1;
        index as u32
    }

    /// Makes sure that a short move to `end` or before it fits.
    fn make_room(&mut self, end: usize) {
        if end + SHORT > self.bytes.len() {
            self.bytes.resize((end + SHORT).next_multiple_of(16 << 10), 0);
        }
    }

    #[inline(always)]
    pub(super) fn draft(&self) -> Draft {
        Draft(self.used..self.used)
    }

    /// Appends the first `length` bytes of `source`. It is quickest if they are at most `MOVE`,
    /// and so many can be read.
    #[inline(always)]
    pub(super) fn append<const MOVE: usize>(
        &mut self,
        draft: &mut Draft,
        source: &[u8],
        length: usize,
    ) {
        let end = draft.0.end;
        match (source.first_chunk::<MOVE>(), self.bytes.get_mut(end..end + MOVE)) {
            (Some(chunk), Some(room)) if length <= MOVE => room.copy_from_slice(chunk),
            _ => self.copy_in(end, &source[..length]),
        }
        draft.0.end += length;
    }

    #[inline(never)]
    fn copy_in(&mut self, to: usize, bytes: &[u8]) {
        self.make_room(to + bytes.len());
        self.bytes[to..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Appends a part of the text of a string that exists.
    pub(super) fn append_own(&mut self, draft: &mut Draft, index: u32, part: Range<usize>) {
        let (slot, end) = (self.slots[index as usize], draft.0.end);
        let from = slot.start as usize + part.start..slot.start as usize + part.end;
        if draft.length() == 0 && from.end == end && slot.state != State::Written {
            // So a loop that adds to one string copies only what it adds.
            draft.0 = from;
        } else {
            draft.0.end += from.len();
            self.make_room(draft.0.end);
            self.bytes.copy_within(from, end);
        }
    }

    /// Joins temporary strings and those in `block`, with one move each. `None` unless all are
    /// short and there is room.
    #[inline(always)]
    pub(super) fn join_short(
        &mut self,
        block: &[u8],
        parts: impl Iterator<Item = u32>,
    ) -> Option<Draft> {
        let (bytes, slots, mut end) = (&mut self.bytes[..], &self.slots[..], self.used);
        for bits in parts {
            let room = end..end + SHORT;
            end += match slots.get(bits.wrapping_sub(TEMPORARY) as usize) {
                Some(slot) => {
                    let (start, length) = (slot.start as usize, slot.length as usize);
                    if length > SHORT || start > end || room.end > bytes.len() {
                        return None;
                    }
                    bytes.copy_within(start..start + SHORT, end);
                    length
                }
                None if bits == 0 => 0,
                None => {
                    let chunk = block.get(bits as usize..bits as usize + SHORT)?;
                    bytes.get_mut(room)?.copy_from_slice(chunk);
                    let [low, high] = chunk.as_chunks().0 else { return None };
                    in_chunk(low, 0).or_else(|| Some(low.len() + in_chunk(high, 0)?))?
                }
            };
        }
        Some(Draft(self.used..end))
    }

    /// Makes a string of a draft, which must hold no NUL.
    #[inline(always)]
    pub(super) fn finish(&mut self, draft: Draft) -> Result<u32> {
        self.charge(draft.length() + OVERHEAD)?;
        self.used = draft.0.end;
        Ok(self.place(Slot::of_text(draft.0)))
    }

    /// Makes a string of a part of the text of one that exists.
    #[inline(always)]
    pub(super) fn cut(&mut self, index: u32, part: Range<usize>) -> Result<u32> {
        let Slot { start, state, .. } = self.slots[index as usize];
        if state == State::Written {
            std::hint::cold_path();
            let mut draft = self.draft();
            self.append_own(&mut draft, index, part);
            return self.finish(draft);
        }
        self.charge(part.end - part.start + OVERHEAD)?;
        Ok(self.place(Slot::of_text(start as usize + part.start..start as usize + part.end)))
    }

    pub(super) fn add(&mut self, bytes: &[u8]) -> Result<u32> {
        self.charge(bytes.len() + OVERHEAD)?;
        let start = self.used;
        self.copy_in(start, bytes);
        self.used += bytes.len();
        let length = until_nul(&self.bytes[start..self.used]).len() as u32;
        Ok(self.place(Slot { length, ..Slot::of_text(start..self.used) }))
    }

    /// Writes into a string, growing it with zeros. False if it does not exist or cannot grow so far.
    pub(super) fn write(
        &mut self,
        index: u32,
        offset: usize,
        data: &[u8],
        budget: &RunawayCounter,
    ) -> Result<bool> {
        let end = offset + data.len();
        if self.bytes(index).is_none_or(|bytes| end > bytes.len().max(MAX_GROWTH)) {
            return Ok(false);
        }
        let mut slot = self.slots[index as usize];
        let (old, start) = (slot.bytes(), self.used);
        if end > old.len() {
            // A read past the end gives zeros too, so the program cannot see the extra room.
            self.charge(end.next_power_of_two())?;
            slot.size = end.next_power_of_two() as u32;
        }
        if end > old.len() || slot.state != State::Written {
            self.broken_promises += u64::from(slot.state == State::ReliedOn);
            (slot.start, slot.state) = (start as u32, State::Written);
            self.used += slot.size as usize;
            self.make_room(self.used);
            self.bytes[start + old.len()..self.used].fill(0);
            self.bytes.copy_within(old, start);
        }
        let bytes = &mut self.bytes[slot.bytes()];
        bytes[offset..end].copy_from_slice(data);
        let length = slot.length as usize;
        if offset <= length && (end > length || data.contains(&0)) {
            slot.length = (offset + until_nul(&bytes[offset..]).len()) as u32;
            budget.sweep(slot.length as usize - offset);
        }
        self.slots[index as usize] = slot;
        Ok(true)
    }
}

/// Collecting.
impl Arena {
    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.load >= self.collect_at
    }

    #[inline(always)]
    pub(super) fn is_urgent(&self) -> bool {
        self.load > self.urgent_at
    }

    fn plan_collection(&mut self, load: usize) {
        let half_the_rest = self.limit.saturating_sub(load) / 2;
        (self.collect_at, self.urgent_at) = (load, load + URGENT_INTERVAL.min(half_the_rest));
    }

    /// Whether an index was unused at any collection after the first so many.
    #[inline(always)]
    pub(super) fn is_freed_since(&self, index: u32, collections: u32) -> bool {
        collections < self.collections
            && self.freed_by.get(index as usize).is_some_and(|&last| last > collections)
    }

    #[inline]
    pub(super) fn generation(&self) -> Generation {
        Generation { first_free: self.first_free, collections: self.collections }
    }

    /// Keeps the strings in `named`, which were found by scanning `scanned` words, and those that
    /// are `spared`. Gives the bytes that it went through.
    pub(super) fn retain(
        &mut self,
        named: impl Iterator<Item = u32>,
        spared: Option<Generation>,
        scanned: usize,
    ) -> usize {
        self.marks.grow(self.slots.len());
        self.collections = self.collections.saturating_add(1);
        match spared {
            Some(Generation { collections, .. }) => {
                let older = self.young.partition_point(|&(_, marked)| marked <= collections);
                self.young.drain(older..).for_each(|(index, _)| self.marks.remove(index));
            }
            None => {
                self.marks.clear();
                self.young.clear();
            }
        }
        let exists = |&index: &usize| self.slots.get(index).is_some_and(|s| s.state != State::Free);
        for index in named.map(|index| index as usize).filter(exists) {
            if !self.marks.put(index) && spared.is_some() {
                self.young.push((index, self.collections));
            }
        }

        let (first_free, count) = (spared.map_or(0, |it| it.first_free), self.slots.len());
        self.freed_by.resize(self.freed_by.len().max(count), 0);
        self.spare_bytes.clear();
        let (mut kept, mut end) = (0, 0);
        for index in (0..first_free).chain(self.marks.ones().filter(|&index| index >= first_free)) {
            self.slots[end..index].fill(FREE);
            self.freed_by[end..index].fill(self.collections);
            let slot = &mut self.slots[index];
            let bytes = &self.bytes[slot.bytes()];
            slot.start = self.spare_bytes.len() as u32;
            self.spare_bytes.extend_from_slice(bytes);
            (kept, end) = (kept + 1, index + 1);
        }
        self.freed_by[end..count].fill(self.collections);
        self.slots.truncate(end);
        (self.first_free, self.used) = (first_free, self.spare_bytes.len());
        self.make_room(self.used);
        self.bytes[..self.used].copy_from_slice(&self.spare_bytes);
        self.load = self.used + kept * OVERHEAD;
        let interval = MIN_INTERVAL.max(self.load).max(scanned * 2);
        self.plan_collection(self.load + interval.min((self.limit - self.load).div_ceil(2)));
        // Each string that is kept takes a few nanoseconds besides its bytes.
        2 * self.used + 256 * kept
    }
}

#[cfg(feature = "snapshots")]
impl Arena {
    pub(super) fn image(&self) -> v1::Strings {
        let slots = (0..self.slots.len() as u32).map(|index| self.bytes(index).map(<[u8]>::to_vec));
        let (load, collect_at) = (self.load as u64, self.collect_at as u64);
        v1::Strings { slots: slots.collect(), load, collect_at }
    }

    /// Fills an empty arena.
    pub(super) fn restore(&mut self, image: v1::Strings) -> Result<()> {
        for slot in &image.slots {
            self.first_free = self.slots.len();
            match slot {
                Some(bytes) => _ = self.add(bytes)?,
                None => self.slots.push(FREE),
            }
        }
        self.first_free = 0;
        self.load = (image.load as usize).clamp(self.load, self.limit);
        self.plan_collection(image.collect_at as usize);
        self.marks = (0..image.slots.len()).filter(|&at| image.slots[at].is_some()).collect();
        Ok(())
    }
}
