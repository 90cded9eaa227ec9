//! Delivery for a game that reports no changes. Each slot is read again in its turn, which comes to
//! the same as reading them all after each callback, at a cost that follows their number.

use super::Network;
use super::set::Walk;
use crate::game::{Aspects, EntityId, Program, Sight};
use crate::view::{LiveScene, MAX_TAG_LINKS};

impl Network {
    /// As [`look`](Self::look).
    pub(super) fn look_polling<G>(&mut self, game: &mut G, index: usize) -> Result<(), G::Error>
    where
        G: Program + Sight,
    {
        self.aim(game, index);
        let (viewer, mut has_called) = (self.viewers[index].id, false);
        let mut walk = Walk::new(self.table.slots());
        while let Some(entity) = walk.next(|_| !0).filter(|it| it.index() < self.table.slots()) {
            if has_called {
                self.poll(game, entity);
            }
            let mut takes_part = true;
            if self.table.customizing.contains(entity) && !self.is_newborn(entity) {
                (takes_part, has_called) = (game.customize(entity, viewer)?, true);
                self.catch_up(game);
            }
            if has_called {
                self.poll(game, viewer.entity());
                let mut link = Some(entity);
                for _ in 0..=MAX_TAG_LINKS {
                    let Some(next) = link.filter(|it| it.index() < self.table.slots()) else {
                        break;
                    };
                    self.poll(game, next);
                    link = self.table.facts(next).tag_entity;
                }
            }
            takes_part = takes_part && self.look_at(game, index, entity);
            self.absent.set(entity, !takes_part);
        }
        Ok(())
    }

    /// Takes what a game has to say after a callback, short of reading every slot.
    #[inline(never)]
    pub(super) fn catch_up<G: Program + Sight>(&mut self, game: &mut G) {
        game.drain_changes(&mut self.changes);
        self.changes.take_everything();
        self.apply_changes(game, None);
    }

    #[inline(never)]
    pub(super) fn poll<G: Program + Sight>(&mut self, game: &mut G, entity: EntityId) {
        if entity.index() < self.table.slots() {
            self.reread(&LiveScene(game), entity, Aspects::ANY_FIELD);
        }
    }
}
