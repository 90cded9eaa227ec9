//! What a saved game has of the written files.

use std::sync::Arc;

use bstr::BString;
use quakec_vm::{Error, Result};

use super::{Held, Kind, Store, Written, tidy};
use crate::world::files::Scanner;
use crate::world::files::disk::is_data;

/// How much of the files with entity tables a saved game takes from the disk.
const MAX_CARRIED_BYTES: usize = 64 << 20;

pub(crate) enum Saved {
    Removed(BString),
    InMemory(Written),
    /// It is here for its entity table, which fits only these bytes.
    OnDisk(Written),
}

impl Store {
    /// The changes that are only in memory.
    pub(crate) fn held_files(&self) -> Result<Vec<Saved>> {
        let held = self.held.values().filter(|held| self.counts(held));
        let saved = |file: Option<_>, held: &Held| {
            file.map_or_else(|| Saved::Removed(held.name.clone()), Saved::InMemory)
        };
        held.map(|held| Ok(saved(self.contents(&held.name).map_err(Error::refused)?, held)))
            .collect()
    }

    /// Those, and the files that carry entities.
    pub(crate) fn for_saving(&self) -> Result<Vec<Saved>> {
        let (mut files, mut room) = (self.held_files()?, MAX_CARRIED_BYTES);
        for name in self.tables.names().filter(|name| self.held(name).is_none()) {
            if let Some(size) = self.size(name).filter(|&size| size <= room as u64) {
                room -= size as usize;
                files.extend(self.contents(name).ok().flatten().map(Saved::OnDisk));
            }
        }
        Ok(files)
    }

    /// Takes a saved game's file, and changes nothing on disk. One that is newer stays.
    pub(crate) fn restore(&mut self, saved: Saved) -> Result<()> {
        self.missing.clear();
        if let Saved::InMemory(file) | Saved::OnDisk(file) = &saved {
            self.tables.note(&tidy(&file.name), (0, &file.bytes), &file.table, &Scanner::default());
        }
        let change = match saved {
            Saved::OnDisk(_) => return Ok(()),
            Saved::Removed(name) if !self.is_loose(&name) => return Ok(()),
            Saved::Removed(name) => Held::new(tidy(&name), Kind::Removed, Arc::default()),
            Saved::InMemory(file) => Held::new(tidy(&file.name), Kind::Whole, file.bytes),
        };
        if !is_data(&change.name) {
            self.hold(change)
        } else if self.held(&change.name).is_none() && self.version_on_disk(&change.name).is_none()
        {
            self.stand_in(change)
        } else {
            Ok(())
        }
    }
}
