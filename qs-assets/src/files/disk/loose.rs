//! [`LooseFolder`]: a folder for a caller who writes in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::BString;

use super::folder::Folder;
use crate::Result;
use crate::files::source::Contents;
use crate::files::{Files, name};

/// Finds names in one folder as [`Files`] does, and never looks inside its archives.
#[derive(Clone, Debug)]
pub struct LooseFolder(Folder);

impl Files {
    /// Opens a folder to write in. If it is one of the game's, those too follow each
    /// [change](LooseFolder::change) with no new listing.
    ///
    /// # Errors
    /// If the folder cannot be read.
    pub fn loose_folder(&self, path: impl AsRef<Path>) -> Result<LooseFolder> {
        let path = path.as_ref();
        let open = || Folder::open(&std::path::absolute(path)?);
        let real = path.canonicalize().ok();
        let same = self.sources.iter().filter(|source| source.archive.is_none()).find(|source| {
            source.path.as_ref().is_some_and(|other| other.canonicalize().ok() == real)
        });
        let shared = same.map(Arc::as_ref).and_then(|source| source.contents.as_folder()).cloned();
        shared.map_or_else(open, Ok).map(LooseFolder).map_err(|cause| cause.at_path(path))
    }
}

impl LooseFolder {
    /// Where a name is, or would be made: each part that exists has its spelling on disk.
    ///
    /// # Errors
    /// If the name is not allowed.
    pub fn path(&self, name: impl AsRef<[u8]>) -> Result<PathBuf> {
        let name = name.as_ref();
        Ok(self.0.place(&name::clean(name).map_err(|cause| cause.in_file(name))?))
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        self.0.root()
    }

    /// The files that fit a pattern of [`Files::list`], in no order.
    pub fn list(&self, pattern: impl AsRef<[u8]>) -> Vec<BString> {
        let found = name::clean(pattern.as_ref()).map(|pattern| self.0.list(&pattern));
        found.into_iter().flatten().map(BString::from).collect()
    }

    /// Runs `change`, which makes or removes `path`. However large the folder is, that calls for no
    /// new listing of it.
    pub fn change<T>(&self, path: &Path, change: impl FnOnce() -> T) -> T {
        self.0.change(path, change)
    }

    /// Until the next call, a file that somebody else adds may be found only in its own case, and
    /// looking for a missing one is cheap.
    pub fn remember_listings(&self) {
        self.0.remember_listings();
    }
}
