//! Runs a game on a virtual clock, as fast as the machine allows, and reports what it sent.

mod packets;
mod playback;
mod players;
mod script;
mod summary;

use std::time::Duration;

pub use packets::PacketLog;
pub use playback::Playback;
use players::Players;
use qs_runner::{Message, PlayerId, Runner, VirtualClock};
pub use script::{Deed, Script, ScriptError};
pub use summary::Summary;

use crate::recording::{Recorder, format::Mode};
use crate::{Edit, Game, Result};

/// A game with scripted players, who each send one command a step, and obey stuffed text.
pub struct Run {
    clock: VirtualClock<Game>,
    players: u8,
    scripted: Players,
    recorder: Option<Box<Recorder>>,
}

impl Run {
    /// Boots `game` for `players` players. `None` if its console text quits before any level.
    ///
    /// # Errors
    /// As [`Game::boot`].
    pub fn new(mut game: Game, players: u8) -> Result<Option<Self>> {
        let options = game.boot(players)?;
        let scripted = Players::new(Script::default(), players, game.shared.files.unpinned());
        Ok(options.map(|options| Self {
            clock: VirtualClock::new(game, options, players),
            players,
            scripted,
            recorder: None,
        }))
    }

    /// As [`new`](Self::new), with a recording. That misses what is done through
    /// [`runner_mut`](Self::runner_mut).
    ///
    /// # Errors
    /// As [`Game::boot`], or if the recording cannot be started.
    pub fn recorded(mut game: Game, players: u8, mut recorder: Recorder) -> Result<Option<Self>> {
        recorder.start(&mut game, Mode::Run { players })?;
        recorder.join(Self::new(game, players), |run| &mut run.recorder)
    }

    /// Plays `script`. With none, the players stand still. Lines for players that the run lacks do
    /// nothing; [`Script::check_players`] finds them.
    #[must_use]
    pub fn with_script(mut self, script: Script) -> Self {
        for player in (1..=self.players.into()).filter_map(PlayerId::new) {
            if script.is_late(player) {
                self.clock.hold_back(player);
                self.recorder.iter_mut().for_each(|recorder| recorder.late(player));
            }
        }
        self.scripted.set_script(script);
        self
    }

    /// Changes the current level at once, if there is one. A recording holds it.
    ///
    /// # Errors
    /// Whatever stopped a function that it called. The next frame then ends the game.
    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        let Some(level) = self.clock.runner_mut().level_mut() else { return Ok(()) };
        self.recorder.iter_mut().for_each(|recorder| recorder.edit(edit));
        level.edit(edit)
    }

    /// The copy is not recorded.
    #[cfg(feature = "tools")]
    pub(crate) fn flip(&self) -> Result<Self> {
        let clock = self.clock.with_runner(crate::checkpoint::flip(self.runner())?);
        Ok(Self { clock, players: self.players, scripted: self.scripted.flip()?, recorder: None })
    }

    /// Runs one command for each player and one physics frame. The first step loads the level.
    /// Returns whether the server still runs.
    pub fn step(&mut self) -> bool {
        let inputs = self.scripted.advance(self.clock.elapsed());
        if !self.scripted.edits.is_empty() && self.runner().level().is_some() {
            std::mem::take(&mut self.scripted.edits).iter().for_each(|edit| _ = self.edit(edit));
        }
        let Self { clock, scripted, recorder, .. } = self;
        recorder.iter_mut().for_each(|recorder| recorder.inputs(&inputs));
        let fill = |player, command: &mut _| {
            scripted.fill(player, command);
            recorder.iter_mut().for_each(|recorder| recorder.command(player, command));
        };
        let is_running = clock.step_with(fill, inputs);
        clock.runner().messages().for_each(|(player, message)| scripted.receive(player, message));
        if let Some(recorder) = recorder {
            recorder.stepped(clock.runner());
            recorder.end_frame(clock.elapsed(), clock.runner_mut());
        }
        is_running
    }

    /// What the last step sent to the players, oldest first.
    pub fn messages(&self) -> impl Iterator<Item = (PlayerId, &Message)> {
        self.clock.runner().messages()
    }

    /// The game time that has passed, over all levels.
    pub fn elapsed(&self) -> Duration {
        self.clock.elapsed()
    }

    /// The runner, with the current level.
    pub fn runner(&self) -> &Runner<Game> {
        self.clock.runner()
    }

    /// The runner, with the players' handoffs to take.
    pub fn runner_mut(&mut self) -> &mut Runner<Game> {
        self.clock.runner_mut()
    }

    /// Stops the server if it still runs.
    ///
    /// # Errors
    /// With the error that ended the game, or else with one that stopped its recording.
    pub fn finish(self) -> Result<()> {
        self.into_game().1
    }

    /// As [`finish`](Self::finish), and gives the game back with its saves and its console.
    pub fn into_game(self) -> (Game, Result<()>) {
        let (game, error) = self.clock.finish();
        let outcome = error.map_or(Ok(()), Err);
        (game, self.recorder.into_iter().fold(outcome, |outcome, it| it.finish(outcome)))
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run")
            .field("players", &self.players)
            .field("elapsed", &self.elapsed())
            .finish_non_exhaustive()
    }
}
