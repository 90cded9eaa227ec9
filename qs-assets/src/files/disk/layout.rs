//! Which folders and archives make up a game, and in what order.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::folder::{Folder, open_plain_file, read_whole};
use super::known;
use super::manifest::{self, Parsed};
use crate::error::at_most;
use crate::files::name;
use crate::limits::MAX_TEXT_SIZE;
use crate::limits::disk::{MAX_ARCHIVES, MAX_GAME_FOLDERS};
use crate::text::{lines, without_byte_order_mark, words};
use crate::{Cause, Result};

/// The base games where no manifest names any. A star hides a folder from clients.
const QUAKE_FOLDERS: [&str; 3] = ["id1", "qw", "*fte"];
/// Later kinds win. A `pk3dir` is a folder that stands in for an archive.
const ARCHIVE_KINDS: [&str; 3] = ["pak", "pk3", "pk3dir"];

pub(super) struct GameFolder {
    pub(super) path: PathBuf,
    pub(super) is_private: bool,
}

pub(super) fn manifest(base_path: &Path, base: &Folder) -> Result<Parsed> {
    let Some(name) = spelling(base, b"default.fmf") else {
        let path =
            |folder: &str| Some(base_path.join(spelling(base, folder.as_bytes())?.to_path_lossy()));
        return Ok(known::manifest(|folder| Folder::open(&path(folder)?).ok()));
    };
    let path = base_path.join(name.to_path_lossy());
    let read = || {
        let parsed = manifest::parse(&read_whole(open_plain_file(&path)?, MAX_TEXT_SIZE)?);
        at_most("game folders", parsed.base_games.len() + parsed.games.len(), MAX_GAME_FOLDERS)?;
        Ok(parsed)
    };
    read().map_err(|cause: Cause| cause.at_path(&path))
}

/// The folders that exist, from the first base game to the last of `games`.
pub(super) fn game_folders(
    base_path: &Path,
    base: &Folder,
    manifest: &Parsed,
    games: &[&[u8]],
) -> Result<Vec<GameFolder>> {
    let mut usual: Vec<&[u8]> = manifest.base_games.iter().map(|name| name.as_slice()).collect();
    if usual.is_empty() {
        usual.extend(QUAKE_FOLDERS.map(str::as_bytes));
    }
    usual.extend(manifest.games.iter().map(|name| name.as_slice()));
    // A slash asks FTE to look for another engine's extra archive too.
    let usual: Vec<_> = usual.iter().map(|name| name.strip_prefix(b"/").unwrap_or(name)).collect();

    let mut folders: Vec<GameFolder> = Vec::new();
    for (position, &written) in usual.iter().chain(games).enumerate() {
        let name = written.strip_prefix(b"*").unwrap_or(written);
        if name.find_byteset("/\\").is_some() || name::clean(name).is_err() {
            return Err(
                Cause::BadName("a game must be one folder in the base folder").in_file(written)
            );
        }
        let path = spelling(base, name).map(|name| base_path.join(name.to_path_lossy()));
        match path.filter(|path| path.is_dir()) {
            Some(path) if folders.iter().any(|folder| folder.path == path) => {}
            Some(path) => folders.push(GameFolder { path, is_private: name != written }),
            None if position < usual.len() => {}
            None => return Err(Cause::NotFound.at_path(&base_path.join(name.to_path_lossy()))),
        }
    }
    if folders.is_empty() {
        return Err(Cause::NotFound.at_path(&base_path.join(usual[0].to_path_lossy())));
    }
    Ok(folders)
}

/// The archives of a folder, from the weakest to the strongest.
pub(super) fn archives(folder: &Folder) -> Result<Vec<Vec<u8>>, Cause> {
    let by_kind = ARCHIVE_KINDS.map(|kind| {
        let mut names = folder.search(format!("*.{kind}").as_bytes(), name::part_matches);
        names.sort_by_key(|name| name.to_ascii_lowercase());
        names
    });
    let mut waiting = by_kind.concat();
    at_most("archives", waiting.len(), MAX_ARCHIVES)?;
    let mut ordered = Vec::new();
    let mut promote = |wanted: &[u8]| {
        let at = waiting.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        ordered.extend(at.map(|at| waiting.remove(at)));
    };

    if let Some(list) = folder.find(b"pak.lst") {
        let list = folder
            .read_found(&list, MAX_TEXT_SIZE)
            .map_err(|cause| Cause::damaged("pak.lst", cause))?;
        lines(without_byte_order_mark(&list)).flat_map(words).for_each(&mut promote);
    }
    for (kind, names) in ARCHIVE_KINDS.iter().zip(&by_kind) {
        (0..)
            .map(|number| format!("pak{number}.{kind}").into_bytes())
            .take_while(|wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted)))
            .for_each(|wanted| promote(&wanted));
    }
    ordered.append(&mut waiting);
    Ok(ordered)
}

fn spelling(folder: &Folder, name: &[u8]) -> Option<Vec<u8>> {
    let found = folder.search(name, <[u8]>::eq_ignore_ascii_case);
    found.iter().find(|spelt| *spelt == name).or(found.first()).cloned()
}
