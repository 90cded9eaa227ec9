//! DarkPlaces' protocol, beside FTE's on one endpoint.

use std::time::Duration;

use glam::Vec3;
use qs_network::protocol::{Clc, CsqcFile, Dialect, Refusal, Svc, UserCommand};
use qs_network::wire::{Action, ClientError, ClientOptions, Event, Link, Phase, Rates, Stat};

use crate::csqc::Csqc;
use crate::loss::{populate, stir};
use crate::scene::{CONNECTIONLESS, Scene, TICK, address, id, options, print};

/// Clients of whom the odd ones are DarkPlaces'.
pub fn mixed(clients: u16, seed: u64) -> Scene {
    let mut scene = Scene::new(0, seed);
    scene.server.endpoint.take_darkplaces(true);
    scene.server.signon.csqc = Some(CsqcFile { name: "csprogs.dat".into(), size: 1, crc: 2 });
    for number in 1..=clients {
        let mut options: ClientOptions = options(number);
        options.dialect = if number % 2 == 1 { Dialect::DARKPLACES } else { Dialect::QS };
        scene.add(options, Csqc::default());
    }
    scene
}

fn playing() -> Scene {
    let mut scene = mixed(1, 1);
    scene.join();
    scene
}

#[test]
fn both_kinds_of_client_converge_through_loss_duplication_and_reordering() {
    for seed in 0..3 {
        let mut scene = mixed(6, seed);
        scene.set_links(Link::faulty(30));
        populate(&mut scene, 700, 6);
        scene.join();
        for round in 0..100 {
            stir(&mut scene, 700, 60);
            for connection in scene.server.endpoint.connections_mut() {
                connection.send(&print(&round.to_string()));
                connection.set_stat(40, Stat::Integer(round * 1000));
            }
            scene.run(1);
        }
        assert!(!scene.has_converged(), "the test is too easy");
        scene.run(500);
        assert!(scene.has_converged());
        assert!(scene.server.sizes.iter().all(|&size| size <= 1440));
        for peer in &scene.peers {
            assert!(
                peer.client
                    .handler()
                    .prints
                    .iter()
                    .eq(&(0..100).map(|it| it.to_string()).collect::<Vec<_>>())
            );
            assert_eq!(peer.client.state().stat(40), 99_000.0);
        }
    }
}

#[test]
fn on_a_slow_link_the_players_own_entity_goes_first_and_none_starves() {
    let mut scene = playing();
    scene.connection().set_rates(Rates::new(3000, 0));
    populate(&mut scene, 400, 1);
    for round in 1..=1500 {
        (257..656)
            .step_by(2)
            .chain([1])
            .for_each(|it| scene.server.game.edit(it, |thing| thing.values[2] = round));
        let before = scene.server.sizes.len();
        scene.run(1);
        if scene.server.sizes[before..].iter().any(|&size| size > 100) {
            assert_eq!(scene.state().entities[&id(1)].effects, round);
        }
    }
    assert!(
        scene.state().entities.len() == 201
            && scene.state().entities.values().all(|it| it.effects > 1000)
    );
}

#[test]
fn stats_are_integers_text_takes_four_and_movevars_are_bits() {
    let mut scene = playing();
    for (index, stat) in
        [(0, Stat::Float(99.9)), (32, Stat::Text(b"abcde")), (242, Stat::Float(800.0))]
    {
        scene.connection().set_stat(index, stat);
    }
    scene.run(2);
    let stats = [0, 32, 33, 34, 242].map(|index| scene.state().stat(index) as u32);
    assert_eq!(stats, [99, 0x6463_6261, 0x65, 0, 800.0_f32.to_bits()]);
}

#[test]
fn info_keys_become_names_and_colours_and_a_lost_view_is_set_again() {
    let mut scene = playing();
    let info =
        Svc::UpdateUserInfo { slot: 4, user_id: 9, info: br"\name\Ann\topcolor\3\bottomcolor\12" };
    for message in [info, Svc::SetInfo { slot: 4, key: b"topcolor", value: b"5" }] {
        scene.connection().send(&message.to_bytes(Dialect::FTE));
    }
    scene.cut([false, true]);
    scene.connection().set_view(Vec3::Y * 90.0);
    scene.run(3);
    scene.cut([false; 2]);
    scene.run(30);
    let keys = &scene.state().players.values().next().unwrap().userinfo;
    assert!(keys.values().eq([&b"12"[..], b"Ann", b"5"]), "{keys:?}");
    assert_eq!(scene.client().command_mut().angles, Vec3::Y * 90.0);
}

#[test]
fn files_arrive_through_loss_and_a_missing_one_is_refused() {
    let mut scene = mixed(1, 1);
    scene.set_links(Link::faulty(20));
    scene.run_until(|it| it.server.endpoint.connections().len() == 1);
    scene.connection().set_rates(Rates::new(30_000, 500_000));
    let files =
        [0, 1380, 200_001].map(|size| (0..size).map(|at| (at % 251) as u8).collect::<Vec<_>>());
    scene
        .server
        .files
        .extend(files.iter().map(|it| (it.len().to_string().into(), it.clone().into())));
    ["0", "1380", "200001", "7"].into_iter().for_each(|name| scene.client().download(name));
    scene.run_until(|it| it.csqc().files.len() == 4);
    assert!(
        scene
            .csqc()
            .files
            .iter()
            .cloned()
            .eq(files.map(Ok).into_iter().chain([Err(Refusal::Missing)]))
    );
}

#[test]
fn a_client_follows_level_changes_at_any_moment_of_its_signon() {
    for ticks in 0..40 {
        let mut scene = mixed(1, ticks.into());
        scene.set_links(Link::faulty(10));
        scene.run_until(|it| it.server.endpoint.connections().len() == 1);
        scene.run(ticks);
        let mut signon = scene.server.signon.clone();
        (signon.level, signon.title) = (2, "Next".into());
        scene.connection().end_level(b"next");
        scene.connection().start_level(signon);
        scene.run_until(|it| {
            it.state().title == b"Next" && it.peers[0].client.phase() == Phase::Active
        });
    }
}

#[test]
fn the_times_that_a_client_claims_gain_it_no_speed_and_a_repeated_move_runs_once() {
    let mut scene = playing();
    let mut command = UserCommand::default();
    for step in 1..=200 {
        (command.sequence, command.time, command.impulse) =
            (1000 + step, Some(step as f32 * 0.2), 1);
        (0..2).for_each(|_| scene.client().send_unreliable(Clc::DarkPlacesMove { command }));
        scene.run(1);
    }
    assert_eq!(scene.commands().filter(|it| it.impulse == 1).count(), 200);
    let spent = Duration::from_millis(scene.commands().map(|it| u64::from(it.msec)).sum());
    assert!((TICK * 190..TICK * 200 + Duration::from_millis(501)).contains(&spent), "{spent:?}");
}

#[test]
fn a_line_with_a_break_in_it_reaches_no_game_and_leaving_is_heard() {
    let mut scene = playing();
    ["say a\nquit", "say b\n"].into_iter().for_each(|line| scene.client().send_line(line));
    scene.run(40);
    scene.client().disconnect();
    scene.run(1);
    let others =
        scene.server.actions.iter().map(|it| &it.1).filter(|it| !matches!(it, Action::Command(_)));
    let left = Action::Leave(qs_network::wire::DisconnectReason::Left);
    assert_eq!(others.collect::<Vec<_>>(), [&Action::Line("say b".into()), &left]);
}

#[test]
fn an_unproved_address_gets_only_a_short_challenge() {
    let mut scene = mixed(0, 1);
    let connect = br"connect\protocol\darkplaces 3\protocols\DP7\challenge\1";
    for text in [&b"getchallenge"[..], connect].repeat(1000) {
        scene.inject(address(1), &[CONNECTIONLESS, text].concat());
    }
    let mut sent = 0;
    while let Some((_, reply)) = scene.server.endpoint.poll_transmit() {
        assert!(reply.starts_with(b"\xff\xff\xff\xffchallenge ") && reply.len() <= 25);
        sent += reply.len();
    }
    assert!((1..2100).contains(&sent) && scene.server.endpoint.connections().len() == 0);
}

#[test]
fn a_dropped_client_is_told() {
    let mut scene = playing();
    scene.server.endpoint.close(crate::scene::ONE, "Bye.\n");
    scene.run(1);
    assert_eq!(
        (scene.client().error().cloned(), &scene.csqc().prints[..]),
        (Some(ClientError::Dropped), &["Bye.\n".to_owned()][..])
    );
}

#[test]
fn a_command_that_is_signed_by_its_date_is_good_once() {
    // HMAC-MD4 under "sesame", worked out with OpenSSL's MD4.
    let digest = 0xdfeba86660bb7fa9e711f442cd2f35c3_u128.to_be_bytes();
    let datagram =
        [CONNECTIONLESS, b"srcon HMAC-MD4 TIME ", &digest, b" 1000.123456 status"].concat();
    let (endpoint, date) = (&mut Scene::new(0, 1).server.endpoint, Duration::from_secs(1000));
    let mut offer = |password: &[u8]| {
        endpoint.handle(date, address(1), &datagram);
        let Some(Event::Rcon(order)) = endpoint.poll_event() else { panic!() };
        assert_eq!(order.command, b"status");
        endpoint.authorize(date, &order, password, date)
    };
    assert_eq!([offer(b"other"), offer(b"sesame"), offer(b"sesame")], [false, true, false]);
}

#[test]
fn no_datagram_panics_either_end() {
    for seed in 0..60 {
        let mut scene = mixed(1, seed);
        scene.join();
        for sequence in 1000..1100_u32 {
            let payload: Vec<_> = (0..scene.roll(80))
                .map(|_| [scene.roll(64), scene.roll(256), 0][scene.roll(3) as usize] as u8)
                .collect();
            let (flags, sequence) =
                [(16, sequence), (9, scene.roll(8)), (2, scene.roll(8))][scene.roll(3) as usize];
            let datagram =
                [&[0, flags, 0, 8 + payload.len() as u8][..], &sequence.to_be_bytes(), &payload]
                    .concat();
            let now = scene.now;
            if seed % 2 == 0 {
                scene.inject(address(1), &datagram)
            } else {
                scene.client().handle(now, crate::scene::SERVER, &datagram)
            }
            scene.run(1);
        }
        assert_eq!(scene.client().phase(), Phase::Disconnected);
    }
}
