//! `qs-cli run`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use qs_server::tools::Observer;

use super::reports::{Played, Reports};
use crate::args::QuakeArgs;
use crate::args::paths::keep_apart;
use crate::args::source::Play;
use crate::output::file::{OutputFile, Spare};
use crate::output::streams;
use crate::signals::Stop;

/// A run with this much game time ends by saying how fast it went.
const LONG_RUN: Duration = Duration::from_secs(30);

pub(crate) const HELP: &str = "\
Quake's arguments:
  -basedir DIR       The folder that holds the game folders [default: .]
  -game DIR          A game folder to search before the base game; repeatable
  -port N            Sets sv_port
  +COMMAND [WORD]... A console command; they run in order

Examples:
  qs-cli run
      Play the built-in demo.
  qs-cli run -basedir ~/quake -game mymod +map e1m1 --players 1 --seconds 60
      Play a mod for a minute of game time.
  qs-cli run --packets - | head
      See what the demo's players are sent.
  qs-cli run --record demo.qsr
      Keep the run, to replay it or to ask questions of it.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write a recording, for `replay` and the other tools
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    #[command(flatten)]
    reports: Reports,

    #[command(flatten)]
    play: Play,
}

pub(crate) fn run(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let (recording, script) = (args.record.as_deref(), args.play.script_file());
    keep_apart(("--record", recording), &[script])?;
    keep_apart(args.reports.packets_file(), &[("the recording", recording), script])?;
    let stop = Stop::default();
    if args.stores_game() || args.reports.packets_file().1.is_some_and(|path| path != "-") {
        stop.listen()?;
    }
    match recording.map(|path| OutputFile::recording(path, Spare::Failed)).transpose()? {
        Some(file) => {
            let outcome = play(args, quake, Some(&file), &stop);
            file.close(outcome)?;
        }
        None => play(args, quake, None, &stop)?,
    }
    streams::finish()?;
    Ok(stop.obey()?)
}

impl Args {
    fn stores_game(&self) -> bool {
        self.record.is_some() || self.play.reach.data.is_some()
    }
}

fn play(args: &Args, quake: &QuakeArgs, record: Option<&OutputFile>, stop: &Stop) -> Result<()> {
    let (started, mut terminal) = (Instant::now(), args.reports.terminal(false, args.play.seconds));
    let Some(run) = args.play.start(quake, terminal.clone(), 0, record)? else { return Ok(()) };
    let observer = Observer::new(run).until(args.play.seconds.unwrap_or(Duration::MAX));
    let goes_on = |is_read| (is_read || args.stores_game()) && !stop.is_asked();
    let Played { elapsed, outcome, .. } = args.reports.play(observer, &mut terminal, goes_on);
    if outcome.is_ok() && elapsed >= LONG_RUN {
        let (game, wall) = (elapsed.as_secs_f64(), started.elapsed().as_secs_f64());
        let ratio = game / wall;
        terminal.remark(&format!(
            "{game:.0} s of game time in {wall:.2} s, {ratio:.0} times real time"
        ));
    }
    outcome
}
