//! The bits that a viewer was not sent in the frame that brought them.

use rustc_hash::FxHashMap;

use super::set::{Block, EntitySet};
use crate::game::{EntityId, SendFlags};

/// Most bits are sent at once, and never come here. In a crowd most wait, and then a search for
/// each would miss the cache. So the lowest bits, which are all that most games use, lie in order.
#[derive(Debug, Clone, Default)]
pub(super) struct Owed {
    any: EntitySet,
    /// By entity number, as far as any has been owed.
    low: Vec<u8>,
    /// Whether an entity is in `high`.
    has_high: EntitySet,
    high: FxHashMap<EntityId, SendFlags>,
}

impl Owed {
    #[inline]
    pub(super) fn contains(&self, entity: EntityId) -> bool {
        self.any.contains(entity)
    }

    /// The entities of a block that have any bits.
    #[inline]
    pub(super) fn block(&self, at: usize) -> Block {
        self.any.block(at)
    }

    #[inline]
    pub(super) fn add(&mut self, entity: EntityId, flags: SendFlags) {
        match (flags.pieces(), self.low.get_mut(entity.index())) {
            ([0, 0, 0], _) => return,
            ([bits @ ..256, 0, 0], Some(low)) => *low |= bits as u8,
            _ => self.add_any(entity, flags),
        }
        self.any.insert(entity);
    }

    #[inline(never)]
    fn add_any(&mut self, entity: EntityId, flags: SendFlags) {
        self.low.resize(self.low.len().max(entity.index() + 1), 0);
        match u8::try_from(flags.bits()) {
            Ok(bits) => self.low[entity.index()] |= bits,
            Err(_) => {
                self.has_high.insert(entity);
                *self.high.entry(entity).or_default() |= flags;
            }
        }
    }

    #[inline]
    pub(super) fn take(&mut self, entity: EntityId) -> SendFlags {
        if !self.any.contains(entity) {
            return SendFlags::NONE;
        }
        self.any.remove(entity);
        let mut flags = SendFlags::from_bits(std::mem::take(&mut self.low[entity.index()]).into());
        if self.has_high.contains(entity) {
            self.has_high.remove(entity);
            flags |= self.high.remove(&entity).unwrap_or_default();
        }
        flags
    }
}
