//! Where the links in a game's folders lead.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::plain;
use crate::files::name;
use crate::{Cause, Files, Result};

/// A link that leads out of a game's folders.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// Where it is.
    pub path: PathBuf,
    /// The file or folder at which it ends.
    pub target: PathBuf,
}

impl Files {
    /// The loose file or the archive on disk that `name` would be read from, with every link
    /// followed. `None` if it is missing, in memory or behind a dangling link.
    pub fn real_path(&self, name: impl AsRef<[u8]>) -> Option<PathBuf> {
        let (place, spelling) = self.locate(&name::clean(name.as_ref()).ok()?)?;
        let path = self.sources[place].path.as_ref()?;
        match self.folders.contains(&place) {
            true => path.join(spelling.to_path_lossy()).canonicalize().ok(),
            false => path.canonicalize().ok(),
        }
    }

    /// The game folders on disk, in the order of search.
    pub fn game_paths(&self) -> impl Iterator<Item = &Path> {
        let folders = self.folders.iter().rev().map(|&place| &self.sources[place]);
        folders.filter(|source| source.archive.is_none()).filter_map(|it| it.path.as_deref())
    }

    /// Walks the game folders for links that lead out of them. One that leads to neither a file nor
    /// a folder is an error. What lies beyond a link is not walked.
    pub fn links_out(&self) -> Vec<Result<Link>> {
        let own: Vec<_> = self.game_paths().filter_map(|path| path.canonicalize().ok()).collect();
        let mut folders: Vec<_> = self.game_paths().map(Path::to_owned).collect();
        let mut links = Vec::new();
        while let Some(folder) = folders.pop() {
            for (entry, kind) in entries(&folder) {
                if kind.is_dir() {
                    folders.push(entry);
                } else if kind.is_symlink() {
                    links.push(entry);
                }
            }
        }
        links.sort_unstable();
        let judge = |path: PathBuf| match target(&path) {
            Ok(target) if own.iter().any(|folder| target.starts_with(folder)) => None,
            Ok(target) => Some(Ok(Link { path, target })),
            Err(cause) => Some(Err(cause.at_path(&path))),
        };
        links.into_iter().filter_map(judge).collect()
    }
}

/// The links in a folder itself that lead nowhere, sorted.
pub(super) fn dangling(folder: &Path) -> Vec<(PathBuf, Cause)> {
    let links = entries(folder).filter(|(_, kind)| kind.is_symlink());
    let broken = |(path, _): (PathBuf, _)| plain::follow(&path).err().map(|cause| (path, cause));
    let mut found: Vec<_> = links.filter_map(broken).collect();
    found.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    found
}

/// The entries that a game could name.
fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, std::fs::FileType)> + use<> {
    (folder.read_dir().into_iter().flatten().flatten())
        .filter(|entry| name::clean(entry.file_name().as_encoded_bytes()).is_ok())
        .filter_map(|entry| Some((entry.path(), entry.file_type().ok()?)))
}

fn target(link: &Path) -> Result<PathBuf, Cause> {
    match plain::follow(link)? {
        metadata if metadata.is_file() || metadata.is_dir() => Ok(link.canonicalize()?),
        _ => Err(plain::not_a_file()),
    }
}
