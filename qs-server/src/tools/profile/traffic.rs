//! Counts the bytes of packets, by player and by entity class.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use qs_network::Update;
use qs_runner::{LevelId, Message, Packet, PlayerId};
use quakec_vm::Str;

use super::{ClassBytes, PlayerBytes};
use crate::Level;
use crate::tools::Frame;
use crate::tools::text::{decode, shortened};
use crate::world::entity_of;

/// A program can make up class names without end. Later ones count as one.
const MAX_CLASSES: usize = 4096;

#[derive(Default)]
pub(super) struct Traffic {
    classes: IndexSet<String>,
    /// By entity of `level`: its `classname` as it was last sent, and that one's place in `classes`.
    known: Vec<Option<(Str, usize)>>,
    level: Option<LevelId>,
    /// Each with its updates and their bytes, by class.
    players: BTreeMap<PlayerId, (PlayerBytes, Vec<[u64; 2]>)>,
}

impl Traffic {
    pub(crate) fn add(&mut self, frame: &Frame<'_>) {
        for (player, message) in frame.messages() {
            let Message::Snapshot(snapshot) = message else { continue };
            if self.level.replace(snapshot.level) != Some(snapshot.level) {
                self.known.clear();
            }
            // The frame may have ended the level that a packet is of.
            let level = frame.level().filter(|_| frame.level_id() == self.level);
            snapshot.packets.iter().for_each(|packet| self.add_packet(player, packet, level));
        }
    }

    fn add_packet(&mut self, player: PlayerId, packet: &Packet, level: Option<&Level>) {
        let (totals, by_class) = self.players.entry(player).or_default();
        totals.packets += 1;
        totals.reliable += packet.reliable.as_bytes().len() as u64;
        totals.datagram += packet.datagram.as_bytes().len() as u64;
        for update in packet.entities.iter() {
            let Update::Send { entity, data } = update else { continue };
            if self.known.len() <= entity.index() {
                self.known.resize(entity.index() + 1, None);
            }
            let name = level.map(|it| it.vm.get(entity_of(entity), it.world.fields.classname));
            let class = match self.known[entity.index()] {
                Some((known, class)) if name.is_none_or(|name| name == known) => class,
                _ => {
                    let text =
                        level.zip(name).map(|(level, name)| decode(shortened(level.vm.text(name))));
                    let text = text
                        .filter(|it| self.classes.len() < MAX_CLASSES || self.classes.contains(it));
                    let (class, _) = self.classes.insert_full(text.unwrap_or_default());
                    self.known[entity.index()] = name.map(|name| (name, class));
                    class
                }
            };
            if by_class.len() <= class {
                by_class.resize(class + 1, [0; 2]);
            }
            by_class[class][0] += 1;
            by_class[class][1] += data.len() as u64;
        }
    }

    pub(crate) fn finish(self) -> (Vec<ClassBytes>, Vec<PlayerBytes>) {
        let unsent = |class| ClassBytes { class, updates: 0, bytes: 0 };
        let mut classes: Vec<_> = self.classes.into_iter().map(unsent).collect();
        let players = self.players.into_iter().map(|(player, (mut totals, by_class))| {
            for (all, [updates, bytes]) in classes.iter_mut().zip(by_class).filter(|it| it.1[0] > 0)
            {
                (all.updates, all.bytes) = (all.updates + updates, all.bytes + bytes);
                totals.entities += bytes;
                totals.classes.push(ClassBytes { class: all.class.clone(), updates, bytes });
            }
            totals.classes.sort_by_key(|class| Reverse(class.bytes));
            PlayerBytes { player: player.get(), ..totals }
        });
        let players = players.collect();
        classes.sort_by_key(|class| Reverse(class.bytes));
        (classes, players)
    }
}
