//! A game's files, with what its programs wrote laid over them.
//!
//! With a data folder the disk is the truth: each operation goes there at once, and memory holds
//! only what it refused. Without one, memory holds every change.

mod change;
mod demos;
mod read;
mod saved_games;
mod saving;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::Arc;

use bstr::{BStr, BString};
use qs_assets::Files;

pub(crate) use demos::DemoLimits;
pub(crate) use read::{Piece, Unreadable};
pub(crate) use saving::Saved;

use super::disk::{Disk, Version};
use super::folder::DataFolder;
use super::tables::Tables;
use super::{EntityTable, Scanner};
use crate::outside::{Outside, Question};

/// A whole file, as a program wrote it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Written {
    pub name: BString,
    pub bytes: Arc<Vec<u8>>,
    pub table: EntityTable,
}

/// A change that is in memory.
#[derive(Clone)]
struct Held {
    name: BString,
    kind: Kind,
    bytes: Arc<Vec<u8>>,
    /// If it stands in for the data folder's file: what that was. It counts until that changes.
    over: Option<Option<Version>>,
}

impl Held {
    fn new(name: BString, kind: Kind, bytes: Arc<Vec<u8>>) -> Self {
        Self { name, kind, bytes, over: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Whole,
    /// What was appended to the file on disk.
    Tail,
    Removed,
}

/// It dereferences to the game's own files, for those that no program writes.
#[derive(Clone, Default)]
pub(crate) struct Store {
    /// A recording pins what is read through this, and holds what is read through `disk`.
    game: Files,
    disk: Disk,
    outside: Outside,
    /// By lower-case name.
    held: BTreeMap<BString, Held>,
    held_bytes: usize,
    tables: Tables,
    this_frame: change::Counts,
    /// The names, as programs gave them, that were found to be of no file, and since when.
    missing: HashSet<BString>,
    missing_since: f64,
    /// Saved games, when there is no folder for them.
    saved_games: BTreeMap<BString, Vec<u8>>,
    /// What the folder refused.
    pub failures: Vec<String>,
}

impl Store {
    pub(crate) fn set_empty_files_delete(&mut self, is_on: bool) {
        [&mut self.game, &mut self.disk.game]
            .into_iter()
            .for_each(|it| it.set_empty_files_delete(is_on));
    }
}

impl std::ops::Deref for Store {
    type Target = Files;

    fn deref(&self) -> &Files {
        &self.game
    }
}

/// Writes a name with single forward slashes.
fn tidy(name: &[u8]) -> BString {
    let mut name: Vec<_> = name.iter().map(|&it| if it == b'\\' { b'/' } else { it }).collect();
    name.dedup_by(|later, first| (*first, *later) == (b'/', b'/'));
    name.pop_if(|last| *last == b'/');
    name.into()
}

fn key(name: &[u8]) -> BString {
    let mut name = tidy(name);
    name.make_ascii_lowercase();
    name
}

impl Store {
    /// The most that a program puts in a file before it is stored.
    pub(crate) const MAX_FILE_BYTES: usize = 64 << 20;
    const MAX_MISSING: usize = 4096;

    pub(crate) fn new(game: Files) -> Self {
        Self { disk: Disk { game: game.clone(), folder: None }, game, ..Self::default() }
    }

    /// Keeps written files and saves in a folder from now on. Nothing in it is read yet.
    pub(crate) fn keep_in(&mut self, path: &Path) -> io::Result<()> {
        self.disk.folder = Some(DataFolder::open(path, &self.game)?);
        let in_memory = std::mem::take(&mut self.saved_games);
        in_memory.into_iter().try_for_each(|(name, bytes)| self.put_saved_game(name, bytes))
    }

    pub(crate) fn data_folder(&self) -> Option<&Path> {
        self.disk.folder.as_ref().map(DataFolder::root)
    }

    /// Whether what is stored outlasts the game.
    pub(crate) fn lasts(&self) -> bool {
        self.outside.look(Question::Lasts, b"", || Ok(self.disk.folder.is_some())).unwrap_or(false)
    }

    /// Has a recording hold what is read of the files that can change, or a replay supply it.
    pub(crate) fn ask_through(&mut self, outside: Outside) {
        self.outside = outside;
        self.missing.clear();
    }

    /// The game's files, without a recording's pinning what is looked up.
    pub(crate) fn unpinned(&self) -> &Files {
        &self.disk.game
    }

    pub(crate) fn game_files_mut(&mut self) -> &mut Files {
        &mut self.game
    }

    /// Lays a file over the game's own.
    pub(crate) fn add_memory(&mut self, name: &[u8], bytes: Vec<u8>) {
        self.game.add_memory([(name, bytes)]);
        self.disk.game = self.game.clone();
        self.missing.clear();
    }

    /// Notices the archives that have come or gone.
    pub(crate) fn reopen(&mut self) -> qs_assets::Result<()> {
        self.game.reopen().and_then(|()| self.disk.game.reopen())?;
        self.look_again();
        Ok(())
    }

    /// Notices all that has changed on disk.
    pub(crate) fn look_again(&mut self) {
        self.missing.clear();
        self.game.remember_listings();
        self.disk.folder.iter().for_each(DataFolder::look_again);
    }

    /// Starts the limits of a frame afresh. `clock` is in seconds.
    pub(crate) fn next_frame(&mut self, clock: f64) {
        self.this_frame = change::Counts::default();
        // Games look for files that they lack in every frame, and the disk is asked once a second.
        if clock - self.missing_since >= 1.0 {
            self.missing.clear();
            self.missing_since = clock;
        }
    }

    /// Whether a program has just looked for this name in vain.
    pub(crate) fn is_known_missing(&self, name: &BStr) -> bool {
        self.missing.contains(name)
    }

    pub(crate) fn note_missing(&mut self, name: &BStr) {
        if self.missing.len() == Self::MAX_MISSING {
            self.missing.clear();
        }
        self.missing.insert(name.into());
    }

    /// Whether a file could have this name.
    pub(crate) fn is_allowed(name: &[u8]) -> bool {
        !name.ends_with(b"/") && Files::new().read_if_present(name).is_ok()
    }

    /// Whether two names are of one file.
    pub(crate) fn same(one: &[u8], other: &[u8]) -> bool {
        key(one) == key(other)
    }

    /// The size of a file that is to be appended to, and its table and scanner at that point.
    pub(crate) fn end_of(&self, name: &[u8]) -> (usize, EntityTable, Scanner) {
        let size = self.size(name).unwrap_or(0) as usize;
        let (table, scanner) = self.tables.resume(&tidy(name), size);
        (size, table, scanner)
    }
}
