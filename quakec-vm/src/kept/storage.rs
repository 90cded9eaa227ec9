//! The handles and the memory allowance that string buffers and hash tables share.

use std::collections::BTreeSet;

#[cfg(feature = "snapshots")]
use crate::image::ensure;
use crate::{Error, Result, to_int};

const MAX_HANDLES: usize = 65_536;
const MAX_STORED_BYTES: usize = 256 << 20;

/// Things that a program names by a float, from 1 up. The lowest free number is used first.
#[derive(Default)]
pub(crate) struct Handles<T> {
    slots: Vec<Option<T>>,
    free: BTreeSet<usize>,
}

fn index(handle: f32) -> usize {
    (to_int(handle) as usize).wrapping_sub(1)
}

impl<T> Handles<T> {
    /// `what` names the things, for the error at the limit.
    pub(crate) fn add(&mut self, what: &'static str, item: T) -> Result<f32> {
        let index = self.free.pop_first().unwrap_or(self.slots.len());
        match self.slots.get_mut(index) {
            Some(slot) => *slot = Some(item),
            None if index == MAX_HANDLES => return Err(Error::limit(what, MAX_HANDLES)),
            None => self.slots.push(Some(item)),
        }
        Ok((index + 1) as f32)
    }

    pub(crate) fn get(&self, handle: f32) -> Option<&T> {
        self.slots.get(index(handle))?.as_ref()
    }

    pub(crate) fn get_mut(&mut self, handle: f32) -> Option<&mut T> {
        self.slots.get_mut(index(handle))?.as_mut()
    }

    pub(crate) fn remove(&mut self, handle: f32) -> Option<T> {
        let item = self.slots.get_mut(index(handle))?.take()?;
        self.free.insert(index(handle));
        Some(item)
    }
}

/// The bytes that all buffers and tables hold, with their overhead.
#[derive(Default)]
pub(crate) struct Allowance(usize);

impl Allowance {
    /// Changes what one owner holds, unless that would pass the limit.
    pub(crate) fn resize(&mut self, held: &mut usize, wanted: usize) -> Result<()> {
        let total = self.0 - *held + wanted;
        if total > MAX_STORED_BYTES {
            return Err(Error::limit("bytes in string buffers and hash tables", MAX_STORED_BYTES));
        }
        (self.0, *held) = (total, wanted);
        Ok(())
    }

    /// Takes back some of what one owner holds.
    pub(crate) fn release(&mut self, held: &mut usize, bytes: usize) {
        self.0 -= bytes;
        *held -= bytes;
    }

    /// Takes back all that one owner held.
    pub(crate) fn release_all(&mut self, held: usize) {
        self.0 -= held;
    }
}

#[cfg(feature = "snapshots")]
impl<T> Handles<T> {
    pub(crate) fn image<I>(&self, image: impl Fn(&T) -> I) -> Vec<Option<I>> {
        self.slots.iter().map(|slot| slot.as_ref().map(&image)).collect()
    }

    pub(crate) fn restore<I>(
        images: Vec<Option<I>>,
        mut item: impl FnMut(I) -> Result<T>,
    ) -> Result<Self> {
        ensure(images.len() <= MAX_HANDLES, "handles")?;
        let free = (0..images.len()).filter(|&index| images[index].is_none()).collect();
        let slots = images.into_iter().map(|image| image.map(&mut item).transpose());
        Ok(Self { slots: slots.collect::<Result<_>>()?, free })
    }
}
