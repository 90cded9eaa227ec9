//! Runs that are recorded and played again.

use std::io::Write;
use std::net::UdpSocket;
use std::sync::Arc;

use bstr::ByteSlice;
use flate2::Compression;
use insta::assert_snapshot;
use parking_lot::Mutex;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_server::headless::{PacketLog, Run, Script};
use qs_server::recording::{Recorder, Recording};
use qs_server::tools::{Observer, Replay};
use qs_server::{Files, Game, Result, demo};

use crate::scene::{Transcript, files, player};
use crate::stored;

/// A file in memory.
#[derive(Clone, Default)]
pub struct Tape(pub Arc<Mutex<Vec<u8>>>);

impl Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Tape {
    pub fn recorder(&self) -> Recorder {
        Recorder::new("tape", self.clone())
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().clone()
    }

    pub fn recording(&self) -> Recording {
        Recording::parse("tape", self.bytes()).unwrap()
    }
}

/// All that a game showed.
#[derive(Debug, PartialEq)]
struct Played {
    packets: String,
    text: String,
    error: Option<String>,
}

fn play(mut observer: Observer, transcript: &Transcript) -> Played {
    let mut log = PacketLog::new(Vec::new());
    while let Some(frame) = observer.next_frame() {
        frame.messages().for_each(|(player, message)| log.write(player, message).unwrap());
    }
    let error = observer.finish().err().map(|error| error.to_string());
    Played {
        packets: String::from_utf8(log.finish().unwrap()).unwrap(),
        text: transcript.take(),
        error,
    }
}

/// Records two players under a script, which must end the game.
fn record(game: Game, map: &str, script: &str) -> (Tape, Played) {
    let (tape, transcript) = (Tape::default(), Transcript::default());
    let mut game = game.with_output(transcript.clone());
    game.queue(format!("map {map}"));
    let run = Run::recorded(game, 2, tape.recorder()).unwrap().unwrap();
    let run = run.with_script(Script::parse("", script.as_bytes()).unwrap());
    let played = play(Observer::new(run), &transcript);
    (tape, played)
}

fn replay(recording: Recording, files: Files) -> Result<Played> {
    let transcript = Transcript::default();
    let replay = Replay::new(recording, files)?.with_output(transcript.clone());
    Ok(play(Observer::replaying(replay), &transcript))
}

const TOUR: &str = "0 1 move 200 -30\n0.2 every 0.1 1 turn 7\n0.3 2 request pace 900\n\
    0.4 1 cmd say hi\n0.5 all press attack\n0.5 2 impulse 3\n0.9 server changelevel vault\n2 server quit";

fn record_demo() -> (Tape, Played) {
    record(Game::new(demo::files()).with_seed(5), "atrium", TOUR)
}

fn with(mut files: Files, name: &'static str, bytes: impl Into<Vec<u8>>) -> Files {
    files.add_memory([(name, bytes.into())]);
    files
}

#[test]
fn a_scripted_run_replays_to_the_same_packets_and_text() {
    let (tape, played) = record_demo();
    assert!(played.text.contains("hi") && played.packets.contains("vault"));
    assert!(replay(tape.recording(), demo::files()).unwrap() == played);
    assert!(tape.bytes().len() < 3000, "{}", tape.bytes().len());
}

#[test]
fn a_recording_cut_anywhere_replays_up_to_the_cut() {
    let (tape, played) = record_demo();
    let (bytes, mut lengths) = (tape.bytes(), Vec::new());
    for cut in 0..bytes.len() {
        match Recording::parse("tape", bytes[..cut].into()) {
            Ok(recording) if lengths.last() == Some(&recording.frames()) => {}
            Ok(recording) => {
                assert!(recording.is_cut_short());
                lengths.push(recording.frames());
                let again = replay(recording, demo::files()).unwrap();
                assert!(again.error.is_none() && played.packets.starts_with(&again.packets));
            }
            Err(error) => {
                assert_eq!(error.to_string(), "tape: it is cut short before its first frame")
            }
        }
    }
    assert_eq!(lengths, [0, 1, 40, 79, 118]);
}

#[test]
fn a_run_that_is_dropped_unfinished_keeps_every_frame() {
    let (tape, mut game) = (Tape::default(), Game::new(demo::files()));
    game.queue("map atrium");
    let mut run = Run::recorded(game, 1, tape.recorder()).unwrap().unwrap();
    (0..7).for_each(|_| _ = run.step());
    drop(run);
    assert_eq!((tape.recording().frames(), tape.recording().is_cut_short()), (7, true));
}

#[test]
fn what_is_no_recording_or_is_damaged_is_refused_with_the_cause() {
    let good = record_demo().0.bytes();
    let changed = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 1;
        Recording::parse("tape", bytes).err().unwrap().to_string()
    };
    assert_eq!(changed(0), "tape: it is not a recording");
    assert_eq!(changed(8), "tape: it has version 3, and this server reads up to version 2");
    assert_eq!(changed(13), "tape: it is damaged at byte 12");
    assert_eq!(changed(40), "tape: it is damaged at byte 12");
    assert!(changed(good.len() - 1).starts_with("tape: it is damaged at byte"));
}

#[test]
fn other_game_files_are_refused_by_name() {
    let script = "0.1 1 request list \"notes/*\"\n0.1 1 request exists \"x\"\n0.2 server quit";
    let base = || with(files("files"), "server.cfg", "skill 1");
    let recording = record(Game::new(base()), "rooms", script).0.recording();
    let refusal = |files| recording.check_files(&files).err().map(|error| error.to_string());
    // The recording itself has what came of configs, written files and searches.
    for name in ["unread.txt", "server.cfg", "data/x", "notes/new.txt"] {
        assert_eq!(refusal(with(base(), name, "skill 2")), None);
    }
    let others = [
        with(base(), "progs.dat", demo::files().read("progs.dat").unwrap()),
        with(base(), "maps/rooms.bsp", base().read("maps/annex.bsp").unwrap()),
        with(base(), "x", ""),
        with(base(), "maps/rooms.ent", "{}"),
    ];
    assert_snapshot!(others.map(|files| refusal(files).unwrap()).join("\n"));
}

#[test]
fn a_program_error_leaves_a_recording_that_reproduces_it() {
    let (tape, played) = record(Game::new(files("online")), "rooms", "0.3 server sv fail");
    assert!(played.error.as_ref().unwrap().contains("boom"));
    assert_eq!(tape.recording().error(), played.error.as_deref());
    assert!(replay(tape.recording(), files("online")).unwrap() == played);

    let mut mended = Replay::unchecked(tape.recording(), files("sight"));
    while mended.step() {}
    assert_eq!(mended.frames(), tape.recording().frames());
    mended.finish().unwrap();
}

#[test]
fn a_game_that_fails_before_its_first_level_is_reproduced_too() {
    let (tape, mut game) = (Tape::default(), Game::new(demo::files()));
    game.queue("map nowhere");
    let error = Run::recorded(game, 0, tape.recorder()).err().unwrap().to_string();
    assert_eq!(replay(tape.recording(), demo::files()).unwrap().error, Some(error));
}

#[test]
fn the_first_frame_that_differs_is_named() {
    // What is done through the runner is not recorded, and so stands for a server that has changed.
    let differing = |meddle: fn(&mut qs_server::Level)| {
        let (tape, mut game) = (Tape::default(), Game::new(files("sight")));
        game.queue("map rooms");
        let mut run = Run::recorded(game, 1, tape.recorder()).unwrap().unwrap();
        for frame in 1..=20 {
            run.runner_mut().level_mut().filter(|_| frame == 12).map(meddle);
            run.step();
        }
        run.finish().unwrap();
        replay(tape.recording(), files("sight")).unwrap().error.unwrap()
    };
    use qs_runner::Level;
    assert_snapshot!(differing(|level| _ = level.run_client_command(player(1), b"setinfo bottomcolor 3")), @"tape: the replay differs at frame 12 (0.156 s): the entities' fields and the packets are not the recorded ones");
    assert_snapshot!(differing(|level| _ = level.run_client_command(player(1), b"say hi")), @"tape: the replay differs at frame 12 (0.156 s): the packets are not the recorded ones");
}

#[test]
fn a_replay_has_the_data_folder_as_it_was_and_leaves_it_alone() {
    let folder = tempfile::TempDir::new().unwrap();
    let game = || Game::new(files("files")).with_data_folder(&folder).unwrap();
    let write = |text| {
        format!("0.2 1 request open \"note\" 2\n0.2 1 request put \"{text}\"\n0.2 1 request close")
    };
    record(game(), "annex", &format!("0.1 server save old\n{}\n0.3 server quit", write("first")));
    let script = format!(
        "0.1 1 request open \"note\" 0\n0.1 1 request get\n{}\n\
         0.3 server load old\n0.4 server save new\n0.5 server quit",
        write("second")
    );
    let (tape, played) = record(game(), "rooms", &script);
    assert!(played.text.contains("<first>") && played.packets.contains("annex"));
    std::fs::remove_dir_all(&folder).unwrap();
    assert!(replay(tape.recording(), files("files")).unwrap() == played);
    assert!(!folder.path().exists());
}

#[test]
fn a_replay_has_the_networks_answers_and_sends_nothing() {
    let mock = UdpSocket::bind("127.0.0.1:0").unwrap();
    let script =
        format!("0 server set subject {}; sv send\n0.1 server quit", mock.local_addr().unwrap());
    let (tape, played) =
        record(Game::new(files("services")).with_network_access(true), "rooms", &script);
    assert!(played.text.contains("sent 0\n") && mock.recv(&mut [0; 16]).is_ok());
    assert!(replay(tape.recording(), files("services")).unwrap() == played);
    mock.set_nonblocking(true).unwrap();
    assert!(mock.recv(&mut [0; 16]).is_err());
}

#[test]
fn a_full_disk_does_not_stop_the_game_but_fails_it_at_its_end() {
    let mut game = Game::new(demo::files());
    game.queue("map atrium");
    let small = std::io::Cursor::new([0; 1000]);
    let mut run = Run::recorded(game, 1, Recorder::new("small", small)).unwrap().unwrap();
    assert!((0..300).all(|_| run.step()));
    assert_eq!(run.finish().unwrap_err().to_string(), "small: failed to write whole buffer");
}

/// Unlike the tests of `stored`, this one is of behaviour. After a correction that changes how this
/// game plays, it expects the frame that differs.
#[test]
fn the_recorded_run_of_version_1_plays_as_it_did() {
    let played = replay(stored::recording("run"), stored::files("sight")).unwrap();
    // It has animation after its `load`, which a program with no `frame1time` must not send.
    let differs = "run: the replay differs at frame 18 (0.234 s): the packets are not the recorded \
        ones (it was recorded by another release, qs 0.1.0); the rest is not compared";
    assert!(played.error.is_none() && played.text.contains(differs), "{}", played.text);
    assert!(played.packets.contains(r#"{"update":34,"#));
}

#[test]
fn a_recording_of_another_release_that_plays_otherwise_opens_whole_and_says_where() {
    let contents = unpacked(&stored::read("v1/run.qsr"))
        .replacen("qs 0.1.0", "qs 0.0.9", 1)
        .replacen("exec data/a.cfg", "sv 33 cell 5   ", 1);
    let recording = Recording::parse("run", packed(&contents, Compression::default())).unwrap();
    assert_eq!((recording.frames(), recording.server()), (48, "qs 0.0.9"));
    let text = replay(recording, stored::files("sight")).unwrap().text;
    assert!(text.contains("warning: run: the replay differs at frame 1 "), "{text}");
    assert!(text.contains("(it was recorded by another release, qs 0.0.9)"), "{text}");
}

#[test]
fn a_small_file_cannot_unpack_to_much_and_none_that_is_recorded_does() {
    let (mut game, tape) = (Game::new(demo::files()), Tape::default());
    (0..40).for_each(|_| game.queue(format!("hostname {}", "a".repeat(60_000))));
    game.queue("map atrium");
    Run::recorded(game, 0, tape.recorder()).unwrap().unwrap().finish().unwrap();
    assert!(!tape.recording().is_cut_short());

    let bomb = packed(&unpacked(&tape.bytes()), Compression::fast());
    assert_eq!(
        Recording::parse("bomb", bomb).unwrap_err().to_string(),
        "bomb: a recording can have 32 bytes of entries for each of its own"
    );
}

#[test]
fn entries_that_no_server_writes_are_damage() {
    let start = unpacked(&stored::read("v1/run.qsr")[..12 + 8 + first_block_length()]);
    // A request of player 1, with no name and nine entities.
    let request = [&[6, 1, 0, 9][..], &[4, 0].repeat(9)].concat();
    assert!(Recording::parse("x", packed(&start, Compression::none())).is_ok());
    for entry in [&start[..], &request, &[99]] {
        let file = packed(&[&start, entry].concat(), Compression::none());
        let refusal = Recording::parse("x", file).unwrap_err();
        assert_eq!(refusal.to_string(), "x: it is damaged at byte 12");
    }
}

fn first_block_length() -> usize {
    u32::from_le_bytes(*stored::read("v1/run.qsr")[12..].first_chunk().unwrap()) as usize
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_contents_make_a_replay_panic(
        is_served: bool,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let name = if is_served { "serve" } else { "run" };
        let mut contents = unpacked(&stored::read(&format!("v1/{name}.qsr")));
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut contents) = *byte);
        if let Ok(recording) = Recording::parse(name, packed(&contents, Compression::none())) {
            let mut replay = Replay::unchecked(recording.clone(), stored::files("sight"));
            while replay.step() {}
            prop_assert!(replay.frames() <= recording.frames());
        }
    }
}

/// A recording of one block.
fn packed(contents: &[u8], compression: Compression) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), compression);
    encoder.write_all(contents).unwrap();
    let block = encoder.finish().unwrap();
    let [length, complement] = [block.len() as u32, !(block.len() as u32)].map(u32::to_le_bytes);
    [&b"QSRECORD\x01\0\0\0"[..], &length, &complement, &block].concat()
}

/// The entries of all a recording's blocks.
pub fn unpacked(file: &[u8]) -> Vec<u8> {
    let (mut rest, mut contents) = (&file[12..], Vec::new());
    while let Some(length) = rest.first_chunk().map(|&bytes| u32::from_le_bytes(bytes) as usize) {
        std::io::copy(&mut flate2::read::ZlibDecoder::new(&rest[8..][..length]), &mut contents)
            .unwrap();
        rest = &rest[8 + length..];
    }
    contents
}
