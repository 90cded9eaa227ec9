//! Keeps the date of the last signed `rcon` command, so that a restart lets none be repeated.

use std::io;

use qs_network::wire::Endpoint;
use tracing::warn;

use crate::world::files::Store;

/// In the data folder, where no program can write.
const FILE: &str = "rcon.date";
/// The format and its version. The seconds from 1970 follow.
const HEADER: &str = "qs rcon 1\n";

/// Tells the endpoint what earlier runs have taken. If that is not known, it goes by its own start.
pub(super) fn recall(files: &mut Store, endpoint: &mut Endpoint) {
    if !files.lasts() {
        return;
    }
    // The write shows that earlier runs could keep the date too.
    match read(files).and_then(|seconds| write(files, seconds).map(|()| seconds)) {
        Ok(seconds) => endpoint.set_rcon_horizon(seconds),
        Err(error) => warn!(file = FILE, %error, "rcon takes no signature from before the start"),
    }
}

/// Another server may share the folder, so the date never goes back.
pub(super) fn keep(files: &mut Store, endpoint: &Endpoint) {
    let seconds = endpoint.rcon_horizon();
    if files.lasts()
        && seconds > read(files).unwrap_or(0)
        && let Err(error) = write(files, seconds)
    {
        warn!(file = FILE, %error, "the date of an rcon signature is not kept");
    }
}

fn read(files: &Store) -> io::Result<u64> {
    let Some(bytes) = files.saved_game(&FILE.into())? else { return Ok(0) };
    let seconds = || str::from_utf8(&bytes).ok()?.strip_prefix(HEADER)?.trim().parse().ok();
    seconds().ok_or_else(|| io::Error::other("it is damaged, or from a later release"))
}

fn write(files: &mut Store, seconds: u64) -> io::Result<()> {
    files.put_saved_game(FILE.into(), format!("{HEADER}{seconds}\n").into())
}
