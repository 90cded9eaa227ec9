//! Sets of entities, and a walk over them that tolerates changes on the way.

use crate::game::EntityId;

pub(super) type Block = u64;
const BLOCK_BITS: usize = Block::BITS as usize;
const BLOCKS: usize = EntityId::MAX.index() / BLOCK_BITS + 1;

/// A set with room for every entity. It is a plain array, which a frame's inner loops gain by:
/// they start over from memory after each callback.
#[derive(Debug, Clone)]
pub(super) struct EntitySet([Block; BLOCKS]);

impl Default for EntitySet {
    fn default() -> Self {
        Self([0; BLOCKS])
    }
}

impl EntitySet {
    #[inline]
    pub(super) fn contains(&self, entity: EntityId) -> bool {
        self.0[entity.index() / BLOCK_BITS] >> (entity.index() % BLOCK_BITS) & 1 != 0
    }

    #[inline]
    pub(super) fn insert(&mut self, entity: EntityId) {
        self.set(entity, true);
    }

    #[inline]
    pub(super) fn remove(&mut self, entity: EntityId) {
        self.set(entity, false);
    }

    #[inline]
    pub(super) fn set(&mut self, entity: EntityId, member: bool) {
        let (block, bit) = (&mut self.0[entity.index() / BLOCK_BITS], entity.index() % BLOCK_BITS);
        *block = *block & !(1 << bit) | Block::from(member) << bit;
    }

    /// Empties a set whose members are all among the first `slots` slots.
    #[inline]
    pub(super) fn clear(&mut self, slots: usize) {
        self.0[..blocks(slots)].fill(0);
    }

    /// Adds the members of `other`, all of which are among the first `slots` slots.
    pub(super) fn add_all(&mut self, other: &Self, slots: usize) {
        self.add_blocks(&other.0[..blocks(slots)]);
    }

    pub(super) fn add_blocks(&mut self, others: &[Block]) {
        for (block, added) in self.0.iter_mut().zip(others) {
            *block |= added;
        }
    }

    /// The members among one machine word's worth of entities.
    #[inline]
    pub(super) fn block(&self, index: usize) -> Block {
        self.0[index]
    }

    #[inline]
    pub(super) fn block_mut(&mut self, index: usize) -> &mut Block {
        &mut self.0[index]
    }

    /// The members among the first `slots` slots, in order.
    #[inline]
    pub(super) fn iter(&self, slots: usize) -> impl Iterator<Item = EntityId> {
        let mut walk = Walk::new(slots);
        std::iter::from_fn(move || walk.next(|at| self.block(at)))
    }
}

/// How many blocks cover the first `slots` slots.
#[inline]
pub(super) fn blocks(slots: usize) -> usize {
    slots.div_ceil(BLOCK_BITS).min(BLOCKS)
}

/// The block that an entity is in, and its bit there.
#[inline]
pub(super) fn place(entity: EntityId) -> (usize, Block) {
    (entity.index() / BLOCK_BITS, 1 << (entity.index() % BLOCK_BITS))
}

/// The entities that `bits` names in block `at`, in order, each with its bit.
#[inline]
pub(super) fn members(at: usize, mut bits: Block) -> impl Iterator<Item = (EntityId, Block)> {
    std::iter::from_fn(move || {
        let (first, bit) = (std::num::NonZero::new(bits)?, bits & bits.wrapping_neg());
        bits ^= bit;
        Some((EntityId::new((at * BLOCK_BITS) as u32 + first.trailing_zeros())?, bit))
    })
}

/// A walk in entity order that borrows nothing. Each step reads the sets as they then stand, so
/// what a callback does to later entities counts, and what it does to earlier ones does not.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    block: usize,
    /// The bits of the current block that are still to come.
    ahead: Block,
    blocks: usize,
}

impl Walk {
    /// A walk over at least the first `slots` slots.
    #[inline]
    pub(super) fn new(slots: usize) -> Self {
        Self { block: 0, ahead: !1, blocks: blocks(slots) }
    }

    /// The same walk, from `first` on.
    pub(super) fn starting_at(self, first: EntityId) -> Self {
        Self {
            block: first.index() / BLOCK_BITS,
            ahead: !0 << (first.index() % BLOCK_BITS),
            ..self
        }
    }

    /// The next member of the set whose blocks `members` gives.
    #[inline]
    pub(super) fn next(&mut self, members: impl Fn(usize) -> Block) -> Option<EntityId> {
        let (mut block, mut ahead) = (self.block, self.ahead);
        while block < self.blocks {
            let bits = members(block) & ahead;
            if bits != 0 {
                let bit = bits.trailing_zeros();
                (self.block, self.ahead) = (block, !1 << bit);
                return EntityId::new((block * BLOCK_BITS) as u32 + bit);
            }
            (block, ahead) = (block + 1, !0);
        }
        None
    }
}
