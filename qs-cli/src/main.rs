//! The command line of the qs Quake server.

#![forbid(unsafe_code)]

mod game;
mod quake_args;
mod run;
mod serve;
mod source;
mod terminal;

use std::io::Write;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use qs_server::Cause;

use quake_args::QuakeArgs;

/// A Quake server that runs QuakeC games as FTE does.
#[derive(Parser)]
#[command(version)]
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
}

fn main() -> ExitCode {
    let (quake, own) = QuakeArgs::split(std::env::args_os())
        .unwrap_or_else(|problem| Cli::command().error(ErrorKind::InvalidValue, problem).exit());
    let outcome = match Cli::parse_from(own).command {
        Command::Run(args) => run::run(&args, &quake),
        Command::Serve(args) => serve::serve(&args, &quake),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    _ = writeln!(std::io::stderr(), "error: {error:#}");
    match error.downcast_ref().map(qs_server::Error::cause) {
        Some(Cause::TooManyPlayers { .. } | Cause::NoMap) => ExitCode::from(2),
        _ if error.is::<qs_server::headless::ScriptError>() => ExitCode::from(2),
        _ => ExitCode::FAILURE,
    }
}
