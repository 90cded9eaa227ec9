//! `qs-cli run`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use qs_server::Output;
use qs_server::headless::{PacketLog, Summary};
use qs_server::tools::{Observer, StaleFinder};

use crate::paths::{Named, keep_apart};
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
      See what the demo's players are sent.
  qs-cli run --record demo.qsr
      Keep the run, to replay it or to ask questions of it.";

#[derive(clap::Args)]
pub struct Args {
    /// Write a recording, for `replay` and the other tools
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    #[command(flatten)]
    reports: Reports,

    #[command(flatten)]
    play: Play,
}

/// What a run or a replay tells of its game.
#[derive(clap::Args)]
pub struct Reports {
    /// Write every message to a player as a JSON line; - is stdout, and moves console text to stderr
    #[arg(long, value_name = "FILE")]
    packets: Option<PathBuf>,

    /// Report on stderr each field that SendEntity wrote, and that changed with no SendFlags
    #[arg(long)]
    stale: bool,
}

/// How far a game came, and how it ended.
pub struct Played {
    pub frames: u64,
    pub elapsed: Duration,
    /// Whether the packet log failed, which stopped the game early.
    pub was_stopped: bool,
    pub outcome: Result<()>,
}

pub fn run(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let (recording, script) = (args.record.as_deref(), args.play.script_file());
    keep_apart(("--record", recording), &[script]);
    keep_apart(args.reports.packets_file(), &[("the recording", recording), script]);
    let (started, mut terminal) = (Instant::now(), args.reports.terminal(false, args.play.seconds));
    if let Some(run) = args.play.start(quake, terminal.clone(), 0, args.record.as_deref())? {
        let observer = Observer::new(run).until(args.play.seconds.unwrap_or(Duration::MAX));
        let Played { elapsed, outcome, .. } = args.reports.play(observer, &mut terminal);
        outcome?;
        if elapsed >= LONG_RUN {
            let (game, wall) = (elapsed.as_secs_f64(), started.elapsed().as_secs_f64());
            terminal.remark(&format!(
                "{game:.0} s of game time in {wall:.2} s, {:.0} times real time",
                game / wall
            ));
        }
    }
    terminal.finish()
}

impl Reports {
    pub fn terminal(&self, stdout_is_taken: bool, length: Option<Duration>) -> Terminal {
        Terminal::new(stdout_is_taken || self.packets.as_deref() == Some(Path::new("-")), length)
    }

    pub fn packets_file(&self) -> Named<'_> {
        ("--packets", self.packets.as_deref())
    }

    /// Plays a game to its end.
    pub fn play(&self, mut observer: Observer, terminal: &mut Terminal) -> Played {
        let (mut log, mut written) = match self.packets.as_deref().map(packet_log).transpose() {
            Ok(log) => (log, Ok(())),
            Err(error) => (None, Err(error)),
        };
        let (mut summary, mut frames, mut elapsed) = (Summary::default(), 0, Duration::ZERO);
        let mut finder = self.stale.then(|| StaleFinder::new(&mut observer));
        while written.is_ok()
            && let Some(frame) = observer.next_frame()
        {
            (frames, elapsed) = (frame.number(), frame.elapsed());
            terminal.show_progress(elapsed);
            finder.iter_mut().for_each(|finder| finder.note(&frame));
            written = frame.messages().try_for_each(|(player, message)| {
                summary.add(player, message);
                log.as_mut().map_or(Ok(()), |log| log.write(player, message))
            });
        }
        let was_stopped = written.is_err();
        terminal.clear_progress();
        finder.into_iter().for_each(|it| terminal.remark(it.finish().to_string().trim_end()));
        // However the log fares, the game shuts down and stores its files.
        let outcome = observer.finish().map_err(Into::into).and_then(|()| {
            match written.and_then(|()| log.map(PacketLog::finish).transpose()) {
                // A reader such as `head` has all that it wants.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
                written => written.with_context(|| {
                    format!("cannot write {}", self.packets.clone().unwrap_or_default().display())
                })?,
            };
            if !summary.is_empty() {
                terminal.print(format!("\n{summary}").as_bytes());
            }
            Ok(())
        });
        Played { frames, elapsed, was_stopped, outcome }
    }
}

fn packet_log(path: &Path) -> std::io::Result<PacketLog<BufWriter<Box<dyn Write>>>> {
    let out: Box<dyn Write> =
        if path == Path::new("-") { Box::new(stdout()) } else { Box::new(File::create(path)?) };
    Ok(PacketLog::new(BufWriter::new(out)))
}
