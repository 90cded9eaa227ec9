//! What a host does to a game from Rust.

use qs_runner::glam::Vec3;
use qs_runner::{Input, Runner, Status};
use qs_server::console::Cvars;
use qs_server::headless::Run;
use qs_server::quakec_vm::{Entity, Str, Vm};
use qs_server::tools::Replay;
use qs_server::{Builtins, Game, World};

use crate::recordings::Tape;
use crate::scene::{Scene, Transcript, files};

fn ask(scene: &mut Scene, text: &str) -> String {
    scene.step([Input::Console(text.into())]) + &scene.step([])
}

/// Replaces `cvar_string`, which `sv variable` calls.
fn shouting(table: &mut Builtins) {
    table.add(448, "cvar_string", |vm: &mut Vm<World>, world: &mut World, name: Str| {
        world.print("asked\n");
        world.console().variable(vm.text(name)).map(|it| it.text().to_string().to_uppercase())
    });
}

#[test]
fn a_hosts_builtin_serves_on_every_level_after_a_load_and_in_a_replay() {
    let (tape, transcript) = (Tape::default(), Transcript::default());
    let mut game =
        Game::new(files("ledger")).with_builtins(shouting).with_output(transcript.clone());
    game.queue(
        "map rooms; sv variable mapname; map annex; save a; load a; sv variable mapname; quit",
    );
    let mut run = Run::recorded(game, 0, tape.recorder()).unwrap().unwrap();
    while run.step() {}
    run.finish().unwrap();
    let text = transcript.take();
    assert!(text.starts_with("asked\nT ROOMS\n") && text.ends_with("asked\nT ANNEX\n"), "{text}");

    let replay = Replay::new(tape.recording(), files("ledger")).unwrap().with_builtins(shouting);
    let mut replay = replay.with_output(transcript.clone());
    while replay.step() {}
    assert_eq!((replay.finish().ok(), transcript.take()), (Some(()), text));
}

#[test]
fn a_host_calls_functions_and_sets_fields_between_frames() {
    let mut scene = Scene::new("ledger", 1);
    let (level, player) = (scene.clock.runner_mut().level_mut().unwrap(), Entity::new(1));
    let command = level.machine().function("ConsoleCmd").unwrap();
    let [known, failing] =
        ["variable mapname", "fail"].map(|it| level.machine_mut().intern(it).unwrap());
    level.call(player, command, (known,)).unwrap();
    assert_eq!(level.machine().returned::<f32>(), 1.0);
    assert!(
        level.call(player, command, (failing,)).unwrap_err().to_string().contains("told to fail")
    );

    let [origin, absmin] =
        ["origin", "absmin"].map(|it| level.machine().field::<Vec3>(it).unwrap());
    level.machine_mut().set(player, origin, Vec3::new(50.0, 60.0, 70.0));
    level.link(player);
    assert_eq!(level.machine().get(player, absmin), Vec3::new(49.0, 59.0, 69.0));
    assert!(scene.step([]).starts_with("T rooms\n") && scene.clock.runner().error().is_none());
}

#[test]
fn a_hosts_table_is_read_and_written_while_a_level_is_held_or_runs() {
    let cvars = Cvars::new();
    let mut game = Game::new(files("ledger")).with_cvars(&cvars);
    game.queue("map rooms");
    let options = game.boot(0).unwrap().unwrap().held(true);
    let mut runner = Runner::new(game, options);
    cvars.set("DeathMatch", "3");
    assert_eq!((cvars.get("deathmatch").unwrap(), cvars.is_running()), ("3".into(), false));

    runner.step(Default::default(), [Input::Load, Input::Console("set mine \"a b\"".into())]);
    let machine = runner.level().unwrap().machine();
    assert_eq!(machine.load(machine.global::<f32>("deathmatch").unwrap()), 3.0);
    assert_eq!((cvars.get("mine").unwrap(), cvars.is_running()), ("a b".into(), true));
    assert_eq!(cvars.get("sv_maxclients").unwrap(), "8");

    cvars.set("mine", "c; quit $x");
    runner.step(Default::default(), []);
    assert_eq!(runner.level().unwrap().console().variable("mine").unwrap().text(), "c; quit $x");
    runner.step(Default::default(), [Input::Console("quit".into())]);
    assert_eq!((runner.status(), cvars.is_running()), (Status::Quit, false));
}

#[test]
fn a_hosts_table_follows_a_load() {
    let cvars = Cvars::new();
    let mut scene = Scene::boot_game(Game::new(files("ledger")).with_cvars(&cvars), "map rooms", 0);
    ask(&mut scene, "set mine old; save a; set mine new; load a");
    assert_eq!(cvars.get("mine").unwrap(), "old");
    cvars.set("mine", "newer");
    assert_eq!(ask(&mut scene, "sv variable mine"), "T newer\n");
}

#[test]
fn what_a_host_sets_is_recorded() {
    let (cvars, tape) = (Cvars::new(), Tape::default());
    let mut game = Game::new(files("ledger")).with_cvars(&cvars);
    game.queue("map rooms");
    let mut run = Run::recorded(game, 1, tape.recorder()).unwrap().unwrap();
    for speed in ["111", "222"] {
        cvars.set("sv_maxspeed", speed);
        (0..3).for_each(|_| _ = run.step());
    }
    run.finish().unwrap();
    let mut replay = Replay::new(tape.recording(), files("ledger")).unwrap();
    while replay.step() {}
    replay.finish().unwrap();
}
