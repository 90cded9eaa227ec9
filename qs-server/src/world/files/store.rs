//! A game's files, with what its programs wrote laid over them.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use qs_assets::Files;
use quakec_vm::{Error, Result};

use super::{DataFolder, EntityTable};
use crate::world::cost;

/// A file that a program wrote.
#[derive(Clone, Debug, Default)]
pub(crate) struct Written {
    pub name: BString,
    pub bytes: Arc<Vec<u8>>,
    pub table: EntityTable,
}

impl Written {
    fn memory(&self) -> usize {
        self.bytes.len() + self.table.bytes()
    }
}

/// Reads see written files first. It dereferences to the game's own, which never change.
#[derive(Default)]
pub(crate) struct Store {
    game: Files,
    /// By lower-case name. `None` hides a loose file of the game that a program removed.
    written: BTreeMap<BString, Option<Written>>,
    bytes: usize,
    /// The names, as programs gave them, that were found to be of no file.
    missing: HashSet<BString>,
    /// Saved games, when there is no folder for them.
    pub(super) saved_games: BTreeMap<BString, Vec<u8>>,
    /// Gets a copy of every change.
    pub(super) folder: Option<DataFolder>,
    /// What the folder refused. Those changes still hold in memory.
    pub failures: Vec<String>,
}

impl std::ops::Deref for Store {
    type Target = Files;

    fn deref(&self) -> &Files {
        &self.game
    }
}

/// Writes a name with single forward slashes.
fn tidy(name: &[u8]) -> BString {
    let parts = name.split(|byte| b"/\\".contains(byte)).enumerate();
    let parts = parts.filter(|(place, part)| *place == 0 || !part.is_empty());
    bstr::join("/", parts.map(|(_, part)| part)).into()
}

fn key(name: &[u8]) -> BString {
    tidy(name).to_ascii_lowercase().into()
}

impl Store {
    pub(crate) const MAX_FILES: usize = 16_384;
    pub(crate) const MAX_FILE_BYTES: usize = 64 << 20;
    pub(crate) const MAX_BYTES: usize = 256 << 20;
    const MAX_MISSING: usize = 4096;

    pub(crate) fn new(game: Files) -> Self {
        Self { game, ..Self::default() }
    }

    /// Takes in the files that earlier runs left in a folder, and keeps later ones there.
    pub(crate) fn keep_in(&mut self, path: &Path) -> io::Result<()> {
        let folder = DataFolder::open(path)?;
        for name in folder.names("data", Self::MAX_FILES)? {
            if Self::is_allowed(&name) {
                let bytes = folder.read(&name, Self::MAX_FILE_BYTES)?.into();
                self.write(Written { name, bytes, ..Written::default() })
                    .map_err(|error| io::Error::other(error.cause().to_string()))?;
            }
        }
        self.folder = Some(folder);
        let in_memory = std::mem::take(&mut self.saved_games);
        in_memory.into_iter().try_for_each(|(name, bytes)| self.put_saved_game(name, bytes))
    }

    pub(crate) fn game_files_mut(&mut self) -> &mut Files {
        &mut self.game
    }

    /// Notices what has changed on disk. Games look for files that they lack in every frame, so
    /// as in FTE a program may not see a file that has appeared since.
    pub(crate) fn look_again(&mut self) {
        self.missing.clear();
        self.game.remember_listings();
    }

    /// Whether a program has looked for this name in vain, and nothing has changed since.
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

    pub(crate) fn written(&self, name: &[u8]) -> Option<&Written> {
        self.written.get(&key(name))?.as_ref()
    }

    fn is_covered(&self, name: &[u8]) -> bool {
        self.written.contains_key(&key(name))
    }

    pub(crate) fn read_if_present(
        &self,
        name: impl AsRef<[u8]>,
    ) -> qs_assets::Result<Option<Vec<u8>>> {
        match self.written.get(&key(name.as_ref())) {
            Some(file) => Ok(file.as_ref().map(|file| file.bytes.to_vec())),
            None => self.game.read_if_present(name),
        }
    }

    pub(crate) fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        let written = self.written.get(&key(name.as_ref()));
        written.map_or_else(|| self.game.contains(name), Option::is_some)
    }

    pub(crate) fn size(&self, name: &[u8]) -> Option<u64> {
        match self.written.get(&key(name)) {
            Some(file) => file.as_ref().map(|file| file.bytes.len() as u64),
            None => self.game.size(name),
        }
    }

    /// The files that fit a pattern, as [`Files::list`] gives them.
    pub(crate) fn list(&self, pattern: impl AsRef<[u8]>) -> Vec<BString> {
        let mut written = Files::new();
        written.add_memory(self.written.values().flatten().map(|file| (&file.name, Vec::new())));
        let mut names = self.game.list(&pattern);
        names.retain(|name| !self.is_covered(name));
        names.extend(written.list(pattern));
        names.sort_by_cached_key(|name| name.to_ascii_lowercase());
        names
    }

    /// What [`list`](Self::list) takes from the runaway budget, whatever it finds.
    pub(crate) fn cost_of_listing(&self) -> usize {
        cost::FILE_LOOKUP + self.game.archived().count() / 2 + cost::LOOKUP * self.written.len()
    }

    /// The archive that holds a file, which is empty for a loose one. With `full`, the game
    /// folder's name comes first.
    pub(crate) fn package(&self, name: &[u8], full: bool) -> Option<BString> {
        let (game, archive) = match self.written.get(&key(name)) {
            Some(file) => file.as_ref().map(|_| (self.game.game(), None))?,
            None => self.game.origin(name).map(|origin| (origin.game, origin.archive))?,
        };
        Some(bstr::join("/", full.then_some(game).into_iter().chain(archive)).into())
    }

    /// Whether a file is one that a program may rename or remove: written, or loose.
    pub(crate) fn is_loose(&self, name: &[u8]) -> bool {
        self.package(name, false).is_some_and(|archive| archive.is_empty())
    }

    /// Adds or replaces a file. It fails only at a limit.
    pub(crate) fn write(&mut self, file: Written) -> Result<()> {
        self.put(file).map(drop)
    }

    /// Gives a file another name. If the data folder refuses the new file, it keeps the old one.
    pub(crate) fn rename(&mut self, from: &[u8], file: Written) -> Result<()> {
        let is_safe = self.put(file)?;
        self.forget(from, is_safe);
        Ok(())
    }

    /// Gives false if the data folder has refused the file.
    fn put(&mut self, mut file: Written) -> Result<bool> {
        let key = key(&file.name);
        let old = self.written.get(&key);
        if old.is_none() && self.written.len() >= Self::MAX_FILES {
            return Err(Error::limit("written files", Self::MAX_FILES));
        }
        let old = old.and_then(Option::as_ref);
        let bytes = self.bytes - old.map_or(0, Written::memory) + file.memory();
        if bytes > Self::MAX_BYTES {
            return Err(Error::limit("bytes in written files", Self::MAX_BYTES));
        }
        // One spelling for each file, even where the disk tells cases apart.
        file.name = old.map_or_else(|| tidy(&file.name), |old| old.name.clone());
        let is_safe = self.on_disk(&file.name, |folder| folder.write(&file.name, &file.bytes));
        self.bytes = bytes;
        self.missing.clear();
        self.written.insert(key, Some(file));
        Ok(is_safe)
    }

    pub(crate) fn remove(&mut self, name: &[u8]) {
        self.forget(name, true);
    }

    fn forget(&mut self, name: &[u8], on_disk_too: bool) {
        if let Some(Some(old)) = self.written.remove(&key(name)) {
            self.bytes -= old.memory();
            if on_disk_too {
                self.on_disk(&old.name, |folder| folder.remove(&old.name));
            }
        }
        if self.is_loose(name) {
            self.written.insert(key(name), None);
        }
    }

    /// Each written file, and `None` with the name of each that is hidden.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (&BString, Option<&Written>)> {
        self.written.iter().map(|(key, file)| (key, file.as_ref()))
    }

    /// Replaces the written files by another store's. The data folder keeps what it has.
    pub(crate) fn take_written(&mut self, other: Self) {
        (self.written, self.bytes) = (other.written, other.bytes);
        self.missing.clear();
    }

    /// Whether two names are of one file.
    pub(crate) fn same(one: &[u8], other: &[u8]) -> bool {
        key(one) == key(other)
    }

    /// Gives false if the data folder has refused the change.
    fn on_disk(&mut self, name: &[u8], change: impl FnOnce(&DataFolder) -> io::Result<()>) -> bool {
        let Some(Err(error)) = self.folder.as_ref().map(change) else { return true };
        self.failures.push(format!("{}: the data folder refused: {error}", name.as_bstr()));
        false
    }
}
