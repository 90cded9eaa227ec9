//! Which level a command leads to, and what has run before it spawns.

use std::time::Duration;

use qs_runner::{Input, Status};

use crate::scene::{Scene, files};

fn run(scene: &mut Scene, text: &str) -> String {
    scene.step([Input::Console(text.into())])
}

fn held(boot: &str, typed: &str) -> Scene {
    let mut scene = Scene::boot(files("console"), boot, 0);
    scene.clock.runner_mut().step(Duration::ZERO, [Input::Console(typed.into())]);
    scene
}

#[test]
fn text_for_a_held_runner_runs_before_worldspawn_unless_it_needs_the_level() {
    let typed = r#"set rounds 2; sv_cmd a  "b"; sv_cmd "c;quit"; wait; skill 3"#;
    let mut scene = held("map rooms; set rounds 5; sv where", typed);
    assert_eq!(scene.clock.runner().levels().console().variable("rounds").unwrap().text(), "2");
    insta::assert_snapshot!(scene.step([]), @r#"
    spawned rooms, skill 3, rounds 2
    rooms, rounds 5
    GameCommand: a  "b"
    GameCommand: "c;quit"
    "#);
}

#[test]
fn a_held_runner_can_be_given_another_first_map_or_told_to_quit() {
    let mut scene = held("map rooms", "map annex; set rounds 1; sv where");
    assert_eq!(scene.clock.runner().status(), Status::Held);
    assert_eq!(scene.step([]), "spawned annex, skill 0, rounds 0\nannex, rounds 1\n");

    let mut scene = held("map rooms", "quit");
    assert_eq!((scene.step([]), scene.clock.runner().status()), (String::new(), Status::Quit));
}

#[test]
fn a_kept_level_is_found_however_its_map_is_typed() {
    let mut scene = Scene::new("console", 0);
    run(&mut scene, "changelevel maps/annex.bsp door");
    assert_eq!(run(&mut scene, "changelevel rooms.bsp door; sv where"), "rooms, rounds 0\n");
    assert_eq!(run(&mut scene, "changelevel annex door; sv where"), "annex, rounds 0\n");
}

#[test]
fn the_variant_of_a_map_outlasts_a_save_and_a_restart() {
    let mut files = files("console");
    files.add_memory([("maps/rooms#night.ent", &b"{ classname worldspawn message dark }"[..])]);
    let mut scene = Scene::boot(files, "map rooms#night", 0);
    scene.step([]);
    let text = run(&mut scene, "save s; load s; map_restart initial");
    assert!(text.ends_with("spawned rooms, skill 0, rounds 0\n"), "{text}");
    assert_eq!(qs_runner::Level::name(scene.clock.runner().level().unwrap()), b"dark");
}

#[test]
fn restart_loads_what_the_level_was_last_saved_as_or_loaded_from() {
    let spawns = |lines: &str| {
        let mut scene = Scene::new("console", 0);
        run(&mut scene, lines);
        run(&mut scene, "restart").contains("spawned")
    };
    let reloaded = ["save s", "save s; map annex; load s", "save s; restart"];
    assert_eq!(reloaded.map(spawns), [false; 3]);
    let returned = "save s; changelevel annex door; changelevel rooms door";
    let afresh = ["save no/such", "save s; map rooms", "save s; map_restart initial", returned];
    assert_eq!(afresh.map(spawns), [true; 4]);
}

#[test]
fn the_next_level_keeps_the_program_and_reads_variables_as_they_now_are() {
    let game = qs_server::Game::new(files("console")).with_jit(quakec_vm::Jit::Always);
    let mut scene = Scene::boot_game(game, "skill 1; map rooms", 0);
    scene.step([]);
    let program = |scene: &Scene| scene.clock.runner().level().unwrap().machine().progs().clone();
    let steps =
        ["map rooms", "skill 2; save s; map annex", "load s", "skill 3; map annex", "restart"];
    let spawned = steps.map(|text| {
        let before = program(&scene);
        let printed = run(&mut scene, text) + &scene.step([]);
        assert!(text == "load s" || std::sync::Arc::ptr_eq(&before, &program(&scene)), "{text}");
        printed.split_once("skill ").map(|(_, rest)| rest[..1].to_owned()).unwrap_or_default()
    });
    assert_eq!(spawned, ["1", "2", "", "3", "3"]);
}
