//! A file that a command writes, which replaces an older one only once it is whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use qs_server::Cause;
use qs_server::recording::{Problem, Recording};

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
    spare: Spare,
}

/// Which older file gets a new name, where it would be replaced.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spare {
    None,
    /// The recording of a game that ended in an error, or that was served.
    Failed,
    /// Any: a served game cannot be played again.
    Any,
}

impl Spare {
    /// Renames `file` after `model`: to `night-1.qsr` for `night.qsr`, or the next free number.
    fn set_aside(self, file: &Path, model: &Path) -> io::Result<()> {
        let is_spared = match self {
            Self::None => false,
            Self::Failed => Recording::open(file)
                .is_ok_and(|old| old.error().is_some() || old.players().is_none()),
            Self::Any => file.metadata().is_ok_and(|metadata| metadata.len() > 0),
        };
        let numbered = |number: u64| {
            let mut name = model.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{number}"));
            model.with_file_name(name).with_added_extension(model.extension().unwrap_or_default())
        };
        let mut free = (1..).map(numbered).filter(|path| path.symlink_metadata().is_err());
        if is_spared && let Some(name) = free.next() {
            fs::rename(file, &name)?;
            remark(format_args!("The older {} is now {}.", file.display(), name.display()));
        }
        Ok(())
    }
}

/// Writes to an [`OutputFile`], which learns of any failure.
#[derive(Clone)]
pub(crate) struct Writer {
    file: Arc<File>,
    has_failed: Arc<AtomicBool>,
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
    pub(crate) fn create(path: &Path) -> Result<Self> {
        Self::open(path, Spare::None).with_context(|| cannot_write(path))
    }

    /// Only its owner can read a new one, since it holds players' addresses and chat.
    pub(crate) fn recording(path: &Path, spare: Spare) -> Result<Self> {
        Self::open(path, spare).with_context(|| cannot_write(path))
    }

    /// Writes all at once what came of a game that ended with `outcome`. A part of it is of no use.
    pub(crate) fn write_whole(path: &Path, bytes: &[u8], outcome: Result<()>) -> Result<()> {
        let file = Self::create(path)?;
        let written = file.writer().write_all(bytes);
        written.inspect_err(|_| _ = file.writer.file.set_len(0)).context(cannot_write(path))?;
        file.close(outcome)
    }

    fn open(path: &Path, spare: Spare) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if spare == Spare::None { 0o666 } else { 0o600 },
        );
        let is_new = path.symlink_metadata().is_err();
        let file = options.write(true).create(true).truncate(false).open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(io::Error::other("another command is writing it"));
        }
        if !metadata.is_file() || metadata.len() == 0 {
            let writer = Writer::new(file);
            return Ok(Self { path: path.into(), writer, old: None, is_tentative: is_new, spare });
        }
        // A link stays a link.
        let old = if path.is_symlink() { path.canonicalize()? } else { path.into() };
        let path = draft_of(&old);
        spare.set_aside(&path, &old)?;
        _ = fs::remove_file(&path);
        let draft = options.create_new(true).open(&path)?;
        draft.set_permissions(metadata.permissions())?;
        Ok(Self {
            path,
            writer: Writer::new(draft),
            old: Some((old, file)),
            is_tentative: true,
            spare,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn writer(&self) -> Writer {
        self.writer.clone()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.writer.has_failed.load(Ordering::Relaxed)
    }

    /// Puts the file in its place if it holds the whole result of a game that ended with `outcome`.
    /// Gives that outcome, or else its own error.
    pub(crate) fn close(mut self, outcome: Result<()>) -> Result<()> {
        if !has_result(&outcome) || self.has_failed() {
            return outcome;
        }
        let replaced = self.old.iter().try_for_each(|(old, _)| {
            let replace =
                || self.spare.set_aside(old, old).and_then(|()| fs::rename(&self.path, old));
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

    pub(crate) fn overwrite(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = &*self.file;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes).and(file.seek(SeekFrom::End(0)).map(drop))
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
