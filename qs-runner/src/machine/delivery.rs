//! The messages that the current level's players are sent.

use std::sync::Arc;

use qs_animation::{Animated, Pose};
use qs_network::{EntityId, Terms};

use super::players::{ClientSlot, Players};
use super::precache::Given;
use super::stage::Stage;
use crate::game::{Level, Precache, server_data};
use crate::value::{Message, Packet, PlayerId, Snapshot, Text};

impl<L: Level> Stage<L> {
    /// Ends a server frame: delivery, animation, and a packet for each player who sent a command.
    pub(super) fn deliver(&mut self, players: &mut Players) -> Result<(), L::Error> {
        let due = players.slots.iter().filter(|slot| slot.packet_due).map(|slot| slot.player);
        let any_due = due.clone().next().is_some();
        self.network.frame(&mut self.level, due)?;
        let time = self.level.clock().time;
        if players.skip_animation {
            self.animation.sample(&Nobody, time);
        } else {
            self.animation.sample(&self.level, time);
        }
        if any_due {
            self.refresh_shared();
        }
        for index in 0..players.slots.len() {
            let slot = &mut players.slots[index];
            if std::mem::take(&mut slot.packet_due) {
                let (player, snapshot) = (slot.player, self.snapshot(slot, Self::fill_packet));
                players.send(player, Message::Snapshot(snapshot));
            }
        }
        self.remove_dropped(players)
    }

    /// Says whether a player is due a packet, and on what terms.
    pub(super) fn reply(&mut self, players: &mut Players, player: PlayerId, terms: Option<Terms>) {
        if let Some(slot) = players.slot_mut(player).filter(|slot| slot.in_game) {
            (slot.packet_due, slot.terms) = (terms.is_some(), terms);
            terms.into_iter().for_each(|terms| self.network.set_terms(player, terms));
        }
    }

    /// Sends a subscribed player the level as it stands.
    pub(super) fn send_level(&mut self, players: &mut Players, player: PlayerId) {
        let Some(slot) = players.slot_mut(player).filter(|slot| slot.subscribed) else { return };
        self.refresh_shared();
        let mut serverdata = server_data(&self.level, self.id, self.entered_by.map.clone());
        serverdata.model_names = self.model_names.clone();
        slot.lightstyles_known = 0;
        slot.precaches = Given::default();
        let styles = self.without_packets(&mut slot.lightstyles_known);
        players.send(player, Message::ServerData(serverdata));
        players.send(player, Message::Snapshot(styles));
    }

    /// Ends a player's time on this level with a last packet, of the reliable messages alone.
    pub(super) fn see_off(&mut self, players: &mut Players, player: PlayerId) {
        let Some(slot) = players.slot_mut(player) else { return };
        self.refresh_shared();
        let snapshot = self.snapshot(slot, |stage, slot, packet| {
            stage.level.outbox().take_reliable(slot.player, &mut packet.reliable);
            packet.is_last = true;
        });
        slot.view.take();
        slot.in_game = false;
        slot.packet_due = false;
        slot.terms = None;
        slot.lightstyles_known = 0;
        slot.precaches = Given::default();
        let outbox = self.level.outbox();
        outbox.take_events(player, &mut slot.handoff.events);
        outbox.close(player);
        players.send(player, Message::Snapshot(snapshot));
    }

    pub(super) fn watch(&mut self, player: PlayerId) {
        self.network.watch(player);
        self.network.show_ordinary_entities(player);
    }

    /// Forgets what a player holds and was sent.
    pub(super) fn unwatch(&mut self, player: PlayerId) {
        self.network.unwatch(player);
        self.animation.forget(animated(player.entity()));
    }

    fn fill_packet(&mut self, slot: &mut ClientSlot, packet: &mut Packet) {
        let player = slot.player;
        if slot.precaches.is_nothing() {
            packet.tallies = self.level.tallies();
        }
        packet.setangle = slot.view.take();
        if slot.terms.is_some_and(|terms| terms.carries_client_data) {
            let (body, data) =
                (self.level.body(player), packet.client_data.insert(Default::default()));
            (data.velocity, data.on_ground) = (body.velocity, body.onground);
        }
        self.level.write_client_data(player, packet);
        // First, since any message after them may use their numbers.
        slot.precaches.catch_up(&self.level, &mut packet.reliable);
        let outbox = self.level.outbox();
        outbox.take_reliable(player, &mut packet.reliable);
        outbox.take_unreliable(player, packet);
        packet.entities.copy_from(&self.network, player);
        packet.terms = slot.terms.take();
        self.level.note_packet(player, packet);
        if packet.terms.is_some_and(|terms| !terms.carries_animation) {
            return;
        }
        let held = self.network.held(player).map(animated);
        let states = self.animation.take(animated(player.entity()), held).iter();
        packet.animation.extend(
            states
                .filter_map(|(entity, state)| Some((EntityId::new(entity.get().into())?, *state))),
        );
    }

    /// A snapshot with one packet, in the buffers of the player's last.
    fn snapshot(
        &mut self,
        slot: &mut ClientSlot,
        fill: impl FnOnce(&mut Self, &mut ClientSlot, &mut Packet),
    ) -> Snapshot {
        // Sharing anew is an atomic count, so a spare snapshot keeps what has not changed.
        let is_current = |spare: &Snapshot| {
            spare.level == self.id
                && Arc::ptr_eq(&spare.model_names, &self.model_names)
                && Arc::ptr_eq(&spare.serverinfo, &self.serverinfo)
        };
        let mut snapshot = match slot.spare.take() {
            Some(spare) if is_current(&spare) => spare,
            spare => self.bare_snapshot(spare.map(|it| it.packets).unwrap_or_default()),
        };
        snapshot.packets.resize_with(1, Packet::default);
        let packet = &mut snapshot.packets[0];
        packet.clear();
        packet.sequence = if self.level.runs_commands() { slot.sequence } else { 0 };
        fill(self, slot, packet);
        self.stamp(&mut snapshot, &mut slot.lightstyles_known);
        snapshot
    }

    fn without_packets(&mut self, lightstyles_known: &mut u64) -> Snapshot {
        let mut snapshot = self.bare_snapshot(Vec::new());
        self.stamp(&mut snapshot, lightstyles_known);
        snapshot
    }

    /// Gives a snapshot the time, and the light styles that are new.
    #[inline]
    fn stamp(&mut self, snapshot: &mut Snapshot, lightstyles_known: &mut u64) {
        snapshot.time = self.level.clock().time;
        snapshot.lightstyles.clear();
        self.level.outbox().lightstyles.take_since(lightstyles_known, &mut snapshot.lightstyles);
    }

    pub(super) fn as_it_stands(&mut self) -> Snapshot {
        self.refresh_shared();
        self.without_packets(&mut 0)
    }

    fn bare_snapshot(&self, packets: Vec<Packet>) -> Snapshot {
        Snapshot {
            level: self.id,
            map: self.entered_by.map.clone(),
            time: 0.0,
            model_names: self.model_names.clone(),
            serverinfo: self.serverinfo.clone(),
            lightstyles: Vec::new(),
            packets,
        }
    }

    /// Copies the level's model list and info keys, if they have changed.
    fn refresh_shared(&mut self) {
        let models = self.level.precached(Precache::Models);
        if models.len() != self.model_names.len() {
            self.model_names = models.map(Text::new).collect();
        }
        let known = &self.serverinfo;
        let unchanged = self
            .level
            .serverinfo()
            .try_fold(0, |count, (key, value)| (**known.get(key)? == *value).then_some(count + 1));
        if unchanged != Some(known.len()) {
            let pairs = self.level.serverinfo().map(|(key, value)| (key.into(), value.into()));
            self.serverinfo = Arc::new(pairs.collect());
        }
    }
}

/// The same entity, as the animation names it. Every entity's number fits in 16 bits.
fn animated(entity: EntityId) -> qs_animation::EntityId {
    qs_animation::EntityId::new(entity.get() as u16)
}

struct Nobody;

impl Animated for Nobody {
    fn poses(&self, _: impl FnMut(qs_animation::EntityId, Pose)) {}
}
