//! The host clock, physics frames and the pause.

use std::time::Duration;

use insta::assert_snapshot;
use qs_runner::{Clock, Input, Options, Request, Tics};

use crate::game::Host;
use crate::scene::{ONE, Scene, TWO};

fn clocks(scene: &mut Scene) -> String {
    let Clock { time, host } = scene.room().clock;
    format!("time {time:.3}, host {host:.3}")
}

#[test]
fn no_frame_runs_until_the_host_clock_is_sv_mintic_ahead() {
    let mut scene = Scene::playing(1);
    scene.wait(0);
    scene.wait(12);
    assert_eq!(clocks(&mut scene), "time 1.300, host 1.312");
    assert_eq!(scene.calls(), "");
    scene.wait(2);
    assert_eq!(scene.calls(), "frame of 0.014 from 1.300");
}

#[test]
fn a_frame_is_as_long_as_the_host_clock_is_ahead() {
    let mut scene = Scene::playing(1);
    scene.wait(70);
    assert_eq!(scene.calls(), "frame of 0.070 from 1.300");
    assert_eq!(clocks(&mut scene), "time 1.370, host 1.370");
}

#[test]
fn no_frame_is_longer_than_sv_maxtic() {
    let mut scene = Scene::playing(1);
    scene.wait(350);
    assert_snapshot!(scene.calls(), @r"
    frame of 0.100 from 1.300
    frame of 0.100 from 1.400
    frame of 0.100 from 1.500
    frame of 0.050 from 1.600
    ");
}

#[test]
fn after_sv_limittics_longest_frames_the_rest_is_dropped() {
    let mut scene = Scene::playing(1);
    scene.host().tics.limit = 2;
    scene.wait(1000);
    assert_snapshot!(scene.calls(), @r"
    frame of 0.100 from 1.300
    frame of 0.100 from 1.400
    ");
    assert_eq!(clocks(&mut scene), "time 2.300, host 2.300");
}

#[test]
fn with_sv_maxtic_zero_a_frame_may_be_any_length() {
    let mut scene = Scene::playing(1);
    scene.host().tics.max = 0.0;
    scene.wait(5000);
    assert_eq!(scene.calls(), "frame of 5.000 from 1.300");
}

#[test]
fn with_sv_mintic_zero_any_lead_runs_a_frame_and_no_lead_runs_none() {
    let mut scene = Scene::playing(1);
    scene.host().tics.min = 0.0;
    scene.wait(0);
    scene.wait(1);
    assert_eq!(scene.calls(), "frame of 0.001 from 1.300");
}

#[test]
fn a_time_ahead_of_the_host_clock_is_set_back_with_no_frame() {
    let mut scene = Scene::playing(1);
    scene.room().clock.time = 9.0;
    scene.wait(20);
    assert_eq!(scene.calls(), "");
    assert_eq!(clocks(&mut scene), "time 1.320, host 1.320");
}

#[test]
fn a_real_clock_that_goes_back_does_not_move_the_host_clock() {
    let mut scene = Scene::playing(1);
    scene.now -= Duration::from_secs(1);
    scene.wait(0);
    scene.wait(1020);
    assert_eq!(scene.calls(), "frame of 0.020 from 1.300");
}

#[test]
fn no_setting_of_the_tics_stalls_a_step() {
    let values = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1.0, 0.0, 1e-30, 1e30];
    for (min, max) in values.into_iter().flat_map(|min| values.map(|max| (min, max))) {
        let mut scene = Scene::playing(1);
        scene.host().tics = Tics::new(min, max, i32::MAX);
        scene.wait(500);
        assert!(scene.calls().lines().count() <= Tics::MAX_LIMIT as usize);
        let wait = scene.runner.next_step().unwrap() - scene.now;
        assert!((1..=1000).contains(&wait.as_millis()), "{min} {max}");
    }
}

#[test]
fn the_next_step_is_when_a_frame_falls_due() {
    let mut scene = Scene::playing(1);
    let start = scene.now;
    scene.wait(5);
    for _ in 0..100 {
        scene.now = scene.runner.next_step().unwrap();
        scene.wait(0);
        assert!(scene.calls().starts_with("frame of 0.013"));
    }
    assert_eq!((scene.now - start).as_millis(), 1300);
}

#[test]
fn until_a_player_is_in_no_frame_runs_and_the_host_clock_stops_short_of_one_and_a_half() {
    let mut scene = Scene::empty();
    scene.input(Input::Subscribe(ONE));
    let hosts = [150, 100, 40, 40].map(|milliseconds| {
        scene.wait(milliseconds);
        clocks(&mut scene)
    });
    assert_snapshot!(hosts.join("\n"), @r"
    time 1.200, host 1.450
    time 1.200, host 1.450
    time 1.200, host 1.490
    time 1.200, host 1.490
    ");
    assert_eq!(scene.calls(), "");
}

#[test]
fn a_paused_level_ignores_commands_and_requests() {
    let mut scene = Scene::empty();
    scene.input(Input::Subscribe(ONE));
    scene.forget();
    scene.command(ONE, 1);
    scene.input(Input::Request(ONE, Request::new("buy", [])));
    assert_eq!(scene.calls() + &scene.sent(), "");
}

#[test]
fn a_paused_level_still_runs_its_console() {
    let mut scene = Scene::empty();
    scene.host().console.push_back("echo".into());
    scene.now = scene.runner.next_step().unwrap();
    scene.wait(0);
    assert_eq!(scene.calls(), "console `echo` on rooms");
}

#[test]
fn the_pause_lasts_only_while_nobody_is_in_the_game() {
    let mut scene = Scene::playing(2);
    scene.input(Input::Leave(ONE));
    scene.wait(20);
    scene.input(Input::Leave(TWO));
    scene.wait(5000);
    scene.begin(ONE);
    scene.wait(20);
    assert_snapshot!(scene.calls(), @r"
    disconnect 1
    vacate 1
    frame of 0.020 from 1.300
    disconnect 2
    vacate 2
    connect 1 csqc=true
    command 1 #0 of 0 ms at 1.320
    frame of 0.020 from 1.320
    ");
}

#[test]
fn with_the_pause_turned_off_an_empty_level_runs() {
    let mut scene = Scene::with(Host::default(), Options::new("rooms").pause_when_empty(false));
    scene.wait(250);
    assert_snapshot!(scene.calls(), @r"
    open rooms
    enter fresh rooms with players [], score 0, memory 0
    frame of 0.100 from 1.200
    frame of 0.100 from 1.300
    frame of 0.100 from 1.400
    frame of 0.050 from 1.500
    ");
}
