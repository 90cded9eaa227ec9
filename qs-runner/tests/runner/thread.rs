//! The runner on its own thread. No test depends on how fast that runs.

use std::time::Duration;

use crossbeam_channel::bounded;
use glam::Vec3;
use insta::assert_snapshot;
use qs_runner::{
    Command, Handoff, Input, LevelId, Message, Options, RunnerThread, SetAngle, Status,
    Subscription,
};

use crate::game::{Game, Host, Room};
use crate::handoff::print;
use crate::scene::{ONE, describe};

/// Long enough that only a hang reaches it.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn hooked(call: &'static str, hook: impl FnMut(&mut Room) + Send + 'static) -> Host {
    Host { hooks: vec![(call, Box::new(hook))], ..Host::default() }
}

pub fn playing(host: Host) -> (RunnerThread<Game>, Subscription) {
    let runner = RunnerThread::spawn(Game::new(host), Options::new("rooms")).unwrap();
    let messages = runner.subscribe(ONE);
    runner.send(Input::Begin { player: ONE, level: LevelId::new(1), csqc: true });
    (runner, messages)
}

/// Sends a command, and waits until its server frame is over.
pub fn command(runner: &RunnerThread<Game>, sequence: u32) {
    runner.send(Input::Command(ONE, Command::new(sequence, 10)));
    runner.with(|_| ());
}

fn described(messages: impl Iterator<Item = Message>) -> String {
    messages.map(|message| describe(&message)).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_subscriber_gets_its_messages_until_dropping_the_runner_quits() {
    let (runner, messages) = playing(Host::default());
    command(&runner, 7);
    drop(runner);
    assert_snapshot!(described(messages.iter()), @r"
    serverdata 1 rooms
    snapshot 1 rooms
    snapshot 1 rooms, packet #7, reliable 8\0\0\0\0
    Quit
    ");
}

#[test]
fn physics_follows_real_time_with_no_input() {
    let (sender, times) = bounded(1000);
    let started = std::time::Instant::now();
    let _runner = playing(hooked("frame", move |room| {
        sender.try_send(room.clock.host).ok();
    }));
    let host = (0..5).map(|_| times.recv_timeout(PATIENCE).unwrap()).fold(0.0, f64::max);
    assert!(host > 1.3 && host <= 1.3 + started.elapsed().as_secs_f64());
}

#[test]
fn taking_does_not_wait_for_a_busy_runner() {
    let ((entered, inside), (release, released)) = (bounded(0), bounded::<()>(0));
    let (runner, _messages) = playing(hooked("console", move |_| {
        entered.send(()).unwrap();
        released.recv().ok();
    }));
    command(&runner, 1);
    runner.send(Input::Console("busy".into()));
    inside.recv_timeout(PATIENCE).unwrap();
    assert_eq!(runner.take(ONE).map, Some("rooms".into()));
    drop(release);
}

#[test]
fn the_handoff_gathers_frames_until_it_is_taken() {
    let (runner, _messages) = playing(hooked("command", |room| {
        room.outbox.event(ONE, print(room.last_command.sequence));
        room.bodies[1].eye.z += 1.0;
    }));
    command(&runner, 1);
    command(&runner, 2);
    let Handoff { events, setangle, listener, .. } = runner.take(ONE);
    assert_eq!(events, [print(0), print(1), print(2)]);
    assert_eq!((setangle, listener.z), (Some(SetAngle::To(Vec3::ZERO)), 3.0));
    let Handoff { events, setangle, listener, .. } = runner.take(ONE);
    assert_eq!((events.len(), setangle, listener.z), (0, None, 3.0));
}

#[test]
fn a_held_level_is_loaded_on_request() {
    let options = Options::new("rooms").held(true);
    let runner = RunnerThread::spawn(Game::new(Host::default()), options).unwrap();
    let messages = runner.subscribe(ONE);
    assert_eq!(runner.with(|runner| runner.status()), Some(Status::Held));
    assert_eq!(runner.take(ONE).map, None);
    runner.send(Input::Load);
    assert_eq!(describe(&messages.recv_timeout(PATIENCE).unwrap()), "serverdata 1 rooms");
    assert_eq!(runner.take(ONE).map, Some("rooms".into()));
}

#[test]
fn a_new_subscription_closes_the_old_one_and_leaving_closes_that() {
    let (runner, old) = playing(Host::default());
    let new = runner.subscribe(ONE);
    runner.send(Input::Leave(ONE));
    assert_eq!(old.iter().count(), 2);
    assert_snapshot!(described(new.iter()), @r"
    serverdata 1 rooms
    snapshot 1 rooms
    snapshot 1 rooms, packet #0
    Dropped
    ");
}

#[test]
fn the_thread_stays_up_after_an_error_to_say_why() {
    let (runner, _messages) = playing(Host { fail_at: Some("connect"), ..Host::default() });
    let reason = qs_runner::Text::new("SV_Error: connect 1 csqc=true failed\n");
    let late = runner.subscribe(ONE);
    assert_eq!(late.recv_timeout(PATIENCE), Ok(Message::Ended(reason.clone())));
    assert_eq!(runner.take(ONE).ended, Some(reason));
    assert_eq!(runner.finish().1.unwrap().0, "connect 1 csqc=true");
}

#[test]
fn finishing_runs_the_inputs_sent_before_it() {
    let (runner, _messages) = playing(Host::default());
    runner.send(Input::Console("last".into()));
    let (mut game, _) = runner.finish();
    assert!(game.host().log.contains(&"console `last` on rooms".into()));
}
