//! The demos in the data folder. A replay is given each answer, and touches no file.

use std::fs::{self, File, TryLockError};
use std::io::{self, Error, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::Store;
use crate::outside::Question;
use crate::world::files::folder::{DataFolder, at, target};

/// What the operator lets demos take. 0 is no limit.
pub(crate) struct DemoLimits {
    pub folder_bytes: u64,
    pub folder_files: u64,
    pub file_bytes: u64,
    /// Whether the oldest make room for a new one.
    pub clears_old: bool,
}

/// A file that takes only so many bytes more.
pub(crate) struct DemoFile(File, u64);

impl Write for DemoFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.1.checked_sub(bytes.len() as u64);
        self.1 =
            room.ok_or_else(|| Error::other("it has reached sv_demoMaxSize or sv_demoMaxDirSize"))?;
        self.0.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Store {
    const MAX_DEMO_DOWNLOAD: u64 = 256 << 20;

    /// The name and the size of each demo in a folder, the oldest first.
    pub(crate) fn demos(&self, folder: &[u8]) -> Vec<(Vec<u8>, u64)> {
        self.outside
            .look(Question::Demos, folder, || self.demos_on_disk(folder))
            .unwrap_or_default()
    }

    /// Makes `FOLDER/STEM.mvd`, with a number if that is taken. Gives its name, and but for a replay the file.
    pub(crate) fn create_demo(
        &self,
        folder: &[u8],
        stem: &str,
        limits: &DemoLimits,
    ) -> io::Result<(BString, Option<DemoFile>)> {
        let mut file = None;
        let name = self.outside.look(Question::NewDemo, stem.as_bytes(), || {
            let room = self.make_room(folder, limits)?;
            let numbered = (2..).map(|number| format!("{stem}_{number}.mvd"));
            for name in [format!("{stem}.mvd")].into_iter().chain(numbered) {
                let path = self.demo_path(folder, name.as_bytes())?;
                path.parent().map_or(Ok(()), fs::create_dir_all).map_err(at(&path))?;
                match File::create_new(&path) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                    made => file = Some(DemoFile(made.map_err(at(&path))?, room)),
                }
                // It tells the other servers of this folder that the demo is under way.
                file.iter().for_each(|it| _ = it.0.try_lock());
                return Ok(name);
            }
            Err(ErrorKind::AlreadyExists.into())
        })?;
        Ok((name.into(), file))
    }

    pub(crate) fn remove_demo(&self, folder: &[u8], name: &[u8]) -> io::Result<()> {
        self.outside.look(Question::NoDemo, name, || remove(&self.demo_path(folder, name)?))
    }

    /// A recording holds only its size, so a replay gets zeros.
    pub(crate) fn read_demo(&self, folder: &[u8], name: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let size = self.outside.look(Question::Demo, name, || {
            let file = finished(&self.demo_path(folder, name)?)?;
            match file.metadata()?.len() > Self::MAX_DEMO_DOWNLOAD {
                true => Err(ErrorKind::FileTooLarge.into()),
                false => file.take(Self::MAX_DEMO_DOWNLOAD).read_to_end(&mut bytes),
            }
        })?;
        bytes.resize(size.min(Self::MAX_DEMO_DOWNLOAD as usize), 0);
        Ok(bytes)
    }

    fn data(&self) -> io::Result<&DataFolder> {
        self.disk.folder.as_ref().ok_or_else(|| Error::other("there is no data folder"))
    }

    fn demo_path(&self, folder: &[u8], name: &[u8]) -> io::Result<PathBuf> {
        if !name.ends_with(b".mvd") || name.find_byteset("/\\").is_some() {
            return Err(Error::other("that is not the name of a demo"));
        }
        self.data()?.look_again();
        self.data()?.path(&[folder, b"/", name].concat())
    }

    fn demos_on_disk(&self, folder: &[u8]) -> io::Result<Vec<(Vec<u8>, u64)>> {
        self.data()?.look_again();
        let entries = fs::read_dir(self.data()?.path(folder)?).into_iter().flatten().flatten();
        let described = entries.filter_map(|entry| {
            let (name, facts) = (entry.file_name().into_encoded_bytes(), entry.metadata().ok()?);
            (facts.is_file() && name.ends_with(b".mvd"))
                .then(|| (facts.modified().ok(), name, facts.len()))
        });
        let mut demos: Vec<_> = described.collect();
        demos.sort();
        Ok(demos.into_iter().map(|(_, name, size)| (name, size)).collect())
    }

    /// Gives how many bytes the next may have.
    fn make_room(&self, folder: &[u8], limits: &DemoLimits) -> io::Result<u64> {
        let [most_bytes, most_files, file_bytes] =
            [limits.folder_bytes, limits.folder_files, limits.file_bytes]
                .map(|limit| if limit == 0 { u64::MAX } else { limit });
        let demos = self.demos_on_disk(folder)?;
        let (mut bytes, mut count) = (demos.iter().map(|it| it.1).sum::<u64>(), demos.len() as u64);
        let mut oldest = demos.iter().filter(|_| limits.clears_old);
        while bytes >= most_bytes || count >= most_files {
            let is_removed = |it: &&(Vec<u8>, u64)| {
                self.demo_path(folder, &it.0).and_then(|path| remove(&path)).is_ok()
            };
            let full =
                || Error::other("the folder has reached sv_demoMaxDirSize or sv_demoMaxDirCount");
            (bytes, count) = (bytes - oldest.find(is_removed).ok_or_else(full)?.1, count - 1);
        }
        Ok(file_bytes.min(most_bytes))
    }
}

/// Opens a demo that no server is writing.
fn finished(path: &Path) -> io::Result<File> {
    let file = File::open(target(path)?.ok_or(ErrorKind::NotFound)?)?;
    match file.try_lock_shared() {
        Err(TryLockError::WouldBlock) => Err(Error::other("it is being recorded")),
        _ => Ok(file),
    }
}

fn remove(path: &Path) -> io::Result<()> {
    finished(path).map(drop).and_then(|()| fs::remove_file(path)).map_err(at(path))
}
