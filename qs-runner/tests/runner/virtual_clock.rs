//! The virtual clock and its scripted players.

use std::time::Duration;

use insta::assert_snapshot;
use qs_runner::{Input, Options, Request, VirtualClock};

use crate::game::{Game, Host, Room};
use crate::scene::{ONE, TWO, calls, host, transcript};

fn clock(players: u8, mintic: f32) -> VirtualClock<Game> {
    let mut host = Host::default();
    host.tics.min = mintic;
    VirtualClock::new(Game::new(host), Options::new("rooms"), players)
}

fn room(clock: &mut VirtualClock<Game>) -> &mut Room {
    clock.runner_mut().level_mut().unwrap()
}

fn msecs(mintic: f32, steps: usize) -> Vec<u32> {
    let mut clock = clock(1, mintic);
    host(clock.runner_mut()).quiet = true;
    let step = |_| {
        clock.step();
        room(&mut clock).last_command.milliseconds()
    };
    (0..steps).map(step).collect()
}

#[test]
fn a_step_is_a_command_for_each_player_then_one_frame_then_one_delivery() {
    let mut clock = clock(2, 0.0625);
    host(clock.runner_mut()).hooks.push(("enter", Box::new(|room| room.spawn(None))));
    assert!(clock.step());
    assert_snapshot!(transcript(clock.runner().messages()), @r"
    1: serverdata 1 rooms
    1: snapshot 1 rooms
    2: serverdata 1 rooms
    2: snapshot 1 rooms
    1: snapshot 1 rooms, packet #1, reliable 8\0\0\0\0, 256 whole
    2: snapshot 1 rooms, packet #1, reliable 8\0\0\0\0, 256 whole
    ");
    clock.step();
    assert_snapshot!(calls(clock.runner_mut()), @r"
    open rooms
    enter fresh rooms with players [1, 2], score 0, memory 0
    connect 1 csqc=true
    command 1 #0 of 0 ms at 1.300
    connect 2 csqc=true
    command 2 #0 of 0 ms at 1.300
    command 1 #1 of 62 ms at 1.300
    command 2 #1 of 62 ms at 1.300
    frame of 0.062 from 1.200
    send 256 to 1
    send 256 to 2
    command 1 #2 of 63 ms at 1.325
    command 2 #2 of 63 ms at 1.325
    frame of 0.062 from 1.262
    ");
}

#[test]
fn every_step_is_exactly_one_frame_of_sv_mintic_whatever_the_rounding_and_sv_maxtic() {
    for mintic in [0.013, 0.01, 1.0 / 72.0, 0.1, 0.25] {
        let mut clock = clock(0, mintic);
        let mut time = 1.2;
        for _ in 0..300 {
            clock.step();
            time += f64::from(mintic);
            assert_eq!(room(&mut clock).clock.time, time);
        }
        assert_eq!(calls(clock.runner_mut()).matches("frame of").count(), 300);
        assert_eq!(room(&mut clock).clock.host, time);
    }
}

#[test]
fn msec_is_the_step_with_the_remainder_carried() {
    assert_eq!(msecs(0.03125, 8), [31, 31, 31, 32, 31, 31, 31, 32]);
    assert_eq!(msecs(1.0 / 72.0, 72).iter().sum::<u32>(), 1000);
    assert_eq!(msecs(0.01, 100), [10; 100]);
    assert_eq!(msecs(0.013, 100), [13; 100]);
}

#[test]
fn an_sv_mintic_that_would_never_move_the_clock_gives_way_to_the_default() {
    for mintic in [0.0, -1.0, 1e-30, f32::NAN, f32::INFINITY] {
        assert_eq!(msecs(mintic, 2), [13, 13]);
    }
}

#[test]
fn a_change_of_sv_mintic_applies_from_the_next_step() {
    let mut clock = clock(0, 0.01);
    clock.step();
    room(&mut clock).host.tics.min = 0.05;
    clock.step();
    assert_eq!(clock.elapsed(), Duration::from_millis(60));
    assert!(calls(clock.runner_mut()).ends_with("frame of 0.050 from 1.210"));
}

#[test]
fn a_script_fills_in_the_commands_and_other_inputs_follow_them() {
    let mut clock = clock(2, 0.125);
    clock.step();
    calls(clock.runner_mut());
    let request = Input::Request(ONE, Request::new("buy", []));
    clock.step_with(|player, command| command.impulse = player.get() * 10, [request]);
    assert_eq!(room(&mut clock).last_command.impulse, 20);
    assert_snapshot!(calls(clock.runner_mut()), @r"
    command 1 #2 of 125 ms at 1.450
    command 2 #2 of 125 ms at 1.450
    request 1 CSEv_buy []
    frame of 0.125 from 1.325
    ");
}

#[test]
fn the_players_begin_each_level_before_its_first_frame() {
    let mut clock = clock(1, 0.125);
    clock.step();
    clock.step_with(|_, _| {}, [Input::Console("changelevel annex".into())]);
    clock.step();
    let calls = calls(clock.runner_mut());
    assert_snapshot!(&calls[calls.find("open annex").unwrap()..], @r"
    open annex
    enter fresh annex with players [1], score 0, memory 0
    connect 1 csqc=true
    command 1 #0 of 0 ms at 1.325
    command 1 #3 of 125 ms at 1.325
    frame of 0.125 from 1.200
    ");
}

#[test]
fn dropped_players_stay_out_and_the_level_runs_on() {
    let mut clock = clock(2, 0.125);
    clock.step_with(|_, _| {}, [ONE, TWO].map(Input::Leave));
    calls(clock.runner_mut());
    clock.step();
    assert_eq!(calls(clock.runner_mut()), "frame of 0.125 from 1.325");
}

#[test]
fn a_step_says_when_the_server_has_ended_and_keeps_its_last_messages() {
    let mut clock = clock(1, 0.125);
    host(clock.runner_mut()).fail_at = Some("enter");
    assert!(!clock.step());
    assert!(transcript(clock.runner().messages()).starts_with("1: Ended"));
    assert!(!clock.step());
    assert_eq!(clock.runner().messages().len(), 0);
    assert!(clock.finish().1.is_some());
}
