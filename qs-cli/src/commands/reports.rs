//! What `run` and `replay` share: playing a game to its end, and telling of it.

use std::io::{BufWriter, ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use qs_server::Output;
use qs_server::headless::{PacketLog, Summary};
use qs_server::tools::{Observer, StaleFinder};

use crate::args::paths::Named;
use crate::output::file::{OutputFile, cannot_write};
use crate::output::streams;
use crate::output::terminal::Terminal;

/// What a run or a replay tells of its game.
#[derive(clap::Args)]
pub(crate) struct Reports {
    /// Write all that the players are sent; - is stdout, and moves console text to stderr
    #[arg(long, value_name = "FILE")]
    packets: Option<PathBuf>,

    /// The form of that log
    #[arg(long, value_name = "FORMAT", default_value = "json", requires = "packets")]
    packet_format: PacketFormat,

    /// Report on stderr each field that SendEntity wrote, and that changed with no SendFlags
    #[arg(long)]
    stale: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PacketFormat {
    /// A JSON object on a line, for each packet
    Json,
    /// A decoded message or a change on a line, for reading and for diff
    Text,
}

/// How far a game came, and how it ended.
pub(crate) struct Played {
    pub frames: u64,
    pub elapsed: Duration,
    /// Whether it was stopped before its end.
    pub was_stopped: bool,
    /// The frame from which it was not as an earlier release recorded it, and what differed.
    pub difference: Option<(u64, String)>,
    pub outcome: Result<()>,
}

impl Reports {
    pub(crate) fn terminal(&self, stdout_is_taken: bool, length: Option<Duration>) -> Terminal {
        Terminal::new(stdout_is_taken || self.packets.as_deref() == Some(Path::new("-")), length)
    }

    pub(crate) fn is_about_server(&self) -> bool {
        self.packets.is_some() || self.stale
    }

    pub(crate) fn packets_file(&self) -> Named<'_> {
        ("--packets", self.packets.as_deref())
    }

    /// Plays a game until it ends or its log fails. Before each frame `goes_on` is told whether
    /// any report still has a reader.
    pub(crate) fn play(
        &self,
        observer: Observer,
        terminal: &mut Terminal,
        goes_on: impl Fn(bool) -> bool,
    ) -> Played {
        let Some(path) = self.packets.as_deref().filter(|&path| path != "-") else {
            let out = self.packets.is_some().then(stdout);
            return self.play_into(out, observer, terminal, goes_on);
        };
        match OutputFile::create(path) {
            Ok(file) => {
                let played = self.play_into(Some(file.writer()), observer, terminal, goes_on);
                Played { outcome: file.close(played.outcome), ..played }
            }
            Err(error) => Played {
                frames: 0,
                elapsed: Duration::ZERO,
                was_stopped: true,
                difference: None,
                outcome: Err(error),
            },
        }
    }

    fn play_into(
        &self,
        packets: Option<impl Write>,
        mut observer: Observer,
        terminal: &mut Terminal,
        goes_on: impl Fn(bool) -> bool,
    ) -> Played {
        let log = match self.packet_format {
            PacketFormat::Json => PacketLog::new,
            PacketFormat::Text => PacketLog::readable,
        };
        let (mut log, mut written) = (packets.map(BufWriter::new).map(log), Ok(()));
        let (mut summary, mut frames, mut elapsed) = (Summary::default(), 0, Duration::ZERO);
        let mut finder = self.stale.then(|| StaleFinder::new(&mut observer));
        // A reader such as `head` has all that it wants.
        let is_failure = |error: &std::io::Error| error.kind() != ErrorKind::BrokenPipe;
        let was_stopped = loop {
            let is_read = if log.is_some() { written.is_ok() } else { !streams::is_unread() };
            if written.as_ref().is_err_and(is_failure) || !goes_on(is_read || self.stale) {
                break true;
            }
            let Some(frame) = observer.next_frame() else { break false };
            (frames, elapsed) = (frame.number(), frame.elapsed());
            terminal.show_progress(elapsed);
            finder.iter_mut().for_each(|finder| finder.note(&frame));
            for (player, message) in frame.messages() {
                summary.add(player, message);
                if let (Some(log), Ok(())) = (&mut log, &written) {
                    written = log.write(player, message);
                }
            }
        };
        terminal.clear_progress();
        finder.into_iter().for_each(|it| terminal.remark(it.finish().to_string().trim_end()));
        let difference = observer.difference().map(|(frame, what)| (frame, what.to_owned()));
        // However the log fares, the game shuts down and stores its files.
        let ended = observer.finish().map_err(anyhow::Error::from);
        let written = written.and_then(|()| log.map_or(Ok(()), |log| log.finish().map(drop)));
        let written = written.or_else(|error| if is_failure(&error) { Err(error) } else { Ok(()) });
        let path = self.packets.as_deref().unwrap_or(Path::new(""));
        let outcome = ended.and(written.context(cannot_write(path)));
        if outcome.is_ok() && !summary.is_empty() {
            terminal.print(format!("\n{summary}").as_bytes());
        }
        Played { frames, elapsed, was_stopped, difference, outcome }
    }
}
