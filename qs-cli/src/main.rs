//! The command line of the qs Quake server.

#![forbid(unsafe_code)]

mod check;
mod completions;
mod explain;
mod game;
mod inspect;
mod paths;
mod profile;
mod quake_args;
mod replay;
mod report;
mod run;
mod serve;
mod source;
mod stale;
mod terminal;
mod view;

use std::io::Write;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use qs_server::Cause;
use qs_server::tools::InspectError;

use quake_args::QuakeArgs;

const HELP: &str = "\
Examples:
  qs-cli run
      Play the built-in demo.
  qs-cli check -basedir ~/quake -game mymod
      See whether a mod will run.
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

#[derive(Subcommand)]
enum Command {
    /// Run a game headless, on a virtual clock, as fast as the machine allows
    #[command(after_help = run::HELP)]
    Run(run::Args),
    /// Host a game for FTE clients, on UDP, in real time
    #[command(after_help = serve::HELP)]
    Serve(serve::Args),
    /// Play a recording again, and check that it gives the same bytes
    #[command(after_help = replay::HELP)]
    Replay(replay::Args),
    /// Say which rule sent an entity to a player, hid it or passed it over
    #[command(after_help = explain::HELP)]
    Explain(explain::Args),
    /// Find fields that SendEntity wrote, and that changed with no SendFlags to send them again
    #[command(after_help = stale::HELP)]
    Stale(stale::Args),
    /// Show time and calls by QuakeC function and builtin, and bytes by entity class and player
    #[command(after_help = profile::HELP)]
    Profile(profile::Args),
    /// Find what would stop a game, and what it lacks: builtins, maps, models, sounds, classes
    #[command(after_help = check::HELP)]
    Check(check::Args),
    /// Show what is in a program, a map, a model, an archive, a saved game or a recording
    #[command(after_help = inspect::HELP)]
    Inspect(inspect::Args),
    /// Draw a game as one HTML page: the map, its entities, and what each player sees and holds
    #[command(after_help = view::HELP)]
    View(view::Args),
    /// Write a script that completes these commands in a shell
    #[command(after_help = completions::HELP)]
    Completions(completions::Args),
}

/// Ends the process as clap does for a wrong command line.
fn wrong_usage(problem: impl std::fmt::Display) -> ! {
    Cli::command().error(ErrorKind::InvalidValue, problem).exit()
}

fn main() -> ExitCode {
    let (quake, own) =
        QuakeArgs::split(std::env::args_os()).unwrap_or_else(|problem| wrong_usage(problem));
    let outcome = match Cli::parse_from(own).command {
        Command::Run(args) => run::run(&args, &quake),
        Command::Serve(args) => serve::serve(&args, &quake),
        Command::Check(args) => check::check(&args, &quake),
        Command::Inspect(args) => inspect::inspect(&args, &quake),
        Command::View(args) => view::view(&args, &quake),
        Command::Completions(args) => completions::completions(&args, Cli::command()),
        Command::Replay(args) => replay::replay(&args, &quake),
        Command::Stale(args) => stale::stale(&args, &quake),
        Command::Profile(args) => profile::profile(&args, &quake),
        Command::Explain(args) => explain::explain(&args, &quake),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    _ = std::io::stderr().write_all(&terminal::tame(format!("error: {error:#}\n")));
    match error.downcast_ref().map(qs_server::Error::cause) {
        Some(Cause::TooManyPlayers { .. } | Cause::NoMap) => ExitCode::from(2),
        _ if error.is::<qs_server::headless::ScriptError>() => ExitCode::from(2),
        _ if matches!(error.downcast_ref(), Some(InspectError::NoList { .. })) => ExitCode::from(2),
        _ => ExitCode::FAILURE,
    }
}
