//! Sets of entities, and a walk over them that tolerates changes on the way.

use fixedbitset::{Block, FixedBitSet};

use crate::game::EntityId;

const BLOCK_BITS: usize = Block::BITS as usize;

/// A set with room for every entity, so that it never grows.
#[derive(Debug, Clone)]
pub(super) struct EntitySet(FixedBitSet);

impl Default for EntitySet {
    fn default() -> Self {
        Self(FixedBitSet::with_capacity(EntityId::MAX.index() + 1))
    }
}

impl EntitySet {
    #[inline]
    pub fn contains(&self, entity: EntityId) -> bool {
        self.0.contains(entity.index())
    }

    #[inline]
    pub fn insert(&mut self, entity: EntityId) {
        self.0.insert(entity.index());
    }

    #[inline]
    pub fn remove(&mut self, entity: EntityId) {
        self.0.remove(entity.index());
    }

    #[inline]
    pub fn set(&mut self, entity: EntityId, member: bool) {
        self.0.set(entity.index(), member);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds the members of `other`, all of which are among the first `slots` slots.
    pub fn add_all(&mut self, other: &Self, slots: usize) {
        let used = &other.0.as_slice()[..slots.div_ceil(BLOCK_BITS)];
        for (block, added) in self.0.as_mut_slice().iter_mut().zip(used) {
            *block |= added;
        }
    }

    /// The members among one machine word's worth of entities.
    #[inline]
    pub fn block(&self, index: usize) -> Block {
        self.0.as_slice()[index]
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = EntityId> {
        self.0.ones().filter_map(|index| EntityId::new(index as u32))
    }
}

/// A walk in entity order that borrows nothing. Each step reads the sets as they then stand, so
/// what a callback does to later entities counts, and what it does to earlier ones does not.
pub(super) struct Walk {
    block: usize,
    /// The bits of the current block that are still to come.
    ahead: Block,
    blocks: usize,
}

impl Walk {
    /// A walk over at least the first `slots` slots.
    #[inline]
    pub fn new(slots: usize) -> Self {
        Self { block: 0, ahead: !1, blocks: slots.div_ceil(BLOCK_BITS) }
    }

    /// The next member of the set whose blocks `members` gives.
    #[inline]
    pub fn next(&mut self, members: impl Fn(usize) -> Block) -> Option<EntityId> {
        while self.block < self.blocks {
            let bits = members(self.block) & self.ahead;
            if bits != 0 {
                let bit = bits.trailing_zeros();
                self.ahead = !1 << bit;
                return EntityId::new((self.block * BLOCK_BITS) as u32 + bit);
            }
            self.block += 1;
            self.ahead = !0;
        }
        None
    }
}
