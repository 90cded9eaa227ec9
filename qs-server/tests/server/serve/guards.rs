//! Bans, penalties, and the settings that keep people out.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use qs_network::protocol::{Dialect, Refusal};
use qs_network::wire::Phase;
use qs_server::qs_runner::Buttons;
use qs_server::serve::Server;
use qs_server::tools::Replay;
use qs_server::{Files, Game};

use super::party::{Party, SPEAK, game_files};
use crate::recordings::Tape;

pub fn game_in(folder: &Path) -> Game {
    let date = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000);
    Game::new(game_files("quakeworld")).with_start_date(date).with_data_folder(folder).unwrap()
}

fn two() -> Party {
    let mut party = Party::new("");
    (0..2).for_each(|_| party.join(Dialect::FTE));
    party
}

fn refusal(mut game: Game, console: &str) -> Option<String> {
    game.queue(console);
    let outcome = Server::new(game, 7).and_then(|server| {
        let mut server = server.unwrap();
        server.step(Duration::from_secs(1));
        server.finish()
    });
    outcome.err().map(|error| error.to_string())
}

#[test]
fn a_ban_outlasts_a_restart_and_replays_but_one_of_a_config_goes_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let mut party = Party::of(game_in(folder.path()), "addip 192.0.2.2", None);
    party.join(Dialect::EZQUAKE);
    assert_eq!(party.knock(Dialect::NETQUAKE, "").unwrap(), "You are banned.");
    party.console("addip 192.0.2.2; ban 192.0.2.8 2 accounts; ban p1 1m \"a;$b\"; addip 2001:db8::/32 mute,cuff");
    assert_eq!(party.client(0).phase(), Phase::Disconnected);
    insta::assert_snapshot!(fs::read_to_string(folder.path().join("bans.txt")).unwrap());

    let tape = Tape::default();
    let mut party = Party::of(game_in(folder.path()), "", Some(tape.recorder()));
    assert_eq!(party.knock(Dialect::DARKPLACES, "").unwrap(), "You are banned. a;$b");
    party.join(Dialect::FTE);
    party.console("unban all");
    assert_eq!(party.console("listip"), "2001:db8::/32 cuff,mute\n1 in all\n");
    party.lan.server.finish().unwrap();
    let mut replay = Replay::new(tape.recording(), game_files("quakeworld")).unwrap();
    while replay.step() {}
    replay.finish().unwrap();
}

#[test]
fn the_file_of_bans_is_read_as_people_save_it_and_a_damaged_one_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bans.txt");
    fs::write(&file, "\u{feff}qs bans 1\r\n\r\n// Ours\r\n 192.0.2\t\r\n192.0.2.2 safe").unwrap();
    let mut party = Party::of(game_in(folder.path()), "", None);
    assert!(party.knock(Dialect::FTE, "").is_some());
    party.join(Dialect::FTE);
    fs::write(&file, "qs bans 1\n192.0.2.1 ban\nsomebody\n").unwrap();
    assert!(party.console("addip 192.0.2.9").contains("bans.txt is not changed: line 3"));
    insta::assert_snapshot!(refusal(game_in(folder.path()), "map rooms").unwrap(), @r"cannot start without a guard that is asked for: bans.txt: line 3: `somebody` is not an address or a range of them");
}

#[test]
fn a_guard_that_qs_lacks_stops_the_start_wherever_it_is_set() {
    let start = |console| refusal(Game::new(game_files("quakeworld")), console);
    for (console, name) in [
        ("sv_pure 1; map rooms", "`sv_pure`"),
        ("map rooms; set sv_banproxies 1", "`sv_banproxies`"),
        ("restrict kick 30; map rooms", "`restrict`"),
        ("net_enable_dtls 3; map rooms", "`net_enable_dtls`"),
        ("addip example.org; map rooms", "`example.org`"),
    ] {
        assert!(start(console).is_some_and(|error| error.contains(name)), "{console}");
    }
    assert_eq!(start("sv_pure 1; sv_pure 0; net_enable_dtls 2; set sv_login 0; map rooms"), None);
}

#[test]
fn the_muted_are_not_heard_the_deaf_hear_nothing_and_stealth_hides_it() {
    let mut party = two();
    party.console("mute p1");
    party.send(0, "say a");
    party.send(0, "setinfo name b");
    insta::assert_snapshot!(party.read(0), @r"
    You are penalised: mute
    You are muted
    setinfo: name may not be changed now
    ");
    party.console("mute p1; stealthmute p1");
    party.send(0, "say c");
    assert_eq!([party.read(0), party.read(1)], ["p1: c\n", ""]);
    party.console("removeip 192.0.2.1; addip 192.0.2.2 deaf,stealth");
    party.send(0, "say d");
    assert_eq!([party.read(0), party.read(1)], ["p1: d\n", ""]);
}

#[test]
fn the_other_penalties_take_weapons_legs_eyes_time_and_a_place_in_the_game() {
    let mut party = two();
    party.console("cuff p1; cripple p1 +3");
    party.client(0).command_mut().buttons = (Buttons::BUTTON0 | Buttons::BUTTON2).bits();
    party.impulse(0, SPEAK);
    party.walk(0);
    assert_eq!((party.transcript.take(), party.east(0, 1)), (String::new(), Some(128.0)));
    party.lan.run(200);
    assert_eq!(party.transcript.take(), "T buttons 2\n");

    assert!(party.east(1, 1).is_some());
    party.console("addip 192.0.2.2 blind,lag");
    party.lan.run(100);
    assert_eq!([party.east(1, 1).is_some(), party.east(1, 2).is_some()], [false, true]);
    assert!(
        party.lan.server.endpoint().connections().last().unwrap().ping()
            > Duration::from_millis(150)
    );

    assert!(party.console("addip 192.0.2.1 spec").contains("T left p1"));
    party.read(0);
    party.send(0, "join");
    assert_eq!(party.read(0), "You may only watch.\n");
}

#[test]
fn a_newcomer_is_greeted_once_and_a_server_that_drains_stops_with_its_last_player() {
    let mut party = Party::new("sv_motd1 Welcome; sv_motd4 \"Be nice\"");
    party.join(Dialect::QUAKEWORLD);
    party.console("changelevel annex");
    party.settle();
    assert_eq!(party.read(0), "Welcome\nBe nice\n");
    party.console("sv_drain");
    assert_eq!(party.knock(Dialect::FTE, "").unwrap(), "This server is about to stop.");
    party.client(0).disconnect();
    party.lan.run(10);
    assert!(!party.lan.server.step(party.lan.now));
    assert_eq!(
        Party::new("sv_public -1").knock(Dialect::FTE, "").unwrap(),
        "This server is closed."
    );
}

#[test]
fn a_game_cannot_name_a_master() {
    let mut party =
        Party::of(Game::new(crate::scene::files("online")), "sv_master1 192.0.2.7", None);
    let said = party.console("sv masters");
    assert_eq!(said.matches("only the operator").count(), 3, "{said}");
    assert!(party.console("net_master1").contains("192.0.2.7"));
}

#[test]
fn each_kind_of_file_has_its_switch_and_an_archive_goes_whole_unless_it_has_secrets() {
    let folder = tempfile::tempdir().unwrap();
    let game = folder.path().join("qw");
    fs::create_dir(&game).unwrap();
    for (archive, name, text) in [
        ("art.pk3", "skins/a.pcx", ""),
        ("own.pk3", "admin.cfg", "rcon_Password x"),
        ("mod.pk3", "fteadd.dat", ""),
        ("pak0.pk3", "sound/a.wav", ""),
    ] {
        let mut zip = zip::ZipWriter::new(fs::File::create(game.join(archive)).unwrap());
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
        zip.finish().unwrap();
    }
    let (mut files, own) = (Files::open(folder.path(), &["qw"]).unwrap(), game_files("quakeworld"));
    files.add_memory(["progs.dat", "maps/rooms.bsp"].map(|name| (name, own.read(name).unwrap())));
    let kinds = [
        ("maps", "maps/b.lit"),
        ("models", "progs/b.mdl"),
        ("sounds", "sound/b.wav"),
        ("skins", "skins/b.pcx"),
        ("textures", "textures/b.tga"),
        ("particles", "particles/b.png"),
        ("locs", "locs/b.loc"),
        ("wads", "b.wad"),
        ("root", "b.lmp"),
        ("other", "gfx/b.lmp"),
    ];
    files.add_memory(kinds.map(|(_, name)| (name, vec![1])));
    let mut party = Party::of(Game::new(files), "sv_progs progs", None);
    party.join(Dialect::EZQUAKE);
    for (kind, name) in
        kinds.into_iter().chain([("packages", "art.pk3"), ("pakcontents", "skins/a.pcx")])
    {
        assert!(party.download(0, name).is_ok(), "{name}");
        party.console(&format!("allow_download_{kind} 0"));
        assert_eq!(party.download(0, name), Err(Refusal::Forbidden), "{name}");
        party.console(&format!("allow_download_{kind} 1"));
    }
    assert_eq!(
        party.download(0, "package/qw/art.pk3"),
        Ok(fs::read(game.join("art.pk3")).unwrap())
    );
    for name in [
        "own.pk3",
        "mod.pk3",
        "pak0.pk3",
        "sound/a.wav",
        "package/id1/art.pk3",
        "package/qw/../qw/art.pk3",
    ] {
        assert_eq!(party.download(0, name), Err(Refusal::Forbidden), "{name}");
    }
}

#[test]
fn a_ban_within_a_permitted_range_holds_and_one_that_cannot_says_so() {
    let mut party = Party::new("filterban 0; addip 192.0.2.0; addip 192.0.2.2");
    (0..2).for_each(|_| party.join(Dialect::FTE));
    assert!(party.console("ban p2").contains("192.0.2.2 is safe"));
    party.console("ban p1");
    assert_eq!([0, 1].map(|at| party.client(at).phase()), [Phase::Disconnected, Phase::Active]);
}

#[test]
fn a_penalty_outlasts_a_loaded_game() {
    let mut party = two();
    party.console("mute p1; save a");
    party.console("load a");
    party.lan.run(100);
    party.read(0);
    party.send(0, "say a");
    assert_eq!(party.read(0), "You are muted\n");
}
