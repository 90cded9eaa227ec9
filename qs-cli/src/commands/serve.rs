//! `qs-cli serve`.

use std::io::{BufRead, Read, stdin};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use qs_server::qs_runner::serve::random_secret;
use qs_server::serve::{Server, Service};
use tracing::level_filters::LevelFilter;

use crate::args::QuakeArgs;
use crate::args::game::{self, Keeping, Reach};
use crate::output::file::{OutputFile, Spare};
use crate::output::streams::{self, Stream};
use crate::output::terminal::Logged;
use crate::signals::Stop;

/// The most bytes in a line of standard input.
const MAX_LINE: usize = 1 << 16;

pub(crate) const HELP: &str = "\
Quake's arguments:
  -basedir DIR       The folder that holds the game folders [default: .]
  -game DIR          A game folder to search before the base game; repeatable
  -ip ADDRESS        Listen only here; repeatable [default: every IPv4 and IPv6 address]
  -port N            The UDP port [default: sv_port, 27500]
  -usehome, -nohome  Keep written files and saves in the game's home, or in its own folder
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
    stop.listen()?;
    let Some(path) = &args.record else { return host(args, quake, None, &stop) };
    let file = OutputFile::recording(path, Spare::Any)?;
    tracing::info!(file = %file.path().display(), "recording");
    let outcome = host(args, quake, Some(&file), &stop);
    file.close(outcome)
}

fn host(args: &Args, quake: &QuakeArgs, record: Option<&OutputFile>, stop: &Stop) -> Result<()> {
    let Some(server) = start(args, quake, record)? else { return Ok(()) };
    let port = quake.port.map_or_else(|| configured_port(&server), Ok)?;
    let mut service = Service::new(server)?;
    listen(&mut service, &quake.addresses, port)?;
    args.metrics.map(|address| service.monitor(address)).transpose()?;
    if !quake.no_stdin {
        let console = service.console();
        // The end of the input is not the end of the server.
        std::thread::spawn(move || lines(stdin().lock()).all(|line| console.send(line)));
    }
    Ok(service.run(&stop.is_asked)?)
}

/// The lines up to the end or an error, without those that are too long.
fn lines(mut input: impl BufRead) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        loop {
            let mut line = Vec::new();
            let read = input.by_ref().take(MAX_LINE as u64 + 1).read_until(b'\n', &mut line);
            read.ok().filter(|&bytes| bytes > 0)?;
            line.pop_if(|last| *last == b'\n');
            if line.len() <= MAX_LINE {
                return Some(line);
            }
            tracing::warn!("a line of standard input can have {MAX_LINE} bytes");
            input.skip_until(b'\n').ok()?;
        }
    })
}

fn start(args: &Args, quake: &QuakeArgs, record: Option<&OutputFile>) -> Result<Option<Server>> {
    let (game, folders) = game::set_up(quake, &args.reach, false, Keeping::OnDisk, Logged::new())?;
    if folders.demo {
        tracing::info!("this is the demo; {}", game::NAME_A_GAME);
    }
    let seed = args.seed.unwrap_or_else(|| random_secret() as u64);
    let game = game.with_seed(seed).with_start_date(SystemTime::now());
    let secret = random_secret();
    Ok(match record {
        Some(file) => Server::recorded(game, secret, game::recorder(file, folders))?,
        None => Server::new(game, secret)?,
    })
}

fn configured_port(server: &Server) -> Result<u16> {
    let level = server.runner().level().context("no level is running")?;
    let text =
        level.console().variable("sv_port").context("there is no sv_port")?.text().to_string();
    text.trim()
        .parse()
        .ok()
        .with_context(|| format!("sv_port is `{text}`, not a number from 0 to 65535"))
}

fn listen(service: &mut Service, addresses: &[IpAddr], mut port: u16) -> Result<()> {
    for &address in addresses {
        port = service.listen((address, port).into())?.port();
    }
    if addresses.is_empty() {
        port = service.listen((Ipv4Addr::UNSPECIFIED, port).into())?.port();
        if let Err(error) = service.listen((Ipv6Addr::UNSPECIFIED, port).into()) {
            tracing::warn!("{error}");
        }
    }
    Ok(())
}

#[test]
fn a_line_that_is_too_long_is_passed_over() {
    let input = format!("a\n\n{}\nb", "x".repeat(MAX_LINE + 1));
    assert_eq!(Vec::from_iter(lines(input.as_bytes())), [&b"a"[..], b"", b"b"]);
}
