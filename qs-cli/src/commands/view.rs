//! `qs-cli view`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use qs_server::Output;
use qs_server::qs_network::ViewerId;
use qs_server::tools::Timeline;

use crate::args::paths::keep_apart;
use crate::args::source::Source;
use crate::args::{QuakeArgs, player, seconds};
use crate::output::file::OutputFile;
use crate::output::report;
use crate::output::terminal::{Terminal, Warnings};

pub(crate) const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does. A game that does not quit is played for 60 s.

Examples:
  qs-cli view
      Draw the demo, in view.html.
  qs-cli view -basedir ~/quake -game mymod +map e1m1 --script walk.txt --seconds 30 -o e1m1.html
      Draw half a minute of a mod, with a player who follows a script.
  qs-cli view --replay night.qsr --from 600 --seconds 900 --player 3,12
      Draw five minutes of a recorded game, as two of its players had it.";

/// Every entity is judged again for each player that is followed.
const USUAL_PLAYERS: u32 = 8;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write the page here; - is stdout [default: view.html, or stdout with --json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The players whose sight the page can show [default: 1 to 8]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = player)]
    player: Vec<ViewerId>,

    /// Leave out the first S seconds
    #[arg(long, value_name = "S", value_parser = seconds, default_value = "0")]
    from: Duration,

    /// Note where entities are every S seconds
    #[arg(long, value_name = "S", value_parser = seconds, default_value = "0.1")]
    interval: Duration,

    /// Write the page's data as JSON, in place of the page
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,
}

pub(crate) fn view(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let path =
        args.output.as_deref().unwrap_or(Path::new(if args.json { "-" } else { "view.html" }));
    keep_apart(("--output", Some(path)), &args.source.files())?;
    let terminal = Terminal::new(true, args.source.play.seconds);
    let fewest = args.player.iter().map(|player| player.get() as u8).max().unwrap_or(1);
    let length = args.from.saturating_add(Source::USUAL_LENGTH);
    let mut observer = args.source.observe(quake, Warnings, fewest, length)?;
    match &args.player[..] {
        [] => observer.judge((1..=USUAL_PLAYERS).filter_map(ViewerId::new)),
        chosen => observer.judge(chosen.iter().copied()),
    }
    let mut timeline = Timeline::new().with_interval(args.interval);
    while let Some(mut frame) = observer.next_frame().filter(|_| !timeline.is_full()) {
        terminal.show_progress(frame.elapsed());
        if frame.elapsed() >= args.from {
            timeline.add(&mut frame);
        }
    }
    terminal.clear_progress();
    // What led up to an error is worth a look, so the page comes first.
    let ended = observer.finish().map_err(Into::into);
    let Some(length) = timeline.length() else {
        ended?;
        anyhow::bail!("there is nothing to draw: the game was over by {:?}", args.from);
    };
    if timeline.is_full() {
        Warnings.warn("the page is full; --from, --player and --interval make room for the rest");
    }

    let text = if args.json { serde_json::to_string(&timeline)? + "\n" } else { timeline.html() };
    if path == "-" {
        return report::write(|out| out.write_all(text.as_bytes())).and(ended);
    }
    OutputFile::write_whole(path, text.as_bytes(), ended)?;
    let (shown, seconds, size) = (path.display(), length.as_secs_f64(), text.len().div_ceil(1000));
    report::write(|out| writeln!(out, "Wrote {shown}: {seconds:.1} game seconds in {size} kB."))
}
