//! [`Sources`]: where the files that a program names are.

use std::path::{Path, PathBuf};

/// The folders to look in for a program's source files.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<PathBuf>);

impl Sources {
    /// A program names its files as its compiler was given them, so each folder should be one in which
    /// a compiler ran.
    pub fn new(folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self(folders.into_iter().map(Into::into).collect())
    }

    /// The whole path of a file that a program names, if it is in one of the folders.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let name = name.replace('\\', "/");
        let mut paths = self.0.iter().map(|folder| folder.join(&name));
        paths.find(|path| path.is_file())?.canonicalize().ok()
    }

    /// The lines of such a file. A program is not trusted, so it must be named as source is.
    pub(crate) fn lines(&self, name: &str) -> Option<Vec<String>> {
        let is_source = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            ["qc", "qh", "h", "c", "hc", "inc", "src", "q"].iter().any(|it| extension == *it)
        };
        let bytes = std::fs::read(self.find(name).filter(is_source)?).ok()?;
        Some(String::from_utf8_lossy(&bytes).lines().map(String::from).collect())
    }

    /// Those of a program's `names` that a user's `path` means: the ones that end most like it.
    pub(crate) fn meant<'a>(&self, path: &str, names: &[&'a str]) -> Vec<&'a str> {
        let whole = Path::new(path).canonicalize().ok();
        let likeness = |name: &str| {
            let parts = |it: &str| Vec::from_iter(it.rsplit(['/', '\\']).map(str::to_lowercase));
            let common =
                parts(path).into_iter().zip(parts(name)).take_while(|(a, b)| a == b).count();
            if common > 0 && whole.is_some() && self.find(name) == whole {
                usize::MAX
            } else {
                common
            }
        };
        let best = names.iter().map(|it| likeness(it)).max().filter(|&it| it > 0);
        names.iter().copied().filter(|it| Some(likeness(it)) == best).collect()
    }
}
