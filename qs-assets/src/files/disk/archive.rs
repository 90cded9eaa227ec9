//! A pak or a pk3 on disk. It is open only while it is read, so that there can be any number.

use std::fmt::{self, Debug};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use parking_lot::{Mutex, MutexGuard};

use super::members::Members;
use super::stamp::Stamp;
use super::{pak, pk3, plain};
use crate::files::index::Index;
use crate::files::source::Contents;
use crate::{Cause, Result};

pub(super) struct Archive {
    /// As it was given, for errors.
    path: PathBuf,
    /// The same, whatever the current folder becomes.
    absolute: PathBuf,
    directory: Mutex<Directory>,
}

struct Directory {
    stamp: Stamp,
    /// How often it has been read again.
    edition: u64,
    index: Index,
    members: Box<dyn Members>,
}

impl Directory {
    /// Reads that of a pak or of a zip file, whichever the first bytes say.
    fn read(file: &mut File) -> Result<Self, Cause> {
        let (stamp, mut header) = (Stamp::new(&file.metadata()?), Vec::new());
        file.by_ref().take(pak::HEADER_SIZE).read_to_end(&mut header)?;
        file.rewind()?;
        let (index, members) = match &header[..] {
            [] => return Err(Cause::Unsupported("the archive is empty".into())),
            header if header.starts_with(pak::MAGIC) => pak::directory(file, header)?,
            _ => pk3::directory(file)?,
        };
        Ok(Self { stamp, edition: 0, index, members })
    }
}

impl Archive {
    pub(super) fn open(path: &Path) -> Result<(Index, Self), Cause> {
        let directory = Directory::read(&mut plain::open(path)?)?;
        let (index, absolute) = (directory.index.clone(), std::path::absolute(path)?);
        Ok((index, Self { path: path.into(), absolute, directory: Mutex::new(directory) }))
    }

    /// The file that is there now and its own directory, since an old one would give other bytes.
    fn current(&self) -> Result<(File, MutexGuard<'_, Directory>), Cause> {
        let (mut file, mut directory) = (plain::open(&self.absolute)?, self.directory.lock());
        if !directory.stamp.holds(&file.metadata()?) {
            *directory =
                Directory { edition: directory.edition + 1, ..Directory::read(&mut file)? };
        }
        Ok((file, directory))
    }

    fn read_member(&self, name: &[u8], limit: u64) -> Result<Vec<u8>, Cause> {
        let damaged = |problem: &dyn fmt::Display| Cause::damaged(name.as_bstr(), problem);
        let (mut file, mut directory) = self.current()?;
        let number = directory.index.find(name);
        let number =
            number.ok_or_else(|| damaged(&"the archive was replaced by one without it"))?;
        let bytes = directory.members.read(&mut file, number, limit);
        if directory.stamp.differs(&file.metadata()?) {
            return Err(damaged(&"the archive changed while it was read"));
        }
        bytes.map_err(|error| damaged(&error))
    }
}

impl Contents for Archive {
    fn size(&self, name: &[u8]) -> Option<u64> {
        let (_, directory) = self.current().ok()?;
        directory.members.size(directory.index.find(name)?)
    }

    fn edition(&self) -> Option<u64> {
        Some(self.current().ok()?.1.edition)
    }

    fn is_link(&self, name: &[u8]) -> bool {
        let directory = self.directory.lock();
        directory.index.find(name).is_some_and(|number| directory.members.is_link(number))
    }

    fn read(&self, name: &[u8], limit: u64) -> Result<Vec<u8>> {
        self.read_member(name, limit).map_err(|cause| cause.at_path(&self.path))
    }
}

impl Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive").finish_non_exhaustive()
    }
}
