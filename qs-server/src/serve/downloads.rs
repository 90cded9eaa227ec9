//! Which files a client may download.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bstr::{BString, ByteSlice};
use qs_assets::Files;
use qs_network::protocol::Refusal;
use qs_network::wire::Connection;
use qs_runner::PlayerId;
use tracing::{debug, info, warn};

use super::archives::{Archives, is_sold, switch};
use crate::console::{DARKPLACES, ENGINE, VarId};
use crate::level::program_file;
use crate::world::{Shared, World};

/// The kinds of file that a client draws or plays. No config, log, save or program is among them.
const CONTENT: &str = "bsp lit lux rtlights loc wad wal lmp mdl md2 md3 iqm vvm dpm zym psk psa \
    md5mesh md5anim vis \
    spr spr32 sp2 skin framegroups wav ogg opus mp3 flac tga png jpg jpeg pcx bmp dds ktx shader";

/// The folders of written files and of saves, in the data folder or in a game's.
const PRIVATE_FOLDERS: [&str; 2] = ["data", "saves"];

/// No further file is read while those that are being sent have this many bytes. The largest does
/// not count, so that one large map holds up nothing else.
const MAX_OPEN_BYTES: usize = 256 << 20;

#[derive(Clone, Default)]
pub(super) struct Downloads {
    /// The files that are being sent, so that clients share one copy.
    open: BTreeMap<BString, Weak<[u8]>>,
    archives: Archives,
    /// The clients that have been sent a demo, of which a recording holds only the size.
    pub demo_readers: BTreeSet<PlayerId>,
}

impl Downloads {
    pub(super) fn answer(
        &mut self,
        now: Duration,
        world: &mut World,
        connection: &mut Connection,
        name: &[u8],
    ) {
        // The game's own files alone: those that its program wrote are private.
        let (files, slot): (&Files, _) = (&world.shared.files, connection.player().get());
        let demo = finished_demo(&world.shared, name);
        let Some(file) = demo.map(|_| name.into()).or_else(|| self.offered(&world.shared, name))
        else {
            debug!(slot, file = %name.escape_ascii(), "download refused");
            return match self.archive_of(&world.shared, name) {
                Some(archive) => connection.redirect_download(name, &archive),
                None => connection.refuse_download(name, Refusal::Forbidden),
            };
        };
        self.open.retain(|_, bytes| bytes.strong_count() > 0);
        let shared = self.open.get(&file).and_then(Weak::upgrade);
        let sizes = || self.open.values().filter_map(Weak::upgrade).map(|it| it.len());
        let open = sizes().sum::<usize>() - sizes().max().unwrap_or(0);
        let read = match shared {
            Some(bytes) => Ok(Some(bytes)),
            None if open >= MAX_OPEN_BYTES => {
                let limit = MAX_OPEN_BYTES >> 20;
                warn!(slot, "download refused: {limit} MiB of files are being sent, the limit");
                Ok(None)
            }
            None if let Some(demo) = demo => Ok(world
                .shared
                .files
                .read_demo(world.shared.demo_folder(), demo)
                .ok()
                .map(Arc::from)),
            None => files.read_if_present(&file).map(|read| read.map(Arc::from)),
        };
        match read {
            Ok(Some(bytes)) => {
                info!(slot, file = %file.escape_ascii(), bytes = bytes.len(), "download");
                self.demo_readers.extend(demo.map(|_| connection.player()));
                self.open.insert(file, Arc::downgrade(&bytes));
                connection.offer(now, name, bytes);
            }
            Ok(None) => connection.refuse_download(name, Refusal::Missing),
            Err(error) => {
                world.shared.log.warn(error);
                connection.refuse_download(name, Refusal::Missing);
            }
        }
    }

    /// A new level may have another `csprogs.dat` under the same name.
    pub(super) fn forget(&mut self) {
        self.open.clear();
        self.archives.forget();
    }

    pub(super) fn size(&mut self, shared: &Shared, name: &[u8]) -> Result<u64, Refusal> {
        let files: &Files = &shared.files;
        if let Some(demo) = finished_demo(shared, name) {
            let mut demos = shared.files.demos(shared.demo_folder()).into_iter();
            return demos
                .find(|it| it.0.eq_ignore_ascii_case(demo))
                .map(|it| it.1)
                .ok_or(Refusal::Missing);
        }
        files.size(self.offered(shared, name).ok_or(Refusal::Forbidden)?).ok_or(Refusal::Missing)
    }

    fn offered(&mut self, shared: &Shared, name: &[u8]) -> Option<BString> {
        offered(shared, name).or_else(|| self.archives.offered(shared, name))
    }

    /// The archive to ask for in place of a file that may not be taken out of it.
    fn archive_of(&mut self, shared: &Shared, name: &[u8]) -> Option<Vec<u8>> {
        let origin = shared.files.unpinned().origin(name)?;
        let package = bstr::join("/", [b"package".as_bstr(), origin.game, origin.archive?]);
        let is_kept_in = !shared.console.vars[unpacking_switch(name)].is_on()
            && shared.console.vars[switch(name)].is_on();
        is_kept_in.then(|| self.archives.offered(shared, &package)).flatten().map(|_| package)
    }
}

/// The demo that `demos/NAME` asks for. One that is being recorded would show where everybody is.
fn finished_demo<'a>(shared: &Shared, name: &'a [u8]) -> Option<&'a [u8]> {
    let is_allowed = [ENGINE.allow_download, ENGINE.allow_download_demos]
        .iter()
        .all(|&id| shared.console.vars[id].is_on());
    let is_over = |demo: &[u8]| {
        shared.demos.recording.as_ref().is_none_or(|it| !it.eq_ignore_ascii_case(demo))
    };
    name.strip_prefix(b"demos/")
        .filter(|demo| is_allowed && demo.ends_with(b".mvd") && is_over(demo))
}

/// The one that allows it out of an archive.
fn unpacking_switch(name: &[u8]) -> VarId {
    let is_map = switch(name) == ENGINE.allow_download_maps;
    if is_map { ENGINE.allow_download_pakmaps } else { ENGINE.allow_download_pakcontents }
}

/// The file that a client gets for `name`, if it may have it.
fn offered(shared: &Shared, name: &[u8]) -> Option<BString> {
    let (files, vars): (&Files, _) = (&shared.files, &shared.console.vars);
    let csprogs = vars[ENGINE.sv_csqc_progname].text();
    let is_program = name == b"csprogs.dat" || csprogs == name;
    let file = if is_program { csprogs.as_bytes() } else { name };
    let is_plain = file.iter().all(|byte| *byte >= b' ' && !b"\\:".contains(byte))
        && file.split_str("/").all(|part| !part.is_empty() && !part.starts_with(b"."));
    let program = program_file(files, vars);
    let is_offered = |name: &[u8]| {
        let extension = name.rsplit_once_str(".").unwrap_or_default().1;
        let is_kind = |kind: &str| extension.eq_ignore_ascii_case(kind.as_bytes());
        let secrets = [&program[..], b"progs.dat", b"qwprogs.dat"];
        !secrets.iter().any(|secret| name.eq_ignore_ascii_case(secret))
            && if is_program { is_kind("dat") } else { CONTENT.split(' ').any(is_kind) }
    };
    let is_on = |id| is_program || vars[id].is_on();
    if !(vars[ENGINE.allow_download].is_on() && is_on(switch(file)) && is_plain && is_offered(file))
    {
        return None;
    }
    // A file is judged by its own name, and by that of what a link leads to.
    let Some(origin) = files.origin(file) else { return Some(file.into()) };
    let allows = |id| is_program || !vars.is_darkplaces() || vars[id].is_on();
    if !allows(DARKPLACES.sv_allowdownloads)
        || origin.archive.is_some()
            && !(allows(DARKPLACES.sv_allowdownloads_inarchive) && is_on(unpacking_switch(file)))
    {
        return None;
    }
    let real = files.real_path(file);
    let real_name = real.as_deref().and_then(Path::file_name).map(|it| it.as_encoded_bytes());
    let may_copy = |archive: &[u8]| {
        is_on(ENGINE.allow_download_copyrighted)
            || vars[unpacking_switch(file)].integer() > 1
            || !is_sold(archive)
    };
    let is_target_allowed = match (&real, real_name) {
        (Some(real), Some(name)) if origin.path.is_some_and(Path::is_dir) => {
            is_offered(name)
                && !is_written(shared, file, real)
                && files.real_path(&program).as_ref() != Some(real)
        }
        (_, Some(archive)) => may_copy(archive),
        _ => true,
    };
    (is_target_allowed && origin.archive.is_none_or(|it| may_copy(it))).then(|| file.into())
}

/// Whether a loose file, which lies at `real`, is where programs write or games are saved.
fn is_written(shared: &Shared, file: &[u8], real: &Path) -> bool {
    let is_private = |name: &[u8]| {
        let first = name.split(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
        PRIVATE_FOLDERS.iter().any(|folder| first.eq_ignore_ascii_case(folder.as_bytes()))
    };
    let within = |folder: &Path| real.strip_prefix(folder.canonicalize().ok()?).ok();
    let mut roots = shared.files.game_paths().chain(shared.files.data_folder());
    is_private(file)
        || roots.any(|root| {
            // Either folder may be spelt in another case, or be a link itself.
            within(root).is_some_and(|name| is_private(name.as_os_str().as_encoded_bytes()))
                || PRIVATE_FOLDERS.iter().any(|folder| within(&root.join(folder)).is_some())
        })
}
