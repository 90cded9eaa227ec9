//! Files that come as a set, and are found by an index of their names.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use bstr::ByteSlice;

use super::name;
use super::source::Contents;
use crate::Result;
use crate::error::check_size;
use crate::limits::MAX_COMPARED_BYTES;

/// Files by number: a pak, a pk3, or memory.
pub(super) trait Store: Send + Sync {
    fn size(&self, number: usize) -> Option<u64>;

    /// `name` is for errors.
    fn read(&self, number: usize, name: &[u8], limit: u64) -> Result<Vec<u8>>;

    #[cfg(feature = "disk")]
    fn directory_size(&self) -> u64 {
        0
    }
}

/// By name in lower case: the name as it is spelt, and the file's number.
pub(super) struct Index(BTreeMap<Vec<u8>, (Vec<u8>, usize)>);

impl Index {
    /// Leaves out folders and names that could not be asked for. Of two alike, the first stays.
    pub(super) fn new<'a>(names: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut index = BTreeMap::new();
        for (number, name) in names.enumerate().filter(|(_, name)| !name.ends_with(b"/")) {
            if let Ok(name) = name::clean(name) {
                index.entry(name.to_ascii_lowercase()).or_insert((name, number));
            }
        }
        Self(index)
    }

    pub(super) fn over(self, store: impl Store + 'static) -> Box<dyn Contents> {
        Box::new(Indexed { index: self, store })
    }

    fn find(&self, name: &[u8]) -> Option<usize> {
        self.0.get(&name.to_ascii_lowercase()).map(|&(_, number)| number)
    }
}

struct Indexed<S> {
    index: Index,
    store: S,
}

impl<S: Store> Contents for Indexed<S> {
    fn has(&self, name: &[u8]) -> bool {
        self.index.find(name).is_some()
    }

    fn size(&self, name: &[u8]) -> Option<Option<u64>> {
        Some(self.store.size(self.index.find(name)?))
    }

    fn read(&self, name: &[u8], limit: u64) -> Option<Result<Vec<u8>>> {
        Some(self.store.read(self.index.find(name)?, name, limit))
    }

    fn list(&self, pattern: &[u8], compared: &mut usize) -> Vec<Vec<u8>> {
        let fixed =
            pattern[..pattern.find_byteset("*?").unwrap_or(pattern.len())].to_ascii_lowercase();
        self.index
            .0
            .range(fixed.clone()..)
            .take_while(|(key, _)| key.starts_with(&fixed))
            .take_while(|(key, _)| {
                *compared = compared.saturating_add(key.len() * pattern.len());
                *compared <= MAX_COMPARED_BYTES
            })
            .filter(|(key, _)| name::matches(pattern, key))
            .map(|(_, (name, _))| name.clone())
            .collect()
    }

    fn indexed(&self) -> Vec<&[u8]> {
        self.index.0.values().map(|(name, _)| &name[..]).collect()
    }

    #[cfg(feature = "disk")]
    fn directory_size(&self) -> u64 {
        self.store.directory_size()
    }
}

impl<S> Debug for Indexed<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Indexed").field("files", &self.index.0.len()).finish_non_exhaustive()
    }
}

impl Store for Vec<Cow<'static, [u8]>> {
    fn size(&self, number: usize) -> Option<u64> {
        Some(self[number].len() as u64)
    }

    fn read(&self, number: usize, name: &[u8], limit: u64) -> Result<Vec<u8>> {
        check_size(self[number].len() as u64, limit).map_err(|cause| cause.in_file(name))?;
        Ok(self[number].to_vec())
    }
}
