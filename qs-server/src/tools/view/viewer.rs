//! One player on one level: what it could see and hear, what it held, and why.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use qs_network::{EntityId, Sight, Update};
use qs_runner::PlayerId;
use quakec_vm::Entity;
use serde::{Serialize, Serializer};

use super::Tables;
use crate::Level;
use crate::tools::{Decision, Frame, Outcome, Reading, Rule};

/// Bytes are summed over this many milliseconds.
const BYTES_INTERVAL: u64 = 100;

#[derive(Serialize)]
pub(super) struct Viewer {
    number: u32,
    /// From each time on: the rows of its PVS and of its PHS. With no PVS it has left.
    sight: Vec<(u64, Option<usize>, Option<usize>)>,
    yaw: Vec<(u64, i32)>,
    /// The time of each packet, as a difference from the last.
    packets: Vec<i64>,
    #[serde(skip)]
    last_packet: u64,
    /// For each span in which it had a packet: the start, and the bytes of updates and of messages.
    bytes: Vec<(u64, usize, usize)>,
    /// For each span and each kind of message in it: the start, the name and the bytes.
    messages: Vec<(u64, &'static str, usize)>,
    /// By the entity's place among its level's.
    #[serde(serialize_with = "stories")]
    entities: BTreeMap<usize, Story>,
    #[serde(skip)]
    player: PlayerId,
    /// By slot: its life, and the last that was noted of it.
    #[serde(skip)]
    noted: Vec<Option<(usize, Rule, Outcome, bool)>>,
}

#[derive(Default, Serialize)]
struct Story {
    entity: usize,
    updates: usize,
    bytes: usize,
    /// A time and a state for each change.
    changes: Vec<u64>,
    /// For each span with an update: its start, as a difference from the last, and the bytes.
    spans: Vec<i64>,
    #[serde(skip)]
    last_span: u64,
}

impl Story {
    fn add_update(&mut self, span: u64, bytes: usize, tables: &mut Tables) {
        self.updates += 1;
        self.bytes += bytes;
        let step = span as i64 - std::mem::replace(&mut self.last_span, span) as i64;
        match self.spans.last_mut() {
            Some(sum) if step == 0 => *sum += bytes as i64,
            _ => {
                self.spans.extend([step, bytes as i64]);
                tables.size += 2;
            }
        }
    }
}

/// Where an entity stands with a player.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct State {
    rule: &'static str,
    reason: String,
    outcome: String,
    is_seen: bool,
    is_held: bool,
    values: String,
}

fn stories<S: Serializer>(all: &BTreeMap<usize, Story>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(all.values())
}

/// The outcome as it lasts. Whether one packet has an update or a removal changes nothing.
fn lasting(decision: &Decision<'_>) -> Outcome {
    match decision.outcome {
        Outcome::PassedOver => Outcome::Sent,
        Outcome::Removed if !decision.rule.is_seen() => Outcome::Hidden,
        Outcome::Removed if decision.bytes().is_some() => Outcome::Declined,
        outcome => outcome,
    }
}

impl State {
    fn new(decision: &Decision<'_>, is_held: bool) -> Self {
        // Places and bits change with every packet, and would soon be out of date.
        let lasts = |(name, value): &(&str, Reading)| {
            matches!(value, Reading::Number(_)) && !["SendFlags", "bytes"].contains(name)
        };
        let values = decision.values().into_iter().filter(lasts);
        let values: Vec<_> = values.map(|(name, value)| format!("{name} {value}")).collect();
        Self {
            rule: decision.rule.name(),
            reason: decision.rule.to_string(),
            outcome: match lasting(decision) {
                Outcome::Sent => "held".into(),
                outcome => outcome.to_string(),
            },
            is_seen: decision.rule.is_seen(),
            is_held,
            values: values.join(", "),
        }
    }
}

impl Viewer {
    pub(crate) fn new(player: PlayerId) -> Self {
        let (sight, yaw, packets, last_packet, bytes, messages, entities, noted) =
            Default::default();
        Self {
            number: player.get(),
            sight,
            yaw,
            packets,
            last_packet,
            bytes,
            messages,
            entities,
            player,
            noted,
        }
    }

    pub(crate) fn leave(&mut self, now: u64) {
        if self.sight.last().is_some_and(|(_, pvs, _)| pvs.is_some()) {
            self.sight.push((now, None, None));
        }
    }

    /// `lives` gives, by slot, the place of its entity among the level's.
    pub(crate) fn note_packet(
        &mut self,
        frame: &Frame<'_>,
        now: u64,
        lives: impl ExactSizeIterator<Item = Option<usize>>,
        tables: &mut Tables,
    ) {
        let held: FixedBitSet = frame.held(self.player).map(EntityId::index).collect();
        self.noted.resize(lives.len(), None);
        for ((life, noted), number) in lives.zip(&mut self.noted).zip(0..) {
            let decision = || frame.decision(self.player, EntityId::new(number)?);
            let Some((life, decision)) = life.and_then(|life| Some((life, decision()?))) else {
                *noted = None;
                continue;
            };
            let is_held = held.contains(number as usize);
            let summary = (life, decision.rule, lasting(&decision), is_held);
            if noted.replace(summary) != Some(summary) {
                let (state, _) = tables.states.insert_full(State::new(&decision, is_held));
                let new = || Story { entity: life, ..Story::default() };
                self.entities.entry(life).or_insert_with(new).changes.extend([now, state as u64]);
                tables.size += 8;
            }
        }

        self.packets.push(now as i64 - std::mem::replace(&mut self.last_packet, now) as i64);
        tables.size += 1;
        let span = now - now % BYTES_INTERVAL;
        let total = match self.bytes.last_mut() {
            Some(last) if last.0 == span => last,
            _ => {
                tables.size += 3;
                self.bytes.push_mut((span, 0, 0))
            }
        };
        for (_, packet) in frame.packets().filter(|(player, _)| *player == self.player) {
            total.2 += packet.reliable.as_bytes().len() + packet.datagram.as_bytes().len();
            for list in [&packet.reliable, &packet.datagram] {
                for (message, bytes) in list.encoded().zip(list.iter()) {
                    let name = message.values().next().map_or("", |it| it.name());
                    let mut of_span = self.messages.iter_mut().rev().take_while(|it| it.0 == span);
                    match of_span.find(|it| it.1 == name) {
                        Some(sum) => sum.2 += bytes.len(),
                        None => {
                            self.messages.push((span, name, bytes.len()));
                            tables.size += 5;
                        }
                    }
                }
            }
            for update in packet.entities.iter() {
                let Update::Send { entity, data } = update else { continue };
                total.1 += data.len();
                let noted = self.noted.get(entity.index()).copied().flatten();
                if let Some(story) = noted.and_then(|(life, ..)| self.entities.get_mut(&life)) {
                    story.add_update(span, data.len(), tables);
                }
            }
        }
    }

    pub(crate) fn note_sight(
        &mut self,
        level: &mut Level,
        now: u64,
        is_sample: bool,
        rows: &mut IndexSet<Vec<u64>>,
        tables: &mut Tables,
    ) {
        let pvs = qs_network::View::new(level, self.player).pvs().to_vec();
        let origin = level.origin(self.player.entity());
        let visibility = level.world.map.visibility_mut();
        let leaf = visibility.leaf_at(origin);
        let phs = visibility.has_phs().then(|| visibility.phs(leaf).words().to_vec());
        let [pvs, phs] = [Some(pvs), phs].map(|row| {
            let (index, is_new) = rows.insert_full(row?);
            tables.size += if is_new { rows[index].len() * 8 } else { 0 };
            Some(index)
        });
        if self.sight.last().is_none_or(|last| (last.1, last.2) != (pvs, phs)) {
            self.sight.push((now, pvs, phs));
            tables.size += 3;
        }

        let yaw = level.vm.get(Entity::new(self.number), level.world.fields.v_angle).y as i32;
        if self.yaw.last().is_none_or(|last| is_sample && last.1 != yaw) {
            self.yaw.push((now, yaw));
            tables.size += 2;
        }
    }
}
