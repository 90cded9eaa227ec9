//! What a steady frame costs: no allocation, and no read of an entity that did not change.

use qs_network::Network;

use crate::grid::Grid;

/// A crowd of 2,000 that every one of 8 viewers has been sent.
fn settled() -> (Network, Grid) {
    let (mut network, mut game) = (Network::new(), Grid::new(8, 2000));
    let viewers = game.viewers();
    viewers.iter().for_each(|&viewer| network.watch(viewer));
    network.frame(&mut game, viewers).unwrap();
    (network, game)
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let (mut network, mut game) = settled();
    let viewers = game.viewers();
    let mut run = |frames: usize| {
        let mut updates = 0;
        for frame in 0..frames {
            game.step();
            // Half of the viewers miss every other packet, and so keep bits.
            network.frame(&mut game, viewers[frame % 2 * 4..].iter().copied()).unwrap();
            updates += viewers.iter().map(|&viewer| network.updates(viewer).count()).sum::<usize>();
        }
        updates
    };
    run(200);
    let counted = allocation_counter::measure(|| assert!(run(100) > 5000));
    assert_eq!(counted.count_total, 0);
}

#[test]
fn only_what_changed_is_read_and_only_once_for_all_viewers() {
    let (mut network, mut game) = settled();
    let viewers = game.viewers();
    let mut reads_in_a_frame = |game: &mut Grid| {
        game.reads.set(0);
        network.frame(game, viewers.iter().copied()).unwrap();
        game.reads.get()
    };
    assert_eq!(reads_in_a_frame(&mut game), 0);
    game.step();
    let (movers, leaves_and_flags) = (8 + 200, 2);
    assert_eq!(reads_in_a_frame(&mut game), movers * leaves_and_flags);
}
