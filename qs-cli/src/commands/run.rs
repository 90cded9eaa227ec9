//! `qs-cli run`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use qs_server::tools::Observer;

use super::playtest::Csqc;
use super::reports::{Played, Reports};
use crate::args::debugged::Covering;
use crate::args::paths::keep_apart;
use crate::args::source::Play;
use crate::args::{QuakeArgs, Usage};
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
  qs-cli run --csqc --delay 40 --loss 5
      Run the demo's CSQC too, over a poor link.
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
    covering: Covering,

    #[command(flatten)]
    play: Play,

    #[command(flatten)]
    csqc: Csqc,
}

pub(crate) fn run(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let (recording, script) = (args.record.as_deref(), args.play.script_file());
    keep_apart(("--record", recording), &[script])?;
    keep_apart(args.reports.packets_file(), &[("the recording", recording), script])?;
    if args.csqc.reports.file().1.is_some() && !args.csqc.clients.csqc {
        bail!(Usage::new("--findings needs --csqc"));
    }
    let others = [("the recording", recording), script, args.reports.packets_file()];
    keep_apart(args.csqc.reports.file(), &others)?;
    keep_apart(args.covering.file(), &[&others[..], &[args.csqc.reports.file()]].concat())?;
    let stop = Stop::default();
    if args.stores_game()
        || args.covering.counts().is_some()
        || args.csqc.clients.csqc
        || args.reports.packets_file().1.is_some_and(|path| path != "-")
    {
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
    let count = |game| args.covering.count(game);
    let (observer, playtest) = match args.csqc.clients.csqc {
        true => args.csqc.start(&args.play, quake, &terminal, record, count)?.unzip(),
        false => {
            (args.play.start(quake, terminal.clone(), 0, record, count)?.map(Observer::new), None)
        }
    };
    let Some(observer) = observer else { return Ok(()) };
    let observer = observer.until(args.play.seconds.unwrap_or(Duration::MAX));
    let goes_on =
        |is_read| (is_read || args.stores_game() || args.csqc.clients.csqc) && !stop.is_asked();
    let Played { elapsed, outcome, .. } = args.reports.play(observer, &mut terminal, goes_on);
    let told = playtest.map(|it| it.finish(&args.csqc, args.record.as_deref(), &terminal));
    let outcome = outcome.and(told.unwrap_or(Ok(()))).and(args.covering.write(quake, None));
    if outcome.is_ok() && elapsed >= LONG_RUN {
        let (game, wall) = (elapsed.as_secs_f64(), started.elapsed().as_secs_f64());
        let ratio = game / wall;
        terminal.remark(&format!(
            "{game:.0} s of game time in {wall:.2} s, {ratio:.0} times real time"
        ));
    }
    outcome
}
