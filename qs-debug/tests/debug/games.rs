//! The demo with line numbers, as it is and with a bug.

use std::path::{Path, PathBuf};

use qs_debug::{Need, Play, Result, Sources};
use qs_server::qs_network::wire::Link;
use qs_server::recording::Recording;
use qs_server::tools::Replay;
use qs_server::{Files, Game, demo};

pub(crate) fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../qs-server/demo/src").canonicalize().unwrap()
}

pub(crate) fn sources() -> Sources {
    Sources::new([source_folder()])
}

/// In `burning`, a player's second ember is an error.
pub(crate) fn files(program: &str) -> Files {
    let read = |name: String| {
        std::fs::read(source_folder().join("../../tests/programs").join(name)).unwrap()
    };
    let mut files = demo::files();
    files.add_memory([("progs.lno", read(format!("{program}.lno")))]);
    if program != "demo" {
        files.add_memory([("progs.dat", read(format!("{program}.dat")))]);
    }
    files
}

pub(crate) fn game(program: &str) -> Game {
    let mut game = Game::new(files(program));
    game.queue("map atrium");
    game
}

pub(crate) fn run(program: &'static str) -> impl Fn(Need) -> Result<Play> + Send + Sync {
    move |need| Ok(Play::run(game(program), need.players.max(1)))
}

pub(crate) fn with_clients(need: Need) -> Result<Play> {
    let (clients, mut link) =
        ((0..need.players.max(1)).map(|_| Game::new(demo::files())), Link::default());
    (link.latency, link.loss) = (std::time::Duration::from_millis(20), 10);
    Ok(Play::with_clients(game("demo"), clients.collect(), link))
}

/// A replay compares each frame, so it fails if a rewind changes anything.
pub(crate) fn replay(
    program: &'static str,
    recording: &[u8],
) -> impl Fn(Need) -> Result<Play> + Send + Sync + use<> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, recording).unwrap();
    let recording = Recording::open(&file).unwrap();
    move |_| Ok(Play::replay(Replay::new(recording.clone(), files(program))?))
}
