//! The ordinary entities that one client holds, and what it has yet to be told of them.

use std::cmp::Reverse;

use crate::history::History;
use crate::protocol::{
    Dialect, EntityDelta, EntityState, EntityUpdate, Fields, FrameEntry, Item, List, Pose, Svc,
    Writer,
};
use crate::{EntityId, ViewerId};

/// The room for the message's own bytes, and that which is kept for the viewer's entity.
const FRAMING: usize = 9;
const OWN_ENTITY: usize = 48;

#[derive(Debug, Clone, Copy)]
struct Entry {
    entity: EntityId,
    /// `None` while its removal waits to be sent.
    state: Option<EntityState>,
    /// What has yet to be sent, which is never nothing for a removal.
    pending: Fields,
    /// It grows with each frame of DarkPlaces' that has no room for what is pending.
    priority: u8,
}

#[derive(Debug, Clone, Copy)]
enum Carried {
    /// The order to forget every entity.
    Clearing,
    Update(EntityId, Fields),
    Removal(EntityId),
}

#[derive(Clone, Debug, Default)]
pub(in crate::wire) struct Entities {
    /// In order of number.
    entries: Vec<Entry>,
    /// Whether the client has been told to forget whatever else it held.
    is_started: bool,
    /// The first entity that the last packet had no room for.
    put_off: Option<EntityId>,
    /// How many bytes the last packet took, or `usize::MAX` if it wanted more.
    pub appetite: usize,
    history: History<Carried>,
    /// The entities whose removal was lost, until they have entries again.
    unremoved: Vec<EntityId>,
    spare_entries: Vec<Entry>,
    spare_bytes: [Vec<u8>; 2],
    spare_order: Vec<(Reverse<u8>, u32)>,
}

impl Entities {
    /// Starts afresh with the next packet.
    pub(crate) fn restart(&mut self) {
        self.entries.clear();
        self.unremoved.clear();
        (self.is_started, self.put_off) = (false, None);
    }

    pub(crate) fn acknowledge(&mut self, sequence: u32) {
        let mut history = std::mem::take(&mut self.history);
        history.acknowledge(sequence, |lost| self.make_up_for(lost));
        self.history = history;
        self.remove_again();
    }

    /// Starts a packet, in which the client is to see these entities, given in rising order.
    pub(crate) fn begin(&mut self, sequence: u32, seen: &[(EntityId, EntityState)]) {
        let mut history = std::mem::take(&mut self.history);
        history.begin(sequence, |lost| self.make_up_for(lost));
        self.history = history;
        self.remove_again();

        std::mem::swap(&mut self.entries, &mut self.spare_entries);
        let mut old = self.spare_entries.drain(..).peekable();
        let gone = |entry: Entry| Entry::gone(entry.entity);
        for (entity, state) in seen {
            while let Some(entry) = old.next_if(|entry| entry.entity < *entity) {
                self.entries.push(gone(entry));
            }
            let (pending, priority) = match old.next_if(|entry| entry.entity == *entity) {
                Some(Entry { state: Some(was), pending, priority, .. }) => {
                    (pending | state.changes(&was), priority)
                }
                _ => (Fields::RESET, 0),
            };
            self.entries.push(Entry { entity: *entity, state: Some(*state), pending, priority });
        }
        self.entries.extend(old.map(gone));
    }

    /// `SVFTE_EmitPacketEntities`. Writes what fits in `room`, starting with what the last packet put off. The viewer's own
    /// entity always goes, since it predicts from that.
    pub(crate) fn write(
        &mut self,
        dialect: Dialect,
        (time, poses): (f32, &[(EntityId, Pose)]),
        viewer: ViewerId,
        room: usize,
        out: &mut Vec<u8>,
    ) {
        // Entries must rise, so the high ones, whose turn comes first, are written aside.
        self.spare_bytes.iter_mut().for_each(Vec::clear);
        let [low_bytes, high_bytes] = &mut self.spare_bytes;
        if !std::mem::replace(&mut self.is_started, true) {
            EntityUpdate::Clear.write(&mut Writer::new(dialect, low_bytes));
            // What earlier packets carried no longer matters, whether or not they arrive.
            self.history.forget_all_but_last();
            self.history.record(Carried::Clearing);
        }
        let first = self.put_off.take();
        let split = self.entries.partition_point(|entry| Some(entry.entity) < first);
        let (low, high) = self.entries.split_at_mut(split);
        let whole = room.saturating_sub(FRAMING + OWN_ENTITY);
        let mut left = whole;
        for (entries, out) in [(high, &mut *high_bytes), (low, &mut *low_bytes)] {
            for entry in entries.iter_mut().filter(|it| !it.pending.is_empty()) {
                let (entity, mark) = (entry.entity, out.len());
                let is_own = entity == viewer.entity();
                if self.put_off.is_some() && !is_own {
                    continue;
                }
                let posed = poses.binary_search_by_key(&entity, |it| it.0).ok();
                let update = match &entry.state {
                    Some(state) => {
                        let delta = EntityDelta::new(dialect, state, entry.pending);
                        let delta = posed.map_or(delta, |at| delta.with_pose(&poses[at].1));
                        EntityUpdate::Delta(entity, delta)
                    }
                    None => EntityUpdate::Remove(entity),
                };
                update.write(&mut Writer::new(dialect, out));
                match left.checked_sub(if is_own { 0 } else { out.len() - mark }) {
                    // A pose may be longer than any packet's room.
                    None if posed.is_some() && left == whole => left = 0,
                    Some(rest) => left = rest,
                    None => {
                        out.truncate(mark);
                        self.put_off = Some(entity);
                        continue;
                    }
                }
                self.history.record(match entry.state {
                    Some(_) => Carried::Update(entity, entry.pending),
                    None => Carried::Removal(entity),
                });
                entry.pending = Fields::empty();
            }
        }
        low_bytes.append(high_bytes);
        let start = out.len();
        Svc::UpdateEntities { time, updates: List::of_written(dialect, low_bytes) }
            .encode(dialect, out);
        self.entries.retain(|entry| entry.state.is_some() || !entry.pending.is_empty());
        self.appetite = if self.put_off.is_some() { usize::MAX } else { out.len() - start };
    }

    /// `EntityFrame5_WriteFrame`. Writes what fits in `room`, the most urgent first: the viewer's own
    /// entity, and then those that have waited, sooner if they are near or look quite different.
    pub(crate) fn write_frame(
        &mut self,
        [frame, sequence]: [u32; 2],
        viewer: ViewerId,
        room: usize,
        out: &mut Vec<u8>,
    ) {
        const DIALECT: Dialect = Dialect::DARKPLACES;
        const NEAR: f32 = 1024.0;
        let striking =
            Fields::RESET | Fields::MODEL | Fields::TAG | Fields::FLAGS | Fields::COLORMAP;
        let own = self.entries.binary_search_by_key(&viewer.entity(), |entry| entry.entity).ok();
        let eye = own.and_then(|at| self.entries[at].state).unwrap_or_default().origin;
        let (order, bytes) = (&mut self.spare_order, &mut self.spare_bytes[0]);
        order.clear();
        for (at, entry) in (0..).zip(&mut self.entries).filter(|it| !it.1.pending.is_empty()) {
            let is_near = entry
                .state
                .as_ref()
                .is_some_and(|it| it.tag_entity != 0 || it.origin.distance(eye) < NEAR);
            let gain = 1 + u8::from(is_near) + u8::from(entry.pending.intersects(striking));
            entry.priority = entry.priority.saturating_add(gain).min(u8::MAX - 1);
            order.push((
                Reverse(if own == Some(at as usize) { u8::MAX } else { entry.priority }),
                at,
            ));
        }
        order.sort_unstable();

        bytes.clear();
        self.appetite = 0;
        for &(_, at) in &*order {
            let (entry, mark) = (&mut self.entries[at as usize], bytes.len());
            let delta = entry.state.map(|state| EntityDelta::new(DIALECT, &state, entry.pending));
            let (update, carried) = match delta {
                Some(delta) => (
                    FrameEntry::Delta(entry.entity, delta),
                    Carried::Update(entry.entity, entry.pending),
                ),
                None => (FrameEntry::Remove(entry.entity), Carried::Removal(entry.entity)),
            };
            if delta.is_none_or(|delta| !delta.fields().is_empty()) {
                update.write(&mut Writer::new(DIALECT, bytes));
                if bytes.len() + FRAMING + 2 > room {
                    bytes.truncate(mark);
                    self.appetite = usize::MAX;
                    break;
                }
                self.history.record(carried);
            }
            (entry.pending, entry.priority) = (Fields::empty(), 0);
        }
        self.appetite = self.appetite.max(bytes.len() + FRAMING + 2);
        Svc::Entities { frame, sequence, entries: List::of_written(DIALECT, bytes) }
            .encode(DIALECT, out);
        self.entries.retain(|entry| entry.state.is_some() || !entry.pending.is_empty());
    }

    fn make_up_for(&mut self, lost: Carried) {
        let find = |entity| self.entries.binary_search_by_key(&entity, |entry| entry.entity);
        match lost {
            Carried::Clearing => self.restart(),
            Carried::Update(entity, fields) => {
                find(entity).into_iter().for_each(|at| self.entries[at].pending |= fields);
            }
            Carried::Removal(entity) => {
                if find(entity).is_err() {
                    self.unremoved.push(entity);
                }
            }
        }
    }

    /// All at once, since inserting each in its place would be quadratic.
    fn remove_again(&mut self) {
        if !self.unremoved.is_empty() {
            self.entries.extend(self.unremoved.drain(..).map(Entry::gone));
            self.entries.sort_unstable_by_key(|entry| entry.entity);
            self.entries.dedup_by_key(|entry| entry.entity);
        }
    }
}

impl Entry {
    fn gone(entity: EntityId) -> Self {
        Self { entity, state: None, pending: Fields::all(), priority: u8::MAX / 2 }
    }
}
