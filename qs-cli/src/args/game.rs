//! Sets up a game from the command line, in the same way for every command.

use std::fs::create_dir_all;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use qs_server::qs_assets::{Cause, Engine};
use qs_server::recording::{Folders, Recorder};
use qs_server::{Files, Game, Jit, Output, demo};

use super::{QuakeArgs, home};
use crate::output::file::OutputFile;
use crate::output::streams::note_loss;

pub(crate) const NAME_A_GAME: &str = "name a game with -basedir or -game";

/// How a game runs, and what it may reach outside its own files.
#[derive(Clone, clap::Args)]
pub(crate) struct Reach {
    /// Keep the files that the game writes, and its saves, in DIR [default: for `serve`, where FTE keeps them; else in memory]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,

    /// Let the game send packets and HTTP requests to other machines, and look up their names
    #[arg(long)]
    pub allow_network: bool,

    #[command(flatten)]
    pub engines: Engines,
}

/// How QuakeC runs, on a server or on a client.
#[derive(Clone, clap::Args)]
pub(crate) struct Engines {
    /// Run the game as this engine would [default: DarkPlaces for a game in `data`, else FTE]
    #[arg(long, value_enum)]
    dialect: Option<Dialect>,

    /// End a level when one call of QuakeC takes the runaway counter past N [default: 100000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runaway_limit: Option<u32>,

    #[command(flatten)]
    pub compiler: Compiler,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Dialect {
    Fte,
    Darkplaces,
}

/// When QuakeC is compiled to machine code.
#[derive(Clone, clap::Args)]
pub(crate) struct Compiler {
    /// Interpret all QuakeC; the results are the same, but come more slowly
    #[arg(long)]
    no_jit: bool,

    /// Compile every function at its first call, to test the compiler
    #[arg(long, conflicts_with = "no_jit")]
    force_jit: bool,
}

impl Compiler {
    pub(crate) fn jit(&self) -> Jit {
        match (self.no_jit, self.force_jit) {
            (true, _) => Jit::Off,
            (_, true) => Jit::Always,
            _ => Jit::Hot,
        }
    }
}

impl Engines {
    pub(crate) fn game(
        &self,
        files: Files,
        quake: &QuakeArgs,
        output: impl Output + 'static,
    ) -> Game {
        let game = Game::new(files).with_output(output).with_jit(self.compiler.jit());
        let game = match self.dialect.or(quake.darkplaces_game.map(|_| Dialect::Darkplaces)) {
            Some(Dialect::Fte) => game.with_engine(Engine::Fte),
            Some(Dialect::Darkplaces) => game.with_engine(Engine::DarkPlaces),
            None => game,
        };
        self.runaway_limit.into_iter().fold(game, Game::with_runaway_budget)
    }
}

/// Where written files and saves go without `--data`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keeping {
    InMemory,
    OnDisk,
}

/// The game, with Quake's console lines queued, and where its files are.
pub(crate) fn set_up(
    quake: &QuakeArgs,
    reach: &Reach,
    with_demo: bool,
    keeping: Keeping,
    output: impl Output + 'static,
) -> Result<(Game, Folders)> {
    let (mut files, is_demo) = files_or_demo(quake, with_demo)?;
    let mut folders = Folders::default();
    folders.base = files.game_path().map(|_| quake.basedir.clone().unwrap_or(".".into()));
    (folders.games, folders.demo) = (quake.games.clone(), is_demo);
    folders.switches = quake.switches.clone();
    // A run is the same on any machine, unless it is told otherwise.
    if quake.switches.home.is_none()
        && (keeping == Keeping::OnDisk || quake.uses_home == Some(true))
    {
        folders.switches.home = home::home_in_use(&files, quake);
    }
    let data = match (&reach.data, keeping) {
        (None, Keeping::OnDisk) => usual_data_folder(&files, folders.switches.home.as_deref()),
        (data, _) => data.clone(),
    };
    if folders.switches != quake.switches {
        files = folders.open()?;
    }
    let mut game =
        reach.engines.game(files, quake, Strict(output)).with_network_access(reach.allow_network);
    if let Some(folder) = data {
        game = game.with_data_folder(&folder)?;
        tracing::info!(folder = %std::path::absolute(folder)?.display(), "keeping files and saves");
    }
    if is_demo {
        // The server runs this only if no other text starts a level.
        game.queue(format!("alias dedicated_start \"map {}\"", demo::MAP));
    }
    quake.lines.iter().for_each(|line| game.queue(line));
    Ok((game, folders))
}

/// A client needs no files of its own.
pub(crate) fn files_of_client(quake: &QuakeArgs) -> Result<(Files, Folders)> {
    let mut folders = Folders::default();
    let files = match open(quake) {
        Err(error) if is_elsewhere(quake, &error) => return Ok((Files::new(), folders)),
        opened => opened?,
    };
    folders.base = Some(quake.basedir.clone().unwrap_or(".".into()));
    (folders.games, folders.switches) = (quake.games.clone(), quake.switches.clone());
    Ok((files, folders))
}

/// A server that has nowhere to write still starts.
fn usual_data_folder(files: &Files, home: Option<&Path>) -> Option<PathBuf> {
    let folder = home::data_folder(files, home);
    let problem = match folder.as_ref().map(|folder| (folder.display(), create_dir_all(folder))) {
        Some((_, Ok(()))) => return folder,
        Some((folder, Err(error))) => format!("cannot make {folder}: {error}"),
        None => "there is no home folder".into(),
    };
    tracing::error!("{problem}; without --data, written files and saves last only for this run");
    None
}

pub(crate) fn recorder(file: &OutputFile, folders: Folders) -> Recorder {
    let writer = file.writer();
    let recorder = Recorder::new(file.path().display(), file.writer()).with_folders(folders);
    if !file.path().is_file() {
        return recorder;
    }
    recorder.with_overwriting(move |offset, bytes| writer.overwrite(offset, bytes))
}

/// The game that the arguments name. Unlike a run, it never falls back on the demo: a build that
/// checked the wrong folder must not pass.
pub(crate) fn named_files(quake: &QuakeArgs, with_demo: bool) -> Result<Files> {
    if with_demo && !quake.names_folder() {
        return Ok(demo::files());
    }
    let mut files = match open(quake) {
        Err(error) if is_elsewhere(quake, &error) => bail!("{error}; {NAME_A_GAME}, or use --demo"),
        opened => opened?,
    };
    if with_demo {
        demo::add_to(&mut files);
    }
    Ok(files)
}

/// The game's files, and whether the program is the demo's. With no folder named, console
/// commands are for the game in the current folder if there is one, and else for the demo.
fn files_or_demo(quake: &QuakeArgs, with_demo: bool) -> Result<(Files, bool)> {
    if !quake.names_folder() && quake.lines.is_empty() {
        return Ok((demo::files(), true));
    }
    let mut files = match open(quake) {
        Err(error) if is_elsewhere(quake, &error) => {
            return Ok((demo::files(), true));
        }
        opened => opened?,
    };
    if with_demo {
        demo::add_to(&mut files);
    }
    Ok((files, with_demo))
}

fn is_elsewhere(quake: &QuakeArgs, error: &qs_server::qs_assets::Error) -> bool {
    !quake.names_folder() && matches!(error.cause(), Cause::NotFound)
}

fn open(quake: &QuakeArgs) -> Result<Files, qs_server::qs_assets::Error> {
    Files::open_with(
        quake.basedir.as_deref().unwrap_or(".".as_ref()),
        &quake.games,
        &quake.switches,
    )
}

/// Makes a save or a written file that cannot be stored fail the command.
pub(crate) struct Strict<O>(pub O);

impl<O: Output> Output for Strict<O> {
    fn print(&mut self, text: &[u8]) {
        self.0.print(text);
    }

    fn warn(&mut self, warning: &str) {
        self.0.warn(warning);
    }

    fn warn_of_loss(&mut self, warning: &str) {
        note_loss(warning);
        self.0.warn(warning);
    }
}
