//! Loose files in a folder on disk. Links are the operator's doing, and are followed. A clean name
//! has no `..`, so it reaches only what was put or linked there.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use parking_lot::Mutex;

use super::plain;
use super::spellings::Spellings;
use crate::files::name;
use crate::files::source::Contents;
use crate::{Cause, Error, Result};

#[derive(Clone, Debug)]
pub(in crate::files) struct Folder {
    /// As it was given, for errors.
    path: PathBuf,
    /// The same, whatever the current folder becomes.
    root: PathBuf,
    spellings: Arc<Mutex<Spellings>>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, Cause> {
        plain::follow(path)?;
        // One that cannot be entered or listed must not pass for an empty one.
        path.join(".").read_dir()?;
        let root = std::path::absolute(path)?;
        Ok(Self { path: path.into(), root, spellings: Arc::default() })
    }

    /// The path of an entry, as errors show it.
    pub(super) fn shown(&self, name: &[u8]) -> PathBuf {
        self.path.join(name.to_path_lossy())
    }

    /// The entry of any kind that has this name. The exact spelling wins, then the first in byte
    /// order.
    pub(super) fn entry(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.first_spelling(name, |path| path.symlink_metadata().is_ok())
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Where a name is, or would be made.
    pub(super) fn place(&self, name: &[u8]) -> PathBuf {
        let mut ends = [name.len()].into_iter().chain(name.rfind_iter("/"));
        let spelt = ends.find_map(|end| Some([&self.entry(&name[..end])?, &name[end..]].concat()));
        self.on_disk(spelt.as_deref().unwrap_or(name))
    }

    pub(super) fn change<T>(&self, path: &Path, change: impl FnOnce() -> T) -> T {
        let below_root = path.ancestors().take_while(|path| *path != self.root);
        let steps = below_root.filter_map(|path| path.parent().zip(path.file_name()));
        let is_current = |folder| self.spellings.lock().is_current(folder);
        let steps: Vec<_> =
            steps.map(|(folder, name)| (folder, name, is_current(folder))).collect();
        let outcome = change();
        for (folder, name, was_current) in steps {
            self.spellings.lock().follow(folder, name.as_encoded_bytes(), was_current);
        }
        outcome
    }

    fn on_disk(&self, name: &[u8]) -> PathBuf {
        self.root.join(name.to_path_lossy())
    }

    fn first_spelling(&self, name: &[u8], fits: fn(&Path) -> bool) -> Option<Vec<u8>> {
        if fits(&self.on_disk(name)) {
            return Some(name.to_vec());
        }
        let mut found = vec![Vec::new()];
        for part in name.split_str("/") {
            found = self.spellings_in(found, part);
        }
        found.into_iter().find(|other| other != name && fits(&self.on_disk(other)))
    }

    /// How `part` may be spelt in `folders`, which are the spellings of one path.
    fn spellings_in(&self, mut folders: Vec<Vec<u8>>, part: &[u8]) -> Vec<Vec<u8>> {
        if folders.len() > 1 {
            // Where `Maps` is a link to `maps`, the spellings must not double with each part.
            let mut seen = BTreeSet::new();
            folders.retain(|it| self.on_disk(it).canonicalize().is_ok_and(|it| seen.insert(it)));
        }
        let within = |folder: &Vec<u8>| {
            let spellings = self.spellings.lock().of(&self.on_disk(folder), part);
            spellings.iter().map(|spelling| inside(folder, spelling)).collect::<Vec<_>>()
        };
        folders.iter().flat_map(within).collect()
    }

    /// The entries of `folder` that fit `part`, sorted, each with whether it leads to a folder.
    fn fitting(&self, folder: &[u8], part: &[u8]) -> Vec<(Vec<u8>, bool)> {
        let entries = self.on_disk(folder).read_dir().into_iter().flatten().flatten();
        let fitting = entries.filter_map(|entry| {
            let name = entry.file_name().into_encoded_bytes();
            let name = name::part_matches(part, &name).then(|| inside(folder, &name))?;
            let kind = entry.file_type().ok()?;
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            name::clean(&name).is_ok_and(|clean| clean == name).then_some((name, is_folder))
        });
        let mut fitting: Vec<_> = fitting.collect();
        fitting.sort_unstable();
        fitting
    }

    /// Adds what fits `pattern` in `folders`, which are the spellings of one path. `above` has the
    /// real paths of the folders whose wildcards led here.
    fn search(
        &self,
        mut folders: Vec<Vec<u8>>,
        pattern: &[u8],
        above: &mut Vec<PathBuf>,
        found: &mut Vec<Vec<u8>>,
    ) {
        let mut rest = Some(pattern);
        while let Some(pattern) = rest {
            let part;
            (part, rest) =
                pattern.split_once_str("/").map_or((pattern, None), |(a, b)| (a, Some(b)));
            if part.find_byteset("*?").is_none() {
                let exact: Vec<_> = folders.iter().map(|folder| inside(folder, part)).collect();
                folders = [self.spellings_in(folders, part), exact].concat();
                folders.retain(|name| self.on_disk(name).symlink_metadata().is_ok());
                folders.sort_unstable();
                folders.dedup();
                continue;
            }
            for folder in &folders {
                let fitting = self.fitting(folder, part).into_iter();
                let Some(rest) = rest else {
                    found.extend(fitting.map(|(name, is_folder)| listed(name, is_folder)));
                    continue;
                };
                above.push(self.on_disk(folder).canonicalize().unwrap_or_default());
                for (name, _) in fitting.filter(|(_, is_folder)| *is_folder) {
                    // A wildcard does not follow a link back up, which would have no end.
                    if self.on_disk(&name).canonicalize().is_ok_and(|it| !above.contains(&it)) {
                        self.search(vec![name], rest, above, found);
                    }
                }
                above.pop();
            }
            return;
        }
        found.extend(folders.iter().map(|name| listed(name.clone(), self.on_disk(name).is_dir())));
    }
}

impl Contents for Folder {
    fn size(&self, name: &[u8]) -> Option<u64> {
        self.on_disk(name).metadata().ok().filter(|it| it.is_file()).map(|it| it.len())
    }

    fn read(&self, name: &[u8], limit: u64) -> Result<Vec<u8>> {
        plain::read(&self.on_disk(name), limit).map_err(|cause| cause.at_path(&self.shown(name)))
    }

    /// A dangling link or a pipe is found, so that reading it says what is wrong.
    fn find(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.first_spelling(name, |path| {
            path.symlink_metadata().is_ok_and(|it| it.is_file() || !path.is_dir())
        })
    }

    /// A folder on the way to it that is a dangling link, or may not be entered.
    fn obstacle(&self, name: &[u8]) -> Option<Error> {
        let mut folders = name.find_iter("/").map_while(|end| self.entry(&name[..end]));
        folders.find_map(|folder| {
            let path = self.on_disk(&folder);
            let entered = plain::follow(&path).and_then(|_| match path.join(".").metadata() {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(error.into()),
                _ => Ok(()),
            });
            entered.err().map(|cause| cause.at_path(&self.shown(&folder)))
        })
    }

    fn list(&self, pattern: &[u8]) -> Vec<Vec<u8>> {
        let mut found = Vec::new();
        self.search(vec![Vec::new()], pattern, &mut Vec::new(), &mut found);
        found
    }

    fn remember_listings(&self) {
        self.spellings.lock().remember();
    }

    fn as_folder(&self) -> Option<&Self> {
        Some(self)
    }
}

fn inside(folder: &[u8], entry: &[u8]) -> Vec<u8> {
    if folder.is_empty() { entry.to_vec() } else { [folder, entry].join(&b'/') }
}

fn listed(mut name: Vec<u8>, is_folder: bool) -> Vec<u8> {
    name.extend(is_folder.then_some(b'/'));
    name
}
