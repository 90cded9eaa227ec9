//! Viewers at the far end of a link that loses packets and limits their size.

use super::Network;
use super::viewer::Viewer;
use crate::game::{EntityId, SendFlags, ViewerId};
use crate::history::History;

/// What a remote viewer's next packet is called, and what it can hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terms {
    /// The number by which the packet will be [acknowledged](Network::acknowledge).
    pub sequence: u32,
    /// The bytes for updates and removals, each of which takes [`ENTRY`](Self::ENTRY) more than its
    /// data. The viewer's own entity and one other always go, so that none starves.
    pub room: usize,
    /// Whether the client runs the client program. Without it every entity is an ordinary one.
    pub runs_program: bool,
}

impl Terms {
    /// The room that naming an entity takes.
    pub const ENTRY: usize = 3;
    /// The longest update that can be sent. See [`Network::oversized`].
    pub const MAX_UPDATE: usize = 16_384;

    /// A packet for a client that runs the client program.
    pub const fn new(sequence: u32, room: usize) -> Self {
        Self { sequence, room, runs_program: true }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Carried {
    Bits(SendFlags),
    Removal,
}

#[derive(Debug, Clone)]
pub(super) struct Link {
    pub terms: Terms,
    history: History<(EntityId, Carried)>,
    /// What is left of the current packet's room.
    left: usize,
    /// Whether the current packet has an entry for any entity but the viewer's own.
    has_other: bool,
    /// The first entity that did not fit, at which the next packet starts.
    pub put_off: Option<EntityId>,
    pub oversized: Vec<(EntityId, usize)>,
}

impl Network {
    /// Sets the terms of a watching viewer's next packet. From the first call on it is *remote*:
    ///
    /// - what does not fit in a packet is put off, and the next packet starts with it;
    /// - what a packet carried is sent again unless it is [acknowledged](Self::acknowledge);
    /// - [`Program::show`](crate::Program::show) is told of the ordinary entities that it sees.
    pub fn set_terms(&mut self, viewer: ViewerId, terms: Terms) {
        let Ok(seat) = self.seat(viewer) else { return };
        self.table.judge_every_entity();
        let viewer = &mut self.viewers[seat];
        if viewer.runs_program() != terms.runs_program {
            *viewer = Viewer::new(viewer.id, &self.table.judged);
        } else if viewer.link.is_none() {
            viewer.stale.add_all(&self.table.judged, self.table.slots());
        }
        let link = viewer.link.get_or_insert_with(|| Link {
            terms,
            history: History::default(),
            left: 0,
            has_other: false,
            put_off: None,
            oversized: Vec::new(),
        });
        link.terms = terms;
    }

    /// Notes that packet `sequence` has reached a remote viewer. Earlier packets that were not
    /// acknowledged count as lost, as does any that is 64 packets old: their bits and removals are
    /// sent again.
    pub fn acknowledge(&mut self, viewer: ViewerId, sequence: u32) {
        let Ok(seat) = self.seat(viewer) else { return };
        let viewer = &mut self.viewers[seat];
        if let Some(mut link) = viewer.link.take() {
            link.history.acknowledge(sequence, |lost| viewer.make_up_for(lost));
            viewer.link = Some(link);
        }
    }

    /// Whether a remote viewer's last packet put anything off for lack of room.
    pub fn overflowed(&self, viewer: ViewerId) -> bool {
        self.viewer(viewer).and_then(|viewer| viewer.link.as_ref()?.put_off).is_some()
    }

    /// The entities whose update for a remote viewer's last packet was longer than
    /// [`Terms::MAX_UPDATE`], each with that length. They count as having refused.
    pub fn oversized(&self, viewer: ViewerId) -> impl Iterator<Item = (EntityId, usize)> {
        let link = self.viewer(viewer).and_then(|viewer| viewer.link.as_ref());
        link.into_iter().flat_map(|link| link.oversized.iter().copied())
    }
}

impl Viewer {
    #[inline]
    pub fn runs_program(&self) -> bool {
        self.link.as_ref().is_none_or(|link| link.terms.runs_program)
    }

    /// Opens a packet. Gives the entity that it starts with, if the last one put any off.
    pub fn open_packet(&mut self) -> Option<EntityId> {
        let mut link = self.link.take()?;
        link.history.begin(link.terms.sequence, |lost| self.make_up_for(lost));
        (link.left, link.has_other) = (link.terms.room, false);
        link.oversized.clear();
        self.link.insert(link).put_off.take()
    }

    /// Whether the packet takes nothing more of this entity, however short.
    #[inline]
    pub fn is_full_for(&self, entity: EntityId) -> bool {
        self.link.as_ref().is_some_and(|link| link.put_off.is_some() && entity != self.id.entity())
    }

    /// Whether an update can never be sent, which is then noted.
    #[inline]
    pub fn is_oversized(&mut self, entity: EntityId, bytes: usize) -> bool {
        let link = self.link.as_mut().filter(|_| bytes > Terms::MAX_UPDATE);
        link.map(|link| link.oversized.push((entity, bytes))).is_some()
    }

    /// Takes room for an entry and records it, or finds the packet full.
    #[inline]
    pub fn fits(&mut self, entity: EntityId, carried: Carried, bytes: usize) -> bool {
        let Some(link) = &mut self.link else { return true };
        let size = Terms::ENTRY + bytes;
        if entity != self.id.entity() {
            if link.put_off.is_some() || link.has_other && size > link.left {
                link.put_off.get_or_insert(entity);
                return false;
            }
            link.has_other = true;
        }
        link.left = link.left.saturating_sub(size);
        link.history.record((entity, carried));
        true
    }

    fn make_up_for(&mut self, (entity, carried): (EntityId, Carried)) {
        match carried {
            Carried::Bits(flags) => self.owe(entity, flags),
            // Whatever has been sent for the slot since may have landed on the old entity.
            Carried::Removal => {
                self.release(entity);
                self.owed_removal.insert(entity);
            }
        }
    }
}
