//! Writing, appending, copying, renaming and removing. They fail only at a limit.

use std::io;
use std::sync::Arc;

use bstr::BString;
use quakec_vm::{Error, Result};

use super::{Held, Kind, Store, Written, key, tidy};
use crate::outside::Question;
use crate::world::files::disk::{Disk, is_data};
use crate::world::files::folder::DataFolder;
use crate::world::files::{EntityTable, Scanner};

const MAX_WRITES: usize = 16_384;
const MAX_APPENDS: usize = 1 << 18;
const MAX_FRAME_BYTES: usize = 1 << 30;
const MAX_HELD_FILES: usize = 1 << 20;
const MAX_HELD_BYTES: usize = 1 << 30;
/// How much of the files with entity tables a saved game takes from the disk.
const MAX_CARRIED_BYTES: usize = 64 << 20;

/// What programs have done in one frame.
#[derive(Default)]
pub(super) struct Counts {
    writes: usize,
    appends: usize,
    bytes: usize,
}

/// Where a change has gone.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    OnDisk,
    NoFolder,
    Refused,
}

impl Counts {
    fn add(&mut self, is_append: bool, bytes: usize) -> Result<()> {
        *(if is_append { &mut self.appends } else { &mut self.writes }) += 1;
        self.bytes += bytes.min(Store::MAX_FILE_BYTES);
        let limits = [
            ("written files in a frame", self.writes, MAX_WRITES),
            ("appends in a frame", self.appends, MAX_APPENDS),
            ("bytes in written files in a frame", self.bytes, MAX_FRAME_BYTES),
        ];
        let passed = limits.into_iter().find(|(_, count, limit)| count > limit);
        passed.map_or(Ok(()), |(what, _, limit)| Err(Error::limit(what, limit)))
    }
}

impl Store {
    /// Adds or replaces a file. `scanner` is as it stands at the file's end.
    pub(crate) fn write(&mut self, file: Written, scanner: &Scanner) -> Result<()> {
        self.this_frame.add(false, file.bytes.len())?;
        self.put(file, scanner).map(drop)
    }

    fn put(
        &mut self,
        Written { name, bytes, table }: Written,
        scanner: &Scanner,
    ) -> Result<Outcome> {
        let name = tidy(&name);
        self.tables.note(&name, (0, &bytes), &table, scanner);
        // One spelling for each file.
        let name =
            self.release(&name).filter(|old| old.kind != Kind::Removed).map_or(name, |it| it.name);
        self.store(Held { name, kind: Kind::Whole, bytes })
    }

    /// Adds to a file's end, wherever that now is. The program believes it to be at `start`.
    pub(crate) fn append(
        &mut self,
        name: &[u8],
        (start, bytes): (usize, &[u8]),
        (table, scanner): (&EntityTable, &Scanner),
    ) -> Result<()> {
        self.this_frame.add(true, bytes.len())?;
        let name = tidy(name);
        self.tables.note(&name, (start, bytes), table, scanner);
        let mut change = match self.release(&name) {
            Some(removed @ Held { kind: Kind::Removed, .. }) => {
                Held { kind: Kind::Whole, name, ..removed }
            }
            Some(held) => held,
            None => Held { name, kind: Kind::Tail, bytes: Arc::default() },
        };
        Arc::make_mut(&mut change.bytes).extend_from_slice(bytes);
        self.store(change).map(drop)
    }

    /// Copies or renames a file of the data folder without reading it. Gives whether it could.
    pub(crate) fn transfer_on_disk(&mut self, from: &[u8], to: &[u8], moves: bool) -> Result<bool> {
        let (from, to) = (tidy(from), tidy(to));
        let found = (is_data(&from) && !self.held.contains_key(&key(&from)))
            .then(|| self.find_on_disk(&from));
        let Some(found) = found.flatten().filter(|found| found.is_in_data_folder) else {
            return Ok(false);
        };
        self.this_frame.add(false, found.size.filter(|_| !moves).unwrap_or(0) as usize)?;
        let done = self.ask_folder(&to, |_, folder| match moves {
            true => folder.rename(&folder.path(&from)?, &to),
            false => folder.copy(&folder.path(&from)?, &to),
        });
        if !matches!(done, Ok(true)) {
            return Ok(false);
        }
        self.missing.clear();
        self.release(&to);
        self.tables.copy(&from, &to);
        if moves {
            self.remove(&from)?;
        }
        Ok(true)
    }

    /// Stores a file under its new name. If the data folder refuses that, it keeps the old one.
    pub(crate) fn rename(&mut self, from: &[u8], file: Written) -> Result<()> {
        self.this_frame.add(false, file.bytes.len())?;
        if self.put(file, &Scanner::default())? != Outcome::Refused {
            return self.remove(from);
        }
        self.tables.remove(&tidy(from));
        self.hold(Held { name: tidy(from), kind: Kind::Removed, bytes: Arc::default() })
    }

    pub(crate) fn remove(&mut self, name: &[u8]) -> Result<()> {
        let name = tidy(name);
        self.tables.remove(&name);
        self.release(&name);
        self.store(Held { name, kind: Kind::Removed, bytes: Arc::default() }).map(drop)
    }

    /// Makes a change on disk, or else holds it.
    fn store(&mut self, change: Held) -> Result<Outcome> {
        self.missing.clear();
        let Held { name, kind, bytes } = &change;
        let done = self.ask_folder(name, |disk, folder| match kind {
            Kind::Whole => folder.write(name, bytes),
            Kind::Tail => disk.append(folder, name, bytes),
            Kind::Removed => disk.remove(folder, name),
        });
        let outcome = match done {
            Ok(true) => Outcome::OnDisk,
            Ok(false) => Outcome::NoFolder,
            Err(error) => {
                self.failures.push(format!("{name}: the data folder refused: {error}"));
                Outcome::Refused
            }
        };
        // A file in an archive cannot be removed, and shows again.
        let hides = || self.find_on_disk(name).is_some_and(|found| found.archive.is_none());
        // A level's own save is part of the running game, whatever another server makes of its file.
        if (outcome != Outcome::OnDisk || !is_data(name)) && (*kind != Kind::Removed || hides()) {
            // A disk that stays full must not end the game. The loss has been told of.
            self.hold(change)
                .or_else(|limit| if outcome == Outcome::Refused { Ok(()) } else { Err(limit) })?;
        }
        Ok(outcome)
    }

    /// Gives false if there is no folder.
    fn ask_folder(
        &self,
        name: &[u8],
        change: impl FnOnce(&Disk, &DataFolder) -> io::Result<()>,
    ) -> io::Result<bool> {
        self.outside.look(Question::Change, name, || {
            let done = self.disk.folder.as_ref().map(|folder| change(&self.disk, folder));
            done.transpose().map(|done| done.is_some())
        })
    }

    fn hold(&mut self, change: Held) -> Result<()> {
        self.release(&change.name);
        if self.held.len() >= MAX_HELD_FILES {
            return Err(Error::limit("written files in memory", MAX_HELD_FILES));
        } else if self.held_bytes + change.bytes.len() > MAX_HELD_BYTES {
            return Err(Error::limit("bytes in written files in memory", MAX_HELD_BYTES));
        }
        self.held_bytes += change.bytes.len();
        self.held.insert(key(&change.name), change);
        Ok(())
    }

    fn release(&mut self, name: &[u8]) -> Option<Held> {
        self.held.remove(&key(name)).inspect(|held| self.held_bytes -= held.bytes.len())
    }

    /// The files that are only in memory.
    pub(crate) fn held_files(&self) -> Result<Vec<Written>> {
        let files = self.held.values().filter_map(|held| self.contents(&held.name).transpose());
        files.collect::<Result<_, _>>().map_err(Error::refused)
    }

    /// What a saved game needs of the files: those that are only in memory, and those that carry
    /// entities. `None` for one that is removed.
    pub(crate) fn for_saving(&self) -> Result<Vec<(BString, Option<Written>)>> {
        let mut room = MAX_CARRIED_BYTES;
        let carried = self.tables.names().filter(|name| !self.held.contains_key(&key(name)));
        let carried = carried.filter(|name| {
            let size = self.size(name).map_or(usize::MAX, |size| size as usize);
            room.checked_sub(size).inspect(|&left| room = left).is_some()
        });
        let names: Vec<_> = self.held.values().map(|held| &held.name).chain(carried).collect();
        let file =
            |name: &BString| Ok((name.clone(), self.contents(name).map_err(Error::refused)?));
        names.into_iter().map(file).collect()
    }

    /// Takes a saved game's file, and changes nothing on disk. One that is newer stays.
    pub(crate) fn restore(&mut self, name: &[u8], file: Option<Written>) -> Result<()> {
        let name = tidy(name);
        self.missing.clear();
        let found = self.find_on_disk(&name).filter(|found| found.archive.is_none());
        let is_kept = found.as_ref().is_some_and(|found| found.is_in_data_folder);
        let is_superseded = is_data(&name) && (is_kept || self.held.contains_key(&key(&name)));
        let (kind, bytes) = match file {
            Some(Written { bytes, table, .. }) => {
                self.tables.note(&name, (0, &bytes), &table, &Scanner::default());
                (Kind::Whole, bytes)
            }
            None if found.is_some() => (Kind::Removed, Arc::default()),
            None => return Ok(()),
        };
        if is_superseded { Ok(()) } else { self.hold(Held { name, kind, bytes }) }
    }
}
