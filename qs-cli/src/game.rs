//! Sets up a game from the command line, in the same way for every command.

use std::path::{Path, PathBuf};

use anyhow::Result;
use qs_assets::Cause;
use qs_server::recording::{Folders, Recorder};
use qs_server::{Files, Game, Jit, demo};

use crate::quake_args::QuakeArgs;

/// How a game runs, and what it may reach outside its own files.
#[derive(clap::Args)]
pub struct Reach {
    /// Keep the files that the game writes, and its saves, in DIR [default: in memory]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,

    /// Let the game send packets to other machines and look up their names
    #[arg(long)]
    allow_network: bool,

    #[command(flatten)]
    pub compiler: Compiler,
}

/// When QuakeC is compiled to machine code.
#[derive(clap::Args)]
pub struct Compiler {
    /// Interpret all QuakeC; the results are the same, but come more slowly
    #[arg(long)]
    no_jit: bool,

    /// Compile every function at its first call, to test the compiler
    #[arg(long, conflicts_with = "no_jit")]
    force_jit: bool,
}

impl Compiler {
    pub fn jit(&self) -> Jit {
        match (self.no_jit, self.force_jit) {
            (true, _) => Jit::Off,
            (_, true) => Jit::Always,
            _ => Jit::Hot,
        }
    }
}

/// The game, with Quake's console lines queued, and where its files are.
pub fn set_up(quake: &QuakeArgs, reach: &Reach, with_demo: bool) -> Result<(Game, Folders)> {
    let (files, is_demo) = files(with_demo, quake)?;
    let mut folders = Folders::default();
    folders.base = files.game_path().map(|_| quake.basedir.clone().unwrap_or(".".into()));
    (folders.games, folders.demo) = (quake.games.clone(), is_demo);
    let mut game =
        Game::new(files).with_jit(reach.compiler.jit()).with_network_access(reach.allow_network);
    if let Some(folder) = &reach.data {
        game = game.with_data_folder(folder)?;
    }
    if is_demo {
        // The server runs this only if no other text starts a level.
        game.queue(format!("alias dedicated_start \"map {}\"", demo::MAP));
    }
    quake.lines.iter().for_each(|line| game.queue(line));
    Ok((game, folders))
}

pub fn recorder(path: Option<&Path>, folders: Folders) -> Result<Option<Recorder>> {
    Ok(path.map(Recorder::create).transpose()?.map(|recorder| recorder.with_folders(folders)))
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
