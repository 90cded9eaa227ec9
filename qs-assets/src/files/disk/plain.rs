//! Opens a path, wherever its links lead, if a plain file is there.

use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::path::Path;

use crate::Cause;
use crate::error::check_size;

/// What a path leads to.
pub(super) fn follow(path: &Path) -> Result<Metadata, Cause> {
    path.metadata().map_err(|error| match path.read_link() {
        Ok(target) if error.kind() == ErrorKind::NotFound => Cause::DanglingLink { target },
        _ => error.into(),
    })
}

/// It looks first, because a pipe or a device might never open or end.
pub(super) fn open(path: &Path) -> Result<File, Cause> {
    match follow(path)?.is_file() {
        true => Ok(File::open(path)?),
        false => Err(not_a_file()),
    }
}

pub(super) fn not_a_file() -> Cause {
    Cause::Unsupported("not a plain file".into())
}

pub(super) fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Cause> {
    let file = open(path)?;
    let size = file.metadata()?.len();
    check_size(size, limit)?;
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}
