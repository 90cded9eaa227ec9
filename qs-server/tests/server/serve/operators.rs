//! Passwords, slots, queries, the two consoles, downloads and stopping.

use std::time::Duration;

use bstr::ByteSlice;

use super::{Lan, assert_has};
use crate::scene::files;

#[test]
fn a_password_is_needed_to_join_and_is_then_kept_from_everybody() {
    let mut lan = Lan::new("password sesame; spectator_password peek");
    for info in [r"\name\a", r"\password\sesam", r"\password\peek"] {
        assert_has(&lan.connect(1, info), "requires a password");
    }
    assert_has(&lan.connect(1, r"\spectator\sesame"), "requires a spectator password");
    let seen = [lan.join(1, r"\password\sesame"), lan.join(2, r"\spectator\peek"), lan.say(1, &[])];
    let seen =
        bstr::concat(seen.iter().chain([&lan.ask(3, "status 31"), &lan.console("user *").into()]));
    assert_has(&seen, "*spectator");
    assert!(!seen.contains_str("sesame") && !seen.contains_str("peek"));
}

#[test]
fn players_and_spectators_have_limits_of_their_own_and_a_leaver_frees_its_place() {
    let mut lan = Lan::new("maxclients 1; maxspectators 1");
    lan.join(1, r"\name\a");
    assert_has(&lan.connect(2, r"\name\b"), "This server is full");
    lan.join(2, r"\spectator\1");
    assert_has(&lan.connect(3, r"\spectator\1"), "no room for another spectator");
    lan.send(1, &["drop"]);
    assert_eq!(lan.connect(3, r"\name\c"), "j");
}

#[test]
fn queries_list_the_map_and_the_players() {
    let mut lan = Lan::new("hostname arena");
    lan.join(1, r"\name\alice\skin\base\topcolor\4\bottomcolor\99");
    let status = lan.ask(2, "status\n");
    assert_has(&status, r"\hostname\arena\map\rooms\maxclients\8");
    assert_has(&status, format!("\n1 0 0 {} \"alice\" \"base\" 4 13\n", ping(&lan)));
    assert_has(&lan.ask(2, "getstatus x"), r"\clients\1\sv_maxclients\8\mapname\rooms");
    assert!(lan.console("status").contains("alice (192.0.2.1:27001, "));
}

fn ping(lan: &Lan) -> String {
    lan.server.endpoint().connections().next().unwrap().ping().as_millis().to_string()
}

#[test]
fn the_remote_console_is_off_until_it_has_a_password_and_then_answers() {
    let mut lan = Lan::new("");
    assert_eq!(lan.ask(1, "rcon \"\" hostname taken"), "");
    lan.console("rcon_password sesame");
    assert_eq!(lan.ask(1, "rcon wrong hostname taken"), "");
    assert_eq!(lan.ask(1, "rcon sesame echo $hostname"), "nunnamed\n\0");
    for _ in 0..2 {
        assert_has(&lan.ask(1, "rcon sesame map nowhere"), "nowhere");
    }
    assert_eq!(lan.ask(1, "rcon sesame map annex"), "n\0");
    assert_has(&lan.ask(1, "status"), r"\map\annex");
}

/// The size that is announced for a download: -1 if it is missing, and -2 if it is forbidden.
fn size(lan: &mut Lan, name: &str) -> i32 {
    let answer = lan.say(1, &[&format!("download \"{name}\"")]);
    let at = answer.find([41, 255, 255, 255, 255]).unwrap() + 5;
    i32::from_le_bytes(answer[at..at + 4].try_into().unwrap())
}

#[cfg(unix)]
#[test]
fn a_download_is_judged_by_the_target_of_a_link_too() {
    let site = crate::folders::Site::new();
    let refused = [
        ("maps/config.bsp", "game/server.cfg"),
        ("maps/key.bsp", "elsewhere/key"),
        ("maps/save.bsp", "kept/saves/a.qsav"),
        ("gfx/written.tga", "kept/data/shot.tga"),
        ("gfx/older.tga", "game/data/shot.tga"),
        ("gfx/capital.tga", "game/Saves/shot.tga"),
        ("data/linked.tga", "elsewhere/a.tga"),
        ("csprogs.dat", "elsewhere/qwprogs.dat"),
    ];
    for (name, target) in refused.into_iter().chain([("maps/fine.bsp", "elsewhere/b.bsp")]) {
        site.link(&format!("game/{name}"), site.put(target, "// x"));
    }
    site.link("game/shots", site.path("kept/data"));
    site.link("game/maps/gone.bsp", "nowhere");
    let game = qs_server::Game::new(site.files("online")).with_data_folder(site.path("kept"));
    let mut lan = Lan::of(game.unwrap(), "");
    lan.join(1, "");
    for name in refused.map(|it| it.0).into_iter().chain(["shots/shot.tga", "data/shot.tga"]) {
        assert_eq!(size(&mut lan, name), -2, "{name}");
    }
    assert_eq!(["maps/fine.bsp", "maps/gone.bsp"].map(|name| size(&mut lan, name)), [4, -1]);
}

#[test]
fn a_commercial_games_archives_are_offered_only_on_request() {
    let site = crate::folders::Site::new();
    let members = ["progs/a.mdl", "progs/b.mdl", "progs/c.md5mesh"];
    let mut files = site.files("online");
    for (archive, member) in ["game/PAK0.PAK", "QuakeEX.kpf", "game/mod.pk4"].iter().zip(members) {
        files.add_archive(site.put(archive, crate::inspecting::pak(&[(member, "abc")]))).unwrap();
    }
    let mut lan = Lan::with(files, "");
    lan.join(1, "");
    assert_eq!(members.map(|name| size(&mut lan, name)), [-2, -2, 3]);
    lan.console("allow_download_copyrighted 1");
    assert_eq!(members.map(|name| size(&mut lan, name)), [3; 3]);
}

#[test]
fn a_download_reaches_content_and_the_client_program_and_nothing_else() {
    let mut files = files("online");
    let offered = ["csprogs.dat", "sound/a.wav", "progs/B.MDL", "maps/rooms.bsp"];
    let kept = [
        "server.cfg",
        "maps/rooms.cfg",
        "progs/rules.dat",
        "progs.lno",
        "saves/a.lvc",
        "a.log",
        ".hidden/a.wav",
    ];
    files.add_memory(offered[..3].iter().chain(&kept).map(|name| (*name, b"bytes".to_vec())));
    let mut lan = Lan::with(files, "");
    lan.join(1, "");
    offered.iter().for_each(|name| assert!(size(&mut lan, name) > 0, "{name}"));
    assert_eq!(size(&mut lan, "sound/none.wav"), -1);
    let tricks = [
        "progs.dat",
        "PROGS.DAT",
        "../x.wav",
        "/x.wav",
        "sound\\a.wav",
        "c:a.wav",
        "server.cfg/.wav",
        "",
    ];
    kept.iter().chain(&tricks).for_each(|name| assert_eq!(size(&mut lan, name), -2, "{name}"));
    for setting in [
        "sv_csqc_progname progs.dat",
        "sv_csqc_progname server.cfg",
        "sv_csqc_progname csprogs.dat; allow_download 0",
    ] {
        lan.console(setting);
        assert_eq!(size(&mut lan, "csprogs.dat"), -2, "{setting}");
    }
}

#[test]
fn no_further_file_is_read_while_256_mib_are_being_sent_beside_the_largest() {
    let mut files = files("online");
    files.add_memory(["big.wav", "other.wav"].map(|name| (name, vec![0; 256 << 20])));
    files.add_memory([("small.wav", vec![0; 5])]);
    let mut lan = Lan::with(files, "");
    (0..=3).for_each(|client| _ = lan.join(client, ""));
    let announced = |size: i32| [&[41, 255, 255, 255, 255], &size.to_le_bytes()[..]].concat();
    assert_has(&lan.say(1, &["download big.wav"]), announced(256 << 20));
    assert_has(&lan.say(3, &["download other.wav"]), announced(256 << 20));
    assert_has(&lan.say(2, &["download small.wav"]), announced(-1));
    assert_has(&lan.say(0, &["download big.wav"]), announced(256 << 20));
    lan.send(3, &["stopdownload"]);
    assert_has(&lan.say(2, &["download small.wav"]), announced(5));
}

#[test]
fn every_way_of_ending_tells_the_player_why() {
    let endings = [
        ("kick alice", "You were kicked\n"),
        ("quit", "has shut down.\n"),
        ("sv fail", "SV_Error: "),
    ];
    for (command, words) in endings {
        let mut lan = Lan::new("");
        lan.join(1, r"\name\alice");
        lan.server.console(command);
        let last = lan.step(1).pop().unwrap();
        assert_has(&last, words);
        assert!(last.ends_with(&[0, 2]) && lan.server.endpoint().connections().len() == 0);
        assert_eq!(lan.server.finish().is_err(), command == "sv fail");
    }
}

#[test]
fn a_silent_player_is_removed_after_the_timeout_and_an_empty_server_steps_seldom() {
    let mut lan = Lan::new("timeout 2");
    lan.join(1, r"\name\alice");
    assert!(lan.server.next_step() <= lan.now + Duration::from_millis(14));
    (0..42).for_each(|_| _ = lan.step(1));
    assert!(lan.transcript.take().contains("Client \"alice\" removed"));
    assert!(lan.server.next_step() >= lan.now + Duration::from_millis(89));
}

#[test]
fn a_game_that_was_saved_offline_loads_and_its_player_comes_back_to_its_slot() {
    let folder = tempfile::tempdir().unwrap();
    let game = || qs_server::Game::new(files("online")).with_data_folder(folder.path()).unwrap();
    let mut offline = game();
    offline.queue("map rooms; wait; wait; save one; quit");
    let mut run = qs_server::headless::Run::new(offline, 1).unwrap().unwrap();
    while run.step() {}
    run.finish().unwrap();

    let mut lan = Lan::of(game(), "maxclients 1");
    assert_eq!(lan.console("load one; maxclients 1"), "");
    assert_has(&lan.connect(2, r"\name\other"), "This server is full");
    assert_eq!(lan.connect(1, r"\name\Player"), "j");
    let static_entity = [21, 0x86, 0xc5, 1, 0, 0, 0, 67, 0, 0, 0, 67, 0, 0, 192, 65, 2, 1, 127];
    let signon = lan.enter(1, 2);
    assert_has(&signon, static_entity);
    // The program's cutscene, which QuakeWorld has only as a finale.
    assert_has(&signon, b"\x1f/.\0");
    assert!(lan.server.runner().is_in_game(crate::scene::player(1)));
}

#[test]
fn a_save_with_small_coordinates_is_served_with_them() {
    let mut offline = qs_server::Game::new(files("online"));
    offline.queue("sv_bigcoords 0; map rooms; save one; quit");
    let mut run = qs_server::headless::Run::new(offline, 0).unwrap().unwrap();
    while run.step() {}
    let mut lan = Lan::of(run.into_game().0, "");
    assert_eq!(lan.console("load one"), "");
    lan.connect(1, "");
    let signon = lan.enter(1, 2);
    assert_has(&signon, b"\x0bFTEX\x05\x04\x00\x60");
    assert_has(&signon, [21, 0x86, 0xc5, 1, 0, 4, 0, 4, 192, 0, 2, 1, 127]);
}

#[test]
fn a_signed_command_is_not_taken_again_after_a_restart_whatever_its_clients_clock_says() {
    // `echo hi`, signed with `sesame` at 900, 1,500 and 1,501 seconds.
    let [slow, fast, next] = [
        "A56500AC2B8EB27FC316A1BE8F5253F1F78D3A0A8403000000000000",
        "E671C4A3631EC1954AFCE0D39BEE7E9263967D92DC05000000000000",
        "E167DCA5AE6B5B2972B7981BC02D13707A661D87DD05000000000000",
    ];
    let folder = tempfile::tempdir().unwrap();
    let taken = |is_kept: bool, proofs: &[&str]| {
        let start = std::time::UNIX_EPOCH + Duration::from_secs(1000);
        let game = qs_server::Game::new(files("online")).with_start_date(start);
        let game = if is_kept { game.with_data_folder(folder.path()).unwrap() } else { game };
        let mut lan = Lan::of(game, "rcon_password sesame");
        Vec::from_iter(
            proofs.iter().map(|it| !lan.ask(1, &format!("rcon {it} echo hi ")).is_empty()),
        )
    };
    assert_eq!(taken(true, &[slow, slow, fast]), [true, false, true]);
    assert_eq!(taken(true, &[slow, fast, next]), [false, false, true]);
    assert_eq!(std::fs::read(folder.path().join("rcon.date")).unwrap(), b"qs rcon 1\n1502\n");

    // With no date to go by, the start stands for it.
    std::fs::write(folder.path().join("rcon.date"), "damaged").unwrap();
    assert_eq!([true, false].map(|it| taken(it, &[slow, fast])), [[false, true]; 2]);
}

#[test]
fn a_client_learns_at_once_which_files_it_can_download() {
    let mut lan = Lan::new("");
    lan.join(1, r"\name\a");
    let names =
        ["maps/rooms.bsp", "sound/none.wav", "progs.dat", "a.wav;quit", "$rcon_password.wav"];
    let lines = names.map(|name| format!("dlsize \"{name}\""));
    let answer = lan.say(1, &lines.each_ref().map(String::as_str));
    let size = crate::scene::files("online").size(names[0]).unwrap();
    for (name, size) in names.into_iter().zip([&size.to_string(), "e", "p"]) {
        assert_has(&answer, format!("\x09dlsize \"{name}\" {size}\n"));
    }
    assert_eq!(answer.find_iter("dlsize").count(), 3);
}
