//! Keeps a command from writing over a file that it reads, or writes otherwise.

use std::path::{Path, PathBuf};

/// A file that an argument names, if it is given, and what to call it.
pub type Named<'a> = (&'static str, Option<&'a Path>);

/// Ends the process if an output option names one of the others.
pub fn keep_apart((option, output): Named<'_>, others: &[Named<'_>]) {
    let Some(output) = output.filter(|&path| path != "-").map(whole) else { return };
    if let Some((name, _)) = others.iter().find(|(_, it)| it.map(whole).as_ref() == Some(&output)) {
        crate::wrong_usage(format_args!("{option} names {name}"));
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
