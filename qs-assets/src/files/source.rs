//! One place in the search path.

use std::fmt::Debug;
use std::path::PathBuf;

use bstr::BString;

use crate::Result;

#[derive(Debug)]
pub(super) struct Source {
    pub path: Option<PathBuf>,
    pub game: BString,
    pub archive: Option<BString>,
    pub contents: Box<dyn Contents>,
}

/// The files of a folder, of an archive or in memory. Names and patterns are already clean.
pub(super) trait Contents: Debug + Send + Sync {
    fn has(&self, name: &[u8]) -> bool;

    /// `None` if it is not here, and `Some(None)` if it is but cannot be measured.
    fn size(&self, name: &[u8]) -> Option<Option<u64>>;

    /// `None` if it is not here. One of more than `limit` bytes is refused unread.
    fn read(&self, name: &[u8], limit: u64) -> Option<Result<Vec<u8>>>;

    /// An index adds its work to `compared`, and stops when that is past the limit.
    fn list(&self, pattern: &[u8], compared: &mut usize) -> Vec<Vec<u8>>;

    /// Every name, if it has an index of them.
    fn indexed(&self) -> Vec<&[u8]> {
        Vec::new()
    }

    fn remember_listings(&self) {}

    /// How much of the search path's limit on directories it takes.
    #[cfg(feature = "disk")]
    fn directory_size(&self) -> u64 {
        0
    }
}
