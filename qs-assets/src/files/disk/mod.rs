//! Game folders and archives on disk.

mod archive;
mod folder;
mod known;
mod layout;
mod links;
mod loose;
mod manifest;
mod members;
mod pak;
mod pk3;
mod plain;
mod spellings;
mod stamp;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::BString;

use super::index::Index;
use super::search_path::Files;
use super::source::Source;
use crate::{Cause, Result};
use archive::Archive;
pub(super) use folder::Folder;
pub use links::Link;
pub use loose::LooseFolder;

/// What FTE's command line can say of the search path, beside `-basedir` and `-game`. Start from the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Switches {
    /// `-homedir`: each game folder has its namesake in here laid over it, if there is one.
    pub home: Option<PathBuf>,
    /// `-manifest`: the file that is read in place of `default.fmf`.
    pub manifest: Option<PathBuf>,
    /// Each `-basegame`. They replace the manifest's.
    pub base_games: Vec<Vec<u8>>,
}

impl Files {
    /// The search path of `-basedir base -game ...`: the base games of `default.fmf`, or of the
    /// kind of game that the folders show, or else `id1`, `qw` and `fte`; and over them each of `games`.
    /// Under them all lies the `QuakeEX.kpf` of `base`, if it has one. For no games, write `&[""; 0]`.
    ///
    /// # Errors
    /// If `base` or one of `games` is missing, there is no game at all, or a game folder or the
    /// manifest cannot be read. An archive that cannot is [passed over](Self::passed_over).
    pub fn open(base: impl AsRef<Path>, games: &[impl AsRef<[u8]>]) -> Result<Self> {
        Self::open_with(base, games, &Switches::default())
    }

    /// As [`open`](Self::open), with FTE's other switches for the search path.
    ///
    /// # Errors
    /// As for `open`.
    pub fn open_with(
        base: impl AsRef<Path>,
        games: &[impl AsRef<[u8]>],
        Switches { home, manifest, base_games }: &Switches,
    ) -> Result<Self> {
        let path = base.as_ref();
        let base = Folder::open(path).map_err(|cause| cause.at_path(path))?;
        let mut parsed = layout::manifest(&base, manifest.as_deref())?;
        let mut games: Vec<&[u8]> = games.iter().map(AsRef::as_ref).collect();
        if let Some(first) = base_games.first() {
            parsed.base_games = vec![first.clone().into()];
            // Unlike a manifest's, they must exist.
            games.splice(..0, base_games.iter().map(Vec::as_slice));
        }
        let folders = layout::game_folders(&base, &parsed, &games)?;
        let mut files = Self { manifest: parsed.manifest, ..Self::default() };
        if let Some(name) = base.entry(layout::BASE_ARCHIVE) {
            let problem = files.add_archive(base.shown(&name)).err();
            files.passed_over.extend(problem.map(Arc::new));
        }
        for folder in folders {
            let public_game = files.game.clone();
            files.add_folder(&folder.path)?;
            let namesake =
                home.as_ref().zip(folder.path.file_name()).map(|(home, name)| home.join(name));
            if let Some(namesake) = namesake.filter(|it| it.symlink_metadata().is_ok()) {
                files.add_folder(namesake)?;
            }
            if folder.is_private {
                files.game = public_game;
            }
        }
        Ok(files)
    }

    /// Adds a game folder: its archives in FTE's order, and over them its loose files.
    ///
    /// # Errors
    /// If the folder cannot be read. An archive that cannot is [passed over](Self::passed_over).
    pub fn add_folder(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let folder = Folder::open(path).map_err(|cause| cause.at_path(path))?;
        let dangling = links::dangling(path).into_iter();
        let mut problems: Vec<_> = dangling.map(|(link, cause)| cause.at_path(&link)).collect();
        let list = layout::archive_list(&folder).map_err(|error| problems.push(error));
        for name in layout::archives(&folder, &list.unwrap_or_default()) {
            problems.extend(self.add_archive(folder.shown(&name)).err());
        }
        problems.sort_by(|one, other| one.file().cmp(other.file()));
        problems.dedup_by(|one, other| one.file() == other.file());
        self.passed_over.extend(problems.into_iter().map(Arc::new));
        (self.game, self.game_path) = (last_part(path), Some(path.to_owned()));
        self.add_loose(path, folder, self.game.clone(), None);
        Ok(())
    }

    /// Adds one pak or zip file, such as a pk3, or a folder that stands in for one.
    ///
    /// # Errors
    /// If it is missing, damaged or past a limit.
    pub fn add_archive(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let named = |cause: Cause| cause.at_path(path);
        let game = path.parent().map(last_part).unwrap_or_default();
        let archive = Some(last_part(path));
        if path.is_dir() {
            self.add_loose(path, Folder::open(path).map_err(named)?, game, archive);
        } else {
            let (index, contents) = Archive::open(path).map_err(named)?;
            let (path, contents) = (Some(path.to_owned()), Box::new(contents));
            self.add(Source { path, game, archive, index, contents });
        }
        Ok(())
    }

    /// Opens its folders and archives afresh, which finds the archives that have come or gone.
    ///
    /// # Errors
    /// If one of them can no longer be read. Nothing has then changed.
    pub fn reopen(&mut self) -> Result<()> {
        let mut fresh = Self::default();
        for (place, source) in self.sources.iter().enumerate() {
            let is_in_folder = |path: &Path| {
                let mut folders = self.sources[place..].iter().filter(|it| it.archive.is_none());
                folders.any(|folder| folder.path.as_deref() == path.parent())
            };
            match (&source.path, &source.archive) {
                (None, _) => fresh.add(Arc::clone(source)),
                (Some(path), None) => fresh.add_folder(path)?,
                (Some(path), Some(_)) if !is_in_folder(path) => fresh.add_archive(path)?,
                _ => {}
            }
        }
        (self.sources, self.folders) = (fresh.sources, fresh.folders);
        (self.catalogue, self.passed_over) = (fresh.catalogue, fresh.passed_over);
        Ok(())
    }

    fn add_loose(&mut self, path: &Path, folder: Folder, game: BString, archive: Option<BString>) {
        let (path, contents) = (Some(path.to_owned()), Box::new(folder));
        self.folders.push(self.sources.len());
        self.add(Source { path, game, archive, index: Index::default(), contents });
    }
}

fn last_part(path: &Path) -> BString {
    path.file_name().unwrap_or_default().as_encoded_bytes().into()
}
