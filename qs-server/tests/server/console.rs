//! Start-up, the server's commands, and the builtins that no conformance case pins.

use std::time::{Duration, UNIX_EPOCH};

use qs_runner::{Input, VirtualClock};
use qs_server::{Files, Game};

use crate::scene::{Scene, Transcript, files, player};

fn with(extra: &[(&str, &[u8])]) -> Files {
    let mut files = files("console");
    files.add_memory(extra.iter().map(|&(name, bytes)| (name, bytes.to_vec())));
    files
}

fn started(extra: &[(&str, &[u8])], console: &str) -> (Scene, String) {
    let mut scene = Scene::boot(with(extra), console, 0);
    let text = scene.step([]);
    (scene, text)
}

fn run(scene: &mut Scene, line: &str) -> String {
    scene.step([Input::Console(line.into())])
}

#[test]
fn set_wins_over_configs_wherever_it_stands_and_an_alias_may_name_the_map() {
    let rc: &[u8] = b"bind x y\r\nexec default.cfg\r\nstuffcmds\r\nalias startmap_dm map annex";
    let configs = [("QUAKE.RC", rc), ("default.cfg", b"// old\rset rounds 2\rskill 3")];
    let (_, text) = started(&configs, "");
    assert_eq!(text, "spawned annex, skill 3, rounds 2\n");

    let transcript = Transcript::default();
    let mut game = Game::new(with(&configs)).with_output(transcript.clone());
    ["map rooms", "set rounds 9"].iter().for_each(|line| game.queue(line));
    let options = game.boot(0).unwrap().unwrap();
    VirtualClock::new(game, options, 0).step();
    assert_eq!(transcript.take(), "spawned rooms, skill 3, rounds 9\n");
}

#[test]
fn a_variable_that_a_program_has_read_is_followed_through_every_change() {
    let (mut scene, _) = started(&[], "set dial 1; map rooms");
    let changes = ["", "", "dial 2", "sv turn", "unset dial", "set DIAL 7"];
    let seen = changes.map(|change| run(&mut scene, &format!("{change}; sv show_dial")));
    assert_eq!(seen.concat(), "1\n1\n2\n3\n0\n7\n");
}

#[test]
fn server_cfg_runs_in_place_of_quake_rc() {
    let (_, text) = started(&[("quake.rc", b"skill 3"), ("server.cfg", b"map rooms")], "");
    assert_eq!(text, "execing server.cfg\nspawned rooms, skill 0, rounds 0\n");
}

#[test]
fn a_vis_patch_that_does_not_fit_is_named_unless_patches_are_off() {
    let patch: [(&str, &[u8]); 1] = [("maps/rooms.vis", b"cut")];
    let spawned = "spawned rooms, skill 0, rounds 0\n";
    let warning = "warning: passed over maps/rooms.vis: entry 0: cut short\n";
    assert_eq!(started(&patch, "map rooms").1, format!("{warning}{spawned}"));
    assert_eq!(started(&patch, "mod_external_vis 0; map rooms").1, spawned);
}

#[test]
fn a_map_that_cannot_be_loaded_leaves_the_level_running() {
    let bad: [(&str, &[u8]); 3] = [
        ("maps/cut.bsp", b"\x1d\0\0\0"),
        ("maps/annex.ent", b"\"classname\" \"worldspawn\"\n}"),
        ("maps/strip.ent", b"// nothing\n"),
    ];
    let (mut scene, _) = started(&bad, "map rooms");
    for (map, cause) in [
        ("roms", "rooms"),
        ("cut", "maps/cut.bsp"),
        ("annex", "maps/annex.ent"),
        ("strip", "maps/strip.ent: there are no entities"),
    ] {
        let text = run(&mut scene, &format!("changelevel {map}; sv where"));
        let (warning, rest) = text.split_once('\n').unwrap();
        assert!(warning.starts_with("warning: ") && warning.contains(cause), "{text}");
        assert_eq!(rest, "rooms, rounds 0\n");
    }
    let text = run(&mut scene, "sv_loadentfiles 0; map annex");
    assert_eq!(text, "leaving rooms\nspawned annex, skill 0, rounds 0\n");
}

#[test]
fn the_program_hears_of_commands_restarts_and_the_end() {
    let (mut scene, _) = started(&[], "map rooms");
    assert_eq!(run(&mut scene, "sv_cmd a  \"b\""), "GameCommand: a  \"b\"\n");
    assert_eq!(run(&mut scene, "restart"), "leaving rooms\nspawned rooms, skill 0, rounds 0\n");
    assert_eq!(run(&mut scene, "quit"), "leaving rooms\n");
}

#[test]
fn a_kept_level_catches_up_with_its_autocvars() {
    let (mut scene, _) = started(&[], "map rooms");
    run(&mut scene, "changelevel annex door");
    run(&mut scene, "rounds 4");
    assert_eq!(run(&mut scene, "changelevel rooms door; sv where"), "rooms, rounds 4\n");
}

#[test]
fn an_operator_talks_to_players_and_kicks_them() {
    let mut scene = Scene::boot(files("console"), "map rooms", 2);
    scene.step([]);
    assert_eq!(run(&mut scene, "say \"good night\""), "console: good night\n");
    assert_eq!(run(&mut scene, "kick 9"), "warning: no player has the name or user id `9`\n");
    assert!(run(&mut scene, "kick 2").contains(" was kicked\n"));
    assert_eq!([1, 2].map(|number| scene.clock.runner().is_in_game(player(number))), [true, false]);
    assert!(
        run(&mut scene, "status").contains("players  : 1\nslot userid frags name\n   1      1")
    );
}

#[test]
fn editors_own_classes_spawn_in_a_game_that_lacks_them() {
    let text = b"{ classname worldspawn } { classname func_detail } \
                 { classname misc_model model \"a.mdl\" }";
    let (mut scene, text) = started(&[("maps/rooms.ent", text)], "sv_playerslots 1; map rooms");
    assert!(!text.contains("no spawn function"), "{text}");
    assert!(run(&mut scene, "edict 2").contains("\"solid\" \"4\""));
    assert_eq!(run(&mut scene, "edict 3"), "warning: there is no entity `3`\n");
    assert!(run(&mut scene, "precaches").contains(": a.mdl\n"));
}

#[test]
fn threads_keep_their_locals_and_lose_a_freed_self() {
    let world = [("maps/rooms.ent", &b"{ classname worldspawn }"[..])];
    let (mut scene, _) = started(&world, "sv_playerslots 1; map rooms");
    assert_eq!(run(&mut scene, "sv threads"), "parent\nchild: 7, self 2\n");
    assert_eq!((0..6).map(|_| scene.step([])).collect::<String>(), "");
    assert_eq!((0..6).map(|_| scene.step([])).collect::<String>(), "awake: 7, self 0\n");
}

#[test]
fn a_program_is_added_once_and_a_missing_one_is_a_warning() {
    let program = files("console").read("progs.dat").unwrap();
    let (mut scene, _) = started(&[("more.dat", &program)], "map rooms");
    let text = run(&mut scene, "sv programs");
    assert!(
        text.starts_with("0 1 1\nwarning: addprogs none.dat") && text.ends_with("-1\n"),
        "{text}"
    );
}

#[test]
fn extensions_are_reported_only_if_offered_and_nothing_reaches_the_network() {
    let (mut scene, _) = started(&[], "map rooms");
    assert_eq!(run(&mut scene, "sv extensions"), "1 0 0\n");
    assert_eq!(run(&mut scene, "set pr_ext_dp_qc_etos 0; sv extensions"), "0 0 0\n");
    assert!(run(&mut scene, "sv outside").ends_with("uri_get 0\n"));
}

#[test]
fn models_and_entities_can_be_named_by_number() {
    let (mut scene, _) = started(&[], "map rooms");
    assert_eq!(run(&mut scene, "sv numbers"), "0 a.mdl\n");
    assert_eq!(run(&mut scene, "sv slots"), "90 5 0\n");
}

#[test]
fn what_browsers_and_clients_read_is_in_the_serverinfo() {
    let (mut scene, _) = started(&[], "map rooms");
    for key in ["gameversion", "watervis", "allow_skybox", "fbskins"] {
        assert!(!run(&mut scene, "serverinfo").contains(key), "{key}");
        assert_eq!(run(&mut scene, &format!("{key} 1")), "");
        assert!(run(&mut scene, "serverinfo").contains(key), "{key}");
    }
}

#[test]
fn the_client_program_is_announced_by_checksum_and_size() {
    // MD4 of "abc" is a448017a af21d852 5fc10ae8 7aa6729d.
    let sum = 0x7a01_48a4_u32 ^ 0x52d8_21af ^ 0xe80a_c15f ^ 0x9d72_a67a;
    let (mut scene, _) = started(&[("csprogs.dat", b"abc")], "map rooms");
    assert_eq!(run(&mut scene, "sv client_program"), format!("{sum:#x} 0x3\n"));
}

#[test]
fn the_date_is_the_start_date_and_game_time() {
    let transcript = Transcript::default();
    let start = UNIX_EPOCH + Duration::from_secs(835_446_645);
    let mut game =
        Game::new(files("console")).with_output(transcript.clone()).with_start_date(start);
    game.queue("map rooms; defer 2.5 sv date");
    let options = game.boot(0).unwrap().unwrap();
    let mut clock = VirtualClock::new(game, options, 0);
    while clock.step() && clock.elapsed() < Duration::from_secs(3) {}
    assert!(transcript.take().ends_with("\n1996-06-22 12:30:47\n"));
}
