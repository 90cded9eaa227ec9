//! What is new to a player in a message.

use std::collections::BTreeMap;

use qs_network::EntityId;
use qs_network::protocol::{EntityState, FieldValue, Stat, stat};
use qs_runner::{Info, Message, Names, Packet, ServerData, Snapshot, Text};

/// What one player has been sent on its level.
#[derive(Debug, Default)]
pub(super) struct Known {
    models: Names,
    info: Info,
    /// A double holds any integer and any float. As bits, so that NaN equals itself.
    numbers: BTreeMap<u8, u64>,
    texts: BTreeMap<u8, Vec<u8>>,
    states: BTreeMap<EntityId, EntityState>,
}

pub(super) enum News<'a> {
    ServerData(&'a ServerData),
    Snapshot(SnapshotNews<'a>),
    Changing(&'a Text),
    Ended(&'a Text),
}

pub(super) struct SnapshotNews<'a> {
    pub snapshot: &'a Snapshot,
    /// The earlier info keys, if they have changed.
    pub old_info: Option<Info>,
    pub has_new_models: bool,
    pub packets: Vec<PacketNews<'a>>,
}

pub(super) type Fields = Vec<(&'static str, FieldValue)>;

pub(super) struct PacketNews<'a> {
    pub packet: &'a Packet,
    /// By whether they are text, and by index.
    pub stats: BTreeMap<(bool, u8), Stat<'a>>,
    /// `None` for one that has left sight. One that has entered it starts from the default.
    pub states: BTreeMap<EntityId, Option<Fields>>,
}

impl Known {
    pub(super) fn follow<'a>(&mut self, message: &'a Message) -> Option<News<'a>> {
        Some(match message {
            Message::ServerData(data) => {
                let (models, info) = (data.model_names.clone(), data.serverinfo.clone());
                *self = Self { models, info, ..Self::default() };
                News::ServerData(data)
            }
            Message::Snapshot(snapshot) => {
                let old_info = std::mem::replace(&mut self.info, snapshot.serverinfo.clone());
                let old_models = std::mem::replace(&mut self.models, snapshot.model_names.clone());
                News::Snapshot(SnapshotNews {
                    snapshot,
                    old_info: Some(old_info).filter(|old| *old != self.info),
                    has_new_models: old_models != self.models,
                    packets: snapshot.packets.iter().map(|it| self.follow_packet(it)).collect(),
                })
            }
            Message::Changing(map) => News::Changing(map),
            Message::Ended(reason) => News::Ended(reason),
            _ => return None,
        })
    }

    fn follow_packet<'a>(&mut self, packet: &'a Packet) -> PacketNews<'a> {
        let tallies = packet.tallies.into_iter().flatten().map(Stat::Integer);
        let all = (stat::TOTAL_SECRETS..).zip(tallies).chain(packet.stats.iter());
        let key = |index, stat| (matches!(stat, Stat::Text(_)), index);
        let mut stats: BTreeMap<_, _> = all.map(|(index, stat)| (key(index, stat), stat)).collect();
        stats.retain(|&(_, index), stat| self.take_stat(index, *stat));

        let mut states = BTreeMap::new();
        if !packet.is_last {
            let now = packet.entity_states.iter().copied().collect();
            let mut before = std::mem::replace(&mut self.states, now);
            for (entity, state) in &packet.entity_states {
                let old = before.remove(entity);
                if old.is_none_or(|old| !state.changes(&old).is_empty()) {
                    states.insert(*entity, Some(changed_fields(state, &old.unwrap_or_default())));
                }
            }
            states.extend(before.into_keys().map(|entity| (entity, None)));
        }
        PacketNews { packet, stats, states }
    }

    /// Gives whether that is a change.
    fn take_stat(&mut self, index: u8, stat: Stat<'_>) -> bool {
        let number = match stat {
            Stat::Text(text) => {
                return self.texts.insert(index, text.into()).unwrap_or_default() != text;
            }
            Stat::Integer(integer) => f64::from(integer),
            // The sum has no negative zero.
            Stat::Float(float) => f64::from(float) + 0.0,
        };
        self.numbers.insert(index, number.to_bits()).unwrap_or(0) != number.to_bits()
    }
}

pub(super) fn changed_fields(state: &EntityState, old: &EntityState) -> Fields {
    state.fields().zip(old.fields()).filter(|(new, old)| new != old).map(|(new, _)| new).collect()
}
