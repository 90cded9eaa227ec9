//! Writing, appending, copying, renaming and removing. They fail only at a limit.

use std::io;
use std::sync::Arc;

use quakec_vm::{Error, Result};
use serde::{Deserialize, Serialize};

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

/// What programs have done in one frame.
#[derive(Clone, Default)]
pub(super) struct Counts {
    writes: usize,
    appends: usize,
    bytes: usize,
}

/// Where a change has gone. Recordings hold it, so it only grows, at its end.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Outcome {
    NoFolder,
    OnDisk,
    /// It would have replaced a file that the game could not read when it tried.
    Unseen,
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
        self.store(Held::new(name, Kind::Whole, bytes))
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
        let mut change = match self.release(&name).filter(|held| self.counts(held)) {
            Some(Held { kind: Kind::Removed, .. }) => Held::new(name, Kind::Whole, Arc::default()),
            Some(held) => held,
            None => Held::new(name, Kind::Tail, Arc::default()),
        };
        Arc::make_mut(&mut change.bytes).extend_from_slice(bytes);
        self.store(change).map(drop)
    }

    /// Copies or renames a file of the data folder without reading it. Gives whether it could.
    pub(crate) fn transfer_on_disk(&mut self, from: &[u8], to: &[u8], moves: bool) -> Result<bool> {
        let (from, to) = (tidy(from), tidy(to));
        let found =
            (is_data(&from) && self.held(&from).is_none()).then(|| self.find_on_disk(&from));
        let Some(found) = found.flatten().filter(|found| found.version.is_some()) else {
            return Ok(false);
        };
        self.this_frame.add(false, found.size.filter(|_| !moves).unwrap_or(0) as usize)?;
        let done = self.ask_folder(&to, Kind::Whole, |_, folder| match moves {
            true => folder.rename(&folder.path(&from)?, &to),
            false => folder.copy(&folder.path(&from)?, &to),
        });
        if !matches!(done, Ok(Outcome::OnDisk)) {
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
        match self.put(file, &Scanner::default())? {
            Outcome::NoFolder | Outcome::OnDisk => self.remove(from),
            Outcome::Unseen => Ok(()),
            Outcome::Refused => {
                self.tables.remove(&tidy(from));
                self.stand_in(Held::new(tidy(from), Kind::Removed, Arc::default()))
            }
        }
    }

    pub(crate) fn remove(&mut self, name: &[u8]) -> Result<()> {
        let name = tidy(name);
        self.tables.remove(&name);
        self.release(&name);
        self.store(Held::new(name, Kind::Removed, Arc::default())).map(drop)
    }

    /// Makes a change on disk, or else holds it.
    fn store(&mut self, change: Held) -> Result<Outcome> {
        self.missing.clear();
        let Held { name, kind, bytes, .. } = &change;
        let done = self.ask_folder(name, *kind, |disk, folder| match kind {
            Kind::Whole => folder.write(name, bytes),
            Kind::Tail => disk.append(folder, name, bytes),
            Kind::Removed => disk.remove(folder, name),
        });
        let outcome = done.unwrap_or_else(|error| {
            self.failures.push(format!("{name}: the data folder refused: {error}"));
            Outcome::Refused
        });
        // A file in an archive cannot be removed, and shows again.
        let hides = || self.find_on_disk(name).is_some_and(|found| found.archive.is_none());
        match outcome {
            Outcome::Unseen => {
                self.failures
                    .push(format!("{name} is not replaced, since the game had failed to read it"));
            }
            // A level's own save is part of the running game, whatever becomes of its file.
            _ if !is_data(name) => self.hold(change)?,
            Outcome::OnDisk => {}
            _ if *kind == Kind::Removed && !hides() => {}
            Outcome::NoFolder => self.hold(change)?,
            // A disk that stays full must not end the game. The loss has been told of.
            Outcome::Refused => _ = self.stand_in(change),
        }
        Ok(outcome)
    }

    fn ask_folder(
        &self,
        name: &[u8],
        kind: Kind,
        change: impl FnOnce(&Disk, &DataFolder) -> io::Result<()>,
    ) -> io::Result<Outcome> {
        self.outside.look(Question::Change, name, || match &self.disk.folder {
            None => Ok(Outcome::NoFolder),
            Some(folder) if kind == Kind::Whole && folder.is_unseen(name) => Ok(Outcome::Unseen),
            Some(folder) => change(&self.disk, folder).map(|()| Outcome::OnDisk),
        })
    }

    /// Holds a change until somebody else changes the data folder's file. Lines can still be appended then.
    pub(super) fn stand_in(&mut self, change: Held) -> Result<()> {
        let over = (change.kind != Kind::Tail).then(|| self.version_on_disk(&change.name));
        self.hold(Held { over, ..change })
    }

    pub(super) fn hold(&mut self, change: Held) -> Result<()> {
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
}
