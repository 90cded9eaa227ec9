//! `qs-cli test`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use qs_debug::{Outcome, Suite, Test};
use qs_server::printable;
use serde_json::json;

use crate::args::QuakeArgs;
use crate::args::debugged::{Clients, Covering};
use crate::args::paths::keep_apart;
use crate::args::source::{Play, Source};
use crate::output::file::{OutputFile, cannot_write};
use crate::output::report;
use crate::output::streams::Stream;

/// How much of a game's text goes with a failure.
const SHOWN_LINES: usize = 5;

pub(crate) const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does. A test is a script with expectations:

  0  1  move 200
  2  expect player(1).health == 100
  3  within 12 expect printed \"enters The Vault\"

The exit status is 1 if a test fails, and 2 if one has a mistake in it.

Examples:
  qs-cli test -game mymod +map e1m1 tests/*.test
      Run a mod's tests, side by side.
  qs-cli test -game mymod +map e1m1 --junit junit.xml --coverage lcov.info tests/*.test
      Do so in CI.
  qs-cli test -game mymod +map e1m1 --seeds 100 tests/grenade.test
      Hunt for a seed that fails.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tests
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Run each with N seeds, from --seed up, or until one fails
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    seeds: u32,

    /// Run at most N at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Write the outcomes as JUnit's XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Keep the recordings of those that fail in DIR [default: among the temporary files]
    #[arg(long, value_name = "DIR")]
    recordings: Option<PathBuf>,

    /// Print the outcomes as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    covering: Covering,

    #[command(flatten)]
    play: Play,

    #[command(flatten)]
    clients: Clients,
}

pub(crate) fn test(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let mut inputs = Vec::from_iter(args.files.iter().map(|it| ("a test", Some(it.as_path()))));
    inputs.push(args.play.script_file());
    keep_apart(args.covering.file(), &inputs)?;
    inputs.push(args.covering.file());
    keep_apart(("--junit", args.junit.as_deref()), &inputs)?;

    let tests: Vec<_> = args.files.iter().map(Test::open).collect::<Result<_, _>>()?;
    // Games that share a data folder would see each other's files.
    let jobs = args.play.reach.data.as_ref().map(|_| NonZeroUsize::MIN).or(args.jobs);
    let suite =
        jobs.into_iter().fold(Suite::new(tests).with_seeds(args.seeds), Suite::with_threads);
    let suite = args.covering.counts().into_iter().fold(suite, Suite::with_coverage);
    let launch =
        args.clients.launch(Source { replay: None, play: args.play.clone() }, quake, Duration::MAX);

    let mut recordings: Vec<Result<Option<PathBuf>>> = Vec::new();
    let outcomes = suite.run(&launch, |outcome| {
        let kept = keep(outcome, args.recordings.as_deref(), &recordings);
        if !args.json {
            Stream::Out.print(&describe(outcome, kept.as_ref().ok().and_then(Option::as_deref)));
        }
        recordings.push(kept);
    })?;

    let failed = outcomes.iter().filter(|it| it.failure.is_some()).count();
    let passed = outcomes.len() - failed;
    let each = outcomes.iter().zip(&recordings).map(|(outcome, kept)| {
        let mut data = json!(outcome);
        data["recording"] =
            json!(kept.as_ref().ok().and_then(|it| Some(it.as_ref()?.to_string_lossy())));
        data
    });
    let coverage = args.covering.totals(quake, None);
    let data = json!({ "passed": passed, "failed": failed, "tests": Vec::from_iter(each), "coverage": coverage });
    let seeds =
        if args.seeds > 1 { format!(", with {} seeds each", args.seeds) } else { String::new() };
    report::print(args.json, &data, format_args!("{passed} passed, {failed} failed{seeds}.\n"))?;
    if let Some(path) = &args.junit {
        OutputFile::write_whole(path, qs_debug::junit(&outcomes).as_bytes(), Ok(()))?;
    }
    args.covering.write(quake, None)?;
    recordings.into_iter().try_for_each(|kept| kept.map(drop))?;
    if failed > 0 {
        bail!("{failed} of {} tests failed", outcomes.len());
    }
    Ok(())
}

fn describe(outcome: &Outcome, recording: Option<&Path>) -> String {
    let mut text = outcome.to_string();
    if outcome.failure.is_some() {
        let lines = Vec::from_iter(outcome.output.lines());
        text.extend(
            lines[lines.len().saturating_sub(SHOWN_LINES)..]
                .iter()
                .map(|it| format!("  | {}\n", printable(it))),
        );
    }
    text.extend(
        recording
            .map(|it| format!("  To find the cause: qs-cli debug --replay {}\n", it.display())),
    );
    text
}

/// Writes a failure's recording, under a name that none of the `earlier` has.
fn keep(
    outcome: &Outcome,
    folder: Option<&Path>,
    earlier: &[Result<Option<PathBuf>>],
) -> Result<Option<PathBuf>> {
    if outcome.recording.is_empty() {
        return Ok(None);
    }
    let stem = Path::new(&outcome.file).file_stem().unwrap_or_default().to_string_lossy();
    let path = match folder {
        Some(folder) => {
            std::fs::create_dir_all(folder).context(cannot_write(folder))?;
            let plain = folder.join(format!("{stem}.qsr"));
            let is_taken = earlier.iter().flatten().flatten().any(|it| *it == plain);
            if is_taken { folder.join(format!("{stem}.{}.qsr", earlier.len() + 1)) } else { plain }
        }
        None => {
            let file =
                tempfile::Builder::new().prefix(&format!("{stem}-")).suffix(".qsr").tempfile();
            file.context("cannot make a file for the recording")?.keep()?.1
        }
    };
    OutputFile::write_whole(&path, &outcome.recording, Ok(())).map(|()| Some(path))
}
