//! [`Play`]: what a tool is to play, and how that is started.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use qs_client::{Options, Party};
use qs_server::headless::{Run, Script};
use qs_server::qs_network::wire::Link;
use qs_server::recording::{Folders, Recorder};
use qs_server::serve::Server;
use qs_server::tools::{Observer, Replay};
use qs_server::{Game, Jit};

use super::{Engine, Rig, Side};
use crate::{Error, Result};

/// A level has this many slots unless it is told of more as it starts.
const USUAL_SLOTS: u8 = 32;

/// Sets up a game afresh each time that a tool needs it. It must give the same game each time.
pub type Launch = dyn Fn(Need) -> Result<Play> + Send + Sync;

/// What a tool needs of a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Need {
    /// The fewest players.
    pub players: u8,
    /// Whether it is only started to learn its names. It should then have no data folder and no network.
    pub is_trial: bool,
}

/// A game that has yet to boot, or a recording. The tool gives it its output.
pub struct Play {
    kind: Kind,
    script: Script,
    folders: Folders,
    pub(super) limit: Duration,
}

enum Kind {
    Run(Box<Game>, u8),
    Party(Box<Game>, Vec<Game>, Link),
    Replay(Box<Replay>),
    Client(Box<qs_client::Replay>, Box<Game>),
}

impl Play {
    /// A game with scripted players.
    pub fn run(game: Game, players: u8) -> Self {
        Self::of(Kind::Run(game.into(), players))
    }

    /// A game whose players are clients that run CSQC, as in a [`Party`].
    pub fn with_clients(game: Game, clients: Vec<Game>, link: Link) -> Self {
        Self::of(Kind::Party(game.into(), clients, link))
    }

    /// A server's recording.
    pub fn replay(replay: Replay) -> Self {
        Self::of(Kind::Replay(replay.into()))
    }

    /// A client's recording, with the files of `game`. That client is player 1.
    pub fn client_replay(replay: qs_client::Replay, game: Game) -> Self {
        Self::of(Kind::Client(replay.into(), game.into()))
    }

    fn of(kind: Kind) -> Self {
        Self { kind, script: Script::default(), folders: Folders::default(), limit: Duration::MAX }
    }

    /// Has a game's players follow `script`, beside the lines of any test.
    #[must_use]
    pub fn with_script(self, script: Script) -> Self {
        Self { script, ..self }
    }

    /// Says where the game's files are, for the recording of a test that fails.
    #[must_use]
    pub fn with_folders(self, folders: Folders) -> Self {
        Self { folders, ..self }
    }

    /// Ends it after this much game time.
    #[must_use]
    pub fn until(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Nobody is late, and there is time to enter the game.
    pub(crate) fn on_trial(self) -> Self {
        Self { script: Script::default(), limit: Duration::MAX, ..self }
    }

    pub(crate) fn players(&self) -> u8 {
        match &self.kind {
            Kind::Run(_, players) => *players,
            Kind::Party(_, clients, _) => clients.len().try_into().unwrap_or(u8::MAX),
            _ => u8::MAX,
        }
    }

    pub(crate) fn seed(&self) -> u64 {
        if let Kind::Run(game, _) | Kind::Party(game, ..) = &self.kind { game.seed() } else { 0 }
    }

    pub(super) fn start(self, rig: &Rig, extras: Extras) -> Result<Engine> {
        let Extras { script, more_seed, recorder } = extras;
        let (script, recorder) =
            (script.and(self.script), recorder.map(|it| it.with_folders(self.folders)));
        let rigged = |game: Game, side| {
            let seed = game.seed().wrapping_add(more_seed);
            let game = game.with_output(rig.output(side)).with_machines(rig.preparation(side));
            (if rig.interprets { game.with_jit(Jit::Off) } else { game }).with_seed(seed)
        };
        let quit = || Error::Game("the game quit before its first level".into());
        Ok(match self.kind {
            Kind::Run(game, players) => {
                script.check_players(players)?;
                let game = rigged(*game, Side::Server);
                let run = match recorder {
                    Some(recorder) => Run::recorded(game, players, recorder),
                    None => Run::new(game, players),
                };
                Engine::Server(Observer::new(run?.ok_or_else(quit)?.with_script(script)), None)
            }
            Kind::Party(game, clients, link) => {
                let count = u8::try_from(clients.len()).map_err(|_| qs_client::Error::TooMany)?;
                script.check_players(count).and(script.check_no_return(count))?;
                let mut game = rigged(*game, Side::Server);
                if count > USUAL_SLOTS {
                    game.queue_first(format!("set maxclients {count}"));
                }
                let seed = game.seed();
                let server = match recorder {
                    Some(recorder) => Server::recorded(game, 0, recorder),
                    None => Server::new(game, 0),
                };
                let mut server = server?.ok_or_else(quit)?;
                let clients =
                    clients.into_iter().zip(1..=count).map(|(it, n)| rigged(it, Side::Client(n)));
                let party = Party::new(&mut server, clients, Options::default(), seed)?;
                let party = Arc::new(Mutex::new(party.with_script(script).with_link(link)));
                Engine::Server(Observer::serving(server, party.clone()), Some(party))
            }
            Kind::Replay(replay) => {
                let replay = replay.with_output(rig.output(Side::Server));
                let replay = replay.with_machines(rig.preparation(Side::Server));
                let replay = if rig.interprets { replay.with_jit(Jit::Off) } else { replay };
                Engine::Server(Observer::replaying(replay), None)
            }
            Kind::Client(replay, game) => {
                Engine::Client(replay.start(rigged(*game, Side::Client(1)))?.into())
            }
        })
    }
}

/// What a test adds to a game.
#[derive(Default)]
pub(crate) struct Extras {
    pub script: Script,
    pub more_seed: u64,
    pub recorder: Option<Recorder>,
}

impl std::fmt::Debug for Play {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Play").field("limit", &self.limit).finish_non_exhaustive()
    }
}
