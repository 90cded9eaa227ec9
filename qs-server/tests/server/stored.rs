//! The files of `tests/stored`, which every later release must open whole.
//!
//! These tests expect only what is in the files, and nothing that physics or delivery makes of it.

use qs_runner::Input;
use qs_server::recording::Recording;
use qs_server::tools::{Inspection, Replay};
use qs_server::{Files, Game};
use serde_json::{Value, json};

use crate::files::run;
use crate::scene::{Scene, Transcript};

fn path(name: &str) -> String {
    format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

pub fn files(program: &str) -> Files {
    let mut files = Files::new();
    files.add_memory(["maps/rooms.bsp", "maps/annex.bsp"].map(|name| (name, read(name))));
    files.add_memory([("progs.dat", read(&format!("programs/{program}.dat")))]);
    files
}

pub fn recording(name: &str) -> Recording {
    Recording::parse(name, read(&format!("v1/{name}.qsr"))).unwrap()
}

fn load(save: &str, program: &str) -> Scene {
    let mut game = Game::new(files(program));
    game.set_saved_game(save, read(&format!("v1/{save}.qsav"))).unwrap();
    Scene::boot_game(game, &format!("load {save}"), 1)
}

fn change_level(scene: &mut Scene, words: &str) -> String {
    scene.step([Input::Console(format!("changelevel {words}").as_str().into())]) + &scene.step([])
}

/// One column of one of a file's lists.
fn column(file: &str, list: &str, key: &str) -> Value {
    let all = serde_json::to_value(Inspection::of_path(path(file)).unwrap()).unwrap();
    all[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
fn assert_has(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no {piece:?} in {text}"));
}

#[test]
fn a_saved_game_of_version_1_has_its_machine_clients_and_kept_level() {
    assert_eq!(column("v1/kept.qsav", "players", "slot"), json!([1, 2, 3]));
    assert_eq!(column("v1/kept.qsav", "other_levels", "time"), json!([1.278]));
    let mut scene = load("kept", "state");
    let text = run(&mut scene, "kept; diary");
    assert_has(&text, &["RestoreGame\n", "1123456789101112", "99100101102"]);
    assert_has(&text, &["annex 104: ", "sum 5460, ", " two, ", "gravity 123, flags 6, bot 3"]);
    let level = scene.clock.runner().level().unwrap();
    assert_eq!(level.console().variable("mood").unwrap().text(), "calm");

    let text = change_level(&mut scene, "rooms door");
    assert_has(&text, &["ClientConnect 1, parm1 3", "rooms 7: ", "sum 28, ", "bot 2"]);
}

#[test]
fn a_saved_game_of_version_1_has_the_level_that_its_program_saved() {
    let mut scene = load("self-saved", "self_saving");
    let text = run(&mut scene, "show saves/rooms.lvc");
    assert!(text.starts_with("515\n") && text.ends_with("map \"rooms\"\nmoddata\n300"), "{text}");
    scene.step([Input::Console("skill 0".into())]);
    assert_has(&change_level(&mut scene, "rooms gate"), &["rooms, skill 2\nSV_PerformLoad: "]);
    assert_eq!(run(&mut scene, "crate"), "linked at 300, the world has 7");
}

#[test]
fn a_saved_game_of_version_1_has_its_open_files_and_carried_entities() {
    let mut scene = load("carried", "files");
    let text = run(&mut scene, "runas #58; translate 50; translate 51; get; get; get; get; get");
    assert_eq!(text, "57 58 <key> <more> <}> <next> <{>");
    assert_eq!(run(&mut scene, "runas #56; close; enemy #59"), "56");

    change_level(&mut scene, "rooms");
    let text = run(&mut scene, "open sheet 0; get; open draft 0; get; get");
    assert!(text.starts_with("<abc") && text.ends_with("<{> <half>"), "{text}");
}

/// Gives the console's text. After a correction that changes how a fixture plays, `differs_at` is
/// the first frame that shows it.
#[track_caller]
fn play_whole(recording: &Recording, files: Files, differs_at: Option<u64>) -> String {
    assert!(!recording.is_cut_short() && recording.error().is_none());
    let mut checked = Replay::new(recording.clone(), files.clone()).unwrap();
    while checked.step() {}
    assert_eq!(checked.frames(), recording.frames());
    assert_eq!(checked.difference().map(|(frame, _)| frame), differs_at);
    checked.finish().unwrap();

    let transcript = Transcript::default();
    let unchecked = Replay::unchecked(recording.clone(), files);
    let mut unchecked = unchecked.with_output(transcript.clone());
    while unchecked.step() {}
    assert_eq!(unchecked.frames(), recording.frames());
    unchecked.finish().unwrap();
    transcript.take()
}

#[test]
fn a_recorded_run_of_version_1_has_its_inputs_data_folder_and_save() {
    let recording = recording("run");
    assert_eq!((recording.frames(), recording.length().as_millis()), (48, 624));
    assert_eq!((recording.players(), recording.server()), (Some(2), "qs 0.1.0"));
    assert_eq!(column("v1/run.qsr", "console", "frame"), json!([0, 1, 17, 25, 48]));
    assert_eq!(column("v1/run.qsr", "data", "name"), json!(["data/a.cfg"]));
    // It holds animation that was sent in error after its `load`.
    let text = play_whole(&recording, files("sight"), Some(18));
    assert_has(&text, &["execing data/a.cfg", "Saved the game as s."]);
    assert!(!text.contains("cannot load"), "{text}");
}

#[test]
fn a_recorded_server_of_version_1_has_its_clients() {
    let recording = recording("serve");
    assert_eq!((recording.frames(), recording.length().as_micros()), (55, 2_451_120));
    let addresses = json!(["192.0.2.1:27001", "192.0.2.2:27001"]);
    assert_eq!(
        (recording.players(), column("v1/serve.qsr", "connects", "address")),
        (None, addresses)
    );
    play_whole(&recording, files("sight"), None);

    let mut replay = Replay::unchecked(recording, files("sight"));
    let mut receivers = std::collections::BTreeSet::new();
    while replay.step() {
        receivers.extend(replay.messages().map(|(player, _)| player.get()));
    }
    assert_eq!(receivers, [1, 2].into());
}

#[test]
fn a_recording_of_version_1_goes_without_the_vis_patch_that_its_server_never_read() {
    let mut patched = files("sight");
    patched.add_memory([("maps/rooms.vis", b"cut".to_vec())]);
    let transcript = Transcript::default();
    let replay = Replay::new(recording("serve"), patched).unwrap();
    let mut replay = replay.with_output(transcript.clone());
    while replay.step() {}
    assert!(replay.difference().is_none());
    // A patch that was read would be named as damaged.
    assert_eq!((replay.frames(), transcript.take()), (55, String::new()));
}

#[test]
fn a_saved_game_of_version_2_goes_on_appending_to_its_open_log() {
    let mut game = Game::new(files("ledger"));
    game.set_saved_game("log", read("v2/log.qsav")).unwrap();
    let mut scene = Scene::boot_game(game, "load log", 0);
    let steps = ["", "sv log new", "sv show events.log"];
    let text = steps.map(|text| scene.step([Input::Console(text.into())])).concat();
    assert_has(&text, &["T new,\n"]);
}

#[test]
fn a_recorded_run_of_version_2_has_the_operators_effects_and_what_was_read() {
    let recording = Recording::parse("ledger", read("v2/ledger.qsr")).unwrap();
    assert_eq!(recording.veiled_frames(), 2);
    let (base, mut files) = (tempfile::tempdir().unwrap(), files("ledger"));
    std::fs::create_dir(base.path().join("id1")).unwrap();
    files.add_folder(base.path().join("id1")).unwrap();
    let text = play_whole(&recording, files, None);
    assert_has(&text, &["execing server.cfg\n", "T be kind\n", "T a,b,\n", "greetings\n"]);
    assert_has(&text, &["T hidden\n", "Saved the game as log.\n"]);
}
