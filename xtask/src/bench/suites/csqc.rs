//! What a client with CSQC costs, as one of a crowd on a real server.

use anyhow::ensure;

use super::{Benchmark, Figure, Mode, Outcome, Scene, nexuiz, number_after};

const SECONDS: u32 = 8;
/// A client tries for 77 frames a second.
const LEAST_RATE: f64 = 70.0;

pub fn benchmarks() -> Vec<Benchmark> {
    let own = |name: &str| (crate::root().join(crate::quakec::DEMO).join(name), name.to_owned());
    let files = ["progs.dat", "csprogs.dat", "maps/atrium.bsp", "maps/vault.bsp"].map(own).into();
    let mut games = vec![("demo", Scene { map: "atrium", files, players: 64, ..Scene::default() })];
    if nexuiz::archive().0.exists() {
        let scene = Scene { map: "aggressor", files: vec![nexuiz::archive()], ..Scene::default() };
        // Its HUD costs too much for 64 clients to share a core.
        games.push(("nexuiz", Scene { players: 16, is_darkplaces: true, ..scene }));
    }
    let benchmark = |(name, scene): (&str, Scene)| {
        let clients = scene.players;
        let before = format!("maxplayers {clients}; maxclients {clients}; set sv_public 0\n");
        let scene = Scene { before, ..scene };
        let [busy, idle] = [SECONDS, 0].map(|seconds| Scene { seconds, ..scene.clone() });
        Benchmark {
            modes: &[Mode::Client],
            figures: vec![Figure::ClientSecond(SECONDS * u32::from(clients)), Figure::Memory],
            ..Benchmark::new(format!("csqc {name}, {clients} clients"), busy, idle, verify)
        }
    };
    games.into_iter().map(benchmark).collect()
}

fn verify(run: &Outcome) -> anyhow::Result<String> {
    let rate = number_after(" clients ran ", &run.output)?;
    let share = run.output.rsplit_once(" s, in ").and_then(|it| it.1.split_once('%'));
    ensure!(rate >= LEAST_RATE, "one core ran only {rate} frames a second of each client");
    Ok(format!("{rate} frames a second, in {}% of one core", share.unwrap_or_default().0))
}

#[test]
fn a_crowd_counts_only_if_it_kept_up() {
    let ran = |rate| {
        super::printing(&format!(
            "64 clients ran {rate} frames a second for 8.0 s, in 12.5% of one core"
        ))
    };
    assert_eq!(verify(&ran(77)).unwrap(), "77 frames a second, in 12.5% of one core");
    assert!(verify(&ran(40)).is_err());
}
