//! QuakeWorld's frames of entities, each of which goes as it differs from one that the client holds.

use std::collections::VecDeque;

use glam::Vec3;

use super::Limits;
use crate::EntityId;
use crate::protocol::{
    ClassicDelta, ClassicState, EntityState, Item, List, PacketEntry, Svc, Writer,
};

/// How many frames either end keeps.
#[doc(alias = "UPDATE_BACKUP")]
const BACKUP: u32 = 64;
/// The message's own bytes.
const FRAMING: usize = 4;

type Frame = Vec<(u16, ClassicState)>;

/// By entity.
#[derive(Clone, Debug, Default)]
pub(in crate::wire) struct Baselines(Vec<ClassicState>);

impl Baselines {
    pub(crate) fn get(&self, entity: u16) -> ClassicState {
        self.0.get(usize::from(entity)).copied().unwrap_or_default()
    }

    pub(crate) fn set(&mut self, entity: u16, state: ClassicState) {
        self.0.resize(self.0.len().max(usize::from(entity) + 1), ClassicState::default());
        self.0[usize::from(entity)] = state;
    }
}

/// The entities in sight that a client can be told of.
#[derive(Clone, Debug, Default)]
pub(in crate::wire) struct Sighted {
    pub entities: Frame,
    /// Whether any was left out for the protocol's limits.
    pub is_cut: bool,
}

impl Sighted {
    /// Takes the nearest of `seen`, in rising order.
    pub(crate) fn choose<'a>(
        &mut self,
        limits: &Limits,
        eye: Vec3,
        seen: impl Iterator<Item = &'a (EntityId, EntityState)>,
    ) {
        self.entities.clear();
        self.is_cut = false;
        for (entity, state) in seen {
            let is_named = entity.get() <= limits.entities.into();
            self.is_cut |= !is_named || state.model > limits.models;
            if is_named && limits.can_draw(state) {
                self.entities.push((entity.get() as u16, limits.reduce(state)));
            }
        }
        if self.entities.len() > limits.visible {
            self.is_cut = true;
            self.sort_by_distance(eye);
            self.entities.truncate(limits.visible);
            self.entities.sort_unstable_by_key(|it| it.0);
        }
    }

    pub(crate) fn sort_by_distance(&mut self, eye: Vec3) {
        // A door's origin is that of the map, and a door that goes missing is walked into.
        let distance =
            |state: &ClassicState| match state.origin.cmpeq(Vec3::ZERO).bitmask().count_ones() {
                2.. => 0,
                _ => state.origin.distance_squared(eye).to_bits(),
            };
        self.entities.sort_unstable_by_key(|(entity, state)| (distance(state), *entity));
    }
}

/// The last frames of one end, oldest first, with their packets' sequences.
#[derive(Clone, Debug, Default)]
pub(in crate::wire) struct PacketEntities {
    frames: VecDeque<(u32, Frame)>,
    /// The first entity that the last packet had no room for.
    put_off: u16,
    bytes: Vec<u8>,
}

impl PacketEntities {
    /// Forgets the frames before the one whose sequence ends in `from`, and gives whether that is kept.
    fn go_back_to(&mut self, sequence: u32, from: Option<u8>) -> bool {
        while self.frames.pop_front_if(|it| sequence.wrapping_sub(it.0) >= BACKUP - 1).is_some() {}
        let found = self.frames.iter().rposition(|it| Some(it.0 as u8) == from);
        self.frames.drain(..found.unwrap_or(0));
        found.is_some()
    }

    fn keep(&mut self, sequence: u32, frame: Frame) {
        self.frames.drain(..self.frames.len().saturating_sub(BACKUP as usize));
        self.frames.push_back((sequence, frame));
    }

    /// Brings the client as near to `wanted` as `room` allows. What has to wait goes first next time.
    #[doc(alias = "SV_EmitPacketEntities")]
    pub(crate) fn write(
        &mut self,
        (limits, baselines): (&Limits, &Baselines),
        (sequence, from): (u32, Option<u8>),
        wanted: &[(u16, ClassicState)],
        room: usize,
        out: &mut Vec<u8>,
    ) {
        let from = from.filter(|_| self.go_back_to(sequence, from));
        let held = from.map_or(&[][..], |_| &self.frames[0].1);
        let find = |frame: &[(u16, ClassicState)], entity| {
            frame.binary_search_by_key(&entity, |it| it.0).ok().map(|at| frame[at].1)
        };
        let removals = held
            .iter()
            .filter(|it| find(wanted, it.0).is_none())
            .map(|it| PacketEntry::Remove(it.0));
        let (early, late) = wanted.split_at(wanted.partition_point(|it| it.0 < self.put_off));
        let deltas = late.iter().chain(early).filter_map(|&(entity, state)| {
            let old = find(held, entity);
            let delta =
                ClassicDelta::between(entity, &old.unwrap_or(baselines.get(entity)), &state);
            (old != Some(state)).then_some(PacketEntry::Delta(delta))
        });

        let (mut entries, bytes) = (Vec::new(), &mut self.bytes);
        bytes.clear();
        self.put_off = 0;
        // With removals first, a frame never has more entities than the client has room for.
        for entry in removals.chain(deltas) {
            entry.write(&mut Writer::new(limits.dialect, bytes));
            if bytes.len() + FRAMING > room {
                self.put_off = number(&entry);
                break;
            }
            entries.push(entry);
        }
        entries.sort_unstable_by_key(number);
        let frame = applied(held, baselines, entries.iter().copied());
        let entries = List::pack(limits.dialect, entries, bytes);
        from.map_or(Svc::PacketEntities { entries }, |from| Svc::DeltaPacketEntities {
            from,
            entries,
        })
        .encode(limits.dialect, out);
        self.keep(sequence, frame);
    }

    /// The frame that a message gives, unless the one that it differs from is no longer held.
    #[doc(alias = "CL_ParsePacketEntities")]
    pub(crate) fn read(
        &mut self,
        baselines: &Baselines,
        (sequence, from): (u32, Option<u8>),
        entries: List<'_, PacketEntry>,
    ) -> Option<&[(u16, ClassicState)]> {
        let held = match self.go_back_to(sequence, from) {
            true => &self.frames[0].1[..],
            false => from.is_none().then_some(&[][..])?,
        };
        let frame = applied(held, baselines, entries.iter());
        self.keep(sequence, frame);
        self.frames.back().map(|it| &it.1[..])
    }
}

fn number(entry: &PacketEntry) -> u16 {
    let (PacketEntry::Delta(ClassicDelta { entity, .. }) | PacketEntry::Remove(entity)) = *entry;
    entity
}

/// An entry that is out of order is passed over.
fn applied(
    held: &[(u16, ClassicState)],
    baselines: &Baselines,
    entries: impl Iterator<Item = PacketEntry>,
) -> Frame {
    let (mut frame, mut held, mut last) =
        (Frame::with_capacity(held.len()), held.iter().copied().peekable(), 0);
    for entry in entries {
        let entity = number(&entry);
        if entity <= last {
            continue;
        }
        last = entity;
        frame.extend(std::iter::from_fn(|| held.next_if(|it| it.0 < entity)));
        let old = held.next_if(|it| it.0 == entity).map_or(baselines.get(entity), |it| it.1);
        if let PacketEntry::Delta(delta) = entry {
            frame.push((entity, delta.applied_to(&old)));
        }
    }
    frame.extend(held);
    frame
}
