//! Clients converge on the server through loss, overflow and stalls.

use qs_network::wire::{Action, Link, Rates, Stat};

use crate::scene::{Scene, id, print};

const ROOMS: u32 = 6;
const FIRST: u32 = 256;

pub fn populate(scene: &mut Scene, count: u32, rooms: u32) {
    (FIRST..FIRST + count)
        .for_each(|number| scene.server.game.spawn(number, number / 2 % rooms, number));
}

/// Changes, moves, frees and replaces entities, and moves a player.
pub fn stir(scene: &mut Scene, count: u32, changes: u32) {
    for _ in 0..changes {
        let (number, kind, room, value) =
            (FIRST + scene.roll(count), scene.roll(10), scene.roll(ROOMS), scene.roll(1 << 17));
        scene.server.game.edit(number, |thing| match kind {
            0..3 => thing.values[1] = value,
            3..6 => thing.values[2] = value >> (room * 3),
            6 | 7 => thing.room = room,
            8 => thing.live = false,
            _ => (thing.live, thing.values) = (true, [value, value / 2, value / 3]),
        });
    }
    let (player, room) = (1 + scene.roll(scene.peers.len() as u32), scene.roll(ROOMS));
    scene.server.game.edit(player, |thing| thing.room = room);
}

#[test]
fn sixty_four_clients_converge_through_loss_duplication_and_reordering() {
    const COUNT: u32 = 700;
    const ROUNDS: u32 = 120;
    let mut scene = Scene::new(64, 1996);
    scene.set_links(Link::faulty(30));
    populate(&mut scene, COUNT, ROOMS);
    scene.join();
    for round in 0..ROUNDS {
        stir(&mut scene, COUNT, 60);
        for connection in scene.server.endpoint.connections_mut() {
            connection.send(&print(&round.to_string()));
            connection.set_stat(4, Stat::Float(round as f32 * 7.5));
            connection.set_stat(4, Stat::Text(round.to_string().as_bytes()));
        }
        scene.peers.iter_mut().for_each(|peer| peer.client.send_line(round.to_string()));
        scene.run(1);
    }
    assert!(!scene.has_converged(), "the test is too easy");
    scene.run(250);

    assert!(scene.has_converged());
    assert!(scene.server.sizes.iter().all(|&size| size <= 1440));
    let rounds: Vec<_> = (0..ROUNDS).map(|round| round.to_string()).collect();
    for (slot, peer) in (1..).zip(&scene.peers) {
        let state = peer.client.state();
        assert_eq!(peer.client.handler().prints, rounds);
        assert_eq!((state.stat(4), &*state.text_stats[&4]), (892.5, &b"119"[..]));
        let lines =
            scene.server.actions.iter().filter(|it| it.0.get() == slot).filter_map(
                |it| match &it.1 {
                    Action::Line(line) => str::from_utf8(line).ok(),
                    _ => None,
                },
            );
        assert!(lines.eq(&rounds));
    }
}

#[test]
fn a_stall_longer_than_the_history_heals_whichever_way_it_cuts() {
    for is_cut in [[true, false], [false, true], [true, true]] {
        let mut scene = Scene::playing(1);
        populate(&mut scene, 60, ROOMS);
        scene.run(10);
        scene.cut(is_cut);
        for _ in 0..200 {
            stir(&mut scene, 60, 2);
            scene.run(1);
        }
        assert!(!scene.has_converged());
        scene.cut([false; 2]);
        scene.run(10);
        assert!(scene.has_converged(), "{is_cut:?}");
    }
}

#[test]
fn no_entity_starves_while_more_changes_than_packets_can_carry() {
    let mut scene = Scene::playing(1);
    scene.connection().set_rates(Rates::new(1_000_000, 0));
    populate(&mut scene, 1500, 1);
    for round in 1..=100 {
        (FIRST..FIRST + 1500)
            .chain([1])
            .for_each(|it| scene.server.game.edit(it, |thing| thing.values[1] = round));
        scene.run(1);
        assert_eq!(
            scene.state().entities[&id(1)].frame,
            round as u16,
            "the player's own entity waited"
        );
    }
    let (sent, ordinary) = (&scene.csqc().entities, &scene.state().entities);
    assert_eq!((sent.len(), ordinary.len()), (750, 751));
    assert!(sent.values().all(|values| values[1] > 80));
    assert!(ordinary.values().all(|state| state.frame > 80));
    assert!(scene.server.sizes.len() == 100 && scene.server.sizes.iter().all(|&size| size <= 1440));
}

#[test]
fn long_updates_and_messages_arrive_in_fragments_through_loss() {
    let mut scene = Scene::playing(1);
    let mut link = Link::faulty(10);
    link.reordering = 0;
    scene.set_links(link);
    for number in [20_000, 32_767, 32_768] {
        scene.server.game.spawn(number, 0, number);
        scene.server.game.edit(number, |thing| thing.padding = 9000);
    }
    let long = "x".repeat(12_000);
    scene.connection().send(&print(&long));
    scene.run_until(|scene| scene.has_converged() && scene.csqc().prints == [&*long]);
    assert!(scene.server.sizes.iter().all(|&size| size <= 1440));
}

#[test]
fn a_client_is_sent_no_more_than_its_rate_and_still_converges() {
    for rate in [Rates::MIN, 2500, 25_000] {
        let mut scene = Scene::playing(1);
        scene.connection().set_rates(Rates::new(rate, 0));
        populate(&mut scene, 200, 1);
        for round in 0..1000 {
            (FIRST..FIRST + 200)
                .for_each(|it| scene.server.game.edit(it, |thing| thing.values[1] = round));
            scene.run(1);
        }
        let sent = scene.server.sizes.iter().map(|size| size + 28).sum::<usize>() as f32 / 13.0;
        assert!((0.95..1.05).contains(&(sent / rate as f32)), "{sent} bytes a second at {rate}");
        assert!(scene.csqc().choked > 0);
        scene.run_until(Scene::has_converged);
    }
}

#[test]
fn removals_that_are_lost_together_are_all_made_again() {
    let mut scene = Scene::playing(1);
    populate(&mut scene, 600, 1);
    scene.run_until(Scene::has_converged);
    scene.cut([false, true]);
    for first in [FIRST + 2, FIRST] {
        (first..FIRST + 600)
            .step_by(3)
            .for_each(|it| scene.server.game.edit(it, |it| it.live = false));
        scene.run(5);
    }
    assert!(!scene.has_converged());
    scene.cut([false; 2]);
    scene.run(20);
    assert!(scene.has_converged());
}
