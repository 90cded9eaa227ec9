//! [`Runner`], the step machine. It has no thread and reads no clock.

mod change;
mod delivery;
mod options;
pub(crate) mod pace;
mod players;
mod precache;
mod stage;
mod view;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

pub use options::Options;
use players::Players;
use qs_network::Network;
use stage::Stage;
use tracing::warn;

use crate::game::{Clock, ErrorOf, Level, Levels};
use crate::value::{Gathered, Handoff, Input, LevelId, Message, PlayerId, Snapshot, Text};

/// The bytes of console text that may wait for the first level.
const MAX_TYPED: usize = 8 << 20;

/// A game's levels, run for up to 255 players by whatever clock the caller has.
///
/// 1. Call [`step`](Self::step) with the time, and the inputs that have arrived.
/// 2. Read [`messages`](Self::messages) before the next step, and [`take`](Self::take) the handoffs
///    whenever it suits.
/// 3. Come back with the next input, or at [`next_step`](Self::next_step).
///
/// An error of the game ends the server, not the runner: see [`status`](Self::status). End with
/// [`finish`](Self::finish): a runner that is only dropped drops its game, and calls nothing of it.
pub struct Runner<G: Levels> {
    levels: G,
    options: Options,
    status: Status,
    stage: Option<Stage<G::Level>>,
    /// What a return through a landmark finds, by map.
    kept: BTreeMap<Text, G::Level>,
    saves: BTreeMap<Text, G::Save>,
    players: Players,
    /// How many levels have been started.
    started: u32,
    /// The operator's console text that no level has yet been given.
    typed: Vec<u8>,
    map: Option<Text>,
    ended: Option<Text>,
    error: Option<ErrorOf<G>>,
}

/// Where a runner is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its first level waits for [`Input::Load`].
    Held,
    /// It has a level, which may be paused.
    Running,
    /// The server has quit.
    Quit,
    /// An [error](Runner::error) has ended the server.
    Failed,
}

impl<G: Levels> Runner<G> {
    /// A runner of `levels`, which starts the first unless that is held.
    pub fn new(levels: G, options: Options) -> Self {
        let mut runner = Self {
            levels,
            options,
            status: Status::Held,
            stage: None,
            kept: BTreeMap::new(),
            saves: BTreeMap::new(),
            players: Players::default(),
            started: 0,
            typed: Vec::new(),
            map: None,
            ended: None,
            error: None,
        };
        if !runner.options.held {
            runner.handle(Input::Load);
        }
        runner
    }

    /// Runs one server frame: moves the host clock on to `now`, runs `inputs` in order, lets physics
    /// catch up, sends a packet to each player who sent a command, and runs the level's console.
    ///
    /// `now` counts from any fixed moment. A level's clock starts at the first step after its own
    /// start, so the time that a level takes to load does not count.
    pub fn step(&mut self, now: Duration, inputs: impl IntoIterator<Item = Input>) {
        self.clear_messages();
        let paused = self.is_paused();
        let mut elapsed = Duration::ZERO;
        if let Some(stage) = &mut self.stage {
            let before = stage.stepped_at.unwrap_or(now);
            elapsed = now.saturating_sub(before);
            stage.stepped_at = Some(now.max(before));
            let clock = stage.level.clock();
            let host = pace::host_after(
                clock.host,
                pace::times(elapsed, pace::speed(&stage.level)),
                paused,
            );
            stage.level.set_clock(Clock { host, ..clock });
        }
        inputs.into_iter().for_each(|input| self.handle(input));
        let paused = self.is_paused();
        self.end_frame(elapsed.as_secs_f64(), |stage, players| {
            if paused { Ok(()) } else { stage.catch_up(players) }
        });
    }

    /// When to step again if no input comes first. It may have passed. `None` with no level.
    pub fn next_step(&self) -> Option<Duration> {
        let stage = self.stage.as_ref()?;
        let wait = pace::wait(stage.level.clock(), stage.level.tics(), self.is_paused());
        let wait = pace::times(wait, pace::speed(&stage.level).recip());
        Some(stage.stepped_at.map_or(Duration::ZERO, |at| at.saturating_add(wait)))
    }

    /// What the last step sent to subscribed players, oldest first. The next step reuses their
    /// memory, so clone one to keep it.
    pub fn messages(&self) -> impl ExactSizeIterator<Item = (PlayerId, &Message)> {
        self.players.messages.iter().map(|(player, message)| (*player, message))
    }

    /// A player's handoff, which is left empty of events and of the view to set.
    pub fn take(&mut self, player: PlayerId) -> Handoff {
        let taken = self.players.slot_mut(player).map(|slot| slot.handoff.take());
        let (map, ended) = self.map_and_ended();
        Handoff { map, ended, ..taken.unwrap_or_default() }
    }

    /// The world as it stands, with every light style and no packet. No player's messages change.
    /// `None` with no level.
    pub fn snapshot(&mut self) -> Option<Snapshot> {
        self.stage.as_mut().map(Stage::as_it_stands)
    }

    /// Whether the server is yet to start, runs, or has ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The error that ended the server.
    pub fn error(&self) -> Option<&ErrorOf<G>> {
        self.error.as_ref()
    }

    /// Whether the level waits for a player to come in, or has paused itself.
    pub fn is_paused(&self) -> bool {
        self.options.pause_when_empty && !self.players.slots.iter().any(|slot| slot.in_game)
            || self.level().is_some_and(Level::is_paused)
    }

    /// The players whose slots are reserved, in order.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.players.slots.iter().map(|slot| slot.player)
    }

    /// Whether a player has begun on the current level.
    pub fn is_in_game(&self, player: PlayerId) -> bool {
        self.players.in_game(player)
    }

    /// The current level's number.
    pub fn level_id(&self) -> Option<LevelId> {
        self.stage.as_ref().map(|stage| stage.id)
    }

    /// The current level.
    pub fn level(&self) -> Option<&G::Level> {
        self.stage.as_ref().map(|stage| &stage.level)
    }

    /// The current level, to change between steps.
    pub fn level_mut(&mut self) -> Option<&mut G::Level> {
        self.stage.as_mut().map(|stage| &mut stage.level)
    }

    /// The current level's delivery, which knows what each player holds.
    pub fn network(&self) -> Option<&Network> {
        self.stage.as_ref().map(|stage| &stage.network)
    }

    /// The game.
    pub fn levels(&self) -> &G {
        &self.levels
    }

    /// The game, to change between steps.
    pub fn levels_mut(&mut self) -> &mut G {
        &mut self.levels
    }

    /// Quits, unless the server has ended. Gives back the game, and the error that ended it.
    pub fn finish(mut self) -> (G, Option<ErrorOf<G>>) {
        self.quit();
        (self.levels, self.error)
    }

    /// The handoff of each of the [players](Self::players), without what they all share.
    pub(crate) fn handoffs(&mut self) -> impl Iterator<Item = (PlayerId, &mut Gathered)> {
        self.players.slots.iter_mut().map(|slot| (slot.player, &mut slot.handoff))
    }

    pub(crate) fn has_slot(&self, player: PlayerId) -> bool {
        self.players.slot(player).is_some()
    }

    /// The part of a handoff that is the same for every player.
    pub(crate) fn map_and_ended(&self) -> (Option<Text>, Option<Text>) {
        (self.map.clone(), self.ended.clone())
    }

    #[cfg(feature = "wire")]
    pub(crate) fn skip_animation(&mut self, skips: bool) {
        self.players.skip_animation = skips;
    }

    pub(crate) fn quit(&mut self) {
        if self.ended.is_none() {
            self.end(None);
        }
    }

    pub(crate) fn clear_messages(&mut self) {
        self.players.clear_messages();
    }

    pub(crate) fn handle(&mut self, input: Input) {
        if let Err(error) = self.try_handle(input) {
            self.end(Some(error));
        }
    }

    /// Ends a server frame with one physics frame of `length`, whatever the host clock says.
    pub(crate) fn end_fixed_frame(&mut self, length: f64) {
        self.end_frame(length, |stage, players| {
            stage.physics_frame(players, length, stage.level.clock().time + length)
        });
    }

    fn end_frame(
        &mut self,
        length: f64,
        physics: impl FnOnce(&mut Stage<G::Level>, &mut Players) -> Result<(), ErrorOf<G>>,
    ) {
        let Some(stage) = &mut self.stage else { return };
        let ran = if stage.level.is_paused() {
            stage.level.run_paused(length).and_then(|()| stage.remove_dropped(&mut self.players))
        } else {
            physics(stage, &mut self.players)
        };
        let result =
            ran.and_then(|()| stage.deliver(&mut self.players)).and_then(|()| self.run_console());
        if let Err(error) = result {
            self.end(Some(error));
        } else if let Some(stage) = &mut self.stage {
            stage.hand_over_events(&mut self.players);
        }
    }

    fn try_handle(&mut self, input: Input) -> Result<(), ErrorOf<G>> {
        let players = &mut self.players;
        match (input, &mut self.stage) {
            (Input::Load, _) if self.status == Status::Held => {
                self.start_first()?;
                self.run_console()?;
            }
            (Input::Console(text), None) if self.typed.len() + text.len() >= MAX_TYPED => {
                warn!("console text is refused: over {MAX_TYPED} bytes would wait for a level");
            }
            (Input::Console(text), None) if self.status == Status::Held => {
                self.run_held_console(&text)?;
            }
            (Input::Console(text), _) if self.ended.is_none() => {
                self.typed.extend_from_slice(&text);
                self.typed.push(b'\n');
                self.run_console()?;
            }
            (Input::Subscribe(player), Some(stage)) => stage.subscribe(players, player),
            (Input::Subscribe(player), None) => {
                players.reserve(player).subscribed = true;
                if let Some(farewell) = self.farewell() {
                    self.players.send(player, farewell);
                }
            }
            (Input::Begin { player, level, csqc }, Some(stage)) if level == stage.id => {
                stage.begin(players, player, csqc)?;
            }
            (Input::Command(player, command), Some(stage)) => {
                stage.command(players, player, command)?;
            }
            (Input::Request(player, request), Some(stage)) => {
                stage.request(players, player, &request)?;
            }
            (Input::Reply(player, terms), Some(stage)) => stage.reply(players, player, terms),
            (Input::Acknowledge(player, sequence), Some(stage)) => {
                stage.network.acknowledge(player, sequence);
                stage.level.acknowledge(player, sequence);
            }
            (Input::ClientCommand(player, line), Some(stage)) if players.slot(player).is_some() => {
                stage.level.run_client_command(player, &line)?;
            }
            (Input::Teleport(player, point), Some(stage)) if players.in_game(player) => {
                stage.level.teleport(player, point);
            }
            (Input::Controls(player, controls), Some(stage)) if players.in_game(player) => {
                stage.level.set_controls(player, &controls);
            }
            (Input::Leave(player), Some(stage)) => stage.level.outbox().drop_player(player),
            (Input::Leave(player), None) => players.remove(player),
            _ => {}
        }
        self.stage.as_mut().map_or(Ok(()), |stage| stage.remove_dropped(&mut self.players))
    }
}

impl<G: Levels> fmt::Debug for Runner<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("status", &self.status)
            .field("level", &self.level_id())
            .field("map", &self.map)
            .finish_non_exhaustive()
    }
}

impl<G: Levels<Save: Clone>> Runner<G> {
    /// A runner in the same state, with `levels` and with what `copy` makes of each level. It lacks
    /// the [error](Self::error).
    ///
    /// # Errors
    /// The first that `copy` gives.
    pub fn copy<E>(
        &self,
        levels: G,
        mut copy: impl FnMut(&G::Level) -> Result<G::Level, E>,
    ) -> Result<Self, E> {
        let stage = self.stage.as_ref().map(|it| Ok(it.with_level(copy(&it.level)?)));
        let stage = stage.transpose()?;
        let kept = self.kept.iter().map(|(map, level)| Ok((map.clone(), copy(level)?)));
        Ok(Self {
            levels,
            options: self.options.clone(),
            status: self.status,
            stage,
            kept: kept.collect::<Result<_, E>>()?,
            saves: self.saves.clone(),
            players: self.players.clone(),
            started: self.started,
            typed: self.typed.clone(),
            map: self.map.clone(),
            ended: self.ended.clone(),
            error: None,
        })
    }
}
