//! `qs-cli profile`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use qs_server::tools::Profiler;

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
  qs-cli profile --replay night.qsr --folded - | inferno-flamegraph > night.svg
      Draw a flame graph of a recorded game.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show at most N functions, builtins and classes
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,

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
    let folds_to_stdout = args.folded.as_deref() == Some(Path::new("-"));
    if folds_to_stdout && args.json {
        bail!(Usage::new("--folded - and --json both need stdout"));
    }
    keep_apart(("--folded", args.folded.as_deref()), &args.source.files())?;
    let observer = args.source.observe(quake, Warnings, 0, Source::USUAL_LENGTH)?;
    let (profile, ending) = Profiler::new().profile(observer);
    let ending = ending.map_err(Into::into);
    if folds_to_stdout {
        return print(false, &profile, profile.folded()).and(ending);
    }
    let printed = print(args.json, &profile, profile.tables(args.top));
    printed.and(match &args.folded {
        Some(path) => {
            OutputFile::write_whole(path, profile.folded().to_string().as_bytes(), ending)
        }
        None => ending,
    })
}
