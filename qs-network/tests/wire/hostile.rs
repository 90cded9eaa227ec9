//! A sender that breaks the rules is dropped or slowed, and the others play on.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use qs_network::ViewerId;
use qs_network::wire::{Action, Connection, DisconnectReason, Phase, Stat};

use crate::scene::CONNECTIONLESS;
use crate::scene::address;
use crate::scene::{ONE, Scene, print};

#[track_caller]
fn assert_only_the_first_left(mut scene: Scene, reason: DisconnectReason) {
    scene.run(2);
    let leavers: Vec<_> =
        scene.server.actions.iter().filter(|it| matches!(it.1, Action::Leave(_))).collect();
    assert_eq!(leavers, [&(ONE, Action::Leave(reason))]);
    assert!(scene.is_dropped());
    assert!(scene.is_answered(1));
}

#[test]
fn a_malformed_message_drops_its_sender() {
    let too_many_values = [&[81][..], &[8, 0, 0, 0, 0].repeat(9), b"\0f\0"].concat();
    for message in [&[200][..], &[3, 0, 0, 0xff], b"\x04no end", &too_many_values] {
        let mut scene = Scene::playing(2);
        let packet = scene.packet(&[]);
        scene.inject(address(1), &[&packet[..12], message].concat());
        assert_only_the_first_left(scene, DisconnectReason::Malformed);
    }
}

#[test]
fn a_flood_of_lines_drops_its_sender() {
    let mut scene = Scene::playing(2);
    (0..10).for_each(|_| scene.send(&b"\x04say x\0".repeat(400)));
    assert!(
        scene.server.actions.iter().filter(|it| matches!(it.1, Action::Line(_))).count() <= 2000
    );
    assert_only_the_first_left(scene, DisconnectReason::Flooded);
}

#[test]
fn a_flood_of_long_lines_drops_its_sender_before_it_can_swamp_the_others() {
    let mut scene = Scene::playing(2);
    let line = format!("\x04setinfo key {}\0", "x".repeat(1000));
    (0..100).for_each(|_| scene.send(line.as_bytes()));
    assert_eq!(
        scene.server.actions.iter().filter(|it| matches!(it.1, Action::Line(_))).count(),
        63
    );
    assert_only_the_first_left(scene, DisconnectReason::Flooded);
}

#[test]
fn a_flood_of_packets_is_ignored_past_the_allowance() {
    let mut scene = Scene::playing(1);
    (0..5000).for_each(|_| scene.send(&[]));
    assert!((490..=500).contains(&scene.commands().count()));
    scene.run(2);
    assert!(scene.is_answered(0));
}

#[test]
fn a_client_that_lets_its_reliable_messages_pile_up_is_dropped() {
    let mut scene = Scene::playing(2);
    let message = print(&"x".repeat(50_000));
    (0..=Connection::MAX_BACKLOG / 50_000 + 1).for_each(|_| scene.connection().send(&message));
    assert_only_the_first_left(scene, DisconnectReason::Overflowed);
}

#[test]
fn a_client_that_never_acknowledges_takes_no_more_memory_as_the_game_goes_on() {
    let mut scene = Scene::playing(2);
    scene.cut([false, true]);
    let mut play = |ticks| {
        for tick in 0..ticks {
            for number in 300..310 {
                scene
                    .server
                    .game
                    .edit(number, |it| (it.live, it.values[1]) = (tick % 4 != 0, tick));
            }
            scene.connection().set_stat(1, Stat::Integer(tick as i32));
            scene.run(1);
            scene.server.actions.clear();
            scene.server.sizes.clear();
        }
    };
    play(600);
    let grown = allocation_counter::measure(|| play(2400)).bytes_current;
    assert!(grown < 1000, "{grown}");
    assert!(scene.connection().is_playing());
    assert_eq!(
        scene.peers[1].client.handler().entities,
        scene.server.game.seen_by(ViewerId::new(2).unwrap()).0
    );
}

#[test]
fn a_client_that_never_acknowledges_is_dropped_once_its_reliable_messages_fill_the_backlog() {
    let mut scene = Scene::playing(2);
    scene.cut([false, true]);
    let (message, mut sent) = (print(&"x".repeat(50_000)), 0);
    while let Some(connection) = scene.server.endpoint.connection_mut(ONE) {
        connection.send(&message);
        sent += message.len();
        assert!(sent < Connection::MAX_BACKLOG + 4 * message.len());
        scene.run(1);
    }
    assert!(sent > Connection::MAX_BACKLOG);
    assert!(scene.server.actions.contains(&(ONE, Action::Leave(DisconnectReason::Overflowed))));
    assert!(scene.is_answered(1));
}

#[test]
fn a_reliable_message_past_the_longest_drops_the_client_and_names_the_limit() {
    let mut scene = Scene::playing(2);
    scene.connection().send(&print(&"x".repeat(Connection::MAX_MESSAGE - 2)));
    scene.run(1);
    assert!(scene.csqc().prints[0].contains("60000 in one"));
    assert_only_the_first_left(scene, DisconnectReason::Overflowed);
}

#[test]
fn levels_that_a_silent_client_never_loads_do_not_pile_up() {
    let mut scene = Scene::playing(2);
    let mut signon = scene.server.signon.clone();
    signon.models = vec![vec![b'x'; 250]; 4000];
    (0..5).for_each(|_| scene.connection().start_level(signon.clone()));
    let now = scene.now;
    scene.server.endpoint.flush(now);
    assert!(scene.server.endpoint.connection(ONE).is_none());
}

#[test]
fn one_packet_cannot_ask_for_the_signon_over_and_over() {
    let mut scene = Scene::new(1, 1);
    scene.server.signon.messages = vec![print(&"x".repeat(50_000)).into(); 60];
    scene.run(2);
    let lines = b"\x04new\0\x04prespawn 1\0".repeat(19);
    let most = allocation_counter::measure(|| scene.send(&lines)).bytes_max;
    assert!(most < 5 * Connection::MAX_BACKLOG as u64, "{most}");
    assert_eq!(scene.server.actions, [(ONE, Action::Leave(DisconnectReason::Overflowed))]);
}

#[test]
fn fragments_past_16_kib_are_never_joined() {
    for (parts, is_read) in [(16_u16, true), (17, false)] {
        let mut scene = Scene::playing(1);
        let packet = scene.packet(&[]);
        for part in 0..parts {
            let place = (part * 256) | u16::from(part + 1 < parts);
            let mut payload = [1; 1024];
            payload[..3].copy_from_slice(b"\x04x\0");
            scene.inject(address(1), &[&packet[..10], &place.to_le_bytes(), &payload].concat());
        }
        assert_eq!(!scene.server.actions.is_empty(), is_read);
    }
}

#[test]
fn a_packet_from_another_address_does_not_pass_for_a_players() {
    let mut scene = Scene::playing(1);
    let packet = scene.packet(b"\x04drop\0");
    scene.inject(address(9), &packet);
    assert!(scene.server.actions.is_empty() && scene.server.endpoint.poll_transmit().is_none());
}

#[test]
fn the_steps_of_the_signon_cannot_be_skipped() {
    let mut scene = Scene::new(1, 1);
    scene.run(2);
    scene.send(b"\x04begin 1\0\x04spawn 1\0\x04begin 1\0");
    assert!(!scene.connection().is_playing());
}

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let words = "new prespawn spawn begin download nextdl pings connect rcon status getinfo 1 -1 28 \" \n \0 \x04 99999999999";
    let word =
        select(words.split(' ').collect::<Vec<_>>()).prop_map(|it| format!("{it} ").into_bytes());
    prop_oneof![4 => word, 1 => select(vec![3, 5, 6, 81, 82]).prop_map(|it| vec![it]), 1 => vec(any::<u8>(), 0..20)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1996),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_one_client_sends_the_other_plays_on(
        ticks in 2..12_u32,
        datagrams in vec((0..4, vec(piece(), 0..8)), 1..20),
    ) {
        let mut scene = Scene::new(2, 1);
        scene.run(ticks);
        for (form, pieces) in datagrams {
            let (bytes, mut packet) = (pieces.concat(), scene.packet(&[]));
            packet.resize(12, 0);
            let datagram = match form {
                0 => [CONNECTIONLESS, &bytes].concat(),
                1 => [&packet[..10], &bytes].concat(),
                2 => [&packet[..12], &[4], &bytes, &[0]].concat(),
                _ => [&packet[..12], &bytes].concat(),
            };
            scene.inject(address(1), &datagram);
        }
        scene.cut([true; 2]);
        scene.run(20);
        prop_assert!(scene.peers[1].client.phase() == Phase::Active && scene.is_answered(1));
    }
}
