//! Animation states reach the clients that ask for them, and no others.

use std::collections::BTreeMap;

use qs_network::protocol::{AnimationState, Dialect};
use qs_network::wire::Link;

use crate::scene::{Scene, id};

fn state(sequence: u32) -> AnimationState {
    AnimationState {
        sequence: sequence as f32,
        time: 0.1,
        framerate: 1.0 / 3.0,
        animtime: 1e9 + 0.1,
    }
}

#[test]
fn a_client_ends_with_the_last_state_of_each_entity_that_it_holds() {
    for seed in 0..8 {
        let (mut scene, mut last) = (Scene::new(1, seed), BTreeMap::new());
        scene.join();
        scene.set_links(Link::faulty(30));
        for round in 0..150 {
            for _ in 0..6 {
                // Each state is given once, though its entity may come and go.
                let (number, room) = (300 + 2 * scene.roll(100), scene.roll(3) / 2);
                scene.server.game.spawn(number, room, number);
                if scene.roll(2) == 0 {
                    scene.connection().set_animation(id(number), state(round));
                    last.insert(id(number), state(round));
                }
            }
            scene.run(1);
        }
        scene.run(100);
        assert!(scene.has_converged());
        last.retain(|entity, _| scene.csqc().entities.contains_key(&entity.get()));
        assert!(last.len() > 30);
        assert_eq!(scene.state().animation, last, "seed {seed}");
    }
}

#[test]
fn states_share_full_packets_and_none_starves() {
    let mut scene = Scene::playing(1);
    (300..900).for_each(|number| scene.server.game.spawn(number, 0, number));
    for round in 1..=300 {
        for number in 300..900 {
            scene.server.game.edit(number, |thing| thing.values[1] = round);
            scene.connection().set_animation(id(number), state(round));
        }
        scene.run(1);
    }
    let animation = &scene.state().animation;
    assert!(animation.len() == 300 && animation.values().all(|state| state.sequence > 150.0));
    assert!(scene.csqc().entities.values().all(|values| values[1] > 150));
    assert!(scene.server.endpoint.counters().choked > 0 && scene.peers[0].client.error().is_none());
    assert!(scene.server.sizes.len() < 100 && scene.server.sizes.iter().all(|&size| size <= 1440));
}

#[test]
fn a_client_that_does_not_ask_is_sent_nothing_more() {
    let sizes = [false, true].map(|animates| {
        let mut scene = Scene::with(|options| options.dialect = Dialect::FTE);
        scene.join();
        scene.server.game.spawn(300, 0, 1);
        if animates {
            scene.connection().set_animation(id(300), state(1));
        }
        scene.run(5);
        assert!(scene.has_converged() && scene.state().animation.is_empty());
        assert_eq!(scene.client().dialect(), Dialect::FTE);
        scene.server.sizes.clone()
    });
    assert_eq!(sizes[0], sizes[1]);
}
