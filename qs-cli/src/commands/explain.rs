//! `qs-cli explain`.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use qs_server::qs_network::{EntityId, ViewerId};
use qs_server::tools::{Question, Subject};

use crate::args::source::Source;
use crate::args::{QuakeArgs, Usage, player, seconds};
use crate::output::report;
use crate::output::terminal::Warnings;

pub(crate) const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does. Times are seconds from the start of the game.

Examples:
  qs-cli explain --entity ghost
      See when the demo's first player is sent the ghost, and why.
  qs-cli explain -basedir ~/quake -game mymod +map e1m1 --entity 45 --at 12.5
      Ask about one entity of a mod, in one packet.
  qs-cli explain --replay night.qsr --player 3 --entity rocket --from 60 --to 70 --json
      Ask about ten seconds of a recorded game.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An entity's number, or a class name [default: every entity with a SendEntity]
    #[arg(long, value_name = "ENTITY", value_parser = subject)]
    entity: Option<Subject>,

    /// The player whose packets are explained
    #[arg(long, value_name = "N", default_value = "1", value_parser = player)]
    player: ViewerId,

    /// Explain only the first packet at or after this time
    #[arg(long, value_name = "S", value_parser = seconds, conflicts_with_all = ["from", "to"])]
    at: Option<Duration>,

    /// Start at this time
    #[arg(long, value_name = "S", value_parser = seconds)]
    from: Option<Duration>,

    /// Stop at this time [default: the end of a recording, or 60 s after --from]
    #[arg(long, value_name = "S", value_parser = seconds)]
    to: Option<Duration>,

    /// Print the answer as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,
}

fn subject(text: &str) -> Result<Subject> {
    let Ok(number) = text.parse::<i64>() else { return Ok(Subject::Class(text.into())) };
    let entity = number.try_into().ok().and_then(EntityId::new);
    entity.map(Subject::Number).with_context(|| format!("entities are 1 to {}", EntityId::MAX))
}

pub(crate) fn explain(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let (from, to) = (args.at.or(args.from).unwrap_or_default(), args.at.or(args.to));
    if to.is_some_and(|to| to < from) {
        bail!(Usage::new("--to is before --from"));
    }
    let length = to.unwrap_or(from).saturating_add(Source::USUAL_LENGTH);
    let mut observer = args.source.observe(quake, Warnings, args.player.get() as u8, length)?;
    let question = Question::new(args.player, args.entity.clone().unwrap_or(Subject::Senders));
    let explanation = question.between(from, to.unwrap_or(Duration::MAX)).answer(&mut observer);
    report::print(args.json, &explanation, &explanation)?;
    observer.finish()?;
    if explanation.entities.is_empty() {
        bail!("there was nothing to explain");
    }
    Ok(())
}
