//! Loose files in a folder on disk.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::Path;

use bstr::ByteSlice;
use cap_std::fs::{Dir, Metadata};
use parking_lot::Mutex;

use super::{Files, name};
use crate::Cause;

/// Links inside a folder can make a short pattern visit the same places without end.
const MOST_FOLDERS_SEARCHED: usize = 1 << 14;

type Listings = BTreeMap<Vec<u8>, Vec<Vec<u8>>>;

#[derive(Debug)]
pub(super) struct Folder {
    dir: Dir,
    /// The entries of the folders that were searched for another spelling, if those are kept.
    listings: Mutex<Option<Listings>>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, Cause> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Self { dir, listings: Mutex::default() })
    }

    pub(super) fn remember_listings(&self) {
        *self.listings.lock() = Some(Listings::new());
    }

    /// The file's own spelling of a name. The exact one wins, then the first in byte order.
    pub(super) fn find(&self, name: &[u8]) -> Option<Vec<u8>> {
        if self.is_file(name) {
            return Some(name.to_vec());
        }
        let (mut kept, mut passing) = (self.listings.lock(), Listings::new());
        let listings = kept.as_mut().unwrap_or(&mut passing);
        if listings.len() > MOST_FOLDERS_SEARCHED {
            listings.clear();
        }
        let spellings = walk(name, |folder, part| {
            let entries = listings.entry(folder.to_vec());
            let entries = entries.or_insert_with(|| self.entries(folder).collect()).iter();
            entries.filter(|entry| entry.eq_ignore_ascii_case(part)).cloned().collect()
        });
        // A link that leaves the folder is found, so that reading it says what is wrong.
        spellings.into_iter().find(|found| match self.metadata(found) {
            Some(metadata) => metadata.is_file(),
            None => found.to_path().is_ok_and(|path| self.is_present(path)),
        })
    }

    /// Whether there is such an entry, wherever it leads.
    fn is_present(&self, path: &Path) -> bool {
        !self.dir.symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    pub(super) fn list(&self, pattern: &[u8]) -> Vec<Vec<u8>> {
        let listed = |mut name: Vec<u8>| {
            if self.metadata(&name)?.is_dir() {
                name.push(b'/');
            }
            Some(name)
        };
        self.search(pattern, name::part_matches).into_iter().filter_map(listed).collect()
    }

    pub(super) fn size(&self, name: &[u8]) -> Option<u64> {
        Some(self.metadata(name)?.len())
    }

    pub(super) fn read(&self, name: &[u8]) -> Result<Vec<u8>, Cause> {
        let file = self.dir.open(name.to_path().map_err(|_| Cause::NotFound)?)?;
        let size = file.metadata()?.len();
        if size > Files::MAX_FILE_SIZE {
            return Err(Cause::TooLarge);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn is_file(&self, name: &[u8]) -> bool {
        self.metadata(name).is_some_and(|it| it.is_file())
    }

    fn metadata(&self, name: &[u8]) -> Option<Metadata> {
        self.dir.metadata(name.to_path().ok()?).ok()
    }

    /// Every entry whose path fits `wanted` part by part, sorted.
    pub(super) fn search(&self, wanted: &[u8], fits: fn(&[u8], &[u8]) -> bool) -> Vec<Vec<u8>> {
        walk(wanted, |folder, part| {
            self.entries(folder).filter(|entry| fits(part, entry)).collect()
        })
    }

    fn entries(&self, folder: &[u8]) -> impl Iterator<Item = Vec<u8>> {
        let path = if folder.is_empty() { Ok(Path::new(".")) } else { folder.to_path() };
        let entries = path.ok().and_then(|path| self.dir.read_dir(path).ok());
        entries.into_iter().flatten().flatten().map(|entry| entry.file_name().into_encoded_bytes())
    }
}

/// The paths, sorted, that are reached by taking from each folder what `choose` picks for the next
/// part of `wanted`.
fn walk(wanted: &[u8], mut choose: impl FnMut(&[u8], &[u8]) -> Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let mut found = vec![Vec::new()];
    for part in wanted.split_str("/") {
        let mut below = Vec::new();
        for folder in found.iter().take(MOST_FOLDERS_SEARCHED) {
            let entries = choose(folder, part).into_iter();
            below.extend(entries.filter_map(|entry| name::clean(&inside(folder, &entry)).ok()));
        }
        below.sort_unstable();
        found = below;
    }
    found
}

fn inside(folder: &[u8], entry: &[u8]) -> Vec<u8> {
    if folder.is_empty() { entry.to_vec() } else { [folder, entry].join(&b'/') }
}
