//! The heap's bookkeeping. It lives outside the machine's memory, where no pointer can corrupt it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

#[cfg(feature = "snapshots")]
use crate::image::ensure;
use crate::{Error, Result};

/// Blocks are multiples of this, which also bounds the bookkeeping for each byte of heap.
const GRAIN: u32 = 32;

/// All that was taken for these bytes.
fn rounded(bytes: Range<u32>) -> Range<u32> {
    bytes.start..bytes.start + (bytes.end - bytes.start).max(1).next_multiple_of(GRAIN)
}

/// A best-fit allocator over a range of byte offsets.
pub(super) struct Heap {
    room: Range<u32>,
    /// The end of all that was ever handed out.
    top: u32,
    blocks: FxHashMap<u32, u32>,
    gaps: BTreeMap<u32, u32>,
    gaps_by_size: BTreeSet<(u32, u32)>,
}

impl Heap {
    #[cfg(feature = "jit")]
    pub(super) const TOP_OFFSET: usize = std::mem::offset_of!(Self, top);

    pub(super) fn new(room: Range<u32>) -> Self {
        let mut heap = Self {
            top: room.start,
            room: room.clone(),
            blocks: FxHashMap::default(),
            gaps: BTreeMap::new(),
            gaps_by_size: BTreeSet::new(),
        };
        heap.add_gap(room);
        heap
    }

    #[inline]
    pub(super) fn top(&self) -> u32 {
        self.top
    }

    #[cfg(feature = "snapshots")]
    pub(super) fn end(&self) -> u32 {
        self.room.end
    }

    pub(super) fn used(&self) -> Range<u32> {
        self.room.start..self.top
    }

    pub(super) fn size(&self, start: u32) -> Option<u32> {
        self.blocks.get(&start).copied()
    }

    /// Takes a block that [`free`](Self::free) gives back.
    pub(super) fn allocate(&mut self, bytes: usize) -> Result<Range<u32>> {
        let block = self.reserve(bytes)?;
        self.blocks.insert(block.start, block.end - block.start);
        Ok(block)
    }

    /// Frees the block that begins at `start`, and gives its bytes.
    pub(super) fn free(&mut self, start: u32) -> Option<Range<u32>> {
        let block = start..start + self.blocks.remove(&start)?;
        self.release(block.clone());
        Some(block)
    }

    /// Takes bytes that no program can free.
    pub(super) fn reserve(&mut self, bytes: usize) -> Result<Range<u32>> {
        let size = u32::try_from(bytes.max(1)).ok().and_then(|b| b.checked_next_multiple_of(GRAIN));
        let fit =
            size.and_then(|size| Some((size, self.gaps_by_size.range((size, 0)..).next()?.1)));
        let (size, start) = fit.ok_or_else(|| Error::limit("bytes of heap", self.room.len()))?;
        let end = self.take_gap(start).unwrap_or(start + size);
        self.add_gap(start + size..end);
        self.top = self.top.max(start + size);
        Ok(start..start + size)
    }

    /// Gives back what was reserved.
    pub(super) fn release(&mut self, bytes: Range<u32>) {
        let end = rounded(bytes.clone()).end;
        let mut gap = bytes.start..self.take_gap(end).unwrap_or(end);
        if let Some((&before, &end)) = self.gaps.range(..gap.start).next_back()
            && end == gap.start
        {
            self.take_gap(before);
            gap.start = before;
        }
        self.add_gap(gap);
    }

    fn add_gap(&mut self, gap: Range<u32>) {
        if !gap.is_empty() {
            self.gaps.insert(gap.start, gap.end);
            self.gaps_by_size.insert((gap.end - gap.start, gap.start));
        }
    }

    /// Removes the gap that begins at `start`, and gives its end.
    fn take_gap(&mut self, start: u32) -> Option<u32> {
        let end = self.gaps.remove(&start)?;
        self.gaps_by_size.remove(&(end - start, start));
        Some(end)
    }
}

#[cfg(feature = "snapshots")]
impl Heap {
    /// The blocks and the gaps, in order.
    pub(super) fn image(&self) -> (Vec<Range<u32>>, Vec<Range<u32>>) {
        let mut blocks: Vec<_> = self.blocks.iter().map(|(&at, &size)| at..at + size).collect();
        blocks.sort_unstable_by_key(|block| block.start);
        (blocks, self.gaps.iter().map(|(&start, &end)| start..end).collect())
    }

    /// Starts again with `used` bytes below the top. Releasing any of the `reserved` words must
    /// leave a gap within the room, because the interpreter trusts the top.
    pub(super) fn restore(
        &mut self,
        used: usize,
        blocks: &[Range<u32>],
        gaps: &[Range<u32>],
        reserved: &[Range<u32>],
    ) -> Result<()> {
        ensure(used <= self.room.len(), "heap")?;
        *self = Self { top: self.room.start + used as u32, ..Self::new(self.room.clone()) };
        self.take_gap(self.room.start);
        let mut taken = blocks.to_vec();
        for words in reserved {
            ensure(words.start <= words.end && words.end <= self.top / 4, "threads")?;
            taken.push(rounded(words.start * 4..words.end * 4));
        }
        let mut all: Vec<_> = taken.iter().chain(gaps).collect();
        all.sort_unstable_by_key(|bytes| bytes.start);
        let mut end = self.room.start;
        for bytes in all {
            let aligned = bytes.start.wrapping_sub(self.room.start).is_multiple_of(GRAIN);
            ensure(aligned && end <= bytes.start && bytes.start < bytes.end, "heap")?;
            end = bytes.end;
        }
        let whole = |block: &Range<u32>| {
            block.end <= self.top && (block.end - block.start).is_multiple_of(GRAIN)
        };
        ensure(end <= self.room.end && taken.iter().all(whole), "heap")?;
        self.blocks.extend(blocks.iter().map(|block| (block.start, block.end - block.start)));
        gaps.iter().for_each(|gap| self.add_gap(gap.clone()));
        Ok(())
    }
}

#[cfg(all(test, feature = "snapshots"))]
mod tests {
    use super::*;

    #[test]
    fn restored_words_that_would_be_released_past_the_room_or_twice_are_refused() {
        // A full heap of three grains: a block, a gap, and words 16 to 24.
        let restores = |reserved: &[(u32, u32)]| {
            let reserved: Vec<_> = reserved.iter().map(|&(start, end)| start..end).collect();
            let [block, gap] = [0..32, 32..64].map(|bytes| [bytes]);
            Heap::new(0..96).restore(96, &block, &gap, &reserved).is_ok()
        };
        assert!([(16, 24), (16, 17), (16, 16)].iter().all(|&words| restores(&[words])));
        for words in [(24, 24), (23, 24), (16, 25), (17, 16), (0, 8), (8, 16), (16, u32::MAX)] {
            assert!(!restores(&[words]), "{words:?}");
        }
        assert!(!restores(&[(16, 24), (16, 24)]));
    }
}
