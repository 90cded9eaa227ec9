//! The loads of `bench/delivery`.

use anyhow::ensure;

use super::{Benchmark, Figure, Mode, Outcome, Scene, number_after};

const FRAMES: u32 = 400;
/// The program counts its calls in floats, which the largest load would outgrow in more frames.
const FEW_FRAMES: u32 = 100;

#[derive(Clone, Copy)]
struct Load {
    players: u8,
    entities: u32,
    /// Whether the entities have their callbacks.
    sends: bool,
    frames: u32,
}

const fn full(players: u8, entities: u32) -> Load {
    Load { players, entities, sends: true, frames: FRAMES }
}

pub fn benchmarks() -> Vec<Benchmark> {
    let large = full(32, 8000);
    let loads = [
        ("1x1000 full", full(1, 1000)),
        ("16x2000 full", full(16, 2000)),
        ("32x8000 full", large),
        ("32x8000 plain", Load { sends: false, ..large }),
        ("32x8000 empty", Load { entities: 0, sends: false, ..large }),
    ];
    let benchmark = |(name, load): (_, Load)| Benchmark {
        modes: &[Mode::Serve, Mode::Run],
        figures: vec![Figure::Frame(FRAMES)],
        ..load.benchmark(format!("delivery {name}"))
    };
    loads.map(benchmark).into()
}

pub fn scaling() -> Vec<Benchmark> {
    let first = Load { frames: 1000, ..full(25, 3000) };
    let tenfold = [
        Load { entities: 10 * first.entities, ..first },
        Load { players: 10 * first.players, ..first },
        Load { frames: 10 * first.frames, ..first },
    ];
    let name = |it: Load| format!("scaling {}x{}, {} frames", it.players, it.entities, it.frames);
    let growth = |load: Load, base| Benchmark {
        figures: vec![Figure::Time, Figure::Memory],
        base,
        takes_peers: false,
        ..load.benchmark(name(load))
    };
    let largest = Benchmark {
        modes: &[Mode::Run, Mode::Serve],
        figures: vec![Figure::Frame(FEW_FRAMES), Figure::Memory],
        ..Load { frames: FEW_FRAMES, ..full(255, 30_000) }.benchmark("scaling 255x30000".into())
    };
    let tenfold = tenfold.map(|load| growth(load, Some(name(first))));
    [growth(first, None)].into_iter().chain(tenfold).chain([largest]).collect()
}

impl Load {
    fn benchmark(self, name: String) -> Benchmark {
        let Self { players, entities, sends, frames } = self;
        let scene = |frames| Scene {
            players,
            before: format!(
                "set deathmatch 1; set maxclients {players}; set bench_players {players}
                set bench_entities {entities}; set bench_moving 0.1; set bench_customize 0.02
                set bench_send {}; set bench_frames {frames}\n",
                u8::from(sends)
            ),
            ..Scene::of(crate::root().join("bench/delivery/delivery.dat"), "grid")
        };
        Benchmark::new(name, scene(frames), scene(0), move |Outcome { output, .. }| {
            let delivered = number_after("bench delivered", output)?;
            ensure!(delivered == f64::from(frames), "it delivered {delivered} frames");
            let calls = number_after(" SendEntity", output)? / delivered;
            let customizes = number_after(" customize", output)? / delivered;
            ensure!((calls > 0.0) == sends, "it made {calls} SendEntity calls a frame");
            Ok(format!("{calls:.0} SendEntity and {customizes:.0} customize calls a frame"))
        })
    }
}
