//! [`Sources`]: where the files that a program names are.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use quakec_vm::Progs;

/// The folders to look in for a program's source files.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<PathBuf>);

impl Sources {
    /// A program names its files as its compiler was given them, so each folder should be one in which
    /// a compiler ran.
    pub fn new(folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self(folders.into_iter().map(Into::into).collect())
    }

    /// The whole path of a file that a program names, if it is in one of the folders. Server and CSQC often
    /// have files of one name, so of several it is the one with most of the program's functions.
    pub fn find(&self, progs: &Progs, name: &[u8]) -> Option<PathBuf> {
        let relative = name.to_str_lossy().replace('\\', "/");
        let paths = self.0.iter().filter_map(|folder| folder.join(&relative).canonicalize().ok());
        let mut paths = Vec::from_iter(paths.filter(|path| path.is_file() && is_source(path)));
        paths.dedup();
        let missing = |path: &PathBuf| {
            let text = std::fs::read(path).unwrap_or_default();
            let own = progs.functions().iter().filter(|it| it.file == name);
            own.filter(|it| !text.contains_str(it.name.rsplit_str("::").next().unwrap_or_default()))
                .count()
        };
        if paths.len() > 1 { paths.into_iter().min_by_key(missing) } else { paths.pop() }
    }

    /// How well a user's `path` means a program's file: by how many of their last parts agree.
    pub(crate) fn likeness(&self, path: &str, progs: &Progs, name: &[u8]) -> usize {
        let parts = |it: &str| Vec::from_iter(it.rsplit(['/', '\\']).map(str::to_lowercase));
        let common = |other: &str| {
            parts(path).into_iter().zip(parts(other)).take_while(|(a, b)| a == b).count()
        };
        match common(&name.to_str_lossy()) {
            0 => 0,
            own => self
                .find(progs, name)
                .map_or(own, |found| own.max(common(&found.to_string_lossy()))),
        }
    }
}

/// A program is not trusted, and must not have any other file shown.
fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["qc", "qh", "h", "c", "hc", "inc", "src", "q"].iter().any(|it| extension == *it)
}
