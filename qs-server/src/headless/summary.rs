//! Counts what each player was sent.

use std::collections::BTreeMap;
use std::fmt;

use fixedbitset::FixedBitSet;
use qs_network::protocol::EntityState;
use qs_network::{EntityId, Update};
use qs_runner::{Message, Packet, PlayerId, Text};

/// Totals of what each player was sent. It displays as a table.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Each level's map, by its number.
    maps: BTreeMap<u32, Text>,
    /// By player.
    players: Vec<Option<Totals>>,
}

#[derive(Clone, Debug, Default)]
struct Totals {
    held: FixedBitSet,
    states: Vec<(EntityId, EntityState)>,
    packets: u64,
    entered: u64,
    updates: u64,
    removals: u64,
    animations: u64,
    messages: u64,
    bytes: u64,
}

impl Summary {
    /// Whether no player was sent anything.
    pub fn is_empty(&self) -> bool {
        self.players.is_empty()
    }

    /// Counts one message.
    pub fn add(&mut self, player: PlayerId, message: &Message) {
        if self.players.len() <= player.index() {
            self.players.resize(player.index() + 1, None);
        }
        let totals = self.players[player.index()].get_or_insert_default();
        match message {
            Message::ServerData(data) => {
                self.maps.insert(data.level.get(), data.map.clone());
                totals.held.clear();
                totals.states.clear();
            }
            Message::Snapshot(snapshot) => snapshot.packets.iter().for_each(|p| totals.add(p)),
            _ => {}
        }
    }
}

impl Totals {
    fn add(&mut self, packet: &Packet) {
        self.packets += 1;
        self.held.grow(EntityId::MAX.index() + 1);
        self.animations += packet.animation.len() as u64;
        for messages in [&packet.reliable, &packet.datagram] {
            self.messages += messages.len() as u64;
            self.bytes += messages.as_bytes().len() as u64;
        }
        for update in packet.entities.iter() {
            match update {
                Update::Send { entity, data } => {
                    self.entered += u64::from(!self.held.put(entity.index()));
                    self.updates += 1;
                    self.bytes += data.len() as u64;
                }
                Update::Remove { entity } => {
                    self.held.remove(entity.index());
                    self.removals += 1;
                }
            }
        }
        if !packet.is_last {
            self.add_states(&packet.entity_states);
        }
    }

    fn add_states(&mut self, states: &[(EntityId, EntityState)]) {
        let (mut old, mut kept) = (self.states.iter().peekable(), 0);
        for (entity, state) in states {
            while old.next_if(|(other, _)| other < entity).is_some() {}
            let before = old.next_if(|(other, _)| other == entity);
            kept += before.iter().len();
            self.updates += u64::from(before.is_none_or(|(_, before)| before != state));
        }
        self.entered += (states.len() - kept) as u64;
        self.removals += (self.states.len() - kept) as u64;
        states.clone_into(&mut self.states);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let maps: Vec<_> = self.maps.values().map(Text::to_string).collect();
        writeln!(f, "Sent to each player on {}:", maps.join(", "))?;
        writeln!(
            f,
            "player  packets  entered sight  left sight  updates  animations  messages     bytes"
        )?;
        for (player, totals) in self.players.iter().enumerate() {
            let Some(totals) = totals else { continue };
            let Totals { packets, entered, removals, updates, animations, messages, bytes, .. } =
                totals;
            write!(f, "{player:6}  {packets:7}  {entered:13}  {removals:10}  {updates:7}")?;
            writeln!(f, "  {animations:10}  {messages:8}  {bytes:8}")?;
        }
        Ok(())
    }
}
