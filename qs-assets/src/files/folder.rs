//! Loose files in a folder on disk. Nothing is cached, so a new file is seen at once.

use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use cap_std::fs::{Dir, Metadata};

use super::{Files, name};
use crate::Cause;

/// Links inside a folder can make a short pattern visit the same places without end.
const MOST_FOLDERS_SEARCHED: usize = 1 << 14;

#[derive(Debug)]
pub(super) struct Folder(Dir);

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, Cause> {
        Ok(Self(Dir::open_ambient_dir(path, cap_std::ambient_authority())?))
    }

    /// The file's own spelling of a name. The exact one wins, then the first in byte order.
    pub(super) fn find(&self, name: &[u8]) -> Option<Vec<u8>> {
        if self.is_file(name) {
            return Some(name.to_vec());
        }
        // A link that leaves the folder is found, so that reading it says what is wrong.
        let mut spellings = self.search(name, <[u8]>::eq_ignore_ascii_case).into_iter();
        spellings.find(|found| self.metadata(found).is_none_or(|it| it.is_file()))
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
        let file = self.0.open(name.to_path().map_err(|_| Cause::NotFound)?)?;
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
        self.0.metadata(name.to_path().ok()?).ok()
    }

    /// Every entry whose path fits `wanted` part by part, sorted.
    pub(super) fn search(&self, wanted: &[u8], fits: fn(&[u8], &[u8]) -> bool) -> Vec<Vec<u8>> {
        let mut found = vec![Vec::new()];
        for part in wanted.split_str("/") {
            let mut below = Vec::new();
            for folder in found.iter().take(MOST_FOLDERS_SEARCHED) {
                let entries = self.entries(folder).filter(|entry| fits(part, entry));
                below.extend(entries.filter_map(|entry| name::clean(&inside(folder, &entry)).ok()));
            }
            below.sort_unstable();
            found = below;
        }
        found
    }

    fn entries(&self, folder: &[u8]) -> impl Iterator<Item = Vec<u8>> {
        let path = if folder.is_empty() { Ok(Path::new(".")) } else { folder.to_path() };
        let entries = path.ok().and_then(|path| self.0.read_dir(path).ok());
        entries.into_iter().flatten().flatten().map(|entry| entry.file_name().into_encoded_bytes())
    }
}

fn inside(folder: &[u8], entry: &[u8]) -> Vec<u8> {
    if folder.is_empty() { entry.to_vec() } else { [folder, entry].join(&b'/') }
}
