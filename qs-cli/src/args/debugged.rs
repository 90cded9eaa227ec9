//! The arguments that say what `test`, `watch` and the debugger play, and where its source is.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use qs_debug::{Coverage, Need, Sources, Totals};
use qs_server::headless::ScriptError;
use qs_server::qs_network::wire::Link;
use qs_server::recording::{Folders, Recording};
use qs_server::{Game, Output};

use super::paths::Named;
use super::source::{self, Play, Source};
use super::{QuakeArgs, Usage};
use crate::output::file::OutputFile;
use crate::output::streams::remark;

/// Whether the players of a run are clients, and how they reach the server.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "CSQC")]
pub(crate) struct Clients {
    /// Give each player a client that runs the game's CSQC, and compares what that reads with what the server wrote
    #[arg(long)]
    pub csqc: bool,

    /// Have each datagram take MS milliseconds, either way
    #[arg(long, value_name = "MS", default_value_t = 0, requires = "csqc")]
    #[arg(value_parser = clap::value_parser!(u16).range(..=1000))]
    delay: u16,

    /// Lose this percentage of the datagrams
    #[arg(long, value_name = "PERCENT", default_value_t = 0, requires = "csqc")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=90))]
    loss: u8,

    /// A command for each client's console, such as `exec bots.cfg`; repeatable
    #[arg(long, value_name = "LINE", requires = "csqc")]
    client_command: Vec<String>,
}

impl Clients {
    pub(crate) fn link(&self) -> Link {
        let mut link = Link::default();
        (link.latency, link.loss) = (Duration::from_millis(self.delay.into()), self.loss.into());
        link
    }

    /// The game of each of `count` clients.
    pub(crate) fn games<O: Output + 'static>(
        &self,
        play: &Play,
        quake: &QuakeArgs,
        (folders, count): (&Folders, u8),
        output: impl Fn(u8) -> O,
    ) -> Result<Vec<Game>> {
        let files = folders.open()?;
        let game = |number: u8| {
            let game = play.reach.engines.game(files.clone(), quake, output(number));
            let mut game = game.with_seed(play.seed.wrapping_add(number.into()));
            self.client_command.iter().for_each(|line| game.queue(line));
            game
        };
        Ok((1..=count).map(game).collect())
    }

    /// What makes a game for a tool of `qs_debug`, which lasts for `length` unless `--seconds` is given.
    pub(crate) fn launch(
        &self,
        source: Source,
        quake: &QuakeArgs,
        length: Duration,
    ) -> impl Fn(Need) -> qs_debug::Result<qs_debug::Play> + Send + Sync + use<> {
        let (clients, quake) = (self.clone(), quake.clone());
        move |need| {
            let played = match &source.replay {
                Some(path) => clients.replay(path, &source.play, &quake),
                None => clients.run(&source.play, &quake, need).map(|it| it.until(length)),
            };
            let played = played.map_err(|error| match format!("{error:#}") {
                text if error.is::<Usage>() || error.is::<ScriptError>() => {
                    qs_debug::Error::Mistake(text)
                }
                text => qs_debug::Error::Game(text.into()),
            })?;
            Ok(source.play.seconds.into_iter().fold(played, qs_debug::Play::until))
        }
    }

    fn run(&self, play: &Play, quake: &QuakeArgs, need: Need) -> Result<qs_debug::Play> {
        let mut play = play.clone();
        if need.is_trial {
            (play.reach.data, play.reach.allow_network) = (None, false);
        }
        let (game, folders, script, count) =
            play.set_up(quake, (), need.players.max(self.csqc.into()))?;
        let played = match self.csqc {
            true => {
                let games = self.games(&play, quake, (&folders, count), |_| ())?;
                qs_debug::Play::with_clients(game, games, self.link())
            }
            false => qs_debug::Play::run(game, count),
        };
        Ok(played.with_script(script).with_folders(folders))
    }

    fn replay(&self, path: &Path, play: &Play, quake: &QuakeArgs) -> Result<qs_debug::Play> {
        let (name, jit) = (path.display().to_string(), play.reach.engines.compiler.jit());
        if self.csqc {
            bail!(Usage::new(
                "a recording takes no --csqc: each client has a recording of its own"
            ));
        } else if !source::is_clients(path) {
            return Ok(qs_debug::Play::replay(
                source::replay(&Recording::open(path)?, quake, true)?.with_jit(jit),
            ));
        }
        let replay = qs_client::Replay::new(std::fs::read(path)?).context(name.clone())?;
        let files = source::recorded_files(&name, replay.folders(), quake)?;
        Ok(qs_debug::Play::client_replay(replay, Game::new(files).with_jit(jit)))
    }
}

#[derive(Clone, clap::Args)]
pub(crate) struct SourceFolders {
    /// A folder in which the compiler ran; repeatable [default: this one, the game's, and their src, qc and qcsrc]
    #[arg(long = "source", value_name = "DIR", value_parser = folder)]
    folders: Vec<PathBuf>,
}

fn folder(path: &str) -> Result<PathBuf> {
    Ok(std::fs::read_dir(path).map(|_| path.into())?)
}

impl SourceFolders {
    pub(crate) fn sources(&self, quake: &QuakeArgs, recording: Option<&Path>) -> Sources {
        let recorded = recording
            .and_then(|it| Recording::open(it).ok())
            .map(|it| it.folders())
            .unwrap_or_default();
        let base = quake.basedir.clone().or(recorded.base).unwrap_or(".".into());
        let games = quake
            .games
            .iter()
            .chain(&recorded.games)
            .rev()
            .map(|it| base.join(&*String::from_utf8_lossy(it)));
        let mut all = self.folders.clone();
        for root in games.chain([".".into()]) {
            let own = ["src", "qc", "qcsrc"].map(|name| root.join(name));
            let inner = own.iter().filter_map(|it| it.read_dir().ok()).flatten().flatten();
            let mut inner = Vec::from_iter(inner.map(|it| it.path()).filter(|it| it.is_dir()));
            inner.sort();
            all.extend([root].into_iter().chain(own).chain(inner));
        }
        Sources::new(all)
    }
}

#[derive(clap::Args)]
pub(crate) struct Covering {
    /// Write how often each function, line and branch ran, in lcov's format
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,

    #[command(flatten)]
    folders: SourceFolders,

    #[arg(skip)]
    counts: Coverage,
}

impl Covering {
    pub(crate) fn file(&self) -> Named<'_> {
        ("--coverage", self.coverage.as_deref())
    }

    pub(crate) fn counts(&self) -> Option<&Coverage> {
        self.coverage.as_ref().map(|_| &self.counts)
    }

    pub(crate) fn count(&self, game: Game) -> Game {
        self.counts().into_iter().fold(game, |game, it| game.with_machines(it.counter()))
    }

    pub(crate) fn totals(&self, quake: &QuakeArgs, recording: Option<&Path>) -> Option<Totals> {
        self.counts().map(|it| it.totals(&self.folders.sources(quake, recording)))
    }

    /// Once the game and its clients are gone.
    pub(crate) fn write(&self, quake: &QuakeArgs, recording: Option<&Path>) -> Result<()> {
        let totals = self.totals(quake, recording).filter(|it| it.functions.1 > 0);
        let Some((path, totals)) = self.coverage.as_ref().zip(totals) else { return Ok(()) };
        let text = self.counts.lcov(&self.folders.sources(quake, recording));
        OutputFile::write_whole(path, text.as_bytes(), Ok(())).map(|()| remark(totals))
    }
}
