//! The files that can change, as they are now: the data folder, laid over the game's folders.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;
use qs_assets::Files;
use serde::{Deserialize, Serialize};

use super::folder::{self, DataFolder};

const MAX_READ: u64 = 256 << 20;

/// Recordings hold these two types, so they must stay as they are.
#[derive(Serialize, Deserialize)]
pub(super) struct Found {
    pub size: Option<u64>,
    pub game: Vec<u8>,
    pub archive: Option<Vec<u8>>,
    /// If it is in the data folder.
    pub version: Option<Version>,
}

/// A file's size, and when it was modified.
pub(super) type Version = (u64, Option<SystemTime>);

#[derive(Serialize, Deserialize)]
pub(super) enum Extent {
    Missing,
    /// It cannot be read, and so cannot be replaced either.
    Barred(String),
    Size(u64),
}

/// A file that is being read piece by piece. It stays that file, whatever takes its name.
pub(crate) type Source = Option<Arc<File>>;

#[derive(Clone, Default)]
pub(super) struct Disk {
    pub game: Files,
    pub folder: Option<DataFolder>,
}

/// Whether a program could have written a file of this name.
pub(crate) fn is_data(name: &[u8]) -> bool {
    name.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"data/"))
}

impl Disk {
    fn folder_of(&self, name: &[u8]) -> Option<&DataFolder> {
        self.folder.as_ref().filter(|_| is_data(name))
    }

    /// Whether a file of the game's folders counts.
    fn is_uncovered(&self, name: &[u8]) -> bool {
        let is_loose = || self.game.origin(name).is_some_and(|origin| origin.archive.is_none());
        !self.folder_of(name).is_some_and(|folder| folder.is_marked_removed(name) && is_loose())
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<Found> {
        if let Some(path) = self.folder_of(name).and_then(|folder| folder.find(name)) {
            let metadata = path.metadata().ok();
            let (size, game) = (metadata.as_ref().map(Metadata::len), self.game.game().to_vec());
            let version = Some((size.unwrap_or(0), metadata.and_then(|it| it.modified().ok())));
            return Some(Found { size, game, archive: None, version });
        }
        self.game.origin(name).filter(|_| self.is_uncovered(name)).map(|origin| Found {
            size: self.game.size(name),
            game: origin.game.to_vec(),
            archive: origin.archive.map(|archive| archive.to_vec()),
            version: None,
        })
    }

    /// Reads from `offset` on: up to `most` bytes in the data folder, and else all the rest.
    pub(super) fn read(
        &self,
        name: &[u8],
        (offset, most): (u64, u64),
        source: &mut Source,
    ) -> io::Result<(Extent, Vec<u8>)> {
        if let Some(path) =
            self.folder_of(name).filter(|_| source.is_none()).and_then(|it| it.find(name))
        {
            let opened = folder::target(&path).and_then(|it| it.map(File::open).transpose());
            self.folder.iter().for_each(|folder| folder.note_read(name, opened.is_ok()));
            match opened.map_err(folder::at(&path)) {
                Ok(file) => *source = file.map(Arc::new),
                Err(error) if is_lasting(&error) => {
                    return Ok((Extent::Barred(error.to_string()), Vec::new()));
                }
                Err(error) => return Err(error),
            }
        }
        if let Some(file) = source.as_deref() {
            let named = |error| io::Error::other(format!("{}: {error}", name.as_bstr()));
            return read_part(file, offset, most).map_err(named);
        }
        let whole = self.is_uncovered(name).then(|| self.game.read_if_present(name));
        let Some(mut bytes) = whole.transpose().map_err(io::Error::other)?.flatten() else {
            return Ok((Extent::Missing, Vec::new()));
        };
        let size = bytes.len() as u64;
        bytes.drain(..offset.min(size) as usize);
        Ok((Extent::Size(size), bytes))
    }

    pub(super) fn list(&self, pattern: &[u8]) -> Vec<Vec<u8>> {
        let mut names = self.game.list(pattern);
        names.retain(|name| self.is_uncovered(name));
        let kept = self.folder.iter().flat_map(|folder| folder.list(pattern));
        names.extend(kept.filter(|name| is_data(name)));
        names.into_iter().map(Vec::from).collect()
    }

    /// A file that only the game's folders have is copied to the data folder first, as in FTE.
    pub(super) fn append(&self, folder: &DataFolder, name: &[u8], bytes: &[u8]) -> io::Result<()> {
        if folder.find(name).is_none()
            && let (Extent::Size(_), old) = self.read(name, (0, u64::MAX), &mut None)?
        {
            return folder.write(name, &[&old, bytes].concat());
        }
        folder.append(name, bytes)
    }

    pub(super) fn remove(&self, folder: &DataFolder, name: &[u8]) -> io::Result<()> {
        folder.remove(name)?;
        match self.find(name).is_some_and(|found| found.archive.is_none()) {
            true => folder.mark_removed(name),
            false => Ok(()),
        }
    }
}

fn read_part(mut file: &File, offset: u64, most: u64) -> io::Result<(Extent, Vec<u8>)> {
    let size = file.metadata()?.len();
    let count = size.saturating_sub(offset).min(most);
    if count > MAX_READ {
        return Err(io::Error::other(format!("at most {MAX_READ} bytes can be read at once")));
    }
    let mut bytes = Vec::with_capacity(count as usize);
    file.seek(SeekFrom::Start(offset.min(size)))?;
    file.take(count).read_to_end(&mut bytes)?;
    Ok((Extent::Size(size), bytes))
}

/// Whether a write would fail in the same way.
fn is_lasting(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::PermissionDenied)
}
