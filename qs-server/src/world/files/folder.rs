//! The folder on disk that keeps written files and saved games. Others may change it at any time.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use parking_lot::Mutex;
use qs_assets::{Files, LooseFolder};

/// Names in it ignore case. A link is the operator's doing, and is followed.
#[derive(Clone)]
pub(crate) struct DataFolder {
    folder: LooseFolder,
    /// The files that the game has been unable to read, by lower-case name.
    unread: std::sync::Arc<Mutex<HashSet<Vec<u8>>>>,
}

const MAX_UNREAD: usize = 1 << 16;

/// Gives an error the path that it is about.
pub(super) fn at(path: &Path) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind(), format!("{error} ({})", path.display()))
}

/// The plain file that a path leads to, or `None` if nothing has that name. A pipe or a device
/// might never open or end.
pub(super) fn target(path: &Path) -> Result<Option<PathBuf>> {
    let refuse = |why| Err(Error::new(ErrorKind::InvalidInput, why));
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => refuse("not a plain file"),
        Ok(_) if path.is_symlink() => path.canonicalize().map(Some),
        Ok(_) => Ok(Some(path.into())),
        Err(_) if path.is_symlink() => refuse("the link leads nowhere"),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

impl DataFolder {
    /// Opens the folder, which is made if it is missing.
    pub(super) fn open(path: &Path, game: &Files) -> Result<Self> {
        fs::create_dir_all(path)?;
        let folder = Self {
            folder: game.loose_folder(path).map_err(Error::other)?,
            unread: Default::default(),
        };
        folder.look_again();
        Ok(folder)
    }

    pub(super) fn root(&self) -> &Path {
        self.folder.root()
    }

    /// Notices names in another case that others have added.
    pub(super) fn look_again(&self) {
        self.folder.remember_listings();
    }

    pub(super) fn list(&self, pattern: &[u8]) -> Vec<BString> {
        self.folder.list(pattern)
    }

    /// Where a name is, or would be made.
    pub(super) fn path(&self, name: &[u8]) -> Result<PathBuf> {
        self.folder.path(name).map_err(Error::other)
    }

    /// Where a file is, even if it is a link that cannot be read.
    pub(super) fn find(&self, name: &[u8]) -> Option<PathBuf> {
        let path = self.path(name).ok()?;
        let Err(error) = path.symlink_metadata() else {
            return Some(path).filter(|it| !it.is_dir());
        };
        // Such as a link to a disk that is not mounted yet.
        let is_dangling = |folder: &Path| folder.is_symlink() && !folder.exists();
        let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(self.root()));
        if error.kind() == ErrorKind::PermissionDenied || folders.any(is_dangling) {
            self.note_read(name, false);
        }
        None
    }

    pub(super) fn note_read(&self, name: &[u8], could_read: bool) {
        let (mut unread, name) = (self.unread.lock(), name.to_ascii_lowercase());
        if could_read {
            unread.remove(&name);
        } else if unread.len() < MAX_UNREAD {
            unread.insert(name);
        }
    }

    /// Whether a file has turned up that the game had to do without, and so must not replace.
    pub(super) fn is_unseen(&self, name: &[u8]) -> bool {
        let is_unread = self.unread.lock().contains(&name.to_ascii_lowercase());
        let can_read = |path: PathBuf| path.is_file() && File::open(path).is_ok();
        is_unread && self.path(name).is_ok_and(can_read)
    }

    /// Replaces a file in one step, so that a kill or a full disk leaves the old bytes or the new.
    pub(super) fn write(&self, name: &[u8], bytes: &[u8]) -> Result<()> {
        self.change(name, |path| replace(path, |draft| draft.write_all(bytes)))
    }

    /// Adds to the end of the file as it is now, in one write, so that others' lines stay whole.
    pub(super) fn append(&self, name: &[u8], bytes: &[u8]) -> Result<()> {
        self.change(name, |path| {
            target(path)?;
            let mut file = File::options().append(true).create(true).open(path)?;
            let (before, mut counted) = (file.metadata()?.len(), Counted(&mut file, 0));
            let outcome = counted.write_all(bytes);
            // Half a line would spoil the next one too. It stays only if another writer has followed it.
            if outcome.is_err() && before + counted.1 == file.metadata()?.len() {
                file.set_len(before)?;
            }
            outcome
        })
    }

    pub(super) fn copy(&self, from: &Path, to: &[u8]) -> Result<()> {
        let mut source = File::open(target(from)?.ok_or(ErrorKind::NotFound)?)?;
        self.change(to, |path| replace(path, |draft| io::copy(&mut source, draft).map(drop)))
    }

    /// Gives a file a new name, and may leave it the old one too.
    pub(super) fn rename(&self, from: &Path, to: &[u8]) -> Result<()> {
        // A link at either end keeps its meaning only through a copy.
        let moved = self.change(to, |path| match from.is_symlink() || path.is_symlink() {
            true => Err(ErrorKind::CrossesDevices.into()),
            false => target(path).and_then(|_| fs::rename(from, path)),
        });
        moved.or_else(|_| self.copy(from, to))
    }

    /// A link is removed, and not its target.
    pub(super) fn remove(&self, name: &[u8]) -> Result<()> {
        match self.find(name) {
            Some(_) => self.change(name, |path| fs::remove_file(path)),
            None => Ok(()),
        }
    }

    /// Marks a file of a game's folder, which is not this folder's to delete, as removed.
    pub(super) fn mark_removed(&self, name: &[u8]) -> Result<()> {
        self.change_at(&self.mark(name), |path| File::create(path).map(drop))
    }

    pub(super) fn is_marked_removed(&self, name: &[u8]) -> bool {
        self.mark(name).is_file()
    }

    /// No game can name a file that starts with a dot.
    fn mark(&self, name: &[u8]) -> PathBuf {
        self.root().join(".removed").join(name.to_ascii_lowercase().to_path_lossy())
    }

    fn change(&self, name: &[u8], change: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.change_at(&self.path(name)?, change)
    }

    fn change_at(&self, path: &Path, change: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let make = || fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| change(path));
        self.folder.change(path, make).map_err(at(path))
    }
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let old = target(path)?;
    let path = old.as_deref().unwrap_or(path);
    // A rename would get round a file's permissions, and could replace what the game never saw.
    let old =
        old.as_ref().map(|old| File::options().read(true).write(true).open(old)).transpose()?;
    let create = |path: &Path| File::create_new(path);
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new().prefix(".draft-").make_in(folder, create)?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.metadata()?.permissions())?;
    }
    fill(draft.as_file_mut())?;
    draft.as_file().sync_data()?;
    Ok(draft.persist(path).map(drop)?)
}

/// A file, and how many bytes it has taken.
struct Counted<'a>(&'a mut File, u64);

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1 += count as u64)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kill_or_a_full_disk_in_mid_write_leaves_the_old_file_whole() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("scores");
        fs::write(&path, "old").unwrap();
        let outcome = replace(&path, |draft| {
            draft.write_all(b"half of the ne")?;
            assert_eq!(fs::read(&path).unwrap(), b"old");
            Err(ErrorKind::StorageFull.into())
        });
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&root).unwrap().count(), 1);
    }

    #[test]
    fn two_servers_do_not_write_into_each_others_drafts() {
        let root = tempfile::tempdir().unwrap();
        let [one, other] = ["a", "b"].map(|name| root.path().join(name));
        let interrupted = |draft: &mut File| {
            draft.write_all(b"first")?;
            replace(&other, |draft| draft.write_all(b"second"))
        };
        replace(&one, interrupted).unwrap();
        assert_eq!([one, other].map(|path| fs::read_to_string(path).unwrap()), ["first", "second"]);
    }
}
