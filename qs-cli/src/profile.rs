//! `qs-cli profile`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use qs_server::tools::Profiler;

use crate::paths::keep_apart;
use crate::quake_args::QuakeArgs;
use crate::report::print;
use crate::source::Source;
use crate::terminal::Warnings;

pub const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does, and plays for 60 s unless told otherwise.

Examples:
  qs-cli profile -basedir ~/quake -game mymod +map e1m1 --script tour.txt
      See which of a mod's functions take the time, and which classes the bytes.
  qs-cli profile --replay night.qsr --folded - | inferno-flamegraph > night.svg
      Draw a flame graph of a recorded game.";

#[derive(clap::Args)]
pub struct Args {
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

pub fn profile(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let folds_to_stdout = args.folded.as_deref() == Some(Path::new("-"));
    if folds_to_stdout && args.json {
        crate::wrong_usage("--folded - and --json both need stdout");
    }
    keep_apart(("--folded", args.folded.as_deref()), &args.source.files());
    let observer = args.source.observe(quake, Warnings, 0, Source::USUAL_LENGTH)?;
    let (profile, ending) = Profiler::new().profile(observer);
    if folds_to_stdout {
        print(false, &profile, profile.folded())?;
    } else {
        print(args.json, &profile, profile.tables(args.top))?;
        if let Some(path) = &args.folded {
            std::fs::write(path, profile.folded().to_string())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(ending?)
}
