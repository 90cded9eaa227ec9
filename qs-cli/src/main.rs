//! The command line of the qs Quake server.

#![forbid(unsafe_code)]

// Each of these depends only on those after it: commands, args, input, output, signals.
mod args;
mod commands;
mod input;
mod output;
mod signals;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use qs_server::Cause;
use qs_server::headless::ScriptError;
use qs_server::tools::InspectError;

use args::{QuakeArgs, Usage};
use commands::Command;

const HELP: &str = "\
Examples:
  qs-cli run
      Play the built-in demo.
  qs-cli check -basedir ~/quake -game mymod
      See whether a mod will run.
  qs-cli test -basedir ~/quake -game mymod +map start tests/*.test
      Run its tests.
  qs-cli serve -basedir ~/quake -game mymod +map start
      Host it.

`qs-cli COMMAND --help` has each command's options, and more examples.";

/// A Quake server that runs QuakeC games as FTE does.
#[derive(Parser)]
#[command(version, after_help = HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn run() -> Result<()> {
    signals::survive_file_size_limit()?;
    let (quake, own) = QuakeArgs::split(std::env::args_os()).map_err(Usage::new)?;
    match Cli::try_parse_from(own) {
        Ok(cli) => cli.command.run(&quake, Cli::command()),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => output::report::write(|_| help.print()),
    }
}

/// The command whose usage goes with a mistake.
fn command_as_typed() -> clap::Command {
    let mut whole = Cli::command();
    whole.build();
    std::env::args_os()
        .nth(1)
        .and_then(|name| whole.find_subcommand(name).cloned())
        .unwrap_or(whole)
}

fn main() -> ExitCode {
    let outcome = run().and(output::streams::finish());
    let status = outcome.map_or_else(report, |()| ExitCode::SUCCESS);
    output::streams::close();
    status
}

fn report(error: anyhow::Error) -> ExitCode {
    if error.is::<Usage>() {
        command_as_typed().error(ErrorKind::InvalidValue, error).exit();
    }
    output::streams::remark(format_args!("error: {error:#}"));
    let game = match error.downcast_ref() {
        Some(qs_debug::Error::Game(inner)) => inner.downcast_ref(),
        _ => error.downcast_ref(),
    };
    game.into_iter().for_each(output::report::tell_values);
    match game.map(qs_server::Error::cause) {
        _ if matches!(error.downcast_ref(), Some(qs_debug::Error::Mistake(_))) => ExitCode::from(2),
        Some(Cause::TooManyPlayers { .. } | Cause::NoMap) => ExitCode::from(2),
        _ if error.is::<ScriptError>() => ExitCode::from(2),
        _ if matches!(error.downcast_ref(), Some(InspectError::NoList { .. })) => ExitCode::from(2),
        _ => ExitCode::FAILURE,
    }
}
