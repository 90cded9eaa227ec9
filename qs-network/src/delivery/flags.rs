//! The two ends of a frame: reading `SendFlags`, and clearing it.

use super::set::{self, EntitySet, Walk};
use super::table::Table;
use crate::game::{EntityId, Program, SendFlags};

#[derive(Debug, Clone, Default)]
pub(super) struct Flags {
    /// Every slot that may have `SendFlags` or a changed `Version`. No other is ever read.
    pub suspects: EntitySet,
    /// The entities that have bits in this frame.
    pub flagged: EntitySet,
    /// Their bits, in order and with no gaps, so that they stay in the cache for all viewers.
    bits: Vec<SendFlags>,
    /// For each block of `flagged`, where its part of `bits` starts.
    starts: Vec<u16>,
    /// The highest entity whose `SendFlags` was not zero as this frame began.
    highest: Option<EntityId>,
}

impl Flags {
    /// The bits that `entity` had as this frame began.
    #[inline]
    pub(super) fn of(&self, entity: EntityId) -> SendFlags {
        let (at, bit) = set::place(entity);
        let block = self.flagged.block(at);
        if block & bit == 0 {
            return SendFlags::NONE;
        }
        self.bits[usize::from(self.starts[at]) + (block & (bit - 1)).count_ones() as usize]
    }

    pub(super) fn any(&self) -> bool {
        self.highest.is_some()
    }

    pub(super) fn read(&mut self, game: &impl Program, table: &Table) {
        self.highest = None;
        self.bits.clear();
        self.starts.clear();
        for at in 0..set::blocks(table.slots()) {
            self.starts.push(self.bits.len() as u16);
            let mut flagged = 0;
            for (entity, bit) in set::members(at, self.suspects.block(at) & table.live.block(at)) {
                let Some(flags) = game.send_flags(entity) else {
                    self.suspects.set(entity, game.version_changed(entity));
                    continue;
                };
                self.highest = Some(entity);
                if !flags.is_empty() {
                    flagged |= bit;
                    self.bits.push(flags);
                }
            }
            *self.flagged.block_mut(at) = flagged;
        }
    }

    /// Free slots take part too, as on FTE.
    pub(super) fn clear(&mut self, game: &mut impl Program) {
        let Some(highest) = self.highest.min(game.last_entity()) else { return };
        let mut walk = Walk::new(highest.index() + 1);
        while let Some(entity) = walk.next(|at| self.suspects.block(at)).filter(|&e| e <= highest) {
            if game.version_changed(entity) {
                game.adopt_version(entity);
            } else {
                game.clear_send_flags(entity);
                self.suspects.remove(entity);
            }
        }
    }
}
