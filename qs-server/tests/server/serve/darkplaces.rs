//! A game for DarkPlaces, with clients that speak its protocol.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use qs_network::EntityId;
use qs_network::protocol::{Dialect, Refusal};
use qs_network::wire::{ClientOptions, ClientState, Handler, Harness, Link, Phase};
use qs_server::qs_assets::Engine;
use qs_server::serve::Server;
use qs_server::tools::Replay;
use qs_server::{Files, Game};

use super::Lan;
use crate::recordings::Tape;
use crate::scene::{Transcript, files};

#[derive(Default)]
struct Console {
    lines: Vec<String>,
    downloads: Vec<Result<Vec<u8>, Refusal>>,
}

impl Handler for Console {
    fn stuffed(&mut self, _: &Arc<ClientState>, line: &[u8]) {
        self.lines.push(line.to_str_lossy().into());
    }

    fn downloaded(&mut self, _: &[u8], file: Result<Vec<u8>, Refusal>) {
        self.downloads.push(file);
    }
}

type Match = Harness<Server, Console>;

fn game(files: Files, console: &str, transcript: &Transcript) -> Game {
    let mut game = Game::new(files).with_engine(Engine::DarkPlaces).with_output(transcript.clone());
    game.queue(format!("{console}\nmap rooms"));
    game
}

fn add(lan: &mut Match, dialect: Dialect) {
    let number = lan.peers.len() as u16 + 1;
    let mut options = ClientOptions::new(number, format!(r"\name\p{number}"));
    options.dialect = dialect;
    lan.add(options, Console::default());
}

#[track_caller]
fn enter(lan: &mut Match) {
    let are_in = |lan: &Match| lan.peers.iter().all(|it| it.client.phase() == Phase::Active);
    assert!(lan.run_until(Duration::from_secs(60), are_in), "{:?}", lan.peers[0].client);
}

fn playing(files: Files, console: &str) -> Match {
    let server = Server::new(game(files, console, &Transcript::default()), 7);
    let mut lan = Harness::new(server.unwrap().unwrap(), 1);
    add(&mut lan, Dialect::DARKPLACES);
    enter(&mut lan);
    lan
}

/// How far east a client sees a player.
fn east(lan: &Match, viewer: usize, player: u32) -> f32 {
    lan.peers[viewer].client.state().entities[&EntityId::new(player).unwrap()].origin.x
}

#[test]
fn two_players_see_each_other_run_and_follow_a_level_change_through_loss_and_it_replays() {
    let (tape, transcript) = (Tape::default(), Transcript::default());
    let server = Server::recorded(game(files("arena"), "", &transcript), 7, tape.recorder());
    let mut lan = Harness::new(server.unwrap().unwrap(), 1);
    for _ in 0..2 {
        add(&mut lan, Dialect::DARKPLACES);
        lan.set_links(Link::faulty(20));
        enter(&mut lan);
    }
    assert_eq!(transcript.take(), "p1 joined\np2 joined\n");
    lan.peers[0].client.command_mut().movement.x = 100.0;
    lan.run(2000 / lan.tick.as_millis() as u32);
    lan.peers[0].client.command_mut().movement.x = 0.0;
    lan.set_links(Link::default());
    lan.run(40);
    assert!((310.0..340.0).contains(&east(&lan, 0, 1)), "{}", east(&lan, 0, 1));
    assert_eq!([east(&lan, 1, 1), east(&lan, 0, 2)], [east(&lan, 0, 1), 128.0]);

    lan.set_links(Link::faulty(20));
    lan.server.console("changelevel annex");
    let has_changed = |it: &Match| {
        it.peers
            .iter()
            .all(|it| it.client.state().models.get(&1).is_some_and(|it| it == b"maps/annex.bsp"))
    };
    assert!(lan.run_until(Duration::from_secs(60), has_changed));
    enter(&mut lan);
    lan.server.finish().unwrap();

    let mut replay = Replay::new(tape.recording(), files("arena")).unwrap();
    while replay.step() {}
    replay.finish().unwrap();
}

#[test]
fn ftes_client_plays_beside_darkplaces_and_both_are_heard_while_they_load() {
    let transcript = Transcript::default();
    let server = Server::new(game(files("arena"), "", &transcript), 7);
    let mut lan: Match = Harness::new(server.unwrap().unwrap(), 1);
    for (at, dialect) in [Dialect::DARKPLACES, Dialect::FTE].into_iter().enumerate() {
        add(&mut lan, dialect);
        assert!(lan.run_until(Duration::from_secs(5), |it| it.peers[at].client.phase()
            >= Phase::Connected));
        lan.peers[at].client.send_line("hello early");
        enter(&mut lan);
    }
    lan.run(5);
    let early = "hello early with health 0";
    assert_eq!(transcript.take(), format!("{early}\np1 joined\n{early}\np2 joined\n"));
    assert_eq!([east(&lan, 0, 2), east(&lan, 1, 1)], [128.0; 2]);
}

#[test]
fn another_game_takes_darkplaces_client_only_on_request() {
    let is_darkplaces =
        |console| Lan::new(console).ask(1, "getchallenge").starts_with(b"challenge ");
    assert_eq!(["", "sv_listen_dp 1"].map(is_darkplaces), [false, true]);
}

/// A game whose map and a sound lie in archives.
fn archived(folder: &tempfile::TempDir) -> Files {
    let (mut all, given) = (Files::new(), files("arena"));
    for (archive, name) in [("map-rooms.pk3", "maps/rooms.bsp"), ("extra.pk3", "sound/a.wav")] {
        let mut zip =
            zip::ZipWriter::new(std::fs::File::create(folder.path().join(archive)).unwrap());
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&given.read(name).unwrap_or_else(|_| b"RIFF".into())).unwrap();
        zip.finish().unwrap();
    }
    all.add_folder(folder.path()).unwrap();
    all.add_memory([("progs.dat", given.read("progs.dat").unwrap())]);
    all.add_memory([("csprogs.dat", &b"program"[..]), ("own.cfg", b"rcon_password a")]);
    all
}

#[test]
fn a_client_is_told_where_to_fetch_archives_however_the_table_was_saved() {
    let table = "map-*.pk3 http://maps.example/\nextra.pk3 http://more.example/\n";
    let folder = tempfile::tempdir().unwrap();
    for table in [table.into(), table.replace('\n', "\r\n"), format!("\u{feff}{}", table.trim())] {
        let mut files = archived(&folder);
        files.add_memory([("curl_urls.txt", table.into_bytes())]);
        let lan = playing(files, "sv_curl_serverpackages sound/a.wav");
        let lines = lan.peers[0].client.handler().lines.iter().filter(|it| it.starts_with("curl"));
        assert_eq!(
            Vec::from_iter(lines),
            [
                "curl --clear_autodownload",
                "curl --pak --forthismap --as map-rooms.pk3 --for maps/rooms.bsp http://maps.example/map-rooms.pk3",
                "curl --pak --forthismap --as extra.pk3 --for sound/a.wav http://more.example/extra.pk3",
                "curl --finish_autodownload",
            ]
        );
    }
}

#[test]
fn a_client_downloads_its_program_and_nothing_that_is_private_or_outside_the_game() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["csprogs.dat", "sound/a.wav", "progs.dat", "own.cfg", "../a.wav", "/sound/a.wav"];
    for (console, sent) in [("", 1), ("sv_allowdownloads_inarchive 1", 2)] {
        let mut lan = playing(archived(&folder), console);
        names.into_iter().for_each(|name| lan.peers[0].client.download(name));
        let is_done = |it: &Match| it.peers[0].client.handler().downloads.len() == names.len();
        assert!(lan.run_until(Duration::from_secs(20), is_done));
        let got = lan.peers[0].client.handler().downloads.iter().flatten();
        assert_eq!(Vec::from_iter(got), [&b"program"[..], b"RIFF"][..sent]);
    }
}

#[test]
fn quake_rc_runs_around_the_command_line_and_server_cfg_only_if_no_map_has_started() {
    let mut files = files("arena");
    files.add_memory([
        ("quake.rc", &b"exec default.cfg\nexec auto/*.cfg\nstuffcmds\necho after\n"[..]),
        ("default.cfg", b"echo default; alias startmap_dm \"exec server.cfg\""),
        ("auto/b.cfg", b"echo b"),
        ("auto/a.cfg", b"echo a"),
        ("server.cfg", b"echo server; map annex"),
    ]);
    for (line, last) in [("echo line; map rooms", ""), ("echo line", "execing server.cfg server ")]
    {
        let transcript = Transcript::default();
        let mut game = Game::new(files.clone()).with_engine(Engine::DarkPlaces);
        game.queue(line);
        Server::new(game.with_output(transcript.clone()), 7).unwrap().unwrap().step(Duration::ZERO);
        let words: String = transcript.take().split_whitespace().flat_map(|it| [it, " "]).collect();
        assert_eq!(words, format!("default a b line after {last}"));
    }
}

#[test]
fn a_client_that_sends_its_moves_in_bursts_gains_no_speed() {
    let mut lan = playing(files("arena"), "");
    lan.peers[0].client.command_mut().movement.x = 100.0;
    lan.run(20);
    let (start, since) = (east(&lan, 0, 1), lan.now);
    for _ in 0..6 {
        // Frames move a silent player by its last move, and its next must not claim that time again.
        lan.peers[0].up = Link::CUT;
        lan.run(18);
        lan.peers[0].up = Link::default();
        lan.run(2);
    }
    let speed = (east(&lan, 0, 1) - start) / (lan.now - since).as_secs_f32();
    assert!((50.0..103.0).contains(&speed), "{speed}");
}

#[test]
fn a_client_far_away_is_predicted_and_again_after_a_gap() {
    let mut lan = playing(files("arena"), "");
    let mut far = Link::default();
    far.latency = Duration::from_millis(80);
    for _ in 0..2 {
        lan.set_links(Link::CUT);
        lan.run(30);
        lan.set_links(far);
        lan.run(60);
        let client = &lan.peers[0].client;
        let behind = client.last_command().sequence - client.state().acknowledged;
        assert!(behind < 20, "{behind}");
    }
}
