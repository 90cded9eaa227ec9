//! A frame's updates for all viewers, as ranges into one buffer.

use std::ops::Range;

use crate::game::EntityId;

/// Once a frame's updates have this many bytes, for all viewers together, the rest wait.
const MAX_BYTES: usize = 128 << 20;

/// An entity sent to a viewer, or taken from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Update<'a> {
    /// The entity is new to the viewer, or has changed.
    Send {
        /// Which entity.
        entity: EntityId,
        /// What its `SendEntity` wrote.
        data: &'a [u8],
    },
    /// The viewer no longer holds the entity.
    Remove {
        /// Which entity.
        entity: EntityId,
    },
}

#[derive(Debug, Clone, Default)]
pub(super) struct Outbox {
    /// Each entity with its part of `bytes`, or with none for a removal.
    entries: Vec<(EntityId, Option<Range<usize>>)>,
    bytes: Vec<u8>,
}

impl Outbox {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.bytes.clear();
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.bytes.len() >= MAX_BYTES
    }

    #[inline]
    pub(super) fn send(&mut self, entity: EntityId, data: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(data);
        self.entries.push((entity, Some(start..self.bytes.len())));
    }

    pub(super) fn remove(&mut self, entity: EntityId) {
        self.entries.push((entity, None));
    }

    /// The data of these entries, end to end.
    pub(super) fn bytes(&self, entries: Range<usize>) -> &[u8] {
        let mut parts = self.entries[entries].iter().filter_map(|(_, part)| part.clone());
        let first = parts.next().unwrap_or_default();
        &self.bytes[first.start..parts.next_back().unwrap_or(first).end]
    }

    #[inline]
    pub(super) fn updates(
        &self,
        entries: Range<usize>,
    ) -> impl ExactSizeIterator<Item = Update<'_>> {
        self.entries[entries].iter().cloned().map(|(entity, part)| match part {
            Some(part) => Update::Send { entity, data: &self.bytes[part] },
            None => Update::Remove { entity },
        })
    }
}
