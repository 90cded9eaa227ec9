//! What is handed over after each frame and command.

use glam::{Vec3, vec3};
use qs_runner::{Command, Event, Handoff, Input, Options, SetAngle};

use crate::game::Host;
use crate::scene::{ONE, Scene, TWO};

pub fn print(text: impl ToString) -> Event {
    Event::Print(text.to_string().as_str().into())
}

/// The view handed over after a call in which the program sets `fixangle`.
fn view_after(call: &'static str, fixangle: f32) -> Option<SetAngle> {
    let mut scene = Scene::playing(1);
    scene.on(call, move |room| {
        let body = &mut room.bodies[1];
        (body.angles, body.v_angle) = (vec3(1.0, 2.0, 3.0), vec3(4.0, 5.0, 6.0));
        body.fixangle = fixangle;
    });
    if call == "frame" {
        scene.wait(20)
    } else {
        scene.command(ONE, 2)
    }
    assert_eq!(scene.room().bodies[1].fixangle, 0.0);
    scene.take().setangle
}

#[test]
fn the_eye_the_ground_and_the_velocity_are_handed_over_after_every_frame_and_command() {
    let mut scene = Scene::playing(1);
    scene.on("frame", |room| (room.bodies[1].eye, room.bodies[1].onground) = (Vec3::Z, true));
    scene.on("command", |room| room.bodies[1].velocity = Vec3::X);
    let body = |taken: Handoff| (taken.listener, taken.onground, taken.velocity);
    scene.wait(20);
    assert_eq!(body(scene.take()), (Vec3::Z, true, Vec3::ZERO));
    scene.command(ONE, 2);
    assert_eq!(body(scene.take()), (Vec3::Z, true, Vec3::X));
}

#[test]
fn events_are_taken_oldest_first() {
    let mut scene = Scene::playing(1);
    scene.on("frame", |room| room.outbox.event(ONE, print("frame")));
    scene.on("command", |room| room.outbox.event(ONE, print("command")));
    scene.wait(20);
    scene.command(ONE, 2);
    assert_eq!(scene.take().events, [print("frame"), print("command")]);
}

#[test]
fn taking_empties_the_events_and_the_view_and_leaves_the_rest() {
    let mut scene = Scene::playing(1);
    let room = scene.room();
    (room.bodies[1].eye, room.bodies[1].fixangle) = (Vec3::Z, 1.0);
    room.outbox.event(ONE, print("hello"));
    scene.wait(20);
    let mut first = scene.take();
    assert_eq!((first.events.len(), first.setangle.is_some()), (1, true));
    first.events.clear();
    first.setangle = None;
    assert_eq!(scene.take(), first);
}

#[test]
fn fixangle_hands_over_the_bodys_angles_with_their_roll_and_is_cleared() {
    for (call, fixangle) in [("frame", 1.0), ("command", 1.0), ("frame", 3.0)] {
        assert_eq!(view_after(call, fixangle), Some(SetAngle::To(vec3(1.0, 2.0, 3.0))));
    }
}

#[test]
fn fixangle_two_hands_over_the_shorter_turn_from_the_last_commands_view_and_is_cleared() {
    assert_eq!(view_after("command", 2.0), Some(SetAngle::Turn(2.0)));
    for (view, yaw, turn) in [(90.0, 120.0, 30.0), (90.0, 60.0, -30.0), (270.0, 300.0, 30.0)] {
        let (mut scene, mut command) = (Scene::playing(1), Command::new(2, 10));
        command.angles.y = view;
        scene.input(Input::Command(ONE, command));
        let body = &mut scene.room().bodies[1];
        (body.angles.y, body.v_angle.y, body.fixangle) = (yaw, 7.0, 2.0);
        scene.wait(20);
        assert_eq!(scene.take().setangle, Some(SetAngle::Turn(turn)));
    }
}

#[test]
fn a_view_that_a_command_changes_without_fixangle_is_handed_over() {
    assert_eq!(view_after("command", 0.0), Some(SetAngle::To(vec3(4.0, 5.0, 6.0))));
    assert_eq!(view_after("frame", 0.0), None);
}

#[test]
fn the_clients_own_view_is_not_handed_back() {
    let mut scene = Scene::playing(1);
    let mut command = Command::new(2, 10);
    command.angles = vec3(10.1, 200.2, 0.0);
    scene.input(Input::Command(ONE, command));
    assert_eq!(scene.take().setangle, None);
}

#[test]
fn fixangle_is_spent_after_each_of_several_frames_and_the_last_view_wins() {
    let mut scene = Scene::playing(1);
    scene.on("frame", |room| {
        assert_eq!(room.bodies[1].fixangle, 0.0);
        room.bodies[1].angles.y += 10.0;
        room.bodies[1].fixangle = 1.0;
    });
    scene.wait(250);
    assert_eq!(scene.take().setangle, Some(SetAngle::To(vec3(0.0, 30.0, 0.0))));
}

#[test]
fn each_player_has_its_own_handoff() {
    let mut scene = Scene::playing(2);
    scene.room().bodies[2].eye = Vec3::Y;
    scene.room().outbox.event(TWO, print("two"));
    scene.wait(20);
    let (one, two) = (scene.take(), scene.runner.take(TWO));
    assert_eq!((one.listener, one.events), (Vec3::ZERO, [].into()));
    assert_eq!((two.listener, two.events), (Vec3::Y, [print("two")].into()));
}

#[test]
fn the_handoff_names_no_map_before_the_first_level_and_then_the_current_one() {
    let mut scene = Scene::with(Host::default(), Options::new("rooms").held(true));
    assert_eq!(scene.take(), Handoff::default());
    scene.input(Input::Load);
    assert_eq!(scene.take().map, Some("rooms".into()));
    scene.console("changelevel annex");
    assert_eq!(scene.take().map, Some("annex".into()));
}

#[test]
fn a_levels_last_events_outlive_it() {
    for order in ["changelevel annex", "quit"] {
        let mut scene = Scene::playing(1);
        scene.room().outbox.event(ONE, print("last"));
        scene.console(order);
        assert_eq!(scene.take().events, [print("last")]);
    }
}

#[test]
fn when_nobody_takes_events_only_the_newest_are_kept() {
    let mut scene = Scene::playing(1);
    for batch in [0..5000, 5000..5010] {
        batch.for_each(|number| scene.room().outbox.event(ONE, print(number)));
        scene.wait(20);
    }
    assert!(scene.take().events.into_iter().eq((5010 - Handoff::MAX_EVENTS..5010).map(print)));
}

#[test]
fn when_nobody_takes_long_events_only_the_newest_mebibyte_is_kept() {
    let mut scene = Scene::playing(1);
    let long = |letter| Event::Print(vec![letter; 1 << 18].into());
    for letters in [0..6, 6..7] {
        letters.for_each(|letter| scene.room().outbox.event(ONE, long(letter)));
        scene.wait(20);
    }
    assert!(scene.take().events.into_iter().eq((3..7).map(long)));
}
