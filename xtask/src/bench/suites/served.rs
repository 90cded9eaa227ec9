//! Nexuiz as an operator hosts it: in real time, asleep between frames.

use anyhow::ensure;

use super::nexuiz::{self, BOTS};
use super::{Benchmark, Figure, Mode, Outcome, Scene};
use crate::bench::hosting::Hosting;

const MAP: &str = "aggressor";
const SECONDS: u32 = 150;
const CLIENTS: u8 = 8;
const MAPS: [&str; 4] = ["evilspace", "stormkeep2", "aggressor", "evilspace"];
const SECONDS_A_MAP: usize = 8;

fn served(
    name: &str,
    busy: Scene,
    verify: impl Fn(&Outcome) -> anyhow::Result<String> + Sync + 'static,
) -> Benchmark {
    let (switch, hosting) = (busy.switch, Some(Hosting::Match { clients: 0 }));
    let idle = Scene { switch, hosting, ..nexuiz::loading(MAP) };
    let frames = [Figure::SlowFrame, Figure::LongestFrame];
    Benchmark {
        modes: &[Mode::Serve],
        figures: [&[Figure::GameSecond(SECONDS), Figure::Memory][..], &frames].concat(),
        ..Benchmark::new(name.into(), busy, idle, verify)
    }
}

pub fn bots() -> Benchmark {
    let hosting = Some(Hosting::Match { clients: 0 });
    served("8 bots", Scene { hosting, ..nexuiz::scene(MAP, BOTS, SECONDS) }, |run| {
        ensure!(run.wall.as_secs() + 3 >= SECONDS.into(), "the server ran faster than real time");
        nexuiz::verify_bots(run, SECONDS)
    })
}

pub fn clients() -> Benchmark {
    let mut scene = Scene {
        hosting: Some(Hosting::Match { clients: CLIENTS }),
        switch: Some("-nexuiz"),
        after: format!("defer {} quit\n", SECONDS + 2),
        ..nexuiz::scene(MAP, 0, SECONDS)
    };
    // They all come from one address.
    scene.before += "set net_connectfloodblockingtimeout 0\n";
    served("8 clients", scene, verify_clients)
}

/// A spectator costs a server much less than a player does.
fn verify_clients(run: &Outcome) -> anyhow::Result<String> {
    let log = nexuiz::event_log(run, SECONDS)?;
    let [joins, plays, watches, parts] =
        [":join:", " is playing now", " is spectating now", ":part:"]
            .map(|it| log.matches(it).count());
    // Each starts as a spectator.
    let players = (joins + plays).saturating_sub(watches);
    ensure!(
        [joins, players, parts] == [CLIENTS.into(), CLIENTS.into(), 0_usize],
        "{joins} clients joined, {players} played to the end, and {parts} left"
    );
    Ok(format!("{players} played"))
}

pub fn full_core() -> Benchmark {
    let scene = Scene { hosting: Some(Hosting::FullCore), ..nexuiz::scene(MAP, BOTS, 3600) };
    let verify = |run: &Outcome| Ok(run.output.clone());
    Benchmark { figures: vec![Figure::PerCore], ..served("8 bots", scene, verify) }
}

/// Bots lengthen it, since they first trace the ways between their waypoints.
pub fn level_changes(bots: usize) -> Benchmark {
    let commands = MAPS.iter().map(|map| format!("changelevel {map}")).chain(["quit".into()]);
    let delays = (SECONDS_A_MAP..).step_by(SECONDS_A_MAP);
    let scene = Scene {
        hosting: Some(Hosting::LevelChanges),
        after: commands
            .zip(delays)
            .map(|(it, delay)| format!("defer {delay} \"{it}\"\n"))
            .collect(),
        ..nexuiz::scene(MAP, bots, 3600)
    };
    let verify = |run: &Outcome| {
        let joins = run.output.lines().filter(|it| it.contains(":join:") && !it.contains(":bot:"));
        let levels = joins.count();
        ensure!(levels == MAPS.len() + 1, "the client entered {levels} levels:\n{}", run.output);
        Ok(format!("{} changes", MAPS.len()))
    };
    let name = format!("level change, {bots} bots");
    Benchmark { figures: vec![Figure::Gap], ..served(&name, scene, verify) }
}

#[cfg(test)]
mod tests {
    use super::super::printing;
    use super::*;

    #[test]
    fn a_client_that_went_back_to_spectating_has_not_played() {
        let (watches, plays) = ("a is spectating now\n", "a is playing now\n");
        let start = [":join:\n", watches, plays].concat().repeat(CLIENTS.into());
        let verify =
            |more: &str| verify_clients(&printing(&format!("{start}{more}:scores:dm:150\n")));
        assert_eq!(verify(&[watches, plays].concat()).unwrap(), "8 played");
        let error = verify(watches).unwrap_err().to_string();
        assert_eq!(error, "8 clients joined, 7 played to the end, and 0 left");
    }
}
