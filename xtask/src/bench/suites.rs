//! What each suite runs, and how its results are checked.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::scene::Scene;

const DELIVERED_FRAMES: u32 = 400;
const NEXUIZ: &str = "/usr/share/games/nexuiz/data/data.pk3";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Suite {
    /// QuakeC that is shaped like a game's.
    Vm,
    /// Sending entities to players. A peer would need them over UDP, so it sits this one out.
    Delivery,
    /// Traces and bouncing entities, on whichever of two real maps are at hand.
    Trace,
}

/// Checks a run's output, and describes the work that was done.
type Verify = Box<dyn Fn(&str) -> Result<String>>;

pub struct Benchmark {
    pub name: String,
    pub busy: Scene,
    /// The same start and end, with no work between.
    pub idle: Scene,
    pub verify: Verify,
    /// If set, the time is shown for one of this many frames.
    frames: Option<u32>,
}

impl Benchmark {
    pub fn show(&self, time: Duration) -> String {
        match self.frames {
            Some(frames) => format!("{} µs", (time / frames).as_micros()),
            None => format!("{:.3} s", time.as_secs_f64()),
        }
    }
}

impl Suite {
    pub fn takes_a_peer(self) -> bool {
        self != Self::Delivery
    }

    pub fn benchmarks(self) -> Result<Vec<Benchmark>> {
        match self {
            Self::Vm => {
                let files = Shell::new()?.read_dir(crate::root().join("bench/vm"))?;
                let is_result =
                    |file: &PathBuf| file.extension().is_some_and(|it| it == "expected");
                files.into_iter().filter(is_result).map(vm).collect()
            }
            Self::Trace => {
                let quake = std::env::var_os("QS_DATA").map(std::path::absolute).transpose()?;
                let quake = quake.map(|data| (data.join("maps/e0m2.bsp"), "maps/e0m2.bsp".into()));
                let nexuiz = Some((PathBuf::from(NEXUIZ), "data.pk3".into()));
                let mut benchmarks = Vec::new();
                for (map, outside, remedy) in [
                    ("e0m2", quake, "set QS_DATA to a folder with maps/e0m2.bsp"),
                    ("stormkeep", nexuiz, "install Debian's nexuiz-data"),
                ] {
                    let Some(outside) = outside.filter(|(file, _)| file.exists()) else {
                        eprintln!("leaving out the traces on {map}: {remedy}");
                        continue;
                    };
                    for work in ["lines", "boxes", "bounce2k", "bounce20k"] {
                        benchmarks.push(trace(map, &outside, work)?);
                    }
                }
                Ok(benchmarks)
            }
            Self::Delivery => {
                let rows = |(players, entities)| {
                    [("full", entities, true), ("plain", entities, false), ("empty", 0, false)].map(
                        |(row, count, send)| {
                            delivery(
                                format!("delivery {players}x{entities} {row}"),
                                players,
                                count,
                                send,
                            )
                        },
                    )
                };
                Ok([(1, 1000), (16, 2000), (32, 8000)].into_iter().flat_map(rows).collect())
            }
        }
    }
}

fn vm(result: PathBuf) -> Result<Benchmark> {
    let shell = Shell::new()?;
    let expected: f64 =
        shell.read_file(&result)?.trim().parse().with_context(|| format!("{result:?}"))?;
    let tolerance = number_after("// tolerance:", &shell.read_file(result.with_extension("qc"))?);
    let tolerance = tolerance.unwrap_or(0.0);
    let scene =
        |program| Scene { program, map: "rooms", outside: None, players: 0, config: String::new() };
    Ok(Benchmark {
        name: format!("vm {}", result.file_stem().unwrap_or_default().display()),
        busy: scene(result.with_extension("dat")),
        idle: scene(result.with_file_name("empty.dat")),
        verify: Box::new(move |output| {
            let checksum = number_after("checksum", output)?;
            let is_right = (checksum - expected).abs() <= tolerance * expected;
            ensure!(is_right, "the checksum is {checksum}, not {expected}");
            Ok(format!("checksum {checksum}"))
        }),
        frames: None,
    })
}

fn trace(map: &'static str, outside: &(PathBuf, String), work: &str) -> Result<Benchmark> {
    let shell = Shell::new()?;
    let file =
        |work: &str, kind: &str| crate::root().join(format!("bench/trace/{map}_{work}.{kind}"));
    let (source, expected) =
        (shell.read_file(file(work, "qc"))?, shell.read_file(file(work, "expected"))?);
    let tolerance = number_after("// tolerance:", &source).unwrap_or(0.0);
    let settings: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// cfg:")).collect();
    let scene = |work| Scene {
        program: file(work, "dat"),
        map,
        outside: Some(outside.clone()),
        players: 0,
        config: settings.join("\n") + "\n",
    };
    let verify = move |output: &str| {
        let mut averages = Vec::new();
        for (label, right) in expected.lines().filter_map(|line| line.rsplit_once(':')) {
            let (got, right) =
                (number_after(&format!("{label}:"), output)?, right.trim().parse::<f64>()?);
            ensure!((got - right).abs() <= tolerance, "{label} is {got}, not {right}");
            averages.push(format!("{}: {got}", label.trim_start_matches("T ")));
        }
        Ok(averages.join("; "))
    };
    let (name, busy, idle) = (format!("trace {map} {work}"), scene(work), scene("idle"));
    Ok(Benchmark { name, busy, idle, verify: Box::new(verify), frames: None })
}

fn delivery(name: String, players: u32, entities: u32, send: bool) -> Benchmark {
    let scene = |frames| Scene {
        program: crate::root().join("bench/delivery/delivery.dat"),
        map: "grid",
        outside: None,
        players,
        config: format!(
            "set deathmatch 1; set maxclients {players}; set bench_players {players}
            set bench_entities {entities}; set bench_moving 0.1; set bench_customize 0.02
            set bench_send {}; set bench_frames {frames}\n",
            u8::from(send)
        ),
    };
    let verify = move |output: &str| {
        let frames = number_after("bench delivered", output)?;
        ensure!(frames == f64::from(DELIVERED_FRAMES), "it delivered {frames} frames");
        let sends = number_after(" SendEntity", output)? / frames;
        let customizes = number_after(" customize", output)? / frames;
        ensure!((sends > 0.0) == send, "it made {sends} SendEntity calls a frame");
        Ok(format!("{sends:.0} SendEntity and {customizes:.0} customize calls a frame"))
    };
    let (busy, idle) = (scene(DELIVERED_FRAMES), scene(0));
    Benchmark { name, busy, idle, verify: Box::new(verify), frames: Some(DELIVERED_FRAMES) }
}

fn number_after(label: &str, text: &str) -> Result<f64> {
    let mut followers = text.split(label).skip(1);
    let number = followers.find_map(|rest| rest.split_whitespace().next()?.parse().ok());
    number.with_context(|| format!("no `{label}` and number in:\n{text}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_must_be_right_to_within_its_tolerance() -> Result<()> {
        for (name, accepts_one_more) in [("maths", true), ("search", false)] {
            let result = crate::root().join(format!("bench/vm/{name}.expected"));
            let right: u32 = std::fs::read_to_string(&result)?.trim().parse()?;
            let verify = vm(result)?.verify;
            let accepts = |checksum: u32| verify(&format!("checksum {checksum}\n")).is_ok();
            assert_eq!([right, right + 1, right * 2].map(accepts), [true, accepts_one_more, false]);
            assert!(verify("SV_Error").is_err());
        }
        Ok(())
    }
}
