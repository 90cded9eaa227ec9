//! The end of the server, by an error or by `quit`.

use insta::assert_snapshot;
use qs_runner::{Input, LevelId, Options, Request, Status};

use crate::game::{Fault, Host};
use crate::scene::{ONE, Scene, TWO};

fn failed() -> Scene {
    let mut scene = Scene::playing(2);
    scene.host().fail_at = Some("console");
    scene.console("boom");
    scene
}

#[test]
fn an_error_releases_the_level_and_the_kept_levels_and_stops_the_game() {
    let mut scene = Scene::playing(1);
    scene.console("changelevel annex gate");
    scene.forget();
    scene.host().fail_at = Some("connect");
    scene.begin(ONE);
    assert_snapshot!(scene.calls(), @r"
    connect 1 csqc=true
    leave annex: Failed
    release annex
    release rooms
    stop
    ");
}

#[test]
fn the_first_line_of_an_error_goes_to_every_subscriber_and_into_the_handoff() {
    let mut scene = failed();
    assert_snapshot!(scene.sent(), @r#"
    1: Ended("SV_Error: console `boom` on rooms failed\n")
    2: Ended("SV_Error: console `boom` on rooms failed\n")
    "#);
    for _ in 0..2 {
        assert_eq!(scene.take().ended, Some("SV_Error: console `boom` on rooms failed\n".into()));
    }
}

#[test]
fn a_client_that_subscribes_after_the_end_is_told_why() {
    let mut scene = failed();
    scene.forget();
    scene.input(Input::Subscribe(TWO));
    assert_snapshot!(scene.sent(), @r#"2: Ended("SV_Error: console `boom` on rooms failed\n")"#);
}

#[test]
fn the_embedder_gets_the_error_itself() {
    let scene = failed();
    let fault = Fault("console `boom` on rooms".into());
    assert_eq!((scene.runner.status(), scene.runner.error()), (Status::Failed, Some(&fault)));
    assert_eq!(scene.runner.finish().1, Some(fault));
}

#[test]
fn after_the_end_every_input_is_ignored_and_the_clock_stops() {
    let mut scene = failed();
    scene.forget();
    scene.command(ONE, 2);
    scene.console("map annex");
    scene.inputs([
        Input::Load,
        Input::Begin { player: ONE, level: LevelId::new(1), csqc: true },
        Input::Request(ONE, Request::new("buy", [])),
    ]);
    scene.wait(1000);
    assert_eq!(scene.calls() + &scene.sent(), "");
    assert_eq!(scene.runner.next_step(), None);
}

#[test]
fn wherever_an_error_strikes_each_level_is_left_and_released_exactly_once() {
    let places = [
        "open rooms",
        "enter fresh rooms",
        "connect",
        "command",
        "frame",
        "send",
        "restore",
        "request",
        "console",
        "carry",
        "disconnect",
        "leave",
        "open annex",
        "enter fresh annex",
        "enter kept",
        "save",
        "enter saved",
        "leave rooms: Quit",
    ];
    for place in places {
        let saves_itself = place.contains("save");
        let host = Host { fail_at: Some(place), saves_itself, ..Host::default() };
        let mut scene = Scene::with(host, Options::new("rooms").held(true));
        scene.on("enter", |room| room.spawn(None));
        let begin = Input::Begin { player: ONE, level: LevelId::new(1), csqc: true };
        scene.inputs([Input::Subscribe(ONE), Input::Load, begin.clone(), begin]);
        scene.command(ONE, 1);
        scene.input(Input::Request(ONE, Request::new("buy", [])));
        scene.console("echo\nchangelevel annex gate\nchangelevel rooms gate\nquit");

        assert!(scene.runner.error().is_some_and(|fault| fault.0.starts_with(place)), "{place}");
        let calls = scene.calls();
        let count = |word| calls.lines().filter(|line| line.starts_with(word)).count();
        assert_eq!(count("enter"), count("leave"), "{calls}");
        assert_eq!(count("open") - usize::from(place.starts_with("open")), count("release"));
        assert_eq!((count("stop"), calls.lines().last()), (1, Some("stop")), "{calls}");
        let sent = scene.sent();
        assert_eq!(sent.matches("Ended").count(), 1);
        assert!(sent.lines().last().unwrap().starts_with("1: Ended"), "{sent}");
    }
}

#[test]
fn a_first_level_that_fails_to_start_leaves_no_map() {
    let host = Host { fail_at: Some("open"), ..Host::default() };
    let taken = Scene::with(host, Options::new("rooms")).take();
    assert_eq!((taken.map, taken.ended), (None, Some("SV_Error: open rooms failed\n".into())));
}

#[test]
fn quit_ends_the_server_after_the_frame_with_no_error() {
    let mut scene = Scene::playing(1);
    scene.on("command", |room| room.host.console.extend(["quit".into(), "never".into()]));
    scene.command(ONE, 2);
    assert_snapshot!(scene.calls(), @r"
    command 1 #2 of 10 ms at 1.300
    leave rooms: Quit
    release rooms
    stop
    ");
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2
    1: Quit
    ");
    assert_eq!((scene.runner.status(), scene.runner.error()), (Status::Quit, None));
    assert_eq!(scene.take().ended, Some("quit\n".into()));
}

#[test]
fn finishing_quits_and_gives_the_game_back() {
    let (mut game, error) = Scene::playing(1).runner.finish();
    assert_eq!(game.host().log, ["leave rooms: Quit", "release rooms", "stop"]);
    assert_eq!(error, None);
}
