//! `qs-cli run`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Read, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use qs_assets::Cause;
use qs_server::headless::{PacketLog, Run, Script, Summary};
use qs_server::{Files, Game, Output, demo};

use crate::quake_args::QuakeArgs;
use crate::terminal::Terminal;

const DEMO_PLAYERS: u8 = 2;
const STARTS_LEVEL: &[&str] =
    &["map", "devmap", "spmap", "spdevmap", "changelevel", "gamemap", "load"];
/// A run with this much game time ends by saying how fast it went.
const LONG_RUN: Duration = Duration::from_secs(30);

pub const HELP: &str = "\
Quake's arguments:
  -basedir DIR       The folder that holds the game folders [default: .]
  -game DIR          A game folder to search before the base game; repeatable
  -port N            Sets sv_port
  +COMMAND [WORD]... A console command; they run in order

Examples:
  qs-cli run
      Play the built-in demo.
  qs-cli run -basedir ~/quake -game mymod +map e1m1 --players 1 --seconds 60
      Play a mod for a minute of game time.
  qs-cli run --packets - | head
      See what the demo's players are sent.";

#[derive(clap::Args)]
pub struct Args {
    /// Join N players, who each send a command every frame [default: 2 for the demo, else 0]
    #[arg(long, value_name = "N")]
    players: Option<u8>,

    /// Play a file of timed actions, such as `0 all move 320`; it sets the default of --players
    #[arg(long, value_name = "FILE", value_parser = script)]
    script: Option<Script>,

    /// Stop after S seconds of game time, unless the game quits first
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,

    /// Seed the game's random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write every message to a player as a JSON line; - is stdout, and moves console text to stderr
    #[arg(long, value_name = "FILE")]
    packets: Option<PathBuf>,

    /// Keep the files that the game writes, and its saves, in DIR [default: in memory]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,

    /// Let the game send packets to other machines and look up their names
    #[arg(long)]
    allow_network: bool,

    /// Run the demo's program, even with a game folder to take maps from
    #[arg(long)]
    demo: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn script(path: &str) -> Result<Script> {
    let mut text = Vec::new();
    File::open(path)?.take(Script::MAX_BYTES as u64 + 1).read_to_end(&mut text)?;
    Ok(Script::parse(path, &text)?)
}

pub fn run(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let mut terminal = Terminal::new(args.packets.as_deref() == Some(Path::new("-")), args.seconds);
    play(args, quake, &mut terminal)?;
    terminal.finish()
}

fn play(args: &Args, quake: &QuakeArgs, terminal: &mut Terminal) -> Result<()> {
    let started = Instant::now();
    let (files, is_demo) = files(args.demo, quake)?;
    let mut game = Game::new(files)
        .with_output(terminal.clone())
        .with_seed(args.seed)
        .with_network_access(args.allow_network);
    if let Some(folder) = &args.data {
        game = game.with_data_folder(folder)?;
    }
    quake.lines.iter().for_each(|line| game.queue(line));
    if is_demo && !quake.has_command(STARTS_LEVEL) {
        game.queue(format!("map {}", demo::MAP));
    }
    let script = args.script.clone().unwrap_or_default();
    let usual = if is_demo { DEMO_PLAYERS } else { 0 };
    let players = args.players.unwrap_or(script.players().max(usual));
    script.check_players(players)?;
    let Some(run) = Run::new(game, players)? else { return Ok(()) };
    let mut run = run.with_script(script);

    let cannot_write =
        || format!("cannot write {}", args.packets.clone().unwrap_or_default().display());
    let mut log = args.packets.as_deref().map(packet_log).transpose().with_context(cannot_write)?;
    let mut summary = Summary::default();
    let (mut running, mut written) = (true, Ok(()));
    while running && written.is_ok() {
        running = run.step() && args.seconds.is_none_or(|limit| run.elapsed() < limit);
        terminal.show_progress(run.elapsed());
        written = run.messages().try_for_each(|(player, message)| {
            summary.add(player, message);
            log.as_mut().map_or(Ok(()), |log| log.write(player, message))
        });
    }
    terminal.clear_progress();
    let played = run.elapsed();
    // However the log fares, the game shuts down and stores its files.
    run.finish()?;
    match written.and_then(|()| log.map(PacketLog::finish).transpose()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
        written => written.with_context(cannot_write)?,
    };
    if players > 0 {
        terminal.print(format!("\n{summary}").as_bytes());
    }
    if played >= LONG_RUN {
        let (game, wall) = (played.as_secs_f64(), started.elapsed().as_secs_f64());
        terminal.remark(&format!(
            "{game:.0} s of game time in {wall:.2} s, {:.0} times real time",
            game / wall
        ));
    }
    Ok(())
}

/// The game's files, and whether the program is the demo's. With no folder named, console
/// commands are for the game in the current folder if there is one, and else for the demo.
pub fn files(with_demo: bool, quake: &QuakeArgs) -> Result<(Files, bool)> {
    let named = quake.basedir.is_some() || !quake.games.is_empty();
    if !named && quake.lines.is_empty() {
        return Ok((demo::files(), true));
    }
    let mut files =
        match Files::open(quake.basedir.as_deref().unwrap_or(".".as_ref()), &quake.games) {
            Err(error) if !named && matches!(error.cause(), Cause::NotFound) => {
                return Ok((demo::files(), true));
            }
            opened => opened?,
        };
    if with_demo {
        demo::add_to(&mut files);
    }
    Ok((files, with_demo))
}

fn packet_log(path: &Path) -> std::io::Result<PacketLog<BufWriter<Box<dyn Write>>>> {
    let out: Box<dyn Write> =
        if path == Path::new("-") { Box::new(stdout()) } else { Box::new(File::create(path)?) };
    Ok(PacketLog::new(BufWriter::new(out)))
}
