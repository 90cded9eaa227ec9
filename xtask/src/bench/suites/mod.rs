//! What each suite runs, and how its results are checked.

mod csqc;
mod delivery;
mod nexuiz;
mod served;
mod trace;
mod vm;
mod xonotic;

use std::path::Path;

use anyhow::{Context, Result};

use super::scene::{Mode, Outcome, Scene};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Suite {
    /// Nexuiz with bots, served in real time.
    Served,
    /// The same with DarkPlaces' clients in place of bots. A peer must be given for it by name.
    Online,
    /// How many such servers with bots one core holds.
    Core,
    /// How long a level change leaves a client without packets. A peer must be given by name.
    Change,
    /// QuakeC that is shaped like a game's.
    Vm,
    /// Sending entities to players.
    Delivery,
    /// How the cost of delivery grows with entities, players and time. A peer must be given by name.
    Scaling,
    /// Traces and bouncing entities, on whichever of two real maps are at hand.
    Trace,
    /// A deathmatch of bots, if Debian's nexuiz-data is installed.
    Nexuiz,
    /// The same in Xonotic, if its folder is given. A peer must be given by name.
    Xonotic,
    /// A crowd of clients that run CSQC. It takes no peer.
    Csqc,
}

impl Suite {
    /// Whether it is for a peer whose command names no suite.
    pub fn takes_any_peer(self) -> bool {
        matches!(
            self,
            Self::Served | Self::Core | Self::Vm | Self::Delivery | Self::Trace | Self::Nexuiz
        )
    }

    pub fn benchmarks(self, xonotic: Option<&Path>) -> Result<Vec<Benchmark>> {
        let needs_nexuiz =
            matches!(self, Self::Served | Self::Online | Self::Core | Self::Change | Self::Nexuiz);
        if needs_nexuiz && !nexuiz::archive().0.exists() {
            eprintln!("leaving out a Nexuiz match: {}", nexuiz::REMEDY);
            return Ok(Vec::new());
        }
        match self {
            Self::Served => Ok(vec![served::bots()]),
            Self::Online => Ok(vec![served::clients()]),
            Self::Core => Ok(vec![served::full_core()]),
            Self::Change => Ok([0, nexuiz::BOTS].map(served::level_changes).into()),
            Self::Xonotic => xonotic::benchmarks(xonotic),
            Self::Vm => vm::benchmarks(),
            Self::Delivery => Ok(delivery::benchmarks()),
            Self::Scaling => Ok(delivery::scaling()),
            Self::Trace => trace::benchmarks(),
            Self::Nexuiz => Ok(nexuiz::benchmarks()),
            Self::Csqc => Ok(csqc::benchmarks()),
        }
    }
}

/// What a row shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    /// The CPU time of the busy run, less that of the idle one.
    Time,
    /// That, for one of so many frames.
    Frame(u32),
    /// That, for one of so many seconds.
    GameSecond(u32),
    /// That, for one of so many seconds of one client.
    ClientSecond(u32),
    /// The CPU time of the idle run.
    Loading,
    /// The peak of the busy run.
    Memory,
    /// The CPU time of the busy run, whole.
    Total,
    /// The CPU time that all but one in a hundred served frames stay within.
    SlowFrame,
    LongestFrame,
    /// The longest time for which a client heard nothing.
    Gap,
    /// How many such servers would fill a core.
    PerCore,
}

/// Checks a busy run, and describes the work that was done.
type Verify = Box<dyn Fn(&Outcome) -> Result<String> + Sync>;

pub struct Benchmark {
    pub name: String,
    pub busy: Scene,
    /// The same start and end, with no work between.
    pub idle: Scene,
    pub verify: Verify,
    /// It has a row for each mode and figure.
    pub modes: &'static [Mode],
    pub figures: Vec<Figure>,
    /// The name of its suite's geometric mean, if it counts towards that.
    pub mean: Option<&'static str>,
    /// The benchmark whose figures its own are given as multiples of.
    pub base: Option<String>,
    pub takes_peers: bool,
}

impl Benchmark {
    pub fn new(
        name: String,
        busy: Scene,
        idle: Scene,
        verify: impl Fn(&Outcome) -> Result<String> + Sync + 'static,
    ) -> Self {
        let (verify, modes, figures) = (Box::new(verify), &[Mode::Run], vec![Figure::Time]);
        Self { name, busy, idle, verify, modes, figures, mean: None, base: None, takes_peers: true }
    }
}

fn number_after(label: &str, text: &str) -> Result<f64> {
    let mut followers = text.split(label).skip(1);
    let number = followers.find_map(|rest| rest.split_whitespace().next()?.parse().ok());
    number.with_context(|| format!("no `{label}` and number in:\n{text}"))
}

#[cfg(test)]
fn printing(output: &str) -> Outcome {
    Outcome { cost: Default::default(), wall: Default::default(), output: output.into() }
}
