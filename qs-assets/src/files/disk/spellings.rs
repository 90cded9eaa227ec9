//! How a name may be spelt in a folder on a disk that tells cases apart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::stamp::Stamp;

/// Links that lead in circles give a folder any number of paths.
const MAX_FOLDERS: usize = 1 << 14;

/// One folder's names that have a capital, by their lower case. The disk is asked for any other
/// name, so a folder of a million logs takes no memory.
#[derive(Debug)]
struct Listing {
    capitalised: BTreeMap<Vec<u8>, Vec<Vec<u8>>>,
    stamp: Stamp,
    /// Whether it is used with no look at the disk.
    is_remembered: bool,
}

impl Listing {
    fn read(folder: &Path, stamp: Stamp) -> Self {
        let mut capitalised = BTreeMap::<_, Vec<_>>::new();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().into_encoded_bytes();
            if name.iter().any(u8::is_ascii_uppercase) {
                capitalised.entry(name.to_ascii_lowercase()).or_default().push(name);
            }
        }
        Self { capitalised, stamp, is_remembered: false }
    }
}

/// A folder is listed once, and again only after it has changed.
#[derive(Debug, Default)]
pub(super) struct Spellings {
    listings: BTreeMap<PathBuf, Listing>,
    remembers: bool,
}

impl Spellings {
    /// Each spelling of `name` that `folder` may have, in byte order. None if it is no folder.
    pub(super) fn of(&mut self, folder: &Path, name: &[u8]) -> Vec<Vec<u8>> {
        let Some(listing) = self.listing(folder) else { return Vec::new() };
        let lower = name.to_ascii_lowercase();
        let mut found = listing.capitalised.get(&lower).cloned().unwrap_or_default();
        found.push(lower);
        found.sort_unstable();
        found
    }

    /// Until the next call, each folder is looked at only once.
    pub(super) fn remember(&mut self) {
        self.remembers = true;
        self.listings.values_mut().for_each(|listing| listing.is_remembered = false);
    }

    /// Whether a folder is as it was listed.
    pub(super) fn is_current(&self, folder: &Path) -> bool {
        let known = self.listings.get(folder);
        known.is_some_and(|it| folder.metadata().is_ok_and(|now| !it.stamp.differs(&now)))
    }

    /// Takes in an entry that the caller may have made. If nobody else had changed the folder, the
    /// listing stays good.
    pub(super) fn follow(&mut self, folder: &Path, name: &[u8], was_current: bool) {
        let Some(listing) = self.listings.get_mut(folder) else { return };
        if name.iter().any(u8::is_ascii_uppercase) {
            let spellings = listing.capitalised.entry(name.to_ascii_lowercase()).or_default();
            spellings.extend(Some(name.to_vec()).filter(|name| !spellings.contains(name)));
        }
        if let (true, Ok(metadata)) = (was_current, folder.metadata()) {
            listing.stamp = Stamp::own(&metadata);
        }
    }

    fn listing(&mut self, folder: &Path) -> Option<&Listing> {
        let known = self.listings.get(folder);
        if !known.is_some_and(|listing| listing.is_remembered) {
            let metadata = folder.metadata().ok().filter(|metadata| metadata.is_dir())?;
            if !known.is_some_and(|listing| listing.stamp.holds(&metadata)) {
                if self.listings.len() == MAX_FOLDERS {
                    self.listings.clear();
                }
                self.listings.insert(folder.into(), Listing::read(folder, Stamp::new(&metadata)));
            }
        }
        let listing = self.listings.get_mut(folder)?;
        listing.is_remembered = self.remembers;
        Some(listing)
    }
}
