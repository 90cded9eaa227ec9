//! Boxes of like size, in a grid that wraps around and so covers all of space.
//!
//! A box is listed once, in the cell of its lowest corner, so a query reaches back by the size of
//! the largest. A bit for each cell lets it pass over a whole empty row at once.

use glam::{IVec3, Vec3A};

use super::names::BoxId;
use crate::Bounds;

/// Cells along x before the grid wraps, so that a row is one `u64`.
const ROW_CELLS: usize = 64;
/// The grid doubles to keep this many cells for each box. Far boxes that share a cell with near
/// ones each cost a query a wait for memory.
const CELLS_PER_BOX: usize = 24;
/// Within this distance of the origin, sums of coordinates are right to within `SLACK`.
const RANGE: f32 = (1 << 22) as f32;
const SLACK: f32 = 1.0;
/// How many cells a query searches at once.
const BATCH: usize = 32;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Entry {
    mins: Vec3A,
    maxs: Vec3A,
    id: BoxId,
    cell: u32,
    previous: u32,
    next: u32,
}

impl Entry {
    #[inline]
    fn touches(&self, mins: Vec3A, maxs: Vec3A) -> bool {
        !(self.mins.cmpgt(maxs) | self.maxs.cmplt(mins)).any()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    cell_size: f32,
    cells_per_unit: f32,
    /// The size of the largest box that has been here.
    reach: Vec3A,
    entries: Vec<Entry>,
    /// Cells along each axis before the grid wraps: powers of two.
    wrap: IVec3,
    /// The first entry of each cell. It is made with the first box, since most layers get none.
    heads: Vec<u32>,
    occupied: Vec<u64>,
}

impl Layer {
    pub(super) fn new(cell_size: f32) -> Self {
        Self {
            cell_size,
            cells_per_unit: cell_size.recip(),
            reach: Vec3A::ZERO,
            entries: Vec::new(),
            wrap: IVec3::new(ROW_CELLS as i32, 16, 8),
            heads: Vec::new(),
            occupied: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn holds(&self, bounds: Bounds) -> bool {
        let (mins, maxs) = (Vec3A::from(bounds.mins), Vec3A::from(bounds.maxs));
        let fits = (maxs - mins).cmple(Vec3A::splat(self.cell_size));
        (fits & mins.abs().cmplt(Vec3A::splat(RANGE))).all()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn bounds(&self, slot: u32) -> Bounds {
        let entry = &self.entries[slot as usize];
        Bounds::new(entry.mins.into(), entry.maxs.into())
    }

    pub(super) fn insert(&mut self, id: BoxId, bounds: Bounds) -> u32 {
        if self.heads.len() <= self.entries.len() * CELLS_PER_BOX {
            self.grow();
        }
        let slot = self.entries.len() as u32;
        let (mins, maxs) = (bounds.mins.into(), bounds.maxs.into());
        self.reach = self.reach.max(maxs - mins);
        self.entries.push(Entry { mins, maxs, id, cell: 0, previous: NONE, next: NONE });
        self.attach(slot, self.cell_at(mins));
        slot
    }

    #[cold]
    fn grow(&mut self) {
        // Maps are wider than they are tall.
        let axis = if self.wrap.y < 4 * self.wrap.z { 1 } else { 2 };
        self.wrap[axis] *= 2;
        let rows = (self.wrap.y * self.wrap.z) as usize;
        (self.heads, self.occupied) = (vec![NONE; rows * ROW_CELLS], vec![0; rows]);
        for slot in 0..self.entries.len() {
            self.attach(slot as u32, self.cell_at(self.entries[slot].mins));
        }
    }

    #[inline]
    pub(super) fn update(&mut self, slot: u32, bounds: Bounds) {
        let (mins, maxs) = (bounds.mins.into(), bounds.maxs.into());
        self.reach = self.reach.max(maxs - mins);
        let cell = self.cell_at(mins);
        let entry = &mut self.entries[slot as usize];
        (entry.mins, entry.maxs) = (mins, maxs);
        if entry.cell != cell {
            self.detach(slot);
            self.attach(slot, cell);
        }
    }

    /// Returns the box that now has the slot, if any.
    pub(super) fn remove(&mut self, slot: u32) -> Option<BoxId> {
        self.detach(slot);
        let last = self.entries.len() as u32 - 1;
        if slot != last {
            self.detach(last);
        }
        self.entries.swap_remove(slot as usize);
        let moved = *self.entries.get(slot as usize)?;
        self.attach(slot, moved.cell);
        Some(moved.id)
    }

    pub(super) fn query(&self, bounds: Bounds, found: &mut Vec<BoxId>) {
        let (mins, maxs) = (Vec3A::from(bounds.mins), Vec3A::from(bounds.maxs));
        let Some((first, count)) = self.cells_to_visit(mins, maxs) else {
            found.extend(self.entries.iter().filter(|e| e.touches(mins, maxs)).map(|e| e.id));
            return;
        };
        let wanted = (u64::MAX >> (ROW_CELLS as i32 - count.x)).rotate_left(first.x as u32);
        let (mut lists, mut gathered) = ([NONE; BATCH], 0);
        for z in first.z..first.z + count.z {
            for y in first.y..first.y + count.y {
                let row = self.row_of(y, z);
                let mut cells = self.occupied[row] & wanted;
                while cells != 0 {
                    if gathered == BATCH {
                        self.search_lists(&mut lists, mins, maxs, found);
                        gathered = 0;
                    }
                    lists[gathered] = self.heads[row * ROW_CELLS + cells.trailing_zeros() as usize];
                    gathered += 1;
                    cells &= cells - 1;
                }
            }
        }
        self.search_lists(&mut lists[..gathered], mins, maxs, found);
    }

    /// Goes down all the lists in step, so that their waits for memory overlap.
    #[inline]
    fn search_lists(
        &self,
        mut lists: &mut [u32],
        mins: Vec3A,
        maxs: Vec3A,
        found: &mut Vec<BoxId>,
    ) {
        while !lists.is_empty() {
            let mut unfinished = 0;
            for index in 0..lists.len() {
                let entry = &self.entries[lists[index] as usize];
                lists[unfinished] = entry.next;
                unfinished += usize::from(entry.next != NONE);
                if entry.touches(mins, maxs) {
                    found.push(entry.id);
                }
            }
            lists = &mut lists[..unfinished];
        }
    }

    /// The first cell and how many along each axis, or `None` if it is quicker to test every box.
    #[inline]
    fn cells_to_visit(&self, mins: Vec3A, maxs: Vec3A) -> Option<(IVec3, IVec3)> {
        const ALWAYS_QUICKER: usize = 12;
        let range = Vec3A::splat(RANGE);
        let in_range = (mins.abs().cmplt(range) & maxs.abs().cmplt(range)).all();
        if self.entries.len() <= ALWAYS_QUICKER || !in_range {
            return None;
        }
        let first = self.coordinates(mins - self.reach - SLACK);
        let count = (self.coordinates(maxs) - first + 1).clamp(IVec3::ONE, self.wrap);
        (((count.y * count.z) as usize) < self.entries.len()).then_some((first, count))
    }

    /// From 2²³ to 2²⁴ floats are whole numbers, so there the bits count cells with no conversion.
    #[inline]
    fn coordinates(&self, point: Vec3A) -> IVec3 {
        let at = point * self.cells_per_unit + 3.0 * RANGE;
        IVec3::new(at.x.to_bits() as i32, at.y.to_bits() as i32, at.z.to_bits() as i32)
    }

    #[inline]
    fn cell_at(&self, point: Vec3A) -> u32 {
        let at = self.coordinates(point);
        (self.row_of(at.y, at.z) * ROW_CELLS + at.x as usize % ROW_CELLS) as u32
    }

    #[inline]
    fn row_of(&self, y: i32, z: i32) -> usize {
        ((z & (self.wrap.z - 1)) * self.wrap.y + (y & (self.wrap.y - 1))) as usize
    }

    fn attach(&mut self, slot: u32, cell: u32) {
        let next = std::mem::replace(&mut self.heads[cell as usize], slot);
        let entry = &mut self.entries[slot as usize];
        (entry.cell, entry.previous, entry.next) = (cell, NONE, next);
        if let Some(next) = self.entries.get_mut(next as usize) {
            next.previous = slot;
        }
        self.occupied[cell as usize / ROW_CELLS] |= 1 << (cell as usize % ROW_CELLS);
    }

    fn detach(&mut self, slot: u32) {
        let Entry { cell, previous, next, .. } = self.entries[slot as usize];
        match self.entries.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => self.heads[cell as usize] = next,
        }
        match self.entries.get_mut(next as usize) {
            Some(next) => next.previous = previous,
            None if previous == NONE => {
                self.occupied[cell as usize / ROW_CELLS] &= !(1 << (cell as usize % ROW_CELLS));
            }
            None => {}
        }
    }
}
