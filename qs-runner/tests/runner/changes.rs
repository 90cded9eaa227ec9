//! The kinds of level change, and the cache of kept levels and saves.

use insta::assert_snapshot;
use qs_animation::Pose;
use qs_runner::{Input, LevelId, Options, Status};

use crate::game::Host;
use crate::scene::{ONE, Scene, TWO};

/// The calls whose notes start with one of `words`.
fn calls_of(scene: &mut Scene, words: &[&str]) -> String {
    let calls = scene.calls();
    let wanted = calls.lines().filter(|line| words.iter().any(|word| line.starts_with(word)));
    wanted.collect::<Vec<_>>().join("\n")
}

#[test]
fn a_change_that_the_program_asks_for_is_followed_between_server_frames() {
    let mut scene = Scene::playing(2);
    scene.room().score = 5;
    scene.room().spawn(None);
    scene.on("command", |room| room.host.console.push_back("changelevel annex".into()));
    scene.now += std::time::Duration::from_millis(20);
    scene.command(ONE, 2);
    assert_snapshot!(scene.calls(), @r"
    command 1 #2 of 10 ms at 1.320
    frame of 0.020 from 1.300
    send 256 to 1
    carry for NextLevel
    leave rooms: Replaced
    release rooms
    open annex
    enter fresh annex with players [1, 2], score 5, memory 0
    ");
}

#[test]
fn each_player_gets_a_last_packet_of_reliable_messages_then_changing_then_the_next_level() {
    let mut scene = Scene::playing(2);
    scene.on("carry", |room| {
        room.outbox.reliable(ONE, b"farewell");
        room.outbox.datagram(ONE, b"lost");
    });
    scene.on("enter", |room| room.outbox.set_lightstyle(0, b"m", None));
    scene.console("changelevel annex");
    assert_snapshot!(scene.sent(), @r#"
    1: snapshot 1 rooms, packet #1, reliable farewell
    2: snapshot 1 rooms, packet #1
    1: Changing("annex")
    2: Changing("annex")
    1: serverdata 2 annex
    1: snapshot 2 annex, style 0=m
    2: serverdata 2 annex
    2: snapshot 2 annex, style 0=m
    "#);
}

#[test]
fn the_next_level_starts_paused_and_without_the_players() {
    let mut scene = Scene::playing(1);
    scene.console("changelevel annex");
    scene.forget();
    scene.command(ONE, 2);
    scene.wait(1000);
    assert_eq!(scene.calls() + &scene.sent(), "");
    scene.begin(ONE);
    assert!(scene.calls().starts_with("connect 1"));
}

#[test]
fn the_clock_waits_while_a_level_loads() {
    let mut scene = Scene::playing(1);
    scene.console("changelevel annex");
    assert!(scene.runner.next_step().unwrap() <= scene.now);
    scene.now += std::time::Duration::from_millis(150);
    scene.begin(ONE);
    assert_eq!(scene.room().clock.host, 1.3);
}

#[test]
fn through_a_landmark_the_players_are_taken_out_and_the_level_is_kept() {
    let mut scene = Scene::playing(2);
    scene.on("disconnect 2", |room| room.outbox.reliable(ONE, b"two has left"));
    scene.console("changelevel annex gate");
    assert_snapshot!(scene.calls(), @r"
    carry for NextLevel
    disconnect 1
    disconnect 2
    leave rooms: Kept
    open annex
    enter fresh annex at gate with players [1, 2], score 0, memory 0
    ");
    assert!(scene.sent().starts_with("1: snapshot 1 rooms, packet #1, reliable two has left\n"));
}

#[test]
fn a_kept_level_comes_back_as_it_was_left_with_its_own_time_and_a_new_number() {
    let mut scene = Scene::playing(1);
    scene.room().memory = 7;
    scene.wait(50);
    scene.console("changelevel annex gate");
    scene.begin(ONE);
    scene.wait(300);
    scene.room().score = 2;
    scene.forget();
    scene.console("changelevel rooms door");
    scene.begin(ONE);
    scene.wait(20);
    assert_snapshot!(scene.calls(), @r"
    carry for NextLevel
    disconnect 1
    leave annex: Kept
    enter kept rooms at door with players [1], score 2, memory 7
    connect 1 csqc=true
    command 1 #0 of 0 ms at 1.350
    frame of 0.020 from 1.350
    ");
    assert_eq!(scene.runner.level_id(), Some(LevelId::new(3)));
}

#[test]
fn what_a_player_holds_and_was_sent_starts_empty_on_a_kept_level_too() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(Some(Pose::new(0.0, 0.0)));
    scene.room().outbox.set_lightstyle(0, b"m", None);
    scene.wait(20);
    scene.command(ONE, 2);
    scene.room().outbox.datagram(ONE, b"stale");
    scene.console("changelevel annex gate\nchangelevel rooms gate");
    scene.begin(ONE);
    scene.command(ONE, 3);
    let sent = scene.sent();
    assert_snapshot!(&sent[sent.find("1: serverdata 3").unwrap()..], @r"
    1: serverdata 3 rooms
    1: snapshot 3 rooms, style 0=m
    1: snapshot 3 rooms, packet #3, reliable 8\0\0\0\0, 256 whole, 256 plays 0 at rate 0.0 from 1.320
    ");
}

#[test]
fn a_kept_level_leaves_the_cache_when_it_is_entered() {
    let mut scene = Scene::playing(1);
    scene.console("changelevel annex gate\nchangelevel rooms gate\nrestart");
    assert_snapshot!(calls_of(&mut scene, &["enter", "release"]), @r"
    enter fresh annex at gate with players [1], score 0, memory 0
    enter kept rooms at gate with players [1], score 0, memory 0
    release rooms
    enter fresh rooms at gate with players [1], score 0, memory 0
    ");
}

#[test]
fn a_landmark_to_the_same_map_resumes_it() {
    let mut scene = Scene::playing(1);
    scene.room().memory = 7;
    scene.console("changelevel rooms gate");
    assert_snapshot!(calls_of(&mut scene, &["open", "enter", "release"]), @r"enter kept rooms at gate with players [1], score 0, memory 7");
}

#[test]
fn a_program_that_saves_levels_has_the_level_saved_after_its_players_are_taken_out() {
    let mut scene = Scene::playing(1);
    scene.host().saves_itself = true;
    scene.console("changelevel annex gate");
    assert_snapshot!(scene.calls(), @r"
    carry for NextLevel
    disconnect 1
    save rooms
    leave rooms: Saved
    release rooms
    open annex
    enter fresh annex at gate with players [1], score 0, memory 0
    ");
}

#[test]
fn a_saved_level_starts_afresh_and_is_restored_from_its_latest_save() {
    let mut scene = Scene::playing(1);
    scene.host().saves_itself = true;
    scene.wait(50);
    for memory in [7, 8] {
        scene.room().memory = memory;
        scene.console("changelevel annex gate\nchangelevel rooms door");
    }
    scene.begin(ONE);
    scene.wait(20);
    assert_snapshot!(calls_of(&mut scene, &["open rooms", "enter saved rooms", "frame", "forget"]), @r"
    frame of 0.050 from 1.300
    open rooms
    enter saved rooms at door with players [1], score 0, memory 7
    open rooms
    enter saved rooms at door with players [1], score 0, memory 8
    frame of 0.020 from 1.350
    ");
}

#[test]
fn without_a_landmark_the_level_left_and_the_kept_levels_are_released() {
    let mut scene = Scene::playing(1);
    scene.room().memory = 7;
    scene.console("changelevel annex gate");
    scene.forget();
    scene.console("changelevel rooms");
    assert_snapshot!(scene.calls(), @r"
    carry for NextLevel
    leave annex: Replaced
    release annex
    release rooms
    open rooms
    enter fresh rooms with players [1], score 0, memory 0
    ");
}

#[test]
fn without_a_landmark_the_saves_are_forgotten() {
    let mut scene = Scene::playing(1);
    scene.host().saves_itself = true;
    scene.console("changelevel annex gate\nchangelevel cellar\nchangelevel rooms gate");
    assert_snapshot!(calls_of(&mut scene, &["enter", "forget"]), @r"
    enter fresh annex at gate with players [1], score 0, memory 0
    forget rooms
    enter fresh cellar with players [1], score 0, memory 0
    enter fresh rooms at gate with players [1], score 0, memory 0
    ");
}

#[test]
fn a_new_game_keeps_the_players_and_no_level_even_with_a_landmark() {
    let mut scene = Scene::playing(2);
    scene.room().score = 5;
    scene.console("changelevel annex gate");
    scene.forget();
    scene.console("map rooms gate");
    assert_snapshot!(scene.calls(), @r"
    carry for NewGame
    leave annex: Replaced
    release annex
    release rooms
    open rooms
    enter fresh rooms at gate with players [1, 2], score 0, memory 0
    ");
}

#[test]
fn a_restart_repeats_the_arrival_and_spares_the_kept_levels() {
    let mut scene = Scene::playing(1);
    (scene.room().score, scene.room().memory) = (5, 7);
    scene.console("changelevel annex gate");
    (scene.room().score, scene.room().memory) = (9, 8);
    scene.forget();
    scene.console("restart\nchangelevel rooms door");
    assert_snapshot!(scene.calls(), @r"
    carry for Restart
    leave annex: Replaced
    release annex
    open annex
    enter fresh annex at gate with players [1], score 5, memory 0
    carry for NextLevel
    leave annex: Kept
    enter kept rooms at door with players [1], score 5, memory 7
    ");
}

#[test]
fn a_restart_of_a_saved_level_returns_to_its_save() {
    let mut scene = Scene::playing(1);
    scene.host().saves_itself = true;
    scene.room().memory = 7;
    scene.console("changelevel annex gate\nchangelevel rooms door");
    scene.room().memory = 8;
    scene.forget();
    scene.console("restart");
    assert_snapshot!(calls_of(&mut scene, &["save", "enter"]), @r"enter saved rooms at door with players [1], score 0, memory 7");
}

#[test]
fn every_level_has_the_same_long_lived_state() {
    let mut scene = Scene::playing(1);
    scene.host().info.insert("season", "winter".into());
    scene.console("changelevel annex gate\nchangelevel rooms gate\nrestart\nmap cellar");
    let info = scene.last_snapshot().serverinfo;
    assert_eq!(format!("{info:?}"), r#"{"mapname": "cellar", "season": "winter"}"#);
}

#[test]
fn console_text_after_a_change_and_text_queued_while_spawning_run_once_the_level_has_started() {
    let mut scene = Scene::playing(1);
    scene.on("enter", |room| room.host.console.push_back("spawned".into()));
    scene.console("before\nchangelevel annex\nafter");
    assert_snapshot!(calls_of(&mut scene, &["enter", "console"]), @r"
    console `before` on rooms
    enter fresh annex with players [1], score 0, memory 0
    console `after` on annex
    console `spawned` on annex
    ");
}

#[test]
fn a_level_that_restarts_as_it_spawns_cannot_stall_a_step() {
    let mut scene = Scene::playing(1);
    scene.on("enter", |room| room.host.console.push_back("restart".into()));
    scene.console("restart");
    assert_eq!(scene.runner.status(), Status::Running);
    scene.input(Input::Console("quit".into()));
    assert_eq!(scene.runner.status(), Status::Quit);
}

#[test]
fn a_player_whose_slot_the_next_level_lacks_is_dropped() {
    let mut scene = Scene::playing(2);
    scene.host().bot = Some(TWO);
    scene.console("changelevel annex");
    assert!(scene.sent().contains("2: Changing(\"annex\")\n2: Dropped\n1: serverdata 2 annex"));
    assert!(scene.runner.players().eq([ONE]));
}

#[test]
fn past_256_kept_or_saved_levels_the_one_that_is_left_is_released() {
    for (saves_itself, why) in [(false, "Kept"), (true, "Saved")] {
        let mut scene = Scene::playing(1);
        scene.host().saves_itself = saves_itself;
        (1..=255).for_each(|map| scene.console(&format!("changelevel {map} door")));
        scene.forget();
        scene.console("changelevel 256 door\nchangelevel 1 door\nchangelevel 2 door");
        let expected = format!("leave 255: {why}\nleave 256: Replaced\nleave 1: {why}");
        assert_eq!(calls_of(&mut scene, &["leave"]), expected);
    }
}

#[test]
fn console_text_past_8_mib_does_not_wait_for_the_first_level() {
    let mut scene = Scene::with(Host::default(), Options::new("rooms").held(true));
    let long = "x".repeat(5 << 20);
    [&long, &long, "short"].into_iter().for_each(|text| scene.console(text));
    scene.input(Input::Load);
    let calls = calls_of(&mut scene, &["console"]);
    assert_eq!(calls.replace(&long, "long"), "console `long` on rooms\nconsole `short` on rooms");
}

#[test]
fn a_restart_whose_saved_game_is_refused_starts_the_level_again() {
    let mut scene = Scene::playing(1);
    scene.console("restart missing");
    assert_eq!(calls_of(&mut scene, &["carry", "open"]), "carry for Restart\nopen rooms");
}
