//! The subcommands, a file for each.

mod check;
mod client;
mod completions;
mod debug;
mod explain;
mod findings;
mod inspect;
mod playtest;
mod profile;
mod replay;
mod reports;
mod run;
mod serve;
mod stale;
mod test;
mod view;
mod watch;

use crate::args::QuakeArgs;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a game headless, on a virtual clock, as fast as the machine allows
    #[command(after_help = run::HELP)]
    Run(run::Args),
    /// Host a game in real time, for the clients of FTE, QuakeWorld, NetQuake and DarkPlaces
    #[command(after_help = serve::HELP)]
    Serve(serve::Args),
    /// Join a server with no screen, as one player or as many, and run its CSQC
    #[command(after_help = client::HELP)]
    Client(client::Args),
    /// Play a recording again, and check that it gives the same bytes
    #[command(after_help = replay::HELP)]
    Replay(replay::Args),
    /// Run scripts with expectations, side by side, and say which fail
    #[command(after_help = test::HELP)]
    Test(test::Args),
    /// Show each change of a field or a global, and the line that made it
    #[command(after_help = watch::HELP)]
    Watch(watch::Args),
    /// Stop a game or a recording anywhere, and step through it forwards and backwards
    #[command(after_help = debug::HELP)]
    Debug(debug::Args),
    /// Be that debugger for an editor, by the Debug Adapter Protocol on standard streams
    #[command(after_help = debug::DAP_HELP)]
    Dap(debug::Target),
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

impl Command {
    /// `whole` describes the whole command line.
    pub(crate) fn run(self, quake: &QuakeArgs, whole: clap::Command) -> anyhow::Result<()> {
        match self {
            Self::Run(args) => run::run(&args, quake),
            Self::Serve(args) => serve::serve(&args, quake),
            Self::Client(args) => client::client(&args, quake),
            Self::Check(args) => check::check(&args, quake),
            Self::Inspect(args) => inspect::inspect(&args, quake),
            Self::View(args) => view::view(&args, quake),
            Self::Completions(args) => completions::completions(&args, whole),
            Self::Replay(args) => replay::replay(&args, quake),
            Self::Test(args) => test::test(&args, quake),
            Self::Watch(args) => watch::watch(&args, quake),
            Self::Debug(args) => debug::debug(&args, quake),
            Self::Dap(_) => debug::dap(),
            Self::Stale(args) => stale::stale(&args, quake),
            Self::Profile(args) => profile::profile(&args, quake),
            Self::Explain(args) => explain::explain(&args, quake),
        }
    }
}
