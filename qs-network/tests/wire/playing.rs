//! Commands and requests.

use std::time::Duration;

use glam::vec3;
use qs_network::protocol::Argument;
use qs_network::wire::Action;

use crate::scene::address;
use crate::scene::{ONE, Scene, TICK};

#[test]
fn each_packet_is_answered_under_its_own_sequence_even_after_a_leap() {
    let mut scene = Scene::playing(1);
    for leap in [0, 0, 512, 0] {
        (0..leap).for_each(|_| _ = scene.packet(&[]));
        scene.run(1);
        assert!(scene.is_answered(0));
    }
    assert_eq!(scene.commands().count(), 4);
}

#[test]
fn a_gap_is_filled_with_the_last_command_and_then_the_two_older_ones() {
    let mut scene = Scene::playing(1);
    for speed in 1..=6 {
        scene.client().command_mut().movement.x = speed as f32;
        scene.cut([(2..6).contains(&speed), false]);
        scene.run(1);
    }
    let first = scene.client().sent() - 5;
    let run: Vec<_> = scene.commands().map(|it| (it.sequence - first, it.movement.x)).collect();
    assert_eq!(run, [(0, 1.0), (1, 1.0), (2, 1.0), (3, 4.0), (4, 5.0), (5, 6.0)]);
}

#[test]
fn commands_last_no_longer_than_the_time_that_has_passed() {
    // Long commands, many packets, and gaps that ask to be filled.
    for (msec, packets, leap) in [(250, 1, 0), (13, 10, 0), (13, 1, 18)] {
        let mut scene = Scene::playing(1);
        scene.client().command_mut().msec = msec;
        for _ in 0..300 {
            scene.now += TICK;
            for _ in 0..packets {
                (0..leap).for_each(|_| _ = scene.packet(&[]));
                scene.send(&[]);
            }
        }
        let claimed: Duration =
            scene.commands().map(|it| Duration::from_millis(it.msec.into())).sum();
        assert!((TICK * 300..=scene.now - scene.connection().connected_at()).contains(&claimed));
    }
}

#[test]
fn time_cannot_be_saved_up_for_more_than_half_a_second() {
    let mut scene = Scene::playing(1);
    scene.now += Duration::from_secs(10);
    scene.client().command_mut().msec = 250;
    scene.run(4);
    assert!(scene.commands().map(|it| it.msec).eq([250, 250, 26, 13]));
}

#[test]
fn a_commands_fields_carry_over_from_the_one_before() {
    let mut scene = Scene::playing(1);
    let oldest = [0xff, 0x00, 0x20, 0x00, 0xc0, 0x00, 0x10, 1, 0, 0xfe, 0xff, 3, 0, 5, 9, 10];
    scene.tick_with(&[&[3, 0, 0][..], &oldest, &[0, 11], &[0x40, 7, 12]].concat());
    let command = scene.commands().next().unwrap();
    assert_eq!((command.angles, command.movement), (vec3(45.0, -90.0, 22.5), vec3(1.0, -2.0, 3.0)));
    assert_eq!((command.buttons, command.impulse, command.msec), (5, 7, 12));
}

#[test]
fn a_request_brings_its_values() {
    let mut scene = Scene::playing(1);
    let float = 2.5_f32.to_le_bytes();
    scene.tick_with(
        &[
            &[81, 2][..],
            &float,
            b"\x01hi\0",
            &[4, 0x80, 0x80, 1, 8, 255, 255, 255, 255, 10, 0x80, 0],
            b"\0buy\0",
        ]
        .concat(),
    );
    let values = [
        Argument::Float(2.5),
        Argument::String("hi".into()),
        Argument::Entity(32_769),
        Argument::Integer(-1),
        Argument::Other(10, vec![0x80, 0]),
    ];
    assert_eq!(scene.server.actions[0], (ONE, Action::Request("buy".into(), values.into())));
}

#[test]
fn a_packet_in_fragments_is_read_once_it_is_whole() {
    let mut scene = Scene::playing(1);
    let packet = scene.packet(b"\x04say in two parts\0");
    let (header, payload) = (&packet[..10], &packet[12..]);
    let (first, second) =
        ([header, &[1, 0], &payload[..8]].concat(), [header, &[2, 0], &payload[8..]].concat());
    for fragment in [&second, &first, &first] {
        scene.inject(address(1), fragment);
    }
    assert_eq!(scene.server.actions, []);
    scene.inject(address(1), &second);
    assert_eq!(scene.server.actions[0], (ONE, Action::Line("say in two parts".into())));
}
