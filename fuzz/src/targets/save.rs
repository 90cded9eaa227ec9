//! A saved game, with the machine's snapshot in it: loaded and played on.

use crc::{CRC_64_XZ, Crc};
use qs_server::headless::Script;

use crate::play::{self, shown};
use crate::{Target, fixtures};

/// The input is a save of `tests/programs/state.qc`. Its length and checksum are put right.
pub const TARGET: Target = Target { run: |input| _ = shown(load(input)), seeds };

const HEADER: usize = 28;

fn game(folder: &tempfile::TempDir, console: &str) -> qs_server::Result<qs_server::Game> {
    let files = play::files(include_bytes!("../../../qs-server/tests/programs/state.dat").into());
    play::game(files, console).with_data_folder(folder)
}

fn load(input: &[u8]) -> qs_server::Result<usize> {
    let mut file = input.to_vec();
    if let Some((header, contents)) = file.split_at_mut_checked(HEADER) {
        let fields = [contents.len() as u64, Crc::<u64>::new(&CRC_64_XZ).checksum(contents)];
        header[12..].copy_from_slice(&fields.map(u64::to_le_bytes).concat());
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("saves")).unwrap();
    std::fs::write(folder.path().join("saves/a.qsav"), file).unwrap();
    let script = Script::parse("on.txt", b"0.02 server save b; changelevel rooms door").unwrap();
    play::steps(game(&folder, "load a")?, script, 5)
}

fn seeds() -> Vec<Vec<u8>> {
    let scripts = ["0.1 server save a", "0.1 server changelevel annex gate\n0.3 server save a"];
    let made = scripts.map(|script| {
        let folder = tempfile::tempdir().unwrap();
        let script = Script::parse("seed.txt", script.as_bytes()).unwrap();
        play::steps(game(&folder, "deathmatch 0; map rooms").unwrap(), script, 40).unwrap();
        std::fs::read(folder.path().join("saves/a.qsav")).unwrap()
    });
    made.into_iter().chain(fixtures::all(&["qs-server/tests"], "qsav")).collect()
}

#[test]
fn a_changed_checksum_does_not_stop_the_load() {
    let mut seed = seeds().remove(0);
    seed[HEADER - 1] ^= 1;
    assert_eq!(load(&seed).unwrap(), 5);
}
