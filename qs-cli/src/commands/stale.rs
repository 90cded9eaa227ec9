//! `qs-cli stale`.

use anyhow::{Result, ensure};
use qs_server::tools::StaleFinder;

use crate::args::QuakeArgs;
use crate::args::source::Source;
use crate::output::report;
use crate::output::terminal::Warnings;

pub(crate) const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does, and plays for 60 s with at least one player unless
told otherwise. It exits with 1 if it finds a stale field. `run` and `replay` have it as --stale.

Examples:
  qs-cli stale -basedir ~/quake -game mymod +map e1m1 --script tour.txt
      Look for a missing SendFlags while scripted players play a mod.
  qs-cli stale --replay night.qsr --allow rocket:origin --json
      Look through a recorded game whose clients move its rockets themselves.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Leave out a class, or one field of it; the class * is any; repeatable
    #[arg(long, value_name = "CLASS[:FIELD]")]
    allow: Vec<String>,

    /// Print the findings as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,
}

pub(crate) fn stale(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let mut observer = args.source.observe(quake, Warnings, 1, Source::USUAL_LENGTH)?;
    let mut finder = StaleFinder::new(&mut observer);
    while let Some(frame) = observer.next_frame() {
        finder.note(&frame);
    }
    let mut report = finder.finish();
    args.allow.iter().for_each(|pattern| report.allow(pattern));
    report::print(args.json, &report, &report)?;
    observer.finish()?;
    ensure!(report.findings.is_empty(), "players were left with stale fields");
    Ok(())
}
