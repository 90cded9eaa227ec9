//! Keeps a command from writing over a file that it reads, or writes otherwise.

use std::path::{Path, PathBuf};

use super::Usage;
use crate::output::file::draft_of;

/// A file that an argument names, if it is given, and what to call it.
pub(crate) type Named<'a> = (&'static str, Option<&'a Path>);

/// Fails if an output option names one of the others, or would put its draft in one's place.
pub(crate) fn keep_apart((option, output): Named<'_>, others: &[Named<'_>]) -> Result<(), Usage> {
    let Some(output) = output.filter(|&path| path != "-").map(whole) else { return Ok(()) };
    let clashes = |other: PathBuf| {
        other == output || other == draft_of(&output) || draft_of(&other) == output
    };
    match others.iter().find(|(_, other)| other.map(whole).is_some_and(clashes)) {
        Some((name, _)) => Err(Usage::new(format!("{option} names {name}"))),
        None => Ok(()),
    }
}

/// The file need not exist yet.
fn whole(path: &Path) -> PathBuf {
    let within_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(within_folder).unwrap_or_else(|| path.into())
}
