//! `qs-cli serve`.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use qs_server::qs_runner::serve::random_secret;
use qs_server::serve::{Server, Service};
use tracing::level_filters::LevelFilter;

use crate::args::QuakeArgs;
use crate::args::game::{self, Keeping, Reach};
use crate::args::places::{Places, port_number};
use crate::input::{Input, Names};
use crate::output::file::{OutputFile, Spare};
use crate::output::streams::{self, Stream};
use crate::output::terminal::Logged;
use crate::signals::Stop;

/// Agones sets this variable where its sidecar is present.
const AGONES_PORT: &str = "AGONES_SDK_HTTP_PORT";

pub(crate) const HELP: &str = "\
Quake's arguments:
  -basedir DIR       The folder that holds the game folders [default: .]
  -game DIR          A game folder to search before the base game; repeatable
  -basegame DIR      A base game, in place of the manifest's; repeatable
  -manifest FILE     The game's manifest [default: default.fmf]
  -ip ADDRESS        Listen only here; repeatable [default: every IPv4 and IPv6 address]
  -port N            The UDP port [default: sv_port, 27500]
  -usehome, -nohome  Keep written files and saves in the game's home, or in its own folder
  -homedir DIR       That home, whose game folders are searched first
  -dedicated N       Make room for N players
  -condebug          Add the console's text to qconsole.log in the data folder
  -nostdin           Read no console commands from standard input
  +COMMAND [WORD]... A console command; they run in order

Examples:
  qs-cli serve -basedir ~/quake -game qw +map dm4
      Host a QuakeWorld deathmatch.
  qs-cli serve -basedir ~/quake -ip 192.0.2.1 +exec server.cfg +map start --metrics 127.0.0.1:9100
      Listen on one address, and serve metrics.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Serve Prometheus metrics at /metrics, and a check at /health, on this address and port
    #[arg(long, value_name = "ADDRESS:PORT")]
    metrics: Option<SocketAddr>,

    /// The form of the log, which goes to stderr
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,

    /// The least that is logged: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,

    /// Seed the game's random numbers [default: a new seed at each start]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Write a recording, for `replay` and the other tools
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    #[command(flatten)]
    reach: Reach,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub(crate) fn serve(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let log = tracing_subscriber::fmt().with_max_level(args.log_level).with_target(false);
    let log = log.with_writer(|| Stream::Err);
    streams::never_wait();
    match args.log_format {
        LogFormat::Text => log.with_ansi(Stream::Err.shows_colour()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    let stop = Stop::default();
    if std::env::var_os(AGONES_PORT).is_some() {
        stop.listen_gently()?
    } else {
        stop.listen()?
    }
    let Some(path) = &args.record else { return host(args, quake, None, &stop) };
    let file = OutputFile::recording(path, Spare::Any)?;
    tracing::info!(file = %file.path().display(), "recording");
    let outcome = host(args, quake, Some(&file), &stop);
    file.close(outcome)
}

fn host(args: &Args, quake: &QuakeArgs, record: Option<&OutputFile>, stop: &Stop) -> Result<()> {
    let Some((server, maps)) = start(args, quake, record)? else { return Ok(()) };
    let console = server.runner().level().context("no level is running")?.console();
    let (places, names) = (Places::of(quake, console)?, Names { words: console.names(), maps });
    let mut service = Service::new(server)?;
    places.listen(&mut service)?;
    args.metrics.map(|address| service.monitor(address)).transpose()?;
    if let Some(port) = std::env::var_os(AGONES_PORT) {
        report_to_agones(&mut service, port_number(AGONES_PORT, &port.to_string_lossy())?)?;
        let console = service.console();
        stop.on_termination(move || _ = console.send("sv_drain"));
    }
    let _input = (!quake.no_stdin)
        .then(|| Input::start(service.console(), names, Arc::clone(&stop.is_asked)));
    Ok(service.run(&stop.is_asked)?)
}

#[cfg(feature = "http")]
fn report_to_agones(service: &mut Service, port: u16) -> Result<()> {
    Ok(service.report_to_agones(port)?)
}

#[cfg(not(feature = "http"))]
fn report_to_agones(_: &mut Service, _: u16) -> Result<()> {
    anyhow::bail!("{AGONES_PORT} is set, and this program was built without the feature `http`")
}

/// Gives the names of the game's maps too.
fn start(
    args: &Args,
    quake: &QuakeArgs,
    record: Option<&OutputFile>,
) -> Result<Option<(Server, BTreeSet<String>)>> {
    let (mut game, folders) =
        game::set_up(quake, &args.reach, false, Keeping::OnDisk, Logged::new(None)?)?;
    if folders.demo {
        tracing::info!("this is the demo; {}", game::NAME_A_GAME);
    }
    if quake.logs_console {
        let log = game.data_folder().context("-condebug needs a data folder")?.join("qconsole.log");
        game = game.with_output(game::Strict(Logged::new(Some(&log))?));
    }
    let maps = game.maps().iter().map(ToString::to_string).collect();
    let seed = args.seed.unwrap_or_else(|| random_secret() as u64);
    let game = game.with_seed(seed).with_start_date(SystemTime::now());
    let secret = random_secret();
    let server = match record {
        Some(file) => Server::recorded(game, secret, game::recorder(file, folders))?,
        None => Server::new(game, secret)?,
    };
    Ok(server.map(|server| (server, maps)))
}
