//! Game folders and archives on disk.

mod archive;
mod folder;
mod known;
mod layout;
mod manifest;
mod pak;
mod pk3;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::search_path::Files;
use super::source::{Contents, Source};
use crate::limits::disk::MAX_DIRECTORY_SIZE;
use crate::{Cause, Result};
use folder::Folder;

impl Files {
    /// The search path of `-basedir base -game ...`: the base games of `default.fmf`, or of the
    /// kind of game that the folders show, or else `id1`, `qw` and `fte`; and over them each of `games`.
    /// For none, write `&[""; 0]`.
    ///
    /// # Errors
    /// If `base` or one of `games` is missing, there is no game at all, or an archive is damaged or
    /// past a limit.
    pub fn open(base: impl AsRef<Path>, games: &[impl AsRef<[u8]>]) -> Result<Self> {
        let path = base.as_ref();
        let base = Folder::open(path).map_err(|cause| cause.at_path(path))?;
        let games: Vec<&[u8]> = games.iter().map(AsRef::as_ref).collect();
        let parsed = layout::manifest(path, &base)?;
        let folders = layout::game_folders(path, &base, &parsed, &games)?;
        let mut files = Self { manifest: parsed.manifest, ..Self::default() };
        for folder in folders {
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
    /// If the folder is missing or an archive is damaged or past a limit. Nothing is added then.
    pub fn add_folder(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let folder = Folder::open(path).map_err(|cause| cause.at_path(path))?;
        let mut sources = Vec::new();
        for name in layout::archives(&folder).map_err(|cause| cause.at_path(path))? {
            let room = self.directory_room(&sources);
            sources.push(archive_source(&path.join(name.to_path_lossy()), room)?);
        }
        let (game, path) = (last_part(path), Some(path.to_owned()));
        (self.game, self.game_path) = (game.clone(), path.clone());
        sources.push(Source { path, game, archive: None, contents: Box::new(folder) });
        self.sources.extend(sources.into_iter().map(Arc::new));
        Ok(())
    }

    /// Adds one pak or pk3 file.
    ///
    /// # Errors
    /// If it is missing, damaged or past a limit.
    pub fn add_archive(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let source = archive_source(path.as_ref(), self.directory_room(&[]))?;
        self.sources.push(Arc::new(source));
        Ok(())
    }

    /// What is left of the limit on archives' directories, with `more` added to the search path.
    fn directory_room(&self, more: &[Source]) -> u64 {
        let all = self.sources.iter().map(|source| &**source).chain(more);
        MAX_DIRECTORY_SIZE.saturating_sub(all.map(|source| source.contents.directory_size()).sum())
    }
}

fn archive_source(path: &Path, directory_room: u64) -> Result<Source> {
    Ok(Source {
        contents: open_archive(path, directory_room).map_err(|cause| cause.at_path(path))?,
        game: path.parent().map(last_part).unwrap_or_default(),
        archive: Some(last_part(path)),
        path: Some(path.to_owned()),
    })
}

/// Opens a pak or a zip file, whichever its first bytes say, or a folder. Links are followed.
fn open_archive(path: &Path, directory_room: u64) -> Result<Box<dyn Contents>, Cause> {
    if path.is_dir() {
        return Ok(Box::new(Folder::open(path)?));
    }
    let (mut file, mut header) = (folder::open_plain_file(path)?, Vec::new());
    file.by_ref().take(pak::HEADER_SIZE).read_to_end(&mut header)?;
    match header.starts_with(pak::MAGIC) {
        true => pak::open(path, file, &header, directory_room),
        false => pk3::open(path, file, directory_room),
    }
}

fn last_part(path: &Path) -> BString {
    path.file_name().unwrap_or_default().as_encoded_bytes().into()
}
