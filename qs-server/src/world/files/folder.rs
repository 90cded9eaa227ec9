//! The folder on disk that keeps written files and saved games between runs.

use std::io::{Error, ErrorKind, Read, Result, Write};
use std::path::Path;

use bstr::{BString, ByteSlice};
use cap_std::fs::{Dir, File};

/// Nothing is read or written outside it, even through a link.
pub(crate) struct DataFolder(Dir);

fn path(name: &[u8]) -> Result<&Path> {
    name.to_path().map_err(Error::other)
}

impl DataFolder {
    /// Opens the folder, which is made if it is missing.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        std::fs::create_dir_all(path)?;
        Dir::open_ambient_dir(path, cap_std::ambient_authority()).map(Self)
    }

    /// The names of the files under `folder`, at any depth. It stops after `most`.
    pub(crate) fn names(&self, folder: &str, most: usize) -> Result<Vec<BString>> {
        let (mut names, mut folders) = (Vec::new(), Vec::new());
        folders.extend(self.0.is_dir(folder).then(|| BString::from(folder)));
        while let Some(folder) = folders.pop().filter(|_| names.len() <= most) {
            for entry in self.0.read_dir(path(&folder)?)? {
                let entry = entry?;
                let name = [&folder[..], entry.file_name().as_encoded_bytes()].join(&b'/');
                match entry.file_type()? {
                    kind if kind.is_dir() => folders.push(name.into()),
                    kind if kind.is_file() => names.push(name.into()),
                    _ => {}
                }
            }
        }
        names.sort();
        Ok(names)
    }

    pub(crate) fn read(&self, name: &[u8], most: usize) -> Result<Vec<u8>> {
        let file = self.0.open(path(name)?)?;
        if file.metadata()?.len() > most as u64 {
            return Err(Error::other(format!("{} is larger than {most} bytes", name.as_bstr())));
        }
        let mut bytes = Vec::new();
        file.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Replaces a file in one step, so that a kill or a full disk leaves the old bytes or the new.
    pub(crate) fn write(&self, name: &[u8], bytes: &[u8]) -> Result<()> {
        self.replace(path(name)?, |draft| draft.write_all(bytes))
    }

    fn replace(&self, name: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        self.0.create_dir_all(name.parent().unwrap_or(name))?;
        // No game can name a file that starts with a dot. Servers that share the folder, in one
        // process or in several, each have their own.
        let writer = format!(".draft-{}-{:?}", std::process::id(), std::thread::current().id());
        let draft = name.with_file_name(writer);
        let mut file = self.0.create(&draft)?;
        let written = fill(&mut file).and_then(|()| file.sync_data());
        written
            .and_then(|()| self.0.rename(&draft, &self.0, name))
            .inspect_err(|_| _ = self.0.remove_file(&draft))
    }

    pub(crate) fn remove(&self, name: &[u8]) -> Result<()> {
        match self.0.remove_file(path(name)?) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::files::Store;

    /// The files, with their text, that a server which starts now would have.
    fn after_restart(root: &Path) -> Vec<String> {
        let mut store = Store::default();
        store.keep_in(root).unwrap();
        let files = store.changes().filter_map(|(_, file)| file);
        files.map(|file| format!("{}: {}", file.name, file.bytes.as_bstr())).collect()
    }

    #[test]
    fn a_kill_or_a_full_disk_in_mid_write_leaves_the_old_file_whole() {
        let root = tempfile::tempdir().unwrap();
        let folder = DataFolder::open(root.path()).unwrap();
        folder.write(b"data/scores", b"old").unwrap();
        let outcome = folder.replace(Path::new("data/scores"), |draft| {
            draft.write_all(b"half of the ne")?;
            assert_eq!(after_restart(root.path()), ["data/scores: old"]);
            Err(ErrorKind::StorageFull.into())
        });
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(after_restart(root.path()), ["data/scores: old"]);
        assert_eq!(folder.names("data", 9).unwrap(), ["data/scores"]);
    }

    #[test]
    fn two_servers_of_one_process_do_not_write_into_each_others_files() {
        let root = tempfile::tempdir().unwrap();
        let [one, other] = [(); 2].map(|()| DataFolder::open(root.path()).unwrap());
        let interrupted = |draft: &mut File| {
            draft.write_all(b"first")?;
            std::thread::scope(|scope| scope.spawn(|| other.write(b"data/b", b"second")).join())
                .unwrap()
        };
        one.replace(Path::new("data/a"), interrupted).unwrap();
        assert_eq!(after_restart(root.path()), ["data/a: first", "data/b: second"]);
    }
}
