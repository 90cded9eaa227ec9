//! The two ends of a frame: reading `SendFlags`, and clearing it.

use super::set::{EntitySet, Walk};
use super::table::Table;
use crate::game::{EntityId, Program, SendFlags};

#[derive(Debug, Clone, Default)]
pub(super) struct Flags {
    /// Every slot that may have `SendFlags` or a changed `Version`. No other is ever read.
    pub suspects: EntitySet,
    /// The entities that have bits in this frame.
    pub flagged: EntitySet,
    /// Their bits, by entity number. All viewers share them.
    bits: Vec<SendFlags>,
    /// The highest entity whose `SendFlags` was not zero as this frame began.
    highest: Option<EntityId>,
}

impl Flags {
    /// The bits that `entity` had as this frame began.
    #[inline]
    pub fn of(&self, entity: EntityId) -> SendFlags {
        if self.flagged.contains(entity) { self.bits[entity.index()] } else { SendFlags::NONE }
    }

    pub fn any(&self) -> bool {
        self.highest.is_some()
    }

    pub fn read(&mut self, game: &impl Program, table: &Table) {
        self.flagged.clear();
        self.highest = None;
        self.bits.resize(table.slots(), SendFlags::NONE);
        let mut walk = Walk::new(table.slots());
        while let Some(entity) = walk.next(|at| self.suspects.block(at) & table.live.block(at)) {
            match game.send_flags(entity) {
                Some(flags) => {
                    self.flagged.set(entity, !flags.is_empty());
                    self.bits[entity.index()] = flags;
                    self.highest = Some(entity);
                }
                None => self.suspects.set(entity, game.version_changed(entity)),
            }
        }
    }

    /// Free slots take part too, as on FTE.
    pub fn clear(&mut self, game: &mut impl Program) {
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
