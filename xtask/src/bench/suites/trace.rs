//! The programs of `bench/trace`, on other people's maps.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::Shell;

use super::{Benchmark, Outcome, Scene, nexuiz, number_after};

pub fn benchmarks() -> Result<Vec<Benchmark>> {
    let quake = std::env::var_os("QS_DATA").map(std::path::absolute).transpose()?;
    let quake = quake.map(|data| (data.join("maps/e0m2.bsp"), "maps/e0m2.bsp".into()));
    let mut maps = Vec::new();
    for (map, file, remedy) in [
        ("e0m2", quake, "set QS_DATA to a folder with maps/e0m2.bsp"),
        ("stormkeep", Some(nexuiz::archive()), nexuiz::REMEDY),
    ] {
        match file.filter(|(file, _)| file.exists()) {
            Some(file) => maps.push((map, file)),
            None => eprintln!("leaving out the traces on {map}: {remedy}"),
        }
    }
    let works = ["lines", "boxes", "bounce2k", "bounce20k"].into_iter();
    works.flat_map(|work| maps.iter().map(move |(map, file)| benchmark(map, file, work))).collect()
}

fn benchmark(map: &'static str, holder: &(PathBuf, String), work: &str) -> Result<Benchmark> {
    let shell = Shell::new()?;
    let file =
        |work: &str, kind: &str| crate::root().join(format!("bench/trace/{map}_{work}.{kind}"));
    let (source, expected) =
        (shell.read_file(file(work, "qc"))?, shell.read_file(file(work, "expected"))?);
    let tolerance = number_after("// tolerance:", &source).unwrap_or(0.0);
    let settings: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// cfg:")).collect();
    let scene = |work| Scene {
        map,
        files: vec![(file(work, "dat"), "progs.dat".into()), holder.clone()],
        before: settings.join("\n") + "\n",
        ..Scene::default()
    };
    let verify = move |run: &Outcome| {
        let mut averages = Vec::new();
        for (label, right) in expected.lines().filter_map(|line| line.rsplit_once(':')) {
            let (got, right) =
                (number_after(&format!("{label}:"), &run.output)?, right.trim().parse::<f64>()?);
            ensure!((got - right).abs() <= tolerance, "{label} is {got}, not {right}");
            averages.push(format!("{}: {got}", label.trim_start_matches("T ")));
        }
        Ok(averages.join("; "))
    };
    Ok(Benchmark {
        mean: (!work.starts_with("bounce")).then_some("trace lines and boxes"),
        ..Benchmark::new(format!("trace {map} {work}"), scene(work), scene("idle"), verify)
    })
}
