//! Starting a level, bringing players in, and running their commands and requests.

use std::time::Duration;

use bstr::ByteSlice;
use glam::vec3;
use insta::assert_snapshot;
use qs_runner::{Buttons, Event, Input, Level, Message, Runner, Text, Tics, Value};
use qs_server::Game;

use crate::scene::{Scene, Transcript, files, player, request};

/// The lines of `text` that start with one of `prefixes`.
fn only(text: &str, prefixes: &[&str]) -> String {
    let wanted = |line: &&str| prefixes.iter().any(|prefix| line.starts_with(prefix));
    text.lines().filter(wanted).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_level_starts_with_init_initents_the_map_and_two_settling_frames() {
    let mut scene = Scene::boot(files("lifecycle"), "map rooms", 0);
    assert_snapshot!(scene.step([]), @"
    init: self 0, time 0
    initents: time 1, rooms, deathmatch 1, coop 0
    worldspawn: maps/rooms.bsp, skill 0
    StartFrame: time 1, frametime 0.1
    StartFrame: time 1.1, frametime 0.1
    StartFrame: time 1.2, frametime 0.013
    ");
    assert_eq!(scene.clock.runner().level().unwrap().clock().host, 1.3);
}

#[test]
fn a_quakeworld_program_gets_a_start_frame_at_time_0_before_its_map() {
    let mut files = files("lifecycle");
    let mut progs = files.read("progs.dat").unwrap();
    progs[4..8].copy_from_slice(&54730u32.to_le_bytes());
    files.add_memory([("progs.dat", progs)]);
    let text = Scene::boot(files, "map rooms", 0).step([]);
    assert!(text.contains("coop 0\nStartFrame: time 0, frametime 0\nworldspawn"), "{text}");
}

#[test]
fn a_program_whose_functions_have_no_named_globals_gets_the_same_calls() {
    const FUNCTION: u8 = 6;
    let mut stripped = files("lifecycle");
    let mut progs = stripped.read("progs.dat").unwrap();
    let [start, count] =
        [16, 20].map(|at| u32::from_le_bytes(*progs[at..].first_chunk().unwrap()) as usize);
    for definition in progs[start..].chunks_mut(8).take(count).filter(|bytes| bytes[0] == FUNCTION)
    {
        definition[4..].fill(0);
    }
    stripped.add_memory([("progs.dat", progs)]);
    let calls = |files| Scene::boot(files, "map rooms", 1).step([]);
    assert_eq!(calls(stripped), calls(files("lifecycle")));
}

#[test]
fn coop_is_set_instead_of_deathmatch_and_skill_becomes_1_outside_deathmatch() {
    let start = |console| {
        only(&Scene::boot(files("lifecycle"), console, 0).step([]), &["initents", "worldspawn"])
    };
    assert_snapshot!(start("coop 1; map rooms"), @"
    initents: time 1, rooms, deathmatch 0, coop 1
    worldspawn: maps/rooms.bsp, skill 0
    ");
    assert_snapshot!(start("deathmatch 0; map rooms"), @"
    initents: time 1, rooms, deathmatch 0, coop 0
    worldspawn: maps/rooms.bsp, skill 1
    ");
}

#[test]
fn serverdata_names_the_level_and_has_the_info_keys_but_mapname() {
    let mut scene = Scene::boot(files("lifecycle"), "sv_cheats 1; map rooms gate", 1);
    scene.step([]);
    let Some(Message::ServerData(data)) = scene.messages(1).next() else { panic!("no serverdata") };
    assert_eq!(
        (&*data.levelname, &*data.model_names),
        (&b"rooms"[..], &["maps/rooms.bsp", "*1"].map(Text::from)[..])
    );
    let key = |key: &str| data.serverinfo.get(key.as_bytes()).map(Text::to_string);
    assert_eq!(
        ["map", "*cheats", "*startspot"].map(|name| key(name).unwrap()),
        ["rooms", "ON", "gate"]
    );
    assert_eq!(["mapname", "*bspversion"].map(key), [None, None]);
}

#[test]
fn a_half_life_map_is_announced_by_its_version() {
    let mut files = files("lifecycle");
    let mut map = files.read("maps/rooms.bsp").unwrap();
    map[0] = 30;
    files.add_memory([("maps/rooms.bsp", map)]);
    let mut scene = Scene::boot(files, "map rooms", 0);
    scene.step([]);
    let level = scene.clock.runner().level().unwrap();
    assert!(level.console().serverinfo().any(|(key, value)| key == "*bspversion" && value == "30"));
}

#[test]
fn player_slots_are_players_and_spectators_held_to_32_to_255_unless_set() {
    let slots = |console: &str| {
        let mut scene = Scene::boot(files("lifecycle"), &format!("{console}; map rooms"), 0);
        scene.step([]);
        // The world, and the map's two other entities.
        scene.clock.runner().level().unwrap().entities().count() - 3
    };
    assert_eq!(
        ["", "maxclients 40", "maxclients 300", "sv_playerslots 2"].map(slots),
        [32, 48, 255, 2]
    );
}

#[test]
fn the_variables_have_the_defaults_of_a_dedicated_server() {
    let game = Game::new(files("lifecycle"));
    let names = [
        "deathmatch",
        "coop",
        "skill",
        "maxclients",
        "maxspectators",
        "sv_calcphs",
        "sv_maxvelocity",
        "sv_bigcoords",
    ];
    assert_eq!(
        names.map(|name| game.console().variable(name).unwrap().text()),
        ["1", "", "", "8", "8", "2", "10000", "1"]
    );
}

#[test]
fn the_clock_follows_its_three_variables() {
    let mut scene = Scene::new("lifecycle", 0);
    assert_eq!(scene.clock.runner().level().unwrap().tics(), Tics::new(0.013, 0.1, 3));
    scene.step([Input::Console("sv_mintic 0.02; sv_maxtic 0.5; sv_limittics 7".into())]);
    assert_eq!(scene.clock.runner().level().unwrap().tics(), Tics::new(0.02, 0.5, 7));
}

#[test]
fn more_players_raise_maxclients_and_fewer_do_not_lower_it() {
    let maxclients = |players| {
        let scene = Scene::boot(files("lifecycle"), "map rooms", players);
        scene.clock.runner().levels().console().variable("maxclients").unwrap().integer()
    };
    assert_eq!([2, 40].map(maxclients), [8, 40]);
}

#[test]
fn a_player_who_has_not_connected_does_not_think() {
    let transcript = Transcript::default();
    let mut game = Game::new(files("lifecycle")).with_output(transcript.clone());
    game.queue("map rooms");
    let options = game.boot(1).unwrap().unwrap().pause_when_empty(false);
    let mut runner = Runner::new(game, options);
    transcript.take();
    runner.step(Duration::ZERO, [Input::Subscribe(player(1))]);
    assert_eq!(runner.players().count(), 1);
    assert_eq!(transcript.take(), "StartFrame: time 1.2, frametime 0.1\n");
}

#[test]
fn a_player_gets_new_parms_connects_is_put_in_and_runs_an_empty_command() {
    let mut scene = Scene::boot(files("lifecycle"), "sv_maxspeed 250; map rooms", 1);
    let text = scene.step([]);
    let joining = &text[text.find("SetNewParms").unwrap()..text.find("PlayerPostThink").unwrap()];
    assert_snapshot!(joining, @"
    SetNewParms: self 1, time 1.2
    ClientConnect: self 1, time 1.2
      csqc 1, Player, colormap 1, gravity 1, maxspeed 250, movetype 8
      parms 1 64 new, serverflags 0
    PutClientInServer: self 1, time 1.2
    PlayerPreThink: self 1, time 1.3
    command 0: 0 s, angles 0 0 0, move 0 0 0, buttons 0, impulse 0
      v_angle 0 0 0, movement 0 0 0, angles -0 0 0, impulse 0
      buttons 000000000
    ");
}

#[test]
fn a_second_begin_runs_restore_game() {
    let mut scene = Scene::new("lifecycle", 1);
    let level = scene.clock.runner().level_id().unwrap();
    let text = scene.step([Input::Begin { player: player(1), level, csqc: true }]);
    assert_snapshot!(only(&text, &["Restore", "Client", "Put"]), @"RestoreGame: self 1, time 1.213");
}

#[test]
fn a_command_sets_inputs_then_runs_prethink_think_the_program_postthink_and_newmis() {
    let text = Scene::new("lifecycle", 1).command(|command| {
        command.angles = vec3(45.0, 90.0, 0.0);
        command.movement = vec3(200.0, -100.0, 50.0);
        command.impulse = 7;
    });
    // The frame that follows leaves the player out.
    assert_snapshot!(text, @"
    PlayerPreThink: self 1, time 1.3
    think: self 1, time 1.213
    command 2: 0.013 s, angles 45 90 0, move 200 -100 50, buttons 0, impulse 7
      v_angle 45 90 0, movement 200 -100 50, angles -15 90 0, impulse 7
      buttons 000000000
    PlayerPostThink: self 1, time 1.3
    missile: self 35, time 1.213
    StartFrame: time 1.213, frametime 0.013
    ");
}

#[test]
fn a_command_stays_current_for_the_frames_in_which_the_engine_moves_the_player() {
    let mut files = files("lifecycle");
    let progs = files.read("progs.dat").unwrap();
    files.add_memory([("progs.dat", progs.replace("SV_RunClientCommand", "sv_runclientcommand"))]);
    let mut scene = Scene::boot(files, "map rooms", 1);
    scene.command(|command| command.movement.x = 100.0);
    let runner = scene.clock.runner_mut();
    runner.step(Duration::ZERO, []);
    let places = [100, 200, 300].map(|milliseconds| {
        runner.step(Duration::from_millis(milliseconds), []);
        runner.take(player(1)).listener.x
    });
    assert!(places.windows(2).all(|pair| (pair[1] - pair[0] - 10.0).abs() < 1.0), "{places:?}");
}

#[test]
fn each_button_bit_sets_its_field() {
    let mut scene = Scene::new("lifecycle", 1);
    for (place, bit) in [0, 1, 2, 7, 8, 9, 10, 11, 18].into_iter().enumerate() {
        let text = scene.command(|command| command.buttons = Buttons::from_bits_retain(1 << bit));
        assert_eq!(only(&text, &["  buttons"]), format!("  buttons {:09b}", 1 << (8 - place)));
    }
}

#[test]
fn an_impulse_of_0_leaves_the_last_one() {
    let mut scene = Scene::new("lifecycle", 1);
    scene.command(|command| command.impulse = 3);
    assert!(only(&scene.step([]), &["  v_angle"]).ends_with("impulse 3"));
}

#[test]
fn a_living_body_rolls_with_its_sideways_speed_up_to_a_limit() {
    let mut scene = Scene::new("lifecycle", 1);
    for (speed, roll) in [(-100.0, "0 4,"), (5000.0, "0 -8,")] {
        scene.step([request(1, "drift", [Value::Vector(vec3(0.0, speed, 0.0))])]);
        let line = only(&scene.step([]), &["  v_angle"]);
        assert!(line.contains(&format!("{roll} impulse")), "{line}");
    }
}

#[test]
fn a_request_calls_the_function_that_its_name_and_types_spell() {
    let all = |entity| {
        let values =
            [Value::Float(1.5), Value::Vector(vec3(1.0, 2.0, 3.0)), Value::String("hi".into())];
        request(2, "all", values.into_iter().chain([Value::Entity(entity)]))
    };
    let inputs = [all(1), all(9999), request(1, "plain", []), request(1, "two_words", [])];
    assert_snapshot!(only(&Scene::new("lifecycle", 2).step(inputs), &["all", "plain", "two"]), @"
    all: self 2, 1.5, 1 2 3, hi, entity 1
    all: self 2, 1.5, 1 2 3, hi, entity 0
    plain: self 1, time 1.213
    two_words: self 1, time 1.213
    ");
}

#[test]
fn an_unknown_request_is_refused_to_its_sender() {
    let mut scene = Scene::new("lifecycle", 1);
    scene.step([request(1, "plain", [Value::Float(1.0)])]);
    let events = scene.clock.runner_mut().take(player(1)).events;
    assert_eq!(events, [Event::Print("qcrequest \"plain\" not supported\n".into())]);
}

#[test]
fn a_level_change_carries_parms_serverflags_and_the_one_variable_table() {
    let mut scene = Scene::new("lifecycle", 1);
    let mut text = scene.step([Input::Console("sv_maxspeed 123; changelevel annex".into())]);
    text += &scene.step([]);
    assert_snapshot!(only(&text, &["Set", "Client", "worldspawn", "  csqc", "  parms"]), @"
    SetChangeParms: self 1, time 1.3
    worldspawn: maps/annex.bsp, skill 0
    ClientConnect: self 1, time 1.2
      csqc 1, Player, colormap 1, gravity 1, maxspeed 123, movetype 8
      parms 2 64 carried, serverflags 5
    ");
}

#[test]
fn a_kept_level_resumes_without_worldspawn_and_an_empty_info_key_is_removed() {
    let mut scene = Scene::new("lifecycle", 0);
    let mut change = |to: &str| {
        let text = scene.step([Input::Console(format!("changelevel {to}").as_str().into())]);
        let level = scene.clock.runner().level().unwrap();
        let key = level.serverinfo().find(|(key, _)| key == b"*startspot");
        (text.contains("worldspawn"), key.map(|(_, value)| Text::new(value).to_string()))
    };
    assert_eq!(change("annex gate"), (true, Some("gate".into())));
    assert_eq!(change("rooms door"), (false, Some("door".into())));
    assert_eq!(change("annex"), (true, None));
}

#[test]
fn once_the_server_has_ended_no_variable_waits_for_a_level() {
    let mut scene = Scene::new("lifecycle", 1);
    scene.step([Input::Console("sv_calcphs 1".into())]);
    let running = scene.clock.runner().level().unwrap().console();
    assert_eq!(running.variable("sv_calcphs").unwrap().integer(), 2);
    scene.step([request(1, "fail", [])]);
    assert_eq!(
        scene.clock.runner().levels().console().variable("sv_calcphs").unwrap().integer(),
        1
    );
}

#[test]
fn an_unknown_map_leaves_the_level_running() {
    let mut scene = Scene::new("lifecycle", 0);
    assert_snapshot!(only(&scene.step([Input::Console("changelevel anex".into())]), &["warning"]), @"warning: anex: no such map; did you mean annex?");
    assert_eq!(scene.clock.runner().level_id().unwrap().get(), 1);
}

#[test]
fn a_program_error_ends_the_server_and_the_variables_outlive_it() {
    let mut scene = Scene::new("lifecycle", 1);
    scene.step([Input::Console("sv_gravity 5".into()), request(1, "fail", [])]);
    assert!(scene.error().starts_with("boom\n  in CSEv_fail (lifecycle.qc"), "{}", scene.error());
    assert_eq!(scene.messages(1).last(), Some(&Message::Ended("SV_Error: boom\n".into())));
    assert_eq!(
        scene.clock.runner().levels().console().variable("sv_gravity").unwrap().value(),
        5.0
    );
}
