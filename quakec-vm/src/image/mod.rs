//! The stored form of a machine, which each part fills in and checks for itself.

pub(crate) mod v1;

use crate::{Error, Result};

/// Fails unless something that a snapshot says is possible.
pub(crate) fn ensure(possible: bool, what: &str) -> Result<()> {
    if possible { Ok(()) } else { Err(damaged(what)) }
}

pub(crate) fn damaged(what: &str) -> Error {
    Error::refused(format_args!("the snapshot's {what} cannot be restored"))
}
