//! The first pass of a packet: every `customizeentityforclient`, and every verdict that is no
//! longer good.

use super::Network;
use super::set::{self, Block};
use super::table::{PackedScene, Table};
use super::viewer::Viewer;
use crate::game::{EntityId, Program, Sight};
use crate::view;

/// The entities of one block that must be visited in their turn.
#[derive(Clone, Copy)]
struct Turns {
    /// For their `customizeentityforclient`.
    calls: Block,
    /// To be judged or shown.
    looks: Block,
}

impl Network {
    pub(super) fn look<G>(&mut self, game: &mut G, index: usize) -> Result<(), G::Error>
    where
        G: Program + Sight,
    {
        self.aim(game, index);
        self.judge_ahead(game, index);
        self.prefetch_sends(game, index);
        let viewer = self.viewers[index].id;
        for at in 0..set::blocks(self.table.slots()) {
            let (mut turns, mut ahead, mut absent) = (self.turns(index, at), Block::MAX, 0);
            while let Some((entity, bit)) =
                set::members(at, (turns.calls | turns.looks) & ahead).next()
            {
                ahead = bit.wrapping_neg() << 1;
                if turns.calls & bit != 0 {
                    absent |= if game.customize(entity, viewer)? { 0 } else { bit };
                    if self.sync_after(game, Some(entity)) {
                        turns = self.turns(index, at);
                    }
                }
                if turns.looks & !absent & bit != 0 && !self.look_at(game, index, entity) {
                    absent |= bit;
                }
            }
            *self.absent.block_mut(at) = absent;
        }
        Ok(())
    }

    /// Fixes the view for this packet, and outdates the verdicts that the move may have changed.
    pub(super) fn aim<G: Program + Sight>(&mut self, game: &mut G, index: usize) {
        let viewer = &mut self.viewers[index];
        self.spare_view.aim(game, viewer.id);
        let (old, new) = (&viewer.view, &self.spare_view);
        if old.pvs() == new.pvs() && old.view2() == new.view2() {
            return;
        }
        self.table.add_entities_between(old.pvs(), new.pvs(), &mut viewer.stale);
        if old.view2() != new.view2() {
            old.view2().into_iter().chain(new.view2()).for_each(|it| viewer.stale.insert(it));
        }
        std::mem::swap(&mut viewer.view, &mut self.spare_view);
    }

    /// Gives the verdicts that can be remembered, before any callback has run. That comes to the
    /// same as giving each in its turn: a callback that changes one outdates it again.
    #[inline(never)]
    fn judge_ahead<G: Program + Sight>(&mut self, game: &mut G, index: usize) {
        let (viewer, table) = (&mut self.viewers[index], &*self.table);
        let is_usual = view::sees_usual_dimensions(&table.facts(viewer.id.entity()));
        let cameras = [viewer.id.entity(), viewer.view.view2().unwrap_or(viewer.id.entity())];
        let cameras = cameras.map(set::place);
        for at in 0..set::blocks(table.slots()) {
            let due = viewer.stale.block(at) & !table.restless.block(at);
            if due == 0 {
                continue;
            }
            let own = cameras.iter().fold(0, |own, it| own | if it.0 == at { it.1 } else { 0 });
            let plain = if is_usual { due & table.plain.block(at) & !own } else { 0 };
            let mut visible = 0;
            for (entity, bit) in set::members(at, plain) {
                visible |= if viewer.view.sees_any(&table.few_leaves(entity)) { bit } else { 0 };
            }
            for (entity, bit) in set::members(at, due & !plain) {
                visible |= if viewer.may_see(table, game, entity) { bit } else { 0 };
            }
            viewer.remember(table, at, due, visible);
        }
    }

    #[inline(never)]
    fn prefetch_sends(&self, game: &impl Program, index: usize) {
        let viewer = &self.viewers[index];
        for at in 0..set::blocks(self.table.slots()) {
            let has_bits = viewer.owed.block(at) | self.flags.flagged.block(at);
            let due = viewer.seen.block(at) & (has_bits | !viewer.held.block(at));
            set::members(at, due).for_each(|(entity, _)| game.prefetch(entity));
        }
    }

    #[inline]
    fn turns(&self, index: usize, at: usize) -> Turns {
        let (viewer, table) = (&self.viewers[index], &self.table);
        let (own_at, own) = set::place(viewer.id.entity());
        let own = if viewer.is_shown_any && own_at == at { own & table.live.block(at) } else { 0 };
        Turns {
            calls: table.customizing.block(at) & !self.newborn.block(at),
            looks: viewer.stale.block(at) | table.restless.block(at) | viewer.shown.block(at) | own,
        }
    }

    /// Judges an entity if need be, and shows it. Gives whether it takes part in the packet.
    #[inline(never)]
    pub(super) fn look_at<G: Program + Sight>(
        &mut self,
        game: &mut G,
        index: usize,
        entity: EntityId,
    ) -> bool {
        if self.is_newborn(entity) {
            return false;
        }
        let (viewer, table) = (&mut self.viewers[index], &*self.table);
        if viewer.stale.contains(entity) || table.restless.contains(entity) {
            let (at, bit) = set::place(entity);
            let visible = if viewer.may_see(table, game, entity) { bit } else { 0 };
            viewer.remember(table, at, bit, visible);
        }
        // A viewer needs its own entity even if there is nothing of it to draw.
        let is_own = entity == viewer.id.entity() && viewer.is_shown_any;
        if viewer.shown.contains(entity)
            || is_own
                && !table.judged.contains(entity)
                && viewer.view.judge(&mut PackedScene(table, game), entity).is_ok()
        {
            game.show(entity, viewer.id);
        }
        true
    }
}

impl Viewer {
    #[inline]
    fn may_see<G: Program + Sight>(&self, table: &Table, game: &mut G, entity: EntityId) -> bool {
        table.judged.contains(entity)
            && self.view.judge(&mut PackedScene(table, game), entity).is_ok()
    }

    /// Keeps the verdicts on the entities of block `at` that were `judged`.
    #[inline]
    fn remember(&mut self, table: &Table, at: usize, judged: Block, visible: Block) {
        let sent = if self.runs_csqc() { table.sending.block(at) } else { 0 };
        let shown = if self.is_shown_any { !sent } else { 0 };
        for (set, kind) in [(&mut self.seen, sent), (&mut self.shown, shown), (&mut self.stale, 0)]
        {
            *set.block_mut(at) = set.block(at) & !judged | visible & kind;
        }
    }
}
