//! What a level has to tell its players.

use std::collections::VecDeque;

use glam::Vec3;
use qs_network::EntityId;
use qs_network::protocol::{Encoded, EntityState, Pose};
use tracing::warn;

use super::lightstyles::LightStyles;
use crate::value::{Event, Events, LightStyle, Messages, Packet, PlayerId};

/// The messages, events and light styles that wait for a level's players. A level owns one, writes
/// to it, and lends it to the runner, which empties it.
///
/// Reliable messages are kept from the moment that a player is admitted, and the rest while it is
/// in the game. Whatever is written for anybody else, such as a bot, is discarded. A message is
/// [`Encoded`], or plain bytes such as [`Svc::to_bytes`](qs_network::protocol::Svc::to_bytes) gives for
/// FTE's dialect.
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
    centerprint: Messages,
    datagram: Messages,
    entity_states: Vec<(EntityId, EntityState)>,
    poses: Vec<(EntityId, Pose)>,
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
    pub fn reliable<'a>(&mut self, player: PlayerId, message: impl Into<Encoded<'a>>) {
        if let Some(queue) = self.queue(player)
            && !push_within(&mut queue.reliable, message.into(), Self::MAX_RELIABLE)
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
    pub fn centerprint<'a>(&mut self, player: PlayerId, message: impl Into<Encoded<'a>>) {
        if let Some(queue) = self.queue(player) {
            queue.centerprint.clear();
            push_within(&mut queue.centerprint, message.into(), usize::MAX);
        }
    }

    /// Queues a message that the player can do without.
    pub fn datagram<'a>(&mut self, player: PlayerId, message: impl Into<Encoded<'a>>) {
        if let Some(queue) = self.queue(player).filter(|queue| queue.in_game) {
            push_within(&mut queue.datagram, message.into(), Self::MAX_DATAGRAM);
        }
    }

    /// Puts an ordinary entity in the packet that is being made for a player. Call it from
    /// [`Program::show`](qs_network::Program::show), and at no other time.
    #[inline]
    pub fn show(&mut self, player: PlayerId, entity: EntityId, state: EntityState) {
        if let Some(queue) = self.queue(player) {
            queue.entity_states.push((entity, state));
        }
    }

    /// As [`show`](Self::show), for an entity whose bones the game has posed.
    pub fn show_posed(
        &mut self,
        player: PlayerId,
        entity: EntityId,
        mut state: EntityState,
        pose: Pose,
    ) {
        state.pose = pose.digest();
        self.show(player, entity, state);
        if let Some(queue) = self.queue(player).filter(|_| state.pose != 0) {
            queue.poses.push((entity, pose));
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
        out.extend_from(&queue.centerprint);
        queue.reliable.clear();
        queue.centerprint.clear();
    }

    pub(crate) fn take_unreliable(&mut self, player: PlayerId, packet: &mut Packet) {
        let Some(queue) = self.queue(player) else { return };
        packet.datagram.extend_from(&queue.datagram);
        queue.datagram.clear();
        std::mem::swap(&mut packet.entity_states, &mut queue.entity_states);
        packet.poses.append(&mut queue.poses);
    }

    pub(crate) fn take_events(&mut self, player: PlayerId, out: &mut Events) {
        let Some(queue) = self.queue(player) else { return };
        out.append(&mut queue.events);
    }

    #[inline]
    fn queue(&mut self, player: PlayerId) -> Option<&mut Queue> {
        self.queues.get_mut(player.index())?.as_mut()
    }
}

/// Adds `message`, unless it is empty or would pass `limit`. Returns whether it fitted.
fn push_within(messages: &mut Messages, message: Encoded<'_>, limit: usize) -> bool {
    let fits = messages.as_bytes().len() + message.bytes.len() <= limit;
    if fits && !message.bytes.is_empty() {
        messages.push(message);
    }
    fits
}
