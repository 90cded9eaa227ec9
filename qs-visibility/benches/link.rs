//! Linking a thousand player-sized boxes into a map of 1,024 leaves, against the plain recursion.

#[allow(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../tests/visibility/map.rs"]
mod map;

#[allow(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../tests/visibility/plain.rs"]
mod plain;

use std::hint::black_box;

use criterion::Criterion;
use glam::Vec3;
use map::Map;
use qs_visibility::TouchedLeaves;

fn main() {
    let map = Map::grid(32, 32, 4);
    let loaded = map.load().unwrap();
    // Multiples of these two fractions cover a square evenly.
    let spread = Vec3::new(0.754_877_7, 0.569_840_3, 0.0);
    let points: Vec<_> = (0..1000).map(|n| (spread * n as f32).fract() * 4000.0 + 48.0).collect();

    let mut criterion = Criterion::default().configure_from_args();
    let (mut touched, mut clusters) = (TouchedLeaves::default(), Vec::new());
    criterion.bench_function("link/packed", |bencher| {
        bencher.iter(|| {
            points
                .iter()
                .for_each(|&at| loaded.link(at - 17.0, at + 17.0, black_box(&mut touched)));
        });
    });
    criterion.bench_function("link/plain", |bencher| {
        bencher.iter(|| {
            points
                .iter()
                .for_each(|&at| map.plain_link(at - 17.0, at + 17.0, black_box(&mut clusters)));
        });
    });
    criterion.final_summary();
}
