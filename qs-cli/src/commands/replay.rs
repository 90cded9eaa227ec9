//! `qs-cli replay`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use qs_server::recording::{Problem, Recording};
use qs_server::tools::Observer;
use qs_server::{Cause, Game};
use serde_json::json;

use super::reports::Reports;
use crate::args::debugged::Covering;
use crate::args::game::Compiler;
use crate::args::paths::keep_apart;
use crate::args::{QuakeArgs, Usage, seconds, source};
use crate::output::file::{OutputFile, cannot_write};
use crate::output::report;

pub(crate) const HELP: &str = "\
Quake's arguments:
  -basedir DIR       Where the game's files are now [default: as recorded]
  -game DIR          Its game folders; repeatable [default: as recorded]

Examples:
  qs-cli run --record demo.qsr && qs-cli replay demo.qsr
      Record the demo, and check that it plays the same again.
  qs-cli replay night.qsr -basedir ~/quake --packets night.jsonl
      See what a server's players were sent.
  qs-cli replay night.qsr --mvd night.mvd
      Make a demo of it.
  qs-cli replay crash.qsr --unchecked
      Give the inputs that broke a mod to its mended program.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A recording that `run`, `serve` or `client` made
    file: PathBuf,

    /// Stop after S seconds of it
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,

    /// Compare neither the game's files nor its frames with the recorded ones
    #[arg(long)]
    unchecked: bool,

    /// Write the game as a multi-view demo, which ezQuake plays
    #[arg(long, value_name = "FILE")]
    mvd: Option<PathBuf>,

    /// Print the verdict as JSON, and move console text to stderr
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reports: Reports,

    #[command(flatten)]
    covering: Covering,

    #[command(flatten)]
    compiler: Compiler,
}

pub(crate) fn replay(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let others = [
        ("the recording", Some(args.file.as_path())),
        args.reports.packets_file(),
        ("--mvd", args.mvd.as_deref()),
    ];
    keep_apart(args.covering.file(), &others)?;
    if source::is_clients(&args.file) {
        let outcome = play_client(args, quake);
        return outcome.and(args.covering.write(quake, None));
    }
    keep_apart(args.reports.packets_file(), &[("the recording", Some(&args.file))])?;
    keep_apart(others[2], &others[..2])?;
    let Some(path) = &args.mvd else { return play(args, quake, None) };
    let file = OutputFile::create(path)?;
    let outcome = play(args, quake, Some(&file));
    let loss = file.has_failed().then(|| anyhow!(cannot_write(path)));
    file.close(outcome.and(loss.map_or(Ok(()), Err)))
}

fn play(args: &Args, quake: &QuakeArgs, mvd: Option<&OutputFile>) -> Result<()> {
    let recording = Recording::open(&args.file)?;
    let length = recording.length().min(args.seconds.unwrap_or(Duration::MAX));
    let mut terminal = args.reports.terminal(args.json, Some(length));
    let replay = source::replay(&recording, quake, !args.unchecked)?.with_output(terminal.clone());
    let replay = mvd.into_iter().fold(replay, |replay, file| replay.with_mvd(file.writer()));
    let replay = replay.with_jit(args.compiler.jit());
    let replay = args
        .covering
        .counts()
        .into_iter()
        .fold(replay, |replay, it| replay.with_machines(it.counter()));
    let observer = Observer::replaying(replay).until(args.seconds.unwrap_or(Duration::MAX));
    // The verdict is worth waiting for, even if nobody reads the console's text.
    let wants_packets = args.reports.packets_file().1.is_some();
    let played = args.reports.play(observer, &mut terminal, |is_read| is_read || !wants_packets);

    let stopped_by = played.outcome.as_ref().err().and_then(|error| {
        match error.downcast_ref().map(qs_server::Error::cause) {
            Some(Cause::Recording { problem: Problem::Differs { frame, what, .. }, .. }) => {
                Some((*frame, what.clone()))
            }
            _ => None,
        }
    });
    let difference = stopped_by.as_ref().or(played.difference.as_ref());
    let (frames, seconds) = (played.frames, played.elapsed.as_secs_f64());
    let is_same = (!args.unchecked && !played.was_stopped).then_some(difference.is_none());
    if args.json {
        let error = played.outcome.as_ref().err().filter(|_| stopped_by.is_none());
        let verdict = json!({
            "frames": frames,
            "seconds": seconds,
            "is_identical": is_same,
            "is_cut_short": recording.is_cut_short(),
            "difference": difference.map(|(frame, what)| json!({ "frame": frame, "what": what })),
            "error": error.map(|error| format!("{error:#}")),
        });
        report::print(true, &verdict, "")?;
    } else if stopped_by.is_none() && !played.was_stopped {
        let verdict = match difference {
            Some((frame, _)) => format!("not as recorded from frame {frame} on"),
            None if args.unchecked => "unchecked".into(),
            None => "identical to the recording".into(),
        };
        let plural = if frames == 1 { "" } else { "s" };
        terminal.remark(&format!("Replayed {frames} frame{plural}, {seconds:.3} s: {verdict}."));
        if let count @ 1.. = recording.veiled_frames() {
            terminal.remark(&format!("A password hides part of {count} of its frames."));
        }
    }
    played.outcome.and(args.covering.write(quake, Some(&args.file)))
}

fn play_client(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let name = args.file.display().to_string();
    if args.mvd.is_some() || args.reports.is_about_server() || !quake.lines.is_empty() {
        bail!(Usage::new("a client's recording takes no --mvd, --packets, --stale or +COMMAND"));
    }
    let read = || Ok::<_, anyhow::Error>(qs_client::Replay::new(std::fs::read(&args.file)?)?);
    let replay = read().context(name.clone())?;
    let replay = if args.unchecked { replay.unchecked() } else { replay };
    let (files, terminal) = (
        source::recorded_files(&name, replay.folders(), quake)?,
        args.reports.terminal(args.json, None),
    );
    let game = Game::new(files).with_output(terminal.clone()).with_jit(args.compiler.jit());
    let played = replay
        .play(args.covering.count(game), args.seconds.unwrap_or(Duration::MAX))
        .context(name.clone())?;

    let (frames, seconds) = (played.frames, played.elapsed.as_secs_f64());
    let error = played.client.error().map(ToString::to_string);
    let what =
        "the client sent something else; --unchecked plays on with a csprogs.dat that has changed";
    if args.json {
        let verdict = json!({
            "frames": frames,
            "seconds": seconds,
            "is_identical": (!args.unchecked).then_some(played.difference.is_none()),
            "is_cut_short": played.is_cut_short,
            "difference": played.difference.map(|frame| json!({ "frame": frame, "what": what })),
            "error": error,
        });
        report::print(true, &verdict, "")?;
    } else if played.difference.is_none() {
        let verdict = if args.unchecked { "unchecked" } else { "identical to the recording" };
        let end = if played.is_cut_short { " The file is cut short there." } else { "" };
        terminal.remark(&format!("Replayed {frames} frames, {seconds:.3} s: {verdict}.{end}"));
    }
    match (error, played.difference) {
        (Some(error), _) => match played.client.error() {
            Some(qs_client::Error::Game(own)) if let Cause::Program(fault) = own.cause() => {
                Err(qs_server::Error::from(fault.clone()).into())
            }
            _ => bail!("{error}"),
        },
        (_, Some(frame)) => bail!("{name}: frame {frame} differs: {what}"),
        _ => Ok(()),
    }
}
