//! Where `serve` keeps a game's written files and saves when it is not told: where FTE would.

use std::env::{home_dir, var_os};
use std::path::{Path, PathBuf};

use qs_server::Files;
use qs_server::bstr::ByteSlice;

/// The game's own folder, or its namesake in the game's home if that exists or has to be used.
/// `uses_home` is what `-usehome` or `-nohome` said. `None` if there is no such place.
pub(crate) fn data_folder(files: &Files, uses_home: Option<bool>) -> Option<PathBuf> {
    let Some(game) = files.game_path() else { return Some(home("qs")?.join("demo")) };
    let base = std::path::absolute(game.parent()?).ok()?;
    let name = files.manifest().game().to_str().ok().filter(|name| is_one_folder(name));
    let home = name.or_else(|| base.file_name()?.to_str()).and_then(home);
    let is_due =
        |home: &PathBuf| name.is_some() && home.is_dir() || tempfile::tempfile_in(game).is_err();
    match home.filter(|home| uses_home.unwrap_or_else(|| is_due(home))) {
        Some(home) => Some(home.join(game.file_name()?)),
        None => Some(game.into()),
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
