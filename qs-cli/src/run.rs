//! `qs-cli run`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use qs_server::Output;
use qs_server::headless::{PacketLog, Summary};

use crate::quake_args::QuakeArgs;
use crate::source::Play;
use crate::terminal::Terminal;

/// A run with this much game time ends by saying how fast it went.
const LONG_RUN: Duration = Duration::from_secs(30);

pub const HELP: &str = "\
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
      See what the demo's players are sent.";

#[derive(clap::Args)]
pub struct Args {
    /// Write every message to a player as a JSON line; - is stdout, and moves console text to stderr
    #[arg(long, value_name = "FILE")]
    packets: Option<PathBuf>,

    #[command(flatten)]
    play: Play,
}

pub fn run(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let mut terminal =
        Terminal::new(args.packets.as_deref() == Some(Path::new("-")), args.play.seconds);
    play(args, quake, &mut terminal)?;
    terminal.finish()
}

fn play(args: &Args, quake: &QuakeArgs, terminal: &mut Terminal) -> Result<()> {
    let started = Instant::now();
    let Some(mut run) = args.play.start(quake, terminal.clone(), 0)? else { return Ok(()) };

    let cannot_write =
        || format!("cannot write {}", args.packets.clone().unwrap_or_default().display());
    let mut log = args.packets.as_deref().map(packet_log).transpose().with_context(cannot_write)?;
    let mut summary = Summary::default();
    let (mut running, mut written) = (true, Ok(()));
    while running && written.is_ok() {
        running = run.step() && args.play.seconds.is_none_or(|limit| run.elapsed() < limit);
        terminal.show_progress(run.elapsed());
        written = run.messages().try_for_each(|(player, message)| {
            summary.add(player, message);
            log.as_mut().map_or(Ok(()), |log| log.write(player, message))
        });
    }
    terminal.clear_progress();
    let played = run.elapsed();
    // However the log fares, the game shuts down and stores its files.
    run.finish()?;
    match written.and_then(|()| log.map(PacketLog::finish).transpose()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
        written => written.with_context(cannot_write)?,
    };
    if !summary.is_empty() {
        terminal.print(format!("\n{summary}").as_bytes());
    }
    if played >= LONG_RUN {
        let (game, wall) = (played.as_secs_f64(), started.elapsed().as_secs_f64());
        terminal.remark(&format!(
            "{game:.0} s of game time in {wall:.2} s, {:.0} times real time",
            game / wall
        ));
    }
    Ok(())
}

fn packet_log(path: &Path) -> std::io::Result<PacketLog<BufWriter<Box<dyn Write>>>> {
    let out: Box<dyn Write> =
        if path == Path::new("-") { Box::new(stdout()) } else { Box::new(File::create(path)?) };
    Ok(PacketLog::new(BufWriter::new(out)))
}
