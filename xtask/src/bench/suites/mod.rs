//! What each suite runs, and how its results are checked.

mod csqc;
mod delivery;
mod nexuiz;
mod trace;
mod vm;

use anyhow::{Context, Result};

use super::scene::{Mode, Outcome, Scene};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Suite {
    /// QuakeC that is shaped like a game's.
    Vm,
    /// Sending entities to players.
    Delivery,
    /// How the cost of delivery grows with entities, players and time. It takes no peer.
    Scaling,
    /// Traces and bouncing entities, on whichever of two real maps are at hand.
    Trace,
    /// A deathmatch of bots, if Debian's nexuiz-data is installed.
    Nexuiz,
    /// A crowd of clients that run CSQC. It takes no peer.
    Csqc,
}

impl Suite {
    pub fn takes_a_peer(self) -> bool {
        !matches!(self, Self::Scaling | Self::Csqc)
    }

    pub fn benchmarks(self) -> Result<Vec<Benchmark>> {
        match self {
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
}

/// Checks a busy run, and describes the work that was done.
type Verify = Box<dyn Fn(&Outcome) -> Result<String>>;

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
}

impl Benchmark {
    pub fn new(
        name: String,
        busy: Scene,
        idle: Scene,
        verify: impl Fn(&Outcome) -> Result<String> + 'static,
    ) -> Self {
        let (verify, modes, figures) = (Box::new(verify), &[Mode::Run], vec![Figure::Time]);
        Self { name, busy, idle, verify, modes, figures, mean: None, base: None }
    }
}

fn number_after(label: &str, text: &str) -> Result<f64> {
    let mut followers = text.split(label).skip(1);
    let number = followers.find_map(|rest| rest.split_whitespace().next()?.parse().ok());
    number.with_context(|| format!("no `{label}` and number in:\n{text}"))
}

#[cfg(test)]
fn printing(output: &str) -> Outcome {
    let cost = super::scene::Cost { cpu: Default::default(), peak_bytes: 0 };
    Outcome { cost, wall: Default::default(), output: output.into() }
}
