//! One place in the search path.

use std::fmt::Debug;
use std::path::PathBuf;

use bstr::BString;

use super::index::Index;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Source {
    pub path: Option<PathBuf>,
    pub game: BString,
    pub archive: Option<BString>,
    /// The names that it had when it was added. A folder has none, and is asked for each.
    pub index: Index,
    pub contents: Box<dyn Contents>,
}

/// The files of a folder, of an archive or in memory. Names and patterns are already clean.
///
/// Of the methods that have a body, all but the first are for folders.
pub(super) trait Contents: Debug + Send + Sync {
    /// `None` if it cannot be measured.
    fn size(&self, name: &[u8]) -> Option<u64>;

    /// One of more than `limit` bytes is refused unread.
    fn read(&self, name: &[u8], limit: u64) -> Result<Vec<u8>>;

    /// Whether a file of an archive is a symbolic link, and so holds the name of another.
    fn is_link(&self, _name: &[u8]) -> bool {
        false
    }

    /// The file's own spelling of a name, if it is here.
    fn find(&self, _name: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Why a file that was not found may be here all the same.
    fn obstacle(&self, _name: &[u8]) -> Option<Error> {
        None
    }

    fn list(&self, _pattern: &[u8]) -> Vec<Vec<u8>> {
        Vec::new()
    }

    /// A number that changes whenever any of its files may have. `None` if there is no telling.
    fn edition(&self) -> Option<u64> {
        None
    }

    fn remember_listings(&self) {}

    #[cfg(feature = "disk")]
    fn as_folder(&self) -> Option<&super::disk::Folder> {
        None
    }
}
