//! `qs-cli check`.

use std::fmt::from_fn;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use qs_server::tools::{Baseline, FindingKind, Severity};

use crate::args::{QuakeArgs, Usage, game, seconds};
use crate::output::file::OutputFile;
use crate::output::report;

pub(crate) const HELP: &str = "\
Quake's arguments:
  -basedir DIR       The folder that holds the game folders [default: .]
  -game DIR          A game folder to search before the base game; repeatable
  +map NAME          A map to try, or a pattern; repeatable [default: the game's own maps]
  +COMMAND [WORD]... A console command, run for each map

The exit status is 1 if there is an error, and 0 if there are only warnings.

Examples:
  qs-cli check -basedir ~/quake -game mymod
      Check a mod and each of its maps.
  qs-cli check -basedir ~/quake -game mymod +deathmatch 1 +map 'dm*'
      Check some maps as a deathmatch.
  qs-cli check -game mymod --strict --allow unknown-key --allow 'missing-sound:ambience/*'
      Fail a build on anything but these.
  qs-cli check -game mymod --write-baseline known.txt
  qs-cli check -game mymod --baseline known.txt
      Accept what an old mod has today, and from then on fail only on what is new.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Play each map for S seconds of game time [default: 2]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,

    /// Leave out a kind of finding, or one subject of it; a last * stands for any text
    #[arg(long, value_name = "KIND[:SUBJECT]", value_parser = allowance)]
    allow: Vec<(FindingKind, Option<String>)>,

    /// Fail only on findings that this file lacks, and list its lines that no longer occur
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept all findings, and write them here for --baseline; - is stdout, in place of the report
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "strict"])]
    write_baseline: Option<PathBuf>,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// Show every finding and every place, not just the first few
    #[arg(long)]
    all: bool,

    /// Write the whole report as JSON
    #[arg(long)]
    json: bool,

    /// Check the built-in demo
    #[arg(long)]
    demo: bool,
}

fn allowance(text: &str) -> Result<(FindingKind, Option<String>)> {
    let (name, subject) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b.into())));
    let kind = FindingKind::ALL.iter().find(|kind| kind.name() == name).with_context(|| {
        let names: Vec<_> = FindingKind::ALL.iter().map(|kind| kind.name()).collect();
        format!("the kinds are {}", names.join(", "))
    })?;
    Ok((*kind, subject))
}

pub(crate) fn check(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let writes_to_stdout = args.write_baseline.as_deref() == Some(Path::new("-"));
    if writes_to_stdout && args.json {
        bail!(Usage::new("--write-baseline - and --json both need stdout"));
    }
    let mut check = qs_client::check(game::named_files(quake, args.demo)?);
    if let Some(length) = args.seconds {
        check = check.with_length(length);
    }
    if let Some(path) = &args.baseline {
        check = check.with_baseline(Baseline::open(path)?);
    }
    quake.lines.iter().for_each(|line| check.queue(line));
    args.allow.iter().for_each(|(kind, subject)| check.allow(*kind, subject.as_deref()));

    let style = ProgressStyle::with_template("{bar:30} {pos} of {len} maps, {msg}")?;
    let progress = ProgressBar::no_length().with_style(style);
    let report = check.run_with(|map, done, all| {
        progress.set_length(all as u64);
        progress.set_position(done as u64);
        progress.set_message(qs_server::printable(map));
    });
    progress.finish_and_clear();

    let text = from_fn(|f| if args.all { write!(f, "{report:#}") } else { write!(f, "{report}") });
    if writes_to_stdout {
        return report::print(false, &report, Baseline::of(&report));
    }
    report::print(args.json, &report, text)?;
    if let Some(path) = &args.write_baseline {
        let baseline = Baseline::of(&report);
        OutputFile::write_whole(path, baseline.to_string().as_bytes(), Ok(()))?;
        return report::write(|out| match args.json {
            true => Ok(()),
            false => writeln!(out, "Wrote {}, which accepts these findings.", path.display()),
        });
    }
    ensure!(report.count(Severity::Error) == 0, "the check failed");
    if args.strict && !report.findings.is_empty() {
        bail!("the check failed, because --strict counts warnings");
    }
    Ok(())
}
