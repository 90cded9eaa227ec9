//! A game's home, and where `serve` keeps written files and saves when it is not told, as FTE has them.

use std::env::{home_dir, var_os};
use std::io::{Error, ErrorKind};
use std::path::{Path, PathBuf};

use qs_server::Files;
use qs_server::bstr::ByteSlice;

use super::QuakeArgs;

/// The game's home, if that exists or has to be used.
pub(crate) fn home_in_use(files: &Files, quake: &QuakeArgs) -> Option<PathBuf> {
    let (game, uses_home) = (files.game_path()?, quake.uses_home);
    if let Some(name) = quake.darkplaces_game {
        return Some(home_dir()?.join(format!(".{name}"))).filter(|_| uses_home != Some(false));
    }
    let base = std::path::absolute(game.parent()?).ok()?;
    let name = files.manifest().game().to_str().ok().filter(|name| is_one_folder(name));
    let home = name.or_else(|| base.file_name()?.to_str()).and_then(home)?;
    // A disk that is only full must not send the files elsewhere for good.
    let is_barred = |error: Error| {
        matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
    };
    let is_due =
        || name.is_some() && home.is_dir() || tempfile::tempfile_in(game).is_err_and(is_barred);
    if uses_home.unwrap_or_else(is_due) { Some(home) } else { None }
}

/// The game's own folder, or its namesake in the home. `None` if there is no such place.
pub(crate) fn data_folder(files: &Files, home_in_use: Option<&Path>) -> Option<PathBuf> {
    match (files.game_path(), home_in_use) {
        (None, _) => Some(home("qs")?.join("demo")),
        (Some(game), None) => Some(game.into()),
        (Some(game), Some(home)) => Some(home.join(game.file_name()?)),
    }
}

fn is_one_folder(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|last| last == name)
}

fn home(game: &str) -> Option<PathBuf> {
    let variable = |name| var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let home @ Some(_) = variable("FTEHOME") {
        return home;
    }
    let new =
        variable("XDG_DATA_HOME").or_else(|| Some(home_dir()?.join(".local/share")))?.join(game);
    let old = home_dir().map(|user| user.join(format!(".{game}")));
    Some(old.filter(|old| old.exists() && !new.exists()).unwrap_or(new))
}
