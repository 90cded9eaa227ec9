//! What an observer plays: a run, a replay, or a server with its clients.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use qs_runner::{Message, PlayerId, Runner};

use crate::headless::Run;
use crate::level::Probe;
use crate::serve::Server;
use crate::tools::Replay;
use crate::{Edit, Game, Result};

/// The clients of a [`Server`] that an [`Observer`](super::Observer) plays, and their clock.
pub trait Clients: Any + Send {
    /// Plays a frame of both ends. Gives the time at its end, and whether it is the last.
    fn tick(&mut self, server: &mut Server) -> (Duration, bool);

    /// What makes them again as they are now.
    ///
    /// # Errors
    /// If the system has no room for a copy.
    fn checkpoint(&self) -> Result<Rewind>;
}

/// Given the same [`Clients`] that made it, it takes them back.
pub type Rewind = Box<dyn Fn(&mut dyn Any) -> Result<()> + Send>;

pub(super) enum Source {
    Live(Box<Run>),
    Recorded(Box<Replay>),
    Served(Box<Server>, Arc<Mutex<dyn Clients>>),
}

impl Source {
    /// Plays a frame if there is one. Gives the time at its end, and whether it is surely the last.
    pub(crate) fn step(&mut self) -> Option<(Duration, bool)> {
        match self {
            Self::Live(run) => {
                let is_running = run.step();
                Some((run.elapsed(), !is_running))
            }
            Self::Recorded(replay) => replay.step().then(|| (replay.elapsed(), false)),
            Self::Served(server, clients) => {
                server.keep_messages();
                Some(clients.lock().tick(server))
            }
        }
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = (PlayerId, &Message)> {
        let (live, recorded, kept) = match self {
            Self::Live(run) => (Some(run.messages()), None, None),
            Self::Recorded(replay) => (None, Some(replay.messages()), None),
            Self::Served(server, _) => (None, None, server.kept_messages()),
        };
        let kept = kept.into_iter().flatten().map(|(player, message)| (*player, message));
        live.into_iter().flatten().chain(recorded.into_iter().flatten()).chain(kept)
    }

    /// Only after a frame.
    pub(crate) fn runner(&self) -> &Runner<Game> {
        match self {
            Self::Live(run) => run.runner(),
            Self::Recorded(replay) => replay.runner().expect("it has played a frame"),
            Self::Served(server, _) => server.runner(),
        }
    }

    pub(crate) fn runner_mut(&mut self) -> Option<&mut Runner<Game>> {
        match self {
            Self::Live(run) => Some(run.runner_mut()),
            Self::Recorded(replay) => replay.runner_mut(),
            Self::Served(server, _) => Some(server.runner_mut()),
        }
    }

    pub(crate) fn flip(&self) -> Result<Self> {
        Ok(match self {
            Self::Live(run) => Self::Live(Box::new(run.flip()?)),
            Self::Recorded(replay) => Self::Recorded(Box::new(replay.flip()?)),
            Self::Served(server, clients) => {
                Self::Served(Box::new(server.flip()?), clients.clone())
            }
        })
    }

    pub(crate) fn edit(&mut self, edit: &Edit) -> Result<()> {
        match self {
            Self::Live(run) => run.edit(edit),
            Self::Recorded(replay) => {
                replay.runner_mut().and_then(Runner::level_mut).map_or(Ok(()), |it| it.edit(edit))
            }
            Self::Served(server, _) => server.edit(edit),
        }
    }

    /// Puts a probe in the current level and in every later one.
    pub(crate) fn attach(&mut self, probe: Arc<Mutex<dyn Probe>>) {
        if let Some(runner) = self.runner_mut() {
            runner.levels_mut().probes.push(Arc::clone(&probe));
            runner.level_mut().into_iter().for_each(|level| level.attach(&probe));
        } else if let Self::Recorded(replay) = self {
            replay.unstarted().into_iter().for_each(|game| game.probes.push(Arc::clone(&probe)));
        }
    }
}
