//! `qs-cli watch`.

use anyhow::Result;
use qs_debug::Watch;

use crate::args::QuakeArgs;
use crate::args::debugged::Clients;
use crate::args::source::Source;
use crate::output::streams::{self, Stream, remark};

pub(crate) const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does, and plays for 60 s unless told otherwise.

Examples:
  qs-cli watch -game mymod +map e1m1 --script tour.txt 'player(1).health'
      See what hurts and heals a player.
  qs-cli watch --replay night.qsr 'every(\"door\").state' killed_monsters
      Follow all doors and a global through a recording.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A global, or a field such as player(1).health, every("door").state or csqc(1, flash)
    #[arg(value_name = "PLACE", required = true)]
    places: Vec<String>,

    /// Print each change as a line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    clients: Clients,
}

pub(crate) fn watch(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let launch = args.clients.launch(args.source.clone(), quake, Source::USUAL_LENGTH);
    let (mut watch, mut count) = (Watch::new(&launch, &args.places)?, 0);
    while !streams::is_unread()
        && let Some(writes) = watch.next_frame()?
    {
        count += writes.len();
        let line =
            |it| if args.json { format!("{}\n", serde_json::json!(it)) } else { format!("{it}\n") };
        Stream::Out.print(&String::from_iter(writes.iter().map(line)));
    }
    match watch.left_out() {
        0 if count == 0 => remark("Nothing changed there."),
        0 => {}
        more => remark(format_args!(
            "warning: {more} more changes are left out, of frames that had very many"
        )),
    }
    Ok(watch.finish()?)
}
