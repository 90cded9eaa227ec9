//! The files that a program reads and writes.

mod carried;
mod disk;
mod entity_table;
mod folder;
mod open;
mod sandbox;
mod store;
mod tables;
mod writing;

use bstr::BString;
use quakec_vm::{Error, Result, to_int};

pub(crate) use carried::Carried;
pub(crate) use entity_table::{EntityTable, Scanner};
pub(crate) use open::{Mode, OpenFile};
pub(crate) use sandbox::{Sandboxed, is_private};
pub(crate) use store::{Saved, Store, Unreadable, Written};

/// Things that a program names by a number. The lowest free one is used first.
#[derive(Clone, Debug)]
pub(crate) struct Handles<T>(pub Vec<Option<T>>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Handles<T> {
    const MAX: usize = 1024;

    /// `what` names the things, for the error at the limit.
    pub(crate) fn add(&mut self, what: &'static str, item: T) -> Result<usize> {
        let index = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        match self.0.get_mut(index) {
            Some(slot) => *slot = Some(item),
            None if index >= Self::MAX => return Err(Error::limit(what, Self::MAX)),
            None => self.0.push(Some(item)),
        }
        Ok(index)
    }

    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index)?.as_ref()
    }

    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.0.get_mut(index)?.as_mut()
    }

    pub(crate) fn remove(&mut self, index: usize) -> Option<T> {
        self.0.get_mut(index)?.take()
    }
}

/// The result of `search_begin`.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub names: Vec<BString>,
    /// Whether a package's name starts with its game folder's.
    pub full_packages: bool,
}

/// What one level's program has open.
#[derive(Clone, Debug, Default)]
pub(crate) struct OpenFiles {
    /// Tells this level from the others of its game, even of the same map.
    pub level: u64,
    pub open: Handles<OpenFile>,
    pub searches: Handles<Search>,
    pub carried: Option<Carried>,
}

impl OpenFiles {
    const FIRST_HANDLE: usize = 1000;

    /// The number by which a program knows an open file.
    pub(crate) fn handle(index: usize) -> f32 {
        (index + Self::FIRST_HANDLE) as f32
    }

    /// The place in [`open`](Self::open) that a program's handle names, if that is open.
    pub(crate) fn index(&self, handle: f32) -> Option<usize> {
        let index = (to_int(handle) as usize).wrapping_sub(Self::FIRST_HANDLE);
        self.open.get(index).map(|_| index)
    }

    fn is_carried(&self, index: usize) -> bool {
        self.carried.as_ref().is_some_and(|carried| carried.handle == index)
    }
}
