//! [`Observer`]: a game played frame by frame, for a tool to look at.

mod decision;
mod rule;
mod source;
mod verdicts;

use std::sync::Arc;
use std::time::Duration;

pub use decision::{Decision, Reading};
use parking_lot::{Mutex, MutexGuard};
use qs_network::{EntityId, Network};
use qs_runner::{Level as _, LevelId, Message, Packet, PlayerId, Runner};
pub use rule::{Outcome, Rule};
use source::Source;
pub use source::{Clients, Rewind};
use verdicts::Verdicts;

use super::Replay;
use crate::checkpoint::Undo;
use crate::headless::Run;
use crate::level::Probe;
use crate::{Edit, Game, Level, Result};

/// Plays a game one [`Frame`] at a time. Looking changes nothing of it.
///
/// ```
/// use qs_network::EntityId;
/// use qs_runner::PlayerId;
/// use qs_server::{Game, demo, headless::Run, tools::Observer};
///
/// let mut game = Game::new(demo::files());
/// game.queue("map atrium");
/// let mut observer = Observer::new(Run::new(game, 1)?.unwrap());
/// let player = PlayerId::new(1).unwrap();
/// observer.judge([player]);
/// let frame = observer.next_frame().unwrap();
/// assert_eq!(frame.decision(player, player.entity()).unwrap().rule.name(), "viewer");
/// # Ok::<(), qs_server::Error>(())
/// ```
pub struct Observer {
    source: Source,
    verdicts: Arc<Mutex<Verdicts>>,
    is_judging: bool,
    frames: u64,
    elapsed: Duration,
    limit: Option<Duration>,
    is_over: bool,
}

impl Observer {
    /// Observes a run from its next step on.
    pub fn new(run: Run) -> Self {
        Self::of(Source::Live(Box::new(run)))
    }

    /// Observes a recorded game.
    pub fn replaying(replay: Replay) -> Self {
        Self::of(Source::Recorded(Box::new(replay)))
    }

    /// Observes a server, as `clients` drive it.
    pub fn serving(server: crate::serve::Server, clients: Arc<Mutex<dyn Clients>>) -> Self {
        Self::of(Source::Served(Box::new(server), clients))
    }

    fn of(source: Source) -> Self {
        let verdicts = Arc::default();
        Self {
            source,
            verdicts,
            is_judging: false,
            frames: 0,
            elapsed: Duration::ZERO,
            limit: None,
            is_over: false,
        }
    }

    /// Stops at the first frame that ends at or after `limit`.
    #[must_use]
    pub fn until(self, limit: Duration) -> Self {
        Self { limit: Some(self.limit.map_or(limit, |earlier| earlier.min(limit))), ..self }
    }

    /// Keeps the [decisions](Frame::decision) of these players' packets from now on, and of no
    /// others. At first it keeps none, since every entity is judged again for each such packet.
    pub fn judge(&mut self, players: impl IntoIterator<Item = PlayerId>) {
        if !std::mem::replace(&mut self.is_judging, true) {
            self.source.attach(self.verdicts.clone());
        }
        self.verdicts.lock().choose(players);
    }

    pub(super) fn attach(&mut self, probe: Arc<Mutex<dyn Probe>>) {
        self.source.attach(probe);
    }

    pub(super) fn stop_comparing(&mut self) {
        if let Source::Recorded(replay) = &mut self.source {
            replay.is_checked = false;
        }
    }

    /// Plays a frame. `None` once the game is over or its time is up.
    pub fn next_frame(&mut self) -> Option<Frame<'_>> {
        if self.is_over {
            return None;
        }
        let (elapsed, is_last) = self.source.step()?;
        self.is_over = is_last || self.limit.is_some_and(|limit| elapsed >= limit);
        (self.frames, self.elapsed) = (self.frames + 1, elapsed);
        let mut verdicts = self.verdicts.lock();
        if self.is_judging {
            verdicts.settle(self.source.runner(), packets(self.source.messages()));
        }
        Some(Frame { number: self.frames, elapsed, source: &mut self.source, verdicts })
    }

    /// The last frame again, with what has been [edited](Self::edit) since. `None` before the first.
    pub fn frame(&mut self) -> Option<Frame<'_>> {
        let (number, elapsed, verdicts) = (self.frames, self.elapsed, self.verdicts.lock());
        (number > 0).then_some(Frame { number, elapsed, source: &mut self.source, verdicts })
    }

    /// Changes the current level at once, if there is one.
    ///
    /// # Errors
    /// Whatever stopped a function that it called. The next frame then ends the game.
    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        self.source.edit(edit)
    }

    /// The current level's machine, to set a hook.
    pub fn machine_mut(&mut self) -> Option<&mut quakec_vm::Machine> {
        Some(self.source.runner_mut()?.level_mut()?.machine_mut())
    }

    /// Copies the whole game, with its clients, to [rewind](Self::rewind) to.
    ///
    /// # Errors
    /// If the system has no room for the copy.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let (undos, clients) = match &self.source {
            Source::Live(_) => (Vec::new(), None),
            Source::Recorded(replay) => (replay.undos(), None),
            Source::Served(_, clients) => (Vec::new(), Some(clients.lock().checkpoint()?)),
        };
        let Self { frames, elapsed, is_over, .. } = *self;
        Ok(Checkpoint { source: self.source.flip()?, undos, clients, frames, elapsed, is_over })
    }

    /// Goes to one of its own checkpoints, earlier or later, and plays on from there just as it did.
    /// That ends a recording. It takes back nothing that was written to a data folder or sent to another
    /// host, nor what other tools have noted.
    ///
    /// # Errors
    /// If the system has no room for the copy.
    pub fn rewind(&mut self, to: &Checkpoint) -> Result<()> {
        self.source = to.source.flip()?;
        (self.frames, self.elapsed, self.is_over) = (to.frames, to.elapsed, to.is_over);
        to.undos.iter().for_each(|undo| undo());
        match (&self.source, &to.clients) {
            (Source::Served(_, clients), Some(rewind)) => rewind(&mut *clients.lock()),
            _ => Ok(()),
        }
    }

    /// What has stopped the game or its replay, if anything has.
    pub fn error(&self) -> Option<&crate::Error> {
        match &self.source {
            Source::Recorded(replay) => {
                replay.failure.as_ref().or_else(|| replay.runner()?.error())
            }
            source => source.runner().error(),
        }
    }

    /// As [`Replay::difference`]. A run has none.
    pub fn difference(&self) -> Option<(u64, &str)> {
        if let Source::Recorded(replay) = &self.source { replay.difference() } else { None }
    }

    /// Stops the game if it still runs.
    ///
    /// # Errors
    /// As [`Run::finish`] or [`Replay::finish`].
    pub fn finish(self) -> Result<()> {
        match self.source {
            Source::Live(run) => run.finish(),
            Source::Recorded(replay) => replay.finish(),
            Source::Served(server, _) => server.finish(),
        }
    }
}

impl std::fmt::Debug for Observer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Observer").field("frames", &self.frames).finish_non_exhaustive()
    }
}

/// A game as it was between two frames. Its machines are packed.
pub struct Checkpoint {
    source: Source,
    undos: Vec<Undo>,
    clients: Option<Rewind>,
    frames: u64,
    elapsed: Duration,
    is_over: bool,
}

impl std::fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checkpoint").field("frames", &self.frames).finish_non_exhaustive()
    }
}

/// A game as one server frame has left it.
pub struct Frame<'a> {
    number: u64,
    elapsed: Duration,
    source: &'a mut Source,
    verdicts: MutexGuard<'a, Verdicts>,
}

impl Frame<'_> {
    /// Its number, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The time from the start of the game to its end, over all levels.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The current level. There is none after the frame that ends the game.
    pub fn level(&self) -> Option<&Level> {
        self.runner().level()
    }

    /// The current level's number, which is new after every change.
    pub fn level_id(&self) -> Option<LevelId> {
        self.runner().level_id()
    }

    /// The current level's map.
    pub fn map(&self) -> Option<&[u8]> {
        self.level().map(|level| &level.world.name[..])
    }

    /// The current level's `time`.
    pub fn time(&self) -> Option<f64> {
        self.level().map(|level| level.clock().time)
    }

    /// The players who are in the game, without bots.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.runner().players().filter(|&player| self.runner().is_in_game(player))
    }

    /// What the frame sent to the players, oldest first.
    pub fn messages(&self) -> impl Iterator<Item = (PlayerId, &Message)> {
        self.source.messages()
    }

    /// The packets among those messages.
    pub fn packets(&self) -> impl Iterator<Item = (PlayerId, &Packet)> {
        packets(self.messages())
    }

    /// The entities that a player has been sent and still has, in order.
    pub fn held(&self, player: PlayerId) -> impl Iterator<Item = EntityId> {
        self.network().into_iter().flat_map(move |network| network.held(player))
    }

    /// Whether the player had a packet in this frame, and was [judged](Observer::judge).
    pub fn is_judged(&self, player: PlayerId) -> bool {
        self.verdicts.is_fresh(player)
    }

    /// What became of an entity in the last packet of this level for which the player was
    /// [judged](Observer::judge). Across a network, not every frame has one.
    pub fn decision(&self, player: PlayerId, entity: EntityId) -> Option<Decision<'_>> {
        self.verdicts.judged(player, entity).map(|(packet, row)| Decision::new(packet, row))
    }

    /// The current level, whose map needs this to give its rows of visibility.
    pub(crate) fn level_mut(&mut self) -> Option<&mut Level> {
        self.source.runner_mut()?.level_mut()
    }

    pub(super) fn network(&self) -> Option<&Network> {
        self.runner().network()
    }

    fn runner(&self) -> &Runner<Game> {
        self.source.runner()
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Frame")
            .field("number", &self.number)
            .field("elapsed", &self.elapsed)
            .finish_non_exhaustive()
    }
}

fn packets<'a>(
    messages: impl Iterator<Item = (PlayerId, &'a Message)>,
) -> impl Iterator<Item = (PlayerId, &'a Packet)> {
    messages.flat_map(|(player, message)| {
        let packets = match message {
            Message::Snapshot(snapshot) => &snapshot.packets[..],
            _ => &[],
        };
        packets.iter().map(move |packet| (player, packet))
    })
}
