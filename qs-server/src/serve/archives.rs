//! Which whole archives a client may download.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};
use qs_assets::Files;

use crate::console::{self, DARKPLACES, ENGINE, VarId};
use crate::level::program_file;
use crate::world::Shared;

/// What the server's program is made from.
const SOURCES: [&str; 3] = [".qc", ".qh", ".src"];

#[derive(Clone, Default)]
pub(super) struct Archives {
    /// For each that has been asked for and holds only what is for clients: the variables that allow its files.
    verdicts: BTreeMap<PathBuf, Option<BTreeSet<VarId>>>,
}

impl Archives {
    /// The file for `package/GAME/NAME` or `NAME`, if that is an archive in use that a client may have.
    pub(super) fn offered(&mut self, shared: &Shared, name: &[u8]) -> Option<BString> {
        let (files, vars): (&Files, _) = (shared.files.unpinned(), &shared.console.vars);
        let (game, archive) = match name.strip_prefix(b"package/") {
            Some(rest) => rest.split_once_str("/").map(|(game, archive)| (Some(game), archive))?,
            None => (None, name),
        };
        let place = files
            .places()
            .find(|it| it.archive.is_some_and(|it| it.eq_ignore_ascii_case(archive)))?;
        let real = files.real_path(archive).filter(|it| it.is_file())?;
        let is_allowed = vars[ENGINE.allow_download].is_on()
            && vars[ENGINE.allow_download_packages].is_on()
            && (!vars.is_darkplaces()
                || [DARKPLACES.sv_allowdownloads, DARKPLACES.sv_allowdownloads_archive]
                    .iter()
                    .all(|&id| vars[id].is_on()))
            && game.is_none_or(|game| game.eq_ignore_ascii_case(place.game))
            && (vars[ENGINE.allow_download_copyrighted].is_on()
                || !is_sold(archive) && !is_sold(real.file_name()?.as_encoded_bytes()));
        let programs = [&program_file(files, vars)[..], vars[ENGINE.sv_csqc_progname].text()]
            .map(<[u8]>::to_ascii_lowercase);
        let verdict = is_allowed.then(|| {
            self.verdicts.entry(real).or_insert_with_key(|path| switches(path, &programs))
        })?;
        verdict.as_ref()?.iter().all(|&id| vars[id].is_on()).then(|| archive.into())
    }

    pub(super) fn forget(&mut self) {
        self.verdicts.clear();
    }
}

/// `None` if it holds a server's program, the source of one, or a config that names a password.
fn switches(archive: &Path, [servers, clients]: &[Vec<u8>; 2]) -> Option<BTreeSet<VarId>> {
    let mut files = Files::new();
    files.add_archive(archive).ok()?;
    let is_secret = |name: &BStr| {
        let name = name.to_ascii_lowercase();
        let has_password = || {
            files.read(&name).map_or(true, |text| {
                console::plain_text(&text).to_ascii_lowercase().contains_str("password")
            })
        };
        name == *servers
            || name.ends_with(b".dat")
                && ![clients, &b"csprogs.dat"[..], b"menu.dat"].contains(&&name[..])
            || SOURCES.iter().any(|end| name.ends_with_str(end))
            || (name.ends_with(b".cfg") || name.ends_with(b".rc")) && has_password()
    };
    (!files.archived().any(is_secret)).then(|| files.archived().map(|name| switch(name)).collect())
}

/// By custom, what comes in `pak0.pak` and its like is a commercial game's own.
pub(super) fn is_sold(archive: &[u8]) -> bool {
    archive.to_ascii_lowercase().starts_with(b"pak") || archive.eq_ignore_ascii_case(b"QuakeEX.kpf")
}

/// The variable that allows a file, by its folder.
pub(super) fn switch(name: &[u8]) -> VarId {
    let name = name.to_ascii_lowercase();
    match name.split_once_str("/").map(|(folder, _)| folder) {
        Some(b"maps" | b"levelshots" | b"overviews") => ENGINE.allow_download_maps,
        Some(b"progs" | b"models" | b"sprites") => ENGINE.allow_download_models,
        Some(b"sound") => ENGINE.allow_download_sounds,
        Some(b"skins") => ENGINE.allow_download_skins,
        Some(b"textures") => ENGINE.allow_download_textures,
        Some(b"particles") => ENGINE.allow_download_particles,
        Some(b"locs") => ENGINE.allow_download_locs,
        Some(b"demos") => ENGINE.allow_download_demos,
        Some(b"wads") => ENGINE.allow_download_wads,
        Some(_) => ENGINE.allow_download_other,
        None if name.ends_with(b".wad") => ENGINE.allow_download_wads,
        None => ENGINE.allow_download_root,
    }
}
