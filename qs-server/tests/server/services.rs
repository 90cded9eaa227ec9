//! Pauses, redirected commands, watchpoints, early precaches and requests to other machines.

use std::net::UdpSocket;
use std::time::Duration;

use qs_runner::{Input, Level};
use qs_server::Game;

use crate::scene::{Scene, files, hex, player};

fn run(scene: &mut Scene, line: &str) -> String {
    scene.step([Input::Console(line.into())])
}

fn pause(scene: &mut Scene) -> String {
    scene.step([Input::ClientCommand(player(1), "pause".into())])
}

fn reliable(scene: &Scene) -> String {
    String::from_utf8_lossy(&scene.packet(1).reliable.iter().collect::<Vec<_>>().concat()).into()
}

#[test]
fn the_maps_models_replace_those_of_init_and_a_starred_name_is_no_file() {
    let mut scene =
        Scene::boot(files("services"), "sv_gameplayfix_setmodelrealbox 1; map rooms", 0);
    let start = scene.step([]);
    assert!(start.contains("second.mdl: not found") && !start.contains("third"), "{start}");
    let list = "model 1: maps/rooms.bsp\nmodel 2: *1\nmodel 3: *S:third\nmodel 4: first.mdl\n";
    assert!(run(&mut scene, "precaches").starts_with(list));
    assert!(run(&mut scene, "status").contains("models   : 5\nsounds   : 1\n"));
}

#[test]
fn held_weapons_are_numbered_as_the_level_starts_and_log_keeps_its_number() {
    let mut scene = Scene::boot(files("services"), "map rooms", 0);
    assert!(scene.step([]).contains("held 0 1"));
    let text = run(&mut scene, "sv weapons");
    assert!(text.starts_with("1 0.693\n") && text.contains("has already started"), "{text}");
}

#[test]
fn a_pause_stops_time_and_commands_but_not_packets_or_the_console() {
    let mut scene = Scene::new("services", 1);
    assert_eq!(run(&mut scene, "sv halt; sv halt; in 0.05 echo later"), "was 0\nwas 1\n");
    assert!(hex(&scene.packet(1).reliable).ends_with("1801"));
    let (before, sequence) = (run(&mut scene, "sv progress"), scene.packet(1).sequence);
    assert_eq!((0..5).map(|_| scene.step([])).collect::<String>(), "later\n");
    assert_eq!(scene.packet(1).sequence, sequence + 5);
    assert_eq!(
        run(&mut scene, "sv progress; set patience 0.1"),
        format!("{before}paused for 0.104\n")
    );
    assert!(hex(&scene.packet(1).reliable).ends_with("1800"));
    scene.step([]);
    assert_ne!(run(&mut scene, "sv progress"), before);
}

#[test]
fn a_pause_by_the_real_clock_leaves_no_time_to_catch_up() {
    let mut scene = Scene::new("services", 1);
    (0..30).for_each(|_| _ = scene.step([]));
    run(&mut scene, "set patience 5; sv halt");
    let runner = scene.clock.runner_mut();
    let before = runner.level().unwrap().clock();
    (0..=5).for_each(|second| runner.step(Duration::from_secs(second), []));
    assert!(!runner.is_paused());
    assert_eq!(runner.level().unwrap().clock(), before);
}

#[test]
fn a_player_pauses_if_the_rules_and_the_program_agree() {
    let mut scene = Scene::boot(files("services"), "deathmatch 1; set stubborn 1; map rooms", 1);
    scene.step([]);
    assert_eq!(pause(&mut scene), "");
    assert!(reliable(&scene).contains("Can't pause. Not allowed"));
    run(&mut scene, "pausable 1");
    assert_eq!(pause(&mut scene), "1 wants 1\n");
    assert!(!scene.clock.runner().is_paused());
    run(&mut scene, "stubborn 0");
    assert!(pause(&mut scene).ends_with(" paused the game\n") && scene.clock.runner().is_paused());
    let left = scene.step([Input::Leave(player(1))]);
    assert!(left.ends_with("0 wants 0\npause released due to empty server\n"), "{left}");
}

#[test]
fn a_redirected_statement_prints_to_its_player_and_cannot_read_passwords() {
    let mut scene = Scene::new("services", 1);
    let mut told = |statement: &str| {
        let line = format!("rcon_password secret; set subject \"{statement}\"; sv redirect");
        assert!(run(&mut scene, &line).lines().all(|line| line.starts_with("warning: ")));
        scene.step([]);
        reliable(&scene)
    };
    assert!(told("echo one; echo two").contains("one; echo two\n"));
    assert!(told("status").contains("players  : 1\n"));
    assert!(!told("rcon_password").contains("secret"));
    run(&mut scene, "sv misdirect");
    assert!(scene.error().starts_with("redirectcmd: the entity is not a player"));
}

#[test]
fn a_watchpoint_reports_each_change_once() {
    let mut scene = Scene::new("services", 0);
    assert_eq!(run(&mut scene, "sv change; sv watch"), "");
    assert_eq!(run(&mut scene, "sv change"), "Watch point \"watched\" changed from 1.5 to 3.\n");
    assert_eq!(scene.step([]), "");
}

#[test]
fn only_an_operator_lets_a_program_send_packets() {
    let mock = UdpSocket::bind("127.0.0.1:0").unwrap();
    mock.set_nonblocking(true).unwrap();
    let (line, mut packet) =
        (format!("set subject {}; sv send", mock.local_addr().unwrap()), [0; 16]);

    let refused = run(&mut Scene::new("services", 0), &line);
    assert!(
        refused.contains("has not let the program") && refused.contains("sent 1\n"),
        "{refused}"
    );
    assert!(mock.recv(&mut packet).is_err());

    let mut scene =
        Scene::boot_game(Game::new(files("services")).with_network_access(true), "map rooms", 0);
    scene.step([]);
    assert_eq!(run(&mut scene, &line), "sent 0\n");
    mock.set_nonblocking(false).unwrap();
    let length = mock.recv(&mut packet).unwrap();
    assert_eq!(&packet[..length], b"\xff\xff\xff\xffhello");
}

#[test]
fn without_the_network_only_numbers_resolve() {
    let mut scene = Scene::new("services", 0);
    assert_eq!(run(&mut scene, "set subject 127.0.0.1; sv resolve"), "[127.0.0.1:27500]\n");
    assert_eq!(run(&mut scene, "set subject [::1]:5; sv resolve"), "[[::1]:5]\n");
    assert!(run(&mut scene, "set subject localhost; sv resolve").contains("[]\n"));
}
