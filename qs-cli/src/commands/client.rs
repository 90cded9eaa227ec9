//! `qs-cli client`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::builder::PossibleValuesParser;
use qs_client::{Client, Crowd, Options};
use qs_server::headless::Script;
use qs_server::qs_runner::serve::random_secret;

use super::findings::{ClientReports, TAPE_BYTES};
use crate::args::game::{self, Engines};
use crate::args::paths::keep_apart;
use crate::args::{QuakeArgs, Usage, seconds, source};
use crate::output::streams;
use crate::output::terminal::Terminal;
use crate::signals::Stop;

/// How long its clients may take to enter the game.
const PATIENCE: Duration = Duration::from_secs(600);

pub(crate) const HELP: &str = "\
Quake's arguments:
  -basedir DIR       The folder that holds the game folders [default: .]; what is missing is downloaded
  -game DIR          A game folder to search before the base game; repeatable
  +connect ADDRESS   The server, in place of ADDRESS
  +COMMAND [WORD]... A command for each client's console; they run in order
Those about windows and sound are passed over.

Examples:
  qs-cli client localhost --seconds 5
      Join a server for five seconds, and show what it prints.
  qs-cli client localhost -basedir ~/quake -game mymod --script walk.txt
      Play a script, with the mod's CSQC running.
  qs-cli client localhost --players 64 --script walk.txt --seconds 60
      Put a server under load.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The server, as HOST or HOST:PORT [default port: 27500, or 26000 in NetQuake's family]
    address: Option<String>,

    /// Be N players at once [default: those that the script names, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    players: Option<u8>,

    /// Play a file of timed actions, such as `0 all move 320`
    #[arg(long, value_name = "FILE", value_parser = source::script)]
    script: Option<(PathBuf, Script)>,

    /// Leave S seconds after all have entered the game
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,

    /// Speak only this protocol [default: fte, darkplaces and quakeworld in turn, the game's own first]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(Options::PROTOCOLS.map(|it| it.0)))]
    protocol: Option<String>,

    /// Seed CSQC's random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write the first player's recording, for `replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    #[command(flatten)]
    reports: ClientReports,

    #[command(flatten)]
    engines: Engines,
}

pub(crate) fn client(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let (script_file, script) = args.script.clone().unzip();
    let (script, script_file) =
        (script.unwrap_or_default(), ("the script", script_file.as_deref()));
    keep_apart(("--record", args.record.as_deref()), &[script_file])?;
    keep_apart(args.reports.file(), &[script_file, ("the recording", args.record.as_deref())])?;
    let count = args.players.unwrap_or(script.players().max(1));
    script.check_players(count).and(script.check_no_server()).and(script.check_no_return(count))?;

    let (files, folders) = game::files_of_client(quake)?;
    let terminal = Terminal::new(false, None);
    let (mut options, first_qport) = (Options::default(), random_secret() as u16);
    options.protocol = Options::PROTOCOLS
        .map(|it| it.0)
        .into_iter()
        .find(|&it| Some(it) == args.protocol.as_deref());
    options.tape_bytes = TAPE_BYTES / usize::from(count);
    let mut is_netquake = false;
    let start = |number: u8| {
        let output = terminal.of_player(number, count > 1);
        let mut game = args
            .engines
            .game(files.clone(), quake, output)
            .with_seed(args.seed.wrapping_add(number.into()));
        quake.lines.iter().for_each(|line| game.queue(line));
        game.queue_first(format!("name player{number}"));
        is_netquake = args
            .protocol
            .as_deref()
            .map_or(game.is_darkplaces(), |it| !["fte", "quakeworld", "ezquake"].contains(&it));
        options.qport = first_qport.wrapping_add(number.into());
        Client::new(game, options.clone())
    };
    let clients = (1..=count).map(start).collect::<Result<Vec<_>, _>>()?;
    let named = args.address.clone().or(clients[0].address().map(ToString::to_string));
    let Some(named) = named else { bail!(Usage::new("name a server, as ADDRESS or by +connect")) };
    let server = resolve(&named, if is_netquake { 26000 } else { 27500 })?;

    let stop = Stop::default();
    stop.listen()?;
    let mut crowd = Crowd::new(clients, server)?.with_script(script);
    let started = Instant::now();
    let is_over = |crowd: &Crowd| {
        let has_begun = crowd.work().0 > 0;
        stop.is_asked()
            || !has_begun && started.elapsed() > PATIENCE
            || args.seconds.is_some_and(|it| has_begun && crowd.elapsed() >= it)
    };
    let mut played = crowd.frame();
    while matches!(played, Ok(true)) && !is_over(&crowd) {
        played = crowd.frame();
    }
    let (elapsed, (frames, busy)) = (crowd.elapsed().as_secs_f64(), crowd.work());
    let entered = super::findings::all_entered(crowd.clients());
    let left = crowd.disconnect();
    if count > 1 && frames > 0 {
        let (rate, share) = (frames as f64 / elapsed, busy.as_secs_f64() / elapsed * 100.0);
        terminal.remark(&format!(
            "{count} clients ran {rate:.0} frames a second for {elapsed:.1} s, in {share:.1}% of one core"
        ));
    }
    let recorded = args
        .record
        .as_deref()
        .map(|path| super::findings::write_tape(&crowd.clients()[0], &folders, path));
    let outcome = args.reports.tell(crowd.clients(), &folders, args.record.as_deref(), &terminal);
    outcome.and(recorded.transpose()).and(played.and(left).with_context(|| named.clone()))?;
    drop((crowd, terminal));
    streams::finish()?;
    stop.obey()?;
    entered.context(named)
}

fn resolve(address: &str, port: u16) -> Result<SocketAddr> {
    let host = address.trim_start_matches('[').trim_end_matches(']');
    let found = address.to_socket_addrs().or_else(|_| (host, port).to_socket_addrs());
    // A server listens on IPv4 more often than on IPv6.
    let best = found.map(|all| all.min_by_key(SocketAddr::is_ipv6));
    best.with_context(|| format!("cannot find {address}"))?
        .with_context(|| format!("{address} has no address"))
}
