//! QuakeWorld's and NetQuake's own protocols, beside the others on one endpoint.

use std::collections::BTreeMap;

use qs_network::ViewerId;
use qs_network::protocol::Dialect;
use qs_network::wire::{Endpoint, Host, Link, Phase, Stat};

use crate::csqc::Csqc;
use crate::loss::{populate, stir};
use crate::scene::{Scene, address, options, print};

pub const NETQUAKES: [Dialect; 3] = [Dialect::NETQUAKE, Dialect::FITZQUAKE, Dialect::RMQ];
const QUAKEWORLDS: [Dialect; 2] = [Dialect::QUAKEWORLD, Dialect::EZQUAKE];
const MODELS: u16 = 255;

/// The old protocols have the slots that they can name.
fn dialect_of(number: u16) -> Dialect {
    match usize::from(number) {
        at @ ..=16 => NETQUAKES[at % 3],
        at @ ..=32 => QUAKEWORLDS[at % 2],
        at => [Dialect::QS, Dialect::FTE, Dialect::DARKPLACES][at % 3],
    }
}

fn scene(dialects: impl IntoIterator<Item = Dialect>, seed: u64) -> Scene {
    let mut scene = Scene::new(0, seed);
    scene.server.endpoint.take_darkplaces(true);
    scene.server.endpoint.take_netquake(Some(27500));
    scene.server.signon.models.extend((2..=MODELS).map(|it| format!("m{it}").into()));
    for (dialect, number) in dialects.into_iter().zip(1..) {
        let mut options = options(number);
        options.dialect = dialect;
        scene.add(options, Csqc::default());
    }
    scene
}

/// What a client holds of the things that are no players, and what it should: room, model and frame.
fn things(scene: &Scene, slot: u32) -> [BTreeMap<u32, (u32, u16, u16)>; 2] {
    let client = &scene.peers[slot as usize - 1].client;
    let held = client
        .state()
        .entities
        .iter()
        .map(|(id, it)| (id.get(), (it.origin.x as u32, it.model, it.frame & 255)));
    let (sent, ordinary) = scene.server.game.seen_by(ViewerId::new(slot).unwrap());
    let sent = sent.into_keys().filter(|_| {
        !scene.server.endpoint.connection(ViewerId::new(slot).unwrap()).unwrap().runs_csqc()
    });
    let due = sent
        .chain(ordinary.into_keys().map(|id| id.get()))
        .map(|number| (number, scene.server.game.state_of(number)));
    let due =
        due.filter(|(_, it)| !client.dialect().is_classic() || (1..=MODELS).contains(&it.model));
    let due = due.map(|(number, it)| (number, (it.origin.x as u32, it.model, it.frame & 255)));
    [held.filter(|it| it.0 > 255).collect(), due.filter(|it| it.0 > 255).collect()]
}

#[test]
fn a_full_server_of_every_dialect_converges_at_thirty_percent_loss() {
    let mut scene = scene((1..=255).map(dialect_of), 1996);
    scene.set_links(Link::faulty(30));
    populate(&mut scene, 150, 6);
    scene.join();
    // Players whom an old protocol cannot name would crowd the things out of its packets.
    (33..=255).for_each(|player| scene.server.game.edit(player, |it| it.room = 6 + player % 40));
    for round in 0..30 {
        stir(&mut scene, 150, 20);
        for connection in scene.server.endpoint.connections_mut() {
            connection.send(&print(&round.to_string()));
            connection.set_stat(0, Stat::Integer(round));
        }
        scene.run(1);
    }
    let has_converged =
        |scene: &Scene| (1..=255).map(|slot| things(scene, slot)).all(|[held, due]| held == due);
    assert!(!has_converged(&scene), "the test is too easy");
    scene.run_until(|scene| {
        scene.peers.iter().all(|it| it.client.handler().prints.last().is_some_and(|it| it == "29"))
            && has_converged(scene)
    });
    for (peer, number) in scene.peers.iter().zip(1..) {
        assert_eq!(peer.client.dialect().protocol, dialect_of(number).protocol);
        assert!(
            peer.client.handler().prints.iter().filter_map(|it| it.parse::<u8>().ok()).eq(0..30)
        );
        assert_eq!(peer.client.state().stat(0), 29.0);
    }
    assert!(
        !things(&scene, 1)[0].is_empty() && scene.server.sizes.iter().all(|&size| size <= 1450)
    );
}

#[test]
fn each_classic_client_follows_a_level_change_through_loss() {
    let mut scene = scene(NETQUAKES.into_iter().chain(QUAKEWORLDS), 2);
    scene.set_links(Link::faulty(20));
    scene.join();
    (scene.server.signon.level, scene.server.signon.models[0]) = (2, "maps/next.bsp".into());
    let signon = scene.server.signon.clone();
    for connection in scene.server.endpoint.connections_mut() {
        connection.end_level(b"next");
        connection.start_level(signon.clone());
    }
    scene.join();
    assert!(scene.peers.iter().all(|it| it.client.state().models[&1] == b"maps/next.bsp"));
}

#[test]
fn a_level_past_an_old_protocol_is_told_of_and_holds_no_other_client_back() {
    let mut scene = scene([Dialect::NETQUAKE, Dialect::FITZQUAKE], 1);
    scene.server.signon.models.push("one too many".into());
    scene.join();
    scene.server.game.spawn(701, 0, 256);
    scene.run(20);
    let [old, new] = [0, 1].map(|at| &scene.peers[at].client);
    insta::assert_snapshot!(old.handler().prints.concat());
    assert_eq!(
        [old, new].map(|it| it.state().entities.contains_key(&crate::scene::id(701))),
        [false, true]
    );
    assert_eq!((old.phase(), new.handler().prints.len()), (Phase::Active, 0));
}

#[test]
fn a_forged_netquake_knock_takes_no_slot_and_earns_little() {
    let (mut scene, knock) = (scene([], 1), b"\x80\0\0\x0c\x01QUAKE\0\x03");
    assert!(Endpoint::is_connectionless(address(1), knock));
    let mut sent = 0;
    for _ in 0..1000 {
        (0..10).for_each(|_| scene.inject(address(1), knock));
        let now = scene.now + crate::scene::TICK;
        scene.now = now;
        scene.server.step(now);
        sent +=
            std::iter::from_fn(|| scene.server.poll_transmit().map(|it| it.1.len())).sum::<usize>();
    }
    // The stated rate is 512 bytes a second, after the first 2,048.
    assert!((100..2048 + 14 * 512).contains(&sent), "{sent}");
    assert_eq!(scene.server.endpoint.connections().len(), 0);
}

#[test]
fn a_client_that_names_no_protocol_gets_the_oldest_that_holds_the_level() {
    let spoken = |change: fn(&mut qs_network::wire::Signon)| {
        let mut scene = scene([], 1);
        change(&mut scene.server.signon);
        scene.inject(address(1), b"\x80\0\0\x0c\x01QUAKE\0\x03");
        let now = scene.now;
        scene.server.step(now);
        let challenge = std::iter::from_fn(|| scene.server.poll_transmit().map(|it| it.1.to_vec()))
            .last()
            .unwrap();
        // As QuakeSpasm passes a `cmd` on: with nothing added.
        let lines =
            challenge[9..].split(|&byte| byte == b'\n').filter_map(|it| it.strip_prefix(b"cmd "));
        let answer: Vec<_> = lines.flat_map(|line| [b"\x04", line, b"\0"].concat()).collect();
        scene.inject(
            address(1),
            &[&[0, 9, 0, answer.len() as u8 + 8, 0, 0, 0, 0], &answer[..]].concat(),
        );
        scene.connection().dialect().version()
    };
    assert_eq!(spoken(|_| {}), 15);
    assert_eq!(spoken(|it| it.models.push("one too many".into())), 666);
    assert_eq!(spoken(|it| it.sounds = vec![vec![b's'; 60]; 200]), 666);
    assert_eq!(spoken(|it| it.is_large = true), 999);
}

#[test]
fn a_classic_client_gets_the_rules_among_too_many_keys_and_a_mission_packs_weapon() {
    let mut scene = scene([Dialect::EZQUAKE, Dialect::NETQUAKE], 1);
    let keys = (0..60).map(|at| format!("key{at}")).chain(["teamplay".into()]);
    scene.server.signon.info = keys.map(|key| (key.into(), "value".into())).collect();
    scene.server.signon.numbers_weapons = true;
    scene.join();
    let info = &scene.state().serverinfo;
    let length: usize = info.iter().map(|(key, value)| key.len() + value.len() + 2).sum();
    assert!((500..512).contains(&length) && info.contains_key(&b"teamplay"[..]), "{length}");
    scene.server.endpoint.connections_mut().for_each(|it| it.set_stat(10, Stat::Float(4096.0)));
    scene.run(3);
    assert_eq!([0, 1].map(|at| scene.peers[at].client.state().stat(10)), [4096.0, 12.0]);
}

#[test]
fn one_knock_earns_three_challenges_and_a_rail_of_no_entity_keeps_its_length() {
    let mut scene = scene([], 1);
    scene.inject(address(1), b"\x80\0\0\x0c\x01QUAKE\0\x03");
    scene.run(1000);
    assert_eq!(scene.server.sizes.len(), 4);

    use qs_network::protocol::{Svc, TempEntity};
    let (start, end) = Default::default();
    let length = |entity| {
        Svc::TempEntity { effect: TempEntity::Lightning1 { entity, start, end } }
            .to_bytes(Dialect::EZQUAKE)
            .len()
    };
    assert_eq!(length(0xfffd), length(1));
}
