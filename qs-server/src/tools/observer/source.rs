//! What an observer plays: a run or a replay.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use qs_runner::{Message, PlayerId, Runner};

use crate::Game;
use crate::headless::Run;
use crate::level::Probe;
use crate::tools::Replay;

pub(super) enum Source {
    Live(Box<Run>),
    Recorded(Box<Replay>),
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
        }
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = (PlayerId, &Message)> {
        let (live, recorded) = match self {
            Self::Live(run) => (Some(run.messages()), None),
            Self::Recorded(replay) => (None, Some(replay.messages())),
        };
        live.into_iter().flatten().chain(recorded.into_iter().flatten())
    }

    /// Only after a frame.
    pub(crate) fn runner(&self) -> &Runner<Game> {
        match self {
            Self::Live(run) => run.runner(),
            Self::Recorded(replay) => replay.runner().expect("it has played a frame"),
        }
    }

    pub(crate) fn runner_mut(&mut self) -> Option<&mut Runner<Game>> {
        match self {
            Self::Live(run) => Some(run.runner_mut()),
            Self::Recorded(replay) => replay.runner_mut(),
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
