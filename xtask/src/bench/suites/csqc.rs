//! What a client with CSQC costs, as one of a crowd on a real server.

use anyhow::ensure;

use super::{Benchmark, Figure, Mode, Outcome, Scene, nexuiz, number_after};

const CLIENTS: u8 = 64;
const SECONDS: u32 = 8;
/// A client tries for 77 frames a second.
const LEAST_RATE: f64 = 70.0;

pub fn benchmarks() -> Vec<Benchmark> {
    let own = |name: &str| (crate::root().join(crate::quakec::DEMO).join(name), name.to_owned());
    let files = ["progs.dat", "csprogs.dat", "maps/atrium.bsp", "maps/vault.bsp"].map(own).into();
    let mut games = vec![("demo", false, Scene { map: "atrium", files, ..Scene::default() })];
    if nexuiz::archive().0.exists() {
        let scene = Scene { map: "aggressor", files: vec![nexuiz::archive()], ..Scene::default() };
        games.push(("nexuiz", true, scene));
    }
    let benchmark = |(name, is_darkplaces, scene): (&str, bool, Scene)| {
        let before = format!("maxplayers {CLIENTS}; maxclients {CLIENTS}; set sv_public 0\n");
        let scene = Scene { players: CLIENTS, before, is_darkplaces, ..scene };
        let [busy, idle] = [SECONDS, 0].map(|seconds| Scene { seconds, ..scene.clone() });
        Benchmark {
            modes: &[Mode::Client],
            figures: &[Figure::ClientSecond(SECONDS * CLIENTS as u32), Figure::Memory],
            ..Benchmark::new(format!("csqc {name}, {CLIENTS} clients"), busy, idle, verify)
        }
    };
    games.into_iter().map(benchmark).collect()
}

fn verify(run: &Outcome) -> anyhow::Result<String> {
    let rate = number_after(&format!("{CLIENTS} clients ran "), &run.output)?;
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
