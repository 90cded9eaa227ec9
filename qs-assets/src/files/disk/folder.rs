//! Loose files in a folder on disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use cap_std::fs::{Dir, Metadata};
use parking_lot::Mutex;

use crate::error::check_size;
use crate::files::name;
use crate::files::source::Contents;
use crate::limits::disk::MAX_SEARCHED_ENTRIES;
use crate::{Cause, Result};

/// Opening a folder costs as much as looking at this many of its entries.
const FOLDER_COST: usize = 8;

/// The names in one folder.
type Listing = Arc<[Vec<u8>]>;

#[derive(Debug, Default)]
struct Listings {
    by_folder: BTreeMap<Vec<u8>, Listing>,
    cost: usize,
}

#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    dir: Dir,
    /// The folders that were searched for another spelling, if those are kept.
    listings: Mutex<Option<Listings>>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, Cause> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Self { path: path.into(), dir, listings: Mutex::default() })
    }

    /// The file's own spelling of a name. The exact one wins, then the first in byte order.
    pub(super) fn find(&self, name: &[u8]) -> Option<Vec<u8>> {
        if self.metadata(name).is_some_and(|it| it.is_file()) {
            return Some(name.to_vec());
        }
        let spellings = walk(name, <[u8]>::eq_ignore_ascii_case, |at| self.remembered_listing(at));
        // A link that leaves the folder is found, so that reading it says what is wrong.
        spellings.into_iter().find(|found| match self.metadata(found) {
            Some(metadata) => metadata.is_file(),
            None => found.to_path().is_ok_and(|path| self.is_present(path)),
        })
    }

    /// Reads a file by its own spelling.
    pub(super) fn read_found(&self, name: &[u8], limit: u64) -> Result<Vec<u8>, Cause> {
        let path = name.to_path().map_err(|_| Cause::NotFound)?;
        read_whole(self.dir.open(path)?.into_std(), limit)
    }

    /// Every entry whose path fits `wanted` part by part, sorted.
    pub(super) fn search(&self, wanted: &[u8], fits: fn(&[u8], &[u8]) -> bool) -> Vec<Vec<u8>> {
        walk(wanted, fits, |folder| self.listing(folder))
    }

    /// Whether there is such an entry, wherever it leads.
    fn is_present(&self, path: &Path) -> bool {
        !self.dir.symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    fn metadata(&self, name: &[u8]) -> Option<Metadata> {
        self.dir.metadata(name.to_path().ok()?).ok()
    }

    fn listing(&self, folder: &[u8]) -> Listing {
        let path = if folder.is_empty() { Ok(Path::new(".")) } else { folder.to_path() };
        let entries = path.ok().and_then(|path| self.dir.read_dir(path).ok());
        let entries = entries.into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().into_encoded_bytes()).collect()
    }

    fn remembered_listing(&self, folder: &[u8]) -> Listing {
        let Some(kept) = &mut *self.listings.lock() else { return self.listing(folder) };
        if let Some(listing) = kept.by_folder.get(folder) {
            return listing.clone();
        } else if kept.cost > MAX_SEARCHED_ENTRIES {
            *kept = Listings::default();
        }
        let listing = self.listing(folder);
        kept.cost += FOLDER_COST + listing.len();
        kept.by_folder.insert(folder.to_vec(), listing.clone());
        listing
    }
}

impl Contents for Folder {
    fn has(&self, name: &[u8]) -> bool {
        self.find(name).is_some()
    }

    fn size(&self, name: &[u8]) -> Option<Option<u64>> {
        Some(self.metadata(&self.find(name)?).map(|metadata| metadata.len()))
    }

    fn read(&self, name: &[u8], limit: u64) -> Option<Result<Vec<u8>>> {
        let name = self.find(name)?;
        let read = self.read_found(&name, limit);
        Some(read.map_err(|cause| cause.at_path(&self.path.join(name.to_path_lossy()))))
    }

    fn list(&self, pattern: &[u8], _compared: &mut usize) -> Vec<Vec<u8>> {
        let listed = |mut name: Vec<u8>| {
            if self.metadata(&name)?.is_dir() {
                name.push(b'/');
            }
            Some(name)
        };
        self.search(pattern, name::part_matches).into_iter().filter_map(listed).collect()
    }

    fn remember_listings(&self) {
        *self.listings.lock() = Some(Listings::default());
    }
}

/// Opens a file that the operator may have linked in. A pipe or a device might never open or end.
pub(super) fn open_plain_file(path: &Path) -> Result<File, Cause> {
    match path.metadata()?.is_file() {
        true => Ok(File::open(path)?),
        false => Err(Cause::Unsupported("not a plain file".into())),
    }
}

pub(super) fn read_whole(file: File, limit: u64) -> Result<Vec<u8>, Cause> {
    let size = file.metadata()?.len();
    check_size(size, limit)?;
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The paths, sorted, whose every part `fits` that of `wanted`. Once it has looked at too many
/// entries, it opens no more folders.
fn walk(
    wanted: &[u8],
    fits: fn(&[u8], &[u8]) -> bool,
    listing: impl Fn(&[u8]) -> Listing,
) -> Vec<Vec<u8>> {
    let (mut found, mut cost) = (vec![Vec::new()], 0);
    for part in wanted.split_str("/") {
        let mut below = Vec::new();
        for folder in &found {
            if cost >= MAX_SEARCHED_ENTRIES {
                break;
            }
            let entries = listing(folder);
            cost += FOLDER_COST + entries.len();
            let fitting = entries.iter().filter(|entry| fits(part, entry));
            below.extend(fitting.filter_map(|entry| name::clean(&inside(folder, entry)).ok()));
        }
        below.sort_unstable();
        found = below;
    }
    found
}

fn inside(folder: &[u8], entry: &[u8]) -> Vec<u8> {
    if folder.is_empty() { entry.to_vec() } else { [folder, entry].join(&b'/') }
}
