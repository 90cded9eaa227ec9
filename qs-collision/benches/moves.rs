//! One move of one box, a query and a link, among more and more boxes in the same 300 clumps.

use criterion::Criterion;
use glam::{Vec3, vec3};
use qs_collision::{Bounds, BoxId, BroadPhase, Sweep};

const CLUMPS: u32 = 300;

/// Points that cover the cube from -1 to 1 evenly.
fn spread(n: u32) -> Vec3 {
    (vec3(0.819_172_5, 0.671_043_6, 0.549_700_5) * n as f32).fract() * 2.0 - 1.0
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let ball = Bounds::POINT.grown(2.0);
    for count in [300, 3_000, 30_000] {
        let clump = |n| spread(n % CLUMPS) * vec3(2500.0, 2500.0, 400.0);
        let mut balls: Vec<_> =
            (0..count).map(|n| (clump(n) + spread(n / CLUMPS) * 64.0, spread(n) * 4.0)).collect();
        let mut set = BroadPhase::new(Bounds::POINT.grown(4096.0));
        for (id, (origin, _)) in (0..).zip(&balls) {
            set.link(BoxId(id), ball.moved(*origin));
        }
        let (mut turns, mut found) = ((0..count).cycle(), Vec::new());
        criterion.bench_function(&format!("move/{count}"), |bencher| {
            bencher.iter(|| {
                let id = turns.next().unwrap_or_default();
                let (origin, step) = &mut balls[id as usize];
                set.query(Sweep::of_box(*origin, *origin + *step, ball).bounds(), &mut found);
                (*origin, *step) = (*origin + *step, -*step);
                set.link(BoxId(id), ball.moved(*origin));
                found.len()
            });
        });
    }
    criterion.final_summary();
}
