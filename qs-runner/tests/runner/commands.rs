//! Commands, requests and console text.

use glam::vec3;
use insta::assert_snapshot;
use qs_runner::{Buttons, Command, Input, Request, Value};

use crate::scene::{ONE, Scene, TWO};

/// What the level is handed for a command that `change` has filled in.
fn handed(change: impl FnOnce(&mut Command)) -> Command {
    let mut command = Command::default();
    change(&mut command);
    let mut scene = Scene::playing(1);
    scene.input(Input::Command(ONE, command));
    scene.room().last_command
}

#[test]
fn commands_run_as_they_arrive_at_the_host_clock_then_physics_then_delivery_then_the_console() {
    let mut scene = Scene::playing(2);
    scene.room().spawn(None);
    scene.on("command 1", |room| room.host.console.push_back("echo".into()));
    scene.now += std::time::Duration::from_millis(20);
    scene.inputs([TWO, ONE].map(|player| Input::Command(player, Command::new(2, 20))));
    assert_snapshot!(scene.calls(), @r"
    command 2 #2 of 20 ms at 1.320
    command 1 #2 of 20 ms at 1.320
    frame of 0.020 from 1.300
    send 256 to 1
    send 256 to 2
    console `echo` on rooms
    ");
}

#[test]
fn a_command_covers_its_msec_when_given() {
    let command = handed(|command| (command.msec, command.timelength) = (Some(20), 0.1));
    assert_eq!((command.msec, command.timelength), (Some(20), 0.02));
}

#[test]
fn without_msec_a_command_covers_the_whole_milliseconds_of_its_timelength() {
    let msec = |seconds| handed(|command| command.timelength = seconds).msec.unwrap();
    assert_eq!([0.0139, 0.0009, -1.0, f32::NAN].map(msec), [13, 0, 0, 0]);
    for whole in 0..=250 {
        let mut command = Command::default();
        command.timelength = whole as f32 / 1000.0;
        assert_eq!(command.milliseconds(), whole);
    }
}

#[test]
fn a_command_covers_at_most_250_milliseconds() {
    assert_eq!(handed(|command| command.timelength = f32::INFINITY).msec, Some(250));
    assert_eq!(handed(|command| command.msec = Some(251)).timelength, 0.25);
}

#[test]
fn a_commands_angles_are_rounded_to_16_bits() {
    let step = 360.0 / 65536.0;
    let rounded = |angles| handed(|command| command.angles = angles).angles;
    assert_eq!(rounded(vec3(10.0, -10.0, 0.6 * step)), vec3(1820.0, -1820.0, 1.0) * step);
    assert_eq!(rounded(vec3(270.0, 765.0, f32::NAN)), vec3(-90.0, 45.0, 0.0));
}

#[test]
fn a_commands_speeds_buttons_impulse_and_sequence_reach_the_level_unchanged() {
    let mut command = Command::new(9, 0);
    command.movement = vec3(400.0, -350.5, 1.0);
    command.buttons = Buttons::BUTTON2 | Buttons::USE | Buttons::BUTTON16;
    command.impulse = 7;
    assert_eq!(handed(|blank| *blank = command), command);
    assert_eq!(command.buttons.bits(), 1 << 1 | 1 << 8 | 1 << 18);
}

#[test]
fn packets_acknowledge_each_players_last_command() {
    let mut scene = Scene::playing(2);
    let commands = [(ONE, 5), (TWO, 40), (ONE, 6)];
    scene.inputs(commands.map(|(player, n)| Input::Command(player, Command::new(n, 10))));
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #6
    2: snapshot 1 rooms, packet #40
    ");
}

#[test]
fn packets_acknowledge_zero_when_the_program_does_not_run_commands() {
    let mut scene = Scene::playing(1);
    scene.host().engine_moves = true;
    scene.command(ONE, 5);
    assert_eq!(scene.calls(), "command 1 #5 of 10 ms at 1.300");
    assert_eq!(scene.sent(), "1: snapshot 1 rooms, packet #0");
}

#[test]
fn a_player_who_is_not_in_the_game_is_ignored_while_others_play() {
    let mut scene = Scene::playing(1);
    scene.input(Input::Subscribe(TWO));
    scene.forget();
    scene.command(TWO, 1);
    scene.input(Input::Request(TWO, Request::new("buy", [])));
    assert_eq!(scene.calls() + &scene.sent(), "");
}

#[test]
fn a_request_runs_with_its_values_and_earns_no_packet() {
    let mut scene = Scene::playing(1);
    scene.input(Input::Request(ONE, Request::new("buy", [Value::Float(2.0)])));
    assert_eq!(scene.calls() + &scene.sent(), "request 1 CSEv_buy_f [Float(2.0)]");
}

#[test]
fn a_requests_function_is_named_for_it_and_for_the_types_of_its_values() {
    let values = [
        Value::Float(1.0),
        Value::Vector(vec3(1.0, 2.0, 3.0)),
        Value::Integer(1),
        Value::String("axe".into()),
        Value::Entity(1),
    ];
    assert_eq!(Request::new("buy", values).function(), b"CSEv_buy_fvise");
    assert_eq!(Request::new("buy", []).function(), b"CSEv_buy");
    assert_eq!(Request::new("buy_f", []).function(), b"CSEv_buy_f_");
}

#[test]
fn console_text_runs_in_the_level_as_it_arrives() {
    let mut scene = Scene::playing(1);
    scene.inputs([Input::Console("a\nb".into()), Input::Command(ONE, Command::new(2, 10))]);
    assert_snapshot!(scene.calls(), @r"
    console `a` on rooms
    console `b` on rooms
    command 1 #2 of 10 ms at 1.300
    ");
}

#[test]
fn a_typed_line_reaches_the_level_from_a_player_with_a_slot_and_never_the_console() {
    let mut scene = Scene::playing(1);
    let line = |player| Input::ClientCommand(player, "say hi; quit".into());
    scene.inputs([line(TWO), line(ONE)]);
    assert_eq!(scene.calls() + &scene.sent(), "line `say hi; quit` from 1");
    scene.input(Input::Subscribe(TWO));
    scene.forget();
    scene.input(line(TWO));
    assert_eq!(scene.calls(), "line `say hi; quit` from 2");
}
