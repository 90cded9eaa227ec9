//! The arguments that say which game to play on the virtual clock, for `run` and for the tools.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use qs_server::bstr::BString;
use qs_server::headless::{Run, Script};
use qs_server::recording::{Folders, Recording};
use qs_server::tools::{Observer, Replay};
use qs_server::{Cause, Game, Output};

use super::game::{self, Keeping, Reach};
use super::paths::Named;
use super::{QuakeArgs, Usage, seconds};
use crate::output::file::OutputFile;
use crate::output::terminal::Warnings;

const DEMO_PLAYERS: u8 = 2;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The game")]
pub(crate) struct Play {
    /// Join N players, who each send a command every frame [default: 2 for the demo, else those that the script or the tool needs]
    #[arg(long, value_name = "N")]
    players: Option<u8>,

    /// Play a file of timed actions, such as `0 all move 320`; it sets the default of --players
    #[arg(long, value_name = "FILE", value_parser = script)]
    script: Option<(PathBuf, Script)>,

    /// Stop after S seconds by the server's clock, unless the game quits first
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub seconds: Option<Duration>,

    /// Seed the game's random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    #[command(flatten)]
    pub reach: Reach,

    /// Run the demo's program, even with a game folder to take maps from
    #[arg(long)]
    demo: bool,
}

/// A game or a recording, for a tool to observe.
#[derive(Clone, clap::Args)]
pub(crate) struct Source {
    /// Play a recording instead of a game; -basedir and -game say where its files are now
    #[arg(long, value_name = "FILE", alias = "recording")]
    #[arg(conflicts_with_all = ["players", "script", "seed", "data", "allow_network", "runaway_limit", "demo"])]
    pub replay: Option<PathBuf>,

    #[command(flatten)]
    pub play: Play,
}

pub(crate) fn script(path: &str) -> Result<(PathBuf, Script)> {
    Ok((path.into(), Script::open(path)?))
}

impl Play {
    pub(crate) fn script_file(&self) -> Named<'_> {
        ("the script", self.script.as_ref().map(|(path, _)| path.as_path()))
    }

    /// The game before it boots, where its files are, its script, and how many players it has.
    pub(crate) fn set_up(
        &self,
        quake: &QuakeArgs,
        output: impl Output + 'static,
        fewest: u8,
    ) -> Result<(Game, Folders, Script, u8)> {
        let (game, folders) =
            game::set_up(quake, &self.reach, self.demo, Keeping::InMemory, output)?;
        let script = self.script.clone().unwrap_or_default().1;
        let usual = if folders.demo { DEMO_PLAYERS } else { 0 };
        let players = self.players.unwrap_or(script.players().max(usual).max(fewest));
        script.check_players(players)?;
        Ok((game.with_seed(self.seed), folders, script, players))
    }

    /// Boots the game, with at least `fewest` players unless `--players` is given. `None` if its
    /// console text quits before any level.
    pub(crate) fn start(
        &self,
        quake: &QuakeArgs,
        output: impl Output + 'static,
        fewest: u8,
        record: Option<&OutputFile>,
        prepare: impl FnOnce(Game) -> Game,
    ) -> Result<Option<Run>> {
        let (game, folders, script, players) = self.set_up(quake, output, fewest)?;
        let game = prepare(game);
        let is_stand_in = folders.demo && !self.demo;
        let run = match record {
            Some(file) => Run::recorded(game, players, game::recorder(file, folders)),
            None => Run::new(game, players),
        };
        let run = run.map_err(|error| match error.cause() {
            Cause::File(_) if is_stand_in => {
                Error::new(error).context(format!("in the demo ({})", game::NAME_A_GAME))
            }
            _ => error.into(),
        })?;
        Ok(run.map(|run| run.with_script(script)))
    }
}

impl Source {
    /// A game that would never end is observed for this long.
    pub(crate) const USUAL_LENGTH: Duration = Duration::from_secs(60);

    /// The files that it reads.
    pub(crate) fn files(&self) -> [Named<'_>; 2] {
        [("the recording", self.replay.as_deref()), self.play.script_file()]
    }

    /// The game's observer. Unless the arguments say otherwise, one that is not a recording has at
    /// least `fewest` players, and stops after `length`.
    pub(crate) fn observe(
        &self,
        quake: &QuakeArgs,
        output: impl Output + 'static,
        fewest: u8,
        length: Duration,
    ) -> Result<Observer> {
        if let Some(path) = &self.replay {
            let replay = replay(&Recording::open(path)?, quake, true)?.with_output(output);
            let replay = replay.with_jit(self.play.reach.engines.compiler.jit());
            return Ok(
                Observer::replaying(replay).until(self.play.seconds.unwrap_or(Duration::MAX))
            );
        }
        let Some(run) = self.play.start(quake, output, fewest, None, |game| game)? else {
            bail!("the game quit before its first level");
        };
        Ok(Observer::new(run).until(self.play.seconds.unwrap_or(length)))
    }
}

/// A recording's replay, on the files where it was made unless Quake's arguments name others.
pub(crate) fn replay(recording: &Recording, quake: &QuakeArgs, is_checked: bool) -> Result<Replay> {
    let variables: Option<Vec<_>> = quake.lines.iter().map(|line| set_variable(line)).collect();
    let Some(variables) = variables.filter(|variables| variables.is_empty() || !is_checked) else {
        bail!(Usage::new("a recording takes no +COMMAND: it has its own"));
    };
    let name = recording.name();
    let files = recorded_files(name, recording.folders(), quake)?;
    let replay = match is_checked {
        true => Replay::new(recording.clone(), files)?,
        false => Replay::unchecked(recording.clone(), files),
    };
    let replay =
        variables.into_iter().fold(replay, |replay, (name, text)| replay.with_variable(name, text));
    if recording.is_cut_short() {
        let (frames, seconds) = (recording.frames(), recording.length().as_secs_f64());
        Warnings.warn(&format!("{name} is cut short after frame {frames} ({seconds:.3} s)"));
    }
    Ok(replay)
}

/// The files where a recording was made, unless Quake's arguments name others.
pub(crate) fn recorded_files(
    name: &str,
    mut folders: Folders,
    quake: &QuakeArgs,
) -> Result<qs_server::Files> {
    folders.base = quake.basedir.clone().or(folders.base);
    if !quake.games.is_empty() {
        folders.games = quake.games.clone();
        folders.base.get_or_insert_with(|| ".".into());
    }
    if quake.switches != Default::default() {
        folders.switches = quake.switches.clone();
    }
    folders.open().with_context(|| format!("{name}: cannot open its game, which -basedir can name"))
}

/// The name and the text of a `+set NAME TEXT`.
fn set_variable(line: &[u8]) -> Option<(BString, BString)> {
    let [command, name, text] = qs_server::console::words(line).try_into().ok()?;
    (command == "set").then_some((name, text))
}

/// Whether a file is a client's recording. A pipe is not read.
pub(crate) fn is_clients(path: &Path) -> bool {
    let (mut start, size) = (Vec::new(), qs_client::Replay::START as u64);
    path.is_file()
        && File::open(path).and_then(|it| it.take(size).read_to_end(&mut start)).is_ok()
        && qs_client::Replay::recognises(&start)
}
