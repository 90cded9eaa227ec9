//! One viewer's packet: first who is seen, then what is sent and removed.
//!
//! Callbacks may change anything, so the table is brought up to date after each. `index` is the
//! viewer's place in `Network::viewers`.

use super::Network;
use super::link::Carried;
use super::set::{self, Block, Walk};
use super::viewer::Viewer;
use crate::game::{EntityId, Program, SendFlags, Sight};

impl Network {
    pub(super) fn build_packet<G>(&mut self, game: &mut G, index: usize) -> Result<(), G::Error>
    where
        G: Program + Sight,
    {
        game.begin_packet(self.viewers[index].id)?;
        self.sync(game);
        if std::mem::take(&mut self.any_newborn) {
            self.newborn.clear(self.table.slots());
        }
        let start = self.outbox.len();
        if self.polls {
            self.look_polling(game, index)?;
            self.emit::<G, true>(game, index)?;
            self.sync(game);
        } else {
            self.look(game, index)?;
            self.emit::<G, false>(game, index)?;
        }
        game.end_packet(self.viewers[index].id);
        self.viewers[index].packet = Some(start..self.outbox.len());
        Ok(())
    }

    /// The second pass: every `SendEntity` and removal.
    fn emit<G: Program + Sight, const POLLS: bool>(
        &mut self,
        game: &mut G,
        index: usize,
    ) -> Result<(), G::Error> {
        let (walk, own) = (Walk::new(self.table.slots()), self.viewers[index].id.entity());
        let Some(first) = self.viewers[index].open_packet() else {
            return self.emit_part::<G, POLLS>(game, index, walk, EntityId::MAX, None);
        };
        // A client predicts from its own entity, which therefore never waits its turn.
        self.emit_part::<G, POLLS>(game, index, walk.starting_at(own), own, None)?;
        self.emit_part::<G, POLLS>(game, index, walk.starting_at(first), EntityId::MAX, Some(own))?;
        match EntityId::new(first.get() - 1) {
            Some(last) => self.emit_part::<G, POLLS>(game, index, walk, last, Some(own)),
            None => Ok(()),
        }
    }

    fn emit_part<G: Program + Sight, const POLLS: bool>(
        &mut self,
        game: &mut G,
        index: usize,
        mut walk: Walk,
        last: EntityId,
        except: Option<EntityId>,
    ) -> Result<(), G::Error> {
        loop {
            let viewer = &self.viewers[index];
            let due = |at| self.due(viewer, at) | if POLLS { viewer.held.block(at) } else { 0 };
            let next = match !POLLS && !self.any_newborn && viewer.is_full() {
                true => walk.next(|at| due(at) & !self.only_waiting(viewer, at)),
                false => walk.next(due),
            };
            let Some(entity) = next.filter(|&it| it <= last) else { return Ok(()) };
            if POLLS {
                self.poll(game, entity);
                let (at, bit) = set::place(entity);
                if self.due(&self.viewers[index], at) & bit == 0 {
                    continue;
                }
            }
            let viewer = &self.viewers[index];
            if Some(entity) == except {
                continue;
            } else if viewer.owed_removal.contains(entity) {
                self.remove(index, entity);
            }
            let viewer = &self.viewers[index];
            if viewer.seen.contains(entity) && self.can_send(entity) {
                self.send::<G, POLLS>(game, index, entity)?;
            } else if viewer.held.contains(entity) {
                self.withdraw(index, entity, self.flags.of(entity));
            }
        }
    }

    /// The entities of block `at` that may have to be sent or removed.
    #[inline(always)]
    fn due(&self, viewer: &Viewer, at: usize) -> Block {
        let seen = viewer.seen.block(at) & !self.absent.block(at);
        let held = viewer.held.block(at);
        let entering_or_owed = seen & (!held | viewer.owed.block(at));
        let leaving = held & !seen & !self.table.no_remove.block(at);
        let flagged = held & self.flags.flagged.block(at);
        entering_or_owed | leaving | flagged | viewer.owed_removal.block(at)
    }

    /// Those among them for which a full packet changes nothing. In a crowd that is most.
    #[inline(always)]
    fn only_waiting(&self, viewer: &Viewer, at: usize) -> Block {
        let (own_at, own) = set::place(viewer.id.entity());
        let wanted = viewer.seen.block(at) & self.table.sending.block(at) & !self.absent.block(at);
        let has_news = viewer.held.block(at) & self.flags.flagged.block(at);
        wanted & !has_news & !viewer.owed_removal.block(at) & if at == own_at { !own } else { !0 }
    }

    #[inline]
    fn send<G, const POLLS: bool>(
        &mut self,
        game: &mut G,
        index: usize,
        entity: EntityId,
    ) -> Result<(), G::Error>
    where
        G: Program + Sight,
    {
        let viewer = &mut self.viewers[index];
        if viewer.is_full() && entity != viewer.id.entity() || self.outbox.is_full() {
            viewer.owe(entity, self.flags.of(entity));
            return Ok(());
        }
        let was_held = viewer.held.contains(entity);
        let kept = viewer.owed.take(entity) | self.flags.of(entity);
        let changed = if was_held { kept } else { SendFlags::ALL };
        // Held during the call, so that a `setsendneeded` from inside it is kept.
        viewer.held.insert(entity);
        self.message.clear();
        let agreed = game.send(entity, viewer.id, changed, &mut self.message)?;
        if POLLS {
            self.catch_up(game);
            self.poll(game, entity);
        } else {
            self.sync(game);
        }
        let (viewer, bytes) = (&mut self.viewers[index], self.message.len());
        let agreed = agreed && !viewer.is_oversized(entity, bytes);
        if agreed && viewer.fits(entity, Carried::Bits(changed), bytes) {
            self.outbox.send(entity, &self.message);
        } else if !was_held {
            viewer.release(entity);
        } else if agreed {
            viewer.owe(entity, changed);
        } else {
            self.withdraw(index, entity, SendFlags::ALL);
        }
        Ok(())
    }

    /// Takes a held entity from a viewer or, if it may not be removed, keeps `unsent` for later.
    fn withdraw(&mut self, index: usize, entity: EntityId, unsent: SendFlags) {
        let viewer = &mut self.viewers[index];
        if self.table.no_remove.contains(entity) {
            viewer.owe(entity, unsent);
        } else {
            viewer.release(entity);
            self.remove(index, entity);
        }
    }

    fn remove(&mut self, index: usize, entity: EntityId) {
        let viewer = &mut self.viewers[index];
        let fits = viewer.fits(entity, Carried::Removal, 0);
        viewer.owed_removal.set(entity, !fits);
        if fits {
            self.outbox.remove(entity);
        }
    }

    #[inline]
    pub(super) fn is_newborn(&self, entity: EntityId) -> bool {
        self.any_newborn && self.newborn.contains(entity)
    }

    #[inline]
    fn can_send(&self, entity: EntityId) -> bool {
        self.table.sending.contains(entity)
            && !self.absent.contains(entity)
            && !self.is_newborn(entity)
    }
}
