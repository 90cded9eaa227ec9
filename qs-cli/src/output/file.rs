//! A file that a command writes, which replaces an older one only once it is whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use qs_server::Cause;
use qs_server::recording::Problem;

use super::streams::remark;

/// With nothing to lose at its path, it is written there. Otherwise a draft beside it is, which
/// stays if the command fails or is killed.
pub(crate) struct OutputFile {
    /// Where the bytes go.
    path: PathBuf,
    writer: Writer,
    /// The file that the draft is to replace, which is held for its lock.
    old: Option<(PathBuf, File)>,
    /// Whether `path` is this command's own, and has yet to be kept.
    is_tentative: bool,
}

/// Writes to an [`OutputFile`], which learns of any failure.
#[derive(Clone)]
pub(crate) struct Writer {
    file: Arc<File>,
    has_failed: Arc<AtomicBool>,
}

/// Who may read a new file.
#[derive(Clone, Copy)]
pub(crate) enum Readers {
    Owner = 0o600,
    Usual = 0o666,
}

pub(crate) fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("part")
}

pub(crate) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Whether a game that ended in this way has given its whole result. A fault of its program is one,
/// and so is a replay's difference.
fn has_result(outcome: &Result<()>) -> bool {
    let Err(error) = outcome else { return true };
    matches!(
        error.downcast_ref().map(qs_server::Error::cause),
        Some(Cause::Program(_) | Cause::Recording { problem: Problem::Differs { .. }, .. })
    )
}

impl OutputFile {
    pub(crate) fn create(path: &Path, readers: Readers) -> Result<Self> {
        Self::open(path, readers).with_context(|| cannot_write(path))
    }

    /// Writes all at once what came of a game that ended with `outcome`. A part of it is of no use.
    pub(crate) fn write_whole(path: &Path, bytes: &[u8], outcome: Result<()>) -> Result<()> {
        let file = Self::create(path, Readers::Usual)?;
        let written = file.writer().write_all(bytes);
        written.inspect_err(|_| _ = file.writer.file.set_len(0)).context(cannot_write(path))?;
        file.close(outcome)
    }

    fn open(path: &Path, readers: Readers) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, readers as u32);
        let is_new = path.symlink_metadata().is_err();
        let file = options.write(true).create(true).truncate(false).open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(io::Error::other("another command is writing it"));
        }
        if !metadata.is_file() || metadata.len() == 0 {
            let writer = Writer::new(file);
            return Ok(Self { path: path.into(), writer, old: None, is_tentative: is_new });
        }
        // A link stays a link.
        let old = if path.is_symlink() { path.canonicalize()? } else { path.into() };
        let path = draft_of(&old);
        _ = fs::remove_file(&path);
        let draft = options.create_new(true).open(&path)?;
        draft.set_permissions(metadata.permissions())?;
        Ok(Self { path, writer: Writer::new(draft), old: Some((old, file)), is_tentative: true })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn writer(&self) -> Writer {
        self.writer.clone()
    }

    /// Puts the file in its place if it holds the whole result of a game that ended with `outcome`.
    /// Gives that outcome, or else its own error.
    pub(crate) fn close(mut self, outcome: Result<()>) -> Result<()> {
        if !has_result(&outcome) || self.writer.has_failed.load(Ordering::Relaxed) {
            return outcome;
        }
        let replaced = self.old.iter().try_for_each(|(old, _)| {
            let replace = || fs::rename(&self.path, old);
            self.writer.file.sync_data().and_then(|()| replace()).context(cannot_write(old))
        });
        self.is_tentative = replaced.is_err();
        outcome.and(replaced)
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        let is_empty = self.writer.file.metadata().is_ok_and(|metadata| metadata.len() == 0);
        if self.is_tentative && is_empty {
            _ = fs::remove_file(&self.path);
        } else if let Some((old, _)) = self.old.as_ref().filter(|_| self.is_tentative) {
            let (old, draft) = (old.display(), self.path.display());
            remark(format_args!("warning: {old} is as it was, and the new output is in {draft}"));
        }
    }
}

impl Writer {
    fn new(file: File) -> Self {
        Self { file: Arc::new(file), has_failed: Arc::default() }
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect_err(|error| {
            let is_final = error.kind() != io::ErrorKind::Interrupted;
            self.has_failed.fetch_or(is_final, Ordering::Relaxed);
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
