//! The queue through which a game tells delivery what to read again.

use bitflags::bitflags;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{EntityId, SendFlags, ViewerId};

bitflags! {
    /// Which parts of a slot may have changed.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Aspects: u8 {
        const FACTS = 1;
        const LEAVES = 2;
        const SEND_FLAGS = 4;
        const ANY_FIELD = 7;
        const SPAWNED = 8;
    }
}

/// What has happened to a game's entities since delivery last asked.
///
/// A game may keep one of its own for builtins to write to, and [`append`](Self::append) it in
/// [`Program::drain_changes`](crate::Program::drain_changes). Repeats are merged, so the queue
/// stays bounded however long it waits.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    everything: bool,
    /// Whether `everything` is all that the game ever says.
    is_silent: bool,
    /// The slots whose entry in `aspects` is not empty.
    touched: Vec<EntityId>,
    aspects: Vec<Aspects>,
    needed: IndexMap<(EntityId, Option<ViewerId>), SendFlags, FxBuildHasher>,
}

impl Changes {
    /// An empty queue.
    pub fn new() -> Self {
        Self::default()
    }

    /// Anything may have changed, of any slot. Every slot is read again, so this suits a rare
    /// upheaval, and it does not stand for [`spawned`](Self::spawned).
    #[inline]
    pub fn everything(&mut self) {
        self.everything = true;
    }

    /// Anything may have changed of this slot. Report a freed entity this way.
    #[inline]
    pub fn entity(&mut self, entity: EntityId) {
        self.note(entity, Aspects::ANY_FIELD);
    }

    /// The slot has a new entity, which takes no part in a packet that is under way. A viewer that
    /// still holds the slot's last entity keeps the slot, and is sent the new one with every bit.
    #[inline]
    pub fn spawned(&mut self, entity: EntityId) {
        self.spawned_unflagged(entity);
        self.send_needed(entity, SendFlags::ALL, None);
    }

    /// As [`spawned`](Self::spawned), but a viewer that still holds the slot gets only the new
    /// entity's own `SendFlags`. That is FTE's rule, which a QuakeC program expects.
    #[inline]
    pub fn spawned_unflagged(&mut self, entity: EntityId) {
        self.note(entity, Aspects::all());
    }

    /// The slot's [`Facts`](crate::Facts) may have changed.
    #[inline]
    pub fn facts(&mut self, entity: EntityId) {
        self.note(entity, Aspects::FACTS);
    }

    /// The slot was linked, so its [`Leaves`](crate::Leaves) may have changed.
    #[inline]
    pub fn linked(&mut self, entity: EntityId) {
        self.note(entity, Aspects::LEAVES);
    }

    /// The slot's `SendFlags` or `Version` may have changed.
    #[inline]
    pub fn send_flags(&mut self, entity: EntityId) {
        self.note(entity, Aspects::SEND_FLAGS);
    }

    /// `setsendneeded`: adds to the bits kept for one viewer, or with `None` for all of them.
    pub fn send_needed(&mut self, entity: EntityId, flags: SendFlags, viewer: Option<ViewerId>) {
        *self.needed.entry((entity, viewer)).or_default() |= flags;
    }

    /// Moves all that is in `other` into this queue.
    #[inline]
    pub fn append(&mut self, other: &mut Self) {
        if !other.is_empty() {
            self.move_from(other);
        }
    }

    /// Whether nothing is queued.
    #[inline]
    pub fn is_empty(&self) -> bool {
        usize::from(self.everything) | self.touched.len() | self.needed.len() == 0
    }

    #[inline(never)]
    fn move_from(&mut self, other: &mut Self) {
        self.everything |= other.take_everything();
        for (entity, aspects) in other.take_touched() {
            self.note(entity, aspects);
        }
        for ((entity, viewer), flags) in other.take_needed() {
            self.send_needed(entity, flags, viewer);
        }
    }

    #[inline]
    fn note(&mut self, entity: EntityId, aspects: Aspects) {
        if entity.index() >= self.aspects.len() {
            self.aspects.resize(entity.index() + 1, Aspects::empty());
        }
        let noted = &mut self.aspects[entity.index()];
        if noted.is_empty() {
            self.touched.push(entity);
        }
        *noted |= aspects;
    }

    pub(crate) fn stay_silent(&mut self) {
        (self.everything, self.is_silent) = (true, true);
    }

    pub(crate) fn take_silence(&mut self) -> bool {
        std::mem::take(&mut self.is_silent)
    }

    pub(crate) fn take_everything(&mut self) -> bool {
        std::mem::take(&mut self.everything)
    }

    #[inline]
    pub(crate) fn take_touched(&mut self) -> impl Iterator<Item = (EntityId, Aspects)> {
        let aspects = &mut self.aspects;
        self.touched.drain(..).map(|entity| (entity, std::mem::take(&mut aspects[entity.index()])))
    }

    pub(crate) fn take_needed(
        &mut self,
    ) -> impl Iterator<Item = ((EntityId, Option<ViewerId>), SendFlags)> {
        self.needed.drain(..)
    }
}
