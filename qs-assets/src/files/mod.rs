//! The search path: folders, archives and memory, seen as one tree of files.

mod archive;
mod folder;
mod known;
mod layout;
mod manifest;
mod name;
mod witness;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};

use crate::{Cause, Result};
use archive::Archive;
use folder::Folder;
pub use manifest::Manifest;
pub use witness::Lookup;
use witness::Witness;

/// A game's files. What was added last is searched first. Clones share the open archives.
///
/// Names are bytes, match without regard to case, and cannot leave the game's folders.
#[derive(Clone, Debug, Default)]
pub struct Files {
    sources: Vec<Arc<Source>>,
    manifest: Manifest,
    game: BString,
    game_path: Option<PathBuf>,
    witness: Witness,
}

#[derive(Debug)]
struct Source {
    path: Option<PathBuf>,
    game: BString,
    archive: Option<BString>,
    contents: Contents,
}

#[derive(Debug)]
enum Contents {
    Loose(Folder),
    Indexed(Archive),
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
    pub const MAX_FILE_SIZE: u64 = 512 << 20;

    /// An empty search path.
    pub fn new() -> Self {
        Self::default()
    }

    /// The search path of `-basedir base -game ...`: the base games of `default.fmf`, or of the
    /// kind of game that the folders show, or else `id1`, `qw` and `fte`; and over them each of `games`.
    ///
    /// # Errors
    /// If `base` or one of `games` is missing, there is no game at all, or an archive is damaged.
    pub fn open(base: impl AsRef<Path>, games: &[impl AsRef<[u8]>]) -> Result<Self> {
        let path = base.as_ref();
        let base = Folder::open(path).map_err(|cause| cause.at_path(path))?;
        let games: Vec<&[u8]> = games.iter().map(AsRef::as_ref).collect();
        let mut files = Self { manifest: layout::manifest(path, &base)?, ..Self::default() };
        for folder in layout::game_folders(path, &base, &files.manifest, &games)? {
            let public_game = files.game.clone();
            files.add_folder(&folder.path)?;
            if folder.is_private {
                files.game = public_game;
            }
        }
        Ok(files)
    }

    /// Adds a game folder: its archives in FTE's order, and over them its loose files.
    ///
    /// # Errors
    /// If the folder is missing or an archive is damaged. Nothing is added then.
    pub fn add_folder(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let folder = Folder::open(path).map_err(|cause| cause.at_path(path))?;
        let mut sources = Vec::new();
        for name in layout::archives(&folder).map_err(|cause| cause.at_path(path))? {
            sources.push(Source::archive(&path.join(name.to_path_lossy()))?);
        }
        let (game, path) = (last_part(path), Some(path.to_owned()));
        (self.game, self.game_path) = (game.clone(), path.clone());
        sources.push(Source { path, game, archive: None, contents: Contents::Loose(folder) });
        self.sources.extend(sources.into_iter().map(Arc::new));
        Ok(())
    }

    /// Adds one pak or pk3 file.
    ///
    /// # Errors
    /// If it is missing or damaged.
    pub fn add_archive(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.sources.push(Arc::new(Source::archive(path.as_ref())?));
        Ok(())
    }

    /// Adds files from memory, each a name and its bytes.
    pub fn add_memory<N, B>(&mut self, files: impl IntoIterator<Item = (N, B)>)
    where
        N: AsRef<[u8]>,
        B: Into<Cow<'static, [u8]>>,
    {
        let (names, files): (Vec<_>, _) = files.into_iter().map(|(n, b)| (n, b.into())).unzip();
        let contents = Contents::Indexed(Archive::in_memory(&names, files));
        self.sources.push(Arc::new(Source {
            path: None,
            game: "".into(),
            archive: None,
            contents,
        }));
    }

    /// Tells `witness` of each lookup in these files and in their later clones: its kind, the name or
    /// pattern, and the answer as bytes, if there is one. A recording pins its game's files so.
    pub fn set_witness(
        &mut self,
        witness: impl Fn(Lookup, &[u8], Option<&[u8]>) + Send + Sync + 'static,
    ) {
        self.witness = Witness(Some(Arc::new(witness)));
    }

    /// Makes it cheap to look for files that are missing, as games do in every frame: until the
    /// next call, each folder on disk is listed only once, for this value and its clones. A file
    /// that appears meanwhile may be found only in its own case.
    pub fn remember_listings(&self) {
        for source in &self.sources {
            if let Contents::Loose(folder) = &source.contents {
                folder.remember_listings();
            }
        }
    }

    /// The manifest that [`Files::open`] found.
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
        self.read_if_present(&name)?.ok_or_else(|| Cause::NotFound.in_file(name))
    }

    /// Reads a whole file that need not exist.
    ///
    /// # Errors
    /// If the name is not allowed, or the file is damaged or too large.
    pub fn read_if_present(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        let name = name::clean(name.as_ref()).map_err(|cause| cause.in_file(&name))?;
        let bytes = self.sources.iter().rev().find_map(|source| source.read(&name)).transpose()?;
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
        let size = self.sources.iter().rev().find_map(|source| match &source.contents {
            Contents::Loose(folder) => Some(folder.size(&folder.find(&name)?)),
            Contents::Indexed(archive) => Some(archive.size(archive.find(&name)?)),
        });
        self.witness.tell(Lookup::Size, &name, || Some(size??.to_le_bytes()));
        size?
    }

    /// Where a file would be read from.
    pub fn origin(&self, name: impl AsRef<[u8]>) -> Option<Origin<'_>> {
        let name = name::clean(name.as_ref()).ok()?;
        let found = self.sources.iter().rev().enumerate().find(|(_, source)| source.has(&name));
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
    /// folder on disk that fits is listed too, with a slash after its name.
    pub fn list(&self, pattern: impl AsRef<[u8]>) -> Vec<BString> {
        let Ok(pattern) = name::clean(pattern.as_ref()) else { return Vec::new() };
        let mut found = BTreeMap::new();
        for name in self.sources.iter().rev().flat_map(|source| source.list(&pattern)) {
            found.entry(name.to_ascii_lowercase()).or_insert(name);
        }
        self.witness.tell(Lookup::List, &pattern, || Some(bstr::join("\0", found.values())));
        found.into_values().map(BString::from).collect()
    }

    /// The files of each pak or pk3 and in memory, at any depth, in the order of search.
    pub fn archived(&self) -> impl Iterator<Item = &BStr> {
        let archives = self.sources.iter().rev().filter_map(|source| match &source.contents {
            Contents::Indexed(archive) => Some(archive),
            Contents::Loose(_) => None,
        });
        archives.flat_map(Archive::names).map(BStr::new)
    }
}

impl Source {
    fn archive(path: &Path) -> Result<Self> {
        let contents = match path.is_dir() {
            true => Folder::open(path).map(Contents::Loose),
            false => Archive::open(path).map(Contents::Indexed),
        };
        Ok(Self {
            contents: contents.map_err(|cause| cause.at_path(path))?,
            game: path.parent().map(last_part).unwrap_or_default(),
            archive: Some(last_part(path)),
            path: Some(path.to_owned()),
        })
    }

    fn has(&self, name: &[u8]) -> bool {
        match &self.contents {
            Contents::Loose(folder) => folder.find(name).is_some(),
            Contents::Indexed(archive) => archive.find(name).is_some(),
        }
    }

    fn list(&self, pattern: &[u8]) -> Vec<Vec<u8>> {
        match &self.contents {
            Contents::Loose(folder) => folder.list(pattern),
            Contents::Indexed(archive) => archive.list(pattern),
        }
    }

    fn read(&self, name: &[u8]) -> Option<Result<Vec<u8>>> {
        let path = self.path.as_deref().unwrap_or(Path::new(""));
        Some(match &self.contents {
            Contents::Loose(folder) => {
                let name = folder.find(name)?;
                folder.read(&name).map_err(|cause| cause.at_path(&path.join(name.to_path_lossy())))
            }
            Contents::Indexed(archive) => {
                archive.read(name, archive.find(name)?).map_err(|cause| cause.at_path(path))
            }
        })
    }
}

fn last_part(path: &Path) -> BString {
    path.file_name().unwrap_or_default().as_encoded_bytes().into()
}
