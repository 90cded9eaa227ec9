//! The commands that show the game's files, and look for new archives.

use bstr::{BString, ByteSlice};

use super::boot::passed_over;
use crate::world::Shared;

pub(super) fn restart(Shared { files, log, .. }: &mut Shared) {
    match files.reopen() {
        Ok(()) => files.passed_over().for_each(|error| log.warn(passed_over(error))),
        Err(error) => log.warn(format_args!("fs_restart: {error}")),
    }
}

/// A place is named within the game, so that the text is the same on any machine.
fn place(origin: qs_assets::Origin<'_>) -> BString {
    let name = bstr::join("/", [Some(origin.game), origin.archive].into_iter().flatten());
    if origin.path.is_some() { name.into() } else { "(memory)".into() }
}

pub(super) fn path(Shared { files, log, .. }: &mut Shared) {
    files.places().for_each(|it| log.print(format!("{}\n", place(it))));
}

pub(super) fn which(Shared { files, log, .. }: &mut Shared, name: &[u8]) {
    let found = files.origin(name).map(place);
    let found = found.map_or("is not there".into(), |place| format!("is in {place}"));
    log.print(format!("{} {found}\n", name.as_bstr()));
}

pub(super) fn dir(Shared { files, log, .. }: &mut Shared, pattern: &[u8]) {
    let is_folder = pattern.is_empty() || pattern.ends_with(b"/");
    for name in files.list([pattern, if is_folder { b"*" } else { b"" }].concat()) {
        log.print(format!("{name}\n"));
    }
}
