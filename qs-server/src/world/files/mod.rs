//! The files that a program reads and writes.

mod carried;
mod disk;
mod entity_table;
mod folder;
mod open;
mod sandbox;
mod saved;
mod store;
mod tables;
mod writing;

use bstr::BString;
use quakec_vm::{Error, Result, to_int};

use carried::Carried;
pub(crate) use entity_table::{EntityTable, Scanner};
pub(crate) use open::{Mode, OpenFile};
pub(crate) use sandbox::{Sandboxed, is_private};
pub(crate) use saved::WrittenImage;
pub(crate) use store::{DemoLimits, Saved, Store, Unreadable, Written};

/// Things that a program names by a number. The lowest free one is used first.
#[derive(Clone, Debug)]
struct Handles<T>(Vec<Option<T>>);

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
    level: u64,
    open: Handles<OpenFile>,
    searches: Handles<Search>,
    carried: Option<Carried>,
}

impl OpenFiles {
    const FIRST_HANDLE: usize = 1000;

    /// Those of the game's `level`th level.
    pub(crate) fn new(level: u64) -> Self {
        Self { level, ..Self::default() }
    }

    pub(crate) fn file(&self, index: usize) -> Option<&OpenFile> {
        self.open.get(index)
    }

    /// Gives the search's handle.
    pub(crate) fn add_search(&mut self, search: Search) -> Result<usize> {
        self.searches.add("open searches", search)
    }

    pub(crate) fn search(&self, handle: f32) -> Option<&Search> {
        self.searches.get(to_int(handle) as usize)
    }

    pub(crate) fn end_search(&mut self, handle: f32) {
        self.searches.remove(to_int(handle) as usize);
    }

    /// How many names the open searches hold.
    pub(crate) fn names_found(&self) -> usize {
        self.searches.0.iter().flatten().map(|it| it.names.len()).sum()
    }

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
