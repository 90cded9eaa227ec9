//! The folder on disk that keeps written files and saved games between runs.

use std::io::{Error, ErrorKind, Read, Result, Write};
use std::path::Path;

use bstr::{BString, ByteSlice};
use cap_std::fs::Dir;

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

    /// Replaces a file in one step, so that a kill leaves either the old bytes or the new.
    pub(crate) fn write(&self, name: &[u8], bytes: &[u8]) -> Result<()> {
        let name = path(name)?;
        self.0.create_dir_all(name.parent().unwrap_or(name))?;
        // No game can name a file that starts with a dot.
        let draft = name.with_file_name(format!(".draft-{}", std::process::id()));
        let mut file = self.0.create(&draft)?;
        let written = file.write_all(bytes).and_then(|()| file.sync_data());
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
