//! The animation states that one client has yet to be told of.
//!
//! The game gives each state once, so the latest is kept here for as long as the level lasts.

use std::collections::VecDeque;

use crate::history::History;
use crate::protocol::{AnimationState, Dialect, Item, List, Svc, Writer};
use crate::{EntityId, Update};

/// The room for the message's own bytes, and for its longest entry.
const FRAMING: usize = 3;
const ENTRY: usize = 27;

#[derive(Debug, Clone, Copy, Default)]
struct Slot {
    state: Option<AnimationState>,
    /// Whether its last update was not a removal, which makes a client forget the state.
    is_held: bool,
    is_pending: bool,
}

#[derive(Clone, Debug, Default)]
struct Slots {
    /// By entity.
    slots: Vec<Slot>,
    /// Oldest first, so that none starves.
    pending: VecDeque<EntityId>,
}

#[derive(Clone, Debug, Default)]
pub(in crate::wire) struct Animations {
    slots: Slots,
    /// How many bytes the last packet took, or `usize::MAX` if it wanted more.
    pub appetite: usize,
    history: History<EntityId>,
    spare_bytes: Vec<u8>,
}

impl Animations {
    pub(crate) fn set(&mut self, entity: EntityId, state: AnimationState) {
        self.slots.get(entity).state = Some(state);
        self.slots.queue(entity);
    }

    /// Notes an update that the current packet carries.
    pub(crate) fn follow(&mut self, update: Update<'_>) {
        match update {
            Update::Remove { entity } => self.slots.get(entity).is_held = false,
            Update::Send { entity, .. } => {
                if !std::mem::replace(&mut self.slots.get(entity).is_held, true) {
                    self.slots.queue(entity);
                }
            }
        }
    }

    pub(crate) fn acknowledge(&mut self, sequence: u32) {
        self.history.acknowledge(sequence, |lost| self.slots.queue(lost));
    }

    /// Writes the states that fit in `room`, and at least one.
    pub(crate) fn write(
        &mut self,
        dialect: Dialect,
        sequence: u32,
        room: usize,
        out: &mut Vec<u8>,
    ) {
        self.history.begin(sequence, |lost| self.slots.queue(lost));
        let (entries, start) = (&mut self.spare_bytes, out.len());
        entries.clear();
        while (entries.is_empty() || FRAMING + entries.len() + ENTRY <= room)
            && let Some(entity) = self.slots.pending.pop_front()
        {
            let slot = self.slots.get(entity);
            slot.is_pending = false;
            if let Some(state) = slot.state.filter(|_| slot.is_held) {
                (entity, state).write(&mut Writer::new(dialect, entries));
                self.history.record(entity);
            }
        }
        if !entries.is_empty() {
            Svc::Animation { states: List::of_written(dialect, entries) }.encode(dialect, out);
        }
        self.appetite = if self.slots.pending.is_empty() { out.len() - start } else { usize::MAX };
    }
}

impl Slots {
    fn get(&mut self, entity: EntityId) -> &mut Slot {
        self.slots.resize(self.slots.len().max(entity.index() + 1), Slot::default());
        &mut self.slots[entity.index()]
    }

    fn queue(&mut self, entity: EntityId) {
        if !std::mem::replace(&mut self.get(entity).is_pending, true) {
            self.pending.push_back(entity);
        }
    }
}
