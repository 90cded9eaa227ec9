//! The current level: its players' comings and goings, their commands, and its physics frames.

use std::time::Duration;

use qs_animation::Animation;
use qs_network::Network;

use super::pace::{CatchUp, Next};
use super::players::{ClientSlot, Players};
use crate::game::{Body, Change, Clock, Level};
use crate::value::{Command, Info, LevelId, Names, PlayerId, Request};

/// The current level, with all that starts empty on every level.
pub(super) struct Stage<L> {
    pub level: L,
    pub id: LevelId,
    pub entered_by: Change,
    /// When the host clock was last moved. `None` at first, so that loading takes none of its time.
    pub stepped_at: Option<Duration>,
    pub network: Network,
    pub animation: Animation,
    /// The level's own, copied when they change so that snapshots can share them.
    pub model_names: Names,
    pub serverinfo: Info,
}

impl<L: Level> Stage<L> {
    pub(super) fn new(level: L, id: LevelId, entered_by: Change) -> Self {
        Self {
            level,
            id,
            entered_by,
            stepped_at: None,
            network: Network::new(),
            animation: Animation::new(),
            model_names: Names::default(),
            serverinfo: Info::default(),
        }
    }

    /// Asks the level for a player's slot. A player who is refused is removed.
    pub(super) fn admit(&mut self, players: &mut Players, player: PlayerId) {
        self.level.outbox().open(player);
        if !self.level.admit(player) {
            self.level.outbox().close(player);
            players.remove(player);
        }
    }

    pub(super) fn subscribe(&mut self, players: &mut Players, player: PlayerId) {
        let is_new = players.slot(player).is_none();
        players.reserve(player).subscribed = true;
        if is_new {
            self.admit(players, player);
        } else if players.in_game(player) {
            self.unwatch(player);
            self.watch(player);
        }
        self.send_level(players, player);
    }

    pub(super) fn begin(
        &mut self,
        players: &mut Players,
        player: PlayerId,
        csqc: bool,
    ) -> Result<(), L::Error> {
        if players.slot(player).is_none() {
            players.reserve(player);
            self.admit(players, player);
        }
        let Some(slot) = players.slot_mut(player) else { return Ok(()) };
        if slot.in_game {
            self.level.restore(player)?;
        } else if self.level.awaits(player) {
            slot.in_game = true;
            self.level.outbox().enter_game(player);
            self.level.restore(player)?;
            self.watch(player);
        } else {
            slot.in_game = true;
            self.level.outbox().enter_game(player);
            self.level.connect(player, csqc)?;
            if self.level.runs_commands() {
                let empty =
                    Command { angles: self.level.body(player).v_angle, ..Command::default() };
                self.level.run_command(player, &empty.rounded())?;
            }
            self.watch(player);
        }
        let body = self.hand_over(slot);
        let angles = if body.fixangle == 0.0 { body.v_angle } else { body.angles };
        slot.view.follow_client(angles);
        slot.handoff.rest.setangle = Some(slot.view.set(angles));
        Ok(())
    }

    pub(super) fn command(
        &mut self,
        players: &mut Players,
        player: PlayerId,
        command: Command,
    ) -> Result<(), L::Error> {
        let Some(slot) = players.slot_mut(player).filter(|slot| slot.in_game) else {
            return Ok(());
        };
        let command = command.rounded();
        (slot.sequence, slot.packet_due) = (command.sequence, true);
        slot.view.follow_client(command.angles);
        if self.level.is_paused() {
            return Ok(());
        }
        let before = self.level.body(player);
        self.level.run_command(player, &command)?;

        let after = self.hand_over(slot);
        let view = if before.fixangle == 0.0 { command.angles } else { before.v_angle };
        if self.level.runs_commands() && after.fixangle == 0.0 && after.v_angle != view {
            slot.handoff.rest.setangle = Some(slot.view.set(after.v_angle));
        }
        Ok(())
    }

    pub(super) fn request(
        &mut self,
        players: &Players,
        player: PlayerId,
        request: &Request,
    ) -> Result<(), L::Error> {
        if players.in_game(player) { self.level.run_request(player, request) } else { Ok(()) }
    }

    /// Takes a player out of the game, if it is in. It keeps its slot.
    pub(super) fn disconnect(
        &mut self,
        players: &mut Players,
        player: PlayerId,
    ) -> Result<(), L::Error> {
        let is_in = |slot: &&mut ClientSlot| slot.in_game || self.level.awaits(player);
        let Some(slot) = players.slot_mut(player).filter(is_in) else { return Ok(()) };
        slot.in_game = false;
        self.unwatch(player);
        self.level.disconnect(player)
    }

    /// Removes the players who have left, or whom the level has dropped.
    pub(super) fn remove_dropped(&mut self, players: &mut Players) -> Result<(), L::Error> {
        while let Some(player) = self.level.outbox().next_dropped() {
            self.disconnect(players, player)?;
            self.see_off(players, player);
            self.level.vacate(player);
            players.remove(player);
        }
        Ok(())
    }

    /// Runs the physics frames that bring the level's time up to the host clock.
    pub(super) fn catch_up(&mut self, players: &mut Players) -> Result<(), L::Error> {
        let mut catch_up = CatchUp::new(self.level.tics());
        loop {
            let clock = self.level.clock();
            match catch_up.next(clock) {
                Next::Frame { length, until } => self.physics_frame(players, length, until)?,
                Next::Skip => {
                    self.level.set_clock(Clock { time: clock.host, ..clock });
                    return Ok(());
                }
                Next::Stop => return Ok(()),
            }
        }
    }

    pub(super) fn physics_frame(
        &mut self,
        players: &mut Players,
        length: f64,
        until: f64,
    ) -> Result<(), L::Error> {
        let clock = self.level.clock();
        self.level.run_frame(length)?;
        self.level.set_clock(Clock { time: until, ..clock });
        for slot in players.slots.iter_mut().filter(|slot| slot.in_game) {
            self.hand_over(slot);
        }
        self.remove_dropped(players)
    }

    /// Moves every player's events to its handoff.
    pub(super) fn hand_over_events(&mut self, players: &mut Players) {
        for slot in &mut players.slots {
            self.level.outbox().take_events(slot.player, &mut slot.handoff.events);
        }
    }

    /// Puts a player's body in its handoff, and spends its `fixangle`. Returns the body as it was.
    fn hand_over(&mut self, slot: &mut ClientSlot) -> Body {
        let body = self.level.body(slot.player);
        let handoff = &mut slot.handoff.rest;
        handoff.listener = body.eye;
        handoff.onground = body.onground;
        handoff.velocity = body.velocity;
        if body.fixangle != 0.0 {
            handoff.setangle = Some(if body.fixangle == 2.0 {
                slot.view.turn_to(body.angles.y)
            } else {
                slot.view.set(body.angles)
            });
            self.level.clear_fixangle(slot.player);
        }
        body
    }
}

impl<L> Stage<L> {
    /// The same stage for a copy of its level.
    pub(super) fn with_level(&self, level: L) -> Self {
        Self {
            level,
            entered_by: self.entered_by.clone(),
            network: self.network.clone(),
            animation: self.animation.clone(),
            model_names: self.model_names.clone(),
            serverinfo: self.serverinfo.clone(),
            ..*self
        }
    }
}
