//! The runner's players, who outlast its levels, and the messages of the current step.

use qs_network::Terms;

use super::precache::Given;
use super::view::View;
use crate::value::{Gathered, Message, PlayerId, Snapshot};

#[derive(Clone, Debug)]
pub(super) struct ClientSlot {
    pub player: PlayerId,
    pub subscribed: bool,
    pub in_game: bool,
    /// A command has arrived since the last packet.
    pub packet_due: bool,
    /// Those of the packet that is due, for a player across a network.
    pub terms: Option<Terms>,
    /// Of the last command that ran.
    pub sequence: u32,
    pub view: View,
    pub lightstyles_known: u64,
    pub precaches: Given,
    pub handoff: Gathered,
    /// A snapshot that has been read, whose buffers the next one reuses.
    pub spare: Option<Snapshot>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Players {
    /// In order of number.
    pub slots: Vec<ClientSlot>,
    pub messages: Vec<(PlayerId, Message)>,
    /// Whether nobody can be sent animation, so that sampling it would be wasted.
    pub skip_animation: bool,
}

impl Players {
    pub(super) fn slot(&self, player: PlayerId) -> Option<&ClientSlot> {
        self.find(player).ok().map(|index| &self.slots[index])
    }

    pub(super) fn slot_mut(&mut self, player: PlayerId) -> Option<&mut ClientSlot> {
        self.find(player).ok().map(|index| &mut self.slots[index])
    }

    /// The player's slot, which is made if there is none.
    pub(super) fn reserve(&mut self, player: PlayerId) -> &mut ClientSlot {
        let index = self.find(player).unwrap_or_else(|index| {
            let slot = ClientSlot {
                player,
                subscribed: false,
                in_game: false,
                packet_due: false,
                terms: None,
                sequence: 0,
                view: View::default(),
                lightstyles_known: 0,
                precaches: Given::default(),
                handoff: Gathered::default(),
                spare: None,
            };
            self.slots.insert(index, slot);
            index
        });
        &mut self.slots[index]
    }

    /// Ends a player's subscription, and frees its slot.
    pub(super) fn remove(&mut self, player: PlayerId) {
        self.send(player, Message::Dropped);
        self.slots.retain(|slot| slot.player != player);
    }

    pub(super) fn in_game(&self, player: PlayerId) -> bool {
        self.slot(player).is_some_and(|slot| slot.in_game)
    }

    pub(super) fn numbers(&self) -> Vec<PlayerId> {
        self.slots.iter().map(|slot| slot.player).collect()
    }

    pub(super) fn send(&mut self, player: PlayerId, message: Message) {
        match self.slot_mut(player) {
            Some(slot) if slot.subscribed => self.messages.push((player, message)),
            Some(slot) => recycle(slot, message),
            None => {}
        }
    }

    pub(super) fn send_all(&mut self, message: &Message) {
        let subscribed = self.slots.iter().filter(|slot| slot.subscribed);
        self.messages.extend(subscribed.map(|slot| (slot.player, message.clone())));
    }

    /// Discards the last step's messages.
    pub(super) fn clear_messages(&mut self) {
        while let Some((player, message)) = self.messages.pop() {
            if let Some(slot) = self.slot_mut(player) {
                recycle(slot, message);
            }
        }
    }

    fn find(&self, player: PlayerId) -> Result<usize, usize> {
        // Players mostly have the first slots.
        match player.index() - 1 {
            guess if self.slots.get(guess).is_some_and(|slot| slot.player == player) => Ok(guess),
            _ => self.slots.binary_search_by_key(&player, |slot| slot.player),
        }
    }
}

fn recycle(slot: &mut ClientSlot, message: Message) {
    if let Message::Snapshot(snapshot) = message {
        slot.spare.get_or_insert(snapshot);
    }
}
