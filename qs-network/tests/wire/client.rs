//! What a client keeps, what it leaves to its handler, and what a bad server can do to it.

use std::time::Duration;

use glam::{Vec3, vec3};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_network::protocol::{
    Argument, Arguments, Clc, DecodeError, Dialect, EntityState, Precache, Svc, TempEntity, stat,
};
use qs_network::wire::{
    Action, Client, ClientError, ConnectRequest, DisconnectReason, Frame, Handler, Host, Link,
    Phase, Stat,
};

use crate::csqc::SPARKLE;
use crate::scene::{CONNECTIONLESS, ONE, SERVER, Scene, Server, TICK, address, id, options, print};

fn tell(scene: &mut Scene, messages: &[Svc<'_>]) {
    messages.iter().for_each(|&message| scene.connection().send_svc(message));
    scene.run(3);
}

/// Hands a client the server's next packet, as if the netchan had carried it.
fn forge<H: Handler>(client: &mut Client<H>, payload: &[u8]) {
    let header = [client.received() + 1, 0].map(u32::to_le_bytes);
    client.handle(Duration::ZERO, SERVER, &[header.as_flattened(), &[0; 2], payload].concat());
}

#[test]
fn it_keeps_the_level_its_players_and_its_stats() {
    let (mut scene, mut lamp) = (Scene::new(1, 1), EntityState::default());
    (lamp.model, lamp.alpha) = (300, 7);
    let signon = &mut scene.server.signon;
    (signon.title, signon.track, signon.movevars.gravity) = ("The Row".into(), 4, 800.0);
    (signon.sounds, signon.info) = (vec!["hum.wav".into()], vec![("map".into(), "row".into())]);
    signon.messages = vec![Svc::spawn_static(&lamp).to_bytes(Dialect::FTE).into()];
    scene.join();
    scene.connection().set_light_style(1, b"az", None);
    scene.connection().set_light_style(300, b"m", Some(vec3(1.0, 0.5, 0.0)));
    scene.connection().set_stat(stat::ITEMS, Stat::Integer(i32::MAX));
    tell(
        &mut scene,
        &[
            Svc::UpdateUserInfo { slot: 0, user_id: 9, info: br"\name\a\team\red" },
            Svc::SetInfo { slot: 0, key: b"team", value: b"" },
            Svc::UpdateFrags { slot: 0, frags: -2 },
            Svc::Precache { kind: Precache::Sound, index: 2, name: b"late.wav" },
            Svc::KilledMonster,
            Svc::SetView { entity: 5 },
        ],
    );
    let state = scene.state();
    assert_eq!((&*state.title, state.track, state.movevars.gravity), (&b"The Row"[..], 4, 800.0));
    assert_eq!((state.player, state.view_entity), (Some(ONE), Some(id(5))));
    assert_eq!(state.serverinfo, [("map".into(), "row".into())].into());
    assert_eq!(state.sounds, [(1, "hum.wav".into()), (2, "late.wav".into())].into());
    assert_eq!(state.static_entities, [lamp]);
    assert_eq!(state.lightstyles, [(1, "az".into()), (300, "m".into())].into());
    assert_eq!(state.lightstyle_colours, [(300, vec3(1.0, 0.5, 0.0))].into());
    assert_eq!(state.stats, [(stat::MONSTERS, 1.0), (stat::ITEMS, i32::MAX.into())].into());
    let player = &state.players[&ONE];
    assert_eq!((player.user_id, player.frags), (9, -2));
    assert_eq!(player.userinfo, [("name".into(), "a".into())].into());
}

#[test]
fn its_commands_and_requests_arrive_and_the_server_turns_its_view() {
    let mut scene = Scene::playing(1);
    scene.connection().set_view(vec3(0.0, 135.0, 0.0));
    scene.connection().turn_view_by(vec3(0.0, 90.0, 0.0));
    scene.run(1);
    scene.server.actions.clear();
    let command = scene.client().command_mut();
    (command.movement.x, command.buttons, command.impulse) = (400.0, 1, 7);
    let arguments = Arguments::new(&[Argument::String(b"axe")]).unwrap();
    scene.client().send(Clc::QcRequest { arguments, name: b"buy" });
    scene.run(2);
    let request = Action::Request("buy".into(), vec![Argument::String("axe".into())]);
    assert_eq!(scene.server.actions[0], (ONE, request));
    let seen = scene.commands().map(|it| (it.angles.y, it.movement.x, it.buttons, it.impulse));
    assert_eq!(Vec::from_iter(seen), [(-135.0, 400.0, 1, 7), (-135.0, 400.0, 1, 0)]);
}

#[test]
fn it_tells_the_server_what_share_it_loses() {
    let mut scene = Scene::playing(1);
    for tick in 0..101 {
        scene.cut([false, tick % 4 == 2]);
        scene.run(1);
    }
    assert_eq!(scene.connection().loss(), 25);
}

#[test]
fn csqc_reads_the_games_own_messages_and_the_client_goes_on_after_them() {
    let mut scene = Scene::playing(1);
    tell(
        &mut scene,
        &[
            Svc::CgamePacket { rest: &[1] },
            Svc::CgamePacketSized { data: &[2, 200] },
            Svc::Opaque { bytes: &[23, SPARKLE, 3] },
            Svc::TempEntity { effect: TempEntity::Teleport { origin: Vec3::ONE } },
            Svc::TempEntitySized { netquake: true, data: &[SPARKLE, 4, 200] },
            Svc::StuffText { text: b"bf\ncmd say " },
            Svc::StuffText { text: b"hi\n" },
        ],
    );
    assert_eq!(
        (&*scene.csqc().events, &*scene.csqc().lines),
        (&[1, 2, 3, 4][..], &["bf".into()][..])
    );
    assert!(scene.server.actions.contains(&(ONE, Action::Line("say hi".into()))));
}

#[test]
fn an_illegible_message_ends_the_connection_at_both_ends() {
    let mut scene = Scene::playing(1);
    tell(&mut scene, &[Svc::Opaque { bytes: &[200] }]);
    let error = scene.client().error().unwrap().clone();
    assert_eq!(error, ClientError::Illegible(DecodeError::UnknownMessage(200)));
    assert_eq!(error.to_string(), "illegible server message: message 200 is unknown");
    assert_eq!(scene.server.actions.last(), Some(&(ONE, Action::Leave(DisconnectReason::Left))));
}

#[test]
fn it_times_out_whether_or_not_it_got_in() {
    for joins in [false, true] {
        let mut scene = Scene::with(|options| options.timeout = Duration::from_secs(2));
        if joins {
            scene.join();
        }
        scene.set_links(Link::CUT);
        scene.run(150);
        assert_eq!(scene.client().error(), None);
        scene.run(10);
        assert_eq!(scene.client().error(), Some(&ClientError::TimedOut));
    }
}

#[test]
fn it_asks_for_a_new_challenge_when_its_own_has_run_out() {
    let mut scene = Scene::with(|options| options.timeout = Duration::MAX);
    scene.run(1);
    scene.now += Duration::from_secs(61);
    scene.run(1);
    assert_eq!(scene.client().phase(), Phase::Challenging);
    scene.join();
}

#[test]
fn only_its_server_is_heard_and_its_info_stays_in_its_quotes() {
    let mut client = Client::new(SERVER, options(1), ());
    client.handle(Duration::ZERO, address(2), &[CONNECTIONLESS, b"c5"].concat());
    assert_eq!(client.phase(), Phase::Challenging);

    let mut scene = Scene::with(|options| options.userinfo = "\\name\\a\"\n0x1 0x2\0b".into());
    scene.run(1);
    let request = ConnectRequest::parse(address(1), &scene.packet(&[]));
    assert_eq!(request.unwrap().userinfo, br"\name\a0x1 0x2b");
}

#[test]
fn a_server_cannot_make_it_keep_more_than_its_limits() {
    let (long, line) = (vec![b'x'; 50_000], [b"cmd ", &[b'x'; 7000][..], b"\n"].concat());
    type Flood<'a> = &'a dyn Fn(u16) -> Vec<u8>;
    let floods: [(&str, Flood<'_>); 4] = [
        ("33554432 bytes of names", &|at| {
            Svc::ServerInfo { key: at.to_string().as_bytes(), value: &long }.to_bytes(Dialect::FTE)
        }),
        ("262144 bytes in a line", &|_| Svc::StuffText { text: &long }.to_bytes(Dialect::FTE)),
        ("4194304 bytes of messages", &|_| Svc::StuffText { text: &line }.to_bytes(Dialect::FTE)),
        ("65536 static", &|_| {
            Svc::spawn_static(&EntityState::default()).to_bytes(Dialect::FTE).repeat(999)
        }),
    ];
    for (limit, flood) in floods {
        let mut scene = Scene::playing(1);
        let client = scene.client();
        (0..700).for_each(|at| forge(client, &flood(at)));
        let error = client.error().map(ToString::to_string).unwrap_or_default();
        assert!(error.contains(limit), "{limit}: {error}");
    }
}

#[test]
fn text_that_is_replaced_does_not_count_against_the_limit() {
    let (mut scene, info) = (Scene::playing(1), [br"\a\", &[b'x'; 50_000][..]].concat());
    let messages = [
        Svc::UpdateUserInfo { slot: 3, user_id: 1, info: &info },
        Svc::SetInfo { slot: 3, key: b"a", value: &info },
    ];
    let payload = messages.map(|it| it.to_bytes(Dialect::FTE)).concat();
    (0..700).for_each(|_| forge(scene.client(), &payload));
    forge(scene.client(), &print("still here"));
    assert_eq!(scene.csqc().prints, ["still here"]);
}

#[test]
fn a_steady_frame_allocates_nothing_at_the_server() {
    let mut scene = Scene::playing(1);
    (300..340).for_each(|number| scene.server.game.spawn(number, 0, number));
    let mut allocations = 0;
    for round in 0..400 {
        scene.now += TICK * 3;
        (300..340)
            .for_each(|number| scene.server.game.edit(number, |it| it.values[1] = round % 200));
        let (packet, now) = (scene.packet(&[]), scene.now);
        scene.inject(address(1), &packet);
        let terms = scene.connection().terms(now).unwrap();
        let Server { network, game, endpoint, .. } = &mut scene.server;
        network.set_terms(ONE, terms);
        let Ok(()) = network.frame(game, [ONE]);
        let counted = allocation_counter::measure(|| {
            let connection = endpoint.connection_mut(ONE).unwrap();
            connection.set_stat(stat::HEALTH, Stat::Float(round as f32 / 2.0));
            connection.set_animation(id(300), Default::default());
            let (entities, updates) = (&game.ordinary[&ONE], network.updates(ONE));
            let frame = Frame::new(0.0, entities, updates, [].into_iter());
            endpoint.send_frame(now, ONE, frame);
        });
        allocations += if round < 200 { 0 } else { counted.count_total };
        let answer = scene.server.poll_transmit().unwrap().1.to_vec();
        scene.client().handle(now, SERVER, &answer);
    }
    assert!(scene.has_converged());
    assert_eq!(allocations, 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1996),
        failure_persistence: None,
        cases: 1024,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_a_server_sends_the_client_plays_on_or_says_why_not(
        datagrams in vec((0..3, 0..125_u8, vec(prop_oneof![0..3_u8, any::<u8>()], 0..60)), 1..8),
    ) {
        let mut client = Client::new(SERVER, options(1), ());
        let offer = b"c1\0FTEX\x05\x84\0\x60FTE2\x7c\0\0\0FRAG\xa0\x05\0\0";
        for reply in [&offer[..], b"j"] {
            client.handle(Duration::ZERO, SERVER, &[CONNECTIONLESS, reply].concat());
        }
        client.download("file");
        for (form, number, bytes) in datagrams {
            client.send_packet(Duration::ZERO);
            match form {
                0 => client.handle(Duration::ZERO, SERVER, &bytes),
                1 => client.handle(Duration::ZERO, SERVER, &[CONNECTIONLESS, &bytes].concat()),
                _ => forge(&mut client, &[&[number], &bytes[..]].concat()),
            }
        }
        prop_assert_eq!(client.phase() == Phase::Disconnected, client.error().is_some());
    }
}
