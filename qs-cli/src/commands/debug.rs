//! `qs-cli debug` and `qs-cli dap`.

use std::ffi::OsString;
use std::io::{BufReader, IsTerminal, stdin, stdout};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Parser;
use qs_debug::{Debugger, Error, Prompt};
use serde_json::{Value, json};

use crate::args::debugged::{Clients, SourceFolders};
use crate::args::source::Source;
use crate::args::{QuakeArgs, Usage};
use crate::input::{self, Names};
use crate::output::streams::{self, Stream, remark};

/// A game that would never end is debugged for this long.
const USUAL_LENGTH: Duration = Duration::from_secs(600);

pub(crate) const HELP: &str = "\
It takes -basedir, -game and +COMMAND as `run` does, and a game lasts for 600 s unless told otherwise.
At the prompt, `help` lists the commands, an empty line repeats the last, and Ctrl-C pauses.

Examples:
  qs-cli debug -game mymod +map e1m1 --script tour.txt
      Debug a mod while scripted players play it.
  qs-cli debug --replay night.qsr -x continue -x 'watch self.enemy' -x reverse-continue
      Go from last night's error back to the write that caused it.";

pub(crate) const DAP_HELP: &str = "\
An editor starts it. Its `launch` request can have `args`, which are those of `debug` and follow any
that are given here, `cwd` and `stopOnEntry`.

Examples:
  qs-cli dap -game mymod +map e1m1
      Serve an editor on standard input and output.";

/// What is debugged.
#[derive(clap::Parser)]
#[command(name = "args", about = None)]
pub(crate) struct Target {
    #[command(flatten)]
    folders: SourceFolders,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    clients: Clients,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run a command first; repeatable
    #[arg(long = "command", short = 'x', value_name = "LINE")]
    commands: Vec<String>,

    /// Leave after those commands
    #[arg(long)]
    batch: bool,

    /// Answer each command with a line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    target: Target,
}

impl Target {
    fn debugger(&self, quake: &QuakeArgs) -> qs_debug::Result<Debugger> {
        let Self { folders, source, clients } = self;
        if source.play.reach.data.is_some() || source.play.reach.allow_network {
            let problem = "a debugger cannot take back what --data and --allow-network let a game do; \
                record it with `run --record`, and debug that";
            return Err(Error::Mistake(problem.into()));
        }
        let sources = folders.sources(quake, source.replay.as_deref());
        Debugger::new(clients.launch(source.clone(), quake, USUAL_LENGTH), sources)
    }
}

pub(crate) fn debug(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let debugger = args.target.debugger(quake)?;
    let is_at_terminal = !args.batch && stdin().is_terminal() && stdout().is_terminal();
    if is_at_terminal {
        signal_hook::flag::register(signal_hook::consts::SIGINT, debugger.interruption())?;
        remark("At the start of the game. `help` lists the commands.");
    }
    let typed: Box<dyn Iterator<Item = String>> = match (args.batch, is_at_terminal) {
        (true, _) => Box::new(std::iter::empty()),
        (_, true) => {
            let names = Names {
                words: Prompt::commands().map(String::from).collect(),
                maps: Default::default(),
            };
            Box::new(input::prompted("(qs) ", names)?)
        }
        _ => Box::new(
            input::lines(stdin().lock()).map(|it| String::from_utf8_lossy(&it).into_owned()),
        ),
    };
    let (mut prompt, mut mistakes) = (Prompt::new(debugger), 0);
    for line in args.commands.iter().cloned().chain(typed) {
        let outcome = prompt.run(&line);
        mistakes += usize::from(outcome.is_err());
        match outcome {
            Ok(reply) if reply.is_last || streams::is_unread() => break,
            Ok(reply) if reply.json.is_null() => {}
            Ok(reply) if args.json => Stream::Out.print(&format!("{}\n", reply.json)),
            Ok(reply) => Stream::Out.print(&reply.text),
            Err(error) if args.json => {
                Stream::Out.print(&format!("{}\n", json!({ "error": error.to_string() })))
            }
            Err(error) => {
                remark(format_args!("error: {}", qs_server::printable(error.to_string())))
            }
        }
    }
    if mistakes > 0 && !is_at_terminal {
        bail!(Error::Mistake(format!("{mistakes} of the commands failed")));
    }
    Ok(())
}

pub(crate) fn dap() -> Result<()> {
    let launch =
        |request: &Value| launch(request).map_err(|it| Error::Game(format!("{it:#}").into()));
    qs_debug::dap::serve(BufReader::new(stdin()), stdout().lock(), &launch)
        .context("cannot speak to the editor")
}

fn launch(request: &Value) -> Result<Debugger> {
    if let Some(folder) = request["cwd"].as_str() {
        std::env::set_current_dir(folder).with_context(|| format!("cannot go to {folder}"))?;
    }
    let more: Option<Vec<String>> = serde_json::from_value(request["args"].clone())
        .context("`args` must be a list of texts")?;
    let words = std::env::args_os().skip(1).chain(more.into_iter().flatten().map(OsString::from));
    let (quake, own) = QuakeArgs::split(words).map_err(Usage::new)?;
    Ok(Target::try_parse_from(own)?.debugger(&quake)?)
}
