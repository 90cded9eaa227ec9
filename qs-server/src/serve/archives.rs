//! Which whole archives a client may download.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use qs_assets::Files;

use crate::console::{self, DARKPLACES, ENGINE};
use crate::level::program_file;
use crate::world::Shared;

/// What the server's program is made from.
const SOURCES: [&str; 3] = [".qc", ".qh", ".src"];

#[derive(Default)]
pub(super) struct Archives {
    /// Whether each that has been asked for holds only what is for clients.
    verdicts: BTreeMap<PathBuf, bool>,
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
        let program = program_file(files, vars);
        let is_clean =
            || *self.verdicts.entry(real).or_insert_with_key(|path| is_for_clients(path, &program));
        (is_allowed && { is_clean }()).then(|| archive.into())
    }

    pub(super) fn forget(&mut self) {
        self.verdicts.clear();
    }
}

/// Whether it holds no server's program, no source of one, and no config that names a password.
fn is_for_clients(archive: &Path, program: &[u8]) -> bool {
    let mut files = Files::new();
    let is_secret = |files: &Files, name: &[u8]| {
        let name = name.to_ascii_lowercase();
        let has_password = || {
            files.read(&name).map_or(true, |text| {
                console::plain_text(&text).to_ascii_lowercase().contains_str("password")
            })
        };
        [program, b"progs.dat", b"qwprogs.dat"].iter().any(|it| it.eq_ignore_ascii_case(&name))
            || SOURCES.iter().any(|end| name.ends_with_str(end))
            || (name.ends_with(b".cfg") || name.ends_with(b".rc")) && has_password()
    };
    files.add_archive(archive).is_ok() && !files.archived().any(|name| is_secret(&files, name))
}

/// By custom, what comes in `pak0.pak` and its like is a commercial game's own.
pub(super) fn is_sold(archive: &[u8]) -> bool {
    archive.to_ascii_lowercase().starts_with(b"pak") || archive.eq_ignore_ascii_case(b"QuakeEX.kpf")
}
