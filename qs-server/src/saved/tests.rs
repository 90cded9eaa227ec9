//! Saves whose checksums are right, and whose contents are not.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{envelope, format};
use crate::headless::Run;
use crate::stored::Bytes;
use crate::{Files, Game};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");

fn read(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FOLDER}/{name}")).unwrap()
}

fn sound() -> format::Game {
    envelope::open(&read("v1/kept.qsav")).unwrap()
}

/// Loads these contents, and plays on into the kept level.
fn play(contents: &[u8]) -> Result<Duration, String> {
    let mut files = Files::new();
    files.add_memory(["maps/rooms.bsp", "maps/annex.bsp"].map(|name| (name, read(name))));
    files.add_memory([("progs.dat", read("programs/state.dat"))]);
    let mut game = Game::new(files);
    game.set_saved_game("x", envelope::wrap(contents)).unwrap();
    game.queue("load x; wait; wait; changelevel rooms door");
    let mut run = Run::new(game, 1).unwrap().unwrap();
    (0..5).for_each(|_| _ = run.step());
    let elapsed = run.elapsed();
    run.finish().map(|()| elapsed).map_err(|error| error.to_string())
}

fn diary(game: &mut format::Game) -> &mut format::OpenFile {
    game.level.files.open[0].as_mut().unwrap()
}

#[test]
fn impossible_contents_are_refused_by_name() {
    type Change = fn(&mut format::Game);
    let cases: [(Change, &str); 21] = [
        (|it| it.level.time = f64::NAN, "clock"),
        (|it| it.kept[0].host_time = 1e300, "clock"),
        (|it| it.level.motion.frame = u64::MAX, "clock"),
        (|it| it.shared.levels_started = u64::MAX, "counts"),
        (|it| it.shared.last_user_id = u32::MAX, "counts"),
        (|it| it.level.program_files.clear(), "programs"),
        (|it| it.level.entities.player_slots = u32::MAX, "player slots"),
        (|it| it.level.entities.slots[0].live = false, "player slots"),
        (|it| it.level.entities.reusable.push(1), "free entities"),
        (|it| it.level.entities.resting.push((0.0, u32::MAX)), "free entities"),
        (|it| it.level.motion.quarry.0 = 9999, "entities"),
        (|it| it.level.messages.models_told = Some(usize::MAX), "messages"),
        (|it| it.level.resources.lightstyles[0].1 = Bytes(vec![b'a'; 1025]), "light styles"),
        (|it| it.shared.clients.swap(0, 1), "clients"),
        (|it| it.shared.clients.resize_with(257, || None), "contents"),
        (|it| it.level.files.open.resize_with(1025, || None), "contents"),
        (|it| it.shared.files[0].0 = Bytes::of("server.cfg"), "written files"),
        (|it| diary(it).name = Bytes::of("data/../saves/other.qsav"), "open files"),
        (|it| diary(it).offset = usize::MAX, "open files"),
        (
            |it| diary(it).mode = format::Mode::Mapped { block: 4, size: !0, writable: true },
            "open files",
        ),
        (
            |it| (diary(it).mode, diary(it).name) = (format::Mode::Unread, Bytes::of("server.cfg")),
            "open files",
        ),
    ];
    assert_eq!(play(&postcard::to_stdvec(&sound()).unwrap()), Ok(Duration::from_millis(65)));
    for (change, what) in cases {
        let mut game = sound();
        change(&mut game);
        let refusal = format!("cannot load \"x\": it is damaged (bad {what})");
        assert_eq!(play(&postcard::to_stdvec(&game).unwrap()), Err(refusal));
    }
}

#[test]
fn a_game_that_could_not_be_loaded_is_not_saved() {
    let refusal = |change: fn(&mut format::Game)| {
        let mut game = sound();
        change(&mut game);
        envelope::seal(&game).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(|it| {
            let save = || format::LevelSave {
                variables: [""; 4].map(Bytes::of),
                time: 0.0,
                text: Bytes::of(""),
                start: 0,
            };
            it.saves.resize_with(256, || (Bytes::of("map"), save()));
        }),
        "a save can have 256 other levels"
    );
    assert_eq!(
        refusal(|it| it.level.motion.ran_in = vec![u64::MAX; 1 << 20]),
        "a save can have 8388608 bytes of counts and tags"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The machine has tests of its own, so the changes are to what follows it.
    #[test]
    fn changed_contents_end_in_a_run_or_an_error(
        changes in prop::collection::vec((0..1500_usize, any::<u8>()), 1..3),
    ) {
        let game = sound();
        let mut contents = postcard::to_stdvec(&game).unwrap();
        let machine = &game.level.machine;
        let start = bstr::ByteSlice::find(&contents[..], machine).unwrap() + machine.len();
        changes.into_iter().for_each(|(at, byte)| contents[start + at] = byte);
        prop_assert!(play(&contents).map_or_else(|error| !error.is_empty(), |it| !it.is_zero()));
    }
}
