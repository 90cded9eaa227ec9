//! Which folders and archives make up a game, and in what order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::folder::Folder;
use super::manifest::{self, Parsed};
use super::{known, plain};
use crate::error::at_most;
use crate::files::name;
use crate::files::source::Contents;
use crate::limits::MAX_TEXT_SIZE;
use crate::limits::disk::MAX_GAME_FOLDERS;
use crate::text::{decode_text, lines, words};
use crate::{Cause, Result};

/// The base games where no manifest names any. A star hides a folder from clients.
const QUAKE_FOLDERS: [&str; 3] = ["id1", "qw", "*fte"];
/// Later kinds win. A `pk3dir` is a folder that stands in for an archive.
const ARCHIVE_KINDS: [&str; 5] = ["pak", "pk3", "pk4", "kpf", "pk3dir"];
/// Quake's re-release keeps its texts in this archive, beside its game folders.
pub(super) const BASE_ARCHIVE: &[u8] = b"QuakeEX.kpf";

pub(super) struct GameFolder {
    pub(super) path: PathBuf,
    pub(super) is_private: bool,
}

pub(super) fn manifest(base: &Folder, chosen: Option<&Path>) -> Result<Parsed> {
    let usual = || Some(base.shown(&base.entry(b"default.fmf")?));
    let Some(path) = chosen.map(PathBuf::from).or_else(usual) else {
        let path = |folder: &str| Some(base.shown(&base.entry(folder.as_bytes())?));
        return Ok(known::manifest(|folder| Folder::open(&path(folder)?).ok()));
    };
    let read = || {
        let parsed = manifest::parse(&plain::read(&path, MAX_TEXT_SIZE)?);
        at_most("game folders", parsed.base_games.len() + parsed.games.len(), MAX_GAME_FOLDERS)?;
        Ok(parsed)
    };
    read().map_err(|cause: Cause| cause.at_path(&path))
}

/// The folders that exist, from the first base game to the last of `games`.
pub(super) fn game_folders(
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
        let (is_private, name) = match written {
            [b'*', name @ ..] => (true, bare(name)),
            name => (false, bare(name)),
        };
        if name.find_byteset("/\\").is_some() || name::clean(name).is_err() {
            return Err(
                Cause::BadName("a game must be one folder in the base folder").in_file(written)
            );
        }
        let path = base.entry(name).map(|name| base.shown(&name));
        // A dangling link is no absent game: opening it says what is wrong.
        match path.filter(|path| path.is_dir() || !path.exists()) {
            Some(path) if folders.iter().any(|folder| folder.path == path) => {}
            Some(path) => folders.push(GameFolder { path, is_private }),
            None if position < usual.len() => {}
            None => return Err(Cause::NotFound.at_path(&base.shown(name))),
        }
    }
    if folders.is_empty() {
        return Err(Cause::NotFound.at_path(&base.shown(usual[0])));
    }
    Ok(folders)
}

/// A folder's name without what a shell adds as it completes one.
fn bare(mut name: &[u8]) -> &[u8] {
    while let [b'.', b'/' | b'\\', rest @ ..] | [rest @ .., b'/' | b'\\'] = name {
        name = rest;
    }
    name
}

/// The text of a folder's `pak.lst`, which is empty if there is none.
pub(super) fn archive_list(folder: &Folder) -> Result<Vec<u8>> {
    folder.find(b"pak.lst").map_or(Ok(Vec::new()), |name| folder.read(&name, MAX_TEXT_SIZE))
}

/// The archives of a folder, from the weakest to the strongest.
pub(super) fn archives(folder: &Folder, list: &[u8]) -> Vec<Vec<u8>> {
    let mut archives = Vec::new();
    for kind in ARCHIVE_KINDS {
        let mut names = folder.list(format!("*.{kind}").as_bytes());
        names.iter_mut().for_each(|name| _ = name.pop_if(|last| *last == b'/'));
        names.sort_by_cached_key(|name| name.to_ascii_lowercase());
        archives.append(&mut names);
    }
    let mut ranks: BTreeMap<_, _> =
        archives.iter().map(|name| (name.to_ascii_lowercase(), usize::MAX)).collect();
    let mut promoted = 0;
    let mut promote = |name: &[u8]| {
        promoted += 1;
        ranks.get_mut(&name.to_ascii_lowercase()).map(|rank| *rank = promoted.min(*rank))
    };
    lines(&decode_text(list)).flat_map(words).for_each(|name| _ = promote(name));
    for kind in ARCHIVE_KINDS {
        (0..).map_while(|number| promote(format!("pak{number}.{kind}").as_bytes())).for_each(drop);
    }
    archives.sort_by_cached_key(|name| ranks[&name.to_ascii_lowercase()]);
    archives
}
