//! A game in plain Rust, with clients at the far end of a lossy link.

#[path = "../examples/orbit/game.rs"]
mod game;

use std::time::Duration;

use qs_runner::qs_network::EntityId;
use qs_runner::qs_network::protocol::stat;
use qs_runner::qs_network::wire::{ClientOptions, Harness, Link, Phase};
use qs_runner::serve::Server;
use qs_runner::{Level, Options, PlayerId, Runner};

type Lan = Harness<Server<game::Game>>;

fn lan(clients: u16) -> Lan {
    let runner = Runner::new(game::Game, Options::new("start"));
    let mut lan = Harness::new(Server::new(runner, (), 7), 1996);
    for number in 1..=clients {
        lan.add(ClientOptions::new(number, ""), ());
        lan.run(40);
    }
    lan
}

#[test]
fn clients_see_each_other_move_and_hold_their_own_stats() {
    let mut lan = lan(2);
    lan.set_links(Link::faulty(30));
    lan.peers[0].client.command_mut().movement.z = 100.0;
    lan.run(100);
    lan.peers[0].client.command_mut().movement.z = 0.0;
    lan.set_links(Link::default());
    lan.run(20);

    let first = PlayerId::new(1).unwrap();
    let eye = lan.server.runner().level().unwrap().body(first).eye;
    assert!(eye.z > 100.0, "{eye}");
    for (peer, health) in lan.peers.iter().zip([100.0 + eye.z.floor(), 100.0]) {
        let state = peer.client.state();
        assert_eq!(state.models[&1], b"maps/start.bsp");
        assert!(state.entities.keys().copied().eq([1, 2, 5].map(|it| EntityId::new(it).unwrap())));
        assert_eq!(state.entities[&first.entity()].origin, eye);
        assert_eq!(state.stat(stat::HEALTH), f64::from(health));
    }
}

#[test]
fn with_no_policy_anybody_plays_until_the_slots_are_full() {
    let mut lan = lan(5);
    assert!(
        !lan.run_until(Duration::from_secs(1), |it| it.peers[4].client.phase() == Phase::Active)
    );
    assert!(lan.peers[..4].iter().all(|peer| peer.client.phase() == Phase::Active));
    let refusal = lan.peers[4].client.error().unwrap().to_string();
    assert_eq!(refusal, "the server refused: This server is full.");
}
