//! Which files a client may download.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bstr::{BString, ByteSlice};
use qs_assets::Files;
use qs_network::wire::{Connection, Refusal};
use tracing::{debug, info, warn};

use crate::console::{ENGINE, Vars};
use crate::level::program_file;
use crate::world::World;

/// The kinds of file that a client draws or plays. No config, log, save or program is among them.
const CONTENT: &str = "bsp lit lux rtlights loc wad wal lmp mdl md2 md3 iqm vvm dpm zym psk psa \
    spr spr32 sp2 skin framegroups wav ogg opus mp3 flac tga png jpg jpeg pcx bmp dds ktx shader";

/// No further file is read while those that are being sent have this many bytes.
const MAX_OPEN_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Downloads {
    /// The files that are being sent, so that clients share one copy.
    open: BTreeMap<BString, Weak<[u8]>>,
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
        let Some(file) = offered(files, &world.shared.console.vars, name) else {
            debug!(slot, file = %name.escape_ascii(), "download refused");
            return connection.refuse_download(name, Refusal::Forbidden);
        };
        self.open.retain(|_, bytes| bytes.strong_count() > 0);
        let shared = self.open.get(&file).and_then(Weak::upgrade);
        let open: usize = self.open.values().filter_map(Weak::upgrade).map(|it| it.len()).sum();
        let read = match shared {
            Some(bytes) => Ok(Some(bytes)),
            None if open >= MAX_OPEN_BYTES => {
                let limit = MAX_OPEN_BYTES >> 20;
                warn!(slot, "download refused: {limit} MiB of files are being sent, the limit");
                Ok(None)
            }
            None => files.read_if_present(&file).map(|read| read.map(Arc::from)),
        };
        match read {
            Ok(Some(bytes)) => {
                info!(slot, file = %file.escape_ascii(), bytes = bytes.len(), "download");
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

    /// A new level may have another client program under the same name.
    pub(super) fn forget(&mut self) {
        self.open.clear();
    }
}

/// The file that a client gets for `name`, if it may have it.
fn offered(files: &Files, vars: &Vars, name: &[u8]) -> Option<BString> {
    let client_program = vars[ENGINE.sv_csqc_progname].text();
    let is_program = name == b"csprogs.dat" || client_program == name;
    let file = if is_program { client_program.as_bytes() } else { name };
    let extension = file.rsplit_once_str(".")?.1;
    let is_kind = |kind: &str| extension.eq_ignore_ascii_case(kind.as_bytes());
    let is_offered = if is_program { is_kind("dat") } else { CONTENT.split(' ').any(is_kind) };
    let is_plain = file.iter().all(|byte| *byte >= b' ' && !b"\\:".contains(byte))
        && file.split_str("/").all(|part| !part.is_empty() && !part.starts_with(b"."));
    let is_secret = file.eq_ignore_ascii_case(&program_file(files, vars));
    let is_allowed = vars[ENGINE.allow_download].is_on() && is_offered && is_plain && !is_secret;
    let may_copy =
        || is_program || vars[ENGINE.allow_download_copyrighted].is_on() || !is_sold(files, file);
    (is_allowed && may_copy()).then(|| file.into())
}

/// By custom, what comes in `pak0.pak` and its like is a commercial game's own.
fn is_sold(files: &Files, file: &[u8]) -> bool {
    let archive = files.origin(file).and_then(|origin| origin.archive);
    let name = archive.and_then(|archive| archive.rsplit_str("/").next()).unwrap_or_default();
    name.to_ascii_lowercase().starts_with(b"pak")
}
