//! The search path: folders, archives and memory, seen as one tree of files.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};

use super::catalogue::Catalogue;
use super::index::Index;
use super::manifest::Manifest;
use super::memory::Memory;
use super::name;
use super::source::{Contents, Source};
use super::witness::{Lookup, Witness};
use crate::limits::MAX_FILE_SIZE;
use crate::{Cause, Error, Result};

/// A game's files. What was added last is searched first. Clones share the archives' names.
///
/// Names are bytes, match without regard to case, and reach only what was put or linked in the
/// game's folders. Folders and archives need the feature `disk`.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// From the weakest to the strongest.
    pub(super) sources: Vec<Arc<Source>>,
    /// The places in `sources` of the folders on disk, which have no index.
    pub(super) folders: Vec<usize>,
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) passed_over: Vec<Arc<Error>>,
    pub(super) manifest: Manifest,
    pub(super) game: BString,
    pub(super) game_path: Option<PathBuf>,
    pub(super) witness: Witness,
    pub(super) empty_files_delete: bool,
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
        let index = Index::new(names.iter().map(N::as_ref));
        let contents = Box::new(Memory { index: index.clone(), files });
        self.add(Source { path: None, game: "".into(), archive: None, index, contents });
    }

    pub(super) fn add(&mut self, source: impl Into<Arc<Source>>) {
        let source = source.into();
        Arc::make_mut(&mut self.catalogue).add(&source.index, self.sources.len());
        self.sources.push(source);
    }

    /// What could not be used as the game folders were opened: an archive that is empty, cut short
    /// or past a limit, a `pak.lst`, or a dangling link. Show these to whoever runs the game.
    pub fn passed_over(&self) -> impl Iterator<Item = &Error> {
        self.passed_over.iter().map(|error| &**error)
    }

    /// Tells `witness` of each lookup in these files and in their later clones: its kind, the name or
    /// pattern, and the answer as bytes, if there is one. A recording pins its game's files so.
    pub fn set_witness(
        &mut self,
        witness: impl Fn(Lookup, &[u8], Option<&[u8]>) + Send + Sync + 'static,
    ) {
        self.witness.listener = Some(Arc::new(witness));
    }

    /// Has these files and their later clones lack each name for which `is_hidden` then holds.
    pub fn set_hidden(&mut self, is_hidden: impl Fn(&[u8]) -> bool + Send + Sync + 'static) {
        self.witness.is_hidden = Some(Arc::new(is_hidden));
    }

    /// Whether an empty file in an archive hides that name, as with DarkPlaces'
    /// `fs_empty_files_in_pack_mark_deletions`. By default it is a file like any other.
    pub fn set_empty_files_delete(&mut self, is_on: bool) {
        self.empty_files_delete = is_on;
    }

    /// Makes it cheap to look for files that are missing, as games do in every frame: until the
    /// next call, each folder on disk is checked for changes only once, for this value and its
    /// clones. A file that appears meanwhile may be found only in its own case.
    pub fn remember_listings(&self) {
        self.loose().for_each(|(_, folder)| folder.remember_listings());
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
        let bytes = match self.locate(&name).map(|it| self.follow_links(it)).transpose()? {
            Some((place, spelling)) => Some(self.sources[place].contents.read(&spelling, limit)?),
            None => {
                self.loose().find_map(|(_, folder)| folder.obstacle(&name)).map_or(Ok(None), Err)?
            }
        };
        self.witness.tell(Lookup::Read, &name, || bytes.as_ref());
        Ok(bytes)
    }

    /// Whether a file exists.
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        self.origin(name).is_some()
    }

    /// As [`Files::contains`], unseen by the witness.
    pub(crate) fn has(&self, name: &[u8]) -> bool {
        name::clean(name).is_ok_and(|name| self.locate(&name).is_some())
    }

    /// How many bytes [`Files::read`] would give, without reading them.
    pub fn size(&self, name: impl AsRef<[u8]>) -> Option<u64> {
        let name = name::clean(name.as_ref()).ok()?;
        let found = self.locate(&name).and_then(|it| self.follow_links(it).ok());
        let size = found.and_then(|(place, spelling)| self.sources[place].contents.size(&spelling));
        self.witness.tell(Lookup::Size, &name, || size.map(u64::to_le_bytes));
        size
    }

    /// Where a file would be read from.
    pub fn origin(&self, name: impl AsRef<[u8]>) -> Option<Origin<'_>> {
        let name = name::clean(name.as_ref()).ok()?;
        let found = self.locate(&name).map(|(place, _)| place);
        self.witness.tell(Lookup::Presence, &name, || found.map(|_| []));
        found.and_then(|place| self.places().nth(self.sources.len() - 1 - place))
    }

    /// Each folder and archive, in the order of search.
    pub fn places(&self) -> impl Iterator<Item = Origin<'_>> {
        self.sources.iter().rev().enumerate().map(|(depth, source)| Origin {
            game: source.game.as_bstr(),
            archive: source.archive.as_ref().map(|name| name.as_bstr()),
            path: source.path.as_deref(),
            depth,
        })
    }

    /// The files that fit a pattern, each once, sorted without regard to case.
    ///
    /// `*` stands for any run of bytes and `?` for one. Neither stands for a slash. As in FTE, a
    /// folder on disk that fits is listed too, with a slash after its name. A wildcard does not
    /// follow a link back to a folder that it has come through.
    pub fn list(&self, pattern: impl AsRef<[u8]>) -> Vec<BString> {
        let Ok(pattern) = name::clean(pattern.as_ref()) else { return Vec::new() };
        let archived = self.catalogue.list(&pattern).map(|(name, place)| (name.to_vec(), place));
        let loose = self.loose().flat_map(|(place, folder)| {
            folder.list(&pattern).into_iter().map(move |name| (name, place))
        });
        let mut found: Vec<_> = archived.chain(loose).collect();
        found.sort_by_cached_key(|(name, place)| (name.to_ascii_lowercase(), Reverse(*place)));
        found.dedup_by(|weaker, stronger| weaker.0.eq_ignore_ascii_case(&stronger.0));
        found.retain(|(name, place)| !self.is_deleted(*place, name));
        let found: Vec<BString> = found.into_iter().map(|(name, _)| name.into()).collect();
        self.witness.tell(Lookup::List, &pattern, || Some(bstr::join("\0", &found)));
        found
    }

    /// The files of each pak or pk3 and in memory, at any depth, in the order of search.
    pub fn archived(&self) -> impl Iterator<Item = &BStr> {
        let sources = self.sources.iter().rev();
        sources.flat_map(|source| source.index.names().map(|name| name.0.as_bstr()))
    }

    /// The place of the strongest source that has a clean name, and the name to ask it for.
    pub(super) fn locate(&self, name: &[u8]) -> Option<(usize, Vec<u8>)> {
        if self.witness.is_hidden.as_ref().is_some_and(|is_hidden| is_hidden(name)) {
            return None;
        }
        let archived = self.catalogue.find(name);
        (self.loose().take_while(|&(place, _)| Some(place) > archived))
            .find_map(|(place, folder)| Some((place, folder.find(name)?)))
            .or_else(|| Some((archived?, name.to_vec())))
            .filter(|(place, name)| !self.is_deleted(*place, name))
    }

    fn is_deleted(&self, place: usize, name: &[u8]) -> bool {
        let source = &self.sources[place];
        self.empty_files_delete && source.archive.is_some() && source.contents.size(name) == Some(0)
    }

    /// A link in a pk3 counts from its own folder. It leads only to an archive's file of its own
    /// kind, so that no map pack can make a config pass for a picture.
    fn follow_links(&self, (mut place, mut name): (usize, Vec<u8>)) -> Result<(usize, Vec<u8>)> {
        const MAX_LINKS: usize = 16;
        const MAX_TARGET: u64 = 1024;
        let extension = |name: &[u8]| name.rsplit_str(".").next().map(<[u8]>::to_ascii_lowercase);
        for _ in 0..MAX_LINKS {
            if !self.sources[place].contents.is_link(&name) {
                return Ok((place, name));
            }
            let target = self.sources[place].contents.read(&name, MAX_TARGET)?;
            let mut parts: Vec<_> = name.split_str("/").collect();
            parts.pop();
            for part in target.split_str("/").filter(|part| *part != b".") {
                if part != b".." || parts.pop_if(|last| *last != b"..").is_none() {
                    parts.push(part);
                }
            }
            let target = bstr::join("/", parts);
            let found =
                self.catalogue.find(&target).filter(|_| extension(&target) == extension(&name));
            let problem =
                format!("it leads to {}, which is no such file in an archive", target.as_bstr());
            place = found.ok_or_else(|| Cause::damaged("link", problem).in_file(&name))?;
            name = target;
        }
        Err(Cause::damaged("link", "it leads round in a circle").in_file(&name))
    }

    /// The folders on disk with their places, in the order of search.
    fn loose(&self) -> impl Iterator<Item = (usize, &dyn Contents)> {
        self.folders.iter().rev().map(|&place| (place, &*self.sources[place].contents))
    }
}
