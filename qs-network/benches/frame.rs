//! A frame of a moving crowd: the game alone, with delivery, and with the plain reading of the rules.

#[allow(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../tests/delivery/plain.rs"]
mod plain;

#[path = "../tests/delivery/grid.rs"]
mod grid;

use criterion::{Criterion, SamplingMode};
use grid::Grid;
use plain::Plain;
use qs_network::{Changes, Network, Program};

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for (viewers, entities) in [(32, 8000), (255, 30_000)] {
        let mut group = criterion.benchmark_group(format!("{viewers}x{entities}"));
        group.sampling_mode(SamplingMode::Flat);
        let mut game = Grid::new(viewers, entities);
        let viewers = game.viewers();
        let (mut network, mut plain) = (Network::new(), Plain::new());
        for &viewer in &viewers {
            network.watch(viewer);
            plain.watch(viewer);
        }

        group.bench_function("network", |bencher| {
            bencher.iter(|| {
                game.step();
                network.frame(&mut game, viewers.iter().copied())
            });
        });
        group.bench_function("plain", |bencher| {
            bencher.iter(|| {
                game.step();
                plain.frame(&mut game, &viewers)
            });
        });
        let mut ignored = Changes::new();
        group.bench_function("game", |bencher| {
            bencher.iter(|| {
                game.step();
                game.drain_changes(&mut ignored);
            });
        });
    }
    criterion.final_summary();
}
