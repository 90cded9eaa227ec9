//! What goes into packets and snapshots.

use std::sync::Arc;

use glam::vec3;
use insta::assert_snapshot;
use qs_animation::Pose;
use qs_runner::{Command, Input, Outbox, PlayerId};

use crate::scene::{ONE, Scene, TWO};

#[test]
fn only_a_player_whose_command_has_arrived_is_sent_a_packet() {
    let mut scene = Scene::playing(2);
    scene.wait(20);
    scene.command(TWO, 2);
    scene.wait(20);
    assert_eq!(scene.sent(), "2: snapshot 1 rooms, packet #2");
}

#[test]
fn a_packet_has_reliable_messages_updates_animation_and_datagram_each_once() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(Some(Pose::new(0.0, 3.0)));
    let outbox = &mut scene.room().outbox;
    outbox.datagram(ONE, b"c");
    outbox.reliable(ONE, b"a");
    outbox.reliable(ONE, b"b");
    outbox.datagram(ONE, b"d");
    scene.wait(20);
    scene.command(ONE, 2);
    scene.command(ONE, 3);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2, reliable a, reliable b, 256 whole, 256 plays 3 at rate 0.0 from 1.320, datagram c, datagram d
    1: snapshot 1 rooms, packet #3
    ");
}

#[test]
fn every_server_frame_ends_with_delivery_even_if_it_sends_no_packet() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(None);
    scene.command(ONE, 2);
    scene.room().things[0].flagged = true;
    scene.wait(20);
    assert!(!scene.room().things[0].flagged);
    scene.command(ONE, 3);
    scene.room().things[0].hidden = true;
    scene.command(ONE, 4);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2, 256 whole
    1: snapshot 1 rooms, packet #3, 256 delta
    1: snapshot 1 rooms, packet #4, 256 removed
    ");
}

#[test]
fn every_server_frame_ends_with_a_sample_even_if_it_sends_no_packet() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(None);
    for time in [0.0, 0.5, 0.625] {
        scene.room().things[0].pose = Some(Pose::new(0.0, time));
        scene.wait(50);
    }
    scene.command(ONE, 2);
    assert_snapshot!(scene.sent(), @r"1: snapshot 1 rooms, packet #2, 256 whole, 256 plays 0.625 at rate 2.5 from 1.450");
}

#[test]
fn animation_is_sent_only_of_what_the_player_holds() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(Some(Pose::new(0.0, 0.0)));
    for hidden in [true, false, true, false] {
        scene.room().things[0].hidden = hidden;
        scene.wait(20);
        scene.command(ONE, 2);
    }
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2
    1: snapshot 1 rooms, packet #2, 256 whole, 256 plays 0 at rate 0.0 from 1.340
    1: snapshot 1 rooms, packet #2, 256 removed
    1: snapshot 1 rooms, packet #2, 256 whole, 256 plays 0 at rate 0.0 from 1.380
    ");
}

#[test]
fn only_the_last_centerprint_is_kept_and_it_follows_the_reliable_messages() {
    let mut scene = Scene::playing(1);
    let outbox = &mut scene.room().outbox;
    outbox.centerprint(ONE, b"first");
    outbox.centerprint(ONE, b"last");
    outbox.reliable(ONE, b"print");
    scene.command(ONE, 2);
    scene.command(ONE, 3);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2, reliable print, reliable last
    1: snapshot 1 rooms, packet #3
    ");
}

#[test]
fn what_a_callback_of_delivery_writes_goes_in_the_same_packet() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(None);
    scene.on("send", |room| room.outbox.reliable(ONE, b"aside"));
    scene.command(ONE, 2);
    assert_eq!(scene.sent(), "1: snapshot 1 rooms, packet #2, reliable aside, 256 whole");
}

#[test]
fn a_first_packet_starts_with_the_whole_sound_list_and_each_effect() {
    let mut scene = Scene::empty();
    scene.room().sounds.extend(["a", "b"]);
    scene.room().effects.extend(["x", "y"]);
    scene.input(Input::Subscribe(ONE));
    scene.on("connect", |room| room.outbox.reliable(ONE, b"welcome"));
    scene.begin(ONE);
    scene.command(ONE, 1);
    let packet = &scene.last_snapshot().packets[0];
    let expected: [&[u8]; 4] =
        [b"\x38\0\0a\0b\0\0\0", b"\x4d\x01\x40x\0", b"\x4d\x02\x40y\0", b"welcome"];
    assert_eq!(packet.reliable.iter().collect::<Vec<_>>(), expected);
}

#[test]
fn a_sound_or_effect_added_later_goes_once_to_each_player() {
    let mut scene = Scene::playing(2);
    scene.room().sounds.push("a");
    scene.command(ONE, 2);
    scene.room().sounds.push("b");
    scene.room().effects.push("x");
    scene.command(ONE, 3);
    scene.command(TWO, 2);
    scene.command(TWO, 3);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2, reliable M\x01\x80a\0
    1: snapshot 1 rooms, packet #3, reliable M\x02\x80b\0, reliable M\x01@x\0
    2: snapshot 1 rooms, packet #2, reliable M\x01\x80a\0, reliable M\x02\x80b\0, reliable M\x01@x\0
    2: snapshot 1 rooms, packet #3
    ");
}

#[test]
fn a_snapshot_has_the_light_styles_that_changed_since_the_players_last_message() {
    let mut scene = Scene::playing(2);
    scene.room().outbox.set_lightstyle(0, b"m", None);
    scene.room().outbox.set_lightstyle(1, b"a", None);
    scene.command(ONE, 2);
    scene.room().outbox.set_lightstyle(0, b"m", None);
    scene.room().outbox.set_lightstyle(1, b"a", Some(vec3(1.0, 0.0, 0.0)));
    scene.command(ONE, 3);
    scene.command(ONE, 4);
    scene.command(TWO, 2);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, style 0=m, style 1=a, packet #2
    1: snapshot 1 rooms, style 1=a[1, 0, 0], packet #3
    1: snapshot 1 rooms, packet #4
    2: snapshot 1 rooms, style 0=m, style 1=a[1, 0, 0], packet #2
    ");
    assert_eq!(scene.room().outbox.lightstyle(0).unwrap().pattern, "m".into());
}

#[test]
fn a_snapshot_has_the_level_its_time_its_models_and_every_info_key() {
    let mut scene = Scene::playing(1);
    scene.room().models.push("late.mdl");
    scene.host().info.insert("season", "winter".into());
    scene.wait(50);
    scene.command(ONE, 2);
    let qs_runner::Snapshot { level, map, time, model_names, serverinfo, .. } =
        scene.last_snapshot();
    assert_snapshot!(format!("{level} {map} {time:.3} {model_names:?} {serverinfo:?}"), @r#"1 rooms 1.350 ["world", "late.mdl"] {"mapname": "rooms", "season": "winter"}"#);
}

#[test]
fn snapshots_share_the_model_list_and_the_info_keys_until_they_change() {
    let mut scene = Scene::playing(1);
    let mut shared_after = |change: fn(&mut crate::game::Room)| {
        scene.command(ONE, 2);
        let before = scene.last_snapshot();
        change(scene.room());
        scene.command(ONE, 3);
        let after = scene.last_snapshot();
        let models = Arc::ptr_eq(&before.model_names, &after.model_names);
        (models, Arc::ptr_eq(&before.serverinfo, &after.serverinfo))
    };
    assert_eq!(shared_after(|_| {}), (true, true));
    assert_eq!(shared_after(|room| room.models.push("late.mdl")), (false, true));
    assert_eq!(shared_after(|room| drop(room.host.info.insert("a", "1".into()))), (true, false));
    assert_eq!(shared_after(|room| drop(room.host.info.insert("a", "2".into()))), (true, false));
    assert_eq!(shared_after(|room| drop(room.host.info.remove("a"))), (true, false));
}

#[test]
fn reliable_messages_are_kept_from_admission_and_datagrams_from_the_begin() {
    let mut scene = Scene::playing(1);
    let write = |scene: &mut Scene, text: &[u8]| {
        scene.room().outbox.reliable(TWO, text);
        scene.room().outbox.datagram(TWO, text);
    };
    write(&mut scene, b"absent");
    scene.input(Input::Subscribe(TWO));
    write(&mut scene, b"loading");
    scene.begin(TWO);
    write(&mut scene, b"playing");
    scene.forget();
    scene.command(TWO, 1);
    assert_snapshot!(scene.sent(), @r"2: snapshot 1 rooms, packet #1, reliable 8\0\0\0\0, reliable loading, reliable playing, datagram playing");
}

#[test]
fn a_player_whose_reliable_messages_overflow_is_dropped() {
    let mut scene = Scene::playing(2);
    scene.room().outbox.reliable(TWO, &vec![1; Outbox::MAX_RELIABLE]);
    scene.wait(20);
    assert!(scene.runner.is_in_game(TWO));
    scene.room().outbox.reliable(TWO, b"1");
    scene.wait(0);
    assert!(scene.runner.players().eq([ONE]));
}

#[test]
fn a_datagram_message_that_does_not_fit_is_lost_whole() {
    let mut scene = Scene::playing(1);
    for length in [Outbox::MAX_DATAGRAM - 2, 3, 0, 2] {
        scene.room().outbox.datagram(ONE, &vec![1; length]);
    }
    scene.command(ONE, 2);
    let packet = &scene.last_snapshot().packets[0];
    assert!(packet.datagram.iter().map(<[u8]>::len).eq([Outbox::MAX_DATAGRAM - 2, 2]));
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let mut scene = Scene::playing(7);
    let unsubscribed = PlayerId::new(8).unwrap();
    scene.begin(unsubscribed);
    scene.host().quiet = true;
    (0..200).for_each(|_| scene.room().spawn(None));
    let players = || (1..=8).filter_map(PlayerId::new);
    let mut frame = |number: u32| {
        let room = scene.room();
        for thing in &mut room.things {
            thing.flagged = true;
            thing.pose = Some(Pose::new(number as f32, 0.0));
        }
        for player in players() {
            room.outbox.reliable(player, b"reliable");
            room.outbox.centerprint(player, b"centre");
            room.outbox.datagram(player, b"datagram");
        }
        scene.now += std::time::Duration::from_millis(20);
        let commands = players().map(|player| Input::Command(player, Command::new(number, 20)));
        scene.runner.step(scene.now, commands);
        assert_eq!(scene.runner.messages().len(), 7);
        assert_eq!(scene.runner.take(ONE).ended, None);
    };
    (0..3).for_each(&mut frame);
    assert_eq!(allocation_counter::measure(|| (3..20).for_each(&mut frame)).count_total, 0);
}

#[test]
fn a_reply_decides_whether_a_packet_goes_and_a_lost_one_is_made_up_for() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(Some(Pose::new(0.0, 3.0)));
    let reply = |sequence| Input::Reply(ONE, Some(qs_network::Terms::new(sequence, 1000)));
    scene.inputs([Input::Command(ONE, Command::new(2, 10)), Input::Reply(ONE, None)]);
    scene.input(reply(3));
    assert_eq!(scene.last_snapshot().packets[0].terms.map(|terms| terms.sequence), Some(3));
    scene.input(reply(4));
    scene.inputs([Input::Acknowledge(ONE, 4), reply(5)]);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2, 256 whole
    1: snapshot 1 rooms, packet #2
    1: snapshot 1 rooms, packet #2, 256 whole
    ");
}

#[test]
fn a_sound_added_past_index_16383_is_not_sent() {
    let mut scene = Scene::playing(1);
    scene.room().sounds = vec!["a"; 16_385];
    scene.command(ONE, 2);
    let reliable = &scene.last_snapshot().packets[0].reliable;
    assert_eq!((reliable.len(), reliable.iter().last()), (16_383, Some(&b"\x4d\xff\xbfa\0"[..])));
}

#[test]
fn a_packet_with_no_physics_frame_has_the_animation_as_it_stands() {
    let mut scene = Scene::playing(1);
    scene.wait(20);
    scene.room().spawn(Some(Pose::new(0.0, 4.0)));
    scene.command(ONE, 2);
    scene.on("command", |room| room.things[0].pose = Some(Pose::new(1.0, 0.5)));
    scene.command(ONE, 3);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, packet #2, 256 whole, 256 plays 4 at rate 0.0 from 1.320
    1: snapshot 1 rooms, packet #3, 256 plays 0.5 at rate 0.0 from 1.320
    ");
}

#[test]
fn the_world_as_it_stands_has_every_light_style_and_takes_none_from_a_player() {
    let mut scene = Scene::playing(1);
    scene.room().outbox.set_lightstyle(0, b"m", None);
    scene.command(ONE, 2);
    scene.room().outbox.set_lightstyle(1, b"a", None);
    let styles =
        |it: &qs_runner::Snapshot| Vec::from_iter(it.lightstyles.iter().map(|it| it.style));
    let world = scene.runner.snapshot().unwrap();
    assert_eq!(
        (&world.map[..], styles(&world), world.packets.len()),
        (&b"rooms"[..], vec![0, 1], 0)
    );

    scene.command(ONE, 3);
    let Some((_, qs_runner::Message::Snapshot(sent))) = scene.messages.last() else { panic!() };
    assert_eq!(styles(sent), [1]);
}
