//! A saved game, with the machine's snapshot in it: loaded and played on.

use crc::{CRC_64_XZ, Crc};
use qs_server::headless::Script;

use crate::play::{self, shown};
use crate::{Target, fixtures};

/// The input is a byte that chooses the program, and a save. If that is not text, its length and
/// checksum are put right.
pub const TARGET: Target = Target { run: |input| _ = shown(load(input)), seeds };

const HEADER: usize = 28;
const STORED: [(&str, &[u8]); 3] = [
    ("kept", include_bytes!("../../../qs-server/tests/stored/programs/state.dat")),
    ("carried", include_bytes!("../../../qs-server/tests/stored/programs/files.dat")),
    ("self-saved", include_bytes!("../../../qs-server/tests/stored/programs/self_saving.dat")),
];

fn load(input: &[u8]) -> qs_server::Result<usize> {
    let Some((&choice, file)) = input.split_first() else { return Ok(0) };
    let mut file = file.to_vec();
    let is_text = file.first().is_some_and(u8::is_ascii_digit);
    if let Some((header, contents)) = file.split_at_mut_checked(HEADER).filter(|_| !is_text) {
        let fields = [contents.len() as u64, Crc::<u64>::new(&CRC_64_XZ).checksum(contents)];
        header[12..].copy_from_slice(&fields.map(u64::to_le_bytes).concat());
    }
    let (_, program) = STORED[usize::from(choice) % STORED.len()];
    let mut game = play::game(play::files(program.into()), "load a");
    game.set_saved_game("a", file)?;
    let script = Script::parse("on.txt", b"0.02 server save b; changelevel rooms door").unwrap();
    play::steps(game, script, 5)
}

fn seeds() -> Vec<Vec<u8>> {
    let file = |name| fixtures::read(&format!("qs-server/tests/stored/v1/{name}.qsav"));
    let own = (0..).zip(STORED).map(|(choice, (name, _))| [vec![choice], file(name)].concat());
    let (parms, styles) = ("0\n".repeat(16), "m\n".repeat(64));
    let blocks = r#"{ "serverflags" "1" } { } { "owner" "3" } { } { "modelindex" "9" "model" "a" }"#;
    own.chain([format!("\x005\nAn_old_save_of_id's_engine___\n{parms}1\nrooms\n9\n{styles}{blocks}").into()]).collect()
}

#[test]
fn every_seed_plays_whatever_its_checksum() {
    for mut seed in seeds() {
        seed[HEADER] ^= 1;
        assert_eq!(load(&seed).unwrap(), 5);
    }
}
