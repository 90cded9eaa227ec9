//! The rarer hooks, commands and fields by which a game and its players reach one another.

use glam::{Vec2, Vec3};
use insta::assert_snapshot;
use qs_network::protocol::{Cursor, Svc};
use qs_runner::{Buttons, Input, Level as _};
use qs_server::Files;

use crate::scene::{Scene, files, player};

pub fn hooked_files() -> Files {
    let mut files = files("hooked");
    let mut program = files.read("progs.dat").unwrap();
    program[4..8].copy_from_slice(&54730_u32.to_le_bytes());
    files.add_memory([("progs.dat", program)]);
    files
}

fn console(scene: &mut Scene, text: &str) -> String {
    scene.step([Input::Console(text.into())])
}

fn typed(scene: &mut Scene, from: u32, lines: &[&str]) -> String {
    scene.step(lines.iter().map(|&line| Input::ClientCommand(player(from), line.into())))
}

/// The prints and centerprints of a player's last packet.
fn read(scene: &Scene, by: u32) -> String {
    let texts = scene.packet(by).reliable.values().filter_map(|message| match message {
        Svc::Print { text, .. } | Svc::CenterPrint { text } => {
            Some(text.escape_ascii().to_string())
        }
        _ => None,
    });
    texts.collect::<Vec<_>>().join(" | ")
}

fn started(settings: &str, extra: &[(&str, &str)], players: u8) -> Scene {
    let mut files = hooked_files();
    files.add_memory(extra.iter().map(|(name, text)| (*name, text.as_bytes().to_vec())));
    let mut scene = Scene::boot(files, &format!("{settings}\nmap rooms"), players);
    (0..2).for_each(|_| _ = scene.step([]));
    scene
}

#[test]
fn a_game_can_refuse_a_scripted_player() {
    let mut scene = Scene::boot(hooked_files(), "set closed 1; map rooms", 1);
    assert_snapshot!(scene.step([]), @r#"
    warning: the game refused player 1: Not from local with CSQC 1.
    Client "Player" removed
    "#);
    assert_eq!(scene.clock.runner().players().count(), 0);
}

#[test]
fn user_cmd_gets_only_what_the_engine_lacks() {
    let mut scene = started("", &[], 1);
    assert_snapshot!(typed(&mut scene, 1, &["known \"a b\"; quit", "other", "msg"]), @r#"
    <known "a b"; quit> with <a b>
    <other> with <>
    "#);
    assert_snapshot!(read(&scene, 1), @r"Bad user command: other\n | current msg level is 0\n");
}

#[test]
fn a_change_of_a_key_is_told_once_with_both_values() {
    let mut scene = started("localinfo rj 1", &[], 1);
    let lines = ["setinfo team red", "setinfo team red", "setinfo *x 1", "name a;b"];
    let text =
        typed(&mut scene, 1, &lines) + &console(&mut scene, "localinfo rj 2; localinfo dq 1");
    assert_snapshot!(text + &scene.step([]), @r"
    1's team: <> to <red>
    Player changed their name to ab
    1's name: <Player> to <ab>
    local dq: <> to <1>
    local rj: <1> to <2>
    ");
}

#[test]
fn a_game_for_old_mvdsv_gets_chat_and_can_keep_it() {
    let lines = ["say hush", "say_team go", "setinfo team red"];
    assert_snapshot!(typed(&mut started("pr_imitatemvdsv -1", &[], 1), 1, &lines), @r"
    chat <hush> 0
    chat <go> 1
    (Player): go
    ");
    assert_eq!(typed(&mut started("", &[], 1), 1, &lines[..1]), "Player: hush\n");
}

#[test]
fn readcmd_runs_a_config_at_once_and_leaves_the_servers_commands_for_later() {
    let mut scene = started("cl_warncmd 0", &[("own.cfg", "set second 2")], 0);
    assert_snapshot!(console(&mut scene, "sv read"), @r"
    <1 2
    >2
    later 1
    ");
    assert_snapshot!(console(&mut scene, "sv note"), @r"
    3
    local a: <> to <1>
    later 3
    ");
}

#[test]
fn poke_follows_entities_and_names_what_is_wrong() {
    let mut scene = started("sv_cheats 1", &[], 1);
    let pokes = [
        "1.netname = \"a=b\"",
        "leader=1",
        "leader.origin='1 2 3'",
        "leader.owner.modelindex",
        "900.health=1",
        "time.health",
        "1.wealth",
        "wealth",
        "1.health=much",
        "",
    ];
    let text: String = pokes.map(|it| console(&mut scene, &format!("poke_ssqc {it}"))).concat();
    assert_snapshot!(text, @r"
    Result: a=b
    Player changed their name to a=b
    Result: 1
    Result: 1 2 3
    Result: 1
    warning: poke_ssqc: `900` is no entity
    warning: poke_ssqc: `time` is no entity
    warning: poke_ssqc: the program has no field `wealth`
    warning: poke_ssqc: the program has no global `wealth`
    warning: poke_ssqc: `much` is no value for `1.health`
    warning: poke_ssqc: the program has no global ``
    ");
    assert_snapshot!(console(&mut started("", &[], 1), "poke_ssqc 1.health=1; god 1"), @r"
    warning: `poke_ssqc` needs `sv_cheats 1` as a level starts
    warning: `god` needs `sv_cheats 1` as a level starts
    ");
}

#[test]
fn the_operator_and_a_player_can_cheat_where_that_is_allowed() {
    let mut scene = started("sv_cheats 1", &[], 1);
    console(&mut scene, "give 1 h 55; god 1");
    typed(&mut scene, 1, &["setpos 100 90 30", "setpos 1 2 nan", "6dof"]);
    assert_snapshot!(read(&scene, 1), @r"setpos 100 90 30 0 0 0\n | 6dof ON\n");
    assert_eq!(console(&mut scene, "poke_ssqc 1.health"), "Result: 55\n");
}

#[test]
fn a_cursor_reaches_the_fields_and_names_only_an_entity_in_use() {
    let mut scene = started("", &[], 2);
    let pointing = |entity| Cursor { screen: Vec2::new(0.5, -1.0), entity, ..Cursor::default() };
    let texts = [pointing(2), pointing(900), pointing(u32::MAX), Cursor::default()].map(|cursor| {
        scene.command(|it| it.cursor = cursor);
        scene.clock.step_with(|_, it| it.cursor = cursor, [Input::Console("sv cursor".into())]);
        scene.transcript.take()
    });
    assert_eq!(texts, ["0.5 -1 0 2 2\n", "0.5 -1 0 0 0\n", "0.5 -1 0 0 0\n", "0 0 0 0 0\n"]);
}

#[test]
fn a_chain_moves_with_its_leader() {
    let mut scene = started("sv_mintic 0.0625", &[], 0);
    assert_eq!(
        console(&mut scene, "sv chain") + &scene.step([]),
        "5 5 0 after 5 0 0\n10 5 0 after 10 0 0\n"
    );
}

#[test]
fn a_player_can_watch_and_play_again_but_not_at_once() {
    let mut scene = started("sv_mintic 0.1; sv_spectalk 0", &[], 2);
    assert_eq!(
        typed(&mut scene, 2, &["observe", "join", "observe", "ptrack 0"]),
        "stops playing\nwatches\n"
    );
    assert_snapshot!(read(&scene, 2), @r"Wait a moment before you change again.\n | You are a spectator already.\n");
    console(&mut scene, "sv tell");
    assert_eq!([read(&scene, 1), read(&scene, 2)], ["a print\\n | a centerprint"; 2]);
    typed(&mut scene, 2, &["setinfo sp 1", "say boo", "sayone 1 boo"]);
    assert_eq!(read(&scene, 1), "");
    console(&mut scene, "sv tell");
    assert_eq!(read(&scene, 2), "a centerprint");

    (0..20).for_each(|_| _ = scene.step([]));
    console(&mut scene, "password door");
    assert_eq!(typed(&mut scene, 2, &["join"]), "");
    console(&mut scene, "password none");
    assert_eq!(typed(&mut scene, 2, &["join"]), "stops watching\nplays\n");
}

#[test]
fn a_change_of_sides_does_not_end_a_silence() {
    let mut scene = started("", &[], 1);
    let text = typed(&mut scene, 1, &["say a"; 8]) + &typed(&mut scene, 1, &["observe", "say b"]);
    assert!(text.contains(": a") && text.contains("watches") && !text.contains(": b"), "{text}");
}

#[test]
fn a_player_whom_the_game_benches_on_arrival_gets_no_body() {
    let mut scene = started("set benched 1; sv_cheats 1", &[], 1);
    assert_eq!(console(&mut scene, "poke_ssqc 1.solid"), "Result: 0\n");
}

#[test]
fn a_spectator_reads_nothing_that_is_for_another() {
    for order in [[(1, "observe"), (2, "ptrack 0")], [(2, "ptrack 0"), (1, "observe")]] {
        let mut scene = started("", &[], 2);
        typed(&mut scene, 2, &["observe"]);
        order.into_iter().for_each(|(from, line)| _ = typed(&mut scene, from, &[line]));
        console(&mut scene, "sv tell");
        assert_eq!([read(&scene, 1), read(&scene, 2)], ["a print\\n | a centerprint", ""]);
    }
}

#[test]
fn the_rereleases_texts_are_in_each_players_language() {
    let texts = [
        ("localization/loc_english.txt", "got = \"You got the {0} {1}\"\nkey = \"key\""),
        ("localization/loc_german.txt", "got = \"{} erhalten\""),
    ];
    let mut scene = started("", &texts, 1);
    console(&mut scene, "sv translate");
    assert_eq!(read(&scene, 1), "You got the key $lacking");
    typed(&mut scene, 1, &["setinfo lang de_AT"]);
    console(&mut scene, "sv translate");
    assert_eq!(read(&scene, 1), "key erhalten");
}

#[test]
fn a_prompt_turns_a_step_and_a_press_into_an_impulse() {
    let mut scene = started("sv_cheats 1", &[], 1);
    console(&mut scene, "sv prompt");
    let origin = console(&mut scene, "poke_ssqc 1.origin");
    assert_eq!(read(&scene, 1), r"Team?\n\n\x8d red  \n  blue  ");
    (0..3).for_each(|_| _ = scene.command(|command| command.movement = Vec3::X * -200.0));
    scene.command(|command| command.buttons = Buttons::BUTTON0);
    assert_eq!(console(&mut scene, "poke_ssqc 1.impulse"), "Result: 102\n");
    assert_eq!(console(&mut scene, "poke_ssqc 1.origin"), origin);
}

#[test]
fn a_slow_game_takes_longer_and_its_players_cover_the_same_ground() {
    let walk = |speed: &str| {
        let mut scene = started(&format!("sv_mintic 0.02; sv_gamespeed {speed}"), &[], 1);
        let before = scene.clock.elapsed();
        (0..10).for_each(|_| _ = scene.command(|command| command.movement = Vec3::X * 200.0));
        let level = scene.clock.runner().level().unwrap();
        let key = level.serverinfo().find(|(key, _)| key == b"*gamespeed").map(|it| it.1.to_vec());
        ((scene.clock.elapsed() - before).as_millis(), level.body(player(1)).eye.x, key)
    };
    let (usual, slow) = (walk("1"), walk("0.5"));
    assert!(usual.1 > 80.0);
    assert_eq!((usual.0, &usual.2), (200, &None));
    assert_eq!(slow, (400, usual.1, Some(b"50".to_vec())));
    assert_eq!(walk("0"), usual);
}

#[test]
fn a_picture_goes_to_all_or_to_one_with_a_bias_from_the_middle() {
    let mut scene = started("", &[], 2);
    console(&mut scene, "sv picture");
    let shown = [1, 2].map(|by| {
        scene.packet(by).reliable.values().map(|it| format!("{by} {it}\n")).collect::<String>()
    });
    assert_snapshot!(shown.concat(), @r#"
    1 svcfte_showpic zone=4 label="a" picture="gfx/a.lmp" x=7999 y=8002
    1 svcfte_movepic label="a" zone=5 x=8003 y=4
    2 svcfte_showpic zone=4 label="a" picture="gfx/a.lmp" x=7999 y=8002
    "#);
}

#[test]
fn the_operator_can_rename_a_player_and_set_a_light() {
    let mut scene = started("", &[], 1);
    let text = "renameclient 1 Quiet; sv_lightstyle 3 abc; sv_lightstyle 3; sv_lightstyle 256 a";
    assert_snapshot!(console(&mut scene, text), @r"
    Player changed their name to Quiet
    Style 3: abc
    warning: sv_lightstyle takes a style up to 255, and up to 64 letters
    ");
}
