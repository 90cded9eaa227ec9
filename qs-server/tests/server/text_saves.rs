//! Loading the text `.sav` files of id's engines.

use insta::assert_snapshot;
use qs_runner::{Input, Level as _};
use qs_server::Game;

use crate::scene::{Scene, files, player};

const BLOCKS: &str = r#"{
"serverflags" "3.000000"
"leader" "3"
"gone" "1"
}
{
"classname" "worldspawn"
"model" "maps/annex.bsp"
"modelindex" "1.000000"
"solid" "4.000000"
}
{
"classname" "player"
"netname" "ranger"
"health" "42.000000"
"origin" "100.000000 90.000000 24.000000"
"owner" "3"
}
{
}
{
"message" "two\nlines é"
"model" "progs/late.mdl"
"modelindex" "77.000000"
"think" "report_move"
"nextthink" "50.260000"
"origin" "1.000000 2.000000 3.000000"
}
/*
// QuakeSpasm extended savegame
*/
"#;

fn save(version: u32, map: &str, blocks: &str) -> String {
    let (parms, styles) = ("7.000000\n".repeat(16), "m\n".repeat(63));
    format!("{version}\nAnnex_kills:__0/__3\n{parms}2\n{map}\n50.250000\nabc\n{styles}{blocks}")
}

fn game(file: &[u8]) -> Game {
    let mut files = files("hooked");
    files.add_memory([("s0.sav", file.to_vec())]);
    Game::new(files)
}

fn poke(scene: &mut Scene, place: &str) -> String {
    scene.step([Input::Console(format!("poke_ssqc {place}").into())])
}

#[test]
fn a_save_brings_back_its_entities_by_number_with_its_globals_and_its_player() {
    let mut scene = Scene::boot_game(game(save(5, "annex", BLOCKS).as_bytes()), "load s0", 1);
    assert_snapshot!(scene.step([]), @r"
    warning: s0: the program has no global `gone`
    1 2 3 after 0 0 0
    ");
    assert!(scene.clock.runner().is_in_game(player(1)));
    let places =
        ["1.health", "1.owner.message", "leader.modelindex", "2.health", "serverflags", "mapname"];
    assert_snapshot!(places.map(|place| poke(&mut scene, place)).concat(), @r"
    Result: 42
    Result: two\nlines é
    Result: 3
    warning: poke_ssqc: `2` is no entity
    Result: 3
    Result: annex
    ");
    let level = scene.clock.runner_mut().level_mut().unwrap();
    assert_eq!(level.outbox().lightstyle(0).unwrap().pattern, "abc".into());
    assert_eq!(level.console().variable("skill").unwrap().text(), "2");
    assert!((50.25..50.5).contains(&level.clock().time));
}

#[test]
fn a_save_loads_the_same_with_another_systems_line_endings() {
    let clean = save(5, "annex", BLOCKS);
    let ways =
        [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{clean}"), clean];
    let results = ways.map(|file| {
        let mut scene = Scene::boot_game(game(file.as_bytes()), "map rooms", 1);
        scene.step([]);
        scene.step([Input::Console("load s0.sav".into())]) + &poke(&mut scene, "leader.message")
    });
    assert!(
        results[0].contains("lines é") && results.iter().all(|it| *it == results[0]),
        "{results:?}"
    );
}

#[test]
fn a_bad_save_is_refused_by_name_and_the_game_goes_on() {
    let whole = save(5, "annex", BLOCKS);
    let bad = [
        save(667, "annex", BLOCKS),
        save(5, "nowhere", BLOCKS),
        save(5, "annex", "{\n}\n{\n}\n"),
        whole.replace("50.250000", "nan"),
        whole[..200].into(),
        whole[..whole.len() - 60].into(),
    ];
    let texts = bad.map(|file| {
        let mut scene = Scene::boot_game(game(file.as_bytes()), "map rooms", 1);
        scene.step([]);
        let text = scene.step([Input::Console("load s0".into())]);
        let console = scene.clock.runner().level().unwrap().console();
        assert_eq!(
            ["mapname", "deathmatch"].map(|it| console.variable(it).unwrap().text()),
            ["rooms", "1"]
        );
        text
    });
    assert_snapshot!(texts.concat(), @r#"
    warning: cannot load "s0": it is a text save of version 667, and qs reads versions 5 and 6
    warning: cannot load "s0": nowhere: no such map; did you mean novis?
    warning: cannot load "s0": it is cut short
    warning: cannot load "s0": it is damaged (bad time)
    warning: cannot load "s0": it is cut short
    warning: cannot load "s0": s0: line 106: the text ends before this entity's closing `}`
    "#);
}

#[test]
fn a_save_that_the_settings_or_the_program_cannot_take_leaves_the_game_as_it_was() {
    let crowded = save(5, "annex", &format!("{BLOCKS}{}", "{\n}\n".repeat(700)));
    let texts = ["pr_maxedicts 600", "progs maps/rooms.bsp"].map(|setting| {
        let mut scene = Scene::boot_game(game(crowded.as_bytes()), "map rooms", 1);
        scene.step([]);
        let text = scene.step([Input::Console(format!("{setting}; load s0").into())]);
        let console = scene.clock.runner().level().unwrap().console();
        assert_eq!(console.variable("deathmatch").unwrap().value(), 1.0);
        text
    });
    assert_snapshot!(texts.concat(), @r#"
    warning: cannot load "s0": a save can have 600 entities, by `pr_maxedicts`
    warning: cannot load "s0": maps/rooms.bsp: not a QuakeC program of version 6 or 7: its version is 29
    "#);
}

#[test]
fn a_served_save_keeps_its_players_name_and_waits_for_that_player() {
    let mut scene = Scene::boot_game(game(save(5, "annex", BLOCKS).as_bytes()), "load s0", 0);
    (0..50).for_each(|_| _ = scene.step([]));
    assert_eq!(poke(&mut scene, "1.netname"), "Result: ranger\n");
    assert!(scene.clock.runner().level().unwrap().clock().time < 50.3);
}
