//! What a level has to tell its players.

use std::collections::VecDeque;

use glam::Vec3;
use tracing::warn;

use super::lightstyles::LightStyles;
use crate::value::{Event, Events, LightStyle, Messages, PlayerId};

/// The messages, events and light styles that wait for a level's players. A level owns one, writes
/// to it, and lends it to the runner, which empties it.
///
/// Reliable messages are kept from the moment that a player is admitted, and the rest while it is
/// in the game. Whatever is written for anybody else, such as a bot, is discarded.
#[derive(Clone, Debug, Default)]
pub struct Outbox {
    /// By player number.
    queues: Vec<Option<Queue>>,
    dropped: VecDeque<PlayerId>,
    pub(crate) lightstyles: LightStyles,
}

#[derive(Clone, Debug, Default)]
struct Queue {
    in_game: bool,
    reliable: Messages,
    centerprint: Vec<u8>,
    datagram: Messages,
    events: Events,
}

impl Outbox {
    /// The bytes of reliable messages that may wait for one player. One more drops the player.
    pub const MAX_RELIABLE: usize = 1 << 20;
    /// The bytes of datagram that may wait for one player. A message that does not fit is lost.
    pub const MAX_DATAGRAM: usize = 1 << 18;

    /// An outbox with no players and no light styles.
    pub fn new() -> Self {
        Self::default()
    }

    /// Queues a message that the player must get.
    pub fn reliable(&mut self, player: PlayerId, message: &[u8]) {
        if let Some(queue) = self.queue(player)
            && !push_within(&mut queue.reliable, message, Self::MAX_RELIABLE)
            && !self.dropped.contains(&player)
        {
            let limit = Self::MAX_RELIABLE;
            warn!(
                "player {player} is dropped: over {limit} bytes of reliable messages wait for it"
            );
            self.drop_player(player);
        }
    }

    /// How many bytes of reliable messages wait for a player.
    pub fn reliable_bytes(&self, player: PlayerId) -> usize {
        let queue = self.queues.get(player.index()).and_then(Option::as_ref);
        queue.map_or(0, |queue| queue.reliable.as_bytes().len())
    }

    /// Queues a whole centerprint message. It replaces any since the player's last packet, and goes
    /// after the reliable messages.
    pub fn centerprint(&mut self, player: PlayerId, message: &[u8]) {
        if let Some(queue) = self.queue(player) {
            message.clone_into(&mut queue.centerprint);
        }
    }

    /// Queues a message that the player can do without.
    pub fn datagram(&mut self, player: PlayerId, message: &[u8]) {
        if let Some(queue) = self.queue(player).filter(|queue| queue.in_game) {
            push_within(&mut queue.datagram, message, Self::MAX_DATAGRAM);
        }
    }

    /// Queues an event for the player's handoff.
    pub fn event(&mut self, player: PlayerId, event: Event) {
        if let Some(queue) = self.queue(player).filter(|queue| queue.in_game) {
            queue.events.push(event);
        }
    }

    /// Asks for a player to be dropped. The runner disconnects it, and frees its slot, once the
    /// call into the level has returned.
    pub fn drop_player(&mut self, player: PlayerId) {
        if self.queue(player).is_some() && !self.dropped.contains(&player) {
            self.dropped.push_back(player);
        }
    }

    /// Sets a light style for every player, present or to come.
    pub fn set_lightstyle(&mut self, style: u16, pattern: &[u8], colour: Option<Vec3>) {
        self.lightstyles.set(style, pattern, colour);
    }

    /// A light style, if it has been set.
    pub fn lightstyle(&self, style: u16) -> Option<&LightStyle> {
        self.lightstyles.get(style)
    }

    pub(crate) fn open(&mut self, player: PlayerId) {
        if self.queues.len() <= player.index() {
            self.queues.resize_with(player.index() + 1, || None);
        }
        self.queues[player.index()] = Some(Queue::default());
    }

    pub(crate) fn enter_game(&mut self, player: PlayerId) {
        if let Some(queue) = self.queue(player) {
            queue.in_game = true;
        }
    }

    pub(crate) fn close(&mut self, player: PlayerId) {
        if let Some(queue) = self.queues.get_mut(player.index()) {
            *queue = None;
        }
        self.dropped.retain(|other| *other != player);
    }

    pub(crate) fn next_dropped(&mut self) -> Option<PlayerId> {
        self.dropped.pop_front()
    }

    pub(crate) fn take_reliable(&mut self, player: PlayerId, out: &mut Messages) {
        let Some(queue) = self.queue(player) else { return };
        out.extend_from(&queue.reliable);
        if !queue.centerprint.is_empty() {
            out.push(&queue.centerprint);
        }
        queue.reliable.clear();
        queue.centerprint.clear();
    }

    pub(crate) fn take_datagram(&mut self, player: PlayerId, out: &mut Messages) {
        let Some(queue) = self.queue(player) else { return };
        out.extend_from(&queue.datagram);
        queue.datagram.clear();
    }

    pub(crate) fn take_events(&mut self, player: PlayerId, out: &mut Events) {
        let Some(queue) = self.queue(player) else { return };
        out.append(&mut queue.events);
    }

    fn queue(&mut self, player: PlayerId) -> Option<&mut Queue> {
        self.queues.get_mut(player.index())?.as_mut()
    }
}

/// Adds `message`, unless it is empty or would pass `limit`. Returns whether it fitted.
fn push_within(messages: &mut Messages, message: &[u8], limit: usize) -> bool {
    let fits = messages.as_bytes().len() + message.len() <= limit;
    if fits && !message.is_empty() {
        messages.push(message);
    }
    fits
}
