//! `qs-cli profile`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use qs_server::tools::Profiler;
use serde::Serialize;

use crate::args::paths::keep_apart;
use crate::args::source::Source;
use crate::args::{QuakeArgs, Usage};
use crate::output::file::OutputFile;
use crate::output::report::print;
use crate::output::terminal::Warnings;

pub(crate) const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does, and plays for 60 s unless told otherwise.

Examples:
  qs-cli profile -basedir ~/quake -game mymod +map e1m1 --script tour.txt
      See which of a mod's functions take the time, and which classes the bytes.
  qs-cli profile --replay night.qsr --statements --json
      Count its statements, which are the same on every machine.
  qs-cli profile --replay night.qsr --folded - | inferno-flamegraph > night.svg
      Draw a flame graph of a recorded game.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show at most N functions, builtins and classes
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,

    /// Count QuakeC statements exactly, in place of time and bytes; the game runs much slower
    #[arg(long)]
    statements: bool,

    /// Write folded stacks, for a flame-graph tool; - is stdout, in place of the tables
    #[arg(long, value_name = "FILE")]
    folded: Option<PathBuf>,

    /// Print every row as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,
}

pub(crate) fn profile(args: &Args, quake: &QuakeArgs) -> Result<()> {
    if args.folded.as_deref() == Some(Path::new("-")) && args.json {
        bail!(Usage::new("--folded - and --json both need stdout"));
    }
    keep_apart(("--folded", args.folded.as_deref()), &args.source.files())?;
    let observer = args.source.observe(quake, Warnings, 0, Source::USUAL_LENGTH)?;
    if args.statements {
        let (counts, ending) = Profiler::count_statements(observer);
        return show(args, &counts, counts.tables(args.top), counts.folded(), ending);
    }
    let (profile, ending) = Profiler::new().profile(observer);
    show(args, &profile, profile.tables(args.top), profile.folded(), ending)
}

fn show(
    args: &Args,
    data: &impl Serialize,
    tables: impl Display,
    folded: impl Display,
    ending: qs_server::Result<()>,
) -> Result<()> {
    let ending = ending.map_err(Into::into);
    match &args.folded {
        Some(path) if path == "-" => print(false, data, folded).and(ending),
        Some(path) => print(args.json, data, tables).and(OutputFile::write_whole(
            path,
            folded.to_string().as_bytes(),
            ending,
        )),
        None => print(args.json, data, tables).and(ending),
    }
}
