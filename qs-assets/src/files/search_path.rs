//! The search path: folders, archives and memory, seen as one tree of files.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};

use super::index::Index;
use super::manifest::Manifest;
use super::name;
use super::source::{Contents, Source};
use super::witness::{Lookup, Witness};
use crate::limits::MAX_FILE_SIZE;
use crate::{Cause, Result};

/// A game's files. What was added last is searched first. Clones share the open archives.
///
/// Names are bytes, match without regard to case, and cannot leave the game's folders.
/// Folders and archives need the feature `disk`.
#[derive(Clone, Debug, Default)]
pub struct Files {
    pub(super) sources: Vec<Arc<Source>>,
    pub(super) manifest: Manifest,
    pub(super) game: BString,
    pub(super) game_path: Option<PathBuf>,
    pub(super) witness: Witness,
}

/// Where a file comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// The name of the game folder, such as `id1`. It is empty for a file in memory.
    pub game: &'a BStr,
    /// The archive's name within that folder, such as `pak0.pak`, unless the file is loose.
    pub archive: Option<&'a BStr>,
    /// The folder or archive on disk, unless the file is in memory.
    pub path: Option<&'a Path>,
    /// How many folders and archives are searched before this one.
    pub depth: usize,
}

impl Files {
    /// The size of the largest file that is read, after inflation.
    pub const MAX_FILE_SIZE: u64 = MAX_FILE_SIZE;

    /// An empty search path.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds files from memory, each a name and its bytes.
    pub fn add_memory<N, B>(&mut self, files: impl IntoIterator<Item = (N, B)>)
    where
        N: AsRef<[u8]>,
        B: Into<Cow<'static, [u8]>>,
    {
        let (names, files): (Vec<_>, Vec<_>) =
            files.into_iter().map(|(n, b)| (n, b.into())).unzip();
        let contents = Index::new(names.iter().map(N::as_ref)).over(files);
        let source = Source { path: None, game: "".into(), archive: None, contents };
        self.sources.push(Arc::new(source));
    }

    /// Tells `witness` of each lookup in these files and in their later clones: its kind, the name or
    /// pattern, and the answer as bytes, if there is one. A recording pins its game's files so.
    #[doc(hidden)]
    pub fn set_witness(
        &mut self,
        witness: impl Fn(Lookup, &[u8], Option<&[u8]>) + Send + Sync + 'static,
    ) {
        self.witness = Witness(Some(Arc::new(witness)));
    }

    /// Makes it cheap to look for files that are missing, as games do in every frame: until the
    /// next call, each folder on disk is listed only once, for this value and its clones. A file
    /// that appears meanwhile may be found only in its own case.
    #[doc(hidden)]
    pub fn remember_listings(&self) {
        self.sources.iter().for_each(|source| source.contents.remember_listings());
    }

    /// The manifest that `Files::open` found, or else an empty one.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The name of the last game folder that clients may know of. It is empty if there is none.
    pub fn game(&self) -> &BStr {
        self.game.as_bstr()
    }

    /// The last game folder on disk, which is where a game's own files belong.
    pub fn game_path(&self) -> Option<&Path> {
        self.game_path.as_deref()
    }

    /// Reads a whole file.
    ///
    /// # Errors
    /// If the name is not allowed, or the file is missing, damaged or too large.
    pub fn read(&self, name: impl AsRef<[u8]>) -> Result<Vec<u8>> {
        self.read_within(name.as_ref(), MAX_FILE_SIZE)
    }

    /// As [`Files::read`], with a lower limit on its size.
    pub(crate) fn read_within(&self, name: &[u8], limit: u64) -> Result<Vec<u8>> {
        self.find_and_read(name, limit)?.ok_or_else(|| Cause::NotFound.in_file(name))
    }

    /// Reads a whole file that need not exist.
    ///
    /// # Errors
    /// If the name is not allowed, or the file is damaged or too large.
    pub fn read_if_present(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        self.find_and_read(name.as_ref(), MAX_FILE_SIZE)
    }

    fn find_and_read(&self, name: &[u8], limit: u64) -> Result<Option<Vec<u8>>> {
        let name = name::clean(name).map_err(|cause| cause.in_file(name))?;
        let bytes = self.contents().find_map(|contents| contents.read(&name, limit)).transpose()?;
        self.witness.tell(Lookup::Read, &name, || bytes.as_ref());
        Ok(bytes)
    }

    /// Whether a file exists.
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        self.origin(name).is_some()
    }

    /// How many bytes [`Files::read`] would give, without reading them.
    pub fn size(&self, name: impl AsRef<[u8]>) -> Option<u64> {
        let name = name::clean(name.as_ref()).ok()?;
        let size = self.contents().find_map(|contents| contents.size(&name));
        self.witness.tell(Lookup::Size, &name, || Some(size??.to_le_bytes()));
        size?
    }

    /// Where a file would be read from.
    pub fn origin(&self, name: impl AsRef<[u8]>) -> Option<Origin<'_>> {
        let name = name::clean(name.as_ref()).ok()?;
        let found =
            self.sources.iter().rev().enumerate().find(|(_, source)| source.contents.has(&name));
        self.witness.tell(Lookup::Presence, &name, || found.map(|_| []));
        let (depth, source) = found?;
        Some(Origin {
            game: source.game.as_bstr(),
            archive: source.archive.as_ref().map(|name| name.as_bstr()),
            path: source.path.as_deref(),
            depth,
        })
    }

    /// The files that fit a pattern, each once, sorted without regard to case.
    ///
    /// `*` stands for any run of bytes and `?` for one. Neither stands for a slash. As in FTE, a
    /// folder on disk that fits is listed too, with a slash after its name. A search that would
    /// take seconds stops early, with what it has found.
    pub fn list(&self, pattern: impl AsRef<[u8]>) -> Vec<BString> {
        let Ok(pattern) = name::clean(pattern.as_ref()) else { return Vec::new() };
        let (mut found, mut compared) = (BTreeMap::new(), 0);
        for name in self.contents().flat_map(|contents| contents.list(&pattern, &mut compared)) {
            found.entry(name.to_ascii_lowercase()).or_insert(name);
        }
        self.witness.tell(Lookup::List, &pattern, || Some(bstr::join("\0", found.values())));
        found.into_values().map(BString::from).collect()
    }

    /// The files of each pak or pk3 and in memory, at any depth, in the order of search.
    pub fn archived(&self) -> impl Iterator<Item = &BStr> {
        self.contents().flat_map(Contents::indexed).map(BStr::new)
    }

    fn contents(&self) -> impl Iterator<Item = &dyn Contents> {
        self.sources.iter().rev().map(|source| &*source.contents)
    }
}
