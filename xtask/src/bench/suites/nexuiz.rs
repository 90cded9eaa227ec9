//! A Nexuiz deathmatch of bots, checked by the game's own event log.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Benchmark, Figure, Outcome, Scene};

pub const REMEDY: &str = "install Debian's nexuiz-data";
pub const SECONDS: u32 = 120;
pub const BOTS: usize = 8;
/// About half of what FTE and DarkPlaces give.
const LEAST_FRAGS: usize = 30;

/// The game's data, and its name in a game folder.
pub fn archive() -> (PathBuf, String) {
    ("/usr/share/games/nexuiz/data/data.pk3".into(), "data.pk3".into())
}

/// A match of bots that ends, and quits, after so many seconds.
pub fn scene(map: &'static str, bots: usize, seconds: u32) -> Scene {
    Scene {
        map,
        files: vec![archive()],
        before: format!(
            "{}set bot_number {bots}; set timelimit_override {}; set quit_when_empty 1\n",
            include_str!("../../../../bench/nexuiz/match.cfg"),
            f64::from(seconds) / 60.0
        ),
        after: format!("defer {} quit\n", 2 * seconds),
        ..Scene::default()
    }
}

/// Only loads the level.
pub fn loading(map: &'static str) -> Scene {
    Scene { after: "defer 1 quit\n".into(), ..scene(map, 0, SECONDS) }
}

pub fn benchmarks() -> Vec<Benchmark> {
    let benchmark = |map| Benchmark {
        figures: vec![Figure::GameSecond(SECONDS), Figure::Loading, Figure::Memory],
        mean: Some("nexuiz"),
        ..Benchmark::new(format!("nexuiz {map}"), scene(map, BOTS, SECONDS), loading(map), verify)
    };
    ["aggressor", "evilspace", "stormkeep2"].map(benchmark).into()
}

/// A match of bots that did not sleep.
pub fn verify(run: &Outcome) -> Result<String> {
    ensure!(
        run.wall.as_secs() < SECONDS.into(),
        "the server slept between frames, which doubles its CPU time: see bench/README.md"
    );
    verify_bots(run, SECONDS)
}

/// The log of a match that lasted so many seconds.
pub fn event_log(run: &Outcome, wanted: u32) -> Result<&str> {
    let (log, scores) = (run.output.split_once(":scores:"))
        .with_context(|| format!("the match never reached its end:\n{}", run.output))?;
    let seconds = scores.split([':', '\r', '\n']).nth(1).and_then(|it| it.parse::<u32>().ok());
    let seconds = seconds.context("the scores do not say how long the match was")?;
    ensure!(seconds.abs_diff(wanted) <= 2, "the match lasted {seconds} s, not {wanted}");
    Ok(log)
}

pub fn verify_bots(run: &Outcome, seconds: u32) -> Result<String> {
    let log = event_log(run, seconds)?;
    let bots = log.lines().filter(|line| line.contains(":join:") && line.contains(":bot:")).count();
    ensure!(bots == BOTS, "{bots} bots joined, not {BOTS}");
    let frags = log.matches(":kill:frag:").count();
    ensure!(frags >= LEAST_FRAGS, "the match had only {frags} frags");
    Ok(format!("{frags} frags"))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::printing;
    use super::*;

    #[test]
    fn a_match_counts_only_if_it_was_fought_to_its_end_without_sleeping() {
        let played = |bots, frags, ending: &str| {
            let joins = ":join:1:1:bot:Bob\n".repeat(bots);
            printing(&(joins + &":kill:frag:1:2:type=3\n".repeat(frags) + ending))
        };
        let end = ":scores:dm_aggressor:120\n";
        assert_eq!(verify(&played(8, 70, end)).unwrap(), "70 frags");
        let slept = Outcome { wall: Duration::from_secs(121), ..played(8, 70, end) };
        let short = played(8, 70, ":scores:dm_aggressor:60\n");
        for run in [played(7, 70, end), played(8, 5, end), played(8, 70, ""), short, slept] {
            assert!(verify(&run).is_err());
        }
    }
}
