//! The arguments that say which game to play on the virtual clock, for `run` and for the tools.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use anyhow::Result;
use qs_server::Output;
use qs_server::headless::{Run, Script};
use qs_server::tools::Observer;

use crate::game::{self, Reach};
use crate::quake_args::QuakeArgs;

const DEMO_PLAYERS: u8 = 2;

#[derive(clap::Args)]
#[command(next_help_heading = "The game")]
pub struct Play {
    /// Join N players, who each send a command every frame [default: 2 for the demo, else 0]
    #[arg(long, value_name = "N")]
    players: Option<u8>,

    /// Play a file of timed actions, such as `0 all move 320`; it sets the default of --players
    #[arg(long, value_name = "FILE", value_parser = script)]
    script: Option<Script>,

    /// Stop after S seconds of game time, unless the game quits first
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub seconds: Option<Duration>,

    /// Seed the game's random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    reach: Reach,

    /// Run the demo's program, even with a game folder to take maps from
    #[arg(long)]
    demo: bool,
}

/// A game or a recording, for a tool to observe.
#[derive(clap::Args)]
#[allow(dead_code)]
pub struct Source {
    #[command(flatten)]
    pub play: Play,
}

pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn script(path: &str) -> Result<Script> {
    let mut text = Vec::new();
    File::open(path)?.take(Script::MAX_BYTES as u64 + 1).read_to_end(&mut text)?;
    Ok(Script::parse(path, &text)?)
}

impl Play {
    /// Boots the game, with at least `fewest` players unless `--players` is given. `None` if its
    /// console text quits before any level.
    pub fn start(
        &self,
        quake: &QuakeArgs,
        output: impl Output + 'static,
        fewest: u8,
    ) -> Result<Option<Run>> {
        let (game, is_demo) = game::set_up(quake, &self.reach, self.demo)?;
        let script = self.script.clone().unwrap_or_default();
        let usual = if is_demo { DEMO_PLAYERS } else { 0 };
        let players = self.players.unwrap_or(script.players().max(usual).max(fewest));
        script.check_players(players)?;
        let run = Run::new(game.with_output(output).with_seed(self.seed), players)?;
        Ok(run.map(|run| run.with_script(script)))
    }
}

#[allow(dead_code)]
impl Source {
    /// A game that would never end is observed for this long.
    pub const USUAL_LENGTH: Duration = Duration::from_secs(60);

    /// The game's observer. Unless the arguments say otherwise, it has at least `fewest` players,
    /// and stops after `length`.
    pub fn observe(
        &self,
        quake: &QuakeArgs,
        output: impl Output + 'static,
        fewest: u8,
        length: Duration,
    ) -> Result<Observer> {
        let Some(run) = self.play.start(quake, output, fewest)? else {
            anyhow::bail!("the game quit before its first level");
        };
        Ok(Observer::new(run).until(self.play.seconds.unwrap_or(length)))
    }
}
