//! What is kept for one watching viewer.

use std::ops::Range;

use super::link::{Carried, Link, Terms};
use super::owed::Owed;
use super::set::EntitySet;
use crate::game::{EntityId, SendFlags, ViewerId};
use crate::view::View;

#[derive(Debug, Clone)]
pub(super) struct Viewer {
    pub id: ViewerId,
    /// The view of its last packet.
    pub view: View,
    /// The senders that it could see when each was last judged.
    pub seen: EntitySet,
    /// The ordinary entities that it could see when each was last judged, if it is shown any.
    pub shown: EntitySet,
    pub is_shown_any: bool,
    /// The entities to judge again for its next packet.
    pub stale: EntitySet,
    pub held: EntitySet,
    /// Only held entities have any, since the others get every bit.
    pub owed: Owed,
    /// Entities that it does not hold, though its client may: their removal was lost or put off.
    pub owed_removal: EntitySet,
    /// `Some` once it is remote.
    pub link: Option<Link>,
    /// Its entries among this frame's, or `None` if it has had no packet in this frame.
    pub packet: Option<Range<usize>>,
}

impl Viewer {
    pub(super) fn new(id: ViewerId, judged: &EntitySet) -> Self {
        Self {
            id,
            view: View::blind(id),
            seen: EntitySet::default(),
            shown: EntitySet::default(),
            is_shown_any: false,
            stale: judged.clone(),
            held: EntitySet::default(),
            owed: Owed::default(),
            owed_removal: EntitySet::default(),
            link: None,
            packet: None,
        }
    }

    /// Keeps bits for a later packet.
    #[inline]
    pub(super) fn owe(&mut self, entity: EntityId, flags: SendFlags) {
        if self.held.contains(entity) {
            self.owed.add(entity, flags);
        }
    }

    pub(super) fn release(&mut self, entity: EntityId) {
        self.held.remove(entity);
        self.owed.take(entity);
    }

    #[inline]
    pub(super) fn runs_csqc(&self) -> bool {
        self.link.as_ref().is_none_or(|link| link.terms.runs_csqc)
    }

    /// Opens a packet. Gives the entity that it starts with, if the last one put any off.
    pub(super) fn open_packet(&mut self) -> Option<EntityId> {
        let mut link = self.link.take()?;
        link.history.begin(link.terms.sequence, |lost| self.make_up_for(lost));
        (link.left, link.has_other) = (link.terms.room, false);
        link.oversized.clear();
        self.link.insert(link).put_off.take()
    }

    /// Whether the packet takes nothing more, however short, but of the viewer's own entity.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.put_off.is_some())
    }

    /// Whether an update can never be sent, which is then noted.
    #[inline]
    pub(super) fn is_oversized(&mut self, entity: EntityId, bytes: usize) -> bool {
        let link = self.link.as_mut().filter(|_| bytes > Terms::MAX_UPDATE);
        link.map(|link| link.oversized.push((entity, bytes))).is_some()
    }

    /// Takes room for an entry and records it, or finds the packet full.
    #[inline]
    pub(super) fn fits(&mut self, entity: EntityId, carried: Carried, bytes: usize) -> bool {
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

    pub(super) fn make_up_for(&mut self, (entity, carried): (EntityId, Carried)) {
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
