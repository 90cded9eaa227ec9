//! The runner's players, who outlast its levels, and the messages of the current step.

use glam::Vec3;
use qs_network::Terms;

use super::precache::Given;
use crate::value::{Gathered, Message, PlayerId, Snapshot};

#[derive(Debug)]
pub(super) struct Seat {
    pub player: PlayerId,
    pub subscribed: bool,
    pub in_game: bool,
    /// A command has arrived since the last packet.
    pub packet_due: bool,
    /// Those of the packet that is due, for a player across a network.
    pub terms: Option<Terms>,
    /// Of the last command that ran.
    pub sequence: u32,
    /// The view of that command, or before any the one that `begin` set.
    pub view: Vec3,
    pub lightstyles_known: u64,
    pub precaches: Given,
    pub handoff: Gathered,
    /// A snapshot that has been read, whose buffers the next one reuses.
    pub spare: Option<Snapshot>,
}

#[derive(Debug, Default)]
pub(super) struct Players {
    /// In order of number.
    pub seats: Vec<Seat>,
    pub messages: Vec<(PlayerId, Message)>,
}

impl Players {
    pub(super) fn seat(&self, player: PlayerId) -> Option<&Seat> {
        self.find(player).ok().map(|index| &self.seats[index])
    }

    pub(super) fn seat_mut(&mut self, player: PlayerId) -> Option<&mut Seat> {
        self.find(player).ok().map(|index| &mut self.seats[index])
    }

    /// The player's seat, which is made if there is none.
    pub(super) fn reserve(&mut self, player: PlayerId) -> &mut Seat {
        let index = self.find(player).unwrap_or_else(|index| {
            let seat = Seat {
                player,
                subscribed: false,
                in_game: false,
                packet_due: false,
                terms: None,
                sequence: 0,
                view: Vec3::ZERO,
                lightstyles_known: 0,
                precaches: Given::default(),
                handoff: Gathered::default(),
                spare: None,
            };
            self.seats.insert(index, seat);
            index
        });
        &mut self.seats[index]
    }

    /// Ends a player's subscription, and frees its seat.
    pub(super) fn remove(&mut self, player: PlayerId) {
        self.send(player, Message::Dropped);
        self.seats.retain(|seat| seat.player != player);
    }

    pub(super) fn in_game(&self, player: PlayerId) -> bool {
        self.seat(player).is_some_and(|seat| seat.in_game)
    }

    pub(super) fn numbers(&self) -> Vec<PlayerId> {
        self.seats.iter().map(|seat| seat.player).collect()
    }

    pub(super) fn send(&mut self, player: PlayerId, message: Message) {
        match self.seat_mut(player) {
            Some(seat) if seat.subscribed => self.messages.push((player, message)),
            Some(seat) => recycle(seat, message),
            None => {}
        }
    }

    pub(super) fn send_all(&mut self, message: &Message) {
        let subscribed = self.seats.iter().filter(|seat| seat.subscribed);
        self.messages.extend(subscribed.map(|seat| (seat.player, message.clone())));
    }

    /// Discards the last step's messages.
    pub(super) fn clear_messages(&mut self) {
        while let Some((player, message)) = self.messages.pop() {
            if let Some(seat) = self.seat_mut(player) {
                recycle(seat, message);
            }
        }
    }

    fn find(&self, player: PlayerId) -> Result<usize, usize> {
        self.seats.binary_search_by_key(&player, |seat| seat.player)
    }
}

fn recycle(seat: &mut Seat, message: Message) {
    if let Message::Snapshot(snapshot) = message {
        seat.spare.get_or_insert(snapshot);
    }
}
