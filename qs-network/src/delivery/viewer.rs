//! What is kept for one watching viewer.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::remote::Link;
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
    /// The ordinary entities that it could see when each was last judged, if it is remote.
    pub shown: EntitySet,
    /// The entities to judge again for its next packet.
    pub stale: EntitySet,
    pub held: EntitySet,
    /// The keys of `owed_bits`.
    pub owed: EntitySet,
    /// Bits that were not sent in the frame that brought them. Only held entities have any, since
    /// the others get every bit. Most bits are sent at once, and never come here.
    owed_bits: FxHashMap<EntityId, SendFlags>,
    /// Entities that it does not hold, though its client may: their removal was lost or put off.
    pub owed_removal: EntitySet,
    /// `Some` once it is remote.
    pub link: Option<Link>,
    /// Its entries among this frame's, or `None` if it has had no packet in this frame.
    pub packet: Option<Range<usize>>,
}

impl Viewer {
    pub fn new(id: ViewerId, judged: &EntitySet) -> Self {
        Self {
            id,
            view: View::blind(id),
            seen: EntitySet::default(),
            shown: EntitySet::default(),
            stale: judged.clone(),
            held: EntitySet::default(),
            owed: EntitySet::default(),
            owed_bits: FxHashMap::default(),
            owed_removal: EntitySet::default(),
            link: None,
            packet: None,
        }
    }

    /// Keeps bits for a later packet.
    pub fn owe(&mut self, entity: EntityId, flags: SendFlags) {
        if self.held.contains(entity) && !flags.is_empty() {
            self.owed.insert(entity);
            *self.owed_bits.entry(entity).or_default() |= flags;
        }
    }

    #[inline]
    pub fn take_owed(&mut self, entity: EntityId) -> SendFlags {
        if !self.owed.contains(entity) {
            return SendFlags::NONE;
        }
        self.owed.remove(entity);
        self.owed_bits.remove(&entity).unwrap_or_default()
    }

    pub fn release(&mut self, entity: EntityId) {
        self.held.remove(entity);
        self.take_owed(entity);
    }
}
